"""Finding the parts, pins and nets that a call names."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from kiwright.base.errors import InvalidArgument, KiwrightError, NotFound, choose
from kiwright.base.text import is_pattern, matcher
from kiwright.design.sch.wiring import Placed, Terminal, sheet_map, unit_letter
from kiwright.model.nets import choose_pin_numbers
from kiwright.model.schematic import Part, Schematic, Unit
from kiwright.model.sheets import Sheet
from kiwright.model.symbol_definition import stacked_numbers

_UNIT = re.compile(r"(.*\d)([A-Za-z]{1,2})")


class SheetTerminal(NamedTuple):
    sheet: Sheet
    terminal: Terminal


def placed(unit: Unit) -> Placed:
    return sheet_map(unit.sheet).symbols[unit.symbol.node]


def find_units(schematic: Schematic, text: str) -> list[Unit]:
    """All units of U1, or the one unit U1B. A symbol's id and a power symbol's reference do too."""
    text = text.strip()
    if text not in schematic.parts_by_ref:
        if found := [unit for unit in schematic.units if text in (unit.symbol.id, unit.ref)]:
            return found[:1]
        if (match := _UNIT.fullmatch(text)) and match[1].casefold() in map(
            str.casefold, schematic.parts_by_ref
        ):
            part = schematic.part(match[1])
            units = {part.ref + unit_letter(unit.number): unit for unit in part.units}
            return [units[choose("unit", text, units)]]
    return schematic.part(text).units


def find_all_units(schematic: Schematic, texts: Iterable[str]) -> list[Unit]:
    """As `find_units` for each text, where * and ? are wildcards. In the order given."""
    found: list[Unit] = []
    for text in texts:
        if is_pattern(text) and text not in schematic.parts_by_ref:
            matches = matcher(text)
            units = [unit for part in schematic.parts if matches(part.ref) for unit in part.units]
            if not units:
                raise NotFound(f"No part matches {text[:60]!r}.", "sch_get_components lists them.")
            found += units
        else:
            found += find_units(schematic, text)
    return list(dict.fromkeys(found))


def find_parts(schematic: Schematic, texts: Iterable[str]) -> list[Part]:
    """Whole parts, also where a text names one unit."""
    owners = {unit: part for part in schematic.parts for unit in part.units}
    units = find_all_units(schematic, texts)
    if marker := next((unit for unit in units if unit not in owners), None):
        raise InvalidArgument(f"{marker.ref} is a power symbol, not a part.", "Name only parts.")
    return list(dict.fromkeys(owners[unit] for unit in units))


def find_unit(schematic: Schematic, text: str) -> Unit:
    units = find_units(schematic, text)
    if len(units) > 1:
        names = ", ".join(sorted(unit.ref + unit_letter(unit.number) for unit in units))
        raise InvalidArgument(f"{text} has {len(units)} units.", f"Name one: {names}.")
    return units[0]


def by_sheet(units: Iterable[Unit]) -> dict[Sheet, list[Unit]]:
    """Each symbol once, although a reused sheet shows it several times."""
    grouped: dict[Sheet, list[Unit]] = {}
    first_use: dict[str, Sheet] = {}
    seen = set()
    for unit in units:
        if unit.symbol.node not in seen:
            seen.add(unit.symbol.node)
            grouped.setdefault(first_use.setdefault(unit.sheet.file, unit.sheet), []).append(unit)
    return grouped


def on_one_sheet(units: Iterable[Unit]) -> tuple[Sheet, list[Unit]]:
    grouped = by_sheet(units)
    if len(grouped) > 1:
        names = ", ".join(sheet.name for sheet in grouped)
        raise InvalidArgument(
            f"Those are on several sheets: {names}.", "Take each sheet's in a step of its own."
        )
    return next(iter(grouped.items()))


def each_file(schematic: Schematic, sheet: str | None) -> list[Sheet]:
    """The sheet that is named, or else the first use of every file."""
    if sheet is not None:
        return [schematic.sheet(sheet)]
    first: dict[str, Sheet] = {}
    return [one for one in schematic.sheets if first.setdefault(one.file, one) is one]


def part_terminals(part: Part) -> list[SheetTerminal]:
    return [SheetTerminal(unit.sheet, one) for unit in part.units for one in placed(unit).terminals]


def find_pins(schematic: Schematic, texts: Iterable[str]) -> list[SheetTerminal]:
    """REF.PIN by number or name, or SHEET.PIN for the pin of a sheet's box."""
    refs = set(map(str.casefold, schematic.parts_by_ref))
    found = [one for text in texts for one in _find_pins(schematic, refs, text.strip())]
    return list(dict.fromkeys(found))


def find_pins_or_parts(
    schematic: Schematic, texts: list[str]
) -> tuple[list[SheetTerminal], list[SheetTerminal]]:
    """The pins that are named, and those of the parts or units that are named without a pin."""
    units = find_all_units(schematic, [text for text in texts if "." not in text])
    whole = [SheetTerminal(unit.sheet, one) for unit in units for one in placed(unit).terminals]
    return find_pins(schematic, [text for text in texts if "." in text]), whole


def _find_pins(schematic: Schematic, refs: set[str], text: str) -> list[SheetTerminal]:
    splits = [(text[:index], text[index + 1 :]) for index, char in enumerate(text) if char == "."]
    if not splits:
        raise InvalidArgument(f"{text[:60]!r} names no pin.", "Write REF.PIN, such as U1.3 or U1.VCC.")
    for owner, pin in splits:
        if owner.casefold() in refs:
            return _of_part(schematic.part(owner), pin)
    for owner, pin in splits:
        try:
            child = schematic.sheet(owner)
        except KiwrightError:
            continue
        if child.parent and child.symbol:
            pins = {
                one.key.text: one
                for one in sheet_map(child.parent).terminals
                if one.owner is child.symbol.node
            }
            return [SheetTerminal(child.parent, pins[choose(f"pin of sheet {child.name}", pin, pins)])]
    return _of_part(schematic.part(find_units(schematic, splits[0][0])[0].symbol.id), splits[0][1])


def _of_part(part: Part, pin: str) -> list[SheetTerminal]:
    first = placed(part.units[0])
    pins = first.definition.pins(None, first.style) if first.definition else []
    spelt = [(number, one.name) for one in pins for number in {one.number, *one.numbers}]
    numbers = set(choose_pin_numbers(part.ref, pin, sorted(spelt)))
    found = [
        one
        for one in part_terminals(part)
        if numbers & {one.terminal.key.text, *stacked_numbers(one.terminal.key.text)}
    ]
    if not found:
        unit = unit_letter(next(one.unit for one in pins if numbers & {one.number, *one.numbers}))
        raise NotFound(
            f"{part.ref}.{pin} is on unit {unit}, which is not placed.",
            f"Place it with sch_add_symbol: ref {part.ref}, unit {unit}.",
        )
    return found
