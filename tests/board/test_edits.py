"""Layers, text, extra parts, groups and channels, read back by KiCad."""

import json
import re

import pytest

from support.client import step
from support.designs import corpus
from support.judge import tally

AWKWARD = 'a "b" \\ (c)\nµΩ 基板'
SMALL = "Resistor_SMD:R_0603_1608Metric"
# In the formats of KiCad 6, 7 and 8, with what those do not know.
OLDER = {"rp2040-guide": {b"stroke", b"uuid"}, "ch32v003-promicro": {b"uuid"}, "rp2350-stamp": {b"tenting"}}


def board_of(lab, name):
    if name == "new":
        session = lab.connect()
        session.call("project_create", name="p")
        session.call("pcb_set_outline", width=40, height=30)
        return lab.workspace / "p" / "p.kicad_pro", session
    if name not in corpus():
        pytest.skip("not among the designs here")
    return lab.copy(name), lab.connect()


def tokens(project):
    return set(re.findall(rb"\((\w+)", project.with_suffix(".kicad_pcb").read_bytes()))


@pytest.mark.parametrize(
    "name", [*(pytest.param(one, marks=pytest.mark.slow) for one in OLDER), "ecc83-pp", "new"]
)
def test_an_inner_layer_a_track_and_artwork_in_each_format(lab, judge, name):
    project, session = board_of(lab, name)
    summary, before = session.call("summarize_board"), tokens(project)
    count = len(summary["copper_layers"]) + 2
    inner = f"In{count - 2}.Cu"
    steps = [
        step("pcb_set_layers", copper=count),
        step("pcb_edit_layer", layer=inner, name="Signals 2", type="mixed"),
        step("pcb_edit_layer", layer="User.7", enabled=True),
        step("pcb_add_footprint", footprint="TestPoint:TestPoint_Pad_D1.0mm", at=[10, 10], ref="TP99"),
        step("pcb_set_pad_net", pads="TP99", net="PROBE", new_net=True),
        step(
            "pcb_add_track",
            net="PROBE",
            layer="Signals 2",
            points=[[10, 10], [15, 10]],
            ignore_clearance=True,
        ),
        step("pcb_add_text", text=AWKWARD, at=[20, 20], layer="B.SilkS", bold=True, justify="left", angle=30),
        step(
            "pcb_add_graphic", shape="polygon", points=[[1, 1], [5, 1], [3, 4]], layer="User.7", filled=True
        ),
        step("pcb_add_dimension", start=[0, 30], end=[30, 70]),
        step("pcb_set_origin", drill=[1, 2], grid=[3, 4]),
    ]
    session.call("kicad_invoke", steps=steps)
    ids = [one["id"] for one in session.rows("pcb_get_region", region=[[0, 0], [25, 25]]) if "id" in one]
    session.call("pcb_group_items", ids=[*ids, "TP99"], name=AWKWARD)
    session.call("pcb_lock_items", ids=AWKWARD)
    seen = judge.on_board(
        project,
        f"""[
        board.GetCopperLayerCount(),
        [[board.GetLayerName(t.GetLayer()), t.GetLayer() == pcbnew.In{count - 2}_Cu, t.IsLocked()]
            for t in board.GetTracks() if t.GetNetname() == "PROBE"],
        [[d.GetText(), d.IsMirrored(), d.IsBold(), d.IsLocked(), d.GetTextAngleDegrees()]
            for d in board.GetDrawings() if d.GetClass() == "PCB_TEXT" and d.GetPosition().x == 20e6],
        [d.IsLocked() for d in board.GetDrawings()
            if d.GetLayer() == pcbnew.User_7 and d.GetPosition().x < 9e6],
        [d.GetText() for d in board.GetDrawings() if "DIM" in d.GetClass() and d.GetPosition().x == 0],
        [g.GetName() for g in board.Groups() if "b" in g.GetName()][-1:],
        [*board.GetDesignSettings().GetAuxOrigin(), *board.GetDesignSettings().GetGridOrigin()],
        board.GetDesignSettings().GetBoardThickness() / 1e6,
        board.FindFootprintByReference("TP99").IsLocked(),
    ]""",
    )
    assert seen == [
        count,
        [["Signals 2", True, True]],
        [[AWKWARD, True, True, True, 30]],
        [True],
        ["50.00 mm"],
        [AWKWARD],
        [1e6, 2e6, 3e6, 4e6],
        summary["thickness"],
        True,
    ]
    assert session.refused("pcb_set_layers", copper=count - 2)["error_kind"] == "conflict"
    assert not OLDER.get(name, set()) & (tokens(project) - before)


