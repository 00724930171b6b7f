"""Copper pours and rule areas: their outlines and settings. The fill is KiCad's work."""

from collections.abc import Iterable, Mapping
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from kiwright.base.errors import Conflict, InvalidArgument, choose
from kiwright.base.units import mm, nm
from kiwright.design.copper.rules import Rules
from kiwright.design.copper.shapes import layers_among, zone_area
from kiwright.design.copper.writer import BEFORE_ZONES, NetTable, id_node
from kiwright.design.pcb.outline import JOINING_GAP, enclosed
from kiwright.design.pcb.outline import outline as board_outline
from kiwright.geometry.plane import Box, Point
from kiwright.model.board import Board, Zone
from kiwright.model.dialect import PCB_NETS_BY_NAME, PCB_NO_STROKED_FILLS
from kiwright.model.draft import Draft
from kiwright.model.items import Item, point_node
from kiwright.model.shapes import polygon_points
from kiwright.sexpr import Bare, Node, node

# The file's word for each thing that a rule area can forbid.
FORBIDDABLE = {"tracks": "tracks", "vias": "vias", "pads": "pads", "zones": "copperpour"}
FORBIDDABLE |= {"footprints": "footprints"}
_CONNECTIONS = {"thermal": [], "solid": ["yes"], "none": ["no"], "tht_thermal": ["thru_hole_only"]}
_ISLANDS = {"remove": 0, "keep": 1}
_HEADING = ("net", "net_name", "layer", "layers", "uuid", "tstamp")


def find_zone(board: Board, wanted: str, rule_area: bool) -> Zone:
    """By id or name or, for a pour, by its net where that has only one."""
    zones = [zone for zone in board.zones if zone.is_rule_area == rule_area and not zone.is_teardrop]
    labels: dict[str, list[Zone]] = {}
    for zone in zones:
        net = board.net_of(zone)
        for label in {zone.id, zone.node.value("name"), net, net.removeprefix("/")} - {""}:
            labels.setdefault(label, []).append(zone)
    what = "keep-out" if rule_area else "zone"
    found = labels[choose(what, wanted, labels, "pcb_get_zones lists them.")]
    if len(found) > 1:
        choices = ", ".join(f"{zone.id} ({' '.join(zone.layers)})" for zone in found[:6])
        raise InvalidArgument(f"{len(found)} {what}s go by {wanted}.", f"Give one's id: {choices}.")
    return found[0]


def copper_layers(board: Board, names: Iterable[str]) -> list[str]:
    """From front to back. `*.Cu` and `all` mean every one."""
    every = board.copper_layers
    chosen: set[str] = set()
    for name in names:
        layers = every if name.lower() == "all" else layers_among([name], every) or [board.layer(name)]
        if layers[0] not in every:
            raise InvalidArgument(f"{name} is not a copper layer.", f"Choose from: {', '.join(every)}.")
        chosen.update(layers)
    return [layer for layer in every if layer in chosen]


def corners_of(points: list[Point]) -> list[Point]:
    """A simple polygon. Two points are opposite corners of a rectangle."""
    corners = Box.around(points).corners if len(points) == 2 else points
    corners = [point for index, point in enumerate(corners) if point != corners[index - 1]]
    if len(corners) < 3 or not shapely.Polygon(corners).is_valid:
        raise InvalidArgument(
            "The outline encloses nothing, or crosses itself.",
            "Give its corners in order, or two opposite corners of a rectangle.",
        )
    return corners


