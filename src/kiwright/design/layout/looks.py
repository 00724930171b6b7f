"""The ways in which a piece can be drawn: how it is turned, and where its fields stand."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from kiwright.base.units import nm
from kiwright.design.layout.canvas import Canvas, Port
from kiwright.design.layout.circuit import FieldPlace, Mark, Piece, Placed, Terminal
from kiwright.design.layout.grid import (
    CELL,
    EAST,
    NORTH,
    SOUTH,
    WEST,
    Shape,
    in_cells,
    is_level,
    spot_at,
    to_point,
    to_spot,
    to_step,
)
from kiwright.design.layout.marks import mark_shape
from kiwright.design.sch.extents import GRID, text_box, union
from kiwright.geometry.plane import ORIGIN, Box, Point
from kiwright.model.symbol_definition import ORIENTATIONS, Placement, ahead

_LINE_PITCH, _HALF_LINE = 1.7, nm(1.27)
_TEXT_MARGIN, _TEXT_GAP = nm(0.2), nm(0.3)
_LONGEST_LEAD = 24
# A chip with more signals than this has a bus.
_WIDE = 8
# In cells: nearer than this to another symbol or text, a part looks cramped.
_MARGIN = 2
_UPRIGHT, _LEFT, _HEAD_DOWN, _RIGHT, _MIRRORED, _FLIPPED, *_ = ORIENTATIONS
_FOR_TWO_PINS = ((_UPRIGHT, 0), (_LEFT, 0), (_HEAD_DOWN, 0.1), (_RIGHT, 0.1))
_FOR_MORE_PINS = ((_UPRIGHT, 0), (_MIRRORED, 1), (_FLIPPED, 4), (_HEAD_DOWN, 5), (_LEFT, 9), (_RIGHT, 9))


class Look(NamedTuple):
    piece: Piece
    placement: Placement
    shape: Shape
    ports: list[Port]
    # From a pin's tip to its port, where the symbol or its text reaches past the tip.
    leads: dict[Terminal, list[int]]
    # Pins that no wire can leave, or that are off the grid: the net's name goes straight on them.
    bare: list[Terminal]
    fields: tuple[FieldPlace, ...] = ()
    cost: float = 0
    # Its fields lie along its own wire.
    is_slim: bool = False

    @property
    def halo(self) -> frozenset[int]:
        return self.shape.halo(_MARGIN)


class Caption(NamedTuple):
    fields: tuple[FieldPlace, ...]
    shape: Shape
    cost: float = 0
    is_slim: bool = False


def hub_turns(piece: Piece, upside_down: bool = False) -> list[Placement]:
    """A connector, or a chip with a bus or with its signals on one side, may face either way.

    A resistor pack lies down to pass signals across.
    """
    sides = {pin.direction for pin in piece.pins if not pin.hidden}
    if piece.is_connector and upside_down and not any(side.y for side in sides):
        return [_FLIPPED, _HEAD_DOWN]
    if piece.is_connector:
        faces_left = all(side.x <= 0 for side in sides)
        return [_MIRRORED, _UPRIGHT] if piece.is_inlet and faces_left else [_UPRIGHT, _MIRRORED]
    if (
        piece.is_hub
        and piece.prefix != "U"
        and not any(side.x for side in sides)
        and len(piece.terminals) > 3
    ):
        return [_RIGHT, _RIGHT._replace(mirror="y").then(_UPRIGHT)]
    signals = [one.pin.direction for one in piece.terminals if not one.net.pole]
    is_one_sided = len(signals) > 3 and len(set(signals)) == 1 and signals[0].x != 0
    return [_UPRIGHT, _MIRRORED] if is_one_sided or len(signals) > _WIDE else [_UPRIGHT]


def plain_look(piece: Piece, turn: Placement = _UPRIGHT) -> Look:
    """Without its fields."""
    residues = Counter(Point(x % GRID, y % GRID) for x, y in (turn.turn(pin.at) for pin in piece.pins))
    placement = turn._replace(at=ORIGIN.minus(residues.most_common(1)[0][0] if residues else ORIGIN))
    boxes = [placement.box(piece.body)]
    used = {placement.to_sheet(terminal.pin.at) for terminal in piece.terminals}
    for pin in (one.placed(placement) for one in piece.pins):
        # A wire that passed close by a free pin would seem to touch it, or its cross.
        tip = pin.at if pin.hidden or pin.at in used else ahead(pin.at, pin.direction, GRID)
        boxes.append(Box.around([tip, pin.at if pin.hidden else pin.root]).grown(CELL))
        if piece.names_outside and not pin.hidden and pin.name.strip("~"):
            # Its name stands on one side of it, and its number on the other.
            across = Point(0, 3 * CELL) if pin.direction.x else Point(3 * CELL, 0)
            boxes.append(
                Box.around([ahead(pin.at, pin.direction, -CELL).plus(across), pin.root.minus(across)])
            )
        elif piece.shows_numbers and not pin.hidden and pin.length:
            # Its number stands above it, or to its left.
            corner = pin.root.minus(Point(0, 3 * CELL) if pin.direction.x else Point(3 * CELL, 0))
            boxes.append(Box.around([ahead(pin.at, pin.direction, -CELL), corner]))
    return _with_ports(Look(piece, placement, Shape.of(map(in_cells, dict.fromkeys(boxes))), [], {}, []))


def _with_ports(look: Look) -> Look:
    ports, leads, bare = [], {}, []
    pins = [pin for pin in look.piece.pins if pin.type != "no_connect"]
    taken = {look.placement.to_sheet(pin.at) for pin in pins}
    for terminal in look.piece.terminals:
        pin = terminal.pin.placed(look.placement)
        out, lead = to_step(pin.direction), [to_spot(pin.at)]
        while lead[-1] + out in look.shape.spots:
            lead.append(lead[-1] + out)
        passed = [*map(to_point, lead[1:])]
        if pin.at.x % GRID or pin.at.y % GRID or len(lead) > _LONGEST_LEAD or not taken.isdisjoint(passed):
            bare.append(terminal)
            continue
        taken.update(passed)
        ports.append(Port(terminal, lead[-1], out))
        leads[terminal] = lead
    shape = look.shape
    for terminal in bare:
        pin = terminal.pin.placed(look.placement)
        x, y = pin.at.x // CELL, pin.at.y // CELL
        boxes = mark_shape(terminal.net, to_step(pin.direction)).boxes
        shape = shape.plus(
            Shape.of(Box(b.left + x, b.top + y, b.right + x + 1, b.bottom + y + 1) for b in boxes)
        )
    return look._replace(shape=shape, ports=ports, leads=leads, bare=bare)


def small_looks(piece: Piece) -> list[Look]:
    """Of a part that is drawn beside a hub, with its fields."""
    if piece.looks:
        return piece.looks
    looks = []
    is_series = not any(terminal.net.pole for terminal in piece.terminals)
    is_decoupling = piece.prefix == "C" and any(terminal.net.pole == SOUTH for terminal in piece.terminals)
    is_in_string = _is_in_diode_string(piece)
    # A part that hangs to a rail is never drawn upside down.
    poles = {terminal.net.pole for terminal in piece.terminals}
    for turn, cost in _FOR_TWO_PINS if piece.tips < 3 else _FOR_MORE_PINS:
        plain = plain_look(piece, turn)
        if (
            len(poles) == 2
            and any(port.out == -port.terminal.net.pole for port in plain.ports)
            and piece.hangs
        ):
            continue
        stands = piece.tips == 2 and not any(is_level(port.out) for port in plain.ports)
        # The current in a string of diodes runs down the page.
        is_astray = is_in_string and not any(
            port.out == NORTH and port.terminal.pin.name == "A" for port in plain.ports
        )
        for caption in _small_captions(plain):
            total = (
                cost
                + 20 * is_astray
                + caption.cost
                + (3 * is_series + 14 * piece.carries_power if stands else 16 * is_decoupling)
            )
            dressed = plain._replace(shape=plain.shape.plus(caption.shape), fields=caption.fields, cost=total)
            dressed = _with_ports(dressed._replace(is_slim=caption.is_slim))
            # Text that is too long to lie along a wire.
            looks += [dressed] * (not caption.is_slim or dressed.bare == plain.bare)
    piece.looks = sorted(looks, key=lambda look: look.cost)
    return piece.looks


def _is_in_diode_string(piece: Piece) -> bool:
    pairs = (one.net.terminals for one in piece.terminals if len(one.net.terminals) == 2)
    return piece.tips == 2 and any({one.pin.name for one in pair} == {"A", "K"} for pair in pairs)


def _small_captions(look: Look) -> Iterator[Caption]:
    piece = look.piece
    body = look.placement.box(piece.body)
    sides = {to_step(look.placement.turn(pin.direction)) for pin in piece.pins if not pin.hidden}
    x, y = (round(middle / CELL) * CELL for middle in _middle(look, body))
    edges = Box(*(edge * CELL for edge in in_cells(body)))
    half, at_end = _height(piece) // 2, -2 * (piece.tips < 2)
    places = (
        (EAST, Point(edges.right + CELL, y), "left", 0),
        (WEST, Point(edges.left - CELL, y), "right", 1),
        (NORTH, Point(x, edges.top - half - _TEXT_GAP), "", 0.5 + at_end),
        (SOUTH, Point(x, edges.bottom + half + CELL), "", 1.5 + at_end),
    )
    for side, at, across, cost in places:
        if side not in sides:
            yield _caption(piece, _cleared(look, _stack(piece, at, across), side), cost)
    if len(piece.texts) == 2 and sides.isdisjoint((NORTH, SOUTH)):
        first, second = (text.name for text in piece.texts)
        above = _cleared(look, (FieldPlace(first, Point(x, body.top - _HALF_LINE)),), NORTH)
        below = _cleared(look, (FieldPlace(second, Point(x, body.bottom + _HALF_LINE)),), SOUTH)
        yield _caption(piece, above + below, 0.25)
        is_shorted = len(piece.terminals) == 2 and piece.terminals[0].net is piece.terminals[1].net
        if piece.tips == 2 and not is_shorted:
            # Along its own wire, for a row of pins that leaves no room above or below, nor for a loop.
            reach = union([Box(*(edge * CELL for edge in box)) for box in look.shape.boxes])
            left, right = (reach if piece.shows_numbers else edges.grown(CELL // 2))[::2]
            line = y - nm(1.143)
            inline = _caption(
                piece,
                (
                    FieldPlace(first, Point(left, line), "right"),
                    FieldPlace(second, Point(right, line), "left"),
                ),
            )
            boxes = (box._replace(top=y // CELL - 3, bottom=y // CELL + 1) for box in inline.shape.boxes)
            yield Caption(inline.fields, Shape.of(boxes), 6, True)
    if len(sides) > 2:
        corner = Point(x + 3 * CELL, min(edges.top, y - 2 * CELL) - half)
        yield _caption(piece, _cleared(look, _stack(piece, corner, "left"), NORTH), 2)


def _cleared(look: Look, fields: tuple[FieldPlace, ...], side: int) -> tuple[FieldPlace, ...]:
    """Moved outwards until they are off the symbol's own pins and numbers."""
    cells, shift = _caption(look.piece, fields).shape.cells, 0
    while not look.shape.cells.isdisjoint(map(shift.__add__, cells)):
        shift += side // 2
    return tuple(one._replace(at=one.at.plus(to_point(shift))) for one in fields)


