"""ERC and DRC: the same findings as KiCad's, and never a pass for a check that did not run."""

import json
import shutil
import subprocess
import sys

import pytest

from kiwright.kicad.app import KiCad
from support.judge import LIBRARY_FINDINGS, tally
from support.small_boards import make_board, point

WIDE = '(version 1)\n(rule "wide" (constraint track_width (min 5mm)))\n'


def counted(reply):
    counts = {}
    for group in reply["items"]:
        counts[group["type"]] = counts.get(group["type"], 0) + group["count"]
    return {kind: count for kind, count in counts.items() if kind not in LIBRARY_FINDINGS}


@pytest.fixture
def runs(monkeypatch):
    """The arguments of each run of KiCad."""
    made, run = [], KiCad.run
    monkeypatch.setattr(KiCad, "run", lambda self, *given: made.append(given[1]) or run(self, *given))
    return made


def test_findings_equal_kicads_and_keep_their_ids(lab, judge):
    project, session = lab.copy("ecc83-pp"), lab.connect()
    sheet = project.with_suffix(".kicad_sch")
    sheet.write_bytes(sheet.read_bytes().replace(b"(wire", b"(polyline", 3))
    session.call("pcb_move_footprint", ref="R1", x=141, y=122)
    erc, drc = session.call("run_erc"), session.call("run_drc")
    assert counted(erc) == tally(judge.erc(project)) and erc["verdict"] == "fail"
    assert counted(drc) == tally(judge.drc(project, parity=True)) and drc["verdict"] == "fail"
    assert all(20 < value < 300 for value in erc["items"][0]["findings"][0]["at"])
    kind = drc["items"][0]["type"]
    ids = {one["id"] for one in session.rows("run_drc", type=kind)}
    assert len(ids) == drc["items"][0]["count"]
    session.call("pcb_move_footprint", ref="P5", angle=90)
    assert {one["id"] for one in session.rows("run_drc", type=kind)} == ids
    assert session.call("run_drc", severity="warning")["verdict"] == "fail"


def test_a_difference_from_the_schematic_alone_fails(lab, judge):
    project, session = lab.copy("ecc83-pp"), lab.connect()
    session.call("sch_set_fields", ref="R1", fields={"Value": "9k"})
    drc = session.call("run_drc")
    assert (drc["verdict"], drc["errors"], drc["unconnected"]) == ("fail", 0, 0) and drc["parity"]
    drc = session.call("run_drc", check_schematic_parity=False)
    assert (drc["verdict"], drc["parity"]) == ("pass", None)
    project.with_suffix(".kicad_sch").unlink()
    assert session.call("run_drc")["parity"] is None
    assert session.refused("run_erc")["error_kind"] == "not_found"


def test_drc_judges_fresh_fills(lab, judge):
    project = lab.copy("ecc83-pp")
    board = project.with_suffix(".kicad_pcb")
    # A pad put into the pour behind kiwright's back, which the stored fill does not clear.
    pad = b'(footprint "" (at 166 122) (pad "1" smd circle (at 0 0) (size 1 1) (layers "B.Cu")))'
    board.write_bytes(board.read_bytes().rstrip()[:-1] + pad + b"\n)\n")
    assert tally(judge.drc(project, fill=False), "error")
    assert lab.connect().call("run_drc")["errors"] == sum(tally(judge.drc(project), "error").values()) == 0


def test_the_cache_follows_rules_and_libraries(lab, judge, runs):
    project = lab.copy("ecc83-pp")
    first = lab.connect().call("run_drc")
    session, count = lab.connect(), len(runs)
    assert session.call("run_drc") == first and len(runs) == count
    project.with_suffix(".kicad_dru").write_text(WIDE)
    assert "track_width" in counted(session.call("run_drc"))
    project.with_suffix(".kicad_dru").unlink()
    for footprint in project.parent.rglob("*.kicad_mod"):
        footprint.write_bytes(footprint.read_bytes().replace(b"(drill ", b"(drill 1"))
    assert session.call("run_drc")["warnings"] > first["warnings"]