def add_pour(draft: Draft, net: str, layers: list[str], outline: list[Point] | None, **given: Any) -> Zone:
    """Without an outline it spans the board, whose edge KiCad then clips it to."""
    board = draft.board
    corners = corners_of(outline) if outline else Box(*map(round, board_outline(board).bounds)).corners
    for other in _rivals(board, layers):
        if set(other.outline) == set(corners):
            raise Conflict(
                f"The {board.net_of(other) or 'unconnected'} zone {other.id} already has this outline on "
                f"{' '.join(other.layers)}.",
                "Change that one with pcb_edit_zone, or choose other layers.",
            )
    rules = Rules(draft)
    own = rules.net_class(net)
    gap = max(own.clearance, rules.limit("min_clearance"), nm(0.2))
    thickness = max(rules.limit("min_connection"), rules.limit("min_track_width"), nm(0.2))
    spoke = max(thickness, min(own.track_width, nm(0.5)), nm(0.3))
    settings = [
        node("connect_pads", node("clearance", mm(gap))),
        node("min_thickness", mm(thickness)),
        node("fill", node("thermal_gap", mm(max(gap, nm(0.25)))), node("thermal_bridge_width", mm(spoke))),
    ]
    zone = new_zone(draft, board, net, layers, corners, settings)
    if given.get("priority") is None:
        _rank(board, zone)
    edit_pour(board, zone, **given)
    return zone


def outgrown_pours(board: Board, old: BaseGeometry, new: BaseGeometry) -> list[Zone]:
    """The whole-board pours of the old outline. One drawn with room to spare may serve the new one too."""
    spans = [(zone, zone.outline) for zone in _rivals(board, board.copper_layers)]
    inside, fitted = old.buffer(-JOINING_GAP), {*Box(*map(round, old.bounds)).corners}
    wanted = {*Box(*map(round, new.bounds)).corners}
    return [
        zone
        for zone, corners in spans
        if (area := enclosed([[*corners, *corners[:1]]])).covers(inside)
        and {*corners} != wanted
        and ({*corners} == fitted or not area.covers(new))
    ]


def span(zone: Zone, area: BaseGeometry) -> None:
    """Make it the rectangle around an area, and around its own cut-outs, which stay."""
    first, *holes = zone.node.children("polygon")
    boxes = [Box.around(polygon_points(one.child("pts"))).grown(JOINING_GAP) for one in holes]
    boxes.append(Box(*map(round, area.bounds)))
    zone.node.replace(first, _polygon(Box.around(corner for box in boxes for corner in box.corners).corners))


def add_rule_area(draft: Draft, layers: list[str], corners: list[Point], name: str | None) -> Zone:
    rules = node("keepout", *(node(word, Bare("allowed")) for word in FORBIDDABLE.values()))
    settings = [node("connect_pads", node("clearance", 0)), node("min_thickness", 0.25), rules]
    settings.append(node("fill", node("thermal_gap", 0.5), node("thermal_bridge_width", 0.5)))
    zone = new_zone(draft, draft.board, "", layers, corners, settings)
    reshape(zone, name=name)
    return zone


def new_zone(
    draft: Draft, board: Board, net: str, layers: list[str], corners: list[Point], settings: list[Node]
) -> Zone:
    version = board.version
    heading = [_layers_node(layers), id_node(version, draft.new_id()), node("hatch", Bare("edge"), 0.5)]
    made = node("zone", *_net_nodes(board, net), *heading, *settings, _polygon(corners))
    if version < PCB_NO_STROKED_FILLS:
        made.set("filled_areas_thickness", False, after=["min_thickness"])
    return Zone(board.node.add(made, after={*BEFORE_ZONES, "zone"}))


def reshape(
    zone: Zone,
    layers: list[str] | None = None,
    outline: list[Point] | None = None,
    cutout: list[Point] | None = None,
    name: str | None = None,
) -> None:
    """What pours and rule areas share. A new outline replaces the cut-outs too."""
    held = zone.node
    if layers and (old := held.child("layer", "layers")):
        held.replace(old, _layers_node(layers))
    if outline:
        first, *holes = held.children("polygon")
        held.replace(first, _polygon(corners_of(outline)))
        held.remove(*holes)
    if cutout:
        corners = corners_of(cutout)
        if not zone_area(zone).contains_properly(shapely.Polygon(corners)):
            raise InvalidArgument(
                "The cut-out does not lie wholly inside the zone.", "Move it, or give a new outline."
            )
        held.add(_polygon(corners), after=["polygon"])
    if name:
        held.set("name", name, after=_HEADING)
    elif name is not None:
        held.remove("name")


def forbid(zone: Zone, forbidden: Iterable[str]) -> None:
    rules, chosen = _part(zone.node, "keepout"), set(forbidden)
    for kind, word in FORBIDDABLE.items():
        rules.set(word, Bare("not_allowed" if kind in chosen else "allowed"))


