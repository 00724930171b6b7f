"""Adding, copying, reusing, renaming and deleting sheets."""

import posixpath
import re
from collections.abc import Mapping
from itertools import count

from kiwright.base.errors import Conflict, InvalidArgument
from kiwright.base.units import mm
from kiwright.design.new_project import empty_sheet
from kiwright.design.sch.editor import Bench, SheetEditor
from kiwright.design.sch.extents import GRID, TEXT_SIZE, page_box, sheet_box, snap
from kiwright.design.sch.pages import page_entry, page_number, room_for, set_page_number
from kiwright.design.sch.references import References, split_reference
from kiwright.design.sch.rewire import follow, move_items
from kiwright.design.sch.sheet_files import SUFFIX, new_file, set_file, unused_file, with_suffix
from kiwright.design.sch.sheet_pins import (
    PITCH,
    add_pins,
    box_of,
    import_pins,
    resize,
    terminals_of,
)
from kiwright.design.sch.sheet_writer import effects, stroke
from kiwright.design.sch.space import covered_by
from kiwright.design.sch.stroke_font import text_width
from kiwright.design.sch.wiring import sheet_map
from kiwright.geometry.plane import ORIGIN, Box, Point
from kiwright.model.dialect import SCH_NO_FIELD_IDS
from kiwright.model.draft import Draft
from kiwright.model.items import point_node, property_nodes
from kiwright.model.schematic import Schematic
from kiwright.model.sheets import Sheet, SheetSymbol, resolve_sheet_file
from kiwright.model.symbol_definition import Placement
from kiwright.sexpr import Node, node


def below(schematic: Schematic, sheet: Sheet) -> list[Sheet]:
    """The sheet and all that it holds."""
    return [one for one in schematic.sheets if one.path.startswith(sheet.path)]


def add_sheet(
    bench: Bench,
    parent: Sheet,
    name: str,
    file: str | None,
    pins: Mapping[str, str],
    at: Point | None,
) -> Sheet:
    """Each pin gets its hierarchical label."""
    editor = bench.on(parent)
    name = _checked_name(parent, name)
    file = new_file(bench.draft, parent.file, file, name)
    content = empty_sheet(editor.version, bench.draft.new_id())
    if block := parent.document.child("title_block"):
        content.add(block.copy(), after=["paper"]).set("title", name)
    data = content.to_bytes() + b"\n"
    bench.draft.write(
        file, data.replace(b"\n", b"\r\n") if b"\r\n" in parent.document.source.data[:4096] else data
    )
    sheet = _place(editor, _new_box(editor, _size_for(pins)), name, file, at)
    add_pins(bench, sheet, pins)
    _enrol(bench, sheet, None)
    return sheet


def reusable(draft: Draft, text: str) -> Sheet | str:
    """A sheet of the design, or a file that none uses yet."""
    if not text.strip().endswith(SUFFIX):
        return draft.schematic.sheet(text)
    file = with_suffix("", text)
    draft.document(file)
    return next((one for one in draft.schematic.sheets if one.file.casefold() == file.casefold()), file)


def reuse_sheet(bench: Bench, original: Sheet | str, parent: Sheet, name: str, at: Point | None) -> Sheet:
    """Another use of a sheet, or the first use of a file."""
    editor, name = bench.on(parent), _checked_name(parent, name)
    file = original if isinstance(original, str) else original.file
    files = (
        {file} if isinstance(original, str) else {one.file for one in below(bench.draft.schematic, original)}
    )
    if any(one.file in files for one in parent.lineage):
        raise InvalidArgument(f"{file} would contain itself.", "Choose a parent outside it.")
    if isinstance(original, str):
        labels = bench.draft.document(file).children("hierarchical_label")
        sheet = _place(
            editor,
            _new_box(editor, _size_for({one.atom(): one.value("shape") for one in labels})),
            name,
            file,
            at,
        )
        import_pins(bench, sheet, False)
    else:
        sheet = _place(editor, _renewed(bench.draft, box_of(original)[1].copy()), name, file, at)
    _enrol(bench, sheet, None if isinstance(original, str) else original)
    return sheet


def duplicate_sheet(
    bench: Bench, original: Sheet, parent: Sheet, name: str, file: str | None, at: Point | None
) -> Sheet:
    """An independent copy, of the sheets below it too."""
    draft, box, name = bench.draft, box_of(original)[1], _checked_name(parent, name)
    files = {original.file: new_file(draft, parent.file, file, name)}
    sources = {one.file: one.document for one in below(draft.schematic, original)}
    stem = files[original.file].removesuffix(SUFFIX)
    for old, document in sources.items():
        new = files.get(old) or unused_file(draft, f"{stem}_{posixpath.basename(old).removesuffix(SUFFIX)}")
        files[old] = new
        draft.write(new, document.to_bytes())
    for old, new in files.items():
        for inner in map(SheetSymbol, _renewed(draft, draft.document(new)).children("sheet")):
            set_file(inner, new, files[resolve_sheet_file(draft.project.folder, old, inner.file)])
    sheet = _place(bench.on(parent), _renewed(draft, box.copy()), name, files[original.file], at)
    _enrol(bench, sheet, original)
    return sheet


