"""Finding free space: for a bank beside its hub, and for the blocks on a page that holds them all."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from kiwright.base.errors import LimitExceeded
from kiwright.base.units import nm
from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.grid import CELL, coordinates, in_cells, moved, spot_at, to_spot
from kiwright.design.sch.extents import PAPERS, drawing_area, title_block, union
from kiwright.geometry.plane import Box, Point

# In cells. Blocks move by 2.54 mm, the pitch of pins.
_PITCH = 4
_BESIDE_HUB, _BETWEEN_BLOCKS, _FROM_FRAME = 8, 16, 8
_NARROWEST, _WIDER = 420, 60
# How much wider than tall a group of blocks should be.
_BROAD = 2.5
_TALL, _BAND = 200, 32
_SIZES = ("A4", "A3", "A2", "A1", "A0")
# KiCad's largest page is 120 inches.
_OVERSIZES = ((1500, 1060), (2100, 1485))


class Space:
    """A region, in cells, and what is taken in it."""

    def __init__(self, region: Box, taken: list[Box], margin: int) -> None:
        self._left, self._top = -(-region.left // _PITCH), -(-region.top // _PITCH)
        size = region.bottom // _PITCH - self._top, region.right // _PITCH - self._left
        self._taken = np.zeros(np.maximum(size, 0), dtype=np.int32)
        self._margin = margin
        for box in taken:
            self.take(box)

    def take(self, box: Box) -> None:
        left, top, right, bottom = self._squares(box.grown(self._margin))
        rows = slice(max(top - self._top, 0), max(bottom - self._top, 0))
        self._taken[rows, max(left - self._left, 0) : max(right - self._left, 0)] = 1

    def offsets(self, *boxes: Box) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Every move, as x and y, that puts all these boxes in free space; from the top left, row by row."""
        whole = self._squares(union([*boxes]))
        size = np.maximum(np.subtract(self._taken.shape, (whole.height - 1, whole.width - 1)), 0)
        sums, is_free = np.pad(self._taken.cumsum(0).cumsum(1), ((1, 0), (1, 0))), np.ones(size, bool)

        def before(x: int, y: int) -> NDArray[np.int64]:
            return sums[y - whole.top :, x - whole.left :][: size[0], : size[1]]

        for left, top, right, bottom in map(self._squares, boxes) if is_free.size else ():
            is_free &= before(right, bottom) + before(left, top) == before(right, top) + before(left, bottom)
        rows, columns = np.nonzero(is_free)
        return (columns + self._left - whole.left) * _PITCH, (rows + self._top - whole.top) * _PITCH

    @staticmethod
    def _squares(box: Box) -> Box:
        return Box(box.left // _PITCH, box.top // _PITCH, -(-box.right // _PITCH), -(-box.bottom // _PITCH))


def put_beside(block: Canvas, other: Canvas, target: Point) -> None:
    """In the free space nearest to a point, and within the block's outline where there is a choice."""
    own, bounds = other.bounds, block.bounds
    reach = max(own.width, own.height) + 4 * _BESIDE_HUB
    xs, ys = Space(bounds.grown(reach), block.boxes, _BESIDE_HUB).offsets(own)
    x, y = coordinates(to_spot(target))
    away = np.hypot(xs + own.center.x - x, ys + own.center.y - y)
    wider = np.maximum(xs + own.right, bounds.right) - np.minimum(xs + own.left, bounds.left)
    taller = np.maximum(ys + own.bottom, bounds.bottom) - np.minimum(ys + own.top, bounds.top)
    best = int(np.argmin(away + (wider + taller) / 2))
    block.absorb(other, spot_at(int(xs[best]), int(ys[best])))


def gathered(blocks: list[Canvas], width: int = 0) -> Canvas:
    """Several blocks as one, in rows."""
    boxes = [block.bounds for block in blocks]
    area = sum((box.width + _BETWEEN_BLOCKS) * (box.height + _BETWEEN_BLOCKS) for box in boxes)
    width = max(width or round((_BROAD * area) ** 0.5), *(box.width + 2 * _PITCH for box in boxes))
    space = Space(Box(0, 0, width, sum(box.height + 2 * _BETWEEN_BLOCKS for box in boxes)), [], _BESIDE_HUB)
    whole = Canvas()
    for block, box in zip(blocks, boxes, strict=True):
        xs, ys = space.offsets(box)
        whole.absorb(block, move := spot_at(int(xs[0]), int(ys[0])))
        space.take(moved(box, move))
    return whole


def in_ranks(blocks: list[Canvas]) -> Canvas:
    """Copies of a circuit as one block, evenly spaced in rows and columns."""
    cell, whole = union([block.bounds for block in blocks]), Canvas()
    across, down = (-(-(size + _BESIDE_HUB) // _PITCH) * _PITCH for size in (cell.width, cell.height))
    rows = -(-len(blocks) // max(round((_BROAD * len(blocks) * down / across) ** 0.5), 1))
    for index, block in enumerate(blocks):
        row, column = divmod(index, -(-len(blocks) // rows))
        whole.absorb(block, spot_at(column * across, row * down))
    return whole


def _pages(page: Box) -> Iterator[tuple[str | None, Box]]:
    yield None, page
    for name, size in (*((name, PAPERS[name]) for name in _SIZES), *(("User", size) for size in _OVERSIZES)):
        larger = Box(0, 0, nm(size[0]), nm(size[1]))
        if larger != page and larger.right >= page.right and larger.bottom >= page.bottom:
            yield name, larger


def _outline(block: Canvas) -> list[Box]:
    """That of a large block is in level bands, so that small ones can stand in its empty corners."""
    boxes, bounds = block.boxes, block.bounds
    if bounds.height < _TALL:
        return [bounds]
    return [
        union(inside)._replace(top=top, bottom=min(top + _BAND, bounds.bottom))
        for top in range(bounds.top, bounds.bottom, _BAND)
        if (inside := [box for box in boxes if box.top < top + _BAND and box.bottom > top])
    ]


def arrange(drawn: list[Canvas], taken: list[Box], page: Box) -> tuple[list[int], str | None, Box]:
    """The move of each block, and the paper where the present one is too small, with its size.

    Blocks are in reading order. Boxes are in nanometres.
    """
    outlines = [*map(_outline, drawn)]
    blocks = [*map(union, outlines)]
    obstacles = [*map(in_cells, taken)]
    by_size = sorted(range(len(blocks)), key=lambda index: -blocks[index].width * blocks[index].height)
    for paper, size in _pages(page):
        region = in_cells(drawing_area(size)).grown(-_FROM_FRAME)
        # Else small blocks would be strung out along the top of a large page.
        widths = [width for width in range(_NARROWEST, region.width, _WIDER) if not taken]
        corners = [
            Box(*region[:2], region.left + one, region.top + one * region.height // region.width)
            for one in widths
        ]
        for order, corner in product((range(len(blocks)), by_size), (*corners, region)):
            space = Space(
                corner, [*obstacles, in_cells(title_block(size)).grown(-_FROM_FRAME)], _BETWEEN_BLOCKS
            )
            moves = {}
            for index in order:
                xs, ys = space.offsets(*outlines[index])
                if not len(xs):
                    break
                moves[index] = spot_at(int(xs[0]), int(ys[0]))
                for box in outlines[index]:
                    space.take(moved(box, moves[index]))
            else:
                return [moves[index] for index in range(len(blocks))], paper, size
    widest = max(block.width for block in blocks) * CELL // nm(1)
    raise LimitExceeded(
        f"The circuit does not fit on the largest page (its widest block takes {widest} mm).",
        "Spread it over several sheets.",
    )
