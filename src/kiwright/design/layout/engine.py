"""From pieces and nets to a drawing on a page."""

from typing import NamedTuple

from kiwright.design.layout.blocks import blocks
from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.circuit import Drawing, Piece
from kiwright.design.layout.families import Family, pattern
from kiwright.design.layout.flags import choose_bearer, put_flag
from kiwright.design.layout.grid import NORTH, spot_at
from kiwright.design.layout.looks import plain_look, put
from kiwright.design.layout.page import arrange, gathered, in_ranks, put_beside
from kiwright.design.layout.partition import partition
from kiwright.design.layout.rows import draw_bank
from kiwright.geometry.plane import Box

_INLET, _FILTER, _REGULATOR, _LOAD, _NETWORK, _OUTLET, _UNUSED, _SPARE, _FLAG = range(9)
# Unused gates, test points, holes and flags stand in rows of this many, at most this many cells wide.
_IN_A_GROUP, _GROUP_WIDTH = 24, 200


class Layout(NamedTuple):
    drawing: Drawing
    # The paper to change to, where the sheet's own is too small.
    paper: str | None
    page: Box


class Section(NamedTuple):
    """Pieces that share no `Net` with any other section. Under a title, they stay together."""

    pieces: list[Piece]
    title: Piece | None = None


def lay_out(sections: list[Section], taken: list[Box], page: Box) -> Layout:
    """Nothing is drawn in or near the boxes that are `taken`."""
    drawn = [block for section in sections for block in _drawn(*section)]
    order = {piece: index for index, piece in enumerate(one for some, _ in sections for one in some)}
    moves, paper, page = arrange(drawn, taken, page)
    whole = Drawing()
    for block, move in zip(drawn, moves, strict=True):
        block.draw(whole, move)
    whole.pieces.sort(key=lambda placed: order.get(placed.piece, -1))
    return Layout(whole, paper, page)


def _drawn(pieces: list[Piece], title: Piece | None) -> list[Canvas]:
    order = {piece: index for index, piece in enumerate(pieces)}
    flags = [piece for piece in pieces if piece.is_flag and piece.terminals[0].net.pole]
    found, banks = partition([piece for piece in pieces if not piece.beside and piece not in flags])
    bearers = {flag: choose_bearer(flag) for flag in flags}
    drawn = list(blocks(found))
    for bank in banks:
        _add(drawn, draw_bank(bank), bank.serves)
    for flag, bearer in bearers.items():
        if not put_flag(drawn, flag):
            _add(drawn, next(blocks([Family(flag)])), bearer)
    for note in (piece for piece in pieces if piece.beside):
        _add(drawn, _alone(note), note.beside)
    drawn.sort(key=lambda block: (_stage(block), min(order[placed.piece] for placed in block.pieces)))
    drawn = _grouped(drawn)
    if not (title and drawn):
        return drawn
    whole, heading = gathered(drawn), _alone(title)
    below, own = whole.bounds, heading.bounds
    whole.absorb(heading, spot_at((below.left - own.left) // 2 * 2, (below.top - own.bottom) // 2 * 2 - 2))
    return [whole]


def _add(drawn: list[Canvas], extra: Canvas, beside: Piece | None) -> None:
    """Into the block of the piece that it should stand beside, or else as a block of its own."""
    for block in drawn if beside else ():
        if placed := next((one for one in block.pieces if one.piece is beside), None):
            body = placed.placement.box(placed.piece.body)
            put_beside(block, extra, body.center._replace(y=body.top))
            return
    drawn.append(extra)


def _alone(piece: Piece) -> Canvas:
    canvas = Canvas()
    put(canvas, plain_look(piece), 0)
    return canvas


def _grouped(drawn: list[Canvas]) -> list[Canvas]:
    """Else the smallest blocks, and the copies of a circuit, would be scattered over the gaps."""
    groups: dict[object, list[Canvas]] = {}
    for block in drawn:
        stage = _stage(block)
        groups.setdefault(
            stage if stage >= _UNUSED else pattern([one.piece for one in block.pieces]), []
        ).append(block)
    rows = (
        some[start : start + _IN_A_GROUP]
        for some in groups.values()
        for start in range(0, len(some), _IN_A_GROUP)
    )
    return [_as_one(row) if len(row) > 1 else row[0] for row in rows]


def _as_one(group: list[Canvas]) -> Canvas:
    return gathered(group, _GROUP_WIDTH) if _stage(group[0]) >= _UNUSED else in_ranks(group)


def _stage(block: Canvas) -> int:
    """Power comes in, is converted, and is used."""
    pieces = [placed.piece for placed in block.pieces if not placed.piece.is_flag] or [block.pieces[0].piece]
    terminals = [one for piece in pieces for one in piece.terminals]
    if len(pieces) == 1 and pieces[0].tips < 2:
        return _FLAG if pieces[0].is_flag else _SPARE
    if any(piece.is_inlet for piece in pieces):
        return _INLET
    if all(one.net.pole for one in terminals):
        if pieces[0].is_filter and all(one.net.pole == NORTH for one in pieces[0].terminals):
            return _FILTER
        if len(pieces) == 1 and any(pin.type in ("output", "tri_state") for pin in pieces[0].pins):
            return _UNUSED
    if any(one.drives or (one.piece.prefix == "L" and one.net.pole) for one in terminals):
        return _REGULATOR
    if any(piece.is_hub and not piece.is_connector for piece in pieces):
        return _LOAD
    return _OUTLET if any(piece.is_connector for piece in pieces) else _NETWORK
