"""Laying out parts that are drawn already. The symbols stay the same items; their wiring is drawn afresh."""

from dataclasses import dataclass, field

from kiwright.base.errors import InvalidArgument, Unsupported
from kiwright.base.jsonio import Json, present
from kiwright.base.units import nm
from kiwright.design.layout.circuit import MarkKind, Net, Piece
from kiwright.design.layout.circuit import Placed as Laid
from kiwright.design.layout.drafting import (
    add_terminals,
    flag_piece,
    lay_out_on,
    new_net,
    place_fields,
    symbol_piece,
    write_connections,
    write_flag,
)
from kiwright.design.layout.engine import Section
from kiwright.design.layout.naming import unique_name
from kiwright.design.sch.editor import Mark, SheetEditor, mark_of, shift_fields
from kiwright.design.sch.extents import item_box
from kiwright.design.sch.joining import distinct_nets, free_name, made_up_name, name_pieces
from kiwright.design.sch.rewire import follow, move_items
from kiwright.design.sch.sheet_writer import set_placement
from kiwright.design.sch.space import FRAMES
from kiwright.design.sch.wiring import Island, Placed, SheetMap, Tag, Terminal, name_key
from kiwright.geometry.plane import Box, Point
from kiwright.model.items import Item, property_nodes
from kiwright.model.symbol_definition import Placement, SymbolPin
from kiwright.sexpr import Node

_KINDS: tuple[MarkKind, ...] = ("power", "global_label", "label", "hierarchical_label")
# A note further than this from every part is about the sheet, and stays.
_NOTE_REACH = nm(15)
_PAGE_LISTS = {"Intersheetrefs", "Intersheet References"}


@dataclass(eq=False)
class _OldNet:
    """All of a net that is on this sheet."""

    islands: list[Island]
    moving: list[Terminal]
    # Pins and bus entries that stay where they are.
    fixed: list[Point]
    drawn_as: Net | None = None
    # Net class directives.
    directives: list[Node] = field(default_factory=list)

    @property
    def tags(self) -> list[Tag]:
        return [tag for island in self.islands for tag in island.tags]


def lay_out_again(editor: SheetEditor, symbols: list[Node] | None) -> Json:
    """None stands for every part of the sheet, and takes their notes along."""
    before = editor.drawn
    chosen = [before.symbols[held] for held in symbols or before.symbols]
    chosen = [one for one in chosen if one.definition and not one.tag]
    if not chosen:
        raise InvalidArgument("There is no part to lay out.", "Name parts, or a sheet that has some.")
    if editor.document.child("rule_area"):
        raise Unsupported(
            f"{editor.sheet.file} has rule areas, which apply to whatever lies inside them.",
            "Delete them first, or move the parts with sch_move_symbols.",
        )
    # Before anything is lifted, so that what is put back keeps its reference.
    assert editor.references
    nets = _read_nets(editor, before, chosen)
    net_at = {one.at: net.drawn_as for net in nets for one in net.moving}
    pieces = {_piece(one, net_at): one for one in chosen}
    notes = {} if symbols else _notes(editor, pieces)
    lifted = _lift(editor, before, chosen, nets, list(notes.values()))
    flags = [
        flag_piece(editor, net.drawn_as)
        for net in nets
        if net.drawn_as and any(tag.kind == "flag" and not tag.node.parent for tag in net.tags)
    ]
    layout = lay_out_on(editor, [Section([*pieces, *flags, *notes])])
    for laid in layout.drawing.pieces:
        if laid.piece in pieces:
            _put_back(editor, pieces[laid.piece], laid)
        elif laid.piece in notes:
            note = editor.add(notes[laid.piece])
            move_items(editor, before, [note], Placement(laid.placement.at.minus(Item(note).pose.at)))
        else:
            write_flag(editor, laid)
    write_connections(editor, layout)
    marked, now = {mark.net for mark in layout.drawing.marks}, editor.drawn
    named = []
    for net in nets:
        _restore(editor, before, now, net)
        if net.drawn_as in marked and net.drawn_as and not any(tag.text for tag in net.tags):
            named.append(net.drawn_as.name)
            editor.bench.guard.join(editor.sheet, [net.moving[0].key, name_key(editor.sheet, named[-1])])
    editor.discard(held for held in lifted if not held.parent)
    frames = 0 if symbols else len(editor.document.children(*FRAMES))
    return present(parts=len(chosen), newly_named=named, paper=layout.paper, graphics_left_in_place=frames)