def test_the_stackup_reaches_the_fab(lab, judge):
    project, session = board_of(lab, "new")
    session.call("pcb_set_layers", copper=4)
    given = {
        "F.Cu": {"thickness": 0.07},
        "dielectric 1": {"thickness": 0.2, "epsilon_r": 4.1},
        "F.Mask": {"color": "Red"},
    }
    session.call("pcb_set_stackup", thickness=1, layers=given, finish="ENIG")
    with judge.copy_of(project, ".kicad_pcb") as board:
        judge.cli("pcb", "export", "gerbers", "-o", "out/", board, cwd=board.parent)
        job = json.loads(next(board.parent.glob("out/*.gbrjob")).read_bytes())
    specs, stack = job["GeneralSpecs"], job["MaterialStackup"]
    assert (specs["LayerNumber"], specs["BoardThickness"], specs["Finish"]) == (4, 1, "ENIG")
    thick = [one["Thickness"] for one in stack if "Thickness" in one]
    assert thick[:3] == [0.01, 0.07, 0.2] and sum(thick) == pytest.approx(1, abs=1e-3)
    assert thick == pytest.approx(
        [one["thickness"] for one in session.call("pcb_get_stackup")["layers"] if "thickness" in one],
        abs=1e-3,
    )
    assert "Red" in [one.get("Color") for one in stack]
    for arguments in (
        {"thickness": 0.1},
        {"layers": {"F.Cu": {"epsilon_r": 4}}},
        {"layers": {"F.SilkS": {"thickness": 1}}},
        {},
    ):
        session.refused("pcb_set_stackup", **arguments)
    session.refused("pcb_set_layers", copper=3)
    session.refused("pcb_edit_layer", layer="F.Cu", name="B.Cu")
    session.refused("pcb_edit_layer", layer="Edge.Cuts", enabled=False)


def test_holes_and_fiducials_fit_a_rounded_board(lab, judge):
    project, session = board_of(lab, "new")
    session.call("pcb_set_outline", width=50, height=40, corner_radius=6)
    assert "spans [100, 50]" in session.refused("pcb_add_mounting_holes", at=[[3, 3]])["message"]
    holes = session.call("pcb_add_mounting_holes")
    assert len(holes["at"]) == 4 and "overlapping" not in holes
    assert len(session.call("pcb_add_fiducials")["at"]) == 3
    assert judge.drc(project, parity=True) == []
    assert [one["diameter"] for one in session.rows("pcb_get_holes", kind="unplated")] == [3.2] * 4


@pytest.mark.slow
def test_test_points_on_a_routed_board(lab, judge):
    project, session = board_of(lab, "ecc83-pp")
    before = tally(judge.drc(project, parity=True), "error")
    nets = [one["net"] for one in session.rows("pcb_get_net_lengths")[:3]]
    reply = session.call("pcb_add_test_points", nets=nets, side="back")
    assert [one["net"] for one in reply["added"].values()] == nets and "TP1" not in reply["to_route"]
    new = tally(judge.drc(project, parity=True), "error") - before
    assert new == {"unconnected_items": len(reply["to_route"])}


