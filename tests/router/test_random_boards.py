"""On any board, new copper keeps its distance and joins what it claims to. Measured here by shapely."""

import random
from itertools import combinations
from pathlib import Path

import shapely
from hypothesis import given, settings, strategies

from kiwright.design.router.problem import Problem
from kiwright.design.router.request import Request
from kiwright.design.router.solution import Solver
from kiwright.design.router.tree import HUB, Sets
from kiwright.model.blobs import Blob
from kiwright.model.project import Design, Project

CLEARANCE = 200_000 - 500
POUR = """(zone (net 1) (net_name "N1") (layers "F.Cu" "B.Cu") (connect_pads (clearance 0.3))
(min_thickness 0.2) (fill (thermal_gap 0.3) (thermal_bridge_width 0.3))
(polygon (pts (xy 0 0) (xy 16 0) (xy 16 12) (xy 0 12))))"""
# Supplies are widened.
NETS = dict(enumerate(["N1", "N2", "N3", "N4", "VCC", "GND"], 1))


def random_design(seed, is_poured):
    """Pads of any shape and angle, which may overlap each other and the edge."""
    pick, pads = random.Random(seed), []
    for number in range(pick.randint(2, 26)):
        net, kind = pick.randint(1, 6), pick.choice(["smd", "smd", "thru_hole"])
        on = '(drill 0.3) (layers "*.Cu")' if kind != "smd" else f'(layers "{pick.choice("FFB")}.Cu")'
        at = f"{pick.uniform(0.5, 15.5):.3f} {pick.uniform(0.5, 11.5):.3f} {pick.choice([0, 0, 90, 45, 17])}"
        shape = f"{pick.choice(['rect', 'oval', 'circle'])} (at {at}) (size {pick.choice([0.6, 1.8])} 0.6)"
        pads.append(f'(pad "{number}" {kind} {shape} {on} (net {net} "{NETS[net]}"))')
    text = f"""(kicad_pcb (version 20241229) (layers (0 "F.Cu" signal) (2 "B.Cu" signal))
        {"".join(f'(net {net} "{name}")' for net, name in NETS.items())}
        (footprint "" (at 0 0) {"".join(pads)})
        (gr_rect (start 0 0) (end 16 12) (layer "Edge.Cuts")) {POUR * is_poured})"""
    project = Project("b", "b", Path(), Path())
    return Design(project, {project.board_file: Blob(text.encode(), project.board_file)}.get)


@settings(max_examples=15)
@given(strategies.integers(0, 10_000), strategies.booleans())
def test_copper_is_legal_and_joins_its_pads(seed, is_poured):
    problem = Problem(random_design(seed, is_poured), Request(effort=0.002))
    solver = Solver(problem, lambda message: None)
    solver.route()
    solution = solver.finish()
    # Net, whether it is new, layers, core and radius.
    items = [(one.subject.net, False, {*one.layers}, *one.shape) for one in problem.copper]
    for demand, edges in solution.copper.items():
        for a, b, kind in edges:
            layers = {*problem.layers} if a[2] == HUB else {problem.layers[a[2]]}
            core = shapely.MultiPoint([a[:2], b[:2]]).convex_hull
            items.append((demand.name, True, layers, core, problem.kinds.all[kind].width / 2))
    joined = Sets()
    for (i, a), (j, b) in combinations(enumerate(items), 2):
        gap = a[3].distance(b[3]) - a[4] - b[4] if a[2] & b[2] else CLEARANCE
        assert a[0] == b[0] or not b[1] or gap >= CLEARANCE
        if a[0] == b[0] and gap <= 0:
            joined.join(i, j)
    for demand in problem.demands:
        pieces = {joined.find(i) for i, item in enumerate(items) if item[0] == demand.name}
        assert demand.name in problem.poured or len(pieces) <= len(solution.open.get(demand, [0]))
