"""What the router tells its caller."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from kiwright.base.findings import Finding, Verdict
from kiwright.base.jsonio import Json, present
from kiwright.base.units import mm, nm
from kiwright.design.router import exact
from kiwright.design.router.compiled import Array, table
from kiwright.design.router.problem import Problem
from kiwright.design.router.solution import Solution, Solver
from kiwright.design.router.terminals import Demand, Terminal
from kiwright.design.router.tree import HUB, Edge, distance
from kiwright.model.items import plain_net_name

_SHOWN = 12
_COUPLED_FROM = nm(15)


def needs_tuning(finding: Finding) -> bool:
    """A track that is too short cannot be tuned until it is there."""
    return finding.type == "skew_out_of_range" or (
        finding.type == "length_out_of_range" and "min length" in finding.message
    )


def open_by_net(verdict: Verdict, nets: Collection[str]) -> Counter[str]:
    return Counter(_net_of(one, nets) for one in verdict.findings if one.section == "unconnected")


def first_few(name: str, items: list[Any]) -> Json:
    return present(**{name: items[:_SHOWN], f"more_{name}": max(len(items) - _SHOWN, 0) or None})


def totals(problem: Problem, written: list[tuple[Demand, Edge]]) -> Json:
    """What was drawn, and the nets that got a narrower track or a smaller via than their own."""
    reduced: dict[bool, dict[str, float]] = {False: {}, True: {}}
    for demand, (a, _, kind) in written:
        if problem.kinds.excess(demand.name, a[2], kind) < 0:
            sizes, size = reduced[a[2] == HUB], mm(problem.kinds.all[kind].width)
            sizes[demand.name] = min(size, sizes.get(demand.name, size))
    return {
        "length": mm(sum(distance(a, b) for _, (a, b, _) in written), 1),
        "vias": sum(a[2] == HUB for _, (a, _, _) in written),
    } | {
        name: {"to": min(sizes.values())} | first_few("nets", sorted(sizes))
        for name, sizes in (("necked", reduced[False]), ("smaller_vias", reduced[True]))
        if sizes
    }


def uncoupled_pairs(problem: Problem, solution: Solution) -> list[str]:
    """One net of each differential pair that got long tracks here, which are not coupled."""
    lengths = {one.name: sum(distance(a, b) for a, b, _ in edges) for one, edges in solution.copper.items()}
    long = [net for net, length in lengths.items() if length > _COUPLED_FROM and net not in problem.poured]
    return [net for net in long if (other := problem.rules.pair_partner(net)) in long and net < other]


def open_connections(
    solver: Solver, solution: Solution, verdict: Verdict, refused: dict[str, str]
) -> list[Json]:
    """KiCad's count is the one that stands, where it has checked."""
    problem, request = solver.problem, solver.problem.request
    by_kicad = open_by_net(verdict, problem.net_ids)
    # KiCad stops counting at 499.
    is_counted = "unconnected" in verdict.sections and by_kicad.total() < 499
    items: list[Json] = []
    for demand, groups in solution.open.items():
        for group in groups[1:][: by_kicad[demand.name] if is_counted else None]:
            terminal = demand.terminals[group[0]]
            why = _reason(solver, demand, terminal, demand.terminals[groups[0][0]], refused.get(demand.name))
            items.append({"net": demand.name, "pad": terminal.name, "reason": why})
    by_kicad.subtract(item["net"] for item in items)
    by_kicad.subtract({demand.name: demand.excused for demand in problem.demands})
    for finding in verdict.findings:
        net = _net_of(finding, problem.net_ids) if finding.section == "unconnected" else ""
        if net and (request.has(net) or net in problem.poured) and by_kicad[net] > 0:
            ends = " and ".join(item["description"] for item in finding.items)
            items.append(
                {"net": net, "count": by_kicad.pop(net), "reason": f"KiCad finds no link between {ends}."}
            )
    return items


def _reason(solver: Solver, demand: Demand, terminal: Terminal, main: Terminal, refusal: str | None) -> str:
    problem, grid = solver.problem, solver.router.grid
    kinds = problem.kinds.of_net[demand.name]
    if refusal:
        return f"KiCad refused its track: {refusal}. Draw it another way, or change that rule."
    for end in (terminal, main):
        if not any(kinds[0, layer] >= 0 for layer in end.anchors[:, 2]):
            return f"{end.name} is on no layer that may be routed. Allow its layer."
        if not all(problem.inside.intersects(piece.shape.core) for piece in end.pieces[:1]):
            return f"{end.name} is outside the outline. Place it on the board."
        if not any(len(grid.stubs(end, demand.net, kinds, narrow)) for narrow in (False, True)):
            near = _obstacles_by(solver, demand, end.anchors[:, :3], 0)
            return f"No track can leave {end.name}: too close to {near}. Make room, or relax its net class."
    if demand.blockers:
        nets = ", ".join(sorted(name for name, net in problem.net_ids.items() if net in demand.blockers)[:4])
        return f"No room beside {nets}. Spread the parts, add layers, or raise effort."
    places = demand.dead_ends.get(demand.terminals.index(terminal))
    if places is None and solver.router.is_spent:
        return "The effort ran out. Raise it."
    near = _obstacles_by(
        solver, demand, terminal.anchors[:, :3] if places is None else places, 2 * grid.pitch
    )
    return f"It is walled off from {main.name} by {near}. Move parts, allow more layers, or use rip_up."


def _obstacles_by(solver: Solver, demand: Demand, places: Array, slack: int) -> str:
    """What most often stops the net's track within `slack` of these x, y and layer."""
    kinds, obstacles = solver.problem.kinds.of_net[demand.name][0], solver.problem.obstacles
    dots = table([(x, y, x, y, 0, 1 << on, demand.net, kinds[on]) for x, y, on in places if kinds[on] >= 0])
    rows = exact.clashes(obstacles.rows, np.arange(len(obstacles.rows)), obstacles.gaps + slack, dots)[:, 1]
    names = Counter(obstacles.names_of(rows))
    return ", ".join(name for name, _ in names.most_common(3)) or "what surrounds it"


def _net_of(finding: Finding, nets: Collection[str]) -> str:
    """KiCad puts an item's net in brackets, which the net's own name may hold too."""
    for item in finding.items:
        text = plain_net_name(item["description"])
        opens, closes = ([i for i, char in enumerate(text) if char == bracket] for bracket in "[]")
        if named := [text[a + 1 : b] for a in opens for b in closes if text[a + 1 : b] in nets]:
            return max(named, key=len)
    return ""
