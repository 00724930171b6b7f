"""The router obeys the board's rules. KiCad judges the result, and reads it back."""

import json
import math
import uuid

import pytest

from support.client import step
from support.judge import tally
from support.small_boards import faults, make_board, pad, part, point

SIZE = (30, 20)
# A and B run side by side, and C crosses them from edge to edge.
PARTS = [
    *(
        point("A1", 3, 8, "A"),
        point("A2", 27, 12, "A"),
        point("B1", 3, 10.5, "B"),
        point("B2", 27, 14.5, "B"),
    ),
    *(point("C1", 15, 1.2, "C"), point("C2", 15, 18.8, "C")),
]
COPPER = (
    "[[t.GetNetname(), t.GetClass(), t.GetLayerName(), t.GetWidth(0) if t.GetClass() == 'PCB_VIA' else "
    "t.GetWidth(), *t.GetStart(), *t.GetEnd()] for t in board.GetTracks()]"
)


def sizes(copper, net, kind="PCB_TRACK"):
    return {width / 1e6 for on, of, _, width, *_ in copper if (on, of) == (net, kind)}


def test_net_classes_set_widths_vias_and_clearances(lab, judge):
    project, session = (
        make_board(lab, judge, [*PARTS[:5], point("C2", 15, 18.8, "C", side="B")], SIZE),
        lab.connect(),
    )
    session.call("rules_set_net_class", name="HV", nets="A", clearance=1.2, track_width=0.8)
    session.call("rules_set_net_class", name="Big", nets="C", via_diameter=1.1, via_drill=0.5)
    reply = session.call("pcb_route")
    assert (reply["routed"], reply["open"]) == (3, 0) and "necked" not in reply
    assert faults(judge, project) == {}
    copper = judge.on_board(project, COPPER)
    assert (sizes(copper, "A"), sizes(copper, "B"), sizes(copper, "C", "PCB_VIA")) == ({0.8}, {0.2}, {1.1})
    runs = [(abs(x2 - x1), abs(y2 - y1)) for *_, x1, y1, x2, y2 in copper]
    assert all(min(run) < 3 or abs(run[0] - run[1]) < 3 for run in runs)
    # The judge can tell.
    session.call("rules_set_net_class", name="HV", clearance=3)
    assert "clearance" in faults(judge, project)


def supplied_board(lab, judge):
    """VCC must pass a gap in a wall that only a signal's track fits. RAW feeds it through a fuse."""
    wall = part("W1", 20, 10, *(pad(n, 0, n * 5.32, "", (1, 10), drill=0.4) for n in (-1, 1)))
    fuse = part("F1", 10, 10, pad(1, -1, 0, "RAW"), pad(2, 1, 0, "VCC"))
    ends = [point("P1", 3, 10, "RAW"), point("P2", 27, 10, "VCC")]
    others = [point(f"{net}{x}", x, y, net) for net, y in (("GND", 4), ("A", 16)) for x in (3, 15)]
    return make_board(lab, judge, [wall, fuse, *ends, *others], SIZE), lab.connect()


def test_supplies_are_wide_where_there_is_room_unless_they_have_a_width(lab, judge):
    project, session = supplied_board(lab, judge)
    session.call("rules_set_net_class", name="Return", nets="GND", track_width=0.3)
    reply = session.call("pcb_route")
    assert reply["open"] == 0 and "necked" not in reply
    assert faults(judge, project, "copper_edge_clearance") == {}
    tracks = session.rows("pcb_get_tracks")
    widths = {
        net: {one["width"] for one in tracks if one["net"] == net} for net in ("RAW", "VCC", "GND", "A")
    }
    assert widths == {"RAW": {0.5}, "VCC": {0.2, 0.5}, "GND": {0.3}, "A": {0.2}}
    assert sum(math.dist(one["start"], one["end"]) for one in tracks if one["width"] == 0.2) < 12 + 3


@pytest.mark.slow
def test_a_width_or_a_rule_keeps_a_supply_narrow(lab, judge):
    project, session = supplied_board(lab, judge)
    session.call("pcb_route", nets="VCC", width=0.2)
    project.with_suffix(".kicad_dru").write_text("""(version 1)
        (rule own (condition "A.NetName == 'GND'") (constraint track_width (min 0.25mm)))
        (rule odd (condition "A.Type == 'Track' && A.Width > 0.3mm") (constraint assertion "0 == 1"))""")
    assert session.call("pcb_route")["open"] == 0
    assert faults(judge, project, "copper_edge_clearance") == {}
    copper = judge.on_board(project, COPPER)
    assert [sizes(copper, net) for net in ("VCC", "GND", "RAW")] == [{0.2}, {0.25}, {0.2}]


