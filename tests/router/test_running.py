"""Repeats, the budget, progress and cancelling."""

import random
import subprocess
import sys
import threading

from kiwright.design.router.negotiation import Router
from support.small_boards import faults, make_board, pad, part

# The command line, which then says what warming up had not compiled.
WARMED = """
from kiwright.design.router import exact, raster, search, stubs, warm_up
from kiwright.design.copper import pair_wave
from numba.core.dispatcher import Dispatcher
from kiwright.server.cli import main
named = [one for module in (exact, raster, search, stubs, pair_wave) for one in vars(module).values()]
kernels = [one for one in named if isinstance(one, Dispatcher)]
compiled = lambda: {(one.__name__, str(types)) for one in kernels for types in one.signatures}
warm_up()
warmed = compiled()
assert pair_wave.wave.signatures
try:
    main()
finally:
    print("\\ncompiled later:", sorted(compiled() - warmed))
"""


def tangle(count):
    """Two headers, joined in a shuffled order."""
    order = random.Random(1).sample(range(count), count)
    return [
        part(ref, 2.5, y, *(pad(n, 1.27 * n, 0, f"N{net}", (0.6, 1.8)) for n, net in enumerate(nets)))
        for ref, y, nets in (("J1", 3, range(count)), ("J2", 17, order))
    ]


def test_a_preview_and_a_process_that_has_warmed_up_give_the_same_copper(lab, judge):
    projects = [make_board(lab, judge, tangle(14), (22, 20), name=name) for name in "ab"]
    session, before = lab.connect(), lab.files()
    preview = session.call("preview_route", project="a")
    assert lab.files() == before
    assert preview.items() <= session.call("pcb_route", project="a").items()
    command = [sys.executable, "-c", WARMED, "call", "pcb_route", '{"project": "b"}']
    done = subprocess.run(command, env=lab.environment(), capture_output=True, text=True, check=True)
    assert done.stdout.endswith("compiled later: []\n")
    for tool in ("pcb_get_tracks", "pcb_get_vias"):
        a, b = (sorted(str(row | {"id": ""}) for row in session.rows(tool, project=name)) for name in "ab")
        assert a and a == b
    assert faults(judge, projects[1]) == {}


def test_a_small_budget_leaves_a_legal_board(lab, judge):
    project, session = make_board(lab, judge, tangle(14), (40, 30)), lab.connect()
    reply = session.call("pcb_route", effort=1e-9)
    assert reply["open"] and all("effort" in one["reason"] for one in reply["unrouted"])
    assert faults(judge, project) == {"unconnected_items": reply["open"]}


def test_a_long_run_reports_progress_lets_others_read_and_stops_when_cancelled(lab, judge, monkeypatch):
    make_board(lab, judge, tangle(60), (80, 20))
    reports, negotiating, ended, route = [], threading.Event(), threading.Event(), Router.route
    outcomes = []

    def watched(router, demands):
        try:
            route(router, demands)
        except Exception as error:
            outcomes.append(type(error).__name__)
            raise
        finally:
            ended.set()

    async def on_progress(done, total, message):
        reports.append(done)
        if "conflicts left" in message and len(reports) > 1:
            negotiating.set()

    monkeypatch.setattr(Router, "route", watched)
    session, before = lab.connect({"progress_handler": on_progress}), lab.files()
    call = session.portal.start_task_soon(session.client.call_tool_mcp, "pcb_route", {"effort": 20})
    assert negotiating.wait(120)
    assert len(session.rows("pcb_get_footprints")) == 2 and not ended.is_set()
    call.cancel()
    assert ended.wait(60) and outcomes == ["Cancelled"]
    assert reports == sorted(set(reports)) and lab.files() == before