def test_an_update_from_the_library_satisfies_kicads_comparison(lab):
    project, session = board_of(lab, "new")
    for n, side in enumerate(("front", "back")):
        session.call(
            "pcb_add_footprint", footprint=SMALL, at=[110 + 9 * n, 60], angle=40, side=side, value="1k"
        )
    assert session.call("pcb_update_footprints")["diff"] == {}
    board = project.with_suffix(".kicad_pcb")
    board.write_bytes(board.read_bytes().replace(b"(size 0.8 0.95)", b"(size 0.7 0.95)"))
    session.call("run_drc")
    assert "lib_footprint_mismatch" in session.text
    session.call("pcb_update_footprints")
    session.call("run_drc")
    assert "lib_footprint_mismatch" not in session.text
    assert [(one["value"], one["angle"]) for one in session.rows("pcb_get_footprints")] == [("1k", 40)] * 2


def test_an_update_leaves_a_model_that_the_board_embeds(lab):
    project, session = board_of(lab, "new")
    file = '(embedded_files (file (name "m.step") (type model) {} (checksum "{}")))'
    session.call("lib_copy_footprint", footprint=SMALL, to="R")
    (stored,) = project.parent.rglob("R.kicad_mod")
    board, data = project.with_suffix(".kicad_pcb"), "(data |AAAA|)"
    session.call("pcb_add_footprint", footprint="p:R", at=[110, 60])
    in_library = stored.read_text().rstrip()[:-1]
    # As KiCad saves a board: the content once, at its end.
    saved = board.read_text().replace("(model", f"{file.format('', 'A')} (model")
    board.write_text(f"{saved.rstrip()[:-1]} {file.format(data, 'A')})")
    stored.write_text(f"{in_library} {file.format(data, 'A')})")
    assert session.call("pcb_update_footprints")["diff"] == {}
    stored.write_text(f"{in_library} {file.format('(data |BBBBBBBB|)', 'B')})")
    assert session.call("pcb_update_footprints")["diff"] and "|BBBBBBBB|" in board.read_text()


def test_a_footprint_that_names_no_library_stops_no_others(lab):
    project, session = board_of(lab, "ecc83-pp")
    for suffix, text in (
        (".kicad_pcb", rb'(\(footprint )"[^"]*"'),
        (".kicad_sch", rb'("Footprint" )"[^"]*:R_[^"]*"'),
    ):
        file = project.with_suffix(suffix)
        file.write_bytes(re.sub(text, rb'\1"bare%s"' % suffix.encode(), file.read_bytes()))
    assert session.call("pcb_update_footprints")["not_in_library"] == ["bare.kicad_pcb"]
    assert "R1" in session.call("pcb_sync_from_schematic")["footprint_unavailable"]["bare.kicad_sch"]["refs"]


def test_a_remembered_score_follows_the_board(lab):
    _, session = board_of(lab, "ecc83-pp")
    first = session.call("pcb_score_placement")
    assert session.call("pcb_score_placement") == first
    session.call("pcb_move_footprint", ref="R1", x=140, y=110)
    assert session.call("pcb_score_placement")["airwire_length"] != first["airwire_length"]


def test_text_and_shapes_can_be_changed(lab, judge):
    project, session = board_of(lab, "new")
    session.call("pcb_add_footprint", footprint=SMALL, at=[110, 60], angle=40, side="back", ref="R1")
    session.call(
        "pcb_format_fields", refs="R1", field="value", at=[115, 65], layer="F.SilkS", size=2, visible=True
    )
    value = """[[*v.GetPosition(), v.GetLayerName(), v.GetTextHeight(), v.IsMirrored()]
        for v in [board.GetFootprints()[0].Value()]][0]"""
    assert judge.on_board(project, value) == [
        pytest.approx(115e6, abs=2),
        pytest.approx(65e6, abs=2),
        "B.Silkscreen",
        2e6,
        True,
    ]
    assert "reaches_past_the_board" in (text := session.call("pcb_add_text", text="Wide", at=[100, 70]))
    assert "reaches_past_the_board" not in session.call(
        "pcb_edit_text", ids=text["id"], justify="left", at=[101, 70]
    )
    (arc,) = session.call("pcb_add_graphic", shape="arc", points=[[120, 60], [125, 55], [130, 60]])["ids"]
    session.call("pcb_edit_graphic", ids=arc, points=[[120, 60], [122, 62], [124, 60]], width=0.4)
    shape = f"[[d.GetRadius(), d.GetWidth()] for d in board.GetDrawings() if d.m_Uuid.AsString() == '{arc}']"
    assert judge.on_board(project, shape) == [[2e6, 4e5]]
    session.refused("pcb_edit_graphic", ids=arc, filled=True)
    session.refused("pcb_edit_text", ids=arc, text="x")
    session.refused("pcb_add_graphic", shape="arc", points=[[1, 1], [2, 2], [3, 3]])
    session.refused("pcb_add_graphic", shape="circle", points=[[1, 1]])


