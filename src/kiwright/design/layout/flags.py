"""Putting a power flag on a rail that is drawn: where the power comes in, if there is room."""

from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.circuit import Piece, Strand
from kiwright.design.layout.grid import NORTH, STEPS, is_level, run
from kiwright.design.layout.looks import Look, put, small_looks

_LONGEST_STUB = 14
_CRAMPED, _HEAD_DOWN = 8, 3


def put_flag(blocks: list[Canvas], flag: Piece) -> bool:
    """At the end of a straight wire of its own, which can go with it. Returns whether it found a place."""
    (terminal,) = flag.terminals
    looks = [look for look in small_looks(flag) if look.ports and not is_level(look.ports[0].out)]
    homes = [(block, strand) for block in blocks for strand in block.ports if strand.net is terminal.net]
    best: tuple[float, Canvas, Strand, Look, list[int]] | None = None
    for block, strand in sorted(homes, key=lambda home: _remoteness(home[1])):
        base = _remoteness(strand)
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


def _remoteness(strand: Strand) -> int:
    """From the rail's source."""
    pieces = [terminal.piece for terminal in strand.terminals]
    if any(piece.is_inlet or piece.prefix == "BT" for piece in pieces):
        return 0
    if any(piece.is_filter for piece in pieces):
        return 12
    return 16 if any(piece.is_connector or piece.prefix == "C" for piece in pieces) else 22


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
