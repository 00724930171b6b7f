"""Changing, cleaning and adding to copper keeps every connection, and adds no finding."""

import pytest

from support.client import step
from support.judge import tally
from support.small_boards import faults, make_board, pad, part, point


def test_width_size_and_layer(lab, judge):
    ends = [
        point(f"{net}{n}", x, y, net)
        for net, y in (("A", 5), ("B", 10), ("C", 15))
        for n, x in ((1, 3), (2, 27))
    ]
    project = make_board(lab, judge, [*ends, point("X1", 8, 6, "")], (30, 20))
    session = lab.connect()
    steps = [
        step("pcb_add_track", points=["A1", [12, 5], [14, 3], [25, 3], "A2"]),
        step("pcb_add_track", points=["B1", [10, 10]]),
        step("pcb_add_via", at=[[10, 10], [20, 10]], net="B"),
        step("pcb_add_track", points=[[10, 10], [20, 10]], layer="B.Cu"),
        step("pcb_add_track", points=[[20, 10], "B2"]),
        step("pcb_add_track", points=["C1", [10, 15], [12, 17], [25, 17], "C2"]),
    ]
    session.call("kicad_invoke", steps=steps)
    assert "X1.1" in session.refused("pcb_set_track_width", nets="A", width=1)["message"]
    reply = session.call("pcb_set_track_width", nets="A", width=1, where_it_fits=True)
    thin = [one["id"] for one in session.rows("pcb_get_tracks", net="A") if one["width"] < 1]
    assert (reply["too_tight"], reply["too_tight_ids"]) == (1, thin)
    assert sorted(one["width"] for one in session.rows("pcb_get_tracks", net="A")) == [0.2, 1, 1, 1]
    session.call("pcb_set_via_size", nets="B", diameter=0.9, drill=0.5)
    assert {(one["size"], one["drill"]) for one in session.rows("pcb_get_vias")} == {(0.9, 0.5)}
    assert session.call("pcb_set_track_layer", nets="C", layer="B.Cu")["diff"]["added"] == {
        "track": 2,
        "via": 2,
    }
    assert faults(judge, project) == {}
    assert session.call("pcb_set_track_layer", nets="B", layer="F.Cu")["diff"]["removed"] == {"via": 2}
    assert faults(judge, project) == {}

    assert session.call("pcb_rip_up", layers="B.Cu", region=[[13, 16], [14, 18]])["diff"]["removed"] == {
        "track": 1
    }
    session.call("pcb_rip_up", nets="*")
    assert faults(judge, project) == {"unconnected_items": 3}
    assert session.refused("pcb_rip_up")["error_kind"] == "invalid_argument"


def test_clean_up_removes_only_what_does_nothing(lab, judge):
    parts = [
        point("A1", 3, 5, "A"),
        point("A2", 27, 5, "A"),
        point("A3", 15, 15, "A"),
        point("A4", 3, 10, "A"),
    ]
    locked = '(segment (start 27 5) (end 27 9) (width 0.2) (locked yes) (layer "F.Cu") (net 1))'
    project = make_board(lab, judge, parts, (30, 20), extra=locked)
    session = lab.connect()
    lines = [["A1", [8, 5], [20, 5], "A2"], [[9, 5], [12, 5]], [[15, 5], "A3"], ["A3", [20, 15], [22, 17]]]
    # The last overshoots the track that it joins, so its loose end is no reason to remove it.
    lines.append(["A4", [17, 10]])
    # A stub whose last piece is shorter than it is wide.
    lines.append(["A1", [3, 2], [3.06, 1.94]])
    steps = [step("pcb_add_track", points=line) for line in lines] + [step("pcb_add_via", at=[22, 17])]
    session.call("kicad_invoke", steps=steps)
    assert faults(judge, project).keys() == {"track_dangling", "via_dangling"}
    reply = session.call("pcb_clean_tracks")
    assert [reply[key] for key in ("duplicates", "merged", "dangling_tracks", "dangling_vias")] == [
        1,
        2,
        4,
        1,
    ]
    assert len(session.rows("pcb_get_tracks")) == 4 and faults(judge, project) == {"track_dangling": 2}
    again = session.call("pcb_clean_tracks")
    assert again["diff"] == {} and "unchanged" in again and "unchanged" not in reply
    assert {why: len(ids) for why, ids in again["loose_ends_kept"].items()} == {
        "carry a connection": 1,
        "locked or grouped": 1,
    }
    assert session.call("pcb_rip_up", nets="A")["locked_left"] == 1


def via_parts():
    balls = [
        pad(f"{r}{c}", c - 2.5, n - 2.5, "GND" if (n + c) % 2 else "VCC", (0.45, 0.45), "circle")
        for n, r in enumerate("ABCDEF")
        for c in range(6)
    ]
    leads = [
        pad(n + 1, 3.2 * side, n % 5 * 0.8 - 1.6, ["GND", "VCC", ""][n % 3], (1.2, 0.4))
        for n in range(10)
        for side in [1 if n < 5 else -1]
    ]
    return [
        part("U1", 8, 10, *balls),
        part("U2", 22, 10, *leads, pad(11, 0, 0, "GND", (3.4, 3.4)), angle=30),
        part("C1", 15, 16, pad(1, -0.8, 0, "VCC"), pad(2, 0.8, 0, "GND"), side="B"),
    ]


