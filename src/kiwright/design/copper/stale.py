"""Which pours an edit can have changed. In doubt, a pour counts as changed."""

import math
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from kiwright.base.errors import KiwrightError
from kiwright.base.units import nm
from kiwright.design.copper.reach import SPACING_LIMITS, largest_clearance, shaping_rules
from kiwright.design.copper.shapes import layers_among
from kiwright.geometry.plane import Box, Point
from kiwright.model.blobs import same_content
from kiwright.model.board import HEADER, WIRING, Board, Track, Zone
from kiwright.model.diff import spelled, unshared
from kiwright.model.footprint import Footprint
from kiwright.model.items import Item, read_length
from kiwright.model.project import Design
from kiwright.model.shapes import BOARD_SHAPES, shape_points
from kiwright.sexpr import Node

# Beyond the largest clearance: thermal gaps, necks that pinch off, and rounded corners.
_SLACK = nm(2)
_EDGES = {"Edge.Cuts", "Margin"}
# What a fill never depends on.
_IDLE = {"uuid", "tstamp", "locked", "filled_polygon", "fill_segments", "hatch", "model", "path", "descr"}
_IDLE |= {"tags", "sheetname", "sheetfile", "tedit", "embedded_fonts", "embedded_files", "variant", "attr"}
_PAD_LABELS = {"uuid", "tstamp", "pinfunction", "pintype"}


class _Reach(NamedTuple):
    """Where a change shows. None stands for everywhere."""

    box: Box | None = None
    layers: frozenset[str] | None = None
    # Removing an island depends on what it is connected to, however far away.
    nets: frozenset[str] = frozenset()

    def meets(self, other: "_Reach") -> bool:
        return not self.nets.isdisjoint(other.nets) or (
            (self.layers is None or other.layers is None or not self.layers.isdisjoint(other.layers))
            and (self.box is None or other.box is None or self.box.gap(other.box) == 0)
        )


def affected_pours(old: Design, new: Design) -> list[Zone]:
    """The pours of `new` whose fill may differ from what it was in `old`."""
    if not old.has_board:
        return []
    try:
        board = new.board
        changes = _changes(old, new) if board.node.may_hold(b"(zone") else iter(())
        if (first := next(changes, None)) is None:
            return []
        pours, reach_of_rules = board.pours, largest_clearance(new)
        untouched = {zone.node: _pour_reach(board, zone, reach_of_rules) for zone in pours}
        # Changes are worked out one by one, since the first few often reach every pour.
        for change in chain([first], changes):
            if not (untouched := {held: own for held, own in untouched.items() if not change.meets(own)}):
                break
    except KiwrightError:
        # One side cannot be read, and this edit may be what mends it.
        return []
    return [zone for zone in pours if zone.node not in untouched]


def _pour_reach(board: Board, zone: Zone, reach_of_rules: int) -> _Reach:
    margin = reach_of_rules + _own_clearance(zone.node) + _SLACK * (not zone.is_teardrop)
    return _Reach(
        Box.around(zone.outline or [Point(0, 0)]).grown(margin),
        frozenset([*layers_among(zone.layers, board.copper_layers), *zone.layers]),
        frozenset([] if zone.is_teardrop else {board.net_of(zone)} - {""}),
    )


def _changes(old: Design, new: Design) -> Iterator[_Reach]:
    project = new.project
    rule_files = (project.settings_file, project.rules_file)
    if not all(same_content(old.blob(one), new.blob(one)) for one in rule_files):
        try:
            if _fill_rules(old) != _fill_rules(new):
                yield _Reach()
        except KiwrightError:
            yield _Reach()
    boards = old.board, new.board
    sides = unshared(*(board.node.children() for board in boards))
    # A custom rule can depend on any field, group or courtyard.
    custom = new.blob(project.rules_file)
    everything = bool(
        custom and re.search(rb"memberOf|Library|Courtyard|Reference|getField|Class\(", custom.data)
    )
    # Only items at one place can be alike.
    by_place: dict[tuple[str, object], tuple[list[Node], list[Node]]] = {}
    for side, nodes in enumerate(sides):
        for held in (one for one in nodes if one.head != "net"):
            place = (
                Track(held).start
                if held.head == "segment"
                else (at := held.child("at", "start")) and spelled(at)
            )
            by_place.setdefault((held.head, place), ([], []))[side].append(held)
    for (head, _), alike in by_place.items():
        if head in WIRING and not all(alike):
            yield from (_reach(board, held) for board, own in zip(boards, alike, strict=True) for held in own)
            continue
        parts: dict[Node, list[Node]] = {}
        if head == "footprint" and [*map(len, alike)] == [1, 1]:
            # What both have to the byte need not be read.
            pair = alike[0] + alike[1]
            parts = dict(zip(pair, unshared(*(one.children() for one in pair)), strict=True))
        described = [{_essence(one, everything, parts.get(one)): one for one in nodes} for nodes in alike]
        for board, own, other in zip(boards, described, described[::-1], strict=True):
            yield from (
                _reach(board, held) for essence, held in own.items() if essence and essence not in other
            )
    # A renamed net may be in another class.
    tables = [{one.atom() for one in nodes if one.head == "net"} for nodes in sides]
    if tables[0] & tables[1]:
        yield _Reach()
    variables = [design.setting("text_variables") for design in (old, new)]
    if variables[0] != variables[1] or any(one.head in ("title_block", "property") for one in sides[1]):
        for text in new.board.node.children("gr_text", "gr_text_box"):
            if "${" in text.atom() and _on_copper(text):
                yield _reach(new.board, text)


