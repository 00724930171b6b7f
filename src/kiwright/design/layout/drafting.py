"""Between a sheet and the layout: symbols as pieces, and the finished drawing as items of the sheet."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise

from kiwright.base.units import mm
from kiwright.design.layout.circuit import Mark, MarkKind, Net, Piece, Placed, Terminal, Text
from kiwright.design.layout.engine import Layout, Section, lay_out
from kiwright.design.sch.extents import TextStyle, page_box
from kiwright.design.sch.sheet_writer import FLAG_TEXT, POWER_FLAG, SheetWriter, place_field, power_boxes
from kiwright.design.sch.space import Space
from kiwright.design.sch.wiring import is_bus_name, sheet_map, unit_letter
from kiwright.geometry.plane import ORIGIN, Box, Point
from kiwright.model import dialect
from kiwright.model.items import property_nodes
from kiwright.model.schematic import Symbol
from kiwright.model.symbol_definition import Definition, SymbolPin
from kiwright.sexpr import Node

_P_TYPE = re.compile(r"PNP|P[- ]?(MOS|CHANNEL|JFET)", re.IGNORECASE)


def new_net(writer: SheetWriter, text: str, kind: MarkKind, named: bool = True) -> Net:
    boxes = partial(power_boxes, writer.power_definition(text), text, ORIGIN) if kind == "power" else None
    return Net(text, kind, named, boxes)


def symbol_piece(
    definition: Definition, ref: str, unit: int, fields: Mapping[str, str], styled: Node, style: int = 1
) -> Piece:
    """`styled` is the symbol or the definition whose fields say what shows, and at what size."""
    shown = {**fields, "Reference": ref + unit_letter(unit) * (definition.unit_count > 1)}
    styles = {name: TextStyle.of(held) for name, held in property_nodes(styled).items()}
    texts = [
        Text(name, shown[name], one.size)
        for name, one in styles.items()
        if shown.get(name) and not one.hidden and not name.startswith("ki_")
    ]
    pins = definition.pins(unit, style)
    numbers = definition.node.child("pin_numbers")
    piece = Piece(ref, unit, fields.get("Value", ""), definition.body(unit, style), pins, texts)
    piece.shows_numbers = not (numbers and numbers.flag("hide"))
    told = (definition.name, *(definition.fields.get(one, "") for one in ("ki_keywords", "Description")))
    piece.is_p_type = piece.prefix == "Q" and _P_TYPE.search(" ".join(told)) is not None
    names = definition.node.child("pin_names")
    piece.names_outside = bool(
        names and not names.flag("hide") and not names.value("offset").strip("0.") and names.child("offset")
    )
    return piece


def flag_piece(writer: SheetWriter, net: Net, alias: str = "") -> Piece:
    """With an alias it is that rail's power symbol, which ties the two together."""
    definition = writer.power_definition(alias) if alias else writer.definition(POWER_FLAG)
    fields = definition.fields | {"Value": alias or FLAG_TEXT}
    piece = symbol_piece(definition, "#FLG", 1, fields, definition.node)
    # Its pin has no length, and points into the flag.
    piece.pins = [
        pin._replace(direction=ORIGIN._replace(y=1 if piece.body.center.y < 0 else -1)) for pin in piece.pins
    ]
    Terminal(piece, piece.pins, net)
    return piece


def stacks(pins: list[SymbolPin]) -> list[list[SymbolPin]]:
    """The pins at each place. KiCad joins those of the no-connect type to nothing."""
    by_place: dict[Point, list[SymbolPin]] = {}
    for pin in pins:
        if pin.type != "no_connect":
            by_place.setdefault(pin.at, []).append(pin)
    return list(by_place.values())


def add_terminals(piece: Piece, net_of: Callable[[list[SymbolPin]], Net | None]) -> None:
    for stack in stacks(piece.pins):
        net = net_of(stack)
        needs_no_wire = (
            net
            and all(pin.hidden for pin in stack)
            and any(pin.is_implicit_power and pin.name == net.name for pin in stack)
        )
        if net and not needs_no_wire:
            Terminal(piece, stack, net)


def take_hidden_rails(piece: Piece) -> list[tuple[Net, str]]:
    """The net and the name of each hidden power pin. It needs a tie, as a wire would end on nothing seen."""
    hidden = [one for one in piece.terminals if one.pin.is_implicit_power]
    for terminal in hidden:
        piece.terminals.remove(terminal)
        terminal.net.terminals.remove(terminal)
    return [(one.net, one.pin.name) for one in hidden]


def lay_out_on(writer: SheetWriter, sections: list[Section]) -> Layout:
    """In the sheet's free space. The paper grows where it has to."""
    space = Space(sheet_map(writer.sheet))
    edges = [Box.around(pair) for box in space.frames for pair in pairwise([*box.corners, box.corners[0]])]
    layout = lay_out(sections, space.items + edges, page_box(writer.document))
    if layout.paper:
        size = (mm(layout.page.right), mm(layout.page.bottom)) if layout.paper == "User" else ()
        writer.document.set("paper", layout.paper, *size, after=["version", "generator", "uuid"])
    return layout


def place_fields(symbol: Symbol, placed: Placed) -> None:
    for name, at, across in placed.fields:
        place_field(symbol, name, at.plus(placed.placement.at), across)


def write_flag(writer: SheetWriter, placed: Placed) -> None:
    text = placed.piece.value
    definition = writer.definition(POWER_FLAG) if text == FLAG_TEXT else writer.power_definition(text)
    symbol = writer.add_symbol(definition, placed.placement, fields={"Value": text})
    place_fields(symbol, placed)
    if not placed.fields:
        dialect.hide_schematic_field(property_nodes(symbol.node)["Value"], writer.version)


def write_connections(writer: SheetWriter, layout: Layout) -> None:
    drawing = layout.drawing
    for at in drawing.junctions:
        writer.add_junction(at)
    for net, start, end in drawing.wires:
        writer.add_wire([start, end], "bus" if is_bus_name(net.name) else "wire")
    for mark in drawing.marks:
        write_mark(writer, mark)


def write_mark(writer: SheetWriter, mark: Mark) -> None:
    net = mark.net
    if net.kind == "power":
        writer.add_power(net.name, mark.at, mark.direction)
    else:
        writer.add_label(net.name, mark.at, mark.direction, net.kind, net.shape)
