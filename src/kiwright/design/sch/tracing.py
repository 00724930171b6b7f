"""Following wires and names from sheet to sheet. Buses are not followed."""

import re
from collections.abc import Iterator

from kiwright.design.sch.sheet_writer import stored_name
from kiwright.design.sch.wiring import Island, Key, is_bus_name, name_key, sheet_map
from kiwright.model.project import Design
from kiwright.model.schematic import Schematic
from kiwright.model.sheets import Sheet

MAX_BUS_WIDTH = 1024
_VECTOR = re.compile(r"(.*)\[(\d{1,6})\.\.(\d{1,6})\](.*)")
_GROUP = re.compile(r"(.*?)(?<![~_^$])\{(.*)\}")


def trace(schematic: Schematic, start: Key, through_globals: bool = True) -> Iterator[tuple[Sheet, Island]]:
    """The islands that a pin or a name is joined to, the nearest first."""
    by_path = {sheet.path: sheet for sheet in schematic.sheets}
    pending, seen, visited = [start], {start}, set()
    for key in pending:
        if not key.path and not through_globals and key != start:
            continue
        for sheet in _sheets_with(schematic, by_path, key):
            drawn = sheet_map(sheet)
            point = drawn.find(key)
            if point is None or drawn.island(point) in visited:
                continue
            islands = drawn.net(point)
            visited.update(islands)
            yield from ((sheet, island) for island in islands)
            fresh = [one for one in dict.fromkeys(drawn.keys(islands)) if one not in seen and not one.symbol]
            seen.update(fresh)
            pending += fresh


def _sheets_with(schematic: Schematic, by_path: dict[str, Sheet], key: Key) -> list[Sheet]:
    if not key.path:
        spelt = stored_name(key.text).encode()
        is_plain = b'"' not in spelt and b"\\" not in spelt and "/" not in key.text
        return [sheet for sheet in schematic.sheets if not is_plain or sheet.document.may_hold(spelt)]
    sheet = by_path.get(key.path)
    if sheet is None:
        return []
    tags = [] if key.symbol else sheet_map(sheet).named.get(key.text, [])
    leads_up = not key.symbol and (not tags or any(tag.kind == "hierarchical_label" for tag in tags))
    return [sheet, sheet.parent] if sheet.parent and leads_up else [sheet]


def bus_aliases(design: Design) -> dict[str, list[str]]:
    """KiCad 10 keeps them in the project file, earlier versions in any sheet."""
    in_settings = design.setting("schematic", "bus_aliases")
    documents = dict.fromkeys(sheet.document for sheet in design.schematic.sheets)
    aliases = {one.atom(): one.values("members") for file in documents for one in file.children("bus_alias")}
    return aliases | (in_settings if isinstance(in_settings, dict) else {})


def bus_members(text: str, aliases: dict[str, list[str]]) -> list[str]:
    """The nets of a bus label such as D[0..7], {SDA SCL} or USB{DP DM}; none for a plain name."""
    if group := _GROUP.fullmatch(text):
        words = [
            member for word in re.split(r"[ ,]+", group[2]) if word for member in aliases.get(word, [word])
        ]
        members = [member for word in words for member in _vector(word) or [word]]
        return [f"{group[1]}.{member}" if group[1] else member for member in members]
    return _vector(text)


def _vector(text: str) -> list[str]:
    match = _VECTOR.fullmatch(text)
    if match is None:
        return []
    low, high = sorted((int(match[2]), int(match[3])))
    return [f"{match[1]}{index}{match[4]}" for index in range(low, min(high, low + MAX_BUS_WIDTH) + 1)]


def bus_member_keys(sheet: Sheet, design: Design) -> set[Key]:
    """The names that a bus carries on this sheet, or into a sheet below it."""
    drawn, aliases = sheet_map(sheet), design.derive(bus_aliases)
    buses = [name_key(sheet, text) for text in drawn.named] + [
        one.key for one in drawn.terminals if not one.pin
    ]
    return {
        key._replace(path=path, text=member)
        for key in buses
        if is_bus_name(key.text)
        for member in bus_members(key.text, aliases)
        for path in (key.path, sheet.path)
    }
