"""The rows in which a schematic's pins, labels, wires, buses and text are read."""

from collections.abc import Callable, Mapping

from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key, shorten
from kiwright.design.sch.buses import bus_aliases, bus_members
from kiwright.design.sch.extents import item_box
from kiwright.design.sch.kicad_nets import Traced, drawn_pins, split_net_name
from kiwright.design.sch.space import FRAMES
from kiwright.design.sch.symbols import SWITCHES
from kiwright.design.sch.targets import each_file, placed
from kiwright.design.sch.terms import MIRRORS
from kiwright.design.sch.tracing import trace
from kiwright.design.sch.wiring import (
    Island,
    Key,
    SheetMap,
    Tag,
    is_bus_name,
    name_key,
    sheet_map,
    unit_letter,
)
from kiwright.geometry.plane import Point
from kiwright.model.items import Item
from kiwright.model.nets import UNCONNECTED, choose_net
from kiwright.model.project import Design
from kiwright.model.schematic import Part, Schematic, Unit
from kiwright.model.sheets import Sheet
from kiwright.model.symbol_definition import Placement, SymbolPin
from kiwright.sexpr import Node

_PINS_SHOWN = 48
_TEXTS = ("text", "text_box", "table")


def unit_pins(unit: Unit) -> list[tuple[Unit, SymbolPin]]:
    return [(unit, pin) for pin in sorted(drawn_pins(unit), key=lambda pin: natural_key(pin.number))]


def pin_net(nets: Mapping[Key, str], unit: Unit, pin: SymbolPin) -> str | None:
    name = nets.get(Key(unit.sheet.path, unit.symbol.id, pin.number))
    return None if name is None or name.startswith(UNCONNECTED) else name


def is_marked_unused(unit: Unit, pin: SymbolPin) -> bool:
    island = sheet_map(unit.sheet).island(Placement.of(unit.symbol.node).to_sheet(pin.at))
    return pin.type == "no_connect" or any(tag.kind == "no_connect" for tag in island.tags)


def pin_row(nets: Mapping[Key, str], unit: Unit, pin: SymbolPin) -> Json:
    net, at = pin_net(nets, unit, pin), Placement.of(unit.symbol.node).to_sheet(pin.at)
    row = {"pin": f"{unit.ref}.{pin.number}", **present(name=pin.name), "type": pin.type, "net": net}
    return (
        row
        | {"at": at.in_mm()}
        | present(hidden=pin.hidden, no_connect=not net and is_marked_unused(unit, pin))
    )


def part_details(part: Part, nets: Mapping[Key, str]) -> Json:
    first, flips = part.units[0], {stored: name for name, stored in MIRRORS.items()}
    fields = {name: text for name, text in part.fields.items() if text and name != "Reference"}
    details: Json = {"ref": part.ref, "symbol": part.lib_id, "fields": fields}
    details |= {name: not usual for name, (usual, _) in SWITCHES.items() if first.flag(name, usual) != usual}
    details["units"] = [
        present(unit=unit_letter(one.unit) if one.shown_ref != one.ref else None)
        | {"sheet": unit.sheet.name, "at": one.placement.at.in_mm(), "angle": one.placement.angle}
        | present(mirror=flips[one.placement.mirror])
        for unit in sorted(part.units, key=lambda unit: unit.number)
        for one in [placed(unit)]
    ]
    pins = {
        f"{pin.number} {pin.name}".strip(): pin_net(nets, unit, pin)
        for one in part.units
        for unit, pin in unit_pins(one)
    }
    return details | ({"pins": pins} if len(pins) <= _PINS_SHOWN else {"pin_count": len(pins)})


def _flagged_names(drawn: SheetMap, flag: Tag) -> list[str]:
    return list(dict.fromkeys(tag.text for island in drawn.net(flag.at) for tag in island.names))