@pytest.mark.slow
def test_a_supply_is_narrowed_again_beside_a_pad_that_lacks_spokes(lab, judge):
    rail = [
        point("P1", 3, 5, "VCC"),
        point("P2", 27, 5, "VCC"),
        point("P3", 3, 17, "+5V"),
        point("P4", 27, 17, "+5V"),
    ]
    project = make_board(lab, judge, [*rail, point("G1", 15, 6.3, "GND")], SIZE)
    project.with_suffix(".kicad_dru").write_text("(version 1) (rule many (constraint min_resolved_spokes 9))")
    lab.connect().call(
        "kicad_invoke", steps=[step("pcb_add_zone", net="GND", layers="F.Cu"), step("pcb_route")]
    )
    copper = judge.on_board(project, COPPER)
    assert 0.2 in sizes(copper, "VCC") and sizes(copper, "+5V") == {0.5}


@pytest.mark.slow
def test_only_nets_that_an_opening_bares_already_may_enter_it(lab, judge):
    opening = f'(gr_rect (start 13 -1) (end 17 21) (fill yes) (layer "F.Mask") (uuid "{uuid.UUID(int=1)}"))'
    parts = [*PARTS[:2], point("C1", 15, 2, "C"), point("C2", 25, 2, "C"), point("D1", 15, 18, "D")]
    project, session = make_board(lab, judge, parts, SIZE, extra=opening), lab.connect()
    reply = session.call("pcb_route", layers="F.Cu")
    assert [one["net"] for one in reply["unrouted"]] == ["A"] and "mask" in reply["unrouted"][0]["reason"]
    assert {row[0] for row in judge.on_board(project, COPPER)} == {"C"}
    assert session.call("pcb_route")["open"] == 0


def test_custom_rules_are_obeyed_and_those_not_modelled_are_named(lab, judge):
    project, session = make_board(lab, judge, PARTS, SIZE), lab.connect()
    project.with_suffix(".kicad_dru").write_text("""(version 1)
        (rule apart (condition "A.NetName == 'A' && B.NetName == 'B'") (constraint clearance (min 1.4mm)))
        (rule wide (condition "A.NetName == 'B'") (constraint track_width (min 0.5mm)))
        (rule flat (condition "A.NetName == 'A' || A.NetName == 'B'") (constraint disallow via))
        (rule "few vias" (condition "A.NetName == 'C'") (constraint via_count (max 4)))""")
    reply = session.call("pcb_route")
    assert reply["open"] == 0 and reply["unmodelled_rules"] == ["few vias"]
    assert faults(judge, project) == {}
    assert sizes(judge.on_board(project, COPPER), "B") == {0.5}
    assert "0.5 mm" in session.refused("pcb_route", nets="B", rip_up=True, width=0.3)["remedy"]


def test_what_a_rule_that_is_not_modelled_forbids_is_never_committed(lab, judge):
    project, session = make_board(lab, judge, PARTS[:4], SIZE), lab.connect()
    project.with_suffix(".kicad_dru").write_text(
        """(version 1) (rule short (condition "A.NetName == 'A'") (constraint length (max 5mm)))"""
    )
    reply = session.call("pcb_route")
    assert (reply["routed"], reply["open"], reply["unmodelled_rules"]) == (1, 1, ["short"])
    assert reply["unrouted"][0]["net"] == "A" and "short" in reply["unrouted"][0]["reason"]
    assert faults(judge, project) == {"unconnected_items": 1}


def test_keep_outs_holes_slots_text_and_mask_openings_are_avoided(lab, judge):
    extra = """(gr_rect (start 20 7) (end 21 13) (width 0.05) (layer "Edge.Cuts"))
        (gr_text "CU" (at 8 9) (layer "F.Cu") (effects (font (size 2 2) (thickness 0.3))))
        (gr_rect (start 23 9) (end 25 16) (width 0) (fill yes) (layer "F.Mask"))"""
    parts = [*PARTS, part("H1", 15, 15, pad(1, 0, 0, "", (2, 2), "circle", 1.6))]
    project, session = make_board(lab, judge, parts, SIZE, extra=extra), lab.connect()
    board = project.with_suffix(".kicad_pcb")
    board.write_bytes(board.read_bytes().replace(b"mask_clearance 0)", b"mask_clearance 0.3)"))
    session.call("pcb_add_keepout", outline=[[11, 5], [18, 5], [18, 12], [11, 12]])
    assert session.call("pcb_route")["open"] == 0
    assert faults(judge, project) == {}


