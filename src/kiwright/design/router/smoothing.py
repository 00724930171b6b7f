"""Taking routed copper off the grid: fewer bends, square exits from pads, and the widest track that fits."""

import math
from itertools import pairwise, permutations

import numpy as np

from kiwright.design.router.exact import first_hit
from kiwright.design.router.grid import Routed
from kiwright.design.router.problem import Problem
from kiwright.design.router.runs import Land, Run, Taste, corners_between, crossing, merged
from kiwright.design.router.terminals import Demand
from kiwright.design.router.tree import HUB, Edge, Tree, Vertex, distance
from kiwright.model.footprint import Pad

# The most edges that one shortcut replaces.
_REACH = 7
# How far a via may move, in lanes.
_VIA_REACH = 3


def smooth(problem: Problem, routed: Routed, demand: Demand) -> None:
    """While the net's copper is lifted."""
    tree, lands = demand.tree, _lands(problem, demand)
    widen(problem, routed, demand)
    merge_straight(tree)
    at_vertex: dict[Vertex, list[_Track]] = {}
    for run in _runs(tree):
        track = _Track(problem, routed, demand, run, lands)
        if track.may_become(straighter := track.straightened()):
            track.redraw(straighter)
        for end in (run[0], run[-1]):
            at_vertex.setdefault(end, []).append(track)
    for hub in [at for at in tree.links if at[2] == HUB]:
        legs = list(tree.links[hub])
        arms = [(track, leg) for leg in legs for track in at_vertex.get(leg, [])]
        if not any(leg in tree.pins for leg in legs) and len({track for track, _ in arms}) == len(arms):
            _slide_via(problem, routed, demand, hub, arms)


def merge_straight(tree: Tree) -> None:
    for run in _runs(tree):
        if (shorter := merged(run)) != run:
            tree.replace(run, shorter)


def _runs(tree: Tree) -> list[Run]:
    """Each of one width, on one layer."""
    runs = ([at for at in chain if at[2] != HUB] for chain in tree.chains(by_kind=True))
    return [run for run in runs if len(run) > 1]


