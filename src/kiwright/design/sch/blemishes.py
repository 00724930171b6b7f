"""What is left over, left out or drawn on top of something else."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import combinations, product
from typing import NamedTuple

from kiwright.base.jsonio import Json, present
from kiwright.base.units import mm, nm
from kiwright.design.rails import leaf_name
from kiwright.design.sch.editor import SheetEditor, heading
from kiwright.design.sch.extents import LABELS, overlap, title_block
from kiwright.design.sch.pages import outside
from kiwright.design.sch.rewire import is_needed, prune
from kiwright.design.sch.space import Space, Taken, spell
from kiwright.design.sch.wiring import Island, SheetMap, Wire, unit_letter
from kiwright.geometry.plane import Box, Point
from kiwright.model.items import Item
from kiwright.model.nets import UNNAMED, Net
from kiwright.model.schematic import Schematic
from kiwright.sexpr import Node

_CELL = nm(10)
# Boxes of text are a little larger than its strokes.
_SLACK = nm(0.2)
_TEXTS = {"field", "text", *LABELS}
_COMPARED = {"body", "sheet", "wire", "bus", *_TEXTS}


class Orphan(NamedTuple):
    kind: str
    node: Node
    at: Point
    text: str = ""

    def to_json(self) -> Json:
        return {"id": Item(self.node).id, "kind": self.kind, **present(text=self.text), "at": self.at.in_mm()}


def orphans(drawn: SheetMap) -> list[Orphan]:
    return drawn.derive(_orphans)


def _orphans(drawn: SheetMap) -> Iterator[Orphan]:
    for island in drawn.islands():
        if _is_idle(drawn, island):
            yield from (Orphan(tag.kind, tag.node, tag.at, tag.text) for tag in island.tags)
            yield from (Orphan(wire.node.head, wire.node, wire.a) for wire in island.wires)
            yield from (Orphan("junction", held, Item(held).pose.at) for held in island.junctions)
        else:
            yield from (Orphan("wire_end", wire.node, at) for wire, at in _loose_ends(drawn, island))
    for one in drawn.symbols.values():
        islands = ((pin, drawn.island(pin.at)) for pin in one.terminals)
        is_used = any(
            island.leads_beyond(pin) or island.tags or (pin.pin and pin.pin.is_implicit_power)
            for pin, island in islands
        )
        if one.terminals and not is_used:
            yield Orphan("part", one.symbol.node, one.placement.at, one.shown_ref)


def _is_idle(drawn: SheetMap, island: Island) -> bool:
    """Whether it reaches no pin, and names or flags nothing for others."""
    if island.terminals or island.entries or (island.is_bus and (island.wires or len(island.tags) > 1)):
        return False
    return len(island.tags) < 2 or not any(is_needed(drawn, island, tag) for tag in island.tags)


def _loose_ends(drawn: SheetMap, island: Island) -> Iterator[tuple[Wire, Point]]:
    """A bus may end anywhere, and a wire may run on beneath its label."""
    for wire in () if island.is_bus else island.wires:
        for at in (wire.a, wire.b):
            if at in drawn.terminals_at or at in drawn.tags_at or at in drawn.entries:
                continue
            is_joined = any(one is not wire and drawn.connects(one, at) for one in drawn.wires_at(at))
            labels = (tag for tag in island.tags if tag.kind == "label" and wire.passes(tag.at))
            if not is_joined and not any(heading(tag.at, at) == tag.direction for tag in labels):
                yield wire, at


def delete_orphans(editor: SheetEditor) -> int:
    """But for parts, and labels that others need. Returns how many orphans are gone."""
    drawn = editor.drawn
    count = len(orphans(drawn))
    for island in drawn.islands():
        if not _is_idle(drawn, island):
            if ends := [at for _, at in _loose_ends(drawn, island)]:
                held = {one.at for one in island.terminals} | {tag.at for tag in island.tags}
                prune(editor, drawn, island, held | {*island.entries}, ends)
        elif not any(is_needed(drawn, island, tag) for tag in island.tags):
            editor.discard(island.nodes)
    return count - len(orphans(editor.drawn))


def unused_units(schematic: Schematic) -> Iterator[Json]:
    for part in schematic.parts:
        definition = part.units[0].definition
        every = range(1, definition.unit_count + 1) if definition else ()
        if definition and (missing := sorted({*every} - {unit.number for unit in part.units})):
            powered = {pin.unit for pin in definition.all_pins if pin.type == "power_in"}
            row: Json = {"ref": part.ref, "symbol": part.lib_id, "units": [*map(unit_letter, missing)]}
            yield row | present(holds_power_pins=not powered.isdisjoint(missing))


def single_pin_nets(nets: Iterable[Net]) -> list[Net]:
    lone = (net for net in nets if len(net.pins) == 1 and not net.name.startswith(UNNAMED))
    return [net for net in lone if "no_connect" not in net.pins[0].type]


def similar_names(net: str, names: Iterable[str]) -> list[str]:
    """Those that differ by a slip, not those of the next bit or channel."""

    def plain(name: str) -> str:
        return re.sub(r"[^a-z0-9+-]", "", leaf_name(name).casefold())

    own = plain(net)
    digits = re.findall(r"\d+", own)
    alike = {name: plain(name) for name in names if name != net and not name.startswith(UNNAMED)}
    alike = {name: text for name, text in alike.items() if re.findall(r"\d+", text) == digits}
    close = get_close_matches(own, set(alike.values()), 2, 0.8)
    return [name for text in close for name, other in alike.items() if other == text][:2]


def overlaps(drawn: SheetMap) -> list[Json]:
    return drawn.derive(_overlaps)


def _overlaps(drawn: SheetMap) -> Iterator[Json]:
    """Pairs that cover each other, then what lies past the frame or on the title block."""
    space = Space(drawn)
    pieces = [one for one in space.taken if one.kind in _COMPARED and not _is_slanted(one)]
    cells: dict[tuple[int, int], list[Taken]] = {}
    for piece in pieces:
        left, top, right, bottom = (edge // _CELL for edge in piece.box)
        for cell in product(range(left, right + 1), range(top, bottom + 1)):
            cells.setdefault(cell, []).append(piece)
    pairs = {pair: None for near in cells.values() for pair in combinations(near, 2) if _clash(drawn, *pair)}
    for one, other in pairs:
        shared = Box(*map(max, one.box[:2], other.box[:2]), *map(min, one.box[2:], other.box[2:]))
        yield {"items": [spell(drawn, one), spell(drawn, other)], "at": _rough(shared.center)}
    for piece in pieces:
        if piece.kind != "field" and (where := _misplaced(space, piece.box)):
            yield {"items": [spell(drawn, piece), where], "at": _rough(piece.box.center)}


def _is_slanted(piece: Taken) -> bool:
    return piece.kind in ("wire", "bus") and bool(piece.box.width and piece.box.height)


def _misplaced(space: Space, box: Box) -> str:
    is_on_block = overlap(box, title_block(space.page).grown(-nm(2)))
    return "page edge" if outside([box], space.page) else "title block" * is_on_block


def _clash(drawn: SheetMap, one: Taken, other: Taken) -> bool:
    kinds = {one.kind, other.kind}
    if kinds <= {"wire", "bus"} or (one.owner is other.owner and kinds != {"field"}):
        return False
    is_lead = _leaves_by_pin(drawn, one, other) or _leaves_by_pin(drawn, other, one)
    return overlap(_core(one), _core(other)) and not is_lead


def _leaves_by_pin(drawn: SheetMap, wire: Taken, body: Taken) -> bool:
    """The box around a body may reach past its pins, as around the arrows of an LED."""
    start, _, end, _ = wire.box.corners
    return (wire.kind, body.kind) == ("wire", "body") and any(
        pin.owner is body.owner and pin.direction == heading(at, far)
        for at, far in ((start, end), (end, start))
        for pin in drawn.terminals_at.get(at, ())
    )


def _core(piece: Taken) -> Box:
    box = piece.box
    across, down = min(_SLACK, box.width // 2), min(_SLACK, box.height // 2)
    return Box(box.left + across, box.top + down, box.right - across, box.bottom - down)


def _rough(at: Point) -> list[float]:
    return [mm(at.x, 1), mm(at.y, 1)]
