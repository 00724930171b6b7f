"""Two transistors that are drawn as one figure: in series between the rails, or as a long-tailed pair."""

from collections.abc import Iterator
from typing import NamedTuple

from kiwright.design.layout.canvas import Canvas, Port
from kiwright.design.layout.circuit import Piece, Terminal
from kiwright.design.layout.grid import NORTH, SOUTH, WEST, is_level
from kiwright.design.layout.looks import Look, put, small_looks

_MOST_BETWEEN = 3
# In steps: between two pins that other wires join too, between two that stand alone, and across a pair.
_TAPPED, _PLAIN, _ACROSS = 8, 2, 14


class Frame(NamedTuple):
    """The pins by which each part is joined to the next, from the top or the left."""

    joints: list[tuple[Terminal, Terminal]]
    is_pair: bool = False

    @property
    def pieces(self) -> list[Piece]:
        return [self.joints[0][0].piece, *(far.piece for _, far in self.joints)]


def find_frames(pieces: list[Piece]) -> list[Frame]:
    free, found = set(pieces), []
    paths = (path for piece in pieces for start in _channel(piece) for path in _paths(start, free))
    for joints in sorted(paths, key=len):
        (first, _), (_, last) = joints[0], joints[-1]
        is_alike = first.piece.value == last.piece.value and first.pin.name == last.pin.name in ("E", "S")
        above, below = _height(first), _height(last)
        frame = Frame(joints, is_pair=above == below)
        if (above < below or (frame.is_pair and is_alike and len(joints) == 1)) and free >= {*frame.pieces}:
            free -= {*frame.pieces}
            found += [frame] * bool(frame_looks(frame, WEST))
    return found


def _channel(piece: Piece) -> list[Terminal]:
    """The two pins of a transistor that carry its current."""
    ends = [one for one in piece.terminals if "input" not in one.types]
    return ends if piece.prefix == "Q" and piece.tips == 3 and len(ends) == 2 else []


def _paths(start: Terminal, free: set[Piece]) -> Iterator[list[tuple[Terminal, Terminal]]]:
    """To other transistors, directly or through resistors and diodes."""
    front, seen = [(start, list[tuple[Terminal, Terminal]]())], {start.piece}
    for near, joints in front:
        for far in () if near.net.pole else near.strand.terminals:
            piece, path = far.piece, [*joints, (near, far)]
            if piece in seen or piece not in free:
                continue
            if far in _channel(piece):
                yield path
            elif piece.prefix in ("R", "D") and piece.tips == len(piece.terminals) == 2:
                seen.add(piece)
                front += [
                    (one, path) for one in piece.terminals if one is not far and len(path) <= _MOST_BETWEEN
                ]


def _height(end: Terminal) -> int:
    """Where a transistor's other end belongs, by its rail or else its kind: -1 up, 1 down."""
    other = next(one for one in _channel(end.piece) if one is not end)
    loads = (one.piece for one in other.net.terminals if one.piece.prefix in ("R", "L"))
    poles = {other.net.pole} if other.net.pole else {far.net.pole for one in loads for far in one.terminals}
    by_kind = -1 if (other.pin.name in ("E", "S")) == end.piece.is_p_type else 1
    return (SOUTH in poles) - (NORTH in poles) or by_kind


def frame_looks(frame: Frame, inputs: int) -> list[tuple[Look, int]]:
    """Each part with its place, the first at the origin with its input on this side; or nothing."""
    (first, second), *_ = frame.joints
    tail = NORTH if frame.is_pair and _height(first) > 0 else SOUTH
    head = _facing(first, tail, inputs)
    if not head:
        return []
    if frame.is_pair:
        other = _facing(second, tail, -inputs)
        width = max(max(box.right, -box.left) for box in head.shape.boxes)
        return [(head, 0), (other, -inputs * max(_ACROSS, width + 3))] if other else []
    placed = [(head, 0)]
    for near, far in frame.joints:
        look, ends = _facing(far, NORTH, inputs), [one for one in placed[-1][0].ports if one.terminal is near]
        if not (look and ends and ends[0].out == SOUTH):
            return []
        gap = _TAPPED if _is_tapped(near) else _PLAIN
        top = next(one for one in look.ports if one.terminal is far)
        placed.append((look, placed[-1][1] + ends[0].spot + gap * SOUTH - top.spot))
    return placed


def put_frame(canvas: Canvas, frame: Frame, head: Look) -> list[Port]:
    """Returns the ports. Those of a joint are at a tap in its middle."""
    inputs = next((port.out for port in head.ports if is_level(port.out)), WEST)
    joints, placed = [] if frame.is_pair else frame.joints, frame_looks(frame, inputs)
    joined, ports = {one for joint in joints for one in joint}, []
    spots = {port.terminal: port.spot + offset for look, offset in placed for port in look.ports}
    for look, offset in placed:
        ports += put(
            canvas, look._replace(ports=[one for one in look.ports if one.terminal not in joined]), offset
        )
    for near, far in joints:
        wire = [*range(spots[near], spots[far] + 1, SOUTH)]
        canvas.add_wire(near.strand, wire)
        if _is_tapped(near):
            middle = wire[len(wire) // 2]
            # A driver's wire comes from the side of the inputs.
            is_driven = any(
                one.piece.tips > 5 and not one.piece.is_connector for one in near.strand.terminals
            )
            out = inputs if is_driven else -inputs
            canvas.add_wire(near.strand, [middle, middle + out])
            for terminal in (near, far):
                ports.append(Port(terminal, middle + out, out))
                canvas.add_port(ports[-1])
    return ports


def _is_tapped(joint: Terminal) -> bool:
    return len(joint.net.terminals) > 2 or joint.net.named


def _facing(terminal: Terminal, out: int, inputs: int) -> Look | None:
    for look in small_looks(terminal.piece):
        sides = {port.terminal: port.out for port in look.ports}
        if sides.get(terminal) == out and all(one == inputs for one in sides.values() if is_level(one)):
            return look
    return None
