"""The board as the parts that move find it: its outline, and all that stays. It is read when first needed."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from kiwright.base.units import NM_PER_MM, nm
from kiwright.design.copper import shapes
from kiwright.design.copper.rules import Subject
from kiwright.design.pcb.outline import outline
from kiwright.design.placer.bodies import (
    BODIES,
    COPPER,
    SLACK,
    Body,
    Claim,
    Spacing,
    copper_planes,
    keep_out_planes,
)
from kiwright.design.placer.tables import ANY_PLANE, FRONT_BODY, FRONT_COPPER, FRONT_SHUNNED, PLANES, Table
from kiwright.model.board import Board
from kiwright.sexpr import Node

_MOST_CELLS = 700_000
_FINEST_CELL = nm(0.025)
# Parts would rather leave this much along the edge, for tracks and for the panel's tabs.
_RIM = nm(1)
# The corners of a round end, whose sides touch the circle.
_CAP = np.arange(-7, 8, 2) * math.pi / 16
_SILK, _MASK, _OUTER = (("F." + kind, "B." + kind) for kind in ("SilkS", "Mask", "Cu"))


class Site:
    def __init__(self, board: Board, spacing: Spacing, staying: Sequence[Body], gone: Collection[Node]):
        self.outline, self.edge_gap = outline(board), spacing.edge
        self.for_copper = self.outline.buffer(-spacing.edge)
        shapely.prepare([self.outline, self.for_copper])
        self._board, self._spacing, self._staying, self._gone = board, spacing, staying, gone
        self._free: dict[int, float] = {}

    @cached_property
    def _obstacles(self) -> list[list[BaseGeometry]]:
        """On each plane, all but the wiring."""
        claims = [claim for body in self._staying for claim in self._of_part(body)]
        claims += _of_board(self._board, self._spacing, self._gone)
        return [[area for planes, area in claims if planes >> one & 1] for one in range(PLANES)]

    @cached_property
    def _wiring(self) -> list[Table]:
        """On each plane, rows of two ends and the room around the line between them."""
        rows = np.array([*_wiring_of(self._board, self._spacing)], np.int64).reshape(-1, 6)
        return [rows[rows[:, 0] >> one & 1 > 0, 1:] for one in range(PLANES)]

    def is_solid(self, body: Body) -> bool:
        """Artwork is not, nor is the frame of a shield: others may stand in it, off its pads."""
        return body.has_courtyard or (bool(body.footprint.pads) and body.area.area < self.outline.area / 3)

    def _of_part(self, body: Body) -> list[Claim]:
        claims = [*body.pad_claims, *body.other_claims, *body.mark_claims]
        if self.is_solid(body):
            return [(1 << body.side, body.area), *claims]
        return claims + [(planes >> FRONT_COPPER & BODIES, area) for planes, area in body.pad_claims]

    def free_area(self, side: int) -> float:
        """In square millimetres."""
        if side not in self._free:
            self._free[side] = self.outline.difference(
                shapely.union_all(self._obstacles[FRONT_BODY + side])
            ).area
        return self._free[side] / NM_PER_MM**2

    @cached_property
    def trees(self) -> list[shapely.STRtree]:
        return [
            shapely.STRtree([*self._obstacles[one], *_capsules(self._wiring[one])])
            for one in range(FRONT_SHUNNED)
        ]

    @cached_property
    def cell(self) -> int:
        return _FINEST_CELL * math.ceil(math.sqrt(self.outline.envelope.area / _MOST_CELLS) / _FINEST_CELL)

    @cached_property
    def blocked(self) -> Table:
        """For each plane, the summed-area table of the cells that anything touches."""
        left, top, right, bottom = self.outline.bounds
        rows, columns = math.ceil((bottom - top) / self.cell), math.ceil((right - left) / self.cell)
        # A cell is judged by its middle, so shapes grow by half its diagonal.
        reach = self.cell * 0.71

        def cells(areas: Iterable[BaseGeometry], margin: float, more: Iterable[BaseGeometry] = ()) -> Table:
            grown = shapely.buffer(np.array([*areas], object), margin, join_style="mitre", mitre_limit=1.5)
            return _filled(np.array([*grown, *more], object), (left, top), self.cell, rows, columns)

        off_board, off_copper = ~cells([self.outline], -reach), ~cells([self.for_copper], -reach)
        outside = [*[off_board] * 2, *[off_copper] * 3, *[~cells([self.outline], -_RIM)] * 2]
        sums = np.zeros((PLANES + 1, rows + 1, columns + 1), np.int32)
        for plane, (areas, wiring) in enumerate(zip(self._obstacles, self._wiring, strict=True)):
            taken = cells(areas, reach, _capsules(wiring, reach)) if areas or len(wiring) else False
            sums[plane, 1:, 1:] = outside[plane] | taken
        sums[ANY_PLANE] = sums.any(axis=0)
        return np.cumsum(np.cumsum(sums, 2, out=sums), 1, out=sums)


def _wiring_of(board: Board, spacing: Spacing) -> Iterator[tuple[int, ...]]:
    for track in board.tracks:
        room = track.width // 2 + spacing.copper(Subject("Track", board.net_of(track)))
        planes = copper_planes((track.layer,))
        yield from ((planes, *start, *end, room) for start, end in pairwise(shapes.track_points(track)))
    for via in board.vias:
        subject, at = Subject("Via", board.net_of(via)), via.pose.at
        ring = (via.length("size") - via.length("drill")) // 2
        margin = max(spacing.copper(subject), spacing.hole(subject) - ring)
        yield COPPER, *at, *at, round(shapes.via_shape(via).radius) + margin


def _capsules(wiring: Table, margin: float = 0) -> Table:
    """A polygon around each row. A board has too many to buffer one by one."""
    starts, ends = (wiring[:, [axis]] + 1j * wiring[:, [axis + 1]] for axis in (0, 2))
    cap = np.exp(1j * (np.angle(ends - starts) + _CAP)) * (wiring[:, 4:] + margin) / math.cos(math.pi / 16)
    corners = np.hstack([ends + cap, starts - cap])
    return np.asarray(shapely.polygons(np.dstack([corners.real, corners.imag])))


def _of_board(board: Board, spacing: Spacing, gone: Collection[Node]) -> list[Claim]:
    layers = spacing.copper_layers
    claims: list[Claim] = []
    for piece in shapes.drawn_pieces(board, [*layers, *_SILK, *_MASK, "Margin"]):
        if piece.item.node.parent in gone:
            continue
        layer = piece.layers[0]
        side = int(layer.startswith("B."))
        if layer in _SILK or (layer in _OUTER and piece.subject.kind == "Text"):
            claims.append((1 << FRONT_SHUNNED + side, piece.shape.area(nm(0.1))))
        if layer in _MASK:
            # Solder would bridge the pads that one opening bares.
            claims.append((1 << FRONT_COPPER + side, piece.shape.area(SLACK)))
        elif layer == "Margin":
            claims.append((COPPER, piece.shape.core.buffer(piece.shape.radius + spacing.edge + 1)))
        elif layer not in _SILK:
            claims.append(spacing.claim(piece))
    for keep_out in shapes.keep_outs(board):
        if keep_out.zone.node.parent in gone:
            continue
        planes = keep_out_planes(keep_out.layers, keep_out.forbids)
        # A pad where no track may go could not be reached.
        planes |= copper_planes(keep_out.layers) * ("tracks" in keep_out.forbids)
        claims.append((planes, keep_out.area))
    return claims


def _filled(areas: Table, corner: tuple[float, float], cell: float, rows: int, columns: int) -> Table:
    """Which cells have their middle inside any of the areas, by the winding of each row's crossings."""
    rings = shapely.get_rings(shapely.orient_polygons(shapely.get_parts(areas)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    points = (points - corner) / cell - 0.5
    joined = ring[:-1] == ring[1:]
    (x0, y0), (x1, y1) = points[:-1][joined].T, points[1:][joined].T
    first, end = (np.clip(np.ceil(y), 0, rows).astype(int) for y in (np.minimum(y0, y1), np.maximum(y0, y1)))
    counts = end - first
    side = np.repeat(np.arange(len(counts)), counts)
    row = first[side] + np.arange(len(side)) - np.repeat(np.cumsum(counts) - counts, counts)
    x = x0[side] + (row - y0[side]) * (x1 - x0)[side] / (y1 - y0)[side]
    winding = np.zeros((rows, columns + 1), np.int16)
    np.add.at(winding, (row, np.clip(np.ceil(x), 0, columns).astype(int)), np.where(y1 > y0, 1, -1)[side])
    inside: Table = np.cumsum(winding[:, :-1], 1, dtype=np.int16) != 0
    return inside
