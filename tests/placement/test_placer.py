"""What the placer does unasked, how it chooses, and how it fares on real boards."""

import subprocess
import sys

import pytest

from kiwright.design.placer import place
from support.client import step
from support.designs import corpus
from support.placements import placement_faults, standings
from support.small_boards import faults, make_board, pad, part
from support.small_circuits import CIRCUITS
from support.unplace import airwire_length, decoupling, measure, pads_of, unplace


def resistors(count):
    """A ring of them, beside the board."""
    return [
        part(f"R{n}", 90, 5 * n, pad(1, -1, 0, f"N{n}"), pad(2, 1, 0, f"N{(n + 1) % count}"))
        for n in range(count)
    ]


def test_pads_keep_off_mask_openings_and_old_tracks(lab, judge):
    opening = '(gr_rect (start 6 6) (end 14 14) (width 0) (fill yes) (layer "F.Mask"))'
    track = '(segment (start 3 1) (end 3 19) (width 1) (layer "F.Cu") (net 0))'
    project = make_board(lab, judge, resistors(8), (20, 20), extra=opening + track)
    session, expected = lab.connect(), ("unconnected_items", "track_dangling")
    session.call("pcb_place")
    assert faults(judge, project, *expected) == {}
    session.call("pcb_move_footprint", ref="R1", x=10, y=10)
    assert "solder_mask_bridge" in faults(judge, project, *expected)


def test_the_candidate_that_routes_best_is_kept(lab, judge, monkeypatch):
    make_board(lab, judge, resistors(8), (30, 30))
    session, estimate, seen = lab.connect(), place.estimate, []

    def worse_at_first(design):
        seen.append({one.ref: list(one.pose.at.in_mm()) for one in design.board.footprints})
        routed = estimate(design)
        assert routed.failures == 0 < routed.length
        return routed._replace(failures=int(len(seen) != 2))

    monkeypatch.setattr(place, "estimate", worse_at_first)
    chosen = {row["ref"]: [row["x"], row["y"]] for row in session.rows("preview_placement")}
    assert seen[0] != seen[1] == chosen


@pytest.mark.parametrize(
    "name", ["timer", *(pytest.param(one, marks=pytest.mark.slow) for one in [*CIRCUITS][1:])]
)
def test_each_chip_gets_its_decoupling_whatever_the_rails_are_called(name, lab, judge):
    lab.connect().call("kicad_invoke", steps=[*CIRCUITS[name], step("pcb_place")])
    to_pin, to_capacitor = decoupling(pads_of(judge, lab.workspace / name / f"{name}.kicad_pro"))
    assert max(to_pin.values()) < 3.5 and max(to_capacitor.values()) < 3.5


@pytest.mark.slow
def test_decoupling_keeps_to_its_pin_in_a_group_and_is_named_when_left_behind(blinker, lab, judge):
    session = lab.connect()
    session.call("pcb_place", constraints=[{"ref": ["U1", "C1", "R*"], "group": "core"}])
    assert decoupling(pads_of(judge, blinker))[0]["C1"] < 3
    reply = session.call("pcb_place", constraints=[{"ref": "U1", "apart": "C1", "distance": 12}])
    assert "C1 stayed behind" in reply["warnings"][0] and decoupling(pads_of(judge, blinker))[0]["C1"] > 12


@pytest.mark.slow
def test_a_capacitor_goes_to_the_chip_that_it_is_drawn_beside(lab, judge):
    steps = [
        step("project_create", name="p"),
        step("template_apply", template="ldo"),
        step("template_apply", template="can"),
        step("pcb_sync_from_schematic"),
        step("pcb_set_outline", width=60, height=40),
    ]
    session = lab.connect()
    ldo, can = (one["refs"] for one in session.call("kicad_invoke", steps=steps)["results"][1:3])
    regulator, output, chip, bypass = (
        ldo["regulator"],
        ldo["output_cap"],
        can["transceiver"],
        can["decoupling"],
    )
    # By their values alone, each would go to the other chip.
    steps = [
        step("sch_set_fields", ref=output, fields={"Value": "1u"}),
        step("sch_set_fields", ref=bypass, fields={"Value": "10u"}),
        step("pcb_sync_from_schematic"),
        step("pcb_place", constraints=[{"ref": regulator, "apart": chip, "distance": 20}]),
    ]
    session.call("kicad_invoke", steps=steps)
    parts = standings(judge, lab.workspace / "p" / "p.kicad_pro")
    assert parts[output].gap(parts[regulator].box) < 3 and parts[bypass].gap(parts[chip].box) < 3


