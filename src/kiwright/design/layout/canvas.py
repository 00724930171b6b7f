"""What has been drawn so far, and the room that is kept for what is still to come.

Nothing is ever put on top of anything else, and wires of different strands meet only by crossing
straight over each other. That is what makes the drawn nets the wanted ones.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from kiwright.design.layout.circuit import Drawing, Mark, Placed, Strand, Terminal
from kiwright.design.layout.grid import (
    EAST,
    SOUTH,
    WEST,
    Shape,
    cells_around,
    coordinates,
    is_level,
    moved,
    run,
    to_point,
    to_spot,
)
from kiwright.design.sch.extents import union
from kiwright.geometry.plane import Box

# What it costs another wire to take each spot on the way out of a port: of a strand that stays, or leads on.
LANES = [[4 - 3.5 * index / length for index in range(length)] for length in (9, 36)]
_CROWDED = 5


class Port(NamedTuple):
    """Where a wire can start from a terminal."""

    terminal: Terminal
    spot: int
    out: int

    def moved(self, offset: int) -> "Port":
        return Port(self.terminal, self.spot + offset, self.out)

    @property
    def corners(self) -> tuple[int, ...]:
        """The other ways in which a wire may leave: level, from the tip of a two-pin part that stands."""
        piece = self.terminal.piece
        return () if is_level(self.out) or piece.tips != 2 or piece.is_hub else (EAST, WEST)


class Room(NamedTuple):
    """Kept for a strand's label: its text, and the line that only the strand's own wire may take."""

    shape: Shape
    offset: int
    line: tuple[int, ...]
    is_in_line: bool = False


class Lane(NamedTuple):
    """A spot on the way out of a port, and what it costs another wire to take it."""

    strand: Strand
    cost: float


class Canvas:
    def __init__(self) -> None:
        self.ink: Counter[int] = Counter()
        self.blocked: Counter[int] = Counter()
        # The cells of symbols and text alone.
        self._solid: set[int] = set()
        # The strand of each spot's level and upright wire. An end, a corner or a branch takes both.
        self.level: dict[int, Strand] = {}
        self.upright: dict[int, Strand] = {}
        self.links: dict[Strand, dict[int, set[int]]] = {}
        self.ports: dict[Strand, list[Port]] = {}
        # Ports that no wire has reached yet.
        self.open: dict[int, Port] = {}
        self.rooms: dict[Strand, list[Room]] = {}
        self.claimed: dict[int, Strand] = {}
        # Under a label, drawn or still to come, where its wire may neither turn nor branch.
        self.straight: set[int] = set()
        # A lane counts while its strand waits for more wires.
        self.lanes: dict[int, Lane] = {}
        self.waiting: set[Strand] = set()
        # Strands that are being wired side by side: they cross each other's ways out, but not along them.
        self.bundle: set[Strand] = set()
        self.pieces: list[Placed] = []
        self.marks: list[Mark] = []
        # Where a pin of a part or of a power symbol ends.
        self.tips: set[int] = set()
        self._shapes: list[tuple[Shape, int]] = []
        self._paths: list[tuple[Strand, list[int]]] = []
        self._boxes: list[Box] = []

    # Room

    def fits(self, shape: Shape, offset: int) -> bool:
        return self.ink.keys().isdisjoint(map(offset.__add__, shape.cells))

    def is_cramped(self, halo: frozenset[int], offset: int) -> bool:
        return not self._solid.isdisjoint(map(offset.__add__, halo))

    def lanes_hit(self, shape: Shape, offset: int) -> set[Strand]:
        lanes = self.lanes
        return {lanes[spot].strand for spot in lanes.keys() & map(offset.__add__, shape.spots)} & self.waiting

    def is_clear(self, spot: int, strand: Strand) -> bool:
        """Whether a wire of this strand could end here."""
        owners = (
            self.level.get(spot, strand),
            self.upright.get(spot, strand),
            self.claimed.get(spot, strand),
        )
        return spot not in self.blocked and all(owner is strand for owner in owners)

    @property
    def boxes(self) -> list[Box]:
        """Around everything, in cells."""
        rooms = [room for kept in self.rooms.values() for room in kept]
        return self._boxes + [moved(box, room.offset) for room in rooms for box in room.shape.boxes]

    @property
    def bounds(self) -> Box:
        return union(self.boxes)

    def fill(self, shape: Shape, offset: int) -> None:
        self.ink.update(map(offset.__add__, shape.cells))
        self.blocked.update(map(offset.__add__, shape.spots))
        self._solid.update(map(offset.__add__, shape.cells))
        self._shapes.append((shape, offset))
        self._boxes += [moved(box, offset) for box in shape.boxes]

    def keep(self, strand: Strand, room: Room) -> None:
        self.rooms.setdefault(strand, []).append(room)
        cells, spots = _taken(room)
        self.ink.update(cells)
        self.blocked.update(spots)
        self.claimed |= dict.fromkeys(map(room.offset.__add__, room.line), strand)
        if room.is_in_line:
            self.straight.update(map(room.offset.__add__, room.line[:-1]))

    def release(self, strand: Strand) -> list[Room]:
        rooms = self.rooms.pop(strand, [])
        for room in rooms:
            for counts, keys in zip((self.ink, self.blocked), _taken(room), strict=True):
                for key in keys:
                    counts[key] -= 1
                    if not counts[key]:
                        del counts[key]
            for spot in room.line:
                self.claimed.pop(spot + room.offset, None)
                self.straight.discard(spot + room.offset)
        return rooms

    # Connections

    def add_port(self, port: Port, is_open: bool = True) -> None:
        strand = port.terminal.strand
        self.ports.setdefault(strand, []).append(port)
        self.links.setdefault(strand, {}).setdefault(port.spot, set())
        if is_open:
            self.open[port.spot] = port
        costs = LANES[strand.leads_on]
        for index, spot in enumerate(run(port.spot, port.out, len(costs))):
            if spot not in self.lanes or index < 6 or self.lanes[spot].strand not in self.waiting:
                self.lanes[spot] = Lane(strand, costs[index])

    def crowding(self, strand: Strand, spot: int) -> int:
        """What speaks against a branch here: a junction or a corner right beside it."""
        links = self.links.get(strand, {})
        beside = (links[one] - {2 * one - spot, spot} for one in links.get(spot, ()))
        return _CROWDED * any(beside)

    def add_wire(self, strand: Strand, path: list[int]) -> None:
        links = self.links.setdefault(strand, {})
        for start, end in pairwise(path):
            links.setdefault(start, set()).add(end)
            links.setdefault(end, set()).add(start)
            axis = self.level if is_level(end - start) else self.upright
            axis[start] = axis[end] = strand
        for end in (path[0], path[-1]):
            self.level[end] = self.upright[end] = strand
            self.open.pop(end, None)
        self.ink.update(cells_around(path))
        self._paths.append((strand, path))
        turns = [b for a, b, c in zip(path, path[1:], path[2:], strict=False) if b - a != c - b]
        for ends in pairwise([path[0], *turns, path[-1]]):
            self._boxes.append(Box(*coordinates(min(ends)), *coordinates(max(ends))).grown(1))

    def components(self, strand: Strand) -> list[list[int]]:
        """The spots of each part of a strand that hangs together."""
        links, seen, found = self.links.get(strand, {}), set(), []
        for port in self.ports.get(strand, ()):
            if port.spot not in seen:
                spots = [port.spot]
                seen.add(port.spot)
                for spot in spots:
                    fresh = sorted(links[spot] - seen)
                    seen.update(fresh)
                    spots += fresh
                found.append(spots)
        return found

    def ends(self, strand: Strand, spots: Iterable[int]) -> dict[int, int]:
        """Those from which a new wire can start, with the way out of a port, or 0 on a wire."""
        return {
            spot: self.open[spot].out if spot in self.open else 0
            for spot in spots
            if spot in self.open or (spot not in self.straight and self.is_clear(spot, strand))
        }

    # Putting canvases together

    def copy(self, strands: Iterable[Strand]) -> "Canvas":
        """For a trial in which these strands alone get more wires."""
        twin = Canvas()
        vars(twin).update((name, held.copy()) for name, held in vars(self).items())
        for strand in set(strands) & self.links.keys():
            twin.links[strand] = {spot: others.copy() for spot, others in self.links[strand].items()}
            twin.ports[strand], twin.rooms[strand] = [*self.ports[strand]], [*self.rooms.get(strand, ())]
        return twin

    def absorb(self, other: "Canvas", offset: int) -> None:
        for shape, at in other._shapes:
            self.fill(shape, at + offset)
        for strand, path in other._paths:
            self.add_wire(strand, [spot + offset for spot in path])
        self.waiting |= other.waiting
        for port in (one for ports in other.ports.values() for one in ports):
            self.add_port(port.moved(offset), port.spot in other.open)
        for strand, rooms in other.rooms.items():
            for room in rooms:
                self.keep(strand, room._replace(offset=room.offset + offset))
        self.straight.update(map(offset.__add__, other.straight))
        self.tips.update(map(offset.__add__, other.tips))
        other._copy_items(self.pieces, self.marks, offset)

    def draw(self, drawn: Drawing, offset: int) -> None:
        """Add it to a drawing, with each straight run as one wire."""
        self._copy_items(drawn.pieces, drawn.marks, offset)
        ends = self.tips | {to_spot(mark.at) for mark in self.marks}
        for strand, links in self.links.items():
            _prune(links, ends)
            nodes = {spot for spot, others in links.items() if sum(others) != 2 * spot or len(others) != 2}
            nodes |= self.tips & links.keys()
            for node in sorted(nodes):
                if len(links[node]) + (node in self.tips) > 2:
                    drawn.junctions.append(to_point(node + offset))
                for step in (EAST, SOUTH):
                    if (end := node + step) in links[node]:
                        while end not in nodes:
                            end += step
                        drawn.wires.append((strand.net, to_point(node + offset), to_point(end + offset)))

    def _copy_items(self, pieces: list[Placed], marks: list[Mark], offset: int) -> None:
        shift = to_point(offset)
        marks += [mark._replace(at=mark.at.plus(shift)) for mark in self.marks]
        for one in self.pieces:
            pieces.append(one._replace(placement=one.placement._replace(at=one.placement.at.plus(shift))))


def _prune(links: dict[int, set[int]], ends: set[int]) -> None:
    """Take off the wires that lead nowhere."""
    for spot in [one for one, others in links.items() if len(others) == 1]:
        while spot not in ends and len(links[spot]) == 1:
            before, spot = spot, links[spot].pop()
            links[spot].remove(before)


def _taken(room: Room) -> tuple[list[int], list[int]]:
    cells = (*room.shape.cells, *cells_around(room.line))
    return [*map(room.offset.__add__, cells)], [*map(room.offset.__add__, room.shape.spots)]
