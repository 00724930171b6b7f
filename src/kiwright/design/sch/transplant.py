"""Copying parts with the wiring between them, and moving them to another sheet."""

from collections.abc import Callable

from kiwright.base.errors import InvalidArgument, Unsupported
from kiwright.design.sch.buses import bus_member_keys, member_above
from kiwright.design.sch.editor import Bench, Mark, SheetEditor
from kiwright.design.sch.extents import GRID, snap, union
from kiwright.design.sch.joining import distinct_nets, free_name, mark_for, mark_key, rejoin
from kiwright.design.sch.pages import room_for
from kiwright.design.sch.pieces import Piece, join_pieces
from kiwright.design.sch.references import split_reference
from kiwright.design.sch.rewire import follow, move_items
from kiwright.design.sch.space import taken_with_connections
from kiwright.design.sch.wiring import Island, Key, Placed, SheetMap, Tag, name_key
from kiwright.geometry.plane import Point
from kiwright.model.dialect import release
from kiwright.model.items import property_nodes
from kiwright.model.schematic import Symbol, Unit
from kiwright.model.sheets import Sheet
from kiwright.model.symbol_definition import Placement
from kiwright.sexpr import Node


class _Block:
    """Some symbols of a sheet, and the islands at their pins."""

    def __init__(self, drawn: SheetMap, units: list[Unit]) -> None:
        self.drawn = drawn
        self.symbols = [drawn.symbols[unit.symbol.node] for unit in units]
        if marker := next((one for one in self.symbols if one.tag), None):
            raise InvalidArgument(
                f"{marker.ref} is a power symbol, which goes with its pins.", "Name only parts."
            )
        self.terminals = {terminal: None for one in self.symbols for terminal in one.terminals}
        self.islands = list(dict.fromkeys(drawn.island(one.at) for one in self.terminals))

    def owns(self, island: Island) -> bool:
        return not island.entries and all(one in self.terminals for one in island.terminals)

    def room_on(self, sheet: Sheet) -> Point:
        box = union(taken_with_connections(self.drawn, {one.symbol.node for one in self.symbols})[1])
        return room_for(sheet, box.grown(4 * GRID), box.center, 6 * GRID)

    def copy_wiring(self, editor: SheetEditor, offset: Point, mark_of: Callable[[Tag], Mark | None]) -> None:
        """Islands that only these symbols hold are copied as drawn; of the others, their share is redrawn."""
        marked = {
            island: [(tag, mark_of(tag)) for tag in island.tags if tag.kind != "no_connect"]
            for island in self.islands
        }
        whole = [one for one in self.islands if self.owns(one) and all(mark for _, mark in marked[one])]
        for island in whole:
            for wire in island.wires:
                editor.add_wire([wire.a.plus(offset), wire.b.plus(offset)])
            for at in sorted(island.points & self.drawn.junctions.keys()):
                editor.add_junction(at.plus(offset))
            for tag in (tag for tag in island.tags if tag.kind == "no_connect"):
                editor.add_no_connect(tag.at.plus(offset))
            for tag, mark in marked[island]:
                editor.put(mark or Mark(tag.kind), tag.at.plus(offset), tag.direction)
        for island in (one for one in self.islands if one not in whole):
            points = [one.at.plus(offset) for one in island.terminals if one in self.terminals]
            for named in dict.fromkeys(mark for _, mark in marked[island] if mark and mark.text):
                editor.attach(points[0], named)
            rejoin(editor, points)


def _copy_symbol(
    editor: SheetEditor,
    source: SheetMap,
    original: Placed,
    offset: Point,
    refs: dict[str, str],
    keep_id: bool,
) -> Node:
    """`refs` gives its reference in each use of the sheet, by path."""
    held = original.symbol.node.copy()
    held.remove("instances")
    for owner in () if keep_id else (held, *held.children("pin")):
        if old := owner.child("uuid"):
            owner.replace(old, editor.new_id())
    if original.definition:
        editor.embed(original.definition)
    property_nodes(held)["Reference"].set_atom(1, refs[editor.sheet.path])
    for use in editor.uses:
        editor.add_instance(Symbol(held), use, refs[use.path], original.unit)
    move_items(editor, source, [held], Placement(offset))
    return editor.add(held)


