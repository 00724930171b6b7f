"""Ids, waivers, explanations, the gate, and reports for CI."""

import json
import re
from xml.etree import ElementTree

import pytest

from kiwright.design.review import explaining, leds, measured
from kiwright.runtime.registry import TOOLS
from support.circuits import serious
from support.client import step
from support.small_boards import make_board, point

pytestmark = pytest.mark.kicad
RATED = "C104 is rated 10 V and has 12 V across it."


@pytest.fixture
def session(lab):
    lab.copy("complex_hierarchy")
    session = lab.connect()
    session.call("sch_set_fields", ref="C104", fields={"Value": "47uF/10V"})
    return session


def test_a_waiver_holds_through_other_edits_but_not_a_worse_fault(session):
    session.call("sch_set_fields", ref="C104", fields={"Value": "47uF/12V"})
    (warning,) = session.rows("review_capacitor_voltage")
    assert "no finding" in session.refused("review_waive_finding", findings="0", reason="x")["message"]
    session.refused("review_waive_finding", findings=warning["id"], reason=" ")
    session.call("review_waive_finding", findings=warning["id"], reason="Tested at 15 V")
    session.call("project_set_rail", net="HT", voltage=40)
    assert session.call("review_capacitor_voltage")["waived"] == 1
    assert [(one["reason"], "stale" in one) for one in session.rows("review_list_waivers")] == [
        ("Tested at 15 V", False)
    ]

    session.call("project_set_rail", net="+12V", voltage=15)
    (error,) = session.rows("review_capacitor_voltage")
    assert (error["id"], error["severity"]) == (warning["id"], "error")
    assert session.rows("review_list_waivers")[0]["stale"]


def test_reports_gate_a_ci_job(lab, session):
    sarif, junit = lab.folder / "out.sarif", lab.folder / "out.xml"
    files = ["--sarif", sarif, "--junit", junit]
    assert lab.run("call", "review_design", '{"quick": true}', *files, profile="review").returncode == 1
    results = json.loads(sarif.read_bytes())["runs"][0]["results"]
    (error,) = (one for one in results if one["level"] == "error")
    place = error["locations"][0]["physicalLocation"]
    lines = (lab.workspace / place["artifactLocation"]["uri"]).read_text("utf-8").splitlines()
    assert '"C104"' in "".join(lines[place["region"]["startLine"] :][:2])
    suites = ElementTree.parse(junit).getroot()
    assert suites.get("failures") == "1" and suites.find(".//failure").get("message").startswith(RATED)

    reason = 'A "<b>" & \x07 reason'
    session.call("review_waive_finding", findings=error["partialFingerprints"]["kiwright/v1"], reason=reason)
    assert lab.run("call", "review_capacitor_voltage", *files).returncode == 0
    assert (
        json.loads(sarif.read_bytes())["runs"][0]["results"][0]["suppressions"][0]["justification"] == reason
    )
    assert ElementTree.parse(junit).getroot().get("skipped") == "1"

    # A call that fails must not leave the last report standing.
    assert lab.run("call", "review_design", '{"project": "absent"}', *files).returncode == 2
    assert ElementTree.parse(junit).getroot().get("errors") == "1"
    before = lab.files()
    assert lab.run("call", "sch_set_fields", '{"ref": "R201", "remove": "x"}', *files).returncode == 2
    assert lab.files() == before


def test_an_audit_that_breaks_fails_the_verdict_and_spares_the_rest(lab, monkeypatch):
    lab.copy("sonde xilinx")
    monkeypatch.setattr(leds, "audit", lambda study: 1 / 0)
    session = lab.connect()
    reply = session.call("review_design", quick=True)
    assert reply["verdict"] == "fail" and "did not run" in reply["not_checked"]["leds"]
    assert reply["checked"]["decoupling"] and not reply["errors"]


def test_the_gate_and_the_review_carry_kicads_verdicts(lab, judge):
    project, session = lab.copy("ecc83-pp"), lab.connect()
    # The demo's footprints are not those that its schematic names.
    assert session.call("check_project")["items"][0]["section"] == "parity"
    project.with_suffix(".kicad_sch").unlink()
    assert session.call("check_project")["verdict"] == "pass"
    assert session.call("check_project", fail_on="warning")["verdict"] == "fail"
    session.call("kicad_invoke", steps=[step("pcb_rip_up", nets="Net-(P3-P1)")])
    missing = sum(one["type"] == "unconnected_items" for one in judge.drc(project))
    before = lab.files()
    gate, review = session.call("check_project"), session.call("review_design")
    assert gate["verdict"] == review["verdict"] == "fail" and not review["errors"]
    assert review["fails_on"] == ["KiCad's DRC"]
    assert gate["drc"]["unconnected"] == review["kicad"]["drc"]["unconnected"] == missing > 0
    assert [(one["check"], one["type"]) for one in gate["items"]] == [("drc", "unconnected_items")]

    explained = session.call("check_explain_finding", finding=gate["items"][0]["findings"][0]["id"])
    assert explained["basis"] == "kicad" and "pcb_route" in explained["fix"] and len(session.images) == 1
    assert session.refused("check_explain_finding", finding="feedbeef")["error_kind"] == "not_found"
    assert serious(session) == [] and lab.files() == before


def test_what_no_fab_makes_is_a_warning_though_none_is_chosen(lab, judge):
    hole = """(footprint "H" (layer "F.Cu") (at 10 10)
        (pad "" np_thru_hole circle (at 0 0) (size 1 1) (drill 1) (layers "*.Cu" "*.Mask")))"""
    track = '(segment (start 3 10.6) (end 20 10.6) (width 0.13) (layer "F.Cu") (net 1))'
    make_board(lab, judge, [point("A1", 3, 10.6, "A")], (30, 20), extra=hole + track)
    session = lab.connect()
    found = {one["rule"]: one for one in session.rows("review_design", audits="dfm", details=True)}
    near, thin = found["fab_hole_clearance"], found["fab_track_width"]
    assert near["severity"] == "warning" and "No fab preset" in near["fix"]
    assert thin["severity"] == "info" and "jlcpcb" in thin["fix"]

    # A finding is waived for the fab that it is about, and for no other.
    for fab in ("generic", "oshpark"):
        error = next(one for one in session.rows("review_dfm", fab=fab) if one["rule"] == "fab_track_width")
        explained = session.call("check_explain_finding", finding=error["id"], picture=False)
        assert error["severity"] == explained["severity"] == "error"
        session.call("review_waive_finding", findings=error["id"], reason="Agreed with the fab")
        assert session.call("review_dfm", fab=fab)["waived"] == 1
    assert "waived" not in session.call("review_dfm")
    assert [one.get("stale") for one in session.rows("review_list_waivers")] == [None, None]


def test_advice_names_only_tools_that_exist():
    said = " ".join([*explaining._ADVICE.values(), *measured._FIXES.values()])
    assert set(re.findall(r"\b(?:pcb|sch|lib|rules)_\w+", said)) <= TOOLS.keys()
