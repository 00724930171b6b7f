"""Copper follows its pads when their nets change."""

from collections import Counter
from collections.abc import Iterator

from kiwright.base.jsonio import Json
from kiwright.design.copper.writer import NetTable
from kiwright.model.board import Board
from kiwright.model.footprint import Pad
from kiwright.model.items import Item, plain_net_name
from kiwright.model.shapes import BOARD_SHAPES, FOOTPRINT_SHAPES
from kiwright.sexpr import Node


class NetMoves:
    def __init__(self, board: Board) -> None:
        self._board = board
        # For each old net, how many of its pads go to each new one.
        self._went: dict[str, Counter[str]] = {}
        self._pads: dict[str, list[Pad]] = {}
        self._linked: set[Node] = set()
        self._alive: set[str] = set()

    def note(self, pad: Pad, net: str) -> None:
        """Call before the pad is given this net."""
        self._linked.add(pad.node)
        self._alive.add(plain_net_name(net))
        if old := pad.net:
            self._went.setdefault(old, Counter())[net] += 1
            self._pads.setdefault(old, []).append(pad)

    def follow(self, table: NetTable) -> Json:
        """Once every pad has its new net. Returns the renamed nets, and those whose copper needs work."""
        board, alive = Board(self._board.node), self._alive
        changed = {old for old, went in self._went.items() if {*map(plain_net_name, went)} != {old}}
        copper: dict[str, list[Item]] = {}
        for item in self._copper():
            copper.setdefault(board.net_of(item), []).append(item)
        renamed, shorted = {}, []
        for old in sorted(changed & copper.keys()):
            went = Counter({new: count for new, count in self._went[old].items() if new})
            heir = old if old in alive or not went else went.most_common(1)[0][0]
            moves = dict.fromkeys((item.node for item in copper[old]), heir)
            if old in alive or len(went) > 1:
                by_pads, is_shorted = self._by_pads(board, old, copper[old])
                moves |= by_pads
                shorted += [old] * is_shorted
            if heir != old:
                renamed[old] = plain_net_name(heir)
            for held, new in moves.items():
                if plain_net_name(new) != old:
                    set_net(held, table, new)
        board = Board(board.node)
        used = {*map(board.net_of, self._copper())} if changed else copper.keys()
        with_pads = {pad.net for footprint in board.footprints for pad in footprint.pads}
        kept = {"", *with_pads, *used}
        board.node.remove(
            *(row for row in board.node.children("net") if plain_net_name(row.atom(1)) not in kept)
        )
        return {
            "copper_renamed": renamed,
            "copper_joins_different_nets": shorted,
            "copper_without_pads": sorted(used - with_pads - {""}),
        }

    def _copper(self) -> Iterator[Item]:
        """With the pads of parts that have no symbol, such as test points."""
        root = self._board.node
        yield from map(Item, root.children("segment", "arc", "via", "zone", *BOARD_SHAPES))
        for footprint in root.children("footprint"):
            inside = footprint.children("zone", "pad", *FOOTPRINT_SHAPES)
            yield from (Item(one) for one in inside if one not in self._linked and one.may_hold(b"(net"))

    def _by_pads(self, board: Board, old: str, items: list[Item]) -> tuple[dict[Node, str], bool]:
        """Where a net is split, each run of copper takes the net of the pads that it touches."""
        from kiwright.design.copper.shapes import pad_pieces, wiring_pieces
        from kiwright.design.pcb.connectivity import clusters

        pads = [*self._pads[old], *(Pad(one.node) for one in items if one.node.head == "pad")]
        pieces = [piece for pad in pads for piece in pad_pieces(pad, board.copper_layers)]
        moves: dict[Node, str] = {}
        is_shorted = False
        for group in clusters(pieces + wiring_pieces(board, items)):
            nets = {Pad(one.item.node).net for one in group if one.item.node in self._linked} - {""}
            wiring = [one.item.node for one in group if one.item.node not in self._linked]
            is_shorted |= len(nets) > 1 and bool(wiring)
            if len(nets) == 1:
                moves |= dict.fromkeys(wiring, nets.pop())
        return moves, is_shorted


def set_net(held: Node, table: NetTable, net: str) -> None:
    if old := held.child("net"):
        held.replace(old, table.node(net, named=held.head == "pad"))
    if held.child("net_name"):
        held.set("net_name", table.spelling(net))
