"""Which copper touches which, and the connections that are still open."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from kiwright.design.copper.rules import Subject
from kiwright.design.copper.shapes import (
    Piece,
    Shape,
    pad_pieces,
    wiring_pieces,
    zone_fills,
)
from kiwright.geometry.plane import Point
from kiwright.model.board import Board, Track, Via, Zone
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.items import Item
from kiwright.model.shapes import BOARD_SHAPES
from kiwright.sexpr import memoized


class Airwire(NamedTuple):
    net: str
    start: Point
    end: Point
    items: tuple[Item, Item]

    @property
    def length(self) -> float:
        return math.dist(self.start, self.end)


class _Sets:
    def __init__(self, count: int) -> None:
        self._leaders = list(range(count))

    def leader(self, index: int) -> int:
        leaders = self._leaders
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    def join(self, one: int, other: int) -> bool:
        """Whether they were apart."""
        one, other = self.leader(one), self.leader(other)
        self._leaders[one] = other
        return one != other


@memoized
def _items_by_net(board: Board) -> dict[str, list[Item]]:
    found: dict[str, list[Item]] = {}
    for pad in (pad for footprint in board.footprints for pad in footprint.pads):
        found.setdefault(pad.net, []).append(pad)
    for item in (*map(Item, board.node.children("segment", "arc", "via", *BOARD_SHAPES)), *board.pours):
        found.setdefault(board.net_of(item), []).append(item)
    found.pop("", None)
    return found


def net_pieces(board: Board, net: str, zones: bool = True, as_stored: bool = False) -> list[Piece]:
    """The copper of a net. Each island of a zone's fill is a piece, as `zone_fills` gives it."""
    items, layers = _items_by_net(board).get(net, []), board.copper_layers
    pieces = [piece for one in items if isinstance(one, Pad) for piece in pad_pieces(one, layers)]
    pieces += wiring_pieces(board, (one for one in items if not isinstance(one, Pad | Zone)))
    for zone in (one for one in items if zones and isinstance(one, Zone)):
        subject = Subject("Zone", net)
        pieces += [
            Piece(zone, subject, (layer,), Shape(island)) for layer, island in zone_fills(zone, as_stored)
        ]
    return pieces


def versions_by_net(board: Board) -> dict[str, list[object]]:
    """Equal at two times only if the net's copper has not been edited."""
    return {
        net: [(one.footprint if isinstance(one, Pad) else one).node.origin or object() for one in items]
        for net, items in _items_by_net(board).items()
    }


def pieces_by_net(board: Board, wanted: Callable[[str], bool], zones: bool = True) -> dict[str, list[Piece]]:
    return {net: net_pieces(board, net, zones) for net in _items_by_net(board) if wanted(net)}


@memoized
def _known_airwires(board: Board) -> dict[str, list[Airwire]]:
    """Filled net by net, as they are asked for."""
    return {}


def open_connections(board: Board, nets: Iterable[str] | None = None) -> list[Airwire]:
    known, items = _known_airwires(board), _items_by_net(board)
    chosen = [net for net in (items if nets is None else nets) if len(items.get(net, ())) > 1]
    known |= {
        net: airwires(net, net_pieces(board, net, as_stored=True)) for net in chosen if net not in known
    }
    return [wire for net in chosen for wire in known[net]]