def _lands(problem: Problem, demand: Demand) -> dict[Vertex, Land]:
    lands = {}
    for piece in (piece for terminal in demand.terminals for piece in terminal.pieces):
        pad = piece.item
        if (
            isinstance(pad, Pad)
            and pad.type != "thru_hole"
            and pad.shape != "custom"
            and piece.shape.core.length
        ):
            angle, (width, height) = math.radians(pad.pose.angle), pad.size
            centre = (*pad.position, problem.layers.index(piece.layers[0]))
            axis = round(math.cos(angle), 12), round(-math.sin(angle), 12)
            lands[centre] = Land(centre, width // 2, height // 2, *axis)
    return lands


def widen(problem: Problem, routed: Routed, demand: Demand) -> None:
    """Where it lies, while the net's copper is lifted."""
    tree, usual = demand.tree, problem.kinds.usual(demand.name, HUB)
    for hub, _, kind in _vias(tree):
        if kind != usual and routed.fits_via(demand.net, (hub, hub, usual), _vias(tree, hub)):
            for leg in tree.links[hub]:
                tree.add(hub, leg, usual)
    for ladders in (problem.kinds.wider, problem.kinds.roomier):
        for a, b, kind in tree.edges():
            wider = ladders.get((demand.name, kind), [])
            tree.add(a, b, next((one for one in wider if routed.fits(demand.net, [(a, b, one)])), kind))


def _vias(tree: Tree, but: Vertex | None = None) -> list[Edge]:
    return [(at, at, min(legs.values())) for at, legs in tree.links.items() if at[2] == HUB and at != but]


class _Track:
    """A run of a net's tree, with what lies around it."""

    def __init__(
        self, problem: Problem, routed: Routed, demand: Demand, run: Run, lands: dict[Vertex, Land]
    ) -> None:
        self.run, self._tree, self._net, self._gaps = run, demand.tree, demand.net, problem.obstacles.gaps
        self._kind = demand.tree.links[run[0]][run[1]]
        half_track = problem.kinds.all[self._kind].width // 2
        self.taste = Taste(problem.lane, half_track, lands.get(run[0]), lands.get(run[-1]))
        # Wide enough for wherever its vias may go.
        (*low, _), (*high, _) = (
            np.min(run, 0) - _VIA_REACH * problem.lane,
            np.max(run, 0) + _VIA_REACH * problem.lane,
        )
        box = np.array([[*low, *high]])
        self._rows = np.concatenate(
            [one[routed.around(box, one)] for one in (routed.rows, problem.obstacles.rows)]
        )
        self._among = np.arange(len(self._rows))

    def is_free(self, run: Run) -> bool:
        around, own = (self._rows, self._among, self._gaps), (1 << run[0][2], self._net, self._kind)
        return all(first_hit(*around, a[0], a[1], b[0], b[1], *own) < 0 for a, b in pairwise(run))

    def may_become(self, run: Run) -> bool:
        """It must not run into the rest of its tree."""
        return len(run) > 1 and not any(at in self._tree.links for at in set(run) - set(self.run))

    def redraw(self, run: Run) -> None:
        self._tree.replace(self.run, run)
        self.run = run

    def straightened(self) -> Run:
        run = self.run
        for _ in range(3):
            before, start = run, 0
            while start < len(run) - 1:
                ends = range(min(start + _REACH, len(run) - 1), start, -1)
                run = next(filter(None, (self._shortcut(run, start, end) for end in ends)), run)
                start += 1
            if run == before:
                break
        return run

    def _shortcut(self, run: Run, start: int, end: int) -> Run | None:
        taste, before, after = self.taste, run[: start + 1], run[end:]
        at_pad = (taste.first and start < 3) or (taste.last and len(after) < 4)
        slants = taste.of_ends(run) if at_pad else 0
        if end == start + 1 and not slants:
            return None
        to_beat = taste.ugliness(run[max(start - 1, 0) : end + 2]) + slants - 100
        choices = []
        for way in taste.ways(run, start, end):
            ugliness = taste.ugliness([*before[-2:], *way, *after[:2]])
            if ugliness < to_beat and at_pad:
                ugliness += taste.of_ends([*before, *way, *after])
            if ugliness < to_beat:
                choices.append((ugliness, way))
        free = (way for _, way in sorted(choices) if self.is_free([run[start], *way, run[end]]))
        return next((merged([*before, *way, *after]) for way in free), None)

    def moved(self, end: Vertex, to: Vertex) -> tuple[float, Run] | None:
        """The best run with one end elsewhere, and how much uglier it is."""
        order = 1 if self.run[0] == end else -1
        run, taste, choices = self.run[::order], self.taste, []
        for keep in range(1, min(len(run), 3)):
            for way in corners_between(to, run[keep]):
                new = merged([to, *way, *run[keep:]])[::order]
                if self.may_become(new) and self.is_free([to, *way, run[keep]]):
                    choices.append((taste.ugliness(new) + taste.of_ends(new), new))
        if not choices:
            return None
        ugliness, best = min(choices)
        return ugliness - taste.ugliness(self.run) - taste.of_ends(self.run), best


def _slide_via(
    problem: Problem, routed: Routed, demand: Demand, hub: Vertex, arms: list[tuple[_Track, Vertex]]
) -> None:
    """Onto the line of one of its tracks, where that saves a bend."""
    tree = demand.tree
    runs = [track.run[:: 1 if track.run[0] == leg else -1] for track, leg in arms]
    places = {run[1][:2] for run in runs if len(run) > 2}
    for run, other in permutations(runs, 2):
        if len(run) > 2:
            square = (hub[0] - run[2][1] + run[1][1], hub[1] + run[2][0] - run[1][0], HUB)
            lines = ((hub, other[1]), (hub, square), other[1:3])
            places |= {at for line in lines if len(line) == 2 and (at := crossing(run[1], run[2], *line))}
    choices = []
    for x, y in sorted(places):
        if 0 < distance(hub, (x, y, HUB)) < _VIA_REACH * problem.lane and (x, y, HUB) not in tree.links:
            moves = [move for track, leg in arms if (move := track.moved(leg, (x, y, leg[2])))]
            if len(moves) == len(arms) and (change := sum(more for more, _ in moves)) < -1000:
                choices.append((change, (x, y, HUB), [run for _, run in moves]))
    legs = dict(tree.links[hub])
    kind = next(iter(legs.values()))
    for _, to, new_runs in sorted(choices):
        corners = [at for run in new_runs for at in run[1:-1]]
        if (
            len(set(corners)) == len(corners)
            and routed.fits_via(demand.net, (to, to, kind), _vias(tree, hub))
            and routed.is_cramped(demand.net, (to, to, kind))
            <= routed.is_cramped(demand.net, (hub, hub, kind))
        ):
            for (track, _), run in zip(arms, new_runs, strict=True):
                track.redraw(run)
            for leg in legs:
                tree.remove(hub, leg)
                tree.add(to, (to[0], to[1], leg[2]), kind)
            for old in (hub, *legs):
                if not tree.links[old]:
                    del tree.links[old]
            return
