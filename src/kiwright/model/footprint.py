"""Footprints and their pads."""

import re
from typing import Literal

from kiwright.geometry.plane import Box, Point, Pose
from kiwright.model.alike import once_for_alike
from kiwright.model.items import (
    Item,
    plain_net_name,
    property_nodes,
    property_text,
    property_texts,
    read_length,
    read_pose,
)
from kiwright.model.shapes import FOOTPRINT_SHAPES, shape_points
from kiwright.sexpr import Node, memoized

Side = Literal["front", "back"]
# Most pads are asked for nothing else, so it is read from their bytes.
_PLAIN_NET = re.compile(rb'\(net (?:\d+ )?"([^"\\]+)"\)')


class Pad(Item):
    """Its position is relative to the footprint, but its angle includes the footprint's."""

    __slots__ = ()

    @property
    def number(self) -> str:
        return self.node.atom()

    @property
    def type(self) -> str:
        """smd, thru_hole, np_thru_hole or connect."""
        return self.node.atom(1)

    @property
    def shape(self) -> str:
        return self.node.atom(2)

    @property
    def footprint(self) -> "Footprint":
        assert self.node.parent
        return Footprint(self.node.parent)

    @property
    def position(self) -> Point:
        """On the board."""
        return self.footprint.pose.to_world(self.pose.at)

    @property
    def size(self) -> Point:
        return self.point("size")

    @property
    def drill(self) -> Point | None:
        """The width and height of its hole."""
        held = self.node.child("drill")
        sizes = (
            [read_length(held, at) for at, atom in enumerate(held.atoms) if atom != "oval"] if held else []
        )
        return Point(sizes[0], sizes[-1]) if any(sizes) else None

    @property
    def layers(self) -> list[str]:
        """As written, with wildcards such as *.Cu."""
        return self.node.values("layers")

    @property
    @memoized
    def net(self) -> str:
        if self.node.origin and (plain := _PLAIN_NET.search(self.node.to_bytes())):
            return plain_net_name(plain[1].decode(errors="replace"))
        net = self.node.values("net")
        return plain_net_name(net[-1]) if net and net != ["0"] else ""

    def margin(self, head: Literal["clearance", "solder_mask_margin"]) -> int:
        """Its own, or else its footprint's."""
        return self.length(head) or self.footprint.pad_defaults()[head]

    @property
    def corners(self) -> list[Point]:
        """Of the rectangle that its size spans, on the board."""
        pose, (width, height) = Pose(self.position, self.pose.angle), self.size
        box = Box(-width // 2, -height // 2, width // 2, height // 2)
        return [pose.to_world(corner) for corner in box.corners]


class Footprint(Item):
    """On the back, its stored geometry is already mirrored."""

    __slots__ = ()

    @property
    def lib_id(self) -> str:
        return self.node.atom()

    @property
    @memoized
    def pose(self) -> Pose:
        return read_pose(self.node.child("at"))

    @memoized
    def pad_defaults(self) -> dict[str, int]:
        """The lengths that hold for each pad that has none of its own."""
        return {head: self.length(head) for head in ("clearance", "solder_mask_margin")}

    def field_nodes(self) -> dict[str, Node]:
        """Before KiCad 8, the reference and the value were texts of their own kind."""
        fields = property_nodes(self.node)
        if "Reference" not in fields:
            texts = (text for text in self.node.children("fp_text") if text.atom() != "user")
            fields |= {text.atom().capitalize(): text for text in texts}
        return fields

    @property
    @memoized
    def fields(self) -> dict[str, str]:
        if "Reference" in (texts := property_texts(self.node)):
            return texts
        return {name: _text(held) for name, held in self.field_nodes().items()}

    @property
    @memoized
    def ref(self) -> str:
        return self._field("Reference")

    @property
    def value(self) -> str:
        return self._field("Value")

    def _field(self, name: str) -> str:
        # Stops at the first match, since listing a large board reads two fields of dozens.
        spelled = {"property": name, "fp_text": name.lower()}
        for held in self.node.children():
            if held.head in spelled and held.atom() == spelled[held.head]:
                return _text(held)
        return ""

    @property
    def side(self) -> Side:
        return "back" if self.node.value("layer") == "B.Cu" else "front"

    @property
    def attributes(self) -> list[str]:
        return self.node.values("attr")

    @property
    def symbol_path(self) -> str:
        """The sheet and symbol UUIDs that tie it to the schematic; empty for a board-only part."""
        return self.node.value("path")

    @property
    def pads(self) -> list[Pad]:
        return [Pad(pad) for pad in self.node.children("pad")]

    def drawn_on(self, *layers: str) -> list[list[Point]]:
        """Its shapes on these layers, as runs of points on the board."""
        pose = self.pose
        return [[pose.to_world(point) for point in run] for run in self._runs_on(layers)]

    def own_box(self, *layers: str) -> Box | None:
        """Around its shapes on these layers, in its own coordinates."""
        points = [point for run in self._runs_on(layers) for point in run]
        return Box.around(points) if points else None

    def _runs_on(self, layers: tuple[str, ...]) -> list[list[Point]]:
        names, shapes = [layer.encode() for layer in layers], self.node.children(*FOOTPRINT_SHAPES)
        likely = (one for one in shapes if any(map(one.may_hold, names)))
        return [run for layer, run in map(_layer_and_run, likely) if layer in layers]

    @property
    @memoized
    def box(self) -> Box:
        """On the board: around its courtyard or, lacking one, its pads."""
        courtyard = [point for run in self.drawn_on("F.CrtYd", "B.CrtYd") for point in run]
        return Box.around(courtyard or [c for pad in self.pads for c in pad.corners] or [self.pose.at])


@once_for_alike
def _layer_and_run(shape: Node) -> tuple[str, list[Point]]:
    return shape.value("layer"), shape_points(shape)


def _text(field: Node) -> str:
    if field.head == "property":
        return property_text(field)
    return next((atom for atom in field.atoms[1:] if atom != "locked"), "")
