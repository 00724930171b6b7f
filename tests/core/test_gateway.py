"""Finding and calling tools, and the shape of replies."""

import json
import subprocess
import sys

import pytest

from kiwright.server.snapshot import token_counter
from support.client import step


@pytest.fixture
def session(lab):
    lab.copy("pic_programmer")
    return lab.connect()


@pytest.mark.parametrize("era", ["legacy", "auto"])
def test_the_first_path_over_stdio(era, lab, judge):
    project = lab.copy("ecc83-pp", "проект 板")
    session = lab.spawn({"mode": era}, profile="build", mode="write")
    assert {net["name"]: set(net["pins"]) for net in session.rows("sch_get_nets")} == judge.nets(project)
    session.call("sch_set_fields", ref="R1", fields={"Value": "2k2"})
    session.call("pcb_move_footprint", ref="R1", x=130)
    assert judge.parts(project)["R1"]["Value"] == "2k2"
    assert session.call("run_erc")["verdict"] == "pass"
    drc = session.call("run_drc")
    assert (drc["verdict"], drc["kicad_version"]) == ("fail", judge.version)
    assert drc["unconnected"] and drc["parity"]
    assert len(session.resource(drc["report"])["findings"]) == sum(group["count"] for group in drc["items"])


def test_only_protocol_goes_to_stdout_in_any_locale(lab):
    lab.copy("ecc83-pp", "é板")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "run_erc", "arguments": {}}},
    ]
    env = lab.environment() | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "kiwright", "serve"], env=env, **pipes) as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0"} | one) + "\n" for one in messages).encode())
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in range(2)]
        assert server.communicate()[0] == b""
    assert replies[0]["result"]["serverInfo"]["name"] == "kiwright"
    assert json.loads(replies[1]["result"]["content"][0]["text"])["verdict"] == "pass"
    assert "structuredContent" not in replies[1]["result"]


def test_search_gives_signatures_and_names_give_schemas(session):
    hit = session.call("kicad_describe", query="moving footprints")["items"][0]
    assert hit["name"] == "pcb_move_footprint" and "x?:num" in hit["signature"] and hit["tier"] == "write"
    assert (
        "ref" in session.call("kicad_describe", names="pcb_move_footprint")["items"][0]["schema"]["required"]
    )
    assert "run_drc" in session.refused("run_dcr")["remedy"]


def test_an_argument_error_carries_the_schema(session, lab):
    before = lab.files()
    error = session.refused("pcb_move_footprint", ref="R1", x=1, angel=90)
    assert error["error_kind"] == "invalid_argument" and "angle" in error["message"]
    assert "angle" in error["schema"]["properties"]
    for bad in ({"x": "left"}, {"x": True}, {"x": 1e9}, {"angle": "nan"}, {}):
        assert session.refused("pcb_move_footprint", ref="R1", **bad)["error_kind"] == "invalid_argument"
    assert "R1" in session.refused("pcb_move_footprint", ref="RR1", x=1)["remedy"]
    assert lab.files() == before


def test_json_sent_as_text_is_accepted(session):
    arguments = json.dumps({"ref": "R1", "fields": json.dumps({"Value": 470})})
    reply = session.call("kicad_invoke", steps=json.dumps([{"tool": "sch_set_fields", "args": arguments}]))
    assert reply["operation_id"] == reply["results"][0]["operation_id"]
    assert session.call("sch_get_components", ref="R1")["items"][0]["value"] == "470"


def test_a_batch_is_all_or_nothing(session, lab):
    before = lab.files()
    edit = step("sch_set_fields", ref="R1", fields={"Value": "1k"})
    error = session.refused("kicad_invoke", steps=[edit, step("pcb_move_footprint", ref="Q99", x=1), edit])
    assert (error["error_kind"], error["failed_at"], error["not_run"]) == ("not_found", 1, 1)
    assert lab.files() == before
    read = step("sch_get_components", ref="R1")
    results = session.call("kicad_invoke", steps=[read, edit, read])["results"]
    assert [results[index]["items"][0]["value"] for index in (0, 2)] == ["10K", "1k"]


def test_lists_page_within_the_token_budget(session):
    count, rows, cursor = token_counter(), [], {}
    while True:
        page = session.call("pcb_get_tracks", **cursor)
        assert count(session.text) <= 2000
        rows += page["items"]
        if "next_cursor" not in page:
            break
        cursor = {"cursor": page["next_cursor"]}
    assert rows == session.call("pcb_get_tracks", limit=1000)["items"] and len(rows) == page["total"] > 300
    session.call("pcb_delete_items", ids=rows[0]["id"])
    assert session.refused("pcb_get_tracks", **cursor)["error_kind"] == "conflict"
    assert session.refused("pcb_get_tracks", limit=1001)["error_kind"] == "invalid_argument"


def test_the_lists_of_a_batch_share_the_budget_by_need(session):
    lists = [step("pcb_get_tracks"), step("sch_get_components", ref="R?"), step("sch_get_nets", net="VPP")]
    reply = session.call("kicad_invoke", steps=[*lists, step("pcb_get_vias", net="VPP")])
    assert 1400 < token_counter()(session.text) <= 2000 and "abridged" not in reply
    tracks, parts, *_ = reply["results"]
    assert len(parts["items"]) == parts["total"] == 9
    rest = session.call("pcb_get_tracks", cursor=tracks["next_cursor"], limit=1000)
    assert tracks["items"] + rest["items"] == session.rows("pcb_get_tracks")


def test_a_long_reply_is_abridged_and_kept_whole(session):
    reply = session.call("kicad_invoke", steps=[step("sch_get_components", ref="R1")] * 200)
    assert token_counter()(session.text) <= 2000
    assert len(session.resource(reply["abridged"])["results"]) == 200
    assert len(session.rows("kicad_read_resource", uri=reply["abridged"])) == 200


def test_resources_pass_the_gate(session, lab):
    session.call("task_create", objective="x")
    session.call("task_update", evidence=[session.call("run_erc")["report"]])
    uri = session.call("task_resume")["evidence"][0]
    narrow = lab.connect(profile="default")
    assert narrow.refused("kicad_read_resource", uri=uri)["error_kind"] == "not_permitted"
    with pytest.raises(Exception, match=r"not found|Unknown"):
        narrow.resource(uri)
    assert narrow.refused("kicad_read_resource", uri="kicad://report/..%2Fx")["error_kind"] == "not_found"
