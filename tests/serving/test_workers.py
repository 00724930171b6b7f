"""The processes that place and route for a shared server."""

import json
import subprocess
import sys
import threading

import psutil

from kiwright.kicad.turns import Turns
from support.client import step
from support.service import Service, wait_for
from support.small_boards import faults, make_board, pad, part, point

PRINCIPALS = {
    "one": {"folders": "b", "profile": "expert", "mode": "write"},
    "two": {"folders": "crossed", "profile": "expert", "mode": "readonly"},
}
HOLD_A_TURN = """
import pathlib, sys, time
from kiwright.kicad.turns import Turns
with Turns(1, pathlib.Path(sys.argv[1])).take():
    print(flush=True)
    time.sleep(600)
"""


def workers_of(service):
    children = psutil.Process(service.process.pid).children()
    return [one for one in children if "--multiprocessing-fork" in one.cmdline()]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_worker_keeps_the_gate_reports_stops_and_is_replaced(lab, judge):
    project = make_board(lab, judge, [point("A1", 5, 5, "N"), point("A2", 15, 5, "N")], (20, 10))
    rows = [
        part(ref, 2.5, y, *(pad(n, 1.27 * n, 0, f"N{n * stride % 61}", (0.6, 1.8)) for n in range(61)))
        for ref, y, stride in (("J1", 3, 1), ("J2", 17, 23))
    ]
    make_board(lab, judge, rows, (82, 20), name="crossed")
    service, routing = Service(lab, PRINCIPALS), threading.Event()

    async def on_progress(done, total, message):
        routing.set()

    def start_a_long_route():
        routing.clear()
        call = two.portal.start_task_soon(two.client.call_tool_mcp, "preview_route", {"effort": 20})
        assert routing.wait(120)
        return call

    def last_audited():
        return json.loads((lab.state / "audit.jsonl").read_text().splitlines()[-1])

    one = service.connect("one")
    two = service.connect("two", options={"mode": "legacy", "progress_handler": on_progress})
    assert one.call("project_summary") and not workers_of(service)
    batch = [step("preview_route"), step("pcb_route")]
    assert two.refused("kicad_invoke", steps=batch)["error_kind"] == "not_permitted"
    assert two.refused("preview_route", project="b")["error_kind"] == "not_found"
    [worker] = workers_of(service)

    start_a_long_route().cancel()
    wait_for(lambda: last_audited().get("error_kind") == "cancelled")
    call = start_a_long_route()
    worker.kill()
    assert "has died" in call.result(60).content[0].text

    done = one.call("apply_plan", steps=[step("pcb_route")], verify=False)
    assert last_audited()["operation_id"] == done["operation_id"]
    assert faults(judge, project) == {} and one.rows("pcb_get_tracks")
    [worker] = workers_of(service)
    service.process.kill()
    wait_for(lambda: has_ended(worker))


def test_processes_share_the_turns_at_kicad_and_a_dead_one_frees_its_own(tmp_path, lab):
    had_turn = threading.Event()

    def take():
        with Turns(1, tmp_path).take():
            had_turn.set()

    command = [sys.executable, "-c", HOLD_A_TURN, tmp_path]
    with subprocess.Popen(command, env=lab.environment(), stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        threading.Thread(target=take, daemon=True).start()
        went_past = had_turn.wait(0.3)
        holder.kill()
    assert not went_past and had_turn.wait(30)
