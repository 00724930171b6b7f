"""Following wires and names from sheet to sheet. Buses are not followed."""

from collections.abc import Iterator

from kiwright.design.sch.sheet_writer import stored_name
from kiwright.design.sch.wiring import Island, Key, sheet_map
from kiwright.model.schematic import Schematic
from kiwright.model.sheets import Sheet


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
