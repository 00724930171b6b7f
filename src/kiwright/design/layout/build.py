"""Drawing a circuit on a sheet, and joining it to what is there."""

from kiwright.base.errors import NotFound
from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.base.units import nm
from kiwright.design.layout.circuit import Net, Piece, Placed
from kiwright.design.layout.drafting import (
    add_terminals,
    flag_piece,
    lay_out_on,
    new_net,
    place_fields,
    stacks,
    symbol_piece,
    take_hidden_rails,
    write_connections,
    write_flag,
)
from kiwright.design.layout.engine import Section
from kiwright.design.layout.naming import Name, Namer
from kiwright.design.layout.old_nets import OldNets
from kiwright.design.layout.request import Circuit, NewPart, Request, WantedNet
from kiwright.design.sch.editor import SheetEditor
from kiwright.design.sch.extents import text_box
from kiwright.design.sch.sheet_writer import SheetWriter
from kiwright.design.sch.wiring import Key
from kiwright.geometry.plane import ORIGIN
from kiwright.kicad.library_files import find_part
from kiwright.model import dialect
from kiwright.model.symbol_definition import SymbolPin

_TITLE_SIZE = nm(2)
_MOST_LISTED = 12


def build_circuit(writer: SheetEditor, request: Request) -> tuple[Json, list[Name]]:
    """Returns what the diff cannot say, and the name that each net of the request got."""
    guard, circuit = writer.bench.guard, Circuit(writer, request)
    names = Namer(writer, guard, circuit).names
    for asked, net in zip(request.nets, circuit.asked, strict=True):
        if asked.may_wait and net.is_spare and names[net].kind == "label":
            circuit.closed.update((part.ref, number) for part, number in net.new)
    old = OldNets(writer)
    unflagged = [net for net, name in names.items() if old.join(net, name)]
    old.close(circuit.closed_old)
    blocks = {part.block: Section([], _title(part.block)) for part in circuit.parts.values()}
    nets: dict[tuple[WantedNet, str], Net] = {}
    for net, name in names.items():
        homes = list(dict.fromkeys(part.block for part, _ in net.new)) or [next(iter(blocks), "")]
        for block in homes:
            drawn = nets[net, block] = new_net(writer, name.text, name.kind, name.shown or len(homes) > 1)
            drawn.is_fed = net not in unflagged or block != homes[0]
    pieces = {piece: part for part in circuit.parts.values() for piece in _pieces(part, circuit, nets)}
    for piece, part in pieces.items():
        blocks[part.block].pieces.append(piece)
    ties = {tie: part.block for piece, part in pieces.items() for tie in take_hidden_rails(piece)}
    for tie, block in ties.items():
        blocks[block].pieces.append(flag_piece(writer, *tie))
    for (_, block), drawn in nets.items():
        if not drawn.is_fed:
            blocks.setdefault(block, Section([])).pieces.append(flag_piece(writer, drawn))
    layout = lay_out_on(writer, [*blocks.values()])
    keys: dict[WantedNet, list[Key]] = {net: [] for net in names}
    for placed in layout.drawing.pieces:
        if placed.piece in pieces:
            part = pieces[placed.piece]
            symbol_id = _add_unit(writer, placed, part, circuit, names)
            for pin in placed.piece.pins:
                if wanted := circuit.net_of.get((part.ref, pin.number)):
                    keys[wanted].append(Key(writer.sheet.path, symbol_id, pin.number))
        elif not placed.piece.is_flag:
            writer.add_text(placed.piece.value, placed.placement.at, _TITLE_SIZE)
        else:
            write_flag(writer, placed)
    marked = {mark.net.name for mark in layout.drawing.marks}
    for net, name in names.items():
        is_named = name.shown or name.text in marked
        guard.join(writer.sheet, keys[net] + [name.key(writer.sheet)] * is_named)
    write_connections(writer, layout)
    notes = present(
        joined=[name.text for name in names.values() if name.is_old and name.kind != "power"],
        power_flag_added_to=[names[net].text for net in unflagged if names[net].is_old or net.old],
        open=_open_pins(circuit),
        **_footprint_notes(writer, circuit),
        paper=layout.paper,
        in_every_use=[use.name for use in writer.uses] if len(writer.uses) > 1 else None,
    )
    return notes, [names[net] for net in circuit.asked]


def _pieces(part: NewPart, circuit: Circuit, nets: dict[tuple[WantedNet, str], Net]) -> list[Piece]:
    def net_of(stack: list[SymbolPin]) -> Net | None:
        wanted = circuit.net_of.get((part.ref, stack[0].number))
        return nets[wanted, part.block] if wanted else None

    definition = part.definition
    fields = definition.fields | part.fields
    units = range(1, definition.unit_count + 1)
    pieces = [symbol_piece(definition, part.ref, unit, fields, definition.node) for unit in units]
    for piece in pieces:
        add_terminals(piece, net_of)
    return pieces


def _title(text: str) -> Piece | None:
    return (
        Piece("", 1, text, text_box(text, ORIGIN, "left", "top", size=_TITLE_SIZE), [], []) if text else None
    )


def _add_unit(
    writer: SheetWriter, placed: Placed, part: NewPart, circuit: Circuit, names: dict[WantedNet, Name]
) -> str:
    symbol = writer.add_symbol(part.definition, placed.placement, part.ref, placed.piece.unit, part.fields)
    place_fields(symbol, placed)
    if part.dnp and writer.version >= dialect.SCH_DNP:
        symbol.node.set("dnp", True)
    elif part.dnp:
        symbol.node.set("in_bom", False)
    for stack in stacks(placed.piece.pins):
        pin = (part.ref, stack[0].number)
        net = circuit.net_of.get(pin)
        if pin in circuit.closed and not (net and names[net].is_old) and _needs_mark(stack):
            writer.add_no_connect(placed.placement.to_sheet(stack[0].at))
    return symbol.id


def _needs_mark(stack: list[SymbolPin]) -> bool:
    return not all(pin.hidden and pin.type == "free" for pin in stack)


def _open_pins(circuit: Circuit) -> dict[str, str]:
    """By part, the numbers of the pins that are in no net and have no mark."""
    left = {}
    for ref, part in circuit.parts.items():
        wanting = (pin.number for pin in part.pins if pin.type != "no_connect" and _needs_mark([pin]))
        numbers = {
            one for one in wanting if (ref, one) not in circuit.net_of and (ref, one) not in circuit.closed
        }
        if listed := sorted(numbers, key=natural_key):
            more = [f"and {len(listed) - _MOST_LISTED} more"] * (len(listed) > _MOST_LISTED)
            left[ref] = " ".join(listed[:_MOST_LISTED] + more)
    return left


def _footprint_notes(writer: SheetWriter, circuit: Circuit) -> Json:
    on_board = [part for part in circuit.parts.values() if part.definition.node.flag("on_board", True)]
    footprints = {part.ref: (part.definition.fields | part.fields).get("Footprint", "") for part in on_board}
    unknown = {}
    for footprint in dict.fromkeys(part.fields.get("Footprint") for part in on_board):
        try:
            if footprint:
                find_part(writer.libraries, "fp", footprint)
        except NotFound as error:
            unknown[footprint] = error.remedy
    missing = [ref for ref, name in footprints.items() if not name]
    return {"no_footprint": missing, "unknown_footprints": unknown}
