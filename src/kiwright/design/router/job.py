"""One call of the router: route, write the copper, and let KiCad judge it."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import count

import shapely

from kiwright.base.errors import InvalidArgument, KiwrightError
from kiwright.base.findings import Finding, Verdict
from kiwright.base.jsonio import Json, present
from kiwright.base.units import nm
from kiwright.design.copper.fill import refill_zones
from kiwright.design.copper.rework import remove_copper, stitching_vias
from kiwright.design.copper.rules import Subject
from kiwright.design.copper.shapes import Shape, keep_outs, zone_fills
from kiwright.design.copper.writer import CopperWriter
from kiwright.design.router import report
from kiwright.design.router.negotiation import Progress
from kiwright.design.router.problem import Problem
from kiwright.design.router.request import Request
from kiwright.design.router.solution import Solution, Solver
from kiwright.design.router.terminals import Demand
from kiwright.design.router.tree import HUB, Edge
from kiwright.geometry.plane import Point
from kiwright.kicad.app import KiCad
from kiwright.kicad.checks import run_drc
from kiwright.model.board import Board
from kiwright.model.draft import Draft
from kiwright.model.project import Design
from kiwright.sexpr import Node

# How often KiCad's objections are routed around before the copper is simply taken back.
_SECOND_CHANCES = 3
_DOUBT = nm(0.04)
# Copper this near to a pad's centre may be in the way of a spoke.
_BY_A_PAD = nm(2.5)
_REQUIRED_GAP = re.compile(r"clearance ([\d.]+) mm; actual")
Written = dict[str, tuple[Demand, Edge]]


def route_board(
    kicad: KiCad, draft: Draft, request: Request, progress: Callable[[float, None, str], None]
) -> Json:
    ticks = count(1)
    # How long a negotiation takes is not known, so progress has no total.
    return _Job(kicad, draft, request, lambda message: progress(next(ticks), None, message)).run()


def _tell_keep_outs_apart(draft: Draft) -> list[str]:
    """KiCad applies a keep-out to the first zone that has its id, and boards from KiCad 4 repeat ids."""
    board, renamed = draft.board, []
    first = {zone.id: zone for zone in reversed(board.zones)}
    for zone, _, _, forbids in keep_outs(board):
        twin, held = first.get(zone.id), zone.node.child("uuid", "tstamp")
        if twin and held and twin.forbids != zone.forbids and forbids & {"tracks", "vias"}:
            renamed.append(draft.new_id())
            held.set_atom(0, renamed[-1])
    return renamed


def rip_up(draft: Draft, request: Request, named: Collection[str]) -> None:
    """Remove the chosen nets' unlocked tracks and vias. Only `named` nets lose their stitching vias."""
    if request.pads:
        raise InvalidArgument("rip_up would remove more than what joins these pads.", "Give nets, not pads.")
    board = draft.board
    kept = stitching_vias(board, [net for net in board.net_names if request.has(net) and net not in named])
    loose = (one for one in (*board.tracks, *board.vias) if not one.locked and one.node not in kept)
    remove_copper(board, [one for one in loose if (net := board.net_of(one)) and request.has(net)])


def write_copper(draft: Draft, problem: Problem, solution: Solution) -> tuple[Written, list[Node]]:
    written, hubs = {}, set()
    with CopperWriter(draft) as writer:
        for demand, edges in solution.copper.items():
            for edge in edges:
                (x, y, layer), end, kind = edge[0], Point(*edge[1][:2]), problem.kinds.all[edge[2]]
                if layer != HUB:
                    new = writer.track(demand.name, problem.layers[layer], Point(x, y), end, kind.width)
                    written[new] = demand, edge
                elif (demand, end) not in hubs:
                    hubs.add((demand, end))
                    written[writer.via(demand.name, end, kind.width, kind.drill)] = demand, edge
    return written, writer.added