def _read_nets(editor: SheetEditor, drawn: SheetMap, chosen: list[Placed]) -> list[_OldNet]:
    moving = {terminal: None for one in chosen for terminal in one.terminals}
    taken = {text.casefold() for text in drawn.named}
    directives: dict[Island, list[Node]] = {}
    for held in editor.document.children("netclass_flag"):
        at = Item(held).pose.at
        directives.setdefault(drawn.island(next((one.a for one in drawn.wires_at(at)), at)), []).append(held)
    nets = []
    for point in distinct_nets(drawn, (one.at for one in moving)):
        islands = drawn.net(point)
        terminals = [one for island in islands for one in island.terminals]
        fixed = [one.at for one in terminals if one not in moving]
        fixed += [at for island in islands for at in island.entries]
        net = _OldNet(islands, [one for one in terminals if one in moving], fixed)
        net.directives = [held for island in islands for held in directives.get(island, ())]
        if names := [tag for tag in net.tags if tag.text]:
            best = min(names, key=lambda tag: _KINDS.index(_kind(tag)))
            net.drawn_as = new_net(editor, best.text, _kind(best))
            net.drawn_as.shape = best.node.value("shape") or "passive"
        elif (
            fixed
            or len({(one.owner, one.at) for one in terminals}) > 1
            or any(tag.kind == "flag" for tag in net.tags)
        ):
            name = unique_name(free_name(editor, made_up_name(terminals)), taken)
            net.drawn_as = new_net(editor, name, "label", named=bool(fixed))
        nets.append(net)
    return nets


def _kind(tag: Tag) -> MarkKind:
    """A local power symbol joins as a label does."""
    return (
        next(kind for kind in _KINDS if kind == tag.kind) if tag.is_global or tag.kind != "power" else "label"
    )


def _piece(placed: Placed, net_at: dict[Point, Net | None]) -> Piece:
    def net_of(stack: list[SymbolPin]) -> Net | None:
        return net_at[placed.placement.to_sheet(stack[0].at)]

    assert placed.definition
    symbol = placed.symbol
    piece = symbol_piece(placed.definition, placed.ref, placed.unit, symbol.fields, symbol.node, placed.style)
    add_terminals(piece, net_of)
    return piece


def _notes(editor: SheetEditor, pieces: dict[Piece, Placed]) -> dict[Piece, Node]:
    notes = {}
    for held in editor.document.children("text"):
        if box := item_box(held):
            gap, _, nearest = min(
                (one.box.gap(box), at, piece) for at, (piece, one) in enumerate(pieces.items())
            )
            if gap <= _NOTE_REACH:
                body = Box.around(corner.minus(Item(held).pose.at) for corner in box.corners)
                notes[Piece("", 1, "", body, [], [], beside=nearest)] = held
    return notes


def _lift(
    editor: SheetEditor, before: SheetMap, chosen: list[Placed], nets: list[_OldNet], notes: list[Node]
) -> list[Node]:
    """Take the parts off the sheet, with the wiring that is theirs alone. What stays keeps its net's name."""
    lifted: list[Node] = []
    cut: dict[Terminal, None] = {}
    for net in nets:
        for island in net.islands:
            if island.points.isdisjoint(net.fixed):
                lifted += island.nodes
            else:
                cut |= dict.fromkeys(one for one in island.terminals if one in net.moving)
    editor.remove([*lifted, *notes, *(one.symbol.node for one in chosen)])
    follow(editor, before, cut)
    for net in nets:
        if net.drawn_as:
            name_pieces(editor, net.fixed, Mark(net.drawn_as.kind, net.drawn_as.name, net.drawn_as.shape))
    return lifted


def _put_back(editor: SheetEditor, old: Placed, laid: Laid) -> None:
    held = editor.add(old.symbol.node)
    shift_fields(held, laid.placement.at.minus(old.placement.at))
    set_placement(held, laid.placement)
    held.remove("fields_autoplaced")
    place_fields(old.symbol, laid)


def _restore(editor: SheetEditor, before: SheetMap, now: SheetMap, net: _OldNet) -> None:
    """What the layout does not draw: a net's other names, its no-connect marks and its directives."""
    at = now.by_key[net.moving[0].key].at
    main = (net.drawn_as.kind, net.drawn_as.name) if net.drawn_as else None
    seen = {main, *((tag.kind, tag.text) for tag in net.tags if tag.node.parent)}
    for tag in (one for one in net.tags if not one.node.parent):
        has_fields = tag.kind != "power" and property_nodes(tag.node).keys() - _PAGE_LISTS
        if tag.kind == "no_connect":
            pins = [one for one in before.island(tag.at).terminals if one in net.moving]
            if pins and (tag.kind, str(pins[0].key)) not in seen:
                seen.add((tag.kind, str(pins[0].key)))
                editor.add_no_connect(now.by_key[pins[0].key].at)
        elif tag.text and ((tag.kind, tag.text) not in seen or has_fields):
            seen.add((tag.kind, tag.text))
            editor.attach(at, mark_of(tag))
    for held in net.directives:
        wires = editor.drawn.island(at).wires
        spot = max(wires, key=lambda wire: Box.around(wire[1:]).width).a if wires else at
        move_items(editor, before, [held], Placement(spot.minus(Item(held).pose.at)))
