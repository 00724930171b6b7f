"""Which pins are worth wiring together, and which hub each small part serves."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from kiwright.design.layout.circuit import Net, Piece, Strand, Terminal
from kiwright.design.layout.frames import Frame, find_frames
from kiwright.design.rails import is_ground_name
from kiwright.design.sch.extents import GRID

# A signal with more pins than this reads better by its name.
_MOST_WIRED = 10
# A hub with more pins than this has its capacitors in a row beside it.
_SMALL_HUB = 10
_MANY_ALIKE = 4
_FARADS = re.compile(r"(\d+)[.,]?(\d*)\s*([pnuµμm])(\d*)", re.IGNORECASE)
_SCALES = {"p": 1e-12, "n": 1e-9, "m": 1e-3}


@dataclass(eq=False)
class Family:
    """A piece and the small parts that are drawn around it."""

    head: Piece
    members: list[Piece] = field(default_factory=list)
    # The figure that begins with the head.
    frame: Frame | None = None

    @property
    def pattern(self) -> tuple[tuple[str, int], ...]:
        return pattern(self.pieces)

    @property
    def pieces(self) -> list[Piece]:
        return [*(self.frame.pieces if self.frame else [self.head]), *self.members]

    @property
    def strands(self) -> set[Strand]:
        return {strand for piece in self.pieces for strand in piece.strands}

    @property
    def is_branch(self) -> bool:
        """Whether it is small parts alone, which serve the pin of a hub."""
        head = self.head
        return not (head.is_hub or head.is_crystal or head.is_stage or _stands_alone(head))


@dataclass(eq=False)
class Bank:
    """Capacitors between the same two rails."""

    capacitors: list[Piece]
    serves: Piece | None


def pattern(pieces: list[Piece]) -> tuple[tuple[str, int], ...]:
    """The same for each copy of a circuit."""
    return tuple(sorted((piece.prefix, piece.tips) for piece in pieces if not piece.is_flag))


def is_pair(strand: Strand) -> bool:
    """Whether it runs between two parts, with nothing else on it but parts that hang to a rail."""
    pieces = {terminal.piece for terminal in strand.terminals}
    return sum(piece.tips > 1 and not piece.hangs for piece in pieces) <= 2 or any(
        one.is_crystal for one in pieces
    )


def partition(pieces: list[Piece]) -> tuple[list[Family], list[Bank]]:
    nets = list(dict.fromkeys(terminal.net for piece in pieces for terminal in piece.terminals))
    for net in nets:
        _make_strands(net)
    for net in (one for one in nets if one.named and not one.pole):
        _keep_to_one_side(net)
    _find_inlets(nets)
    banks = _share_out_capacitors(pieces)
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
        is_shared = len(hubs) > 3 or sum(hub.tips > _SMALL_HUB for hub in hubs) > 2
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
    if len({(one.piece, one.strand) for one in own}) != 1 or own[0].piece.tips <= _SMALL_HUB:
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
    """The first pins of hubs that a signal reaches through parts in series, or through its own part."""
    reached, found = {start.piece}, []
    front = [start] if outwards else [one for one in start.piece.terminals if one is not start]
    for terminal in front:
        others = [] if terminal.net.pole else terminal.strand.terminals
        hubs = [one for one in others if one.piece.is_hub and one.piece is not start.piece]
        found += hubs
        for other in () if hubs else others:
            if other.piece.tips == 2 and other.piece not in reached:
                reached.add(other.piece)
                front += [one for one in other.piece.terminals if one is not other]
    return found


def _is_supply(net: Net) -> bool:
    return bool(net.pole) and not is_ground_name(net.name)


def _find_inlets(nets: list[Net]) -> None:
    for net in filter(_is_supply, nets):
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
        if terminal.piece.carries_power and all(_is_supply(one.net) for one in terminal.piece.terminals):
            top.strand.take(terminal)
            return


def _farads(piece: Piece) -> float:
    found = _FARADS.search(piece.value)
    return float(f"{found[1]}.{found[2] or found[4]}") * _SCALES.get(found[3].lower(), 1e-6) if found else 0


def _share_out_capacitors(pieces: list[Piece]) -> list[Bank]:
    """A netlist does not say which pin a capacitor serves: the large ones go to the regulators."""
    by_rails: dict[tuple[Net, Net], list[Piece]] = {}
    for piece in pieces:
        if piece.prefix in ("C", "CP") and len(piece.terminals) == 2 and piece.tips == 2:
            supply, other = sorted((one.net for one in piece.terminals), key=lambda net: not _is_supply(net))
            if _is_supply(supply) and other.pole and supply is not other:
                by_rails.setdefault((supply, other), []).append(piece)
    banks = []
    for (supply, _), capacitors in by_rails.items():
        left = sorted(capacitors, key=_farads)
        shares: dict[Terminal, list[Piece]] = {}
        regulators, loads = _served(supply)
        for terminal in regulators:
            if left:
                shares.setdefault(terminal, []).append(left.pop())
        wanted = Counter(terminal.piece for terminal in supply.terminals)
        for turn in range(max(wanted.values())):
            for terminal in loads:
                if left and turn < wanted[terminal.piece]:
                    shares.setdefault(terminal, []).append(left.pop(0))
        inlets = [one for one in supply.terminals if one.piece.is_inlet]
        rest = next(iter(regulators if len(left) < 3 and regulators else loads or regulators or inlets), None)
        if rest and left:
            shares.setdefault(rest, []).extend(left)
        elif left:
            banks.append(Bank(left, None))
        for terminal, share in shares.items():
            share.sort(key=pieces.index)
            is_beside = terminal.pin.direction.x != 0 or not terminal.piece.is_hub
            if (terminal.piece.tips <= _SMALL_HUB and len(share) <= 4) if is_beside else len(share) == 1:
                for piece in share:
                    terminal.strand.take(next(one for one in piece.terminals if one.net is supply))
            else:
                banks.append(Bank(share, terminal.piece))
    return banks


def _gives_power(terminal: Terminal) -> bool:
    is_output = terminal.pin.name in ("OUT", "VOUT", "VO") and _is_supply(terminal.net)
    return is_output or "power_out" in terminal.types or terminal.pin.name in ("SW", "LX")


def _served(supply: Net) -> tuple[list[Terminal], list[Terminal]]:
    """One terminal of each regulator or filter on a rail, and one of each load, the largest first."""
    regulators: dict[Piece, Terminal] = {}
    loads: dict[Piece, Terminal] = {}
    # Of an input and an enable pin on the same rail, the input.
    for terminal in sorted(supply.terminals, key=lambda one: not one.types & {"power_in", "power_out"}):
        piece = terminal.piece
        supplies = {one.net for one in piece.terminals if _is_supply(one.net)}
        if piece.is_hub and not piece.is_connector:
            converts = any(map(_gives_power, piece.terminals))
            if converts and piece.tips <= _SMALL_HUB:
                regulators.setdefault(piece, terminal)
            elif terminal.types & {"power_in", "power_out", "passive"}:
                loads.setdefault(piece, terminal)
        elif piece.prefix == "L" or (piece.is_filter and len(supplies) == 2):
            is_output = len(supplies) == 1 or not any(one.drives for one in supply.terminals)
            if is_output and len(piece.terminals) == 2:
                regulators.setdefault(piece, terminal)
    return list(regulators.values()), sorted(loads.values(), key=lambda one: -one.piece.tips)


def families(pieces: list[Piece]) -> list[Family]:
    """Each small part goes to the nearest hub. Those that reach none gather around one of their own."""
    homes = {piece: Family(piece) for piece in pieces if piece.is_hub}
    free = dict.fromkeys(piece for piece in pieces if not piece.is_hub)
    for crystal in [piece for piece in free if piece.is_crystal]:
        if len(loads := _load_parts(crystal, free)) >= 2:
            homes[crystal] = Family(crystal, loads)
            for piece in (crystal, *loads):
                del free[piece]
    framed = []
    for frame in find_frames([*free]):
        framed += frame.pieces
        homes |= dict.fromkeys(frame.pieces, Family(frame.pieces[0], frame=frame))
    free = {piece: None for piece in free if piece not in homes}
    # A transistor is a stage of its own, with its resistors around it.
    stages = [*filter(_stands_alone, free)]
    for piece in stages:
        homes[piece] = Family(piece)
        del free[piece]
    found, hubs = (
        list(dict.fromkeys(homes.values())),
        [*framed, *stages, *(piece for piece in homes if piece.is_hub)],
    )
    # A connector keeps only what hangs from its pins, unless nothing else wants the rest.
    _gather(homes, hubs, free, lambda head, piece: not head.is_connector or _is_beside(head, piece))
    _gather(homes, [piece for piece in homes if not homes[piece].head.is_crystal], free)
    for head in sorted(free, key=_as_head):
        if head in free:
            del free[head]
            found.append(homes.setdefault(head, Family(head)))
            _gather(homes, [head], free)
    order = {piece: index for index, piece in enumerate(pieces)}
    for family in found:
        family.members.sort(key=order.__getitem__)
    return sorted(found, key=lambda family: order[family.head])


def _stands_alone(piece: Piece) -> bool:
    return (piece.prefix in ("Q", "D", "LED") and piece.tips > 2) or piece.is_control


def _load_parts(crystal: Piece, free: dict[Piece, None]) -> list[Piece]:
    """Its capacitors, and any resistor across it."""
    own = {strand for strand in crystal.strands if not strand.net.pole}
    near = dict.fromkeys(one.piece for strand in crystal.strands if strand in own for one in strand.terminals)
    return [
        piece
        for piece in near
        if piece in free
        and piece.prefix in ("C", "R")
        and all(one in own or one.net.pole for one in piece.strands)
    ]


def _is_beside(connector: Piece, piece: Piece) -> bool:
    shared = [
        one.piece for strand in piece.strands if strand in connector.strands for one in strand.terminals
    ]
    # A resistor to a rail has more room at the small stage that the line feeds.
    others = [one for one in shared if one is not connector and one.tips > 1 and not one.hangs]
    has_other_home = connector.tips > 4 and others and all(one.tips <= _SMALL_HUB for one in others)
    return piece.tips < 3 and bool(shared) and not (piece.prefix == "R" and piece.hangs and has_other_home)


def _as_head(piece: Piece) -> tuple[bool, ...]:
    poles = [terminal.net for terminal in piece.terminals if terminal.net.pole]
    is_filter = len(poles) == 2 and all(map(_is_supply, poles))
    return (
        piece.tips < 3 and not piece.is_crystal,
        not is_filter,
        not any(map(_is_supply, poles)),
        bool(poles),
    )


def _drives(head: Piece, offers: dict[Family, set[Strand]]) -> bool:
    """Whether a part is in this stage's feedback, or on the way from this transistor to a connector."""
    if head.prefix == "Q":
        base = {one.strand for one in head.terminals if "input" in one.types}
        return any(family.head.is_connector for family in offers) and all(
            map(base.isdisjoint, offers.values())
        )
    outputs = {one.strand for one in head.terminals if "output" in one.types}
    return head.is_stage and all(strands <= outputs for strands in offers.values())


def _gather(
    homes: dict[Piece, Family],
    front: list[Piece],
    free: dict[Piece, None],
    takes: Callable[[Piece, Piece], bool] = lambda head, piece: True,
) -> None:
    while front:
        votes: dict[Piece, dict[Family, set[Strand]]] = {}
        for piece in front:
            for strand in piece.strands:
                for other in (terminal.piece for terminal in strand.terminals if terminal.piece in free):
                    if takes(homes[piece].head, other):
                        votes.setdefault(other, {}).setdefault(homes[piece], set()).add(strand)
        for piece, offers in votes.items():
            # On a tie it goes with what drives it, or else with the smaller hub, which has more room.
            homes[piece] = max(
                offers,
                key=lambda family: (
                    len(offers[family]),
                    _drives(family.head, offers),
                    -family.head.tips,
                ),
            )
            homes[piece].members.append(piece)
            del free[piece]
        front = list(votes)
