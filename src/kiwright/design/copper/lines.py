"""Runs of points with 45-degree corners."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from kiwright.geometry.plane import Point

Vector = tuple[float, float]


class Frame(NamedTuple):
    """Coordinates along a direction and across it."""

    origin: Vector
    unit: Vector

    @classmethod
    def between(cls, start: Vector, end: Vector) -> "Frame":
        length = math.dist(start, end)
        return cls(start, ((end[0] - start[0]) / length, (end[1] - start[1]) / length))

    def point(self, along: float, across: float) -> Point:
        (x, y), (ux, uy) = self
        return Point(round(x + along * ux - across * uy), round(y + along * uy + across * ux))

    def local(self, point: Vector) -> Vector:
        (x, y), (ux, uy) = self
        return (point[0] - x) * ux + (point[1] - y) * uy, (point[1] - y) * ux - (point[0] - x) * uy


def beside(line: Sequence[Vector], distance: float) -> list[Vector]:
    """The parallel line with mitred corners, on the side where a Frame's `across` grows."""
    units = [Frame.between(*pair).unit for pair in pairwise(line)]
    shifted = []
    for (x, y), (ax, ay), (bx, by) in zip(line, [units[0], *units], [*units, units[-1]], strict=True):
        scale = distance / (1 + ax * bx + ay * by)
        shifted.append((x - (ay + by) * scale, y + (ax + bx) * scale))
    return shifted


def straightened(points: Sequence[Point]) -> list[Point]:
    """Without repeated points, and those at which the line goes straight on."""
    kept: list[Point] = []
    for point in points:
        if len(kept) > 1 and kept[-2] != point:
            frame = Frame.between(kept[-2], point)
            along, across = frame.local(kept[-1])
            if abs(across) < 3 and 0 <= along <= math.dist(kept[-2], point) + 3:
                kept.pop()
        if not kept or kept[-1] != point:
            kept.append(point)
    return kept


def doglegs(start: Point, end: Point) -> list[list[Point]]:
    """The shortest ways by one straight and one diagonal run."""
    ways = [straightened([start, Point(*bend), end]) for bend in bends(start, end)[::-1]] or [
        straightened([start, end])
    ]
    return ways[:1] if ways[0] == ways[-1] else ways


def bends(start: Sequence[int], end: Sequence[int]) -> list[tuple[int, int]]:
    """Of those ways: with the diagonal first, and with it last. There is none where one run will do."""
    across, down = end[0] - start[0], end[1] - start[1]
    if not (side := min(abs(across), abs(down))) or abs(across) == abs(down):
        return []
    dx, dy = side if across > 0 else -side, side if down > 0 else -side
    return [(start[0] + dx, start[1] + dy), (end[0] - dx, end[1] - dy)]


def length_of(line: Sequence[Vector]) -> float:
    return sum(math.dist(*pair) for pair in pairwise(line))
