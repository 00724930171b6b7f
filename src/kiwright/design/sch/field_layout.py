"""Where a symbol's fields stand, and which of them show."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, combinations, product, starmap

from kiwright.base.errors import choose
from kiwright.design.sch.extents import GRID, TextStyle, overlap, text_box, union
from kiwright.design.sch.sheet_writer import place_field
from kiwright.design.sch.space import Space, taken_by
from kiwright.design.sch.targets import by_sheet
from kiwright.design.sch.wiring import Placed, SheetMap, sheet_map
from kiwright.geometry.plane import Box, Point
from kiwright.model.dialect import hide_schematic_field, stamp
from kiwright.model.items import property_nodes
from kiwright.model.schematic import Unit
from kiwright.model.symbol_definition import DOWN, LEFT, RIGHT, UP, ahead

_GAP = GRID * 3 // 4
_LINE_PITCH = 1.7


def tidy_fields(drawn: SheetMap, placed: Placed, only_if_covered: bool = False) -> None:
    """Stack the visible fields upright beside the body, on the side where they cover least."""
    held, shown = placed.symbol.node, placed.field_boxes
    own = taken_by(drawn, held)
    if not shown or not own:
        return
    others = Space(drawn, placed.box.grown(30 * GRID), [held]).taken
    obstacles = [one.box for one in (*others, *(piece for piece in own[1] if piece.kind != "field"))]
    boxes = list(shown.values())
    pairs = chain(product(boxes, obstacles), combinations(boxes, 2))
    if only_if_covered and not any(starmap(overlap, pairs)):
        return
    fields = property_nodes(held)
    texts = {name: placed.shown_ref if name == "Reference" else placed.symbol.fields[name] for name in shown}
    sizes = {name: TextStyle.of(fields[name]).size for name in shown}
    pitch = round(max(sizes.values()) * _LINE_PITCH)
    covers: dict[tuple[Point, str], int] = {}
    for at, across in _spots(placed, pitch, len(texts)):
        inks = [
            text_box(text, ahead(at, DOWN, row * pitch), across, size=sizes[name]).grown(GRID // 8)
            for row, (name, text) in enumerate(texts.items())
        ]
        near = filter(partial(overlap, union(inks)), obstacles)
        covers[at, across] = sum(overlap(ink, one) for one in near for ink in inks)
        if not covers[at, across]:
            break
    at, across = min(covers, key=covers.__getitem__)
    for row, name in enumerate(texts):
        place_field(placed.symbol, name, ahead(at, DOWN, row * pitch), across)


def _spots(placed: Placed, pitch: int, lines: int) -> Iterator[tuple[Point, str]]:
    """The first line's anchor and the justification; sides without pins first."""
    height, pinned = (lines - 1) * pitch, {pin.direction for pin in placed.pins if not pin.hidden}
    for more in (0, GRID, 3 * GRID):
        body: Box = placed.body.grown(_GAP + more)
        x, y = body.center
        above, below = body.top - height - pitch // 3, body.bottom + pitch // 3
        sides = {
            RIGHT: (Point(body.right, y - height // 2), "left"),
            UP: (Point(x, above), ""),
            DOWN: (Point(x, below), ""),
            LEFT: (Point(body.left, y - height // 2), "right"),
        }
        yield from (sides[side] for side in sorted(sides, key=lambda side: side in pinned))
        for top in (above, below):
            yield from ((Point(start, top), "left") for start in (x + 2 * GRID, body.right))
            yield from ((Point(start, top), "right") for start in (x - 2 * GRID, body.left))


def tidy_units(units: list[Unit], only_if_covered: bool) -> int:
    """Returns how many symbols had a field moved."""
    moved = 0
    for sheet, here in by_sheet(units).items():
        for unit in here:
            drawn, edits = sheet_map(sheet), sheet.document.edits
            tidy_fields(drawn, drawn.symbols[unit.symbol.node], only_if_covered)
            moved += sheet.document.edits != edits
    return moved


def show_fields(units: list[Unit], names: list[str], visible: bool) -> int:
    """Returns how many fields changed."""
    present = {name: None for unit in units for name in unit.symbol.fields}
    chosen = {choose("field", name, present) for name in names}
    changed = []
    for unit in units:
        for name, field in property_nodes(unit.symbol.node).items():
            if name not in chosen or TextStyle.of(field).hidden != visible:
                continue
            changed.append(unit)
            if visible:
                for holder in (field, *field.children("effects")):
                    holder.remove("hide")
            else:
                hide_schematic_field(field, stamp(unit.sheet.document))
    tidy_units(changed if visible else [], only_if_covered=True)
    return len(changed)
