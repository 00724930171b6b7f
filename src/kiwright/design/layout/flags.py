"""Putting a power flag on a rail that is drawn: where the power comes in, if there is room."""

from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.circuit import Piece, Strand, Terminal
from kiwright.design.layout.grid import NORTH, STEPS, is_level, run
from kiwright.design.layout.looks import Look, plain_look, put, small_looks

_LONGEST_STUB = 14
_CRAMPED, _HEAD_DOWN, _NAMELESS = 14, 3, 18


def put_flag(blocks: list[Canvas], flag: Piece) -> bool:
    """At the end of a straight wire of its own, which can go with it. Returns whether it found a place."""
    (terminal,) = flag.terminals
    looks = [look for look in small_looks(flag) if look.ports and not is_level(look.ports[0].out)]
    # A flag may go without its name where there is no room for that. A tie, which is no source, may not.
    looks += [plain_look(flag)._replace(cost=_NAMELESS)] * (terminal.types == {"power_out"})
    homes = [(block, strand) for block in blocks for strand in block.ports if strand.net is terminal.net]
    best: tuple[float, Canvas, Strand, Look, list[int]] | None = None
    for block, strand in sorted(homes, key=lambda home: min(map(_remoteness, home[1].terminals))):
        base = min(map(_remoteness, strand.terminals))
        for stub in _stubs(block, strand) if not best or base < best[0] else ():
            for look in looks:
                out, offset = look.ports[0].out, stub[-1] - look.ports[0].spot
                cost = base + len(stub) + look.cost + block.crowding(strand, stub[0])
                cost += _HEAD_DOWN * (out == NORTH)
                if (
                    stub[1] - stub[0] != out
                    and (not best or cost < best[0])
                    and block.fits(look.shape, offset)
                ):
                    cost += _CRAMPED * block.is_cramped(look.halo, offset)
                    best = (cost, block, strand, look, stub) if not best or cost < best[0] else best
    if best:
        _, block, strand, look, stub = best
        strand.take(terminal)
        put(block, look, stub[-1] - look.ports[0].spot)
        block.add_wire(strand, stub)
    return best is not None


def choose_bearer(flag: Piece) -> Piece | None:
    """The part at which it should stand. Choose before the rail is drawn."""
    others = [one for one in flag.terminals[0].net.terminals if not one.piece.is_flag]
    if not others:
        return None
    bearer = min(others, key=_remoteness)
    bearer.bears_flag = True
    return bearer.piece


def _remoteness(terminal: Terminal) -> int:
    """From the rail's source."""
    piece = terminal.piece
    if terminal.bears_flag or piece.prefix == "BT" or piece.is_inlet:
        return 0
    if terminal.net.pole == NORTH and (piece.is_connector or piece.carries_power):
        return 8
    return 12 if "power_in" in terminal.types else 16 if piece.prefix == "C" else 24


def _stubs(block: Canvas, strand: Strand) -> list[list[int]]:
    links, stubs = block.links[strand], []
    for spot in block.ends(strand, links):
        for step in STEPS if len(links[spot]) > 1 else ():
            stub = [spot]
            for onto in run(spot, step, _LONGEST_STUB):
                if onto in links or not block.is_clear(onto, strand):
                    break
                stub = [*stub, onto]
                stubs += [stub] * (len(stub) > 2)
    return stubs
