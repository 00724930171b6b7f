"""What board and schematic items have in common."""

import hashlib
import re
from functools import lru_cache

from kiwright.base.errors import InvalidArgument, InvalidFile
from kiwright.base.units import MAX_LENGTH, mm, nm
from kiwright.geometry.plane import ORIGIN, Point, Pose
from kiwright.sexpr import Bare, Node, node
from kiwright.sexpr.atoms import ATOM, decode, encode

_FIELD = re.compile(rb"\(\s*property\s+(?:private\s+(?=\"))?(%s)\s*(%s)?" % (ATOM.pattern, ATOM.pattern))
# Like parts have like fields.
field_atom = lru_cache(4096)(decode)


class Item:
    """A typed view of one list. Views hold no state, so they are made freely."""

    __slots__ = ("node",)

    def __init__(self, viewed: Node) -> None:
        self.node = viewed

    @property
    def id(self) -> str:
        """Its UUID, or a hash of its text where an old file gives it none."""
        named = self.node.child("uuid", "tstamp", "id")
        return named.atom() if named else hashlib.sha256(self.node.to_bytes()).hexdigest()[:16]

    @property
    def pose(self) -> Pose:
        return read_pose(self.node.child("at"))

    @property
    def locked(self) -> bool:
        return self.node.may_hold(b"locked") and self.node.flag("locked")

    def point(self, head: str) -> Point:
        return read_point(self.node.child(head))

    def length(self, head: str, default: int = 0) -> int:
        found = self.node.child(head)
        return read_length(found) if found else default


def read_length(holder: Node, index: int = 0) -> int:
    try:
        return nm(holder.atoms[index])
    except (ValueError, IndexError, OverflowError):
        raise InvalidFile(f"A number is missing in {holder!r}.", "Repair or restore the file.") from None


def read_point(holder: Node | None) -> Point:
    return Point(read_length(holder), read_length(holder, 1)) if holder else ORIGIN


def read_pose(at: Node | None) -> Pose:
    turned = at is not None and at.atom(2, "unlocked") != "unlocked"
    return Pose(read_point(at), read_length(at, 2) / 1e6 if at and turned else 0)


def write_point(holder: Node, point: Point) -> None:
    """Change only the coordinates that differ, so the other keeps its spelling."""
    if max(map(abs, point)) > MAX_LENGTH:
        raise InvalidArgument(
            f"{point.in_mm()} lies past 2,147 mm, where KiCad's page ends.", "Use millimetres."
        )
    for index, coordinate in enumerate(point):
        if read_length(holder, index) != coordinate:
            holder.set_atom(index, mm(coordinate))


def write_angle(at: Node, angle: float, *, omit_zero: bool = False) -> None:
    """KiCad leaves a zero angle out of some items and writes it in others."""
    if abs(read_pose(at).angle - angle) > 1e-7:
        keywords = [Bare(atom) for atom in at.atoms[2:] if atom == "unlocked"]
        turn = [] if omit_zero and abs(angle) < 1e-7 else [float(angle)]
        at.set_atoms(*map(Bare, at.atoms[:2]), *turn, *keywords)


def point_node(head: str, point: Point, *more: float) -> Node:
    return node(head, mm(point.x), mm(point.y), *more)


def property_nodes(owner: Node) -> dict[str, Node]:
    """An item's fields by name."""
    named = ((held.atom(), held) for held in owner.children("property"))
    return {held.atom(property_offset(held)) if name == "private" else name: held for name, held in named}


def property_node(owner: Node, name: str) -> Node | None:
    """The field of this name. Those that do not hold it stay unread."""
    written = encode(name)[1:-1]
    likely = (held for held in reversed(owner.children("property")) if held.may_hold(written))
    return next((held for held in likely if held.atom(property_offset(held)) == name), None)


def property_texts(owner: Node) -> dict[str, str]:
    """What its fields say. There can be dozens, so they are read from the bytes."""
    fields = filter(None, map(_FIELD.match, owner.texts_holding(b"property")))
    return {field_atom(one[1]): field_atom(one[2] or b'""') for one in fields}


def property_offset(field: Node) -> int:
    """Where the name is: KiCad 9 may put the keyword `private` first."""
    return int(field.atom() == "private" and len(field.atoms) > 2)


def property_text(field: Node) -> str:
    return field.atom(property_offset(field) + 1)


def plain_net_name(stored: str) -> str:
    """A net's name as KiCad shows it."""
    return stored.replace("{slash}", "/")