def test_groups_nest_copy_and_dissolve(lab, judge):
    project, session = board_of(lab, "ecc83-pp")
    session.call("pcb_group_items", ids=["R1", "R2"], name="inner")
    session.call("pcb_group_items", ids=["inner", "R3"], name="outer")
    session.refused("pcb_edit_group", group="inner", add="outer")
    session.call("pcb_duplicate_items", ids="inner", by=[0, -60])
    session.call("pcb_ungroup", group="inner")
    session.call("pcb_edit_group", group="outer", add="R4", remove="R3")
    members = """sorted([f.GetParentGroup().GetName(), f.GetReference()]
        for f in board.GetFootprints() if f.GetParentGroup())"""
    assert judge.on_board(project, members) == [
        ["", "R5"],
        ["", "R6"],
        ["outer", "R1"],
        ["outer", "R2"],
        ["outer", "R4"],
    ]
    assert not {"extra_footprint", "duplicate_footprints"} & set(
        tally(judge.drc(project, parity=True, fill=False))
    )
    session.call("pcb_delete_items", ids="outer")
    assert [one["ref"] for one in session.rows("pcb_get_footprints", ref="R*")] == ["R3", "R5", "R6"]


@pytest.mark.slow
def test_a_channel_is_repeated_with_its_copper(lab, judge):
    project, session = board_of(lab, "complex_hierarchy")
    sheets = {}
    for row in session.rows("sch_get_components"):
        sheets.setdefault(row["sheet"], []).append(row["ref"])
    source, target = (refs for sheet, refs in sheets.items() if sheet != "/")
    anchor, twin = (next(ref for ref in refs if ref.startswith("U")) for refs in (source, target))
    session.call("pcb_set_outline", width=400, height=400, top_left=[0, 0])
    session.call("pcb_move_footprint", ref=twin, x=300, y=300, angle=30, side="back", override_lock=True)
    reply = session.call("pcb_repeat_layout", anchor=anchor, override_lock=True)
    assert "copper_left_out" not in reply

    def spread(refs, center):
        return sorted(session.call("pcb_measure_distance", start=center, end=ref)["distance"] for ref in refs)

    assert spread(target, twin) == pytest.approx(spread(source, anchor), abs=1e-3)
    found = judge.drc(project)
    assert not {"shorting_items", "tracks_crossing"} & set(tally(found))
    # Only nets that leave the channel are open.
    local = {
        one["name"]
        for one in session.rows("pcb_get_nets")
        if {p.split(".")[0] for p in one.get("pads", ["?"])} <= {*target}
    }
    left = [one["items"][0]["description"] for one in found if one["type"] == "unconnected_items"]
    assert len(local) > 5 and left and not [text for text in left if any(f"[{net}]" in text for net in local)]


def test_a_move_onto_another_part_names_the_overlap(lab, judge):
    project, session = board_of(lab, "new")
    steps = [
        step("pcb_add_footprint", footprint=SMALL, at=[x, 60], ref=ref, angle=angle)
        for ref, x, angle in (("R1", 110, 90), ("R2", 120, 0))
    ]
    session.call("kicad_invoke", steps=steps)
    assert sorted(session.call("pcb_move_footprint", ref="R2", x=112)["overlapping"][0].split()) == [
        "R1",
        "R2",
    ]
    assert tally(judge.drc(project))["courtyards_overlap"] == 1
    assert "overlapping" not in session.call("pcb_move_footprint", ref="R2", x=112.5)
    assert "overlapping" not in session.call("pcb_move_footprint", ref="R2", x=110, side="back")
