"""Adding items to a sheet, in its file's own dialect. Nothing here decides where they go."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from kiwright.base.errors import NotFound
from kiwright.base.units import mm
from kiwright.design.rails import is_ground_name
from kiwright.design.sch.extents import TEXT_SIZE, TextStyle, as_drawn, text_box
from kiwright.design.sch.references import References, split_reference
from kiwright.geometry.plane import Box, Point
from kiwright.kicad.library_parts import load_symbol
from kiwright.kicad.tables import Libraries
from kiwright.model import dialect
from kiwright.model.draft import Draft
from kiwright.model.items import point_node, property_nodes, read_pose, write_angle, write_point
from kiwright.model.schematic import Symbol
from kiwright.model.sheets import Sheet
from kiwright.model.symbol_definition import (
    DOWN,
    LEFT,
    ORIENTATIONS,
    RIGHT,
    UP,
    Definition,
    Placement,
    ahead,
    angle_of,
    embedded_definitions,
)
from kiwright.sexpr import Bare, Node, node

# The order in which KiCad writes a sheet.
_ORDER = (
    *("version", "generator", "generator_version", "uuid", "paper", "title_block", "lib_symbols"),
    *("bus_alias", "rectangle", "circle", "text", "text_box", "junction", "no_connect", "bus_entry"),
    *("wire", "bus", "polyline", "label", "global_label", "hierarchical_label", "symbol", "sheet"),
    *("sheet_instances", "symbol_instances"),
)
POWER_FLAG = "power:PWR_FLAG"
FLAG_TEXT = "PWR_FLAG"


def effects(size: int = TEXT_SIZE, *justify: str, bold: bool = False) -> Node:
    words = [Bare(word) for word in justify if word]
    font = node("font", node("size", mm(size), mm(size)), Bare("bold") if bold else None)
    return node("effects", font, node("justify", *words) if words else None)


def set_justify(holder: Node, across: str, down: str = "") -> None:
    held = holder.child("effects") or holder.add(effects())
    if words := [Bare(word) for word in (across, down) if word]:
        held.set("justify", *words, after=["font"])
    else:
        held.remove("justify")


def place_field(
    symbol: Symbol, name: str, at: Point, across: str = "", down: str = "", vertical: bool = False
) -> None:
    """Put a field where `text_box` with the same arguments says, however the symbol is turned."""
    field, placement = property_nodes(symbol.node)[name], Placement.of(symbol.node)
    stored = vertical != (placement.angle % 180 == 90)
    position = field.child("at") or field.add(point_node("at", at, 0))
    write_point(position, at)
    write_angle(position, 90 * stored)
    set_justify(field, *as_drawn(placement, stored, across, down)[1:])


def set_placement(symbol: Node, placement: Placement) -> None:
    """Of the symbol alone: its fields stay where they are."""
    position = symbol.child("at") or symbol.add(point_node("at", placement.at, 0))
    write_point(position, placement.at)
    write_angle(position, placement.angle)
    if placement.mirror:
        symbol.set("mirror", Bare(placement.mirror), after=["at"])
    else:
        symbol.remove("mirror")


def point_label(label: Node, at: Point, direction: Point) -> None:
    """Anchor a label, and make it run in this direction."""
    position = label.child("at")
    assert position
    write_point(position, at)
    write_angle(position, angle_of(direction))
    set_justify(label, "left" if direction in (RIGHT, UP) else "right", "bottom" * (label.head == "label"))


def power_direction(definition: Definition) -> Point:
    """The way in which an unturned power symbol extends from its pin."""
    center, pins = definition.body().center, definition.pins()
    x, y = center.minus(pins[0].at) if pins else center
    return (RIGHT if x > 0 else LEFT) if abs(x) > abs(y) else DOWN if y > 0 else UP


def power_placement(definition: Definition, at: Point, direction: Point | None = None) -> Placement:
    """With its pin at `at`."""
    natural, pins = power_direction(definition), definition.pins()
    turned = next(one for one in ORIENTATIONS if one.turn(natural) == (direction or natural))
    return turned._replace(at=at.minus(turned.turn(pins[0].at)) if pins else at)


def power_text(definition: Definition, placement: Placement) -> tuple[Point, str]:
    """The anchor and justification of a power symbol's name: upright, just beyond its tip."""
    body, direction = placement.box(definition.body()), placement.turn(power_direction(definition))
    if direction in (UP, DOWN):
        return ahead(
            Point(body.center.x, body.top if direction == UP else body.bottom), direction, TEXT_SIZE
        ), ""
    tip = Point(body.right if direction == RIGHT else body.left, body.center.y)
    return ahead(tip, direction, TEXT_SIZE // 3), "left" if direction == RIGHT else "right"


def power_boxes(definition: Definition, name: str, at: Point, direction: Point | None = None) -> list[Box]:
    """The room that `add_power` would take: the symbol, then its name."""
    placement = power_placement(definition, at, direction)
    return [placement.box(definition.box()), text_box(name, *power_text(definition, placement))]


class SheetWriter:
    """For one step's edits of one sheet. What is added shows in every use of the sheet's file."""

    def __init__(self, draft: Draft, sheet: Sheet, libraries: Libraries) -> None:
        self.draft, self.sheet, self.libraries = draft, sheet, libraries
        self.document = sheet.document
        self.version = dialect.stamp(self.document)
        self._loaded: dict[str, Definition] = {}
        self._in_other_uses: dict[tuple[str, str], str] = {}

    @cached_property
    def uses(self) -> list[Sheet]:
        return [one for one in self.draft.schematic.sheets if one.file == self.sheet.file]

    @cached_property
    def references(self) -> References:
        """Reserve here the references that are yet to be placed, so that no other use takes them."""
        return References(unit.ref for unit in self.draft.schematic.units)

    def new_id(self) -> Node:
        made = self.draft.new_id()
        return node("uuid", made if self.version >= dialect.SCH_BOOLEANS else Bare(made))

    def add(self, item: Node) -> Node:
        """In its place among the other kinds."""
        return self.document.add(
            item, after=_ORDER[: _ORDER.index(item.head) + 1] if item.head in _ORDER else _ORDER[:-2]
        )

    # Symbols

    def definition(self, lib_id: str) -> Definition:
        """The sheet's own copy where it has one, else the library's. It is embedded when first placed."""
        if found := embedded_definitions(self.document).get(lib_id) or self._loaded.get(lib_id):
            return found
        loaded = Definition(load_symbol(self.libraries, lib_id, self.version))
        return self._loaded.setdefault(lib_id, embedded_definitions(self.document).get(loaded.name, loaded))

    def power_definition(self, name: str) -> Definition:
        """A power symbol for any rail: the one that the sheet uses for it, KiCad's, or one of that look."""
        if found := self._loaded.get(f"rail {name}"):
            return found
        embedded = embedded_definitions(self.document)
        for symbol in map(Symbol, self.document.children("symbol")):
            used = embedded.get(symbol.definition_name)
            if used and used.names_a_net and not used.is_local_power and rail_name(symbol, used) == name:
                return self._loaded.setdefault(f"rail {name}", used)
        try:
            found = self.definition(f"power:{name}")
        except NotFound:
            found = None
        if not (found and found.names_a_net):
            found = self.definition(
                "power:GND" if is_ground_name(name) else "power:VEE" if name[0] == "-" else "power:VCC"
            )
        if self.version < dialect.SCH_POWER_NAMED_BY_VALUE and found.all_pins[0].name != name:
            found = _with_pin_name(found, name)
        return self._loaded.setdefault(f"rail {name}", found)

    def embed(self, definition: Definition) -> Definition:
        """Returns the sheet's copy, which is the one that it had if the name was there."""
        if found := embedded_definitions(self.document).get(definition.name):
            return found
        listed = self.document.child("lib_symbols") or self.add(node("lib_symbols"))
        later = next((one for one in listed.children() if one.atom() > definition.name), None)
        copy = definition.node.copy()
        return Definition(listed.add_before(later, copy) if later else listed.add(copy))

    def add_symbol(
        self,
        definition: Definition,
        placement: Placement,
        ref: str | None = None,
        unit: int = 1,
        fields: Mapping[str, str] | None = None,
    ) -> Symbol:
        """`ref` is for this use of the sheet; other uses get free ones. Fields stand as in the library."""
        definition = self.embed(definition)
        ref = self.references.reserve(ref) if ref else self.references.next(definition.prefix)
        texts = {name: text for name, text in definition.fields.items() if not name.startswith("ki_")}
        texts = {"Reference": "", "Value": "", "Footprint": "", "Datasheet": ""} | texts
        texts |= {**(fields or {}), "Reference": ref}
        models, held = property_nodes(definition.node), definition.node
        is_alias = ":" not in definition.name
        made = node(
            "symbol",
            node("lib_name", definition.name) if is_alias else None,
            node("lib_id", self._lib_id_of(definition.name) if is_alias else definition.name),
            point_node("at", placement.at, placement.angle),
            node("mirror", Bare(placement.mirror)) if placement.mirror else None,
            node("unit", unit),
            node("exclude_from_sim", held.flag("exclude_from_sim"))
            if self.version >= dialect.SCH_EXCLUDE_FROM_SIM
            else None,
            node("in_bom", held.flag("in_bom", True)),
            node("on_board", held.flag("on_board", True)),
            node("dnp", False) if self.version >= dialect.SCH_DNP else None,
            self.new_id(),
            *(
                self._field(index, name, text, models.get(name), placement)
                for index, (name, text) in enumerate(texts.items())
            ),
            *self.pin_nodes(definition),
        )
        symbol = Symbol(made)
        for use in self.uses:
            self.add_instance(symbol, use, self._reference_in(use, ref), unit)
        self.add(made)
        return symbol

    def pin_nodes(self, definition: Definition) -> list[Node]:
        numbers = dict.fromkeys(pin.number for pin in definition.all_pins)
        return [node("pin", number, self.new_id()) for number in numbers]

    def add_instance(self, symbol: Symbol, use: Sheet, ref: str, unit: int) -> None:
        """Give a symbol its reference in one use of its sheet."""
        entry = [node("reference", ref), node("unit", unit)]
        if self.version >= dialect.SCH_INSTANCES_IN_SYMBOLS:
            self.project_entry(symbol.node).add(node("path", use.path, *entry))
            return
        root = use.lineage[0].document
        texts = {name: field.atom(1) for name, field in property_nodes(symbol.node).items()}
        entry += [node("value", texts.get("Value", "")), node("footprint", texts.get("Footprint", ""))]
        table = root.child("symbol_instances") or root.add(node("symbol_instances"))
        table.add(node("path", f"{use.path_below_root}/{symbol.id}", *entry))

    def project_entry(self, owner: Node) -> Node:
        """The list that holds a symbol's or a sheet's instances in this project."""
        listed, name = owner.child("instances") or owner.add(node("instances")), self.draft.project.name
        known = (one for one in listed.children("project") if one.atom() == name)
        return next(known, None) or listed.add(node("project", name))

    def add_power(self, name: str, at: Point, direction: Point | None = None) -> Symbol:
        """`direction` is the way in which it extends from `at`: by default up, or down for a ground."""
        return self._add_marker(self.power_definition(name), name, at, direction)

    def add_power_flag(self, at: Point, direction: Point | None = None) -> Symbol:
        return self._add_marker(self.definition(POWER_FLAG), FLAG_TEXT, at, direction)

    def _add_marker(self, definition: Definition, name: str, at: Point, direction: Point | None) -> Symbol:
        placement = power_placement(definition, at, direction)
        symbol = self.add_symbol(definition, placement, fields={"Value": name})
        place_field(symbol, "Value", *power_text(definition, placement))
        return symbol

    def _lib_id_of(self, alias: str) -> str:
        symbols = map(Symbol, self.document.children("symbol"))
        return next((one.lib_id for one in symbols if one.definition_name == alias), alias)

    def _reference_in(self, use: Sheet, ref: str) -> str:
        if use.path == self.sheet.path:
            return ref
        if (use.path, ref) not in self._in_other_uses:
            # A further unit of a part belongs, in each use, to that use's part.
            symbols = map(Symbol, self.document.children("symbol"))
            entries = (
                one.instances for one in symbols if {use.path, self.sheet.path} <= one.instances.keys()
            )
            twins = (one[use.path] for one in entries if one[self.sheet.path].value("reference") == ref)
            twin = next(twins, None)
            self._in_other_uses[use.path, ref] = (
                twin.value("reference") if twin else self.references.next(split_reference(ref)[0])
            )
        return self._in_other_uses[use.path, ref]

    def _field(self, index: int, name: str, text: str, model: Node | None, placement: Placement) -> Node:
        style = TextStyle.of(model) if model else TextStyle(hidden=name not in ("Reference", "Value"))
        at, angle = read_pose(model.child("at") if model else None)
        field = node(
            "property",
            name,
            text,
            node("id", index) if self.version < dialect.SCH_NO_FIELD_IDS else None,
            point_node("at", placement.to_sheet(Point(at.x, -at.y)), round(angle) % 180),
            effects(style.size, style.across, style.down),
        )
        if style.hidden or (name not in ("Reference", "Value") and not text):
            dialect.hide_schematic_field(field, self.version)
        return field

    # Connections

    def add_wire(self, points: Sequence[Point], kind: str = "wire") -> list[Node]:
        """One segment between each two points. `kind` may be "bus"."""
        return [
            self.add(
                node(kind, node("pts", point_node("xy", a), point_node("xy", b)), stroke(), self.new_id())
            )
            for a, b in pairwise(points)
            if a != b
        ]

    def add_junction(self, at: Point) -> Node:
        looks = node("diameter", 0), node("color", 0, 0, 0, 0)
        return self.add(node("junction", point_node("at", at), *looks, self.new_id()))

    def add_no_connect(self, at: Point) -> Node:
        return self.add(node("no_connect", point_node("at", at), self.new_id()))

    def add_bus_entry(self, start: Point, end: Point) -> Node:
        size = point_node("size", end.minus(start))
        return self.add(node("bus_entry", point_node("at", start), size, stroke(), self.new_id()))

    def add_label(
        self, text: str, at: Point, direction: Point = RIGHT, kind: str = "label", shape: str = "passive"
    ) -> Node:
        """`kind` is one of `LABELS`, and `direction` the way in which the text runs from `at`."""
        shaped = node("shape", Bare(shape)) if kind != "label" else None
        label = node(kind, stored_name(text), shaped, point_node("at", at, 0), effects(), self.new_id())
        point_label(label, at, direction)
        return self.add(label)

    def add_text(self, text: str, at: Point, size: int = TEXT_SIZE, vertical: bool = False) -> Node:
        """`at` is its top left corner."""
        position = point_node("at", at, 90 * vertical)
        return self.add(node("text", text, position, effects(size, "left", "top"), self.new_id()))

    def remove(self, items: Iterable[Node]) -> None:
        self.document.remove(*items)


def stroke(kind: str = "default") -> Node:
    return node("stroke", node("width", 0), node("type", Bare(kind)))


def stored_name(net: str) -> str:
    """A slash in a label would be read as a sheet path."""
    return net.replace("/", "{slash}")


def rail_name(symbol: Symbol, definition: Definition) -> str:
    """The net that a power symbol names: its value or, before KiCad 8, its pin's name."""
    assert symbol.node.parent
    by_value = dialect.stamp(symbol.node.parent) >= dialect.SCH_POWER_NAMED_BY_VALUE
    return symbol.fields.get("Value", "") if by_value else definition.all_pins[0].name


def _with_pin_name(definition: Definition, name: str) -> Definition:
    copy, item = definition.node.copy(), "".join("_" if char in ':/\\"<> ' else char for char in name)
    copy.set_atom(0, f"power:{item}")
    for unit, style, drawing in Definition(copy).drawings[1:]:
        drawing.set_atom(0, f"{item}_{unit}_{style}")
        for pin in drawing.children("pin"):
            pin.set("name", name)
    property_nodes(copy)["Value"].set_atom(1, name)
    return Definition(copy)