@pytest.mark.slow
def test_an_antenna_points_off_the_board_and_an_inductor_sits_at_its_pin(lab, judge):
    steps = [
        step("project_create", name="p"),
        step("template_apply", template="esp32"),
        step("template_apply", template="buck"),
        step("pcb_sync_from_schematic"),
        step("pcb_set_outline", width=60, height=60, top_left=[0, 0]),
        step("pcb_place"),
    ]
    placed = lab.connect().call("kicad_invoke", steps=steps)["results"][-1]["placed"]
    project = lab.workspace / "p" / "p.kicad_pro"
    parts = standings(judge, project)
    assert placed == len(parts)
    # The module's courtyard reaches 15 mm beyond its antenna.
    left, top, right, bottom = parts["U1"].box
    assert {0: -top, 90: -left, 180: bottom - 60, 270: right - 60}[parts["U1"].angle % 360] > 14
    assert parts["L1"].gap(parts["U2"].box) < 2.5
    assert placement_faults(judge, project) == {}


def test_references_are_moved_off_pads(blinker, lab, judge):
    session = lab.connect()
    grid = [{"ref": f"R{n + 1}", "x": 10, "y": 10 + 1.6 * n} for n in range(3)]
    session.call("pcb_place", constraints=grid, refs="R*", tidy_references=False)
    assert "silk_over_copper" in placement_faults(judge, blinker)
    assert not {"no_room", "unchanged"} & session.call("pcb_tidy_silkscreen").keys()
    assert placement_faults(judge, blinker) == {}
    again = session.call("pcb_tidy_silkscreen")
    assert again["diff"] == {} and "are clear" in again["unchanged"]


@pytest.mark.parametrize("limits", [{"text_thickness": 0.18}, {"text_height": 1.2, "text_thickness": 0.35}])
def test_references_grow_to_the_projects_minimum(lab, judge, limits):
    session, project = lab.connect(), lab.workspace / "p" / "p.kicad_pro"
    steps = [
        step("project_create", name="p"),
        step("pcb_set_outline", width=20, height=20),
        step("pcb_add_footprint", footprint="Resistor_SMD:R_0603_1608Metric", at=[110, 60], ref="R1"),
        step("rules_set_limits", **limits),
    ]
    session.call("kicad_invoke", steps=steps)
    assert faults(judge, project).keys() == limits.keys()
    assert "unchanged" not in session.call("pcb_tidy_silkscreen")
    assert faults(judge, project) == {}
    assert session.call("pcb_tidy_silkscreen")["diff"] == {}


@pytest.mark.slow
def test_nothing_is_compiled_after_the_warm_up(blinker, lab):
    script = """
import sys
from numba.core import event
from kiwright.design import placer, router
from kiwright.design.placer import anneal
from kiwright.server.cli import main
placer.warm_up(), router.warm_up()
known = [len(kernel.signatures) for kernel in (anneal.anneal, anneal.review)]
with event.install_recorder("numba:compile") as compiled:
    try:
        main(["call", "pcb_place"])
    except SystemExit as stop:
        assert not stop.code
assert not compiled.buffer
assert known == [len(kernel.signatures) for kernel in (anneal.anneal, anneal.review)] == [1, 1]
"""
    done = subprocess.run([sys.executable, "-c", script], env=lab.environment(), capture_output=True)
    assert done.returncode == 0 and b'"placed":14' in done.stdout, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pic_programmer", "complex_hierarchy", "rp2350-stamp"])
def test_a_real_board_is_placed_from_scratch(name, lab, judge):
    if name not in corpus():
        pytest.skip("needs KIWRIGHT_TEST_DATA")
    project, reports = lab.copy(name), []
    unplace(project, keep=lambda _: True)
    theirs, their_faults = measure(judge, project)

    async def on_progress(done, total, message):
        reports.append(done)

    count = unplace(project)
    assert lab.connect({"progress_handler": on_progress}).call("pcb_place")["placed"] == count
    ours, our_faults = measure(judge, project)
    assert not our_faults - their_faults and airwire_length(ours) < 1.15 * airwire_length(theirs)
    assert reports and reports == sorted(set(reports))
