"""What a change of pads does to the routing that is there."""

from collections.abc import Iterator

from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.design.copper.network import networks
from kiwright.design.copper.obstacles import Copper, obstacles_of
from kiwright.design.copper.space import Space
from kiwright.model.board import WIRING
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint
from kiwright.sexpr import Node

_MOST_NAMED = 20


class Landings:
    """The tracks, vias and pours on the pads of some parts, noted before the change."""

    def __init__(self, draft: Draft, parts: list[Footprint]) -> None:
        self._draft = draft
        self._wiring: dict[tuple[int, str, str], set[Node]] = {}
        self._poured: set[tuple[int, str, str]] = set()
        found = networks(draft.board, {pad.net for part in parts for pad in part.pads} - {""})
        for place, part in enumerate(parts):
            for pad in (one for one in part.pads if one.net):
                touching = found[pad.net].touching.get(pad.node, ())
                key = (place, pad.number, pad.net)
                self._wiring.setdefault(key, set()).update(one for one in touching if one.head in WIRING)
                if any(one.head == "zone" for one in touching):
                    self._poured.add(key)

    def report(self, parts: list[Footprint]) -> Json:
        """Takes the same parts as they are now, in the same order."""
        cut, blocking = (
            sorted(set(nets), key=natural_key) for nets in (self._cut(parts), self._in_the_way(parts))
        )
        calls = ["pcb_rip_up on the nets in the way"] * bool(blocking) + ["pcb_route", "pcb_clean_tracks"]
        return present(
            nets_cut=cut[:_MOST_NAMED],
            more_nets_cut=len(cut[_MOST_NAMED:]) or None,
            nets_in_the_way=blocking[:_MOST_NAMED],
            more_in_the_way=len(blocking[_MOST_NAMED:]) or None,
            mend_with=(cut or blocking) and ", then ".join(calls),
        )

    def _cut(self, parts: list[Footprint]) -> Iterator[str]:
        found = networks(self._draft.board, {net for _, _, net in self._wiring})
        for (place, number, net), wiring in self._wiring.items():
            network, left = found[net], set(wiring)
            lacks_pour = (place, number, net) in self._poured
            pads = [pad.node for pad in parts[place].pads if pad.number == number]
            for held in (one for pad in pads if pad in network.items for one in network.reached(pad)):
                left.discard(held)
                lacks_pour = lacks_pour and all(one.head != "zone" for one in network.touching[held])
                if not (left or lacks_pour):
                    break
            if left or lacks_pour:
                yield net

    def _in_the_way(self, parts: list[Footprint]) -> Iterator[str]:
        """The nets whose tracks or vias touch a pad of another net, or come too close to it."""
        board = self._draft.board
        if not board.node.child(*WIRING):
            return
        space = Space(self._draft)
        for part in parts:
            for piece in obstacles_of(board, part.node, space.layers):
                if piece.role != "copper" or not piece.item or piece.item.node.head != "pad":
                    continue
                passed = {pad.node for pad in part.pads}
                while (hit := space.hit(Copper(*piece[2:]), instead_of=passed)) and hit.obstacle.item:
                    passed.add(hit.obstacle.item.node)
                    if hit.obstacle.item.node.head in WIRING and hit.obstacle.subject.net:
                        yield hit.obstacle.subject.net
