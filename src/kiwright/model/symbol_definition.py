"""What a library symbol looks like, and the one transform that puts it on a sheet.

Libraries have Y pointing up. Everything that leaves this file has Y pointing down, as on a sheet.
"""

import hashlib
import re
from typing import NamedTuple

from kiwright.geometry.curves import arc_points, bezier_points
from kiwright.geometry.plane import ORIGIN, Box, Point
from kiwright.model.items import Item, property_nodes, property_text, read_point, read_pose
from kiwright.sexpr import Node, memoized

RIGHT, UP, LEFT, DOWN = DIRECTIONS = Point(1, 0), Point(0, -1), Point(-1, 0), Point(0, 1)
_UNIT_AND_STYLE = re.compile(r"_(\d+)_(\d+)$")
_RANGE = re.compile(r"(\D*)(\d{1,4})-\1(\d{1,4})")


def direction_at(angle: float) -> Point:
    return DIRECTIONS[round(angle / 90) % 4]


def angle_of(direction: Point) -> int:
    return DIRECTIONS.index(direction) * 90


def opposite(direction: Point) -> Point:
    return Point(-direction.x, -direction.y)


def ahead(point: Point, direction: Point, distance: int) -> Point:
    return Point(point.x + direction.x * distance, point.y + direction.y * distance)


