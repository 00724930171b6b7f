"""Sheets as users have them: reused, copied, nested and missing."""

import re

import pytest

from kiwright.runtime.replies import estimate_tokens
from support.client import step
from support.judge import tally
from support.random_edits import groups


@pytest.fixture
def channels(blank):
    """One file used as Left and Right: R between the pin IN and a local net, C from there to GND."""
    blank.plan(
        step("sch_add_sheet", name="Left", file="channel", pins={"IN": "input"}),
        step("sch_add_symbol", symbol="Device:R", ref="R1", sheet="Left"),
        step("sch_add_symbol", symbol="Device:C", ref="C1", near="R1.2"),
        step("sch_connect_pins", pins="R1.1", net="IN"),
        step("sch_connect_pins", pins=["R1.2", "C1.1"], net="MID"),
        step("sch_connect_pins", pins="C1.2", net="GND"),
        step("sch_reuse_sheet", sheet="Left", name="Right"),
    )
    return blank


def test_a_sheet_with_pins_is_copied_checked_and_numbered_in_one_call(blank):
    steps = [
        step("sch_add_sheet", name="A", pins={"IN": "input", "EN": "input", "OUT": "output"}),
        step("sch_duplicate_sheet", sheet="A", name="B"),
        step("sch_check_sheet_pins"),
        step("sch_renumber_pages", order="B"),
    ]
    results = [call["result"] for call in blank.call("apply_plan", steps=steps)["calls"]]
    assert estimate_tokens(blank.session.text) < 800
    assert results[2:] == [{"sheets": 2, "pins": 6, "items": [], "total": 0}, {"pages": ["/", "/B/", "/A/"]}]
    assert "hier_label_mismatch" not in tally(blank.judge.erc(blank.project))
    copy = blank.project.with_name("b.kicad_sch")
    copy.write_text(blank.text(copy.name).replace('"EN"', '"ON"'), "utf-8")
    assert (
        tally(blank.judge.erc(blank.project))["hier_label_mismatch"]
        == len(blank.rows("sch_check_sheet_pins"))
        == 2
    )
    blank.call("sch_import_sheet_pins", remove_stale=True)
    assert [pin["name"] for pin in blank.rows("sch_get_sheet_pins", sheet="B")] == ["IN", "OUT", "ON"]


def test_each_use_has_its_own_path_references_and_local_nets(channels):
    channels.call("sch_connect_pins", pins=["Left.IN", "Right.IN"], net="AUDIO")
    assert channels.nets() == {
        "/AUDIO": {"R1.1", "R2.1"},
        "/Left/MID": {"R1.2", "C1.1"},
        "/Right/MID": {"R2.2", "C2.1"},
        "GND": {"C1.2", "C2.2"},
    }
    root = re.search(r'\(uuid "(.*?)"', channels.text())[1]
    exported = channels.judge.netlist(channels.project).iter("sheetpath")
    paths = {f"/{root}{one.get('tstamps').rstrip('/')}" for one in exported}
    entries = re.findall(r'\(path "(.*?)"\s+\(reference "(.*?)"', channels.text("channel.kicad_sch"))
    assert len(paths) == 2 and {path for path, _ in entries} == paths
    assert len({ref for _, ref in entries}) == len(entries) == 6


def test_edits_of_a_reused_sheet_say_what_else_they_reach(channels):
    assert channels.call("sch_set_fields", ref="R1", fields={"Value": "10k"})["shared_with"] == ["R2"]
    assert "shared_with" not in channels.call("sch_set_fields", ref="R2", fields={"Reference": "R20"})
    assert channels.call("sch_set_attributes", refs="C2", dnp=True)["shared_with"] == ["C1"]
    assert channels.call("sch_rename_net", net="/Right/MID", name="TAP")["also_in"] == ["/Left/"]
    assert "names 2 nets" in channels.refused("sch_rename_net", net="TAP", name="X")
    assert "shares its symbol" in channels.refused("sch_import_fields", csv="Ref,Value\nR1,1k\nR20,2k")
    values = {ref: fields["Value"] for ref, fields in channels.judge.parts(channels.project).items()}
    assert values == {"R1": "10k", "R20": "10k", "C1": "C", "C2": "C"}


def test_a_copy_is_independent_and_deleting_a_use_keeps_the_others(channels):
    channels.plan(
        step("sch_duplicate_sheet", sheet="Left", name="Rear", file="sub/rear"),
        step("sch_delete_symbols", refs="C3"),
        step("sch_delete_sheet", sheet="Left", delete_files=True),
        step("sch_rename_sheet", sheet="Right", name="Vorn ü", file="front"),
        step("sch_edit_sheet_pin", sheet="Rear", pin="IN", name="FEED", side="right"),
    )
    assert channels.nets() == {
        "/Vorn ü/IN": {"R2.1"},
        "/Vorn ü/MID": {"R2.2", "C2.1"},
        "GND": {"C2.2"},
        "/Rear/FEED": {"R3.1"},
        "/Rear/MID": {"R3.2"},
    }
    assert channels.rows("sch_check_sheet_pins") == []
    assert not channels.project.with_name("channel.kicad_sch").exists()