class _Job:
    def __init__(self, kicad: KiCad, draft: Draft, request: Request, progress: Progress) -> None:
        self._kicad, self._draft, self._request, self._progress = kicad, draft, request, progress
        self._before = draft.frozen()
        self._problem = Problem(self._before, request, kicad.major)
        self._solver = Solver(self._problem, progress)
        # By net: why KiCad refused its copper.
        self._refused: dict[str, str] = {}
        self._new_ids: list[str] = []

    def run(self) -> Json:
        solver, chances = self._solver, _SECOND_CHANCES
        solver.route()
        solution = solver.finish()
        while True:
            written, nodes = write_copper(self._draft, self._problem, solution)
            self._progress("KiCad is checking the board")
            refill_zones(self._kicad, self._draft)
            verdict = self._judge(self._draft)
            objections = [found for one in verdict.findings if (found := self._objection(one, written))]
            if any(one.type == "items_not_allowed" for one in objections) and (
                new_ids := _tell_keep_outs_apart(self._draft)
            ):
                self._new_ids += new_ids
                self._draft.board.node.remove(*nodes)
                continue
            has_narrowed = self._narrow_refused(objections, written)
            chances -= not has_narrowed
            has_learnt = not has_narrowed and chances >= 0 and self._learn_about_pours(verdict, solution)
            if not objections and not has_learnt and not (has_narrowed := self._narrow_for_pours(verdict)):
                return self._reply(solution, verdict, written)
            self._draft.board.node.remove(*nodes)
            if has_narrowed:
                solution = solver.finish()
                continue
            refused = self._refused_edges(objections, written)
            if chances < 0:
                solution = solver.take_back(solution, refused)
                continue
            if objections:
                self._avoid(objections, written)
                solver.reroute(refused)
            solution = solver.finish()

    def _judge(self, design: Design) -> Verdict:
        """With parity where that works, since a plan's own verification then needs no further run."""
        try:
            return run_drc(self._kicad, design)
        except KiwrightError:
            if not design.has_schematic:
                raise
            return run_drc(self._kicad, design, parity=False)

    def _objection(self, finding: Finding, written: Written) -> Finding | None:
        """The finding, if new copper is to blame for it, without the new copper that is not."""
        if finding.section != "violation" or not finding.blocks or report.needs_tuning(finding):
            return None
        bridged = self._problem.obstacles.bridged if finding.type == "solder_mask_bridge" else {}
        bared = {net for item in finding.items for net in bridged.get(item["uuid"], ())}
        items = [
            one
            for one in finding.items
            if one["uuid"] not in written or written[one["uuid"]][0].name not in bared
        ]
        return replace(finding, items=items) if any(item["uuid"] in written for item in items) else None

    def _narrow_refused(self, objections: list[Finding], written: Written) -> bool:
        """A rule that is not modelled may allow the usual width."""
        kinds = self._problem.kinds
        named = (written[item["uuid"]] for one in objections for item in one.items if item["uuid"] in written)
        wide = {demand for demand, (a, _, kind) in named if kinds.excess(demand.name, a[2], kind) > 0}
        return self._solver.narrow(lambda demand, _: demand in wide)

    def _narrow_for_pours(self, verdict: Verdict) -> bool:
        """The last resort for a pour that stays cut, or a pad that stays short of spokes."""
        open_now = report.open_by_net(verdict, self._problem.net_ids)
        if any(open_now[one.name] > one.excused + was for one, was in self._solver.open_when_narrow.items()):
            return self._solver.narrow(lambda demand, _: True)
        starved = (one.located[0] for one in verdict.findings if one.type == "starved_thermal" and one.blocks)
        pads = shapely.MultiPoint([(nm(pad["x"]), nm(pad["y"])) for pad in starved])
        return self._solver.narrow(
            lambda _, edge: pads.dwithin(shapely.LineString([edge[0][:2], edge[1][:2]]), _BY_A_PAD)
        )

    def _refused_edges(self, objections: list[Finding], written: Written) -> dict[Demand, list[Edge]]:
        """Of two new items that clash, one must go."""
        refused: dict[Demand, list[Edge]] = {}
        for finding in objections:
            demand, edge = next(written[item["uuid"]] for item in finding.items if item["uuid"] in written)
            refused.setdefault(demand, []).append(edge)
            self._refused[demand.name] = finding.message
        return refused

    def _avoid(self, objections: list[Finding], written: Written) -> None:
        """Turn what KiCad objects to into obstacles."""
        problem = self._problem
        pieces = {piece.item.id: piece for piece in problem.copper}
        for finding in objections:
            ids = [item["uuid"] for item in finding.items]
            if openings := [one for one in problem.obstacles.bridges if one[1].item.id in ids]:
                for side, opening in openings:
                    problem.obstacles.add(
                        opening.shape, "opening", Subject("Graphic"), [side], "a mask opening"
                    )
                continue
            (a, b, _), *others = (written[one][1] for one in ids if one in written)
            layers = problem.layers if a[2] == HUB else [problem.layers[a[2]]]
            fixed, gap = (
                next((pieces[one] for one in ids if one in pieces), None),
                _REQUIRED_GAP.search(finding.message),
            )
            if fixed and gap:
                problem.obstacles.add(
                    fixed.shape, "opening", fixed.subject, fixed.layers, finding.message, nm(gap[1])
                )
                continue
            line = shapely.LineString([a[:2], b[:2]])
            beside = (
                shapely.LineString([end[:2] for end in others[0][:2]])
                if others
                else fixed and fixed.shape.core
            )
            at = shapely.get_point(shapely.shortest_line(line, beside), 0) if beside else line.centroid
            shape = Shape(at, max(problem.lane / 2, nm(gap[1]) / 2 if gap else line.length / 4))
            problem.obstacles.add(
                shape, "no vias" if a[2] == HUB else "no tracks", Subject("Zone"), layers, finding.message
            )
        problem.obstacles.compile()

    def _learn_about_pours(self, verdict: Verdict, solution: Solution) -> bool:
        """Whether KiCad's fill differs from the prediction in a way that another attempt may mend."""
        problem, solver = self._problem, self._solver
        starved = _starved(verdict, self._draft.board) - solver.also_starved.keys()
        open_now = report.open_by_net(verdict, problem.net_ids)
        expected = Counter(
            {demand.name: demand.excused + len(groups) - 1 for demand, groups in solution.open.items()}
        )
        poured = [demand for demand in problem.demands if demand.name in problem.poured]
        cut = [one for one in poured if open_now[one.name] > max(expected[one.name], one.excused)]
        if self._request.nets is not None and (starved or cut):
            # What was wrong already, on nets that were not asked for, is left alone.
            before = self._judge(self._before)
            open_before = report.open_by_net(before, problem.net_ids)
            starved -= _starved(before, self._before.board)
            cut = [one for one in cut if one.is_chosen or open_now[one.name] > open_before[one.name]]
        for pad_id, zone_id, layer in starved:
            zones = (zone for zone in self._draft.board.pours if zone.id == zone_id)
            islands = [copper for zone in zones for on, copper in zone_fills(zone) if on == layer]
            solver.also_starved[pad_id, zone_id, layer] = shapely.GeometryCollection(islands)
        for demand in cut:
            problem.pours.doubt[demand.name] = problem.pours.doubt.get(demand.name, 0) + _DOUBT
        solver.distrust(cut)
        return bool(starved or cut)

    def _reply(self, solution: Solution, verdict: Verdict, written: Written) -> Json:
        problem = self._problem
        reasons = report.open_connections(self._solver, solution, verdict, self._refused)
        wanted = sum(links for demand, links in self._solver.open_before.items() if demand.is_chosen)
        still_open = sum(one.get("count", 1) for one in reasons)
        errors = Counter(one.type for one in verdict.findings if one.blocks and one.section == "violation")
        return (
            {"routed": max(wanted - still_open, 0), "open": still_open}
            | report.totals(problem, list(written.values()))
            | report.first_few("unrouted", reasons)
            | report.first_few("uncoupled_pairs", report.uncoupled_pairs(problem, solution))
            | present(drc_errors=dict(errors), unmodelled_rules=problem.rules.unmodelled[:8])
            | present(keep_outs_given_new_ids=self._new_ids)
        )


def _starved(verdict: Verdict, board: Board) -> set[tuple[str, str, str]]:
    """The id of each pad, and the id and layer of its zone."""
    found = set()
    for finding in verdict.findings:
        if finding.type == "starved_thermal" and finding.blocks:
            zone, pad = finding.items
            named = [one for one in board.copper_layers if f" {board.layer_names[one]};" in finding.message]
            found |= {(pad["uuid"], zone["uuid"], layer) for layer in named or board.copper_layers}
    return found