def edit_pour(board: Board, zone: Zone, net: str | None = None, **settings: Any) -> None:
    """Settings go by the names of the zone tools' arguments; None leaves one as it is."""
    held = zone.node
    given: Mapping[str, Any] = {key: value for key, value in settings.items() if value is not None}
    pads, fill = _part(held, "connect_pads"), _part(held, "fill")
    if net is not None:
        anchor = held.child("layer", "layers")
        assert anchor
        held.remove("net", "net_name")
        for part in _net_nodes(board, net):
            held.add_before(anchor, part)
    reshape(zone, name=given.get("name"))
    if "priority" in given:
        _set_priority(zone, given["priority"])
    if "pads" in given:
        pads.set_atoms(*map(Bare, _CONNECTIONS[given["pads"]]))
    if "islands" in given:
        fill.set("island_removal_mode", _ISLANDS[given["islands"]])
    lengths = {"clearance": (pads, "clearance"), "min_width": (held, "min_thickness")}
    lengths |= {"thermal_gap": (fill, "thermal_gap"), "spoke_width": (fill, "thermal_bridge_width")}
    for key, (owner, head) in lengths.items():
        if key in given:
            owner.set(head, mm(given[key]))
    if "hatch" in given:
        _hatch(fill, given["hatch"], zone.length("min_thickness"))
    is_thermal = pads.atoms not in (["yes"], ["no"]) and {"spoke_width", "min_width"} & given.keys()
    if is_thermal and Item(fill).length("thermal_bridge_width") < zone.length("min_thickness"):
        raise InvalidArgument(
            "The thermal spokes would be narrower than the zone's min_width.", "Raise spoke_width."
        )


def _hatch(fill: Node, pitch: int, thinnest: int) -> None:
    fill.remove("mode", "hatch_thickness", "hatch_gap")
    if not pitch:
        return
    width = max(thinnest, pitch // 3)
    if pitch < width + thinnest:
        raise InvalidArgument("The hatch is too fine.", f"Give a pitch of {mm(2 * thinnest)} mm or more.")
    fill.set("mode", Bare("hatch"))
    fill.set("hatch_thickness", mm(width))
    fill.set("hatch_gap", mm(pitch - width))


def _rivals(board: Board, layers: Iterable[str]) -> list[Zone]:
    pours = (zone for zone in board.zones if not zone.is_rule_area and not zone.is_teardrop)
    return [zone for zone in pours if layers_among(zone.layers, layers)]


def _rank(board: Board, zone: Zone) -> None:
    """Where pours overlap, the smaller must win, or the larger would swallow it."""
    area = zone_area(zone)
    rivals = [one for one in _rivals(board, zone.layers) if one.node is not zone.node]
    met = [(one, other.area) for one in rivals if (other := zone_area(one)).intersects(area)]
    rank = max((one.priority + 1 for one, size in met if size >= area.area), default=0)
    in_the_way = [one.priority for one, size in met if size < area.area]
    if any(priority <= rank for priority in in_the_way):
        # All from there up move together, so that the others keep their order.
        lowest = min(rank, *in_the_way)
        rank = min(rank, lowest)
        for one in rivals:
            if one.priority >= lowest:
                _set_priority(one, one.priority + 1)
    _set_priority(zone, rank)


def _set_priority(zone: Zone, priority: int) -> None:
    if priority:
        zone.node.set("priority", priority, after=["hatch"])
    else:
        zone.node.remove("priority")


def _part(held: Node, head: str) -> Node:
    return held.child(head) or held.add(node(head), after=["hatch", "priority", "min_thickness"])


def _net_nodes(board: Board, net: str) -> list[Node]:
    table = NetTable(board)
    if board.version >= PCB_NETS_BY_NAME:
        return [table.node(net)] if net else []
    return [table.node(net), node("net_name", table.spelling(net))]


def _layers_node(layers: list[str]) -> Node:
    return node("layers" if len(layers) > 1 else "layer", *layers)


def _polygon(corners: list[Point]) -> Node:
    return node("polygon", node("pts", *(point_node("xy", corner) for corner in corners)))