def test_pins_connect_across_nested_sheets(blank):
    blank.plan(
        step("sch_add_sheet", name="A"),
        step("sch_add_sheet", name="Deep", parent="A"),
        step("sch_add_sheet", name="B"),
        step("sch_add_symbol", symbol="Device:R", ref="R1", sheet="Deep"),
        step("sch_add_symbol", symbol="Device:R", ref="R2", sheet="B"),
        step("sch_connect_pins", pins=["R1.1", "R2.1"], net="LINK"),
        step("sch_add_no_connect", pins=["R1", "R2"]),
        step("sch_move_sheet", sheet="B", by=[0, 25.4]),
        step("sch_resize_sheet", sheet="A", width=20),
    )
    assert blank.nets() == {"/LINK": {"R1.1", "R2.1"}}
    assert tally(blank.judge.erc(blank.project)) == {}


def test_parts_move_to_a_sheet_and_the_board_still_knows_them(demo):
    desk = demo("ecc83-pp")
    before = desk.nets()
    desk.plan(
        step("sch_add_sheet", name="Output"),
        step("sch_move_to_sheet", refs=["C2", "R3", "P2"], sheet="Output"),
    )
    assert groups(desk.nets()) == groups(before)
    assert [pin["connected"] for pin in desk.rows("sch_get_sheet_pins", sheet="Output")] == [True]
    paths = {
        part.get("ref"): part.find("sheetpath").get("tstamps") + part.findtext("tstamps")
        for part in desk.judge.netlist(desk.project).find("components")
    }
    links = desk.judge.on_board(
        desk.project, "{f.GetReference(): f.GetPath().AsString() for f in board.GetFootprints()}"
    )
    assert links["C2"] == paths["C2"] and links["C2"].count("/") == 2


def test_bad_sheets_are_refused(channels):
    assert "contain itself" in channels.refused("sch_reuse_sheet", sheet="Left", name="Loop", parent="Right")
    assert "already holds" in channels.refused("sch_add_sheet", name="left")
    assert "exists" in channels.refused("sch_add_sheet", name="New", file="CHANNEL")
    assert "not_permitted" in channels.refused("sch_add_sheet", name="New", file="../../outside")
    channels.project.with_name("channel.kicad_sch").unlink()
    for tool in ("sch_get_sheets", "sch_get_nets", "sch_annotate"):
        assert "channel.kicad_sch of sheet /Left/ is missing" in channels.refused(tool)


def test_a_part_on_buses_moves_to_a_sheet_and_leaves_no_loose_taps(demo):
    desk = demo("interf_u")
    nets, findings = desk.nets(), tally(desk.judge.erc(desk.project))
    desk.plan(step("sch_add_sheet", name="Buffer"), step("sch_move_to_sheet", refs="U1", sheet="Buffer"))
    assert groups(desk.nets()) == groups(nets)
    assert tally(desk.judge.erc(desk.project)) - findings == {}


def test_a_member_of_a_bus_between_sheets_stays_whole_wherever_it_is_led(blank):
    blank.plan(
        step("sch_add_sheet", name="Mid"),
        step("sch_add_sheet", name="Far"),
        step("sch_add_sheet", name="A", parent="Mid", pins={"D[0..2]": "passive"}),
        step("sch_add_sheet", name="B", parent="Mid", pins={"Q[4..6]": "passive"}),
        step("sch_connect_pins", pins=["A.D[0..2]", "B.Q[4..6]"], net="/Mid/M[1..3]"),
        *(step("sch_add_symbol", symbol="Device:R", ref=f"R{n}", sheet="A") for n in (1, 2, 3)),
        *(step("sch_add_symbol", symbol="Device:R", ref=f"R{n}", sheet="B") for n in (4, 5, 6)),
        *(step("sch_connect_pins", pins=f"R{n + 1}.1", net=f"/Mid/A/D{n}") for n in (0, 1, 2)),
        *(step("sch_connect_pins", pins=f"R{n}.1", net=f"/Mid/B/Q{n}") for n in (4, 5, 6)),
        step("sch_add_symbol", symbol="Device:R", ref="R7", sheet="Far"),
        step("sch_add_no_connect", pins=[f"R{n}" for n in range(1, 8)]),
    )
    blank.plan(
        step("sch_move_to_sheet", refs="R1", sheet="Mid"),
        step("sch_move_to_sheet", refs="R2", sheet="Far"),
        step("sch_connect_pins", pins="R7.1", net="/Mid/M3"),
    )
    assert blank.nets() == {
        "/Mid/M1": {"R1.1", "R4.1"},
        "M2": {"R2.1", "R5.1"},
        "M3": {"R3.1", "R6.1", "R7.1"},
    }
    assert tally(blank.judge.erc(blank.project)) == {}
