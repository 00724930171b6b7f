"""What a bus carries, and what its members are called on the sheet above."""

import re

from kiwright.design.sch.extents import LABELS
from kiwright.design.sch.wiring import Key, SheetMap, is_bus_name, name_key, sheet_map, sheet_pins
from kiwright.geometry.plane import Point
from kiwright.model.items import Item, plain_net_name
from kiwright.model.project import Design
from kiwright.model.sheets import Sheet, SheetSymbol
from kiwright.sexpr import memoized

MAX_BUS_WIDTH = 1024
_VECTOR = re.compile(r"(.*)\[(\d{1,6})\.\.(\d{1,6})\](.*)")
_GROUP = re.compile(r"(.*?)(?<![~_^$])\{(.*)\}")


def bus_aliases(design: Design) -> dict[str, list[str]]:
    """KiCad 10 keeps them in the project file, earlier versions in any sheet."""
    in_settings = design.setting("schematic", "bus_aliases")
    documents = dict.fromkeys(sheet.document for sheet in design.schematic.sheets)
    aliases = {one.atom(): one.values("members") for file in documents for one in file.children("bus_alias")}
    return aliases | (in_settings if isinstance(in_settings, dict) else {})


def bus_members(text: str, aliases: dict[str, list[str]]) -> dict[str, int | str]:
    """The nets of a bus label such as D[0..7], {SDA SCL} or USB{DP DM}; none for a plain name.

    With each, what KiCad pairs it by when buses meet: its place in a vector, or its name within a group.
    """
    if group := _GROUP.fullmatch(text):
        words = [
            member for word in re.split(r"[ ,]+", group[2]) if word for member in aliases.get(word, [word])
        ]
        members = [member for word in words for member in _vector(word) or [word]]
        return {f"{group[1]}.{member}" if group[1] else member: member for member in members}
    return {member: place for place, member in enumerate(_vector(text))}


def _vector(text: str) -> list[str]:
    match = _VECTOR.fullmatch(text)
    if match is None:
        return []
    low, high = sorted((int(match[2]), int(match[3])))
    return [f"{match[1]}{index}{match[4]}" for index in range(low, min(high, low + MAX_BUS_WIDTH) + 1)]


def bus_member_keys(sheet: Sheet, design: Design) -> set[Key]:
    """The names that a bus carries on this sheet, or into a sheet below it."""
    aliases = design.derive(bus_aliases)
    return {
        Key(path, "", member)
        for below, text in _bus_names(Item(sheet.document))
        for member in bus_members(text, aliases)
        for path in (sheet.path + below, sheet.path)
    }


@memoized
def _bus_names(file: Item) -> list[tuple[str, str]]:
    """Of labels and sheet pins. With a pin's, what its sheet adds to the path."""
    names = [("", plain_net_name(held.atom())) for held in file.node.children(*LABELS)]
    for box in map(SheetSymbol, file.node.children("sheet")):
        names += [(f"/{box.id}", name) for name, _, _ in sheet_pins(box)]
    return [one for one in names if is_bus_name(one[1])]


def member_above(sheet: Sheet, design: Design, member: str) -> str | None:
    """The parent's name for a net that a bus takes there through one of the sheet's pins."""
    if sheet.parent is None:
        return None
    drawn, above, aliases = sheet_map(sheet), sheet_map(sheet.parent), design.derive(bus_aliases)
    for port in (tag for tag in drawn.tags if tag.kind == "hierarchical_label" and is_bus_name(tag.text)):
        place = _carried(drawn, port.at, port.text, aliases).get(member)
        if place is not None and (at := above.find(name_key(sheet, port.text))):
            outside = _carried(above, at, port.text, aliases)
            return next((name for name in outside if outside[name] == place), None)
    return None


def goes_below(sheet: Sheet, design: Design, member: str) -> bool:
    """Whether a bus takes the net of this name into a sheet below."""
    drawn, aliases = sheet_map(sheet), design.derive(bus_aliases)
    ports = (one for one in drawn.terminals if not one.pin and is_bus_name(one.key.text))
    return any(member in _carried(drawn, port.at, port.key.text, aliases) for port in ports)


def _carried(drawn: SheetMap, at: Point, port: str, aliases: dict[str, list[str]]) -> dict[str, int | str]:
    """By the bus at a point. One with no label goes by the name of its port."""
    labels = [tag.text for island in drawn.net(at) for tag in island.names] or [port]
    return {name: place for text in labels for name, place in bus_members(text, aliases).items()}
