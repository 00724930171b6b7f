"""What an engineer does with a small part without thinking: which way it faces, and where it stands."""

from itertools import groupby, islice
from typing import NamedTuple

from kiwright.design.layout.canvas import Canvas, Port
from kiwright.design.layout.circuit import Piece, Strand
from kiwright.design.layout.families import Family
from kiwright.design.layout.frames import frame_looks
from kiwright.design.layout.grid import EAST, NORTH, SOUTH, WEST, coordinates, distance, is_level
from kiwright.design.layout.looks import Look, hub_turns, plain_look, small_looks
from kiwright.design.layout.marks import rooms_at

_INWARD, _OUT_OF_LINE, _STANDING = 1.5, 6, 80
# In cells: a part that is out of line by less looks like a slip.
_SLIP = 4


class Habit(NamedTuple):
    """How a part is best placed from the port at which its strand starts."""

    port: Port
    # The sign of the way, along x, in which it should lie from there. 0 for either.
    outward: int
    is_in_line: bool
    # In steps: the least wire from a pin, so that other parts can branch off before it.
    lead: int
    # It may stand in its strand's way out.
    ends_the_way: bool

    def cost(self, end: int, origin: int) -> float:
        """Of a place, by where the wire ends and where the symbol stands."""
        start, axis = coordinates(self.port.spot), is_level(self.port.out)
        aside = abs(coordinates(end)[axis] - start[axis]) * self.is_in_line
        inward = max(0, self.outward * (start[0] - coordinates(origin)[0]))
        return _INWARD * inward + _OUT_OF_LINE * (bool(aside) + 5 * (0 < aside < _SLIP))


def habit(port: Port, middle: int, piece: Piece, is_bridge: bool, is_last: bool) -> Habit:
    """A bridge has wires to two drawn strands. The last part of a strand leaves none to come."""
    strand, beside = port.terminal.strand, coordinates(port.spot)[0] - middle
    outward = 0 if abs(beside) < 6 else 1 if beside > 0 else -1
    if is_level(port.out):
        is_in_line, ends_the_way = piece.carries_power or not piece.hangs, piece.carries_power
    else:
        hangs = _reaches_rail(piece, strand)
        is_in_line = ends_the_way = hangs and hanging_pole(piece, strand) != -port.out
        # What leaves a transistor's collector goes on to the right.
        outward = -1 if _leads_upstream(piece, port) else outward or int(not hangs)
    lead = 8 if strand.net.pole and piece.carries_power else 4 if ends_the_way and not is_last else 2
    return Habit(
        port, outward * (not is_bridge), is_in_line and piece.tips == 2 and not is_bridge, lead, ends_the_way
    )


def _leads_upstream(piece: Piece, port: Port) -> bool:
    """Whether it feeds a gate's input, or leads from a transistor to an output or to the stage before."""
    stage = port.terminal.piece
    if stage.is_stage and stage.prefix != "Q":
        return "input" in port.terminal.types and not piece.hangs
    beyond = (far for far in piece.strands if far is not port.terminal.strand and not far.net.pole)
    return stage.prefix == "Q" and any(
        "output" in pin.types and (pin is one or pin.strand in stage.strands)
        for far in beyond
        for one in far.terminals
        if one.piece.is_stage
        for pin in one.piece.terminals
    )


def feeds_back(canvas: Canvas, piece: Piece, strand: Strand) -> bool:
    """Whether it leads from an output to parts that are on their way from an input."""
    if not any("output" in one.types for one in strand.terminals):
        return False
    beyond = (
        one.piece for far in piece.strands if far is not strand and not far.net.pole for one in far.terminals
    )
    return any(
        one in canvas.waiting and one is not strand
        for other in beyond
        if not other.is_hub
        for one in other.strands
    )


def is_rung(canvas: Canvas, piece: Piece, reached: list[Strand]) -> bool:
    """Whether it lies across two pins on one side of a symbol."""
    if piece.tips != 2 or len(reached) != 2:
        return False
    one, other = (canvas.ports[strand][0] for strand in reached)
    is_one_side = one.terminal.piece is other.terminal.piece and one.out == other.out and is_level(one.out)
    return is_one_side and (piece.prefix == "R" or distance(one.spot, other.spot) > 2)


def head_looks(family: Family, upside_down: bool = False) -> list[Look]:
    """The ways of drawing a family's head that are worth trying, the likeliest first."""
    head = family.head
    if family.frame:
        return [placed[0][0] for side in (WEST, EAST) if (placed := frame_looks(family.frame, side))]
    if head.is_hub:
        return [plain_look(head, turn) for turn in hub_turns(head, upside_down)]
    best, *others = sorted(small_looks(head), key=_cost_alone)
    if head.is_control:
        # Its track lies along the signal's way, either way round.
        lying = (one for one in (best, *others) if sum(map(is_level, _sides(one))) == 2)
        return [next(group) for _, group in groupby(sorted(lying, key=_sides), _sides)] or [best]
    if head.tips > 2 and not head.is_crystal:
        # It may also face the other way.
        turned = (
            one for one in others if _sides(one) == [-out if is_level(out) else out for out in _sides(best)]
        )
        return [best, *islice(turned, 1)]
    if not (head.is_crystal and best.ports):
        return [best]
    # Either of a crystal's pins may be the one to face its chip.
    first = next((port for port in best.ports if not port.terminal.net.pole), best.ports[0])
    turned = (one for one in others if any(port[::2] == (first.terminal, -first.out) for port in one.ports))
    return [best, *islice(turned, 1)]


def _sides(look: Look) -> list[int]:
    return [port.out for port in look.ports]


def _cost_alone(look: Look) -> float:
    """A crystal, and a filter between two supplies, lie down so that their capacitors can hang."""
    is_filter = len(look.ports) == 2 and all(port.terminal.net.pole == NORTH for port in look.ports)
    stands = any(not is_level(port.out) and port.terminal.net.pole != SOUTH for port in look.ports)
    awkward = sum(next(rooms_at(port, _is_named_at(port)))[0] for port in look.ports)
    # A load stands above a transistor, and what leads to ground below it.
    hanging = ((port, one.piece) for port in look.ports for one in port.terminal.strand.terminals)
    awkward += 6 * sum(hanging_pole(piece, port.terminal.strand) == -port.out for port, piece in hanging)
    return look.cost + awkward + _STANDING * (stands and (is_filter or look.piece.is_crystal))


def _is_named_at(port: Port) -> bool:
    net = port.terminal.net
    return len(port.terminal.strand.terminals) == 1 or (net.kind == "label" and net.named)


def _reaches_rail(piece: Piece, strand: Strand) -> bool:
    """Whether it hangs to one, alone or through one more part, as an LED does with its resistor."""
    beyond = [far.terminals for far in piece.strands if far is not strand and len(far.terminals) == 2]
    return piece.hangs or any(
        one.piece.hangs and one.piece.prefix != "C" != piece.prefix for pair in beyond for one in pair
    )


def hanging_pole(piece: Piece, strand: Strand) -> int:
    """The way in which a two-pin part hangs from a strand towards a rail; 0 for any other part."""
    others = [terminal.net.pole for terminal in piece.terminals if terminal.strand is not strand]
    return others[0] if len(others) == 1 else 0
