"""What a symbol or a footprint holds, and whether the two fit."""

import re
from collections.abc import Callable, Iterable

from kiwright.base.jsonio import Json, present
from kiwright.base.text import matcher, natural_key
from kiwright.base.units import mm, tidy
from kiwright.geometry.plane import Box
from kiwright.kicad.library_index import Entry
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.shapes import FOOTPRINT_SHAPES, shape_points
from kiwright.model.symbol_definition import Definition, SymbolPin
from kiwright.sexpr import Node

# The names that replies and arguments give to a symbol's built-in fields.
SYMBOL_FIELDS = {
    "Reference": "reference",
    "Footprint": "footprint",
    "Datasheet": "datasheet",
    "Description": "description",
    "ki_keywords": "keywords",
    "ki_fp_filters": "footprint_filters",
}


def symbol_facts(symbol: Definition) -> Json:
    fields = {name: text for name, text in symbol.fields.items() if text}
    known = {key: fields.pop(name) for name, key in SYMBOL_FIELDS.items() if name in fields}
    others = {name: text for name, text in fields.items() if name != "Value" and not name.startswith("ki_")}
    units = symbol.unit_count if symbol.unit_count > 1 else None
    return {"symbol": symbol.name, **known} | present(units=units, power=symbol.is_power, fields=others)


def distinct_pins(symbol: Definition) -> list[SymbolPin]:
    return sorted(symbol.pins(None), key=lambda pin: natural_key(pin.number))


def pin_functions(symbol: Definition) -> dict[str, list[str]]:
    """The alternate functions of each pin that has any."""
    pins = (pin for _, _, drawing in symbol.drawings for pin in drawing.children("pin"))
    return {pin.value("number"): [one.atom() for one in pin.children("alternate")] for pin in pins}


def footprint_facts(footprint: Footprint, has_model: Callable[[str], bool]) -> Json:
    held, box = footprint.node, footprint.box
    models = [model.atom() for model in held.children("model")]
    return {"footprint": footprint.lib_id, "size": [mm(box.width, 3), mm(box.height, 3)]} | present(
        description=held.value("descr"),
        attributes=footprint.attributes,
        no_courtyard=not footprint.drawn_on("F.CrtYd", "B.CrtYd"),
        models=models,
        models_missing=not all(map(has_model, models)),
    )


def pad_row(pad: Pad) -> Json:
    drill = pad.drill
    usual = {"smd": {"F.Cu", "F.Mask", "F.Paste"}}.get(pad.type, {"*.Cu", "*.Mask"})
    return {"number": pad.number, "at": pad.position.in_mm(), "size": pad.size.in_mm()} | present(
        shape=pad.shape,
        type=pad.type if pad.type != "smd" else None,
        angle=tidy(pad.pose.angle) or None,
        drill=drill and (mm(drill.x) if drill.x == drill.y else drill.in_mm()),
        layers=pad.layers if set(pad.layers) != usual else None,
    )


def graphics_of(footprint: Node) -> list[Node]:
    """In the order that gives each its index."""
    return [
        held
        for held in footprint.children(*FOOTPRINT_SHAPES, "fp_text")
        if held.head != "fp_text" or held.atom() == "user"
    ]


def graphic_row(index: int, held: Node) -> Json:
    row: Json = {"index": index, "kind": held.head.removeprefix("fp_"), "layer": held.value("layer")}
    if held.head == "fp_text":
        return row | {"text": held.atom(1)}
    return row | {"box": [mm(edge, 3) for edge in Box.around(shape_points(held))]}


def pin_numbers(symbol: Definition) -> set[str]:
    return {number for pin in symbol.all_pins for number in pin.numbers if number}


def needed_pads(symbol: Definition) -> set[str]:
    """The numbers of the pins that can be connected."""
    return {number for pin in symbol.all_pins if pin.type != "no_connect" for number in pin.numbers if number}


def compare_pins(symbol: Definition, footprint: Footprint) -> Json:
    """A pin without a pad cannot be connected. A pad without a pin is only left open."""
    pads = {pad.number for pad in footprint.pads if pad.number and pad.type != "np_thru_hole"}
    fits = footprint_filter(symbol)
    library, _, name = footprint.lib_id.partition(":")
    return {"fits": needed_pads(symbol) <= pads} | present(
        pins_without_pad=_in_order(pin_numbers(symbol) - pads),
        pads_without_pin=_in_order(pads - pin_numbers(symbol)),
        outside_symbol_filters=bool(fits and not fits(Entry(library, name))),
    )


def footprint_filter(symbol: Definition) -> Callable[[Entry], bool] | None:
    """As in KiCad, a filter with a colon is about the library as well."""
    patterns = re.split(r"\s+", symbol.fields.get("ki_fp_filters", "").strip())
    by_id, by_name = (matcher([one for one in patterns if (":" in one) is colon]) for colon in (True, False))
    return (lambda entry: by_name(entry.name) or by_id(entry.lib_id)) if any(patterns) else None


def _in_order(numbers: Iterable[str]) -> list[str]:
    return sorted(numbers, key=natural_key)