def _middle(look: Look, body: Box) -> Point:
    """That of a two-pin part is between its pins, whatever arrows it has."""
    tips = [look.placement.to_sheet(pin.at) for pin in look.piece.pins if not pin.hidden]
    return (Box.around(tips) if look.piece.tips == 2 else body).center


def _height(piece: Piece) -> int:
    return round(sum(text.size * _LINE_PITCH for text in piece.texts))


def _stack(piece: Piece, middle: Point, across: str) -> tuple[FieldPlace, ...]:
    """The fields one below the other."""
    fields, y = [], middle.y - _height(piece) // 2
    for text in piece.texts:
        pitch = round(text.size * _LINE_PITCH)
        fields.append(FieldPlace(text.name, Point(middle.x, round(y + pitch // 2, -3)), across))
        y += pitch
    return tuple(fields)


def _caption(piece: Piece, fields: tuple[FieldPlace, ...], cost: float = 0) -> Caption:
    boxes = []
    texts = {text.name: text for text in piece.texts}
    for name, at, across in fields:
        left, top, right, bottom = _text_room(texts[name].text, across, texts[name].size)
        boxes.append(in_cells(Box(left + at.x, top + at.y, right + at.x, bottom + at.y)))
    return Caption(fields, Shape.of(boxes), cost)


@lru_cache(maxsize=1024)
def _text_room(text: str, across: str, size: int) -> Box:
    box = text_box(text, ORIGIN, across, size=size).grown(_TEXT_MARGIN)
    return box._replace(left=box.left - _TEXT_GAP, right=box.right + _TEXT_GAP)


def put(canvas: Canvas, look: Look, offset: int) -> list[Port]:
    """Draw a piece. Returns its ports."""
    placement = look.placement._replace(at=look.placement.at.plus(to_point(offset)))
    fields = tuple(one._replace(at=one.at.minus(look.placement.at)) for one in look.fields)
    canvas.pieces.append(Placed(look.piece, placement, fields))
    canvas.fill(look.shape, offset)
    for terminal, lead in look.leads.items():
        canvas.tips.add(lead[0] + offset)
        if len(lead) > 1:
            canvas.add_wire(terminal.strand, [spot + offset for spot in lead])
    for terminal in look.bare:
        pin = terminal.pin.placed(placement)
        canvas.marks.append(Mark(terminal.net, pin.at, pin.direction))
    ports = [port.moved(offset) for port in look.ports]
    for port in ports:
        canvas.add_port(port)
    return ports


def caption_hub(canvas: Canvas, look: Look) -> None:
    """Put the fields of the canvas's first piece in the best free place around it."""
    piece = look.piece
    if not piece.texts:
        return
    body, half = in_cells(look.placement.box(piece.body)), _height(piece) // (2 * CELL) + 2
    captions = {across: _caption(piece, _stack(piece, ORIGIN, across)) for across in ("", "left", "right")}
    halos = {across: caption.shape.halo(1) for across, caption in captions.items()}
    middle, centre = (body.left + body.right) // 2, (body.top + body.bottom) // 2
    above, below = body.top - half, body.bottom + half
    places: list[tuple[float, str, int, int]] = []
    for gap in range(0, 400, 2):
        places += [(gap, "", middle, above - gap), (gap + 5, "", middle, below + gap)]
        places += [
            (gap + 9, "left", body.right + 2 + gap, centre),
            (gap + 10, "right", body.left - 2 - gap, centre),
        ]
        for across, x, sense in (("left", body.left, 1), ("right", body.right, -1)):
            for y, cost in ((above, 1.5), (below, 6)):
                places.append((cost + gap / 5 - sense / 4, across, x + sense * gap, y))
    best: tuple[float, str, int] | None = None
    for cost, across, x, y in sorted(places):
        if best and cost >= best[0]:
            break
        shape, offset = captions[across].shape, spot_at(x + x % 2, y + (y % 2 if y > centre else -(y % 2)))
        if canvas.fits(shape, offset):
            total = (
                cost + 6 * len(canvas.lanes_hit(shape, offset)) + 3 * canvas.is_cramped(halos[across], offset)
            )
            best = min(best or (total, across, offset), (total, across, offset))
    _, across, offset = best or (0, "", spot_at(0, 2 * (canvas.bounds.top // 2 - half)))
    canvas.fill(captions[across].shape, offset)
    shift = to_point(offset).minus(look.placement.at)
    fields = tuple(one._replace(at=one.at.plus(shift)) for one in captions[across].fields)
    canvas.pieces[0] = canvas.pieces[0]._replace(fields=fields)
