"""Moving a footprint with its tracks attached. Nothing is pushed aside: what does not fit is refused."""

from itertools import pairwise
from typing import NamedTuple

from kiwright.base.errors import Conflict
from kiwright.base.jsonio import Json
from kiwright.design.copper.draw import write_all
from kiwright.design.copper.lines import doglegs
from kiwright.design.copper.network import Network, keeping_connections
from kiwright.design.copper.obstacles import Copper, copper_of_item, obstacles_of
from kiwright.design.copper.rework import teardrops_of
from kiwright.design.copper.space import Hit, Space
from kiwright.design.pcb.delete import delete_items
from kiwright.design.pcb.selection import name_of, refuse_any_locked
from kiwright.design.pcb.transform import move_footprint, move_item
from kiwright.geometry.plane import Point, Pose
from kiwright.model.board import Track
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint
from kiwright.model.items import Item
from kiwright.sexpr import Node

_ENDS = ("start", "end")


class _Lead(NamedTuple):
    """A track with one end on the part."""

    track: Track
    end: str


def drag_footprint(draft: Draft, part: Footprint, pose: Pose, override_lock: bool) -> Json:
    """Vias in its pads and tracks between them go along. Other tracks on them are bent to follow."""
    board, old = draft.board, part.pose
    with keeping_connections(board, (pad.net for pad in part.pads)) as networks:
        riders, leads = list[Item](), list[_Lead]()
        for network in networks.values():
            _find_attached(network, part, riders, leads)
        refuse_any_locked(attached := [*riders, *(lead.track for lead in leads)], override_lock)
        if teardrops := teardrops_of(board, attached):
            delete_items(board, teardrops)
        move_footprint(part, pose)
        for rider in riders:
            move_item(rider.node, old.at, pose.at, pose.angle - old.angle)
        space = Space(draft)
        space.take(*(lead.track for lead in leads))
        _check_carried(space, part, riders)
        added = [
            copper
            for lead in leads
            for copper in _follow(space, lead, pose.to_world(old.to_local(lead.track.point(lead.end))))
        ]
        write_all(draft, added)
    return {"dragged": len(attached)}


def _find_attached(network: Network, part: Footprint, riders: list[Item], leads: list[_Lead]) -> None:
    pads = [pad.node for pad in network.pads if pad.node.parent is part.node]
    met = dict.fromkeys(one for pad in pads for one in network.touching[pad])
    vias = [one for one in met if one.head == "via" and _lies_in(network, one, Item(one).pose.at, pads)]
    riders += map(Item, vias)
    met |= dict.fromkeys(one for via in vias for one in network.touching[via])
    for track in (Track(one) for one in met if one.head in ("segment", "arc")):
        ends = [end for end in _ENDS if _lies_in(network, track.node, track.point(end), [*pads, *vias])]
        if len(ends) == 2:
            riders.append(track)
        else:
            leads += (_Lead(track, end) for end in ends)


def _lies_in(network: Network, held: Node, point: Point, owners: list[Node]) -> bool:
    pieces = (piece for one in owners if one in network.touching[held] for piece in network.pieces[one])
    return any(piece.shape.holds(point) for piece in pieces)


def _check_carried(space: Space, part: Footprint, riders: list[Item]) -> None:
    """What moves together is as far apart as it was."""
    own = {*part.node.children(), *(one.node for one in riders)}
    pieces = obstacles_of(space.board, part.node, space.layers)
    carried = [(one.item or part, Copper(*one[2:])) for one in pieces if one.role in ("copper", "hole")]
    carried += [(one, copper) for one in riders for copper in copper_of_item(space.board, one.node)]
    for item, copper in carried:
        if hit := space.hit(copper, instead_of=own):
            raise _blocked(name_of(item), hit)


def _follow(space: Space, lead: _Lead, target: Point) -> list[Copper]:
    """Bends the track to the target, or failing that extends it. Returns the copper to add."""
    track, near = lead.track, lead.track.point(lead.end)
    far, net = track.end if lead.end == "start" else track.start, space.board.net_of(track)
    bent = [] if track.mid or far == target else doglegs(far, target)
    # The way that leaves the far end as the track did comes first.
    bent.sort(key=lambda way: not _is_parallel(way[1].minus(far), near.minus(far)))
    hits = []
    for way in [*bent, *doglegs(near, target)]:
        coppers = [Copper.track(net, track.layer, track.width, *ends) for ends in pairwise(way)]
        kept = [] if way in bent else copper_of_item(space.board, track.node)
        hits.append(next(filter(None, map(space.hit, [*kept, *coppers])), None))
        if hits[-1] is None:
            space.add(*kept, *coppers)
            if kept:
                return coppers
            track.node.set(lead.end, *way[1].in_mm())
            return coppers[1:]
    assert hits[0]
    raise _blocked(f"A track of {net}", hits[0])


def _is_parallel(one: Point, other: Point) -> bool:
    return abs(one.x * other.y - one.y * other.x) * 100 < one.x * other.x + one.y * other.y


def _blocked(what: str, hit: Hit) -> Conflict:
    return Conflict(
        f"{what} would {hit}. Nothing was written.",
        "Move it less far, or move it without drag_tracks and run pcb_route with rip_up on its nets.",
    )
