"""Wires between two facing rows of pins, as a draughtsman rules them: two bends each, on even tracks."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.circuit import Strand
from kiwright.design.layout.grid import NORTH, SOUTH, coordinates, distance, is_level, run
from kiwright.design.layout.paths import BEND, OVER_A_WIRE

# In steps, between two wires side by side.
PITCH = 2
_FAR = 1 << 20


class Span(NamedTuple):
    """A wire to be drawn, from the near side of the channel to the far one."""

    strand: Strand
    start: int
    end: int

    @property
    def rise(self) -> int:
        """In steps, down the page."""
        return coordinates(self.end - self.start)[1] // 2


class Channel(NamedTuple):
    # Each wire's upright track, counted from the near side. A straight wire has track 0.
    tracks: dict[Strand, int]
    width: int
    # Wires that swap rows with others, and so need more than two bends.
    knots: int
    crossings: int


def plan_channel(wires: Sequence[Span]) -> Channel:
    rows = {one.strand: (coordinates(one.start)[1], coordinates(one.end)[1]) for one in wires}
    # Of wires that jog the same way, the one on that side turns first.
    waiting = sorted(
        (strand for strand, (near, far) in rows.items() if near != far),
        key=lambda one: (1, -rows[one][0]) if rows[one][0] < rows[one][1] else (0, rows[one][0]),
    )
    tracks, knots = {strand: 0 for strand in rows if strand not in waiting}, 0
    spans: list[tuple[int, int, int]] = []
    while waiting:
        # A wire cannot enter a row until the one that starts there has left it.
        held = {rows[one][0] for one in waiting}
        free = (one for one in waiting if held.isdisjoint(range(rows[one][1] - 1, rows[one][1] + 2)))
        if (strand := next(free, None)) is None:
            waiting.pop()
            knots += 1
            continue
        waiting.remove(strand)
        top, bottom = sorted(rows[strand])
        beside = (track + 1 for start, end, track in spans if start <= bottom + 2 and top - 2 <= end)
        tracks[strand] = max(beside, default=0)
        spans.append((top, bottom, tracks[strand]))
    order = [rows[one] for one in sorted(tracks, key=tracks.__getitem__)]
    crossings = sum(
        (min(first) < second[0] < max(first)) + (min(second) < first[1] < max(second))
        for first, second in combinations(order, 2)
        if first[0] != first[1] and second[0] != second[1]
    )
    width = max((track + 1 for *_, track in spans), default=0) + 2 * min(knots, 2)
    return Channel(tracks, width, knots, crossings)


class Shore:
    """What stands on one side of a channel, and the wires' ends. In cells, with x towards the other side."""

    def __init__(self, boxes: NDArray[np.int64], sense: int, ends: list[int]) -> None:
        # An upright wire can be crossed.
        solid = boxes[boxes[:, 2] - boxes[:, 0] > 2]
        self._backs, self._fronts = np.sort(solid[:, ::2] * sense).T
        self._tops, self._bottoms = solid[:, 1], solid[:, 3]
        starts, self.rows = (np.array([coordinates(one)[axis] for one in ends], int) for axis in (0, 1))
        is_ahead = self._in_rows(self.rows) & (self._backs > sense * starts[:, None] + 2)
        # How far each wire can run straight on.
        self.reaches = np.where(is_ahead, self._backs, _FAR).min(1, initial=_FAR)

    def _in_rows(self, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
        return (self._tops < rows[:, None]) & (rows[:, None] < self._bottoms)

    def shuts(self, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
        """For each wire, whether it is stopped before it could turn into its row of these."""
        fronts = np.where(self._in_rows(rows), self._fronts, -_FAR).max(1, initial=-_FAR)
        return np.asarray(fronts + 2 * PITCH > self.reaches)

    def front(self, top: int, bottom: int) -> int:
        """Of what stands between these rows, and behind the place at which the first wire must turn."""
        inside = (self._tops < bottom) & (self._bottoms > top) & (self._fronts < self.reaches.min())
        return int(self._fronts[inside].max(initial=-_FAR))


def shut(near: Shore, far: Shore, shift: int) -> list[bool]:
    """For each wire, whether two bends will not do once the far shore has moved down the page."""
    return list(near.shuts(far.rows + shift) | far.shuts(near.rows - shift))


def clearance(near: Shore, far: Shore, shift: int) -> list[int]:
    """How far the far shore must move away for upright wires to pass between the two, if there are any."""
    jogs = near.rows != far.rows + shift
    rows = [*near.rows[jogs], *far.rows[jogs] + shift]
    if len(rows) < 4:
        return []
    return [near.front(min(rows), max(rows)) + far.front(min(rows) - shift, max(rows) - shift)]


def draw_channel(canvas: Canvas, wires: Sequence[Span], channel: Channel, out: int) -> dict[Strand, int]:
    """If there is room for all that jog. Returns what each wire that was drawn costs."""
    if len(channel.tracks) < 2:
        return {}
    choices = {
        wire: {
            coordinates(turn)[0] // out - PITCH * channel.tracks[wire.strand]: (turn, crossed)
            for turn, crossed in _turns(canvas, wire, out)
        }
        for wire in wires
        if wire.strand in channel.tracks
    }

    def merit(first_track: int) -> tuple[int, int]:
        found = [turns[first_track] for wire, turns in choices.items() if wire.rise and first_track in turns]
        return len(found), -sum(crossed for _, crossed in found)

    merits = {first: merit(first) for first in sorted(set().union(*choices.values()))}
    most = max(merits.values(), default=None)
    best = [first for first in merits if merits[first] == most]
    costs = {}
    # A few wires that had to go round the ruled ones would look worse than none ruled.
    is_whole = most and most[0] == sum(bool(wire.rise) for wire in choices)
    for wire, turns in choices.items() if is_whole else ():
        if found := turns.get(best[len(best) // 2]) if wire.rise else next(iter(turns.values()), None):
            turn, crossed = found
            path = [wire.start, *run(wire.start, out, distance(wire.start, turn)), *_upright(wire, turn)]
            path += run(path[-1], out, distance(path[-1], wire.end))
            # The plan keeps them apart, unless two of them start or end in one row.
            if all(_is_open(canvas, wire, spot, is_level(spot - last)) for last, spot in pairwise(path)):
                canvas.add_wire(wire.strand, path)
                costs[wire.strand] = len(path) + 2 * BEND * bool(wire.rise) + OVER_A_WIRE * crossed
    return costs


def _turns(canvas: Canvas, wire: Span, out: int) -> Iterator[tuple[int, int]]:
    """Each spot at which the wire could turn off its first row, with the wires that it would then cross."""
    strand, length = wire.strand, coordinates(wire.end - wire.start)[0] // out
    first, last = (
        [*takewhile(lambda spot: _is_open(canvas, wire, spot, True), run(start, step, length - 1))]
        for start, step in ((wire.start, out), (wire.end, -out))
    )
    for index in range(max(length - 2 - len(last), 1), min(len(first), length - 2)):
        upright = _upright(wire, first[index])
        corners = (first[index], *upright[-1:]) if upright else ()
        if all(canvas.is_clear(one, strand) and one not in canvas.straight for one in corners) and all(
            _is_open(canvas, wire, spot, False) for spot in upright
        ):
            level = (*first[:index], *last[: length - 2 - index])
            crossed = sum(one in canvas.upright for one in level) + sum(
                one in canvas.level for one in upright
            )
            yield first[index], crossed


def _upright(wire: Span, turn: int) -> range:
    return run(turn, SOUTH if wire.rise > 0 else NORTH, abs(wire.rise))


def _is_open(canvas: Canvas, wire: Span, spot: int, runs_level: bool) -> bool:
    along, across = (canvas.level, canvas.upright) if runs_level else (canvas.upright, canvas.level)
    return spot == wire.end or not (
        spot in canvas.blocked
        or spot in along
        or across.get(spot) is wire.strand
        or canvas.claimed.get(spot, wire.strand) is not wire.strand
    )
