"""Tracks, arcs and vias at given places, checked as they are added."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from kiwright.base.errors import InvalidArgument, unknown
from kiwright.base.jsonio import Json, present
from kiwright.base.units import mm
from kiwright.design.copper.obstacles import Copper, Obstacle
from kiwright.design.copper.rules import Rules, Subject, ViaSize
from kiwright.design.copper.space import Space
from kiwright.design.copper.writer import CopperWriter, ViaType
from kiwright.design.copper.zones import copper_layers
from kiwright.design.pcb.selection import name_of, pads_named
from kiwright.geometry.curves import Arc
from kiwright.geometry.plane import Point
from kiwright.model.board import Board
from kiwright.model.draft import Draft

_IDS_SHOWN = 8


def locate(board: Board, place: Point | str) -> Point:
    if not isinstance(place, str):
        return place
    pads = pads_named(board, place)
    if not pads:
        raise unknown("pad", place, [], "That footprint has none.")
    if len({pad.number for pad in pads}) > 1:
        raise InvalidArgument(f"{place} is {len(pads)} pads.", f"Name one, such as {name_of(pads[0])}.")
    return max(pads, key=lambda pad: pad.size.x * pad.size.y).position


def checked_width(rules: Rules, net: str, layer: str, width: int | None) -> int:
    allowed = rules.track_width(net, layer)
    if width is not None and (nearest := allowed.nearest(width)) != width:
        bound = "at least" if nearest > width else "at most"
        raise InvalidArgument(
            f"The rules want {net} on {layer} {bound} {mm(nearest)} mm wide.",
            "Give that width, or change the rules: rules_resolve_net shows them.",
        )
    return width or allowed.opt


def checked_via(
    rules: Rules, net: str, diameter: int | None, drill: int | None, micro: bool = False
) -> ViaSize:
    """What is not given comes from the net's class, with the ring that the rules need."""
    own = rules.net_class(net)
    usual = ViaSize(own.microvia_diameter, own.microvia_drill) if micro else rules.via_size(net)
    ring = usual.diameter - usual.drill
    drill = drill or usual.drill
    wanted = ViaSize(diameter or max(usual.diameter, drill + ring), drill)
    legal = rules.via_size(net, wanted)
    if micro:
        annulus = rules.custom("annular_width", Subject("Via", net)).min or rules.limit(
            "min_via_annular_width"
        )
        hole = max(drill, rules.limit("min_microvia_drill"))
        legal = ViaSize(max(wanted.diameter, rules.limit("min_microvia_diameter"), hole + 2 * annulus), hole)
    if (
        legal.drill != wanted.drill
        or (diameter and legal.diameter != diameter)
        or legal.diameter <= legal.drill
    ):
        raise InvalidArgument(
            f"The rules allow no {mm(wanted.diameter)} mm via with a {mm(wanted.drill)} mm drill on {net}.",
            f"The nearest is diameter {mm(legal.diameter)}, drill {mm(legal.drill)}.",
        )
    return legal


def add_track(
    draft: Draft,
    places: Sequence[Point | str],
    net: str | None,
    layer: str | None,
    width: int | None,
    ignore_clearance: bool,
    is_arc: bool = False,
) -> Json:
    space = Space(draft)
    points = [locate(space.board, place) for place in places]
    if len(set(points)) < 2 or (is_arc and (points[0] == points[2] or not Arc.through(*points))):
        raise InvalidArgument(
            "The points lie on a line." if is_arc else "The track has no length.", "Give other points."
        )
    chosen = layer and one_layer(space.board, layer)
    ends = [_under(space, point, chosen) for point in (points[0], points[-1])]
    net = space.board.net(net) if net else _net_under(ends)
    own = [{on for one in end if one.subject.net == net for on in one.layers} for end in ends]
    layer = chosen or next((one for one in space.layers if all(one in end for end in own if end)), None)
    if layer is None:
        raise InvalidArgument(
            "The two ends are on different layers.", "Give layer, and add a via with pcb_add_via."
        )
    for place in places:
        if isinstance(place, str) and not _under(space, locate(space.board, place), layer):
            raise InvalidArgument(
                f"The pad {place} is not on {layer}.", "Use its layer, and a via to change."
            )
    width = checked_width(space.rules, net, layer, width)
    runs = [tuple(points)] if is_arc else [pair for pair in pairwise(points) if pair[0] != pair[1]]
    return _commit(draft, space, [Copper.track(net, layer, width, *run) for run in runs], ignore_clearance)


def add_vias(
    draft: Draft,
    places: Sequence[Point | str],
    net: str | None,
    size: tuple[int | None, int | None],
    layers: list[str] | None,
    micro: bool,
    ignore_clearance: bool,
) -> Json:
    space = Space(draft)
    every = space.layers
    ends = [every.index(layer) for layer in copper_layers(space.board, layers or ["all"])]
    span = every[ends[0] : ends[-1] + 1]
    if len(span) < 2 or (micro and (len(span) > 2 or len(every) == 2)):
        raise InvalidArgument(
            "A micro via joins two neighbouring layers of a multilayer board."
            if micro
            else "A via joins two layers.",
            f"Give its first and last in `layers`, of {', '.join(every)}.",
        )
    vias = []
    for point in (locate(space.board, place) for place in places):
        own = space.board.net(net) if net else _net_under([_under(space, point, layer) for layer in span])
        via_size = checked_via(space.rules, own, *size, micro)
        vias.append(Copper.via(own, point, via_size, span, "micro" if micro else via_type(span)))
    return _commit(draft, space, vias, ignore_clearance)


def via_type(span: list[str]) -> ViaType:
    kinds: list[ViaType] = ["buried", "blind", "through"]
    return kinds[sum(layer in ("F.Cu", "B.Cu") for layer in span)]


def one_layer(board: Board, name: str) -> str:
    layers = copper_layers(board, [name])
    if len(layers) > 1:
        raise InvalidArgument("A track lies on one layer.", f"Choose from: {', '.join(layers)}.")
    return layers[0]


def write_all(draft: Draft, coppers: Iterable[Copper]) -> list[str]:
    with CopperWriter(draft) as writer:
        return [copper.write(writer) for copper in coppers]


def _commit(draft: Draft, space: Space, coppers: list[Copper], ignore_clearance: bool) -> Json:
    violations = space.admit(coppers, ignore_clearance)
    ids = write_all(draft, coppers)
    return {"net": coppers[0].subject.net} | present(
        ids=len(ids) <= _IDS_SHOWN and ids, violations=violations[:4]
    )


def _under(space: Space, point: Point, layer: str | None) -> list[Obstacle]:
    found = (one for one in space.near((*point, *point), 0) if one.role == "copper")
    return [one for one in found if (not layer or layer in one.layers) and one.shape.holds(point)]


def _net_under(ends: list[list[Obstacle]]) -> str:
    """Where the ends are on different nets, the first one's: the check then names the short."""
    nets = [found for end in ends if (found := {one.subject.net for one in end} - {""})]
    shared = (set.intersection(*nets) or nets[0]) if nets else set()
    if len(shared) != 1:
        raise InvalidArgument(
            f"It could be on {' or '.join(sorted(shared))}."
            if shared
            else "It touches no copper that has a net.",
            "Give net.",
        )
    return shared.pop()