@pytest.mark.slow
def test_a_keep_out_with_the_id_of_a_pour_does_not_bar_the_whole_pour(lab, judge):
    def zone(settings, *corners):
        points = " ".join(f"(xy {x} {y})" for x, y in corners)
        return f'(zone (layer "F.Cu") (uuid "{uuid.UUID(int=0)}") {settings} (polygon (pts {points})))'

    pour = zone('(net 3) (net_name "C")', (0, 0), (30, 0), (30, 20), (0, 20))
    keep_out = zone(
        "(net 0) (keepout (tracks not_allowed) (vias not_allowed))", (7, 6), (10, 6), (10, 13), (7, 13)
    )
    project = make_board(lab, judge, PARTS, SIZE, extra=pour + keep_out)
    assert lab.connect().call("pcb_route")["open"] == 0
    assert tally(judge.drc(project), "error") == {}


@pytest.mark.parametrize("angle", [0, pytest.param(30, marks=pytest.mark.slow)])
def test_parts_of_04_mm_pitch_are_escaped(angle, lab, judge):
    def side(first, flip, swap):
        spots = ((flip * (n - 3.5) * 0.4, flip * 2.45) for n in range(8))
        size = (0.2, 0.8)[:: -1 if swap else 1]
        return [
            pad(first + n, *at[:: -1 if swap else 1], f"N{first + n}", size) for n, at in enumerate(spots)
        ]

    pins = [*side(0, 1, False), *side(8, -1, False), *side(16, 1, True), *side(24, -1, True)]
    headers = [
        part(
            f"J{row}",
            5,
            y,
            *(pad(n, 2 * n, 0, f"N{16 * row + n}", (1.2, 1.2), "circle", 0.7) for n in range(16)),
        )
        for row, y in enumerate((3, 27))
    ]
    chip = part("U1", 20.13, 15.07, *pins, pad(33, 0, 0, "", (2.6, 2.6)), angle=angle)
    project, session = make_board(lab, judge, [chip, *headers], (40, 30)), lab.connect()
    settings = json.loads(project.read_bytes())
    settings["net_settings"]["classes"][0] |= {"track_width": 0.25, "clearance": 0.19}
    project.write_text(json.dumps(settings))
    reply = session.call("pcb_route")
    assert (reply["routed"], reply["open"]) == (32, 0) and 0.15 <= reply["necked"]["to"] < 0.25
    assert faults(judge, project) == {}
    if angle:
        strict = session.call("preview_route", rip_up=True, neck_down=False)
        assert strict["open"] and "too close to U1." in strict["unrouted"][0]["reason"]


@pytest.mark.parametrize("inner", [0, 2, pytest.param(6, marks=pytest.mark.slow)])
def test_pads_reach_their_planes_and_signals_keep_off_them(inner, lab, judge):
    rails = [part(f"R{n}", 6 + 6 * n, 4, pad(1, 0, 0, "GND"), pad(2, 1.6, 0, "VCC")) for n in range(4)]
    project, session = make_board(lab, judge, [*PARTS, *rails], SIZE, inner), lab.connect()
    planes = {"GND": ["In1.Cu"], "VCC": [f"In{inner}.Cu"]} if inner else {"GND": ["F.Cu", "B.Cu"]}
    steps = [step("pcb_add_zone", net=net, layers=layers) for net, layers in planes.items()]
    session.call("kicad_invoke", steps=[*steps, step("pcb_route")])
    assert faults(judge, project) == {}
    copper = judge.on_board(project, COPPER)
    assert sum(row[:2] == ["GND", "PCB_VIA"] for row in copper) >= 3
    assert not {row[2] for row in copper} & {"In1.Cu", f"In{inner}.Cu"}
    assert sum(abs(x2 - x1) + abs(y2 - y1) for net, *_, x1, y1, x2, y2 in copper if net == "GND") < 8e6


@pytest.mark.slow
@pytest.mark.parametrize(("clearance", "mask"), [(0.254, 0), (0.15, 0.3)])
def test_pads_that_break_the_rules_themselves_are_still_reached(clearance, mask, lab, judge):
    pins = [pad(n, n / 2, 0, f"N{n}", (0.3, 1.5)) for n in range(3)]
    parts = [part("U1", 14, 5, *pins), *(point(f"P{n}", 9 + 5 * n, 15, f"N{n}") for n in range(3))]
    project, session = make_board(lab, judge, parts, SIZE), lab.connect()
    board = project.with_suffix(".kicad_pcb")
    board.write_bytes(board.read_bytes().replace(b"mask_clearance 0)", b"mask_clearance %g)" % mask))
    session.call("rules_set_net_class", name="Default", clearance=clearance)
    session.call("rules_set_limits", track_width=0.2)
    assert session.call("pcb_route")["open"] == 0
    found = faults(judge, project)
    assert set(found) == {"solder_mask_bridge"} if mask else found == {"clearance": 2}
