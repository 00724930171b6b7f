"""Turning what the user asks into wishes of single parts, and bonds between parts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from kiwright.base.errors import Conflict, InvalidArgument, unknown
from kiwright.base.jsonio import compact
from kiwright.base.text import is_pattern, matcher, natural_key, shorten
from kiwright.base.units import NM_PER_MM, mm
from kiwright.design.pcb.power_nets import PowerNets, power_nets
from kiwright.design.placer.drawn import Drawn
from kiwright.design.placer.tables import APART, NEAR, SAME_TURN, SAME_X, SAME_Y, TOGETHER
from kiwright.geometry.plane import Box, Point, signed_angle
from kiwright.model.board import Board
from kiwright.model.footprint import Footprint
from kiwright.model.nets import choose_pin_numbers, split_pin
from kiwright.model.project import Design

# A part, and one of its pads or else its origin.
Terminal = tuple[int, int]
ORIGIN = -1
# The cost of each millimetre between a part and what it is to be near, and of each beyond `within`.
_PULL, _INSISTENCE = 3.0, 25.0
# Keeps a distance within its limit when poses are rounded.
_MARGIN = 0.002
_NEEDS = {"within": ("near", "group"), "pitch": ("align",), "distance": ("apart",), "apart": ("distance",)}


class Constraint(NamedTuple):
    ref: list[str]
    x: int | None = None
    y: int | None = None
    angle: float | None = None
    side: str | None = None
    edge: str | None = None
    near: str | None = None
    within: int | None = None
    region: list[Point] | None = None
    group: str | None = None
    align: str | None = None
    pitch: int | None = None
    apart: list[str] | None = None
    distance: int | None = None
    locked: bool | None = None

    @property
    def said(self) -> dict[str, Any]:
        """All that is given besides `ref`."""
        given = zip(self._fields[1:], self[1:], strict=True)
        return {name: value for name, value in given if value is not None and value is not False}

    def __str__(self) -> str:
        def shown(value: Any) -> str:
            if isinstance(value, list):
                return ",".join(map(shown, value))
            if isinstance(value, Point):
                return compact(value.in_mm())
            return (
                str(mm(value) if type(value) is int else value).removesuffix(".0").lower()
                if not isinstance(value, str)
                else value
            )

        return shorten(
            " ".join([shown(self.ref), *(f"{key} {shown(one)}" for key, one in self.said.items())])
        )


@dataclass
class Wish:
    x: int | None = None
    y: int | None = None
    angle: float | None = None
    side: str | None = None
    edge: str | None = None
    region: Box | None = None
    # The part that it belongs with, and moves with.
    host: int = -1
    # The pads that it is to be near, or grouped with.
    company: list[Terminal] = field(default_factory=list)
    # Which constraints name it.
    sources: list[int] = field(default_factory=list)

    @property
    def is_pinned(self) -> bool:
        return None not in (self.x, self.y) and not (self.edge or self.region)


class Bond(NamedTuple):
    kind: int
    ours: list[Terminal]
    theirs: list[Terminal]
    # In millimetres.
    limit: float = 0
    # What each millimetre of failure costs; 0 for a bond that must hold.
    weight: float = 0
    source: int = -1

    @property
    def parts(self) -> list[int]:
        return list(dict.fromkeys(part for part, _ in (*self.ours, *self.theirs)))


def in_order(board: Board) -> list[Footprint]:
    """By reference, since KiCad saves them in the order of their random ids."""
    return sorted(board.footprints, key=lambda one: natural_key(one.ref))


def _is_off(footprint: Footprint, board: Box) -> bool:
    """A courtyard may reach far, so it is the pads that tell."""
    if board.contains(footprint.pose.at):
        return False
    corners = [corner for pad in footprint.pads for corner in pad.corners]
    return bool(board.gap(Box.around(corners) if corners else footprint.box))


class Request:
    """Parts go by their place in `footprints`, since references can repeat."""

    def __init__(self, design: Design, constraints: Sequence[Constraint], refs: list[str] | None) -> None:
        self._board = board = design.board
        self.constraints, self.drawn = constraints, Drawn(design)
        self.footprints = in_order(board)
        self._index = {one.node: index for index, one in enumerate(self.footprints)}
        self.wishes = [Wish() for _ in self.footprints]
        self.bonds: list[Bond] = []
        self.to_lock: set[int] = set()
        # The constraints that name each group.
        self._groups: dict[str, list[int]] = {}
        box, parts = board.box, list(enumerate(self.footprints))
        self.unplaced = {i for i, one in parts if box and _is_off(one, box)}
        # Moving one that draws the outline would change the board.
        self.held = {
            i
            for i, one in parts
            if one.locked or (box and one.drawn_on("Edge.Cuts") and box.gap(one.box) == 0)
        }
        named = [self.find(constraint.ref) for constraint in constraints]
        for constraint, some in zip(constraints, named, strict=True):
            if constraint.said == {"locked": True}:
                self.held.update(some)
        for number, some in enumerate(named):
            self._read(number, some)
        for numbers in self._groups.values():
            self._gather({number: named[number] for number in numbers})
        # Those to place whatever the constraints say.
        self.wanted = self.unplaced if refs is None else set(self.find(refs))
        self.passed_over = self.wanted & self.held
        wanted = self.wanted | {part for some in named for part in some}
        wanted |= self.unplaced & {part for bond in self.bonds for part in bond.parts}
        self.moving = sorted(wanted - self.held)

    @cached_property
    def power(self) -> PowerNets:
        return power_nets(self._board)

    def find(self, names: Iterable[str]) -> list[int]:
        """In the order given. A name is a reference, a pattern or an id."""
        found: list[int] = []
        for name in names:
            matches = matcher(name) if is_pattern(name) else name.__eq__
            some = [index for index, one in enumerate(self.footprints) if matches(one.ref)]
            if not some and is_pattern(name):
                raise unknown("footprint like", name, [], "pcb_get_footprints lists them.")
            found += some or [self._index[self._board.footprint(name).node]]
        return list(dict.fromkeys(found))

    def refs(self, parts: Iterable[int]) -> list[str]:
        return [self.footprints[part].ref or self.footprints[part].id for part in sorted(parts)]

    def conflict(self, sources: Iterable[int], reason: str) -> Conflict:
        numbers = sorted(set(sources))
        listed = "; ".join(f"[{self.constraints[number]}]" for number in numbers[:8])
        opening = "These constraints cannot all hold" if len(numbers) > 1 else "This constraint cannot hold"
        more = f" and {len(numbers) - 8} more" * (len(numbers) > 8)
        return Conflict(
            f"{opening}: {listed}{more}. {reason}",
            "Loosen or drop one, or make room on the board.",
            constraints=numbers,
        )

    def _read(self, number: int, parts: list[int]) -> None:
        constraint = self.constraints[number]
        said = constraint.said
        if not said:
            raise InvalidArgument(f"The constraint on {constraint} asks nothing.", "Use refs to name parts.")
        for key, needed in _NEEDS.items():
            if key in said and said.keys().isdisjoint(needed):
                raise InvalidArgument(
                    f"[{constraint}] lacks {' or '.join(needed)}.", f"Add it, or drop {key}."
                )
        own: dict[str, Any] = {
            key: said[key] for key in ("x", "y", "angle", "side", "edge", "region") if key in said
        }
        for part in parts:
            self.wishes[part].sources.append(number)
            if part not in self.held:
                self._wish(part, own)
            elif own and not any(map(is_pattern, constraint.ref)) and not self.stands_so(part, own):
                raise self.conflict(self.wishes[part].sources, f"{self.refs([part])[0]} is locked.")
        if constraint.locked and len(said) > 1:
            self.to_lock.update(parts)
        if constraint.near is not None:
            self._near(number, parts, *self._target(constraint.near))
        if constraint.group is not None:
            self._groups.setdefault(constraint.group, []).append(number)
        if constraint.align:
            self._align(number, parts)
        if constraint.apart and constraint.distance:
            pairs = {(min(a, b), max(a, b)) for a in parts for b in self.find(constraint.apart) if a != b}
            gap = constraint.distance / NM_PER_MM + _MARGIN
            self.bonds += [
                Bond(APART, [(a, ORIGIN)], [(b, ORIGIN)], gap, 0, number) for a, b in sorted(pairs)
            ]

    def stands_so(self, part: int, own: dict[str, Any]) -> bool:
        footprint = self.footprints[part]
        (x, y), angle = footprint.pose
        now = {"x": x, "y": y, "angle": signed_angle(angle), "side": footprint.side}
        return all(now.get(key) == (signed_angle(one) if key == "angle" else one) for key, one in own.items())

    def _wish(self, part: int, own: dict[str, Any]) -> None:
        wish = self.wishes[part]
        for key, value in own.items():
            old = getattr(wish, key)
            if key == "region":
                value = Box.around(value)
                value = Box(*map(max, old[:2], value[:2]), *map(min, old[2:], value[2:])) if old else value
            elif key == "angle":
                value = signed_angle(value)
            if key != "region" and old not in (None, value):
                clashing = (number for number in wish.sources if key in self.constraints[number].said)
                raise self.conflict(clashing, f"{self.refs([part])[0]} can have only one {key}.")
            setattr(wish, key, value)

    def _target(self, text: str) -> tuple[int, list[int]]:
        """A part, and the pads that REF.PIN means."""
        ref, pin = split_pin(text, [name for one in self.footprints for name in (one.ref, one.id)])
        footprint = self._board.footprint(ref)
        if not pin:
            return self._index[footprint.node], []
        named = [(pad.number, pad.node.value("pinfunction")) for pad in footprint.pads if pad.number]
        # KiCad 10 ends a pad's function with its number.
        named += [(number, name.removesuffix(f"_{number}")) for number, name in named]
        numbers = choose_pin_numbers(ref, pin, named)
        return self._index[footprint.node], [
            i for i, pad in enumerate(footprint.pads) if pad.number in numbers
        ]

    def _near(self, number: int, parts: list[int], host: int, pins: list[int]) -> None:
        if parts == [host]:
            raise InvalidArgument(f"[{self.constraints[number]}] names one part twice.", "Name another part.")
        within, pads = self.constraints[number].within, self.footprints[host].pads
        theirs = [(host, pad) for pad in pins] or self._pads(host)
        nets = {pads[pad].net for pad in pins} - {""}
        for part in (part for part in parts if part != host):
            own = self.footprints[part].pads
            ours = [(part, pad) for pad, one in enumerate(own) if one.net in nets] or self._pads(part)
            self.wishes[part].host, self.wishes[part].company = host, theirs
            self.bonds.append(Bond(NEAR, ours, theirs, 0, _PULL))
            if within is None:
                continue
            limit = within / NM_PER_MM - _MARGIN
            self.bonds.append(Bond(NEAR, ours, theirs, limit, 0, number))
            # Where they can, the other ways of measuring hold too.
            sizes = (min(box.width, box.height) for box in (self.footprints[one].box for one in (part, host)))
            if pins or sum(sizes) / 2 < within:
                middle = theirs if pins else [(host, ORIGIN)]
                self.bonds.append(Bond(NEAR, [(part, ORIGIN)], middle, limit, _INSISTENCE))
            for terminal in self._pads(part) if pins and len(own) <= 3 else ():
                self.bonds.append(Bond(NEAR, [terminal], theirs, limit, _PULL))

    def _pads(self, part: int) -> list[Terminal]:
        return [(part, i) for i, pad in enumerate(self.footprints[part].pads) if pad.number] or [
            (part, ORIGIN)
        ]

    def _align(self, number: int, parts: list[int]) -> None:
        constraint = self.constraints[number]
        if len(parts) < 2:
            raise InvalidArgument(
                f"[{constraint}] names one part.", "List all that are to be in line in ref."
            )
        same, stepped = (SAME_Y, SAME_X) if constraint.align == "row" else (SAME_X, SAME_Y)
        for a, b in pairwise(parts):
            ends = [(a, ORIGIN)], [(b, ORIGIN)]
            self.bonds.append(Bond(same, *ends, 0, 0, number))
            if constraint.pitch:
                self.bonds.append(Bond(stepped, *ends, constraint.pitch / NM_PER_MM, 0, number))
            if self.footprints[a].lib_id == self.footprints[b].lib_id:
                self.bonds.append(Bond(SAME_TURN, *ends, 0, _INSISTENCE))

    def _gather(self, named: dict[int, list[int]]) -> None:
        """The parts of one group, by the constraint that names them."""
        members = list(dict.fromkeys(part for parts in named.values() for part in parts))
        leader = max(members, key=lambda part: len(self.footprints[part].pads))
        company = [terminal for member in members for terminal in self._pads(member)]
        for part in (part for part in members if part != leader):
            wish = self.wishes[part]
            wish.host, wish.company = leader if wish.host < 0 else wish.host, wish.company or company
            self.bonds.append(Bond(NEAR, [(part, ORIGIN)], [(leader, ORIGIN)], 0, _PULL))
        origins = [(part, ORIGIN) for part in members]
        for number in named:
            if (within := self.constraints[number].within) and not self.constraints[number].near:
                self.bonds.append(Bond(TOGETHER, origins, origins, within / NM_PER_MM - _MARGIN, 0, number))