def test_creepage_is_checked_where_a_rule_asks_for_it(lab, judge):
    project = make_board(lab, judge, [point("A1", 5, 5, "A"), point("B1", 8, 5, "B")], (15, 10))
    project.with_suffix(".kicad_dru").write_text(
        '(version 1)\n(rule "far" (constraint creepage (min 4mm)))\n'
    )
    assert counted(lab.connect().call("run_drc"))["creepage"] == tally(judge.drc(project))["creepage"]


def test_the_verdict_names_the_git_commit(lab):
    folder = lab.copy("ecc83-pp").parent
    git = ["git", "-C", str(folder), "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "x"]):
        subprocess.run(git + command, check=True)
    session = lab.connect()
    assert session.call("run_erc")["git_commit"] == subprocess.getoutput(f'git -C "{folder}" rev-parse HEAD')
    session.call("sch_set_fields", ref="R1", fields={"Value": "9k"})
    assert [one["item"] for one in session.call("diff_revisions", old="git:HEAD")["items"]] == ["R1"]
    assert session.refused("diff_revisions", old="git:--all")["error_kind"] == "not_found"


def test_damage_that_kicad_passes_over_is_an_error(lab, judge):
    project, session = lab.copy("complex_hierarchy"), lab.connect()
    child = project.with_name("ampli_ht.kicad_sch")
    whole = child.read_bytes()
    assert session.call("run_erc")["verdict"] == "pass"
    for damaged, cause in (
        (whole[: len(whole) // 2], "line"),
        (whole.replace(b"(junction", b"(nonsense", 1), "could not load"),
        (None, "missing"),
    ):
        child.write_bytes(damaged) if damaged else child.unlink()
        for tool in ("run_erc", "sch_get_nets"):
            message = session.refused(tool)["message"]
            assert "ampli_ht.kicad_sch" in message and cause in message
    assert "missing" in session.refused("run_drc")["message"]


def test_damaged_rules_are_an_error(lab, judge):
    project, session = lab.copy("ecc83-pp"), lab.connect()
    project.with_suffix(".kicad_dru").write_text(WIDE.replace("track_width", "trak_width"))
    assert "kicad_dru" in session.refused("run_drc")["message"]
    project.with_suffix(".kicad_dru").unlink()
    project.write_text(project.read_text()[:-20])
    assert "kicad_pro" in session.refused("run_drc")["message"]


def test_a_check_that_the_project_ignores_is_null(lab, judge):
    project = lab.copy("ecc83-pp")
    settings = json.loads(project.read_bytes())
    settings["board"]["design_settings"]["rule_severities"]["unconnected_items"] = "ignore"
    project.write_text(json.dumps(settings))
    assert lab.connect().call("run_drc")["unconnected"] is None


def test_a_missing_kicad_cli_is_named_and_files_can_still_be_read(lab):
    lab.copy("ecc83-pp")
    session = lab.connect(kicad_cli=lab.folder / "absent")
    error = session.refused("run_drc")
    assert error["error_kind"] == "check_failed_to_run" and "absent" in error["message"]
    assert session.call("sch_get_components")["total"] == 15


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
@pytest.mark.parametrize(
    ("body", "cause"),
    [("exec sleep 60", "timed out"), ("exit 0", "no result"), ("echo boom; exit 3", "boom")],
)
def test_a_kicad_cli_that_fails_never_passes(body, cause, lab):
    lab.copy("ecc83-pp")
    script = lab.folder / "kicad-cli"
    script.write_text(f'#!{shutil.which("sh")}\n[ "$1" = version ] && echo 10.0.0 && exit\n{body}\n')
    script.chmod(0o755)
    error = lab.connect(kicad_cli=script, kicad_timeout=2).refused("run_erc")
    assert error["error_kind"] == "check_failed_to_run" and cause in error["message"]
