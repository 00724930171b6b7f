"""Parts that have no symbol: mounting holes, fiducials, test points and the like."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

import shapely

from kiwright.base.errors import Conflict, InvalidArgument
from kiwright.base.jsonio import Json, present
from kiwright.base.units import mm, nm
from kiwright.design.copper.obstacles import Copper, obstacles_of
from kiwright.design.copper.rules import Subject
from kiwright.design.copper.shapes import Shape, track_shape
from kiwright.design.copper.space import Space
from kiwright.design.copper.writer import NetTable
from kiwright.design.pcb import footprints
from kiwright.design.pcb.connectivity import clusters, net_pieces
from kiwright.design.pcb.courtyards import overlaps
from kiwright.design.pcb.outline import find_outline, outline
from kiwright.design.pcb.parking import park
from kiwright.design.pcb.transform import move_footprint
from kiwright.geometry.plane import Box, Point, Pose
from kiwright.kicad.tables import Libraries
from kiwright.model.board import Board, Track
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint, Pad, Side

_STEP = nm(0.5)
_SCREW_HOLES = {"M2": 2.2, "M2.5": 2.7, "M3": 3.2, "M4": 4.3, "M5": 5.3, "M6": 6.4}


def mounting_hole(screw: str, plated: bool) -> str:
    return f"MountingHole:MountingHole_{_SCREW_HOLES[screw]}mm_{screw}{'_Pad' * plated}"


class BoardOnlyParts:
    """Adds copies of one footprint. KiCad's parity check passes over them, and so does a sync."""

    def __init__(self, draft: Draft, libraries: Libraries, lib_id: str, side: Side, net: str = "") -> None:
        self._draft, self._board, self._side, self._net = draft, draft.board, side, net
        self._source, self._lib_id = footprints.FootprintSource(draft, libraries), lib_id
        self._references = footprints.References(draft)
        self._sample = self._source.get(lib_id)
        if net and not any(pad.number for pad in self._sample.pads):
            raise InvalidArgument(f"{lib_id} has no pad for a net.", "Leave the net out, or choose another.")
        self.added: list[Footprint] = []

    @property
    def radius(self) -> int:
        return max(map(abs, self._sample.box))

    @property
    def usual_inset(self) -> int:
        """The first half millimetre at which its courtyard is clear of the edge."""
        return (self.radius // _STEP + 2) * _STEP

    def add(self, at: Point | None, angle: float, like: str, exact: bool = False) -> Footprint:
        """Without a place it waits beside the board. Its reference is `like`, or the next free such one."""
        draft, board, footprint = self._draft, self._board, self._source.get(self._lib_id)
        if exact and like in self._references.taken:
            raise InvalidArgument(f"The reference {like} is taken.", "Leave it out for the next free one.")
        footprints.set_field(draft, footprint, "Reference", like if exact else self._references.next(like))
        footprints.set_attributes(footprint, {"board_only": True})
        table = NetTable(board)
        for pad in (one for one in footprint.pads if one.number and self._net):
            pad.node.add(table.node(self._net, named=True), after=footprints.BEFORE_PAD_LINKS)
        if at is None:
            park(board, [footprint])
        board.node.add(footprint.node, after=footprints.BEFORE_FOOTPRINTS)
        move_footprint(footprint, Pose(at or footprint.pose.at, angle), self._side)
        self.added.append(footprint)
        return footprint

    def add_unlabelled(self, places: Iterable[Point], prefix: str) -> Json:
        """Their references stay off the silkscreen, which near an edge would run over it."""
        area = find_outline(self._board)
        for at in places:
            if area and not shapely.intersects_xy(area, *at):
                left, top, right, bottom = map(mm, area.bounds)
                raise InvalidArgument(
                    f"{at.in_mm()} is not on the board, which spans [{left}, {top}] to [{right}, {bottom}].",
                    "Give KiCad's own coordinates, not those from the board's corner.",
                )
            reference = self.add(at, 0, prefix).field_nodes()["Reference"]
            footprints.set_hidden(reference, True, self._board.version)
        return self.reply()

    def reply(self) -> Json:
        placed = {one.ref: one.pose.at.in_mm() for one in self.added}
        return {"at": placed} | overlaps(self._board, self.added) | present(touches=self._touched())

    def near_corners(self, inset: int, count: int) -> list[Point]:
        spots = self.free_spots(map(around, corners(self._draft, inset)))[:count]
        if len(spots) < count:
            raise Conflict(f"Only {len(spots)} corners have room.", "Give the places in `at`.")
        return spots

    def free_spots(self, candidates: Iterable[Iterable[Point]]) -> list[Point]:
        """Of each series, the first point that is clear of the edge, of parts and of other nets' copper."""
        board, space, radius = self._board, Space(self._draft), self.radius
        area = outline(board)
        drilled = any(pad.node.child("drill") for pad in self._sample.pads)
        layer = "B.Cu" if self._side == "back" else "F.Cu"
        layers = tuple(board.copper_layers) if drilled else (layer,)
        reach = max((max(pad.size) // 2 + pad.length("clearance") for pad in self._sample.pads), default=0)
        parts = [one for one in board.footprints if drilled or one.side == self._side or _is_drilled(one)]
        tree = shapely.STRtree([shapely.box(*one.box) for one in parts])
        spots: list[Point] = []

        def is_free(at: Point) -> bool:
            point = shapely.Point(at)
            return (
                area.contains(point)
                and area.boundary.distance(point) >= radius
                and not len(tree.query(shapely.box(*Box(*at, *at).grown(radius))))
                and all(math.dist(at, other) >= 2 * radius for other in spots)
                and not space.hit(Copper(Subject("Pad", self._net), layers, Shape(point, reach)))
            )

        for series in candidates:
            spots += filter(None, [next(filter(is_free, series), None)])
        return spots

    def _touched(self) -> list[str]:
        """Copper that the new pads and holes run into."""
        edge = self._board.box
        if edge and all(edge.gap(one.box) for one in self.added):
            return []
        space = Space(self._draft)
        space.take(*self.added)
        own = (one for part in self.added for one in obstacles_of(self._board, part.node, space.layers))
        hits = (space.hit(Copper(*one[2:])) for one in own if one.role in ("copper", "hole"))
        return list(dict.fromkeys(str(hit.obstacle) for hit in hits if hit and hit.gap > -math.inf))[:6]


def add_test_points(
    draft: Draft, libraries: Libraries, lib_id: str, side: Side, nets: list[str], places: list[Point] | None
) -> Json:
    if places and len(places) != len(nets):
        raise InvalidArgument(f"There are {len(nets)} nets and {len(places)} places.", "Give one for each.")
    added, replies = {}, []
    for index, net in enumerate(nets):
        parts = BoardOnlyParts(draft, libraries, lib_id, side, net)
        pads = [one.item.position for one in net_pieces(draft.board, net, False) if isinstance(one.item, Pad)]
        near = chain(along_tracks(draft, net, side), *map(around, pads[:4]))
        if not (spot := [places[index]] if places else parts.free_spots([near])):
            raise Conflict(
                f"There is no room for a test point on {net}.", "Try the other side, or give `at`."
            )
        replies.append(parts.add_unlabelled(spot, "TP"))
        footprints.set_field(draft, point := parts.added[0], "Value", net)
        added[point.ref] = {"net": net, "at": spot[0].in_mm()}
    return {"added": added} | present(
        to_route=[
            one.ref for one in draft.board.footprints if one.ref in added and not _is_wired(draft.board, one)
        ],
        **{
            key: [one for reply in replies for one in reply.get(key, [])]
            for key in ("overlapping", "touches")
        },
    )


def _is_wired(board: Board, point: Footprint) -> bool:
    own = {pad.node for pad in point.pads}
    nets = {pad.net for pad in point.pads}
    groups = (group for net in nets for group in clusters(net_pieces(board, net, as_stored=True)))
    pads = ({one.item.node for one in group if isinstance(one.item, Pad)} for group in groups)
    return any(joined & own and joined - own for joined in pads)


def _is_drilled(footprint: Footprint) -> bool:
    return footprint.node.may_hold(b"thru_hole") and any("thru_hole" in pad.type for pad in footprint.pads)


def corners(draft: Draft, inset: int) -> list[Point]:
    """Of the outline's box, drawn in until they lie this far inside the board."""
    area = outline(draft.board)
    box, inner = Box(*map(round, area.bounds)).grown(-inset), area.buffer(-inset + 3000)
    if box.width <= 0 or box.height <= 0 or inner.is_empty:
        raise Conflict(
            "The board is too small for that inset.", "Give a smaller inset, or positions in `at`."
        )
    lines = (shapely.shortest_line(inner, shapely.Point(corner)) for corner in box.corners)
    return [Point(*(round(value / 1000) * 1000 for value in line.coords[0])) for line in lines]


def around(center: Point, steps: int = 30) -> Iterator[Point]:
    """Points of a grid, nearest first."""
    offsets = [(x, y) for x in range(-steps, steps + 1) for y in range(-steps, steps + 1)]
    for x, y in sorted(offsets, key=lambda one: math.hypot(*one)):
        yield center.plus(Point(x * _STEP, y * _STEP))


def along_tracks(draft: Draft, net: str, side: Side) -> Iterator[Point]:
    board, layer = draft.board, "B.Cu" if side == "back" else "F.Cu"
    pieces = net_pieces(board, net, zones=False)
    tracks = [one.item for one in pieces if isinstance(one.item, Track) and one.item.layer == layer]
    for track in sorted(tracks, key=lambda one: -one.run_length):
        line = track_shape(track).core
        for x, y in shapely.get_coordinates(shapely.segmentize(line, _STEP)).tolist():
            yield Point(int(round(x, -3)), int(round(y, -3)))
