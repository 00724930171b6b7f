"""Moving tracks to another layer, with the vias that keep them connected."""

from kiwright.base.errors import Conflict
from kiwright.base.jsonio import Json, present
from kiwright.base.units import nm
from kiwright.design.copper.draw import checked_width, write_all
from kiwright.design.copper.network import Network, keeping_connections, networks
from kiwright.design.copper.obstacles import Copper
from kiwright.design.copper.rework import Selection, as_copper, require_some, teardrops_of
from kiwright.design.copper.space import Space
from kiwright.design.pcb.delete import delete_items
from kiwright.geometry.plane import Point
from kiwright.model.board import Track
from kiwright.model.draft import Draft
from kiwright.sexpr import Node, node


def set_layer(draft: Draft, chosen: Selection, layer: str) -> Json:
    """Vias are added where the moved tracks meet what stays, and removed where they are left idle."""
    space = Space(draft)
    board = space.board
    require_some(chosen.tracks, "track")
    moving = {track.node: track for track in chosen.tracks if track.layer != layer}
    added: list[Copper] = []
    stayed = 0
    with keeping_connections(board, map(board.net_of, moving.values())) as nets:
        delete_items(board, teardrops_of(board, moving.values()))
        for net, network in nets.items():
            mover = _Mover(
                space, network, net, layer, {n: t for n, t in moving.items() if n in network.items}
            )
            added += mover.move()
            stayed += mover.stayed
        for track in moving.values():
            if not board.net_of(track):
                space.admit([as_copper(board, track, layer)])
                _put_on(track, layer)
        write_all(draft, added)
        touched = {
            one for network in nets.values() for held in moving for one in network.touching.get(held, ())
        }
        for network in networks(board, nets).values():
            idle = (network.items[held] for held in touched if held.head == "via" and held in network.items)
            delete_items(board, [via for via in idle if not via.locked and network.is_idle_via(via.node)])
    if moving and stayed == len(moving):
        raise Conflict(
            "There is no room for the vias that those tracks would need.", "Choose more of the route."
        )
    return present(left_for_lack_of_via_room=stayed or None) | chosen.note()


class _Mover:
    """Moves one net's tracks. Near a surface pad a stub stays behind, up to the first room for a via."""

    def __init__(
        self, space: Space, network: Network, net: str, layer: str, tracks: dict[Node, Track]
    ) -> None:
        self._space, self._network, self._net, self._layer, self._tracks = space, network, net, layer, tracks
        self._size = space.rules.via_size(net)
        self.stayed = 0

    def move(self) -> list[Copper]:
        space, added = self._space, list[Copper]()
        while blocked := [track for track in self._tracks.values() if self._plan(track) is None]:
            self.stayed += len(blocked)
            for track in blocked:
                del self._tracks[track.node]
        plans = [(track, self._plan(track) or {}) for track in self._tracks.values()]
        for track, vias in plans:
            space.take(track)
            for end, at in vias.items():
                if at != track.point(end):
                    added.append(Copper.track(self._net, track.layer, track.width, track.point(end), at))
                    track.node.set(end, *at.in_mm())
                if not any(one.hole and one.points == (at,) for one in added):
                    added.append(self._via(at))
            checked_width(space.rules, self._net, self._layer, track.width)
            space.admit([as_copper(space.board, track, self._layer)])
            _put_on(track, self._layer)
        space.admit(one for one in added if one.hole)
        space.add(*(one for one in added if not one.hole))
        return added

    def _via(self, at: Point) -> Copper:
        return Copper.via(self._net, at, self._size, self._space.layers)

    def _plan(self, track: Track) -> dict[str, Point] | None:
        """Where each end that needs a via gets it; None when one has no room."""
        vias = {}
        for end, far in (("start", track.end), ("end", track.start)):
            point = track.point(end)
            staying = [one for one in self._network.at(track.node, point) if one not in self._tracks]
            if not staying or any(
                self._layer in self._network.layers_of(one) and one.head != "zone" for one in staying
            ):
                continue
            if all(one.head == "zone" for one in staying) and len(staying) < len(
                self._network.at(track.node, point)
            ):
                continue
            # A stub can only be left where no other moving track joins.
            is_shared = any(one in self._tracks for one in self._network.at(track.node, point))
            in_pad = any(one.head == "pad" for one in staying)
            reach = (
                0
                if track.mid or (is_shared and not in_pad)
                else track.run_length / 2 - self._size.diameter / 2
            )
            steps = range(0, max(1, round(reach)), nm(0.1))
            spots = (_towards(point, far, step / (track.run_length or 1)) for step in steps)
            if (spot := next((one for one in spots if self._space.fits(self._via(one))), None)) is None:
                return None
            vias[end] = spot
        return vias


def _towards(start: Point, end: Point, share: float) -> Point:
    return Point(round(start.x + (end.x - start.x) * share), round(start.y + (end.y - start.y) * share))


def _put_on(track: Track, layer: str) -> None:
    """A track that is bare of solder mask lists that layer too, and stays bare on an outer layer."""
    listed = track.node.child("layers")
    if listed is None:
        track.node.set("layer", layer)
    elif layer in ("F.Cu", "B.Cu"):
        listed.set_atoms(layer, layer.replace("Cu", "Mask"))
    else:
        track.node.replace(listed, node("layer", layer))
        track.node.remove("solder_mask_margin")
