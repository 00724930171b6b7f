"""Numbering the references of parts."""

from kiwright.design.sch.fields import set_reference
from kiwright.design.sch.pages import in_page_order
from kiwright.design.sch.references import References, split_reference
from kiwright.design.sch.sheet_writer import SheetWriter
from kiwright.design.sch.terms import Order
from kiwright.kicad.tables import Libraries
from kiwright.model.draft import Draft
from kiwright.model.schematic import Part, Unit
from kiwright.model.sheets import Sheet


def annotate(
    draft: Draft,
    libraries: Libraries,
    only: Sheet | None,
    renumber: bool,
    order: Order,
    start: int,
    per_sheet: int,
) -> int:
    """Numbers what has no number or shares one, or everything. Returns how many parts changed."""
    schematic = draft.schematic
    pages = {sheet.path: index for index, sheet in enumerate(in_page_order(schematic))}

    def place(unit: Unit) -> tuple[int, ...]:
        at = unit.symbol.pose.at
        return pages[unit.sheet.path], *(at if order == "x" else at[::-1])

    def in_scope(unit: Unit) -> bool:
        return only is None or unit.sheet.path == only.path

    # Of two parts with one reference, the one that the board knows keeps it.
    linked = {held.symbol_path for held in draft.board.footprints} if draft.has_board else set()
    ranked = sorted(
        schematic.units,
        key=lambda one: (in_scope(one), one.path not in linked, place(one)),
    )
    packages, kept = _packages(ranked), dict[str, list[Unit]]()
    todo = []
    for units in packages:
        ref = units[0].ref
        is_due = (
            split_reference(ref)[1] is None
            or ref.endswith("?")
            or ref in kept
            or (renumber and ref[0] != "#")
        )
        if is_due and any(map(in_scope, units)):
            todo.append(units)
        else:
            kept[ref] = units
    references, changed = References(kept), 0
    for units in sorted(todo, key=lambda some: min(map(place, some))):
        prefix, page = split_reference(units[0].ref)[0] or "U", min(map(place, units))[0] + 1
        ref = references.next(prefix, 1 if prefix[0] == "#" else start + per_sheet * page)
        changed += ref != units[0].ref and prefix[0] != "#"
        set_reference(Part(ref, [unit for unit in units if unit.instance]), ref)
        for unit in (unit for unit in units if not unit.instance):
            SheetWriter(draft, unit.sheet, libraries).add_instance(unit.symbol, unit.sheet, ref, unit.number)
            if unit.ref.endswith("?"):
                set_reference(Part(ref, [unit]), ref)
    return changed


def _packages(units: list[Unit]) -> list[list[Unit]]:
    """Units with one reference, or like units with none, fill a package before the next is begun."""
    packages: list[list[Unit]] = []
    alike: dict[tuple[str, ...], dict[int, int]] = {}
    opened: dict[tuple[object, ...], list[Unit]] = {}
    for unit in units:
        unnumbered = (unit.fields.get("Value", ""), unit.sheet.path) if unit.ref.endswith("?") else ()
        kind = (unit.ref, unit.symbol.lib_id, *unnumbered)
        counts = alike.setdefault(kind, {})
        counts[unit.number] = counts.get(unit.number, 0) + 1
        if (*kind, counts[unit.number]) not in opened:
            packages.append(opened.setdefault((*kind, counts[unit.number]), []))
        opened[*kind, counts[unit.number]].append(unit)
    return packages
