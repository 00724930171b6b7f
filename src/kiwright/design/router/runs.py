"""How a run of track looks, and the other ways to draw it at multiples of 45 degrees."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from kiwright.design.copper.lines import bends
from kiwright.design.router.tree import Vertex, distance

Run = list[Vertex]
# What leaving a pad aslant is worth, in lanes: a little more than two bends.
_SLANT = 1.7


class Land(NamedTuple):
    """A pad with corners. A track that leaves it aslant, or along its rim, makes slivers."""

    centre: Vertex
    half_width: int
    half_height: int
    # The direction of its width.
    ux: float
    uy: float

    def is_left_squarely(self, run: Run, half_track: int) -> bool:
        """By a run that starts at its centre."""
        was = 0.0, 0.0
        for x, y, _ in run:
            dx, dy = x - self.centre[0], y - self.centre[1]
            along, across = dx * self.ux + dy * self.uy, dy * self.ux - dx * self.uy
            if abs(along) > self.half_width or abs(across) > self.half_height:
                if abs(across - was[1]) < 3:
                    return abs(across) < max(self.half_height - half_track, 3)
                return abs(along - was[0]) < 3 and abs(along) < max(self.half_width - half_track, 3)
            was = along, across
        return True

    def exits(self, towards: Vertex, beyond: int) -> Iterator[Vertex]:
        """The points on its axes, just outside it, that lie in the direction of a vertex."""
        x, y, layer = self.centre
        for ux, uy, half in ((self.ux, self.uy, self.half_width), (-self.uy, self.ux, self.half_height)):
            ahead = (towards[0] - x) * ux + (towards[1] - y) * uy
            for reach in (half + beyond, half + beyond // 4):
                if abs(ahead) > reach:
                    step = math.copysign(reach, ahead)
                    yield x + round(ux * step), y + round(uy * step), layer


class Taste(NamedTuple):
    """Judges runs between the same two ends."""

    lane: int
    half_track: int
    first: Land | None
    last: Land | None

    def ugliness(self, run: Run) -> float:
        """As a length."""
        turns = sum(turn(*run[i : i + 3]) ** 2 for i in range(len(run) - 2))
        return sum(distance(a, b) for a, b in pairwise(run)) + turns * self.lane

    def of_ends(self, run: Run) -> float:
        ends = ((self.first, run), (self.last, run[::-1]))
        slants = sum(not land.is_left_squarely(way, self.half_track) for land, way in ends if land)
        return slants * _SLANT * self.lane

    def ways(self, run: Run, start: int, end: int) -> Iterator[Run]:
        """What may stand between two vertices of a run."""
        a, b, beyond = run[start], run[end], self.lane // 4 + self.half_track
        heads = [[at] for at in self.first.exits(b, beyond)] if self.first and not start else []
        tails = [[at] for at in self.last.exits(a, beyond)] if self.last and end == len(run) - 1 else []
        for head in ([], *heads):
            for tail in ([], *tails):
                for way in corners_between(head[0] if head else a, tail[0] if tail else b):
                    yield [*head, *way, *tail]
        corner = run[start + 1]
        if end == start + 2 and abs(turn(a, corner, b) - math.pi / 2) < 1e-6:
            arms = [(at[0] - corner[0], at[1] - corner[1]) for at in (a, b)]
            lengths = [max(map(abs, arm)) for arm in arms]
            for cut in (2 * self.lane, self.lane // 2, self.lane // 5):
                if cut < min(lengths):
                    yield [
                        (corner[0] + arm[0] * cut // length, corner[1] + arm[1] * cut // length, a[2])
                        for arm, length in zip(arms, lengths, strict=True)
                    ]


def corners_between(a: Vertex, b: Vertex) -> list[Run]:
    """Of the shortest ways with one bend or none."""
    return [[(x, y, a[2])] for x, y in bends(a, b)] or [[]]


def crossing(a: Vertex, b: Vertex, c: Vertex, d: Vertex) -> tuple[int, int] | None:
    """Of the line through a and b with that through c and d."""
    ux, uy, vx, vy = b[0] - a[0], b[1] - a[1], d[0] - c[0], d[1] - c[1]
    if not (cross := ux * vy - uy * vx):
        return None
    share = ((c[0] - a[0]) * vy - (c[1] - a[1]) * vx) / cross
    step_x, step_y = round(ux * share), round(uy * share)
    return a[0] + step_x, a[1] + step_y


def turn(a: Vertex, b: Vertex, c: Vertex) -> float:
    ux, uy, vx, vy = b[0] - a[0], b[1] - a[1], c[0] - b[0], c[1] - b[1]
    return abs(math.atan2(ux * vy - uy * vx, ux * vx + uy * vy))


def merged(run: Run) -> Run:
    """Without the vertices at which it goes straight on, or straight back."""
    kept = run[:1]
    for at in run[1:]:
        while len(kept) > 1 and not 1e-9 < turn(kept[-2], kept[-1], at) < math.pi - 1e-9:
            kept.pop()
        if at != kept[-1]:
            kept.append(at)
    return kept