def _renewed(draft: Draft, held: Node) -> Node:
    """With new ids throughout, and no trace of the original's uses."""
    ids = {}
    for owner in (held, *held.children("symbol", "sheet")):
        owner.remove("instances")
    for one in held.walk("uuid"):
        ids[one.atom()] = draft.new_id()
        one.set_atom(0, ids[one.atom()])
    for members in (group.child("members") for group in held.children("group")):
        if members:
            members.set_atoms(*(ids.get(old, old) for old in members.atoms))
    return held


def _size_for(pins: Mapping[str, str]) -> Point:
    sides = [[pin for pin, shape in pins.items() if (shape == "output") == right] for right in (False, True)]
    width = sum(max(map(text_width, side), default=0) for side in sides) + 8 * GRID
    return snap(Point(max(width, 24 * GRID), max(max(map(len, sides)) + 1, 6) * PITCH), PITCH)


def _new_box(editor: SheetEditor, size: Point) -> Node:
    size, old = snap(size), editor.version < SCH_NO_FIELD_IDS
    titles = ("Sheet name", "Sheet file") if old else ("Sheetname", "Sheetfile")
    spots = ((Point(0, -GRID // 2), "bottom"), (Point(0, size.y + GRID // 2), "top"))
    fields = (
        node(
            "property",
            title,
            "",
            node("id", index) if old else None,
            point_node("at", at, 0),
            effects(TEXT_SIZE, "left", down),
        )
        for index, (title, (at, down)) in enumerate(zip(titles, spots, strict=True))
    )
    fill = node("fill", node("color", 0, 0, 0, 0))
    return node(
        "sheet",
        point_node("at", ORIGIN),
        node("size", mm(size.x), mm(size.y)),
        stroke("solid"),
        fill,
        editor.new_id(),
        *fields,
    )


def _place(editor: SheetEditor, box: Node, name: str, file: str, at: Point | None) -> Sheet:
    symbol, shape = SheetSymbol(box), sheet_box(box)
    assert symbol.name_field
    symbol.name_field.set_atom(1, name)
    set_file(symbol, editor.sheet.file, file)
    # Room for a label at each pin, and for the two captions.
    width = max(shape.width, text_width(f"File: {symbol.file}"))
    room = Box(
        shape.left - 10 * GRID, shape.top - PITCH, shape.left + width + 10 * GRID, shape.bottom + PITCH
    )
    offset = snap(at.minus(Point(shape.left, shape.top))) if at else room_for(editor.sheet, room)
    move_items(editor, editor.drawn, [box], Placement(offset))
    _check_on_page(editor, box)
    editor.add(box)
    sheet = next(
        one for one in editor.draft.schematic.sheets if one.path == f"{editor.sheet.path}/{symbol.id}"
    )
    for pin in terminals_of(sheet):
        if (
            editor.drawn.wires_at(pin.at)
            or pin.at in editor.drawn.tags_at
            or len(editor.drawn.terminals_at[pin.at]) > 1
        ):
            raise Conflict(f"{pin} would land on another net.", "Choose another place, or leave `at` out.")
    return sheet


def _check_on_page(editor: SheetEditor, box: Node) -> None:
    if not all(map(page_box(editor.document).contains, sheet_box(box).corners)):
        raise InvalidArgument(
            "The sheet's box would be off the page.", "Choose a place on it, or use sch_set_page."
        )


def _enrol(bench: Bench, sheet: Sheet, original: Sheet | None) -> None:
    """Give each new use its page number, and each symbol in it a free reference."""
    schematic = bench.draft.schematic
    tops = [
        one
        for one in schematic.sheets
        if one.symbol and sheet.symbol and one.symbol.node is sheet.symbol.node
    ]
    new = {use.path for top in tops for use in below(schematic, top)}
    old_units = [unit for unit in schematic.units if unit.sheet.path not in new]
    units: dict[str, list[str]] = {}
    for unit in schematic.units:
        units.setdefault(unit.sheet.path, []).append(unit.ref)
    references = References(unit.ref for unit in old_units)
    pages = count(
        max((int(page) for one in schematic.sheets if (page := page_number(one)).isdecimal()), default=1) + 1
    )
    models = [one for one in below(schematic, original) if one.path not in new] if original else []
    for top in tops:
        renamed: dict[str, str] = {}
        hundred = (
            max((split_reference(ref)[1] or 0 for ref in references.taken if ref[:1] != "#"), default=0)
            // 100
            + 1
        ) * 100
        for use, model in zip(below(schematic, top), models or below(schematic, top), strict=True):
            editor = bench.on(use)
            set_page_number(bench.on(box_of(use)[0]), use, next(pages))
            for one, old in zip(
                list(sheet_map(use).symbols.values()), units.get(model.path, []), strict=True
            ):
                if old not in renamed or old.endswith("?"):
                    renamed[old] = _like(references, old, hundred)
                if entry := one.symbol.instances.get(use.path):
                    entry.set("reference", renamed[old])
                else:
                    editor.add_instance(one.symbol, use, renamed[old], one.unit)
                if len(editor.uses) == len(tops) and top is tops[0]:
                    property_nodes(one.symbol.node)["Reference"].set_atom(1, renamed[old])
            bench.guard.as_drawn(use)


def _like(references: References, ref: str, hundred: int) -> str:
    """Where the original counts by hundreds, R201 becomes R401 in the next free hundred."""
    prefix, number = split_reference(ref)
    return references.next(
        prefix, hundred + number % 100 if number and number > 100 and prefix[:1] != "#" else 1
    )


def rename_sheet(draft: Draft, sheet: Sheet, name: str | None, file: str | None) -> None:
    parent, box = box_of(sheet)
    field = SheetSymbol(box).name_field
    if name is not None and field:
        field.set_atom(1, _checked_name(parent, name, box))
    if file is None or with_suffix(parent.file, file) == sheet.file:
        return
    new = new_file(draft, parent.file, file, "")
    uses = [box_of(use) for use in draft.schematic.sheets if use.file == sheet.file]
    for inner in map(SheetSymbol, sheet.document.children("sheet")):
        set_file(inner, new, resolve_sheet_file(draft.project.folder, sheet.file, inner.file))
    draft.write(new, sheet.document.to_bytes())
    for holder, held in uses:
        set_file(SheetSymbol(held), holder.file, new)
    draft.write(sheet.file, None)


def move_sheet(bench: Bench, sheet: Sheet, at: Point | None, by: Point | None) -> list[str]:
    """Returns what the box now covers."""
    parent, box = box_of(sheet)
    editor, terminals, corner = bench.on(parent), terminals_of(sheet), SheetSymbol(box).pose.at
    before = editor.drawn
    move_items(editor, before, [box], Placement(snap(at.minus(corner) if at else by or ORIGIN)))
    _check_on_page(editor, box)
    follow(editor, before, {one: one.key for one in terminals})
    return covered_by(sheet_map(parent), [box])


def resize_sheet(bench: Bench, sheet: Sheet, width: int | None, height: int | None) -> list[str]:
    """Returns what the box now covers."""
    parent, box = box_of(sheet)
    old, wanted = sheet_box(box), snap(Point(max(width or 0, PITCH), max(height or 0, PITCH)))
    resize(
        bench.on(parent), sheet, Point(wanted.x if width else old.width, wanted.y if height else old.height)
    )
    _check_on_page(bench.on(parent), box)
    return covered_by(sheet_map(parent), [box])


def delete_sheet(bench: Bench, sheet: Sheet, delete_files: bool) -> list[str]:
    """Returns the files that no sheet uses any more."""
    (parent, box), draft = box_of(sheet), bench.draft
    schematic, editor, terminals = draft.schematic, bench.on(parent), terminals_of(sheet)
    tops = [one for one in schematic.sheets if one.symbol and one.symbol.node is box]
    doomed = {use.path: use for top in tops for use in below(schematic, top)}
    kept = {one.file for one in schematic.sheets if one.path not in doomed}
    # A net may have run through the sheet.
    bench.guard.loosen(parent, [one.key for one in terminals], may_split=True)
    for use in doomed.values():
        _release_ties(bench, use)
    for top in tops:
        bench.guard.remove_sheet(top)
    entries = [unit.instance for unit in schematic.units if unit.sheet.path in doomed]
    staying = {one.document for one in schematic.sheets if one.file in kept}
    for entry in filter(None, [*entries, *map(page_entry, doomed.values())]):
        if entry.parent and _document_of(entry) in staying:
            entry.parent.remove(entry)
    before = editor.drawn
    editor.remove([box])
    follow(editor, before, dict.fromkeys(terminals))
    unused = sorted({use.file for use in doomed.values()} - kept)
    for file in unused if delete_files else ():
        draft.write(file, None)
    return unused


def _release_ties(bench: Bench, sheet: Sheet) -> None:
    """Global names that a sheet ties together, such as VCC and +5V, may part when it goes."""
    drawn = sheet_map(sheet)
    for net in (drawn.net(tags[0].at) for tags in drawn.named.values()):
        names = {key for key in drawn.keys(net) if not key.path}
        if len(names) > 1:
            bench.guard.loosen(sheet, names, may_split=True)
            bench.guard.reports = True


def _document_of(held: Node) -> Node:
    return _document_of(held.parent) if held.parent else held


def _checked_name(parent: Sheet, name: str, own: Node | None = None) -> str:
    name = name.strip()
    if not name or len(name) > 100 or re.search(r"[/\x00-\x1f]", name):
        raise InvalidArgument(
            f"{name[:40]!r} cannot name a sheet.", "Use one line of up to 100 characters, without a slash."
        )
    siblings = (SheetSymbol(held).name for held in parent.document.children("sheet") if held is not own)
    if name.casefold() in map(str.casefold, siblings):
        raise Conflict(f"Sheet {parent.name} already holds a sheet {name}.", "Choose another name.")
    return name