def _essence(held: Node, everything: bool, children: list[Node] | None = None) -> str:
    """What of an item, or of some of its children, a fill depends on; empty when that is nothing."""
    if held.head in HEADER:
        shaping = held if held.head == "layers" else held.child("zone_defaults")
        rows = shaping.children() if shaping else []
        return " ".join(row.atom() if shaping is held else spelled(row) for row in rows if ".Cu" in repr(row))
    if held.head in ("group", "generated"):
        return spelled(held) if everything and held.head == "group" else ""
    if held.head not in ("footprint", "zone", "via") and not _on_copper(held):
        return ""
    # A footprint's first atom is its name in the library.
    atoms = held.atoms[held.head == "footprint" and not everything :]
    parts = [held.head, *(atom for atom in atoms if atom != "locked")]
    for child in held.children() if children is None else children:
        if child.head == "pad":
            parts += [
                *child.atoms,
                *(spelled(one) for one in child.children() if one.head not in _PAD_LABELS),
            ]
        elif child.head == "zone":
            parts.append(_essence(child, everything))
        elif child.head == "fill":
            parts += [*child.atoms * (held.head != "zone"), *map(spelled, child.children())]
        elif child.head in _IDLE:
            continue
        elif (
            held.head != "footprint"
            or not (child.head == "property" or child.child("layer"))
            or _on_copper(child)
            or (everything and "CrtYd" in child.value("layer"))
        ):
            parts.append(spelled(child))
        elif everything and child.head in ("property", "fp_text"):
            parts += child.atoms
    return " ".join(parts)


def _on_copper(held: Node) -> bool:
    layers = held.values("layer") + held.values("layers")
    return any(layer.endswith(".Cu") or layer in _EDGES for layer in layers)


def _reach(board: Board, held: Node) -> _Reach:
    if held.head == "footprint":
        return _footprint_reach(board, Footprint(held))
    if held.head == "segment" and (track := Track(held)).layer.endswith(".Cu"):
        box = Box.around([track.start, track.end]).grown(track.width)
        return _Reach(box, frozenset([track.layer]), frozenset([board.net_of(track)]))
    item, written = Item(held), held.values("layer") + held.values("layers")
    if held.head in HEADER or held.head == "group" or _EDGES.intersection(written):
        return _Reach()
    layers = (
        None if held.head == "via" else frozenset([*layers_among(written, board.copper_layers), *written])
    )
    if held.head == "via":
        points, size = [item.pose.at], max(read_length(one) for one in held.walk("size"))
    elif held.head == "zone":
        points, size = Zone(held).outline, _own_clearance(held)
    elif held.head in ("segment", "arc", *BOARD_SHAPES):
        points, size = shape_points(held), Item(held.child("stroke") or held).length("width")
    else:
        points, size = [], 0
    return _Reach(Box.around(points).grown(size) if points else None, layers, frozenset([board.net_of(item)]))


def _footprint_reach(board: Board, footprint: Footprint) -> _Reach:
    held, pads = footprint.node, footprint.pads
    if any(one.head == "zone" or (one.head != "pad" and _on_copper(one)) for one in held.children()):
        return _Reach()
    corners: list[Point] = []
    for pad in pads:
        # A generous bound on any shape, custom ones included.
        spans = sorted(map(_span, pad.node.walk("size", "offset", "xy", "start", "mid", "end", "center")))
        radius = round(sum(spans[-3:])) + max(_own_clearance(pad.node), _own_clearance(held))
        corners += Box.around([pad.position]).grown(radius).corners
    drilled = any(pad.node.child("drill") and "hole" in pad.type for pad in pads)
    layers = frozenset(layers_among((layer for pad in pads for layer in pad.layers), board.copper_layers))
    box = Box.around(corners) if corners else footprint.box
    return _Reach(box, None if drilled else layers, frozenset(pad.net for pad in pads))


def _span(point: Node) -> float:
    return math.hypot(read_length(point), read_length(point, 1))


def _own_clearance(held: Node) -> int:
    return Item(held.child("connect_pads") or held).length("clearance")


def _fill_rules(design: Design) -> list[object]:
    limits = design.setting("board", "design_settings", "rules", default={})
    classes = design.setting("net_settings", "classes", default=[])
    spacing = {one.get("name"): (one.get("clearance"), one.get("priority")) for one in classes}
    members = [
        design.setting("net_settings", key) or None for key in ("netclass_patterns", "netclass_assignments")
    ]
    members += [one["nets"] for one in classes if one.get("nets")]
    rules = [spelled(rule) for rule, _ in shaping_rules(design)]
    # Classes that all keep the same distance can be shuffled freely, unless a rule names them.
    distances = {clearance for clearance, _ in spacing.values() if clearance is not None}
    by_class = [spacing, members] if rules or len(distances) > 1 else distances
    fillets = design.setting("board", "design_settings", "zones_allow_external_fillets")
    return [[limits.get(key) for key in SPACING_LIMITS], fillets, rules, by_class]
