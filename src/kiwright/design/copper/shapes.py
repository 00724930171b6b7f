"""The exact shapes of what is on a board's copper and mask layers, in nanometres."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from kiwright.base.units import NM_PER_MM
from kiwright.design.copper.rules import Subject
from kiwright.design.sch.extents import TextStyle
from kiwright.design.sch.stroke_font import ink_box
from kiwright.geometry.curves import TOLERANCE, arc_points
from kiwright.geometry.plane import ORIGIN, Point, Pose
from kiwright.model.alike import once_for_alike
from kiwright.model.board import Board, Track, Via, Zone
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.items import Item, read_point
from kiwright.model.shapes import BOARD_SHAPES, FOOTPRINT_SHAPES, polygon_points, shape_points
from kiwright.sexpr import Node, memoized

TEXTS = ("gr_text", "fp_text", "property", "gr_text_box", "fp_text_box")
_CORNERS = {"top_left": (-1, -1), "top_right": (1, -1), "bottom_right": (1, 1), "bottom_left": (-1, 1)}


class Shape(NamedTuple):
    """Everything within `radius` of `core`, which keeps round ends exact."""

    core: BaseGeometry
    radius: float = 0

    def area(self, margin: float = 0) -> BaseGeometry:
        """As polygons, grown by a margin. Chords stray from an arc by 2 µm at most."""
        reach = self.radius + margin
        if not reach:
            return self.core
        steps = math.ceil(math.pi / 4 / math.acos(max(0.0, 1 - TOLERANCE / abs(reach))))
        return self.core.buffer(reach, quad_segs=max(2, steps))

    def holds(self, point: Point) -> bool:
        return bool(self.core.distance(shapely.Point(point)) <= self.radius)

    def gap(self, other: "Shape") -> float:
        """0 or less where they touch."""
        return float(self.core.distance(other.core)) - self.radius - other.radius


class Piece(NamedTuple):
    """One shape of an item, with the layers on which it has that shape."""

    item: Item
    subject: Subject
    layers: tuple[str, ...]
    shape: Shape


class KeepOut(NamedTuple):
    zone: Zone
    layers: tuple[str, ...]
    area: BaseGeometry
    # Of tracks, vias, pads, copperpour and footprints.
    forbids: frozenset[str]


def layers_among(written: Iterable[str], layers: Iterable[str]) -> tuple[str, ...]:
    """Those of `layers` that names such as F.Cu, *.Cu and F&B.Cu stand for."""
    return _layers_among(tuple(written), tuple(layers))


@lru_cache(1024)
def _layers_among(written: tuple[str, ...], layers: tuple[str, ...]) -> tuple[str, ...]:
    def spellings(layer: str) -> set[str]:
        side, _, kind = layer.partition(".")
        return {layer, f"*.{kind}", f"F&B.{kind}" if side in ("F", "B") else f"*In.{kind}"}

    return tuple(layer for layer in layers if not spellings(layer).isdisjoint(written))


def copper_pieces(board: Board) -> list[Piece]:
    """Pads, tracks, vias, and the graphics and text on copper. Zones are left out."""
    layers = board.copper_layers
    pieces = [
        piece for footprint in board.footprints for pad in footprint.pads for piece in pad_pieces(pad, layers)
    ]
    return pieces + wiring_pieces(board, [*board.tracks, *board.vias]) + drawn_pieces(board, layers)


def wiring_pieces(board: Board, items: Iterable[Item]) -> list[Piece]:
    """Of the tracks, vias and shapes among these."""
    layers, pieces = board.copper_layers, []
    for item in items:
        held, net = item.node, board.net_of(item)
        if held.head in ("segment", "arc"):
            track = Track(held)
            pieces.append(Piece(track, Subject("Track", net), (track.layer,), track_shape(track)))
        elif held.head == "via":
            via = Via(held)
            pieces.append(Piece(via, Subject("Via", net), via_layers(via, layers), via_shape(via)))
        elif held.head in BOARD_SHAPES and (shape := graphic_shape(held, Pose())):
            on = tuple(held.values("layer") or held.values("layers"))
            pieces.append(Piece(item, Subject("Graphic", net), on, shape))
    return pieces


def hole_pieces(board: Board) -> list[Piece]:
    """The holes and slots of pads and vias."""
    layers = board.copper_layers
    pads = (pad for footprint in board.footprints for pad in footprint.pads)
    pieces = [Piece(pad, pad_subject(pad), tuple(layers), hole) for pad in pads if (hole := hole_shape(pad))]
    for via in board.vias:
        pieces.append(Piece(via, Subject("Via", board.net_of(via)), via_layers(via, layers), via_hole(via)))
    return pieces


def drawn_pieces(board: Board, layers: Iterable[str]) -> list[Piece]:
    """The graphics and visible text on these layers, those of footprints included."""
    wanted, pieces = set(layers), []
    names = {layer.rpartition(".")[2].encode() for layer in wanted}
    for owner in (board.node, *board.node.children("footprint")):
        footprint = Footprint(owner) if owner.parent else None
        for held in owner.children(*BOARD_SHAPES, *FOOTPRINT_SHAPES, *TEXTS):
            if not any(map(held.may_hold, names)) or not (on := wanted.intersection(_layers_of(held))):
                continue
            pose, ref = (footprint.pose, footprint.ref) if footprint else (Pose(), "")
            is_text = held.head in TEXTS
            if shape := text_shape(held, pose) if is_text else graphic_shape(held, pose):
                net = board.net_of(Item(held)) if held.may_hold(b"net") else ""
                subject = Subject("Text" if is_text else "Graphic", net, ref=ref)
                pieces.append(Piece(Item(held), subject, tuple(sorted(on)), shape))
    return pieces


@once_for_alike
def _layers_of(held: Node) -> list[str]:
    return held.values("layer")[:1] or held.values("layers")


def keep_outs(board: Board) -> list[KeepOut]:
    """The rule areas that forbid something, those of footprints included."""
    owners = (board.node, *(one for one in board.node.children("footprint") if one.may_hold(b"keepout")))
    return [
        KeepOut(zone, layers_among(zone.layers, board.copper_layers), zone_area(zone), zone.forbids)
        for owner in owners
        for zone in map(Zone, owner.children("zone"))
        if zone.forbids
    ]


def zone_area(zone: Zone) -> BaseGeometry:
    """Inside its outline, less its cut-outs."""
    rings = [_filled(polygon_points(held.child("pts"))) for held in zone.node.children("polygon")]
    area = rings[0] if rings else shapely.Polygon()
    for ring in rings[1:]:
        area = area.symmetric_difference(ring)
    return area


def zone_fills(zone: Zone, as_stored: bool = False) -> Iterator[tuple[str, BaseGeometry]]:
    """The layer and the copper of each island of its stored fill.

    As stored, a slit leads to each hole. That is far quicker to get, and serves for distances alone.
    """
    for held in zone.node.children("filled_polygon"):
        yield held.value("layer") or zone.layers[0], (_stored_island if as_stored else _island)(Item(held))


@memoized
def _island(fill: Item) -> BaseGeometry:
    return _valid(_stored_island(fill))


def _stored_island(fill: Item) -> BaseGeometry:
    """A fill has thousands of corners, too many to parse one by one."""
    pts = fill.node.child("pts")
    if pts is None or pts.may_hold(b"arc"):
        return _filled(polygon_points(pts))
    numbers = pts.to_bytes()[len(b"(pts") :].translate(None, b"(xy)").split()
    corners = np.rint(np.array(numbers, dtype=float) * NM_PER_MM).reshape(-1, 2)
    return shapely.polygons(corners) if len(corners) > 3 else _filled(polygon_points(pts))


def pad_subject(pad: Pad) -> Subject:
    return Subject("Pad", pad.net, pad.margin("clearance"), pad.footprint.ref, pad.type)


def pad_pieces(pad: Pad, copper_layers: list[str]) -> list[Piece]:
    """One for most pads, one per layer for a padstack, none for a bare hole."""
    layers = layers_among(pad.layers, copper_layers)
    hole = hole_shape(pad) if pad.type == "np_thru_hole" else None
    if hole and hole.area(2 * TOLERANCE).contains(pad_shape(pad).area()):
        return []
    groups = [(layer,) for layer in layers] if pad.node.child("padstack") else [layers] * bool(layers)
    return [Piece(pad, pad_subject(pad), group, pad_shape(pad, group[0])) for group in groups]


def pad_shape(pad: Pad, layer: str = "F.Cu") -> Shape:
    known, key = _pad_shapes(pad.footprint), (pad.node, layer if pad.node.may_hold(b"padstack") else "")
    return known.get(key) or known.setdefault(key, _pad_shape(pad, layer))


@memoized
def _pad_shapes(footprint: Footprint) -> dict[tuple[Node, str], Shape]:
    """Kept with the footprint, since its pose is part of them."""
    return {}


def _pad_shape(pad: Pad, layer: str) -> Shape:
    held, kind = pad.node, pad.shape
    offset = read_point(held.find("drill", "offset"))
    if stack := held.child("padstack"):
        names = (layer, "Inner") if layer.startswith("In") else (layer,)
        if own := next((one for one in stack.children("layer") if one.atom() in names), None):
            held, kind, offset = own, own.value("shape"), read_point(own.child("offset"))
    core, radius = _pad_outline(held, kind)
    pose = Pose(pad.position, pad.pose.angle)
    return Shape(placed(core, Pose(pose.to_world(offset), pose.angle)), radius)


def hole_shape(pad: Pad) -> Shape | None:
    if not (drill := pad.drill) or "thru_hole" not in pad.type:
        return None
    core, radius = _rounded(*drill, min(drill) / 2)
    return Shape(placed(core, Pose(pad.position, pad.pose.angle)), radius)


def track_points(track: Track) -> list[Point]:
    return arc_points(track.start, track.mid, track.end) if track.mid else [track.start, track.end]


@memoized
def track_shape(track: Track) -> Shape:
    return Shape(line_through(track_points(track)), track.width / 2)


@memoized
def via_shape(via: Via) -> Shape:
    """A padstack counts at its widest."""
    stack = via.node.child("padstack")
    sizes = [Item(held).length("size") for held in (via.node, *(stack.children("layer") if stack else []))]
    return Shape(shapely.Point(via.pose.at), max(sizes) / 2)


def via_hole(via: Via) -> Shape:
    return Shape(shapely.Point(via.pose.at), via.length("drill") / 2)


def via_layers(via: Via, copper_layers: list[str]) -> tuple[str, ...]:
    ends = [copper_layers.index(layer) for layer in via.layers if layer in copper_layers]
    return tuple(
        copper_layers[min(ends) : max(ends) + 1] if ends and via.type != "through" else copper_layers
    )


def graphic_shape(held: Node, pose: Pose) -> Shape | None:
    """Of a line, arc, circle, rectangle, polygon or curve whose owner has this pose."""
    own, is_filled, radius = _stroke(held)
    points = [*map(pose.to_world, own)]
    return Shape(_filled(points) if is_filled else line_through(points), radius) if points else None


@once_for_alike
def _stroke(held: Node) -> tuple[list[Point], bool, float]:
    points = shape_points(held)
    width = Item(held.child("stroke") or held).length("width")
    # A polygon that does not say is filled; so is any closed shape that has no line to draw.
    implied = "yes" if held.head.endswith("poly") or not width else "no"
    is_filled = (
        len(points) > 3 and points[0] == points[-1] and held.value("fill", implied) not in ("no", "none")
    )
    return points, is_filled, max(width, 0) / 2


def text_shape(held: Node, owner: Pose) -> Shape | None:
    """The glyphs of an outline font, or else a box around the text. None when it is hidden."""
    effects = held.child("effects") or held
    text = held.atom(int(held.head in ("fp_text", "property")))
    if held.flag("hide") or effects.flag("hide") or not text.strip():
        return None
    if held.head.endswith("_box"):
        corners = polygon_points(held.child("pts")) or [
            read_point(held.child(end)) for end in ("start", "end")
        ]
        outline = shapely.MultiPoint(corners)
        return Shape(placed(outline.convex_hull if len(corners) > 2 else outline.envelope, owner))
    if glyphs := [
        polygon_points(one.child("pts")) for one in (held.child("render_cache") or held).children("polygon")
    ]:
        return Shape(shapely.union_all([_filled(glyph) for glyph in glyphs]))
    font = Item(effects.child("font") or effects)
    height, width = font.point("size")
    style = TextStyle.of(held)
    left, top, right, bottom = ink_box(text, height, style.across, style.down, width)
    if "mirror" in effects.values("justify"):
        left, right = -right, -left
    box = shapely.box(left, top, right, bottom)
    at, angle = Item(held).pose
    return Shape(placed(box, Pose(owner.to_world(at), angle)), font.length("thickness", height // 7))


def _pad_outline(held: Node, kind: str) -> Shape:
    width, height = read_point(held.child("size"))
    if kind == "custom":
        anchor = _pad_outline(held, (held.child("options") or held).value("anchor", "circle"))
        drawn = (held.child("primitives") or held).children(*BOARD_SHAPES)
        parts = [anchor, *filter(None, (graphic_shape(one, Pose()) for one in drawn))]
        return Shape(shapely.union_all([part.area() for part in parts]))
    if kind == "circle":
        return Shape(shapely.Point(ORIGIN), width / 2)
    if kind == "trapezoid":
        dx, dy = read_point(held.child("rect_delta"))
        corners = [(x * (width + y * dy) / 2, y * (height - x * dx) / 2) for x, y in _CORNERS.values()]
        return Shape(shapely.MultiPoint(corners).convex_hull)
    ratio = 0.5 if kind == "oval" else float(held.value("roundrect_rratio", "0.25")) * (kind == "roundrect")
    shape = _rounded(width, height, min(width, height) * min(ratio, 0.5))
    if not (chamfered := [_CORNERS[name] for name in held.values("chamfer") if name in _CORNERS]):
        return shape
    area, cut = shape.area(), min(width, height) * float(held.value("chamfer_ratio", "0"))
    for x, y in chamfered:
        right, down = x * width / 2, y * height / 2
        square = shapely.MultiPoint([(0, 0), (right, down)]).envelope
        tip = shapely.MultiPoint([(right, down), (right - x * cut, down), (right, down - y * cut)])
        area = area.union(square).difference(tip.convex_hull)
    return Shape(area)


@lru_cache(1024)
def _rounded(width: float, height: float, radius: float) -> Shape:
    x, y = width / 2 - radius, height / 2 - radius
    if min(x, y) >= 1:
        return Shape(shapely.box(-x, -y, x, y), radius)
    return Shape(shapely.LineString([(-x, -y), (x, y)]) if max(x, y) >= 1 else shapely.Point(ORIGIN), radius)


def placed(geometry: BaseGeometry, pose: Pose) -> BaseGeometry:
    if not pose.angle:
        return shapely.transform(geometry, lambda xy: xy + pose.at)
    cos, sin = (round(turn(math.radians(pose.angle)), 15) for turn in (math.cos, math.sin))
    return shapely.transform(geometry, lambda xy: xy[:, :1] * (cos, -sin) + xy[:, 1:] * (sin, cos) + pose.at)


def line_through(points: list[Point]) -> BaseGeometry:
    return shapely.LineString(points) if len(set(points)) > 1 else shapely.Point(points[0])


def _filled(points: list[Point]) -> BaseGeometry:
    if len(set(points)) < 3:
        return line_through(points) if points else shapely.Polygon()
    return _valid(shapely.Polygon(points))


def _valid(polygon: BaseGeometry) -> BaseGeometry:
    return (
        polygon if polygon.is_valid else shapely.make_valid(polygon, method="structure", keep_collapsed=False)
    )