def duplicate(editor: SheetEditor, units: list[Unit], offset: Point | None) -> dict[str, str]:
    """The copies stay on their rails. Their other nets are new ones. Returns the new references."""
    block = _Block(editor.drawn, units)
    offset = snap(offset) if offset else block.room_on(editor.sheet)
    refs: dict[str, dict[str, str]] = {}
    ids = {}
    for one in block.symbols:
        if one.ref not in refs or one.ref.endswith("?"):
            refs[one.ref] = {use.path: editor.references.next(*_numbering(one.ref)) for use in editor.uses}
        ids[one.symbol.id] = Symbol(_copy_symbol(editor, block.drawn, one, offset, refs[one.ref], False)).id
    rails = {tag.text for tag in block.drawn.tags if tag.kind == "power" and tag.is_global}
    names = {tag.text: free_name(editor, tag.text) for island in block.islands for tag in island.names}

    def mark_of(tag: Tag) -> Mark | None:
        return (
            Mark("power", tag.text)
            if tag.text in rails
            else Mark("label", names[tag.text])
            if tag.text
            else None
        )

    block.copy_wiring(editor, offset, mark_of)
    for island in block.islands:
        keys = [
            one.key._replace(symbol=ids[one.key.symbol]) for one in island.terminals if one in block.terminals
        ]
        editor.bench.guard.join(
            editor.sheet, keys + [mark_key(editor, mark) for tag in island.names if (mark := mark_of(tag))]
        )
    return {old: new[editor.sheet.path] for old, new in refs.items()}


def _numbering(ref: str) -> tuple[str, int]:
    """A copy of R201 stays in the two hundreds."""
    prefix, number = split_reference(ref)
    return prefix, (number or 0) // 100 * 100 + 1


def move_to_sheet(bench: Bench, source: Sheet, units: list[Unit], target: Sheet) -> None:
    """Nets that are cut get sheet pins; global ones need none. Footprints stay linked."""
    home, editor = bench.on(source), bench.on(target)
    if source.file == target.file or len(home.uses) > 1 or len(editor.uses) > 1:
        raise InvalidArgument(
            "Parts move between two different sheets, neither of them reused.",
            "Name another sheet, or move the parts before reusing it.",
        )
    if release(source.document) != release(target.document):
        raise Unsupported(
            f"{source.file} and {target.file} are in different formats.", "Upgrade the project's files first."
        )
    block = _Block(home.drawn, units)
    before, offset = block.drawn, block.room_on(target)
    successors = {one.key: one.key._replace(path=target.path) for one in block.terminals}
    on_bus = bus_member_keys(source, bench.draft)
    nets = [before.net(at) for at in distinct_nets(before, (one.at for one in block.terminals))]
    names = {tag.text: free_name(editor, tag.text) for net in nets for island in net for tag in island.names}
    global_marks = {tag.text: mark_for(before, [tag.at]) for tag in before.tags if tag.is_global}

    is_below = source.path in (one.path for one in target.lineage)

    def mark_of(tag: Tag) -> Mark | None:
        if tag.kind == "flag":
            return Mark("flag")
        if not (tag.is_global or is_below) and member_above(source, bench.draft, tag.text):
            # It will take the name that the bus has there.
            return None
        return global_marks.get(tag.text) or Mark("label", names[tag.text])

    bench.guard.replace(None, successors)
    home.discard(one.symbol.node for one in block.symbols)
    for one in block.symbols:
        _copy_symbol(editor, before, one, offset, {target.path: one.ref}, True)
    # A flag goes along only where its whole island does.
    home.discard(
        tag.node for island in filter(block.owns, block.islands) for tag in island.tags if tag.kind == "flag"
    )
    block.copy_wiring(editor, offset, mark_of)
    follow(home, before, dict.fromkeys(block.terminals))
    for net in nets:
        pins = [one for island in net for one in island.terminals if one in block.terminals]
        _reunite(bench, home, before, net, [Piece(target, one.at.plus(offset)) for one in pins], on_bus)
    _relink_footprints(bench, source, target, block.symbols)


def _reunite(
    bench: Bench,
    home: SheetEditor,
    before: SheetMap,
    net: list[Island],
    pieces: list[Piece],
    on_bus: set[Key],
) -> None:
    mark = mark_for(before, [min(net[0].points)])
    left = next((at for key in before.keys(net) if (at := home.drawn.find(key))), None)
    everywhere = mark if mark and mark.kind != "label" else None
    if left and not everywhere:
        pieces = [*pieces, Piece(home.sheet, left)]
    elif not everywhere:
        # Only a bus may be left of the net here.
        names = (tag.text for island in net for tag in island.names)
        pieces = [*pieces, *(Piece(home.sheet, one) for one in names if name_key(home.sheet, one) in on_bus)]
    join_pieces(bench, pieces, everywhere, "label")


def _relink_footprints(bench: Bench, source: Sheet, target: Sheet, symbols: list[Placed]) -> None:
    """A footprint knows its part by the sheet's path, so the board would take these for new parts."""
    paths = {
        f"{source.path_below_root}/{one.symbol.id}": f"{target.path_below_root}/{one.symbol.id}"
        for one in symbols
    }
    for footprint in bench.draft.board.footprints if bench.draft.has_board else ():
        if new := paths.get(footprint.node.value("path")):
            footprint.node.set("path", new)
