"""What touches what on one sheet. This decides where to draw; only KiCad's netlist says what is a net."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from kiwright.base.memo import Memo
from kiwright.design.sch.extents import LABELS, field_box, label_direction
from kiwright.design.sch.sheet_writer import power_direction, rail_name
from kiwright.geometry.plane import Box, Point
from kiwright.model.items import Item, plain_net_name, property_nodes, read_point
from kiwright.model.schematic import Symbol
from kiwright.model.sheets import Sheet, SheetSymbol
from kiwright.model.symbol_definition import (
    RIGHT,
    Definition,
    Placement,
    SymbolPin,
    direction_at,
    embedded_definitions,
)
from kiwright.sexpr import Node, memoized

_T = TypeVar("_T")
_BUS_NAME = re.compile(r"\[\d+\.\.\d+\]|(?<![~_^$])\{")


class Key(NamedTuple):
    """A pin or a net's name, in one use of a sheet. Unlike REF.PIN it survives annotation."""

    # The sheet's path; empty for a global name.
    path: str
    # The symbol's id; empty for a name.
    symbol: str
    # The pin's number, or the name.
    text: str


def name_key(sheet: Sheet | None, text: str) -> Key:
    """A global name for None."""
    return Key(sheet.path if sheet else "", "", text)


def is_bus_name(text: str) -> bool:
    return _BUS_NAME.search(text) is not None


class Terminal(NamedTuple):
    """A pin of a part or of a sheet. A sheet pin's key is the name of its label inside the sheet."""

    owner: Node
    key: Key
    at: Point
    # The way in which a wire leaves it.
    direction: Point
    # The reference, or the sheet's name.
    owner_name: str
    pin: SymbolPin | None = None

    def __str__(self) -> str:
        return f"{self.owner_name}.{self.key.text}"


class Tag(NamedTuple):
    """What sits on a connection to say something about it."""

    node: Node
    # One of LABELS, "power", "flag" or "no_connect".
    kind: str
    # The net that it names, if any.
    text: str
    at: Point
    direction: Point
    is_global: bool = False


class Wire(NamedTuple):
    node: Node
    a: Point
    b: Point

    def passes(self, point: Point) -> bool:
        """Its ends included."""
        (ax, ay), (bx, by), (x, y) = self.a, self.b, point
        between = min(ax, bx) <= x <= max(ax, bx) and min(ay, by) <= y <= max(ay, by)
        return between and (bx - ax) * (y - ay) == (by - ay) * (x - ax)


class Placed:
    """A symbol as it stands in one use of its sheet."""

    def __init__(self, symbol: Symbol, definition: Definition | None, path: str, ref: str, unit: int) -> None:
        self.symbol, self.definition, self.ref, self.unit = symbol, definition, ref, unit
        self.placement = Placement.of(symbol.node)
        self.style = symbol.body_style
        self.local_pins = definition.pins(unit, self.style) if definition else []
        self.pins = [pin.placed(self.placement) for pin in self.local_pins]
        self.terminals: list[Terminal] = []
        self.tag: Tag | None = None
        if definition and definition.is_power and self.pins:
            text = plain_net_name(rail_name(symbol, definition)) if definition.names_a_net else ""
            is_global = bool(text) and not definition.is_local_power
            direction = self.placement.turn(power_direction(definition))
            self.tag = Tag(
                symbol.node, "power" if text else "flag", text, self.pins[0].at, direction, is_global
            )
        else:
            self.terminals = [
                Terminal(symbol.node, Key(path, symbol.id, pin.number), pin.at, pin.direction, ref, pin)
                for pin in self.pins
            ]

    @cached_property
    def body(self) -> Box:
        local = self.definition.body(self.unit, self.style) if self.definition else Box(0, 0, 0, 0)
        return self.placement.box(local)

    @cached_property
    def box(self) -> Box:
        """With its pins."""
        return Box.around([*self.body.corners, *(pin.at for pin in self.pins if not pin.hidden)])

    @property
    def shown_ref(self) -> str:
        several = self.definition and self.definition.unit_count > 1
        return self.ref + unit_letter(self.unit) if several else self.ref

    @cached_property
    def field_boxes(self) -> dict[str, Box]:
        boxes = {
            name: field_box(held, self.placement, self.shown_ref if name == "Reference" else None)
            for name, held in property_nodes(self.symbol.node).items()
        }
        return {name: box for name, box in boxes.items() if box}


