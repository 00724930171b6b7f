"""Copper that is to be added, and the things on a board that can be in its way."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import shapely

from kiwright.design.copper import shapes
from kiwright.design.copper.rules import Subject, ViaSize
from kiwright.design.copper.shapes import Shape
from kiwright.design.copper.writer import CopperWriter, ViaType
from kiwright.design.pcb.rough import LAYERS_THAT_MATTER
from kiwright.geometry.curves import arc_points
from kiwright.geometry.plane import Point, Pose
from kiwright.model.board import WIRING, Board, Via, Zone
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.items import Item
from kiwright.model.shapes import BOARD_SHAPES, FOOTPRINT_SHAPES
from kiwright.sexpr import Node

# In square nanometres. A pour this small stands in for a track, and one via can cut it in two.
_SMALL_POUR = 40e12
_DRAWN = {*BOARD_SHAPES, *FOOTPRINT_SHAPES, *shapes.TEXTS}
_MASKS = {"F.Mask": "F.Cu", "B.Mask": "B.Cu"}


class Copper(NamedTuple):
    """A track or via, existing or not."""

    subject: Subject
    layers: tuple[str, ...]
    shape: Shape
    hole: Shape | None = None
    # For a track: its two ends, with the middle between them if it is an arc.
    points: tuple[Point, ...] = ()
    via_type: ViaType = "through"

    @classmethod
    def track(cls, net: str, layer: str, width: int, *points: Point) -> "Copper":
        core = shapes.line_through(arc_points(*points) if len(points) == 3 else list(points))
        return cls(Subject("Track", net), (layer,), Shape(core, width / 2), None, points)

    @classmethod
    def via(
        cls, net: str, at: Point, size: ViaSize, layers: Iterable[str], kind: ViaType = "through"
    ) -> "Copper":
        core = shapely.Point(at)
        hole = Shape(core, size.drill / 2)
        return cls(Subject("Via", net), tuple(layers), Shape(core, size.diameter / 2), hole, (at,), kind)

    @property
    def width(self) -> int:
        return round(self.shape.radius * 2)

    @property
    def ring(self) -> float:
        """The copper around a via's hole."""
        return self.shape.radius - self.hole.radius if self.hole else 0

    def write(self, writer: CopperWriter) -> str:
        net, points = self.subject.net, self.points
        if self.hole:
            ends = self.layers[0], self.layers[-1]
            return writer.via(net, points[0], self.width, round(self.hole.radius * 2), ends, self.via_type)
        if len(points) == 3:
            return writer.arc(net, self.layers[0], points[0], points[1], points[2], self.width)
        return writer.track(net, self.layers[0], points[0], points[1], self.width)


class Obstacle(NamedTuple):
    role: Literal["copper", "hole", "edge", "keep-out", "mask opening", "pour"]
    # None for copper that is not on the board yet.
    item: Item | None
    subject: Subject
    layers: tuple[str, ...]
    shape: Shape

    def __str__(self) -> str:
        item, kind = self.item, self.subject.kind.lower()
        if self.role == "edge":
            return "the board's edge"
        if isinstance(item, Pad):
            name = f"pad {item.footprint.ref}.{item.number}".rstrip(".")
        elif item:
            kind = kind if self.role in ("copper", "hole") else self.role
            name = f"{kind} {item.node.value('name') or item.id}"
        else:
            name = f"a new {kind}"
        name += f" ({self.subject.net})" if self.subject.net else ""
        return f"the hole of {name}" if self.role == "hole" else name


def copper_of_item(board: Board, held: Node) -> list[Copper]:
    """A track, via, text or shape, as copper to be checked. A via has its hole."""
    hole = shapes.via_hole(Via(held)) if held.head == "via" else None
    found = obstacles_of(board, held, board.copper_layers)
    return [Copper(one.subject, one.layers, one.shape, hole) for one in found if one.role == "copper"]


def obstacles_of(board: Board, held: Node, layers: list[str]) -> list[Obstacle]:
    if held.head != "footprint":
        return list(_obstacles(board, held, layers, None))
    # A footprint's pads name their nets themselves, so its shapes last until it is edited.
    key = ("obstacles", *layers)
    if held.memo is None or key not in held.memo:
        # Mostly, its dozens of fields and shapes can be passed over together.
        drawn = b"".join(one.to_bytes() for one in held.children() if one.head in _DRAWN)
        is_plain = not any(layer in drawn for layer in LAYERS_THAT_MATTER)
        children = held.children("pad", "zone") if is_plain else held.children()
        found = [one for child in children for one in _obstacles(board, child, layers, Footprint(held))]
        held.memo = (held.memo or {}) | {key: found}
    obstacles: list[Obstacle] = held.memo[key]
    return obstacles


def _obstacles(board: Board, held: Node, layers: list[str], owner: Footprint | None) -> Iterator[Obstacle]:
    every = tuple(layers)
    if held.head == "pad":
        pad = Pad(held)
        yield from (Obstacle("copper", *piece) for piece in shapes.pad_pieces(pad, layers))
        if hole := shapes.hole_shape(pad):
            yield Obstacle("hole", pad, shapes.pad_subject(pad), every, hole)
    elif held.head in WIRING:
        (piece,) = shapes.wiring_pieces(board, [Item(held)])
        yield Obstacle("copper", *piece)
        if held.head == "via":
            yield Obstacle("hole", *piece[:3], shapes.via_hole(Via(held)))
    elif held.head == "zone":
        zone = Zone(held)
        on, area = shapes.layers_among(zone.layers, layers), shapes.zone_area(zone)
        if zone.is_rule_area or area.area < _SMALL_POUR:
            subject = Subject("Zone", board.net_of(zone))
            yield Obstacle("keep-out" if zone.is_rule_area else "pour", zone, subject, on, Shape(area))
    elif held.head in _DRAWN and any(map(held.may_hold, LAYERS_THAT_MATTER)):
        drawn_on = held.values("layer")[:1] or held.values("layers")
        layer = next((one for one in drawn_on if one in (*layers, *_MASKS, "Edge.Cuts", "Margin")), None)
        is_text, pose = held.head in shapes.TEXTS, owner.pose if owner else Pose()
        shape = layer and (shapes.text_shape(held, pose) if is_text else shapes.graphic_shape(held, pose))
        if not layer or not shape:
            return
        subject = Subject(
            "Text" if is_text else "Graphic", board.net_of(Item(held)), ref=owner.ref if owner else ""
        )
        if layer in layers:
            yield Obstacle("copper", Item(held), subject, (layer,), shape)
        elif layer in _MASKS:
            yield Obstacle("mask opening", Item(held), subject, (_MASKS[layer],), shape)
        else:
            line = shape.core.boundary if shape.core.area else shape.core
            yield Obstacle(
                "edge", Item(held), subject, every, Shape(line, shape.radius * (layer == "Margin"))
            )
