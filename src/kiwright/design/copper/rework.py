"""Changing copper that is there: ripping it up, and its width or size."""

from collections.abc import Iterable
from typing import NamedTuple

import shapely

from kiwright.base.errors import Conflict, InvalidArgument, NotFound
from kiwright.base.jsonio import Json, present
from kiwright.base.units import mm
from kiwright.design.copper import shapes
from kiwright.design.copper.draw import checked_via, checked_width
from kiwright.design.copper.network import Network, keeping_connections, networks
from kiwright.design.copper.obstacles import Copper
from kiwright.design.copper.space import Space
from kiwright.design.copper.zones import copper_layers, corners_of
from kiwright.design.pcb.delete import delete_items
from kiwright.design.pcb.selection import nets_named
from kiwright.geometry.plane import Point
from kiwright.model.board import WIRING, Board, Track, Via
from kiwright.model.draft import Draft
from kiwright.model.items import Item
from kiwright.sexpr import Node

_MOST_IDS = 10


class Selection(NamedTuple):
    tracks: list[Track]
    vias: list[Via]
    # How many more matched, but are locked.
    locked: int

    def note(self) -> Json:
        return present(locked_left=self.locked or None)


def some_ids(ids: list[str]) -> list[str]:
    more = len(ids) - _MOST_IDS
    return ids[:_MOST_IDS] + [f"…{more} more"] * (more > 0)


def select(
    board: Board,
    nets: list[str] | None = None,
    ids: list[str] | None = None,
    layers: list[str] | None = None,
    region: list[Point] | None = None,
    override_lock: bool = False,
) -> Selection:
    """The tracks and vias that pass every filter. A via is on `layers` only if all of it is."""
    if not (nets or ids or layers or region):
        raise InvalidArgument("Nothing is chosen.", 'Give nets or ids; nets: "*" takes all.')
    nodes = [item.node for item in board.find_items(ids)] if ids else board.node.children(*WIRING)
    if strays := [held for held in nodes if held.head not in WIRING]:
        raise InvalidArgument(f"{Item(strays[0]).id} is a {strays[0].head}.", "Give ids of tracks or vias.")
    items: list[Track | Via] = [Via(held) if held.head == "via" else Track(held) for held in nodes]
    if nets and nets != ["*"]:
        wanted = set(nets_named(board, nets))
        items = [one for one in items if board.net_of(one) in wanted]
    if layers:
        on, every = set(copper_layers(board, layers)), board.copper_layers
        items = [
            i
            for i in items
            if on.issuperset(shapes.via_layers(i, every) if isinstance(i, Via) else [i.layer])
        ]
    if region:
        area = shapely.Polygon(corners_of(region))
        cores = [(shapes.via_shape(i) if isinstance(i, Via) else shapes.track_shape(i)).core for i in items]
        items = [one for one, core in zip(items, cores, strict=True) if area.intersects(core)]
    free = [one for one in items if override_lock or not one.locked]
    if items and not free:
        raise Conflict("All that copper is locked.", "Pass override_lock: true.")
    tracks, vias = (
        [one for one in free if isinstance(one, Track)],
        [one for one in free if isinstance(one, Via)],
    )
    return Selection(tracks, vias, len(items) - len(free))


def stitching_vias(board: Board, nets: Iterable[str]) -> set[Node]:
    """Those that join a pour to a pour or pad on another layer, and on which no track ends."""
    poured = {board.net_of(zone) for zone in board.pours if not zone.is_teardrop}
    found = networks(board, poured.intersection(nets, map(board.net_of, board.vias)))
    return {
        held
        for network in found.values()
        for held in network.items
        if held.head == "via" and _stitches(network, held)
    }


def _stitches(network: Network, via: Node) -> bool:
    met = network.touching[via]
    tracks = (Track(one) for one in met if one.head in ("segment", "arc"))
    if any(via in network.at(track.node, end) for track in tracks for end in (track.start, track.end)):
        return False
    joined = {layer for one in met if one.head in ("zone", "pad") for layer in network.layers_of(one)}
    return any(one.head == "zone" for one in met) and len(joined & network.layers_of(via)) > 1


def remove_copper(board: Board, items: Iterable[Item]) -> None:
    """With the teardrops that hung on those tracks."""
    doomed = list(items)
    delete_items(board, [*doomed, *teardrops_of(board, doomed)])


def teardrops_of(board: Board, items: Iterable[Item]) -> list[Item]:
    drops = [zone for zone in board.zones if zone.is_teardrop]
    tracks = [Track(one.node) for one in items if one.node.head in ("segment", "arc")] if drops else []
    if not tracks:
        return []
    tree = shapely.STRtree([shapes.track_shape(track).core for track in tracks])
    return [
        zone
        for zone in drops
        if any(
            tracks[index].layer in zone.layers and board.net_of(tracks[index]) == board.net_of(zone)
            for index in tree.query(shapes.zone_area(zone), "intersects")
        )
    ]


def as_copper(board: Board, track: Track, layer: str | None = None, width: int | None = None) -> Copper:
    points = (track.start, track.mid, track.end) if track.mid else (track.start, track.end)
    return Copper.track(board.net_of(track), layer or track.layer, width or track.width, *points)


def set_width(draft: Draft, chosen: Selection, width: int | None, where_it_fits: bool) -> Json:
    space = Space(draft)
    board, left = space.board, list[str]()
    require_some(chosen.tracks, "track")
    with keeping_connections(board, map(board.net_of, chosen.tracks)):
        for track in chosen.tracks:
            wanted = checked_width(space.rules, board.net_of(track), track.layer, width)
            if wanted > track.width and not _grow(
                space, as_copper(board, track, width=wanted), track, where_it_fits
            ):
                left.append(track.id)
            elif wanted != track.width:
                track.node.set("width", mm(wanted))
    return present(too_tight=len(left) or None, too_tight_ids=some_ids(left)) | chosen.note()


def set_via_size(
    draft: Draft, chosen: Selection, diameter: int | None, drill: int | None, where_it_fits: bool
) -> Json:
    space = Space(draft)
    board, left = space.board, list[str]()
    require_some(chosen.vias, "via")
    with keeping_connections(board, map(board.net_of, chosen.vias)):
        for via in chosen.vias:
            net, old = board.net_of(via), (via.length("size"), via.length("drill"))
            outer, inner = (diameter or old[0], drill or old[1]) if diameter or drill else (None, None)
            size = checked_via(space.rules, net, outer, inner, via.type == "micro")
            copper = Copper.via(net, via.pose.at, size, shapes.via_layers(via, space.layers))
            grows = size.diameter > old[0] or size.drill > old[1]
            if grows and not _grow(space, copper, via, where_it_fits):
                left.append(via.id)
            elif size != old:
                via.node.set("size", mm(size.diameter))
                via.node.set("drill", mm(size.drill))
    return present(too_tight=len(left) or None, too_tight_ids=some_ids(left)) | chosen.note()


def _grow(space: Space, copper: Copper, old: Item, optional: bool) -> bool:
    if optional and space.hit(copper, instead_of=[old.node]):
        return False
    space.take(old)
    try:
        space.admit([copper])
    except Conflict as error:
        error.remedy = "Pass where_it_fits: true to change only what has room, or rip up and route again."
        raise
    return True


def require_some(items: list[Track] | list[Via], what: str) -> None:
    if not items:
        raise NotFound(f"No {what} matches.", f"pcb_get_{what}s lists them.")
