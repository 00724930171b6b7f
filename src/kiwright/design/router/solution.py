"""From a problem to finished copper, without KiCad."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from shapely.geometry.base import BaseGeometry

from kiwright.design.router import planes
from kiwright.design.router.negotiation import Progress, Router
from kiwright.design.router.pours import Fill
from kiwright.design.router.problem import Problem
from kiwright.design.router.returns import return_vias
from kiwright.design.router.smoothing import merge_straight, smooth, widen
from kiwright.design.router.terminals import Demand
from kiwright.design.router.tree import Edge, Tree, lies_on
from kiwright.model.footprint import Pad

_MENDING_ROUNDS = 8


class Solution(NamedTuple):
    copper: dict[Demand, list[Edge]]
    # For each net that is still open: its groups of terminals, the largest first.
    open: dict[Demand, list[list[int]]]
    trees: dict[Demand, Tree]


class Solver:
    def __init__(self, problem: Problem, progress: Progress) -> None:
        self.problem, self.router, self._progress = problem, Router(problem, progress), progress
        self._poured = [demand for demand in problem.demands if demand.name in problem.poured]
        self._fills = self._attach_pours()
        for demand in problem.demands:
            self._excuse(demand)
        self._was_starved = {
            (fill.pour, id(relief))
            for demand, fill in self._fills_of(one for one in self._poured if not one.is_chosen)
            for relief, _, _ in planes.starved(problem, demand, fill)
        }
        self.open_before = {demand: demand.open_count for demand in problem.demands}
        # Where KiCad found too few spokes, by pad id, zone id and layer: the copper that it poured.
        self.also_starved: dict[tuple[str, str, str], BaseGeometry] = {}
        self._distrusted: set[Demand] = set()
        self._reserved: list[Demand] = []
        # What stayed open in each poured net before any supply was widened.
        self.open_when_narrow: dict[Demand, int] = {}

    def route(self) -> None:
        signals = [demand for demand in self.problem.demands if demand not in self._poured]
        pads = sum(piece.subject.kind == "Pad" and bool(piece.subject.net) for piece in self.problem.copper)
        # A few new tracks seldom cut a pour, and mending that is cheaper than preventing it.
        is_crowding = 8 * sum(self.open_before[demand] for demand in signals) > pads
        whole = [demand for demand in self._poured if demand.is_chosen and not self.problem.request.pads]
        self._reserved = whole if is_crowding else []
        self._reserve(self._reserved)
        self.router.route(signals + self._reserved)
        self.router.shorten([demand for demand in self.router.demands if not self._is_tidied_last(demand)])
        self.open_when_narrow = {one: one.open_count * (one in self._reserved) for one in self._poured}
        # Every other net has its way by now, so this cannot cost a connection.
        for demand in signals:
            if demand.name in self.problem.kinds.wide:
                with self.router.lifted(demand):
                    widen(self.problem, self.router.routed, demand)
                self.router.seek_room(demand)

    def narrow(self, is_blamed: Callable[[Demand, Edge], bool]) -> bool:
        """Take such wide tracks back to their class's width, and widen no more. False if there are none."""
        kinds, is_any = self.problem.kinds, False
        for demand in (one for one in self.problem.demands if one.name in kinds.wide):
            tracks = (edge for edge in demand.tree.edges() if edge[0][2] >= 0)
            wide = (edge for edge in tracks if kinds.excess(demand.name, edge[0][2], edge[2]) > 0)
            if blamed := [edge for edge in wide if is_blamed(demand, edge)]:
                is_any, kinds.roomier = True, {}
                with self.router.lifted(demand):
                    for a, b, _ in blamed:
                        demand.tree.add(a, b, kinds.usual(demand.name, a[2]))
        return is_any

    def _has_plane(self, demand: Demand) -> bool:
        return any(fill.pour.layer.startswith("In") for _, fill in self._fills_of([demand]))

    def _is_tidied_last(self, demand: Demand) -> bool:
        """Few of a poured net's tracks remain. With no other pour to cut, they are shortened then."""
        return self._poured == [demand] and not self._has_plane(demand)

    def distrust(self, demands: list[Demand]) -> None:
        """For poured nets that KiCad found open. The second time, they get tracks to every pad."""
        again = [demand for demand in demands if demand in self._distrusted and demand.is_chosen]
        self._distrusted.update(demands)
        if again:
            self._reserve(again)
            self.router.route(again)

    def reroute(self, refused: dict[Demand, list[Edge]]) -> None:
        """After obstacles have been added."""
        self.router.redraw(self.router.grid.pitch)
        self._rip(refused)
        self.router.route(list(refused))

    def take_back(self, solution: Solution, refused: dict[Demand, list[Edge]]) -> Solution:
        """Without this copper, nor what then leads nowhere."""
        copper, still_open = dict(solution.copper), dict(solution.open)
        for demand in refused:
            with self.router.lifted(demand):
                demand.tree = solution.trees[demand]
        self._rip(refused)
        for demand, edges in refused.items():
            copper[demand] = [edge for edge in self._straight_edges(demand) if edge not in edges]
            if demand.open_count:
                still_open[demand] = demand.groups()
        return Solution(copper, still_open, solution.trees)

    def _rip(self, refused: dict[Demand, list[Edge]]) -> None:
        for demand, edges in refused.items():
            with self.router.lifted(demand):
                demand.tree.rip(
                    one[:2] for one in demand.tree.edges() if any(lies_on(one, edge) for edge in edges)
                )

    def _excuse(self, demand: Demand) -> None:
        """Leave out the parts of a net that were not asked for."""
        groups, pads = demand.groups(), self.problem.request.pads
        if demand.is_chosen and not pads:
            return
        for place, group in enumerate(groups):
            pieces = (piece for index in group for piece in demand.terminals[index].pieces)
            named = ((p.subject.ref, p.item.number) in pads for p in pieces if isinstance(p.item, Pad))
            if not (any(named) if demand.is_chosen else place == 0):
                demand.excused += 1
                for terminal in (demand.terminals[index] for index in group):
                    terminal.is_required = terminal.is_wanted = False

    def _reserve(self, demands: list[Demand]) -> None:
        """Make these nets rely on no pour but the planes on inner layers."""
        inner = [fill for fill in self._fills if fill.pour.layer.startswith("In")]
        for demand in demands:
            with self.router.lifted(demand):
                planes.attach(self.problem, demand, inner, want_planes=True)

    def finish(self) -> Solution:
        """The router keeps its own trees, so it can go on from them."""
        router = self.router
        for attempt in range(_MENDING_ROUNDS + 1):
            self._smooth(router.demands)
            self._fills = self._attach_pours(want_planes=True)
            cut = [demand for demand in self._poured if self._is_cut(demand)]
            if not cut or attempt == _MENDING_ROUNDS:
                break
            before = [demand.tree.edges() for demand in cut]
            # Moving other nets changes the pours again, so later rounds try to do without.
            router.route([demand for demand in cut if not attempt or not router.squeeze_in(demand)])
            if before == [demand.tree.edges() for demand in cut]:
                break
        whole = {demand: demand.tree.copy() for demand in self._poured}
        for demand in self._poured:
            if demand not in self._distrusted:
                with router.lifted(demand):
                    planes.drop_needless(demand, router.via_length, self._has_plane(demand))
                if self._is_tidied_last(demand):
                    router.shorten([demand])
                    self._smooth([demand])
        groups = {demand: demand.groups() for demand in self.problem.demands}
        if len(self._poured) > 1:
            self._fills = self._fill()
        copper = {demand: self._straight_edges(demand) for demand in self.problem.demands}
        self._draw_spokes(copper)
        for demand in self._reserved:
            fills = [fill for _, fill in self._fills_of([demand])]
            self._add(copper, demand, return_vias(self.problem, router.routed, demand, fills))
        trees = {demand: demand.tree.copy() for demand in copper}
        for demand, tree in whole.items():
            with router.lifted(demand):
                demand.tree = tree
        return Solution(copper, {demand: found for demand, found in groups.items() if len(found) > 1}, trees)

    def _is_cut(self, demand: Demand) -> bool:
        sets = demand.tree.joined()
        return len({sets.find(index) for index, one in enumerate(demand.terminals) if one.is_wanted}) > 1

    def _fill(self) -> list[Fill]:
        return self.problem.pours.fill(self.router.routed.rows, self.problem.kinds.all, self.problem.net_ids)

    def _attach_pours(self, want_planes: bool = False) -> list[Fill]:
        fills = self._fill()
        for demand in self._poured:
            with self.router.lifted(demand):
                planes.attach(
                    self.problem,
                    demand,
                    fills,
                    want_planes and demand.is_chosen and not self.problem.request.pads,
                )
        return fills

    def _fills_of(self, demands: Iterable[Demand]) -> list[tuple[Demand, Fill]]:
        return [(demand, fill) for demand in demands for fill in self._fills if fill.pour.net == demand.name]

    def _smooth(self, demands: list[Demand]) -> None:
        for demand in demands:
            if demand.tree.links != demand.smoothed:
                self._progress("Smoothing")
                with self.router.lifted(demand):
                    if demand not in self._poured:
                        demand.tree.drop_loops(self.router.via_length)
                    smooth(self.problem, self.router.routed, demand)
                demand.smoothed = demand.tree.copy().links

    def _straight_edges(self, demand: Demand) -> list[Edge]:
        tree: Tree = demand.tree.copy()
        tree.pins = {
            at: pinned for at, pinned in tree.pins.items() if any(demand.terminals[i].pieces for i in pinned)
        }
        merge_straight(tree)
        return tree.edges()

    def _draw_spokes(self, copper: dict[Demand, list[Edge]]) -> None:
        routed = self.router.routed
        for demand, fill in self._fills_of(self._poured):
            pour = fill.pour
            lacking = planes.starved(self.problem, demand, fill) if pour.is_reliable else []
            lacking = [one for one in lacking if (pour, id(one[0])) not in self._was_starved]
            wanted = {id(one[0]): (fill, *one) for one in lacking}
            for relief, reached in zip(pour.reliefs, fill.spokes, strict=False):
                if poured := self.also_starved.get((relief.pad.item.id, pour.zone.id, pour.layer)):
                    wanted[id(relief)] = planes.around(pour, relief, poured), relief, reached, 2
            for spokes in wanted.values():
                self._add(copper, demand, planes.draw_spokes(self.problem, routed, demand, *spokes))

    def _add(self, copper: dict[Demand, list[Edge]], demand: Demand, edges: list[Edge]) -> None:
        copper[demand] += [edge for edge in edges if edge not in copper[demand]]
        with self.router.lifted(demand):
            for edge in edges:
                demand.tree.add(*edge)