class Placement(NamedTuple):
    """A symbol is turned first, then mirrored: "x" flips it top to bottom, "y" left to right."""

    at: Point = ORIGIN
    angle: int = 0
    mirror: str = ""

    @classmethod
    def of(cls, symbol: Node) -> "Placement":
        at, angle = read_pose(symbol.child("at"))
        return cls(at, round(angle) % 360, symbol.value("mirror"))

    def turn(self, vector: Point) -> Point:
        x, y = vector
        x, y = ((x, y), (y, -x), (-x, -y), (-y, x))[self.angle // 90 % 4]
        return Point(-x if self.mirror == "y" else x, -y if self.mirror == "x" else y)

    def to_sheet(self, local: Point) -> Point:
        return self.turn(local).plus(self.at)

    def box(self, local: Box) -> Box:
        return Box.around(
            map(self.to_sheet, (Point(local.left, local.top), Point(local.right, local.bottom)))
        )

    def then(self, outer: "Placement") -> "Placement":
        """This placement followed by another, spelt as KiCad would."""
        axes = [outer.turn(self.turn(axis)) for axis in (RIGHT, DOWN)]
        found = next(one for one in ORIENTATIONS if [one.turn(RIGHT), one.turn(DOWN)] == axes)
        return found._replace(at=outer.to_sheet(self.at))


# The eight distinct ones among the twelve spellings.
ORIENTATIONS = (
    *(Placement(ORIGIN, angle) for angle in (0, 90, 180, 270)),
    *(Placement(ORIGIN, angle, mirror) for angle, mirror in ((0, "y"), (0, "x"), (90, "x"), (270, "x"))),
)


class SymbolPin(NamedTuple):
    number: str
    name: str
    # KiCad's electrical type, such as "passive" or "power_in".
    type: str
    # Where a wire connects, and the way in which it leaves the body.
    at: Point
    direction: Point
    length: int
    hidden: bool
    # 0 where every unit, or every body style, has the pin.
    unit: int
    style: int

    def placed(self, placement: Placement) -> "SymbolPin":
        return self._replace(at=placement.to_sheet(self.at), direction=placement.turn(self.direction))

    @property
    def root(self) -> Point:
        """Where it meets the body."""
        return ahead(self.at, self.direction, -self.length)

    @property
    def numbers(self) -> list[str]:
        return stacked_numbers(self.number)

    @property
    def is_implicit_power(self) -> bool:
        """KiCad joins such a pin, without a wire, to the global net of its name."""
        return self.hidden and self.type == "power_in"


def stacked_numbers(number: str) -> list[str]:
    """KiCad 10 lets one pin stand for several pads, as in [1,4-6]."""
    if not (number.startswith("[") and number.endswith("]")):
        return [number]
    numbers = []
    for piece in map(str.strip, number[1:-1].split(",")):
        span = _RANGE.fullmatch(piece)
        numbers += [f"{span[1]}{n}" for n in range(int(span[2]), int(span[3]) + 1)] if span else [piece]
    return numbers


# By content: many sheets embed one definition, and each is read before, during and after an edit.
_PINS: dict[bytes, list[SymbolPin]] = {}
_DEFINITIONS_KEPT = 2000


class Definition(Item):
    """A flattened library symbol, as a schematic embeds it."""

    __slots__ = ()

    @property
    def name(self) -> str:
        return self.node.atom()

    @property
    @memoized
    def fields(self) -> dict[str, str]:
        texts = {name: property_text(held) for name, held in property_nodes(self.node).items()}
        return {name: "" if text == "~" else text for name, text in texts.items()}

    @property
    def prefix(self) -> str:
        """Of its references, such as R or #PWR."""
        return self.fields.get("Reference", "").rstrip("?0123456789") or "U"

    @property
    def is_power(self) -> bool:
        return self.node.child("power") is not None

    @property
    def names_a_net(self) -> bool:
        """True for a power symbol, but not for a power flag."""
        return self.is_power and any(pin.type == "power_in" for pin in self.all_pins)

    @property
    def is_local_power(self) -> bool:
        return self.node.value("power") == "local"

    @property
    @memoized
    def drawings(self) -> list[tuple[int, int, Node]]:
        """The unit, body style and list of each of its drawings."""
        found = [(0, 0, self.node)]
        for drawing in self.node.children("symbol"):
            numbers = _UNIT_AND_STYLE.search(drawing.atom())
            found.append((int(numbers[1]), int(numbers[2]), drawing) if numbers else (0, 0, drawing))
        return found

    @property
    def unit_count(self) -> int:
        return max(1, *(unit for unit, _, _ in self.drawings))

    @property
    @memoized
    def all_pins(self) -> list[SymbolPin]:
        """Of every unit and body style."""
        if len(_PINS) > _DEFINITIONS_KEPT:
            _PINS.clear()
        content = hashlib.sha256(self.node.to_bytes()).digest()
        return _PINS.get(content) or _PINS.setdefault(
            content,
            [_pin(pin, unit, style) for unit, style, held in self.drawings for pin in held.children("pin")],
        )

    def pins(self, unit: int | None = 1, style: int = 1) -> list[SymbolPin]:
        """Those of one unit, the shared ones included; of all units for None."""
        return [
            pin
            for pin in self.all_pins
            if pin.style in (0, style) and (unit is None or pin.unit in (0, unit))
        ]

    @property
    @memoized
    def _outlines(self) -> list[tuple[int, int, Box]]:
        points = [[p for shape in held.children() for p in _points(shape)] for _, _, held in self.drawings]
        return [
            (u, s, Box.around(some)) for (u, s, _), some in zip(self.drawings, points, strict=True) if some
        ]

    def body(self, unit: int = 1, style: int = 1) -> Box:
        """Around the graphics and the pins' inner ends."""
        points = [
            p for u, s, box in self._outlines if u in (0, unit) and s in (0, style) for p in box.corners
        ]
        points += [pin.root for pin in self.pins(unit, style) if not pin.hidden]
        return Box.around(points or [ORIGIN])

    def box(self, unit: int = 1, style: int = 1) -> Box:
        """Around the body and the visible pins."""
        tips = [pin.at for pin in self.pins(unit, style) if not pin.hidden]
        return Box.around([*self.body(unit, style).corners, *tips])

    @property
    def jumpers(self) -> list[list[str]]:
        """Groups of pin numbers that KiCad 10 takes as joined inside the part."""
        groups = self.node.child("jumper_pin_groups")
        return (
            [re.findall(r'"([^"]*)"', one.to_bytes().decode()) for one in groups.children()] if groups else []
        )


def embedded_definitions(document: Node) -> dict[str, Definition]:
    """Those of a schematic file, by name."""
    listed = document.child("lib_symbols")
    return _by_name(Item(listed)) if listed else {}


@memoized
def _by_name(listed: Item) -> dict[str, Definition]:
    return {held.atom(): Definition(held) for held in listed.node.children("symbol")}


def _pin(held: Node, unit: int, style: int) -> SymbolPin:
    at, angle = read_pose(held.child("at"))
    name, number = ("" if (text := held.value(head)) == "~" else text for head in ("name", "number"))
    length, outward = Item(held).length("length"), direction_at(angle + 180)
    return SymbolPin(number, name, held.atom(), _down(at), outward, length, held.flag("hide"), unit, style)


def _down(point: Point) -> Point:
    return Point(point.x, -point.y)


def _points(shape: Node) -> list[Point]:
    return [*map(_down, graphic_points(shape))]


def graphic_points(shape: Node) -> list[Point]:
    """Enough points to bound a shape of a symbol or a sheet, in its file's own axes."""
    item = Item(shape)
    if shape.head in ("polyline", "bezier"):
        points = [read_point(xy) for pts in shape.children("pts") for xy in pts.children("xy")]
        return bezier_points(points, 8) if shape.head == "bezier" and points else points
    if shape.head == "rectangle":
        return [item.point("start"), item.point("end")]
    if shape.head == "circle":
        return Box.around([item.point("center")]).grown(item.length("radius")).corners
    if shape.head == "arc":
        start, end = item.point("start"), item.point("end")
        return arc_points(start, item.point("mid"), end) if shape.child("mid") else [start, end]
    return []
