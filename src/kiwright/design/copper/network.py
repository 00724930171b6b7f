"""What touches what within a net. It guides edits; KiCad's DRC has the last word on connections."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import shapely

from kiwright.base.errors import Conflict
from kiwright.design.copper.rules import Subject
from kiwright.design.copper.shapes import Piece, Shape, layers_among, zone_area
from kiwright.design.pcb.connectivity import pieces_by_net, touching, versions_by_net
from kiwright.geometry.plane import Point
from kiwright.model.board import Board
from kiwright.model.footprint import Pad
from kiwright.model.items import Item
from kiwright.sexpr import Node


class Network:
    """One net's copper. A pour counts by its outline, so touching one proves no connection."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.items: dict[Node, Item] = {piece.item.node: piece.item for piece in pieces}
        self.pieces: dict[Node, list[Piece]] = {held: [] for held in self.items}
        self.touching: dict[Node, dict[Node, None]] = {held: {} for held in self.items}
        for piece in pieces:
            self.pieces[piece.item.node].append(piece)
        for pair in sorted(touching(pieces)):
            one, other = (pieces[index].item.node for index in pair)
            if one is not other:
                self.touching[one][other] = self.touching[other][one] = None

    @cached_property
    def pads(self) -> list[Pad]:
        return [item for item in self.items.values() if isinstance(item, Pad)]

    def layers_of(self, held: Node) -> set[str]:
        return {layer for piece in self.pieces[held] for layer in piece.layers}

    def reached(self, start: Node, without: Collection[Node] = (), pours: bool = False) -> Iterator[Node]:
        """The nearest first, starting with itself."""
        queue, seen = [start], {start, *without}
        for held in queue:
            yield held
            onward = [one for one in self.touching[held] if one not in seen and (pours or one.head != "zone")]
            seen.update(onward)
            queue += onward

    def pad_groups(self, pours: bool = False) -> list[set[Node]]:
        groups: list[set[Node]] = []
        left = dict.fromkeys(pad.node for pad in self.pads)
        while left:
            groups.append({one for one in self.reached(next(iter(left)), pours=pours) if one.head == "pad"})
            for held in groups[-1]:
                del left[held]
        return groups

    def at(self, held: Node, point: Point) -> list[Node]:
        """What touches a track at one of its ends."""
        own = self.pieces[held][0]
        end = Shape(shapely.Point(point), own.shape.radius)
        return [one for one in self.touching[held] if any(p.shape.gap(end) <= 0 for p in self.pieces[one])]

    def is_idle_via(self, via: Node) -> bool:
        """Whether it joins no two layers, and what it touches stays joined without it."""
        others = list(self.touching[via])
        shared = set.intersection(*(self.layers_of(one) for one in others)) if others else {""}
        if not shared or any(one.head in ("zone", "via") for one in others):
            return False
        # A via in a plated pad may be there to carry heat or current.
        return not any(len(self.layers_of(one)) > 1 for one in others) and self.stays_joined(via)

    def stays_joined(self, held: Node) -> bool:
        """Whether its neighbours reach each other without it, and without a pour."""
        others = set(self.touching[held])
        for found in self.reached(next(iter(others)), without=[held]) if others else ():
            others.discard(found)
            if not others:
                break
        return not others

    def remove(self, held: Node) -> None:
        for other in self.touching.pop(held):
            del self.touching[other][held]
        del self.items[held]


def networks(board: Board, nets: Iterable[str]) -> dict[str, Network]:
    pieces: dict[str, list[Piece]] = {net: [] for net in nets}
    pieces |= pieces_by_net(board, pieces.__contains__, zones=False)
    for zone in board.pours:
        if (net := board.net_of(zone)) in pieces and not zone.is_teardrop:
            on = layers_among(zone.layers, board.copper_layers)
            pieces[net].append(Piece(zone, Subject("Zone", net), on, Shape(zone_area(zone))))
    return {net: Network(found) for net, found in pieces.items()}


@contextmanager
def keeping_connections(board: Board, nets: Iterable[str]) -> Iterator[dict[str, Network]]:
    """Gives the nets as they are, and refuses an edit that parts pads which were joined."""
    before = networks(board, sorted(set(nets) - {""}))
    groups = {net: [one.pad_groups(pours) for pours in (False, True)] for net, one in before.items()}
    versions = versions_by_net(board)
    yield before
    now = versions_by_net(board)
    for net, network in networks(board, (net for net in before if now.get(net) != versions.get(net))).items():
        for pours, old in zip((False, True), groups[net], strict=True):
            group_of = {pad: index for index, group in enumerate(network.pad_groups(pours)) for pad in group}
            for group in old:
                if len({group_of[pad] for pad in group}) > 1:
                    raise Conflict(
                        f"That would break a connection of {net}. Nothing was written.",
                        "Use pcb_rip_up and pcb_route on that net instead.",
                    )
