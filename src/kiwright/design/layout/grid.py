"""The raster on which a layout is searched.

A spot is one integer for a point of the half grid, so that moving anything is an addition and testing
for room is a set operation. Wires run through the spots with even coordinates: KiCad's 1.27 mm grid.
A cell is the square to the right of and below a spot.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from kiwright.base.units import nm
from kiwright.design.sch.extents import GRID
from kiwright.geometry.plane import Box, Point

CELL = GRID // 2
# Wider than any sheet, and no power of two, which would make the hashes of a column collide.
ROW = 30_011
EAST, NORTH, WEST, SOUTH = STEPS = 2, -2 * ROW, -2, 2 * ROW
VECTORS = {EAST: Point(1, 0), NORTH: Point(0, -1), WEST: Point(-1, 0), SOUTH: Point(0, 1)}
SIDEWAYS = {EAST: (NORTH, SOUTH), WEST: (NORTH, SOUTH), NORTH: (EAST, WEST), SOUTH: (EAST, WEST)}
# What a line's width may reach into a neighbouring cell.
_SLACK = nm(0.15)
# In cells: a larger shape, as of a chip, takes too much memory to be kept.
_SMALL = 400


def spot_at(x: int, y: int) -> int:
    return y * ROW + x


def coordinates(spot: int) -> tuple[int, int]:
    y, x = divmod(spot + ROW // 2, ROW)
    return x - ROW // 2, y


def to_spot(point: Point) -> int:
    return spot_at(point.x // CELL, point.y // CELL)


def to_point(spot: int) -> Point:
    x, y = coordinates(spot)
    return Point(x * CELL, y * CELL)


def to_step(direction: Point) -> int:
    return spot_at(2 * direction.x, 2 * direction.y)


def is_level(step: int) -> bool:
    return step in (EAST, WEST)


def distance(one: int, other: int) -> int:
    """In steps, along the grid."""
    x, y = coordinates(one - other)
    return (abs(x) + abs(y)) // 2


def steps_to(spot: int, box: Box) -> int:
    """For a box in cells."""
    x, y = coordinates(spot)
    return (max(box.left - x, x - box.right, 0) + max(box.top - y, y - box.bottom, 0)) // 2


def run(start: int, step: int, count: int) -> range:
    """The spots after `start`."""
    return range(start + step, start + step * (count + 1), step)


def cells_around(spots: Iterable[int]) -> list[int]:
    return [spot - corner for spot in spots for corner in (0, 1, ROW, ROW + 1)]


def moved(box: Box, offset: int) -> Box:
    """For a box in cells."""
    x, y = coordinates(offset)
    return Box(box.left + x, box.top + y, box.right + x, box.bottom + y)


def in_cells(box: Box) -> Box:
    left, top = (box.left + _SLACK) // CELL, (box.top + _SLACK) // CELL
    right, bottom = -((_SLACK - box.right) // CELL), -((_SLACK - box.bottom) // CELL)
    return Box(left, top, max(right, left + 1), max(bottom, top + 1))


def fewest_bends(offset: int, leaving: int, arriving: int) -> int:
    """Of a wire that ends `offset` away. A direction of 0 is a free one."""
    x, y = coordinates(offset)
    if not leaving:
        return fewest_bends(-offset, -arriving, 0) if arriving else int(bool(x and y))
    along_x, along_y = VECTORS[leaving]
    ahead, aside = x * along_x + y * along_y, x * along_y - y * along_x
    if not arriving:
        return 2 if ahead < 0 else int(aside != 0)
    if leaving == arriving:
        return 0 if ahead >= 0 and not aside else 2 if ahead > 0 else 4
    if leaving == -arriving:
        return 2
    last_x, last_y = VECTORS[arriving]
    return 1 if ahead >= 0 and x * last_x + y * last_y > 0 else 3


class Shape(NamedTuple):
    """The room that something takes, about its own origin."""

    # In cells.
    boxes: tuple[Box, ...]
    cells: frozenset[int]
    # Where no wire may run.
    spots: frozenset[int]

    @classmethod
    def of(cls, boxes: Iterable[Box]) -> "Shape":
        """From boxes in cells."""
        boxes = tuple(boxes)
        is_small = sum(box.width * box.height for box in boxes) <= _SMALL
        return (_shape if is_small else _shape.__wrapped__)(boxes)

    def halo(self, margin: int) -> frozenset[int]:
        """Enough of the cells just around it to tell whether anything stands too close."""
        return _halo(self.boxes, margin)

    def plus(self, other: "Shape") -> "Shape":
        return Shape(self.boxes + other.boxes, self.cells | other.cells, self.spots | other.spots)


# Most parts of a sheet have the shape of another.
@lru_cache(maxsize=512)
def _shape(boxes: tuple[Box, ...]) -> Shape:
    cells: set[int] = set()
    spots: set[int] = set()
    for left, top, right, bottom in boxes:
        for y in range(top, bottom):
            cells.update(range(y * ROW + left, y * ROW + right))
        for y in range(top + top % 2, bottom + 1, 2):
            spots.update(range(y * ROW + left + left % 2, y * ROW + right + 1, 2))
    return Shape(boxes, frozenset(cells), frozenset(spots))


@lru_cache(maxsize=512)
def _halo(boxes: tuple[Box, ...], margin: int) -> frozenset[int]:
    cells: set[int] = set()
    for left, top, right, bottom in (box.grown(margin) for box in boxes):
        for y in (top, bottom - 1):
            cells.update(range(y * ROW + left, y * ROW + right))
        for x in (left, right - 1):
            cells.update(range(top * ROW + x, bottom * ROW + x, ROW))
    return frozenset(cells - Shape.of(boxes).cells)


NOTHING = Shape.of(())
