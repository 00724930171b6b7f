"""Removing copper that does nothing, without ever breaking a connection."""

import math
from collections import Counter
from collections.abc import Collection

import shapely

from kiwright.base.jsonio import Json, present
from kiwright.design.copper.network import Network, keeping_connections
from kiwright.design.copper.rework import remove_copper, some_ids
from kiwright.design.pcb.delete import delete_items
from kiwright.geometry.plane import Point
from kiwright.model.board import WIRING, Board, Track
from kiwright.model.items import Item
from kiwright.sexpr import Node

# How far, in nanometres, a joint may lie off a line and still be on it.
_STRAIGHT = 20
_NOTHING = "Nothing to merge, no duplicate, and no loose end that can go. Copper in its own net's pour stays."


def clean(board: Board, nets: list[str], dangling: bool) -> Json:
    """Locked items, and those in a group or a tuning pattern, stay as they are."""
    done: Counter[str] = Counter()
    left: dict[str, list[str]] = {}
    grouped = {one for group in board.node.children("group", "generated") for one in group.values("members")}
    with keeping_connections(board, nets) as found:
        merged: list[Item] = []
        removed: list[Item] = []
        for network in found.values():
            items = dict(network.items)
            free = {
                held: None
                for held, item in items.items()
                if held.head in WIRING and not item.locked and not (grouped and item.id in grouped)
            }
            merged += [items[held] for held in _drop_redundant(network, free, done)]
            gone, loose = _drop_dangling(network, free, done) if dangling else ([], set())
            removed += map(items.__getitem__, gone)
            for held in filter(loose.__contains__, network.items):
                why = "carry a connection" if held in free else "locked or grouped"
                left.setdefault(why, []).append(items[held].id)
            merged += [items[held] for held in _merge(network, free, done)]
        delete_items(board, merged)
        remove_copper(board, removed)
    return dict(done) | present(
        unchanged=not done and (_NOTHING if dangling else "Nothing to merge, and no duplicate."),
        loose_ends_kept={why: some_ids(ids) for why, ids in left.items()},
    )


def _drop_redundant(network: Network, free: Collection[Node], done: Counter[str]) -> list[Node]:
    gone = []
    for held in reversed(list(free)):
        if any(_covers(network, other, held) for other in network.touching[held]):
            gone.append(held)
            network.remove(held)
            done["duplicates"] += 1
    return gone


def _covers(network: Network, other: Node, held: Node) -> bool:
    """Whether one item lies along another of its kind that is at least as wide."""
    own, cover = network.pieces[held][0], network.pieces[other][0]
    if held.head != other.head or cover.shape.radius < own.shape.radius or {*own.layers} - {*cover.layers}:
        return False
    # Most only meet it end to end, which their bounds show soonest.
    inner, outer = own.shape.core.bounds, cover.shape.core.bounds
    if max(outer[0] - inner[0], outer[1] - inner[1], inner[2] - outer[2], inner[3] - outer[3]) > _STRAIGHT:
        return False
    corners = shapely.points(shapely.get_coordinates(own.shape.core))
    return bool(shapely.distance(corners, cover.shape.core).max() <= _STRAIGHT)


def _drop_dangling(
    network: Network, free: Collection[Node], done: Counter[str]
) -> tuple[list[Node], set[Node]]:
    """What went, and the tracks that were found with a loose end."""
    gone, loose = [], set[Node]()
    queue = [*(held for held in network.items if held not in free), *free]
    while queue:
        if (held := queue.pop()) not in network.items:
            continue
        if held.head in ("segment", "arc") and _has_loose_end(network, Track(held)):
            loose.add(held)
        if held in free and (
            network.is_idle_via(held) if held.head == "via" else held in loose and network.stays_joined(held)
        ):
            queue += network.touching[held]
            gone.append(held)
            network.remove(held)
            done["dangling_vias" if held.head == "via" else "dangling_tracks"] += 1
    return gone, loose


def _has_loose_end(network: Network, track: Track) -> bool:
    held, ends = track.node, (track.start, track.end)
    if any(one.head == "zone" for one in network.touching[held]):
        return False
    at_start, at_end = ({*network.at(held, end)} for end in ends)
    # A track shorter than it is wide touches its neighbour with both ends. As in KiCad, the nearer counts.
    for other in [one for one in at_start & at_end if one.head in ("segment", "arc")]:
        to_start, to_end = shapely.distance(shapely.points(ends), network.pieces[other][0].shape.core)
        if abs(to_start - to_end) > _STRAIGHT:
            (at_end if to_start < to_end else at_start).remove(other)
    return not (at_start and at_end)


def _merge(network: Network, free: Collection[Node], done: Counter[str]) -> list[Node]:
    """Joins segments that continue each other where nothing else meets them."""
    ends: dict[tuple[str, Point], list[Track]] = {}
    for track in (Track(held) for held in network.items if held.head in ("segment", "arc")):
        for point in (track.start, track.end):
            ends.setdefault((track.layer, point), []).append(track)
    # Asked before any merge, while the network still describes the board.
    plain = [
        key
        for key, tracks in ends.items()
        if len(tracks) == 2
        and all(one.node in free and not one.mid and one.width == tracks[0].width for one in tracks)
        and all(one is tracks[1].node or one.head == "zone" for one in network.at(tracks[0].node, key[1]))
    ]
    gone = []
    for layer, joint in plain:
        kept, other = ends[layer, joint]
        start, end = (one.start if one.end == joint else one.end for one in (kept, other))
        a, b = joint.minus(start), end.minus(joint)
        if a.x * b.x + a.y * b.y > 0 and abs(a.x * b.y - a.y * b.x) <= _STRAIGHT * math.dist(start, end):
            kept.node.set("end" if kept.end == joint else "start", *end.in_mm())
            ends[layer, end] = [kept if one.node is other.node else one for one in ends[layer, end]]
            gone.append(other.node)
            done["merged"] += 1
    return gone