def power_tags(drawn: SheetMap, is_wanted: Callable[[str], bool]) -> list[Tag]:
    """Power symbols, then flags. A flag has no text, and goes by the names of its net."""
    flags = (tag for tag in drawn.tags if tag.kind == "flag")
    return [tag for tag in drawn.tags if tag.kind == "power" and is_wanted(tag.text)] + [
        tag for tag in flags if any(map(is_wanted, _flagged_names(drawn, tag) or [""]))
    ]


def tag_row(drawn: SheetMap, tag: Tag) -> Json:
    """With the pins that its wires reach."""
    pins = sorted({str(one) for one in drawn.island(tag.at).terminals}, key=natural_key)
    named = {} if tag.kind == "no_connect" else {"kind": tag.kind, **present(text=tag.text)}
    if tag.kind == "flag":
        named |= present(net=next(iter(_flagged_names(drawn, tag)), None))
    shown = pins if len(pins) < 7 else [*pins[:5], f"{len(pins) - 5} more"]
    shape = present(shape=tag.node.value("shape"))
    return {"id": Item(tag.node).id, **named, **shape, "at": tag.at.in_mm(), "pins": shown}


def islands_of_net(schematic: Schematic, traced: Traced, net: str) -> tuple[str, dict[Sheet, list[Island]]]:
    """The net's name, and its drawing on each sheet. It is followed from every pin, so also past buses."""
    by_name = dict(traced)
    name = choose_net(net, by_name)
    found: dict[Sheet, dict[Island, None]] = {}
    seen: set[Key] = set()
    for key in (*by_name[name], name_key(*split_net_name(schematic, name))):
        for sheet, island in trace(schematic, key) if key not in seen else ():
            found.setdefault(sheet, {})[island] = None
            seen.update(sheet_map(sheet).keys([island]))
    return name, {sheet: list(islands) for sheet, islands in found.items()}


def wiring(drawn: SheetMap, islands: list[Island] | None) -> list[tuple[Node, list[Point]]]:
    """Wires, buses, bus entries and junctions with their points; for None, all of the sheet's."""
    wires = drawn.wires if islands is None else [wire for island in islands for wire in island.wires]
    points = drawn.points if islands is None else {at for island in islands for at in island.points}
    found = [(wire.node, [wire.a, wire.b]) for wire in wires]
    entries = dict.fromkeys(held for at, held in drawn.entries.items() if at in points)
    found += [(held, [at := Item(held).pose.at, at.plus(Item(held).point("size"))]) for held in entries]
    return found + [(held, [at]) for at, held in drawn.junctions.items() if at in points]


def bus_rows(design: Design, sheet: str | None) -> list[Json]:
    aliases, sheets = bus_aliases(design), dict[str, list[str]]()
    for one in each_file(design.schematic, sheet):
        for name in filter(is_bus_name, sheet_map(one).named):
            sheets.setdefault(name, []).append(one.name)
    rows = []
    for name in sorted(sheets, key=natural_key):
        members = list(bus_members(name, aliases))
        shown = members if len(members) <= 12 else [*members[:8], "…", members[-1]]
        rows.append({"name": name, "width": len(members), "members": shown, "sheets": sheets[name]})
    return rows + [{"alias": name, "members": members} for name, members in aliases.items()]


def notes(drawn: SheetMap, contains: str | None, graphics: bool) -> list[Node]:
    found = drawn.document.children(*_TEXTS, *(("image", *FRAMES) if graphics else ()))
    return [held for held in found if not contains or contains.casefold() in note_text(held).casefold()]


def note_text(held: Node) -> str:
    return "\t".join(cell.atom() for cell in held.walk("table_cell")) if held.head == "table" else held.atom()


def note_row(held: Node) -> Json:
    row: Json = {"id": Item(held).id, "kind": held.head} | present(text=shorten(note_text(held), 2000))
    if held.child("at"):
        return row | {"at": Item(held).pose.at.in_mm()}
    box = item_box(held)
    return row | present(corners=box and [corner.in_mm() for corner in box.corners[::2]])
