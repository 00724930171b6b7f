"""Which pins are worth wiring together, before the parts are shared out among families and banks."""

from collections import Counter
from itertools import pairwise

from kiwright.design.layout.banks import Bank, share_out_capacitors
from kiwright.design.layout.circuit import SMALL_HUB, Net, Piece, Strand, Terminal
from kiwright.design.layout.families import Family, families
from kiwright.design.sch.extents import GRID

# A signal with more pins than this reads better by its name.
_MOST_WIRED = 10
_MANY_ALIKE = 4


def partition(pieces: list[Piece]) -> tuple[list[Family], list[Bank]]:
    nets = list(dict.fromkeys(terminal.net for piece in pieces for terminal in piece.terminals))
    for net in nets:
        _make_strands(net)
    for net in (one for one in nets if one.named and not one.pole):
        _keep_to_one_side(net)
    _find_inlets(nets)
    banks = share_out_capacitors(pieces)
    banked = {piece for bank in banks for piece in bank.capacitors}
    found = families([piece for piece in pieces if piece not in banked])
    _set_ports_apart(found)
    return found, banks


def _set_ports_apart(found: list[Family]) -> None:
    """Many like connectors, each with parts of its own, stand in a row and are joined by name."""
    ports = [family for family in found if family.head.is_connector and family.members]
    counts = Counter(family.pattern for family in ports)
    for family in (one for one in ports if counts[one.pattern] >= _MANY_ALIKE):
        own = {*family.pieces}
        for strand in (one for one in family.head.strands if one.leads_on and one.net.named):
            apart = Strand(strand.net)
            for terminal in [one for one in strand.terminals if one.piece in own]:
                apart.take(terminal)


def _make_strands(net: Net) -> None:
    if not net.pole and len(net.terminals) <= _MOST_WIRED:
        hubs = {one.piece: one for one in net.terminals if one.piece.is_hub}
        # A line that several chips share reads better by its name. Its small parts go with the largest chip.
        is_shared = len(hubs) > 3 or sum(hub.tips > SMALL_HUB for hub in hubs) > 2
        # So does a bias that only amplifiers take.
        is_shared |= net.named and all(one.piece.is_stage and "input" in one.types for one in net.terminals)
        main = min(
            hubs.values(), key=lambda one: (one.piece.is_connector, -one.piece.tips), default=net.terminals[0]
        )
        for terminal in net.terminals:
            if (home := hubs.get(terminal.piece, main) if is_shared else net.terminals[0]) is not terminal:
                home.strand.take(terminal)
        return
    # Neighbours on one side of a symbol share a power symbol.
    for piece in dict.fromkeys(terminal.piece for terminal in net.terminals):
        by_tip = {terminal.pin.at: terminal for terminal in piece.terminals if terminal.net is net}
        tips = sorted({(pin.direction, pin.at) for pin in piece.pins if not pin.hidden})
        for (side, at), (next_side, next_at) in pairwise(tips):
            is_close = side == next_side and sum(map(abs, next_at.minus(at))) <= 6 * GRID
            if is_close and at in by_tip and next_at in by_tip:
                by_tip[at].strand.take(by_tip[next_at])


def _keep_to_one_side(net: Net) -> None:
    """No wire goes round a large chip, so a net's parts stand at that one of its pins which has most room."""
    own = [one for one in net.terminals if one.piece.is_hub]
    if len({(one.piece, one.strand) for one in own}) != 1 or own[0].piece.tips <= SMALL_HUB:
        return
    chip, strand = own[0].piece, own[0].strand

    def room(one: Terminal) -> int:
        beside = (
            far for far in chip.terminals if far.pin.direction == one.pin.direction and far.net is not one.net
        )
        return min((sum(map(abs, far.pin.at.minus(one.pin.at))) for far in beside), default=0)

    side = max(own, key=room).pin.direction
    apart = Strand(strand.net)
    for terminal in [*strand.terminals] if side.x else ():
        ends = [terminal] if terminal in own else far_ends(terminal, False)
        if ends and all(one.piece is chip and one.pin.direction.x == -side.x for one in ends):
            (apart if terminal in own else Strand(net)).take(terminal)


def far_ends(start: Terminal, outwards: bool = True) -> list[Terminal]:
    """The first pins of hubs or stages that a signal reaches through parts in series, or its own part."""
    reached, found = {start.piece}, []
    front = [start] if outwards else [one for one in start.piece.terminals if one is not start]
    for terminal in front:
        others = [] if terminal.net.pole else terminal.strand.terminals
        hubs = [
            one for one in others if (one.piece.is_hub or one.piece.is_stage) and one.piece is not start.piece
        ]
        found += hubs
        for other in () if hubs else others:
            if other.piece.tips == 2 and other.piece not in reached:
                reached.add(other.piece)
                front += [one for one in other.piece.terminals if one is not other]
    return found


def _find_inlets(nets: list[Net]) -> None:
    for net in (one for one in nets if one.is_supply):
        fed = net.is_fed or any(one.drives or one.piece.prefix == "L" for one in net.terminals)
        guarded = (far for one in net.terminals if one.piece.is_filter for far in far_ends(one, False))
        connectors = [one.piece for one in (*net.terminals, *guarded) if one.piece.is_connector]
        if connectors and not fed:
            inlet = min(connectors, key=lambda piece: len(piece.terminals))
            inlet.is_inlet = True
            _lead_in(net, inlet)


def _lead_in(supply: Net, inlet: Piece) -> None:
    """A fuse or a filter on the way to the next rail is wired to the connector, if that leaves room above."""
    top = min(inlet.terminals, key=lambda one: one.pin.at.y)
    for terminal in supply.terminals if top.net is supply else ():
        if terminal.piece.carries_power and all(one.net.is_supply for one in terminal.piece.terminals):
            top.strand.take(terminal)
            return