@pytest.mark.slow
def test_fan_out_thermal_and_stitching_vias_complete_a_plane_board(lab, judge):
    project = make_board(lab, judge, via_parts(), (30, 20), inner=2)
    session = lab.connect()
    steps = [
        step("rules_set_limits", via_diameter=0.4, drill=0.2, hole_clearance=0.2),
        step("rules_set_net_class", name="Default", clearance=0.12, via_diameter=0.45, via_drill=0.2),
        step("pcb_add_zone", net="GND", layers="In1.Cu", clearance=0.12),
        step("pcb_add_zone", net="VCC", layers="In2.Cu", clearance=0.12),
        step("pcb_add_thermal_vias", pads="U2"),
        step("pcb_fan_out"),
    ]
    results = session.call("kicad_invoke", steps=steps)["results"]
    assert [one["vias"] for one in results[-2:]] == [9, 36 + 7 + 2]
    assert faults(judge, project) == {}
    assert session.call("pcb_fan_out")["vias"] == 0
    assert "two layers" in session.refused("pcb_stitch_zones")["message"]

    session.call("pcb_add_zone", net="GND", layers="B.Cu", pads="solid")
    assert session.call("pcb_stitch_zones", pattern="edge", pitch=2)["vias"] == 45
    assert session.call("pcb_stitch_zones")["vias"] > 40
    assert session.call("pcb_stitch_zones")["vias"] == 0
    assert faults(judge, project) == {}
    session.call("pcb_rip_up", nets="VCC")
    assert tally(judge.drc(project))["unconnected_items"] > 15


def test_teardrops_that_go_with_their_tracks_are_not_called_zones(lab, judge):
    drop = (
        '(zone (net 1) (net_name "A") (layer "F.Cu") (uuid "00000001-1111-4000-8000-000000000000") '
        "(attr (teardrop (type padvia))) (polygon (pts (xy 3 4.6) (xy 4.5 5) (xy 3 5.4))))"
    )
    track = '(segment (start 3 5) (end 9 5) (width 0.2) (layer "F.Cu") (net 1))'
    make_board(lab, judge, [point("A1", 3, 5, "A"), point("A2", 9, 5, "A")], extra=track + drop)
    assert lab.connect().call("pcb_rip_up", nets="A")["diff"]["removed"] == {"track": 1, "teardrop": 1}


def test_a_dragged_part_keeps_its_tracks(lab, judge):
    moved = part("R1", 15, 10, pad(1, -1, 0, "A"), pad(2, 1, 0, "B"))
    others = [point("A1", 3, 10, "A"), point("B1", 27, 10, "B", drill=0.5), point("X1", 15, 16, "X")]
    project = make_board(lab, judge, [moved, *others], (30, 20))
    session = lab.connect()
    steps = [
        step("pcb_add_track", points=["A1", "R1.1"]),
        step("pcb_add_via", at="R1.2"),
        step("pcb_add_arc_track", start="R1.2", mid=[21.5, 9], end="B1", layer="B.Cu"),
    ]
    session.call("kicad_invoke", steps=steps)
    drag = {"ref": "R1", "drag_tracks": True}
    assert "short to pad X1.1" in session.refused("pcb_move_footprint", **drag, x=16, y=16)["message"]
    assert "flip" in session.refused("pcb_move_footprint", **drag, side="back")["message"]

    assert session.call("pcb_move_footprint", **drag, y=12, angle=-45)["dragged"] == 3
    assert faults(judge, project) == {}
    for track in session.rows("pcb_get_tracks", net="A"):
        across, down = (abs(end - start) for start, end in zip(track["start"], track["end"], strict=True))
        assert min(across, down) == 0 or across == pytest.approx(down)
    session.call("pcb_move_footprint", ref="R1", y=5)
    assert faults(judge, project)["unconnected_items"] == 2


def test_a_drag_that_would_leave_a_branch_behind_is_refused(lab, judge):
    make_board(lab, judge, [point("A1", 3, 10, "A"), point("A2", 20, 10, "A"), point("A3", 18, 3, "A")])
    session = lab.connect()
    lines = [["A1", "A2"], ["A3", [18, 10]]]
    session.call("kicad_invoke", steps=[step("pcb_add_track", points=line) for line in lines])
    assert "break" in session.refused("pcb_move_footprint", ref="A2", y=16, drag_tracks=True)["message"]


def test_a_track_that_is_bare_of_mask_changes_layer(lab, judge):
    bare = '(segment (start 3 5) (end 9 5) (width 0.2) (layers "F.Cu" "F.Mask") (net 1))'
    ends = [point("A1", 3, 5, "A", drill=0.5), point("A2", 9, 5, "A", drill=0.5)]
    project, session = make_board(lab, judge, ends, extra=bare), lab.connect()
    session.call("pcb_set_track_layer", nets="A", layer="B.Cu")
    assert [one["layer"] for one in session.rows("pcb_get_tracks")] == ["B.Cu"]
    assert '(layers "B.Cu" "B.Mask")' in project.with_suffix(".kicad_pcb").read_text("utf-8")
