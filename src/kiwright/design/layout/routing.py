"""The cheapest wire between two parts of a strand.

One sweep over the raster finds every way with one more bend, so a long wire, or one that cannot be drawn,
takes no longer than a few sweeps.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kiwright.design.layout.canvas import LANES, Canvas, Port
from kiwright.design.layout.circuit import Strand
from kiwright.design.layout.grid import (
    EAST,
    NORTH,
    ROW,
    SIDEWAYS,
    SOUTH,
    STEPS,
    WEST,
    coordinates,
    distance,
    fewest_bends,
    is_level,
    run,
    spot_at,
)
from kiwright.design.layout.paths import ABRUPT, AT_THE_TIP, BEND, BESIDE_SYMBOL, BESIDE_WIRE, Limits
from kiwright.geometry.plane import Box, Point

Raster = NDArray[np.int32]
# Costs are whole numbers here, in quarters of a step.
_STEP, _WALL = 4, 100_000
_LANES = [(np.array(costs) * _STEP).astype(np.int32) for costs in LANES]
# In steps: how far a wire may stray from the box around its ends.
_FURTHEST = 56
# What speaks against a place for each bend after its wire's second.
_WINDING = 15


class Wire(NamedTuple):
    cost: float
    path: list[int]
    bends: int


def estimate(start: int, leaving: int, end: int, arriving: int) -> int:
    """What a wire costs with nothing in its way."""
    return distance(start, end) + BEND * fewest_bends(end - start, leaving, arriving)


def nearest(ends: Mapping[int, int], goals: Mapping[int, int]) -> tuple[int, int, int]:
    """The estimate for the shortest wire between two sets of ends, and the two that it joins."""
    goal = min(goals, key=lambda spot: distance(spot, next(iter(ends))))
    start = min(ends, key=lambda spot: distance(spot, goal))
    least, goal = min((estimate(start, ends[start], spot, -out), spot) for spot, out in goals.items())
    return least, start, goal


def connect(canvas: Canvas, strand: Strand, limits: Limits) -> float:
    """Wire together those parts of a strand that a wire within these limits can join. Returns the cost."""
    tried: set[int] = set()
    cost = 0.0
    while len(parts := canvas.components(strand)) > 1:
        part = next((one for one in reversed(parts[1:]) if tried.isdisjoint(one)), None)
        if part is None:
            break
        others = [spot for other in parts if other is not part for spot in other]
        wire = route(canvas, strand, canvas.ends(strand, part), canvas.ends(strand, others), limits)
        if wire:
            canvas.add_wire(strand, wire.path)
            cost += wire.cost + _WINDING * max(wire.bends - 2, 0)
        else:
            tried.update(part)
    return cost


def route(
    canvas: Canvas,
    strand: Strand,
    ends: Mapping[int, int],
    goals: Mapping[int, int],
    limits: Limits,
    avoid: Collection[int] = (),
    planned: Port | None = None,
) -> Wire | None:
    """`ends` and `goals` are as the canvas gives them. `planned` is an end that is not yet drawn."""
    if not ends or not goals:
        return None
    least, *pair = nearest(ends, goals)
    if least > limits.cost:
        return None
    # Most wires stay close to their ends, and a small window is searched much faster.
    box, best = Box.around(Point(*coordinates(spot)) for spot in pair), None
    for margin in (6, _FURTHEST):
        spare = int((best.cost if best else limits.cost) - least) // 2
        if margin == 6 or spare > 6:
            window = _Window(box.grown(2 * min(margin, spare + 3)), canvas, strand, limits, avoid)
            best = window.search(ends, goals, planned) or best
    return best


class _Window:
    """A part of the canvas, as what it costs a strand's wire to enter each spot."""

    def __init__(
        self, box: Box, canvas: Canvas, strand: Strand, limits: Limits, avoid: Collection[int]
    ) -> None:
        self._box, self._canvas, self._strand, self._limits = box, canvas, strand, limits
        self._size = box.height // 2 + 1, box.width // 2 + 1
        own, blocked = self._mask(canvas.links.get(strand, ())), self._mask(canvas.blocked)
        level, upright, claimed = map(self._mask, (canvas.level, canvas.upright, canvas.claimed))
        reserved = [spot + room.offset for room in canvas.rooms.get(strand, ()) for spot in room.line]
        walls = blocked | own | (claimed & ~self._mask(reserved)) | self._mask(avoid)
        self._bend = np.where(level | upright | self._mask(canvas.straight), _WALL, BEND * _STEP).astype(
            np.int32
        )
        self._entry: dict[int, Raster] = {}
        for step, along, across in ((EAST, level, upright), (SOUTH, upright, level)):
            near = (along & ~own) * np.int32(BESIDE_WIRE * _STEP) + blocked * np.int32(BESIDE_SYMBOL * _STEP)
            entry = _STEP + across * np.int32(limits.crossing * _STEP) + (walls | along) * np.int32(_WALL)
            _facing(entry, step)[1:] += _facing(near, step)[:-1]
            _facing(entry, step)[:-1] += _facing(near, step)[1:]
            self._entry[step] = self._entry[-step] = entry
        self._add_lanes()
        self._sums = {step: _facing(self._entry[step], step).cumsum(1, dtype=np.int32) for step in STEPS}

    def _mask(self, spots: Collection[int]) -> NDArray[np.bool_]:
        mask = np.zeros(self._size, bool)
        shifted = np.fromiter(spots, np.int64, len(spots)) - spot_at(self._box.left, self._box.top)
        rows, columns = np.divmod(shifted[(shifted >= 0) & (shifted < 2 * self._size[0] * ROW)] >> 1, ROW)
        inside = columns < self._size[1]
        mask[rows[inside], columns[inside]] = True
        return mask

    def _index(self, spot: int, step: int) -> tuple[int, int] | None:
        """In a raster that faces this way."""
        x, y = coordinates(spot)
        row, column = (y - self._box.top) // 2, (x - self._box.left) // 2
        if not (0 <= row < self._size[0] and 0 <= column < self._size[1]):
            return None
        line, place = (row, column) if is_level(step) else (column, row)
        return line, place if step > 0 else self._size[is_level(step)] - 1 - place

    def _add_lanes(self) -> None:
        canvas = self._canvas
        views = {out: [_facing(self._entry[one], out) for one in (out, SIDEWAYS[out][0])] for out in STEPS}
        for strand in canvas.waiting - {self._strand}:
            is_fellow = strand in canvas.bundle
            for index, (_, spot, out) in enumerate(canvas.ports.get(strand, ())):
                if (not is_fellow or spot in canvas.open) and (found := self._index(spot, out)):
                    # Fellows turn as soon as they can, so that each finds its far end free.
                    costs = _LANES[strand.leads_on and not (is_fellow and index)]
                    lane = found[0], slice(found[1] + 1, found[1] + 1 + len(costs))
                    along, across = views[out][0][lane], views[out][1][lane]
                    along += costs[: len(along)]
                    if not is_fellow:
                        across += _STEP if canvas.bundle else costs[: len(along)]

    def search(self, ends: Mapping[int, int], goals: Mapping[int, int], planned: Port | None) -> Wire | None:
        crowding, turns, least = self._canvas.crowding, {}, nearest(ends, goals)[0]

        def exits(spot: int, out: int) -> dict[int, int]:
            """The steps by which a wire may leave an end, with the cost of each."""
            if not out:
                return dict.fromkeys(STEPS, _STEP * crowding(self._strand, spot))
            port = planned if planned and planned.spot == spot else self._canvas.open[spot]
            return {out: 0} | dict.fromkeys(port.corners, _STEP * AT_THE_TIP)

        for spot, out in ends.items():
            for step, cost in exits(spot, out).items():
                if found := self._index(spot, step):
                    if step not in turns:
                        turns[step] = np.full(self._sums[step].shape, _WALL, np.int32)
                    turns[step][found] = cost
        finishes: dict[int, list[tuple[int, tuple[int, int], int]]] = {step: [] for step in STEPS}
        for spot, out in goals.items():
            for step, cost in ((-step, cost) for step, cost in exits(spot, out).items()):
                if found := self._index(spot, step):
                    # A goal is a wall to every other wire.
                    refund = int(_facing(self._entry[step], step)[found]) - _STEP
                    finishes[step].append((spot, found, cost - refund))
        # For each count of bends: what it costs to set out from each spot in each direction, and to arrive.
        layers: list[tuple[dict[int, Raster], dict[int, Raster]]] = []
        best: tuple[float, int, int, int] = (self._limits.cost * _STEP + 1, -1, 0, 0)
        for bends in range(self._limits.bends + 1):
            arrivals = {step: self._swept(turn, step) for step, turn in turns.items()}
            layers.append((turns, arrivals))
            for step, arrival in arrivals.items():
                best = min(
                    [
                        best,
                        *((int(arrival[at]) + more, bends, spot, step) for spot, at, more in finishes[step]),
                    ]
                )
            if bends == self._limits.bends or best[0] <= (least + BEND) * _STEP:
                break
            turns = {}
            for axis in (EAST, SOUTH):
                if came := [_upright(arrivals[one], one) for one in (axis, -axis) if one in arrivals]:
                    turn = (np.minimum(*came) if len(came) > 1 else came[0]) + self._bend
                    turns |= {one: _facing(turn, one) for one in SIDEWAYS[axis]}
        total, bends, spot, step = best
        return (
            Wire(total / _STEP, self._traced(layers[: bends + 1], spot, step), bends) if bends >= 0 else None
        )

    def _swept(self, turn: Raster, step: int) -> Raster:
        sums = self._sums[step]
        starts = turn - sums
        arrival: Raster = np.empty_like(starts)
        arrival[:, 0], arrival[:, 1:] = _WALL, starts[:, :-1] + ABRUPT * _STEP
        np.minimum(arrival[:, 2:], np.minimum.accumulate(starts, 1)[:, :-2], out=arrival[:, 2:])
        arrival += sums
        return arrival

    def _traced(
        self, layers: list[tuple[dict[int, Raster], dict[int, Raster]]], spot: int, step: int
    ) -> list[int]:
        path = [spot]
        while layers:
            line, place = self._index(path[-1], step) or (0, 0)
            starts = (layers.pop()[0][step][line] - self._sums[step][line])[:place][::-1]
            starts[0] += ABRUPT * _STEP
            path += run(path[-1], -step, int(starts.argmin()) + 1)
            if layers:
                came = layers[-1][1]
                step = min(
                    (came[one][self._index(path[-1], one)], one) for one in SIDEWAYS[step] if one in came
                )[1]
        return path[::-1]


def _facing(raster: Raster, step: int) -> Raster:
    """A view in which this step leads to the next column."""
    return {EAST: raster, WEST: raster[:, ::-1], SOUTH: raster.T, NORTH: raster.T[:, ::-1]}[step]


def _upright(raster: Raster, step: int) -> Raster:
    """The reverse of `_facing`."""
    forward = raster if step > 0 else raster[:, ::-1]
    return forward if is_level(step) else forward.T
