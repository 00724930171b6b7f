"""Drawing on a sheet that has content: finding a clean place for each wire, label and power symbol."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from kiwright.base.errors import Conflict
from kiwright.design.sch.extents import GRID, LABELS, TEXT_SIZE, TextStyle, label_box, overlap, union
from kiwright.design.sch.field_layout import tidy_fields
from kiwright.design.sch.guard import Guard
from kiwright.design.sch.sheet_writer import (
    POWER_FLAG,
    SheetWriter,
    place_field,
    point_label,
    power_boxes,
    power_direction,
    power_placement,
    power_text,
    set_placement,
)
from kiwright.design.sch.space import Space
from kiwright.design.sch.wire_router import WireField
from kiwright.design.sch.wiring import Island, SheetMap, Tag, Wire, sheet_map
from kiwright.geometry.plane import Box, Point
from kiwright.kicad.tables import Libraries
from kiwright.model.draft import Draft
from kiwright.model.items import property_nodes, read_point, write_point
from kiwright.model.schematic import Symbol
from kiwright.model.sheets import Sheet
from kiwright.model.symbol_definition import (
    DIRECTIONS,
    RIGHT,
    UP,
    Definition,
    ahead,
    embedded_definitions,
    opposite,
)
from kiwright.sexpr import Node

_STUBS = (2, 4, 1, 6, 3, 8, 10, 14)
_DETOUR = 10 * GRID


class Mark(NamedTuple):
    """A label, a power symbol or a flag that needs a place."""

    kind: str
    text: str = ""
    shape: str = "passive"
    # One that was lifted off the sheet, to be put back in place of a new one.
    node: Node | None = None


class Bench(NamedTuple):
    """What an edit of a schematic works with."""

    draft: Draft
    libraries: Libraries
    guard: Guard

    def on(self, sheet: Sheet) -> "SheetEditor":
        return SheetEditor(self, sheet)


class SheetEditor(SheetWriter):
    def __init__(self, bench: Bench, sheet: Sheet) -> None:
        super().__init__(bench.draft, sheet, bench.libraries)
        self.bench = bench

    @property
    def drawn(self) -> SheetMap:
        return sheet_map(self.sheet)

    # Wires

    def draw(self, points: Sequence[Point], kind: str = "wire") -> list[Node]:
        """A wire that joins whatever its two ends lie on."""
        wires = self.add_wire(points, kind)
        self.settle([points[0], points[-1]], joins=True)
        return wires

    def settle(self, points: Iterable[Point], joins: bool = False) -> None:
        """Add the junctions that are needed at these points, and remove those that are not.

        A wire that merely passes over one of them is joined only with `joins`.
        """
        for point in dict.fromkeys(points):
            drawn = self.drawn
            wires = [wire for wire in drawn.wires_at(point) if joins or drawn.connects(wire, point)]
            pinned = point in drawn.terminals_at or any(
                t.node.head == "symbol" for t in drawn.tags_at.get(point, ())
            )
            arms = sum(1 if point in (wire.a, wire.b) else 2 for wire in wires) + pinned
            if arms > 2:
                self.join_at(point)
            elif point in drawn.junctions:
                self.remove([drawn.junctions[point]])

    def join_at(self, point: Point) -> Node:
        self.cut_at(point)
        return self.drawn.junctions.get(point) or self.add_junction(point)

    def cut_at(self, point: Point) -> None:
        """As KiCad's editor does at a junction or a bus entry. KiCad 9 loses half of an uncut wire."""
        for wire in self.drawn.wires_at(point):
            if point not in (wire.a, wire.b):
                self.reshape(wire, [(wire.a, point), (point, wire.b)])

    def reshape(self, wire: Wire, runs: Sequence[tuple[Point, Point]]) -> None:
        """Leave only these pieces of a wire."""
        if not runs:
            self.remove([wire.node])
        for index, run in enumerate(runs):
            held = wire.node.copy() if index else wire.node
            for xy, point in zip(held.walk("xy"), run, strict=False):
                write_point(xy, point)
            if index:
                held.remove("uuid")
                held.add(self.new_id())
                self.add(held)

    def route(self, start: Island, goals: list[Island], reach: int, kind: str = "wire") -> bool:
        """Draw a clean wire, no longer than about `reach`, from one island to any of the others."""
        pairs = (
            (Box.around([a.a, a.b]).gap(Box.around([b.a, b.b])), a, b)
            for goal in goals
            for a in _spans(start)
            for b in _spans(goal)
        )
        gap, near, far = min(pairs, key=lambda pair: pair[0])
        if gap > reach:
            return False
        window = Box.around([near.a, near.b, far.a, far.b]).grown(_DETOUR)
        space = Space(self.drawn, window)
        for step in (GRID, GRID // 2):
            field = space.wire_field(near.a, step)
            ends = {
                at: way
                for goal in goals
                for at, way in self._ends(goal, field).items()
                if window.contains(at)
            }
            if any(map(field.on_grid, ends)):
                path = field.route(self._ends(start, field), ends, reach / step + 16)
                return bool(path and self.draw(path, kind))
        return False

    def _ends(self, island: Island, field: WireField) -> dict[Point, Point | None]:
        """Where a wire may meet an island without touching anything else."""
        drawn, own = self.drawn, {wire.node for wire in island.wires}
        along = (at for wire in island.wires for at in field.points_along(wire.a, wire.b))
        ends: dict[Point, Point | None] = dict.fromkeys(at for at in along if at not in drawn.points)
        for at in sorted(island.points):
            if own.issuperset(wire.node for wire in drawn.wires_at(at)):
                pins = drawn.terminals_at.get(at)
                ends[at] = pins[0].direction if pins and not drawn.wires_at(at) else None
        return ends

    # Labels, power symbols and flags

    def attach(self, at: Point, mark: Mark) -> None:
        """Put a mark on the island at a point: close by, on a short wire, clear of all else if it can be."""
        drawn = self.drawn
        island, kind = drawn.island(at), "bus" if drawn.island(at).is_bus else "wire"
        space = Space(drawn, Box.around([at]).grown(60 * GRID))
        field = space.wire_field(at)
        ends = self._ends(island, field)
        if not ends:
            raise Conflict(
                f"A wire of another net passes over the pin at {at.in_mm()}.", "Move the part, or that wire."
            )
        # Pins that have nothing yet keep their way out.
        bare = (one for one in drawn.terminals if one.at not in island.points and not drawn.wires_at(one.at))
        near = (one for one in bare if space.window.contains(one.at) and one.at not in drawn.tags_at)
        lanes = [Box.around([one.at, ahead(one.at, one.direction, 6 * GRID)]) for one in near]
        least: tuple[int, list[Point], Point] | None = None
        for path, direction in self._spots(island, at, ends, mark):
            if field.is_clear(path):
                boxes = self._boxes(mark, path[-1], direction)
                stub = [Box.around(pair) for pair in pairwise(path)]
                hits = [hit for box in boxes for hit in space.hits(box) if hit.owner not in island.junctions]
                cover = sum(_shared(hit.box, union(boxes)) for hit in hits)
                cover += sum(overlap(one, box) for one in stub for box in boxes) * GRID**2
                cover += any(overlap(lane, box) for lane in lanes for box in boxes)
                if least is None or cover < least[0]:
                    least = cover, path, direction
                if not cover:
                    break
        _, path, direction = least or (0, [next(iter(ends))], RIGHT)
        self.add_wire(path, kind)
        self.put(mark, path[-1], direction)
        if len(path) > 1 or mark.kind not in LABELS:
            self.settle(path[:1], joins=True)
        # Where nothing was clear, a part's fields can make way.
        under = (hit for box in self._boxes(mark, path[-1], direction) for hit in space.hits(box))
        for held in dict.fromkeys(hit.owner for hit in under if hit.kind == "field"):
            if (placed := self.drawn.symbols.get(held)) and not placed.tag:
                tidy_fields(self.drawn, placed)

    def _spots(
        self, island: Island, at: Point, ends: dict[Point, Point | None], mark: Mark
    ) -> Iterator[tuple[list[Point], Point]]:
        """A wire to draw, if any, and the way in which the mark would extend from its end. The best first."""
        drawn = self.drawn
        upright = power_direction(self._definition(mark)) if mark.kind not in LABELS else None
        nearest = sorted(ends, key=lambda end: math.dist(end, at))[:40]
        for end in nearest:
            wires = drawn.wires_at(end)
            is_loose = len(wires) == 1 and end in (wires[0].a, wires[0].b)
            if (
                is_loose
                and end not in drawn.terminals_at
                and end not in drawn.tags_at
                and end not in drawn.entries
            ):
                onward = heading(wires[0].a if end == wires[0].b else wires[0].b, end)
                yield from (([end], way) for way in (upright, onward) if way and way != opposite(onward))
            elif (way := ends[end]) and end not in drawn.tags_at:
                # A sheet's box may get more pins beside this one.
                turns = upright if all(one.pin for one in drawn.terminals_at[end]) else None
                for steps in _STUBS:
                    tip = ahead(end, way, steps * GRID)
                    if turns and turns not in (way, opposite(way)) and steps in (2, 4):
                        yield [end, tip, ahead(tip, turns, GRID)], turns
                    for side in (
                        (way.turned(90), way.turned(-90)) if (upright, steps) == (opposite(way), 2) else ()
                    ):
                        corner = ahead(tip, side, 4 * GRID)
                        yield [end, tip, corner, ahead(corner, opposite(way), GRID)], opposite(way)
                    yield [end, tip], way
                yield [end], way
        for end in nearest if mark.kind == "label" else ():
            for wire in drawn.wires_at(end) if end not in drawn.tags_at else ():
                yield from (([end], heading(end, far)) for far in (wire.a, wire.b) if far != end)
        for steps in (2, 4, 6):
            for way in dict.fromkeys([upright or RIGHT, *DIRECTIONS]):
                yield from (([end, ahead(end, way, steps * GRID)], way) for end in nearest)

    def _definition(self, mark: Mark) -> Definition:
        if mark.node:
            return embedded_definitions(self.document)[Symbol(mark.node).definition_name]
        return self.power_definition(mark.text) if mark.kind == "power" else self.definition(POWER_FLAG)

    def _boxes(self, mark: Mark, at: Point, direction: Point) -> list[Box]:
        if mark.kind in LABELS:
            size = TextStyle.of(mark.node).size if mark.node else TEXT_SIZE
            return [label_box(mark.text, at, direction, mark.kind, size, mark.shape)]
        return power_boxes(self._definition(mark), mark.text or "PWR_FLAG", at, direction)

    def put(self, mark: Mark, at: Point, direction: Point | None) -> Node:
        """Exactly here."""
        held = mark.node
        if held is None and mark.kind in LABELS:
            return self.add_label(mark.text, at, direction or RIGHT, mark.kind, mark.shape)
        if held is None:
            is_flag = mark.kind == "flag"
            return (
                self.add_power_flag(at, direction) if is_flag else self.add_power(mark.text, at, direction)
            ).node
        if held.parent is None:
            self.add(held)
        shift_fields(held, at.minus(read_point(held.child("at"))))
        if mark.kind in LABELS:
            point_label(held, at, direction or RIGHT)
        else:
            placement = power_placement(self._definition(mark), at, direction)
            set_placement(held, placement)
            place_field(Symbol(held), "Value", *power_text(self._definition(mark), placement))
        return held

    def discard(self, items: Iterable[Node]) -> None:
        """Remove for good, with what the file kept only for them."""
        items = list(items)
        self.remove(item for item in items if item.parent)
        symbols = [Symbol(item) for item in items if item.head == "symbol"]
        if not symbols:
            return
        self.drop_definitions({symbol.definition_name for symbol in symbols})
        if table := self.sheet.lineage[0].document.child("symbol_instances"):
            paths = {f"{use.path_below_root}/{symbol.id}" for use in self.uses for symbol in symbols}
            table.remove(*(entry for entry in table.children() if entry.atom() in paths))

    def drop_definitions(self, names: set[str]) -> None:
        """Those of these that no symbol uses any more."""
        unused = names - {Symbol(held).definition_name for held in self.document.children("symbol")}
        if listed := self.document.child("lib_symbols"):
            listed.remove(*(held for held in listed.children() if held.atom() in unused))


def mark_of(tag: Tag) -> Mark:
    return Mark(tag.kind, tag.text, tag.node.value("shape"), tag.node)


def shift_fields(owner: Node, offset: Point) -> None:
    for field in property_nodes(owner).values():
        if position := field.child("at"):
            write_point(position, read_point(position).plus(offset))


class _Span(NamedTuple):
    a: Point
    b: Point


def _spans(island: Island) -> list[_Span]:
    return [_Span(wire.a, wire.b) for wire in island.wires] or [_Span(at, at) for at in island.points]


def heading(start: Point, end: Point) -> Point:
    x, y = end.minus(start)
    return Point((x > 0) - (x < 0), 0) if abs(x) > abs(y) else Point(0, 1) if y > 0 else UP


def _shared(one: Box, other: Box) -> int:
    """The area that two overlapping boxes share, where a line counts as a strip."""
    across = min(one.right, other.right) - max(one.left, other.left)
    down = min(one.bottom, other.bottom) - max(one.top, other.top)
    return max(across, GRID // 2) * max(down, GRID // 2)