def unit_letter(unit: int) -> str:
    return (unit_letter((unit - 1) // 26) if unit > 26 else "") + chr(65 + (unit - 1) % 26)


@dataclass(eq=False)
class Island:
    """All that is joined by wires and by touch."""

    points: set[Point] = field(default_factory=set)
    wires: list[Wire] = field(default_factory=list)
    terminals: list[Terminal] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)
    junctions: list[Node] = field(default_factory=list)
    # Where bus entries touch it.
    entries: list[Point] = field(default_factory=list)

    @property
    def names(self) -> list[Tag]:
        return [tag for tag in self.tags if tag.text]

    @property
    def anchor(self) -> Point:
        """One of its points: a pin, if it has any."""
        return self.terminals[0].at if self.terminals else min(self.points)

    def leads_beyond(self, terminal: Terminal) -> bool:
        """Whether it gives this pin a name, or another pin that is not merely stacked on it."""
        others = (one for one in self.terminals if (one.owner, one.at) != (terminal.owner, terminal.at))
        return bool(self.names or self.entries or any(others))

    @property
    def is_bus(self) -> bool:
        texts = [tag.text for tag in self.tags] + [one.key.text for one in self.terminals if not one.pin]
        return any(wire.node.head == "bus" for wire in self.wires) or any(map(is_bus_name, texts))

    @property
    def nodes(self) -> list[Node]:
        """All but the owners of its pins."""
        return [*(wire.node for wire in self.wires), *(tag.node for tag in self.tags), *self.junctions]


class SheetMap:
    """A snapshot: get a new one from `sheet_map` after any edit."""

    def __init__(self, sheet: Sheet) -> None:
        self.path, self.document = sheet.path, sheet.document
        self.symbols: dict[Node, Placed] = {}
        self.terminals: list[Terminal] = []
        self.tags: list[Tag] = []
        self.wires: list[Wire] = []
        self.junctions: dict[Point, Node] = {}
        self.entries: dict[Point, Node] = {}
        definitions = embedded_definitions(self.document)
        for held in self.document.children():
            self._read(held, definitions)
        self.terminals_at: dict[Point, list[Terminal]] = {}
        self.tags_at: dict[Point, list[Tag]] = {}
        for terminal in self.terminals:
            self.terminals_at.setdefault(terminal.at, []).append(terminal)
        for tag in self.tags:
            self.tags_at.setdefault(tag.at, []).append(tag)
        self._wires_by_line: dict[object, list[Wire]] = defaultdict(list)
        for wire in self.wires:
            self._wires_by_line[_line(wire)].append(wire)
        self._islands: dict[Point, Island] = {}
        self._derived = Memo()

    def derive(self, how: "Callable[[SheetMap], Iterator[_T]]") -> list[_T]:
        """What `how` finds, computed once for this snapshot. Never change it."""
        return self._derived.once(how, lambda: list(how(self)))

    def _read(self, held: Node, definitions: dict[str, Definition]) -> None:
        head = held.head
        if head in ("wire", "bus"):
            self.wires.append(_wire(Item(held)))
        elif head == "symbol":
            placed = self.symbols[held] = _placed(held, definitions, self.path)
            self.terminals += placed.terminals
            if placed.tag:
                self.tags.append(placed.tag)
        elif head in LABELS or head == "no_connect":
            self.tags.append(tag_of(Item(held)))
        elif head == "junction":
            self.junctions[_ends(Item(held))[0]] = held
        elif head == "bus_entry":
            self.entries |= dict.fromkeys(_ends(Item(held)), held)
        elif head == "sheet":
            box = SheetSymbol(held)
            for name, at, direction in sheet_pins(box):
                self.terminals.append(
                    Terminal(held, Key(f"{self.path}/{box.id}", "", name), at, direction, box.name)
                )

    @cached_property
    def by_key(self) -> dict[Key, Terminal]:
        return {terminal.key: terminal for terminal in reversed(self.terminals)}

    @cached_property
    def named(self) -> dict[str, list[Tag]]:
        by_text: dict[str, list[Tag]] = {}
        for tag in self.tags:
            if tag.text:
                by_text.setdefault(tag.text, []).append(tag)
        return by_text

    @cached_property
    def points(self) -> set[Point]:
        """Every place where something connects."""
        ends = (end for wire in self.wires for end in (wire.a, wire.b))
        return {*self.terminals_at, *self.tags_at, *self.junctions, *self.entries, *ends}

    @cached_property
    def _points_by_line(self) -> dict[object, list[Point]]:
        lines: dict[object, list[Point]] = defaultdict(list)
        for point in self.points:
            lines["x", point.x].append(point)
            lines["y", point.y].append(point)
        return lines

    def points_on(self, wire: Wire) -> list[Point]:
        """In order from `a`, whether they connect to it or not."""
        line = _line(wire)
        near: Collection[Point] = self._points_by_line.get(line, []) if line else self.points
        return sorted(filter(wire.passes, near), reverse=wire.a > wire.b)

    def wires_at(self, point: Point) -> list[Wire]:
        """Those that end at a point or pass over it."""
        lines = (("x", point.x), ("y", point.y), None)
        return [wire for line in lines for wire in self._wires_by_line.get(line, ()) if wire.passes(point)]

    def connects(self, wire: Wire, point: Point) -> bool:
        """Between its ends a wire takes only a junction, a label or a bus entry."""
        return (
            point in (wire.a, wire.b)
            or point in self.junctions
            or (point in self.entries and wire.node.head == "bus")
            or any(tag.kind in LABELS for tag in self.tags_at.get(point, ()))
        )

    def island(self, start: Point) -> Island:
        if start in self._islands:
            return self._islands[start]
        island, pending, seen = Island({start}), [start], set()
        for point in pending:
            self._islands[point] = island
            island.terminals += self.terminals_at.get(point, ())
            island.tags += self.tags_at.get(point, ())
            island.junctions += [self.junctions[point]] if point in self.junctions else []
            island.entries += [point] if point in self.entries else []
            for wire in self.wires_at(point):
                if wire.node not in seen and self.connects(wire, point):
                    seen.add(wire.node)
                    island.wires.append(wire)
                    reached = [
                        p for p in self.points_on(wire) if p not in island.points and self.connects(wire, p)
                    ]
                    island.points.update(reached)
                    pending += reached
        return island

    def islands(self) -> list[Island]:
        return list(dict.fromkeys(map(self.island, sorted(self.points))))

    def net(self, start: Point) -> list[Island]:
        """The island at a point, then those that share a name with it on this sheet."""
        found, names = {self.island(start): None}, set()
        pending = list(found)
        for island in pending:
            for tag in island.names:
                if tag.text not in names:
                    names.add(tag.text)
                    others = dict.fromkeys(self.island(one.at) for one in self.named[tag.text])
                    pending += [one for one in others if one not in found]
                    found |= others
        return pending

    def keys(self, islands: list[Island]) -> Iterator[Key]:
        for island in islands:
            yield from (terminal.key for terminal in island.terminals)
            for tag in island.names:
                yield Key(self.path, "", tag.text)
                if tag.is_global:
                    yield Key("", "", tag.text)

    def find(self, key: Key) -> Point | None:
        """Where a pin, a sheet pin or a name is on this sheet."""
        if terminal := self.by_key.get(key):
            return terminal.at
        tags = self.named.get(key.text, []) if not key.symbol and key.path in ("", self.path) else []
        return next((tag.at for tag in tags if key.path or tag.is_global), None)


def sheet_map(sheet: Sheet) -> SheetMap:
    document = sheet.document
    if document.memo is None:
        document.memo = {}
    found: SheetMap | None = document.memo.get((SheetMap, sheet.path))
    if found is None:
        found = document.memo[SheetMap, sheet.path] = SheetMap(sheet)
    return found


def _placed(held: Node, definitions: dict[str, Definition], path: str) -> Placed:
    known: Placed | None = held.memo.get((Placed, path)) if held.memo else None
    symbol = Symbol(held)
    definition = definitions.get(symbol.definition_name)
    if known and (known.definition and known.definition.node) is (definition and definition.node):
        return known
    instance = symbol.instances.get(path)
    unit = (instance.value("unit") if instance else "") or held.value("unit")
    ref = instance.value("reference") if instance else symbol.fields.get("Reference", "?")
    assert held.memo is not None
    made = held.memo[Placed, path] = Placed(
        symbol, definition, path, ref, int(unit) if unit.isdecimal() else 1
    )
    return made


@memoized
def _wire(item: Item) -> Wire:
    a, *_, b = [read_point(xy) for xy in item.node.walk("xy")]
    return Wire(item.node, a, b)


@memoized
def tag_of(item: Item) -> Tag:
    held = item.node
    if held.head == "no_connect":
        return Tag(held, held.head, "", item.pose.at, RIGHT)
    text = plain_net_name(held.atom())
    return Tag(held, held.head, text, item.pose.at, label_direction(held), held.head == "global_label")


@memoized
def _ends(item: Item) -> list[Point]:
    return [item.pose.at, item.pose.at.plus(item.point("size"))]


@memoized
def sheet_pins(box: SheetSymbol) -> list[tuple[str, Point, Point]]:
    pins = map(Item, box.node.children("pin"))
    return [(plain_net_name(pin.node.atom()), pin.pose.at, direction_at(pin.pose.angle)) for pin in pins]


def _line(wire: Wire) -> tuple[str, int] | None:
    return ("x", wire.a.x) if wire.a.x == wire.b.x else ("y", wire.a.y) if wire.a.y == wire.b.y else None