def touching(pieces: list[Piece]) -> Iterator[tuple[int, int]]:
    """The pairs, by index, that touch on a shared layer."""
    if not pieces:
        return
    cores = np.array([piece.shape.core for piece in pieces], dtype=object)
    radii = np.array([piece.shape.radius for piece in pieces], dtype=float)
    boxes = np.asarray(shapely.box(*(shapely.bounds(cores) + np.outer(radii + 1, [-1, -1, 1, 1])).T))
    first, second = shapely.STRtree(boxes).query(boxes)
    bits: dict[str, int] = {}
    masks = np.array([sum(bits.setdefault(one, 1 << len(bits)) for one in p.layers) for p in pieces])
    # The larger shape of a pair goes first, since only that one is prepared.
    rank = np.argsort(np.argsort(shapely.get_num_coordinates(cores), kind="stable"))
    near = (rank[first] > rank[second]) & (masks[first] & masks[second] != 0)
    first, second = first[near], second[near]
    shapely.prepare(cores[[piece.subject.kind == "Zone" for piece in pieces]])
    hit = shapely.dwithin(cores[first], cores[second], radii[first] + radii[second] + 1)
    yield from zip(first[hit].tolist(), second[hit].tolist(), strict=True)


def clusters(pieces: list[Piece]) -> list[list[Piece]]:
    """The pieces that are joined to each other."""
    sets = _Sets(len(pieces))
    # The layers of a padstack are joined by its hole, and KiCad 10 has pads that a part itself joins.
    seen: dict[object, int] = {}
    same = [
        (index, seen.setdefault(key, index))
        for index, piece in enumerate(pieces)
        if isinstance(piece.item, Pad)
        for key in _joined_inside(piece.item)
    ]
    for one, other in (*same, *touching(pieces)):
        sets.join(one, other)
    groups: dict[int, list[Piece]] = {}
    for index, piece in enumerate(pieces):
        groups.setdefault(sets.leader(index), []).append(piece)
    return list(groups.values())


@memoized
def _may_have_jumpers(footprint: Footprint) -> bool:
    return footprint.node.may_hold(b"jumper")


def _joined_inside(pad: Pad) -> Iterator[object]:
    yield pad.node
    owner = pad.footprint.node
    if _may_have_jumpers(pad.footprint):
        if owner.flag("duplicate_pad_numbers_are_jumpers"):
            yield owner, pad.number
        groups = owner.child("jumper_pad_groups")
        yield from (group for group in (groups.children() if groups else []) if pad.number in group.atoms)


def airwires(net: str, pieces: list[Piece]) -> list[Airwire]:
    """The shortest lines that would join all its clusters. Loose islands of fill need none."""
    groups = [group for group in clusters(pieces) if any(one.subject.kind != "Zone" for one in group)]
    if len(groups) < 2:
        return []
    anchors = [
        (number, point, piece.item)
        for number, group in enumerate(groups)
        for piece in group
        for point in _anchors(piece)
    ]
    points = np.array([point for _, point, _ in anchors], dtype=float)
    sets = _Sets(len(groups))
    wires = []
    for one, other in _candidates(points):
        (first, start, a), (second, end, b) = anchors[one], anchors[other]
        if sets.join(first, second):
            wires.append(Airwire(net, start, end, (a, b)))
    return wires


def _candidates(points: np.ndarray) -> list[tuple[int, int]]:
    """Pairs among which the shortest tree lies, shortest first."""
    order = np.lexsort(points.T).tolist()
    # Neighbours in order cover points that coincide or lie on one line.
    pairs = list(pairwise(order))
    index = {(x, y): number for number, (x, y) in enumerate(points.tolist())}
    edges = shapely.delaunay_triangles(shapely.multipoints(points), only_edges=True)
    pairs += [
        (index[a, b], index[c, d]) for a, b, c, d in shapely.get_coordinates(edges).reshape(-1, 4).tolist()
    ]
    ends = np.array(pairs)
    lengths = np.hypot(*(points[ends[:, 0]] - points[ends[:, 1]]).T)
    return [pairs[number] for number in np.argsort(lengths, kind="stable")]


def _anchors(piece: Piece) -> list[Point]:
    item = piece.item
    if isinstance(item, Pad):
        return [item.position]
    if isinstance(item, Track):
        return [item.start, item.end]
    if isinstance(item, Via):
        return [item.pose.at]
    inside = piece.shape.core.representative_point()
    return [] if piece.subject.kind == "Zone" else [Point(round(inside.x), round(inside.y))]
