"""New tracks, arcs and vias, in the dialect of the board that gets them."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from kiwright.base.units import mm
from kiwright.geometry.plane import Point
from kiwright.model.board import HEADER, Board
from kiwright.model.dialect import PCB_NETS_BY_NAME, PCB_UUIDS
from kiwright.model.draft import Draft
from kiwright.model.items import plain_net_name, point_node
from kiwright.sexpr import Bare, Node, node

ViaType = Literal["through", "blind", "buried", "micro"]
_BEFORE_NETS = HEADER - {"embedded_fonts", "embedded_files"}
BEFORE_ZONES = _BEFORE_NETS | {"footprint", "segment", "arc", "via", "dimension", "gr_text", "gr_line"}
BEFORE_ZONES |= {"gr_arc", "gr_circle", "gr_rect", "gr_poly", "gr_curve"}


def stored_net_name(board: Board, name: str) -> str:
    """A net's name as the file spells it, with {slash} for a slash that is no sheet's."""
    return NetTable(board).spelling(name)


def id_node(version: int, item_id: str) -> Node:
    return node("uuid", item_id) if version >= PCB_UUIDS else node("tstamp", Bare(item_id))


class NetTable:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._by_name = board.version >= PCB_NETS_BY_NAME
        self._rows = {plain_net_name(row.atom(1)): row for row in board.node.children("net")}
        self._escaped: dict[str, str] | None = None
        self._highest = 0

    def spelling(self, name: str) -> str:
        if not self._by_name:
            return row.atom(1) if (row := self._rows.get(plain_net_name(name))) else name
        if "/" not in name:
            return name
        if self._escaped is None:
            holders = (one for one in self._board.node.children() if one.may_hold(b"{slash}"))
            spelt = (net.atom() for one in holders for net in one.walk("net"))
            self._escaped = {plain_net_name(one): one for one in spelt}
        return self._escaped.get(name, name)

    def node(self, name: str, named: bool = False, respell: bool = False) -> Node:
        """The `(net ...)` of a track, via or zone or, with `named`, of a pad. A new net joins the table.

        With `respell`, the name is in its stored form, which replaces the board's own.
        """
        if self._by_name:
            return node("net", name if respell else self.spelling(name))
        if not name:
            return node("net", 0, "" if named else None)
        if plain_net_name(name) not in self._rows:
            self._highest = (
                self._highest or max((int(r.atom()) for r in self._rows.values()), default=0)
            ) + 1
            row = self._board.node.add(node("net", self._highest, name), after=_BEFORE_NETS)
            self._rows[plain_net_name(name)] = row
        row = self._rows[plain_net_name(name)]
        if respell:
            row.set_atom(1, name)
        return node("net", int(row.atom()), row.atom(1) if named else None)


class CopperWriter:
    """Gathers items and adds them to the board in one edit, when its `with` block ends.

    Each method returns the new item's id.
    """

    def __init__(self, draft: Draft) -> None:
        self._draft, self._board = draft, draft.board
        self._version = self._board.version
        self._nets = NetTable(self._board)
        self.added: list[Node] = []

    def __enter__(self) -> "CopperWriter":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self._board.node.extend(self.added, after=BEFORE_ZONES)

    def track(self, net: str, layer: str, start: Point, end: Point, width: int) -> str:
        ends = point_node("start", start), point_node("end", end)
        return self._add("segment", net, *ends, node("width", mm(width)), node("layer", layer))

    def tracks(self, net: str, layer: str, points: Iterable[Point], width: int) -> list[str]:
        """A segment between each point and the next."""
        return [self.track(net, layer, a, b, width) for a, b in pairwise(points) if a != b]

    def arc(self, net: str, layer: str, start: Point, mid: Point, end: Point, width: int) -> str:
        points = point_node("start", start), point_node("mid", mid), point_node("end", end)
        return self._add("arc", net, *points, node("width", mm(width)), node("layer", layer))

    def via(
        self,
        net: str,
        at: Point,
        diameter: int,
        drill: int,
        layers: tuple[str, str] = ("F.Cu", "B.Cu"),
        kind: ViaType = "through",
    ) -> str:
        # Before KiCad 10, a buried via is a blind one between inner layers.
        keyword = "blind" if kind == "buried" and self._version < PCB_NETS_BY_NAME else kind
        sizes = node("size", mm(diameter)), node("drill", mm(drill))
        start = None if kind == "through" else Bare(keyword)
        return self._add("via", net, start, point_node("at", at), *sizes, node("layers", *layers))

    def _add(self, head: str, net: str, *parts: Node | Bare | None) -> str:
        item_id = self._draft.new_id()
        self.added.append(node(head, *parts, self._nets.node(net), id_node(self._version, item_id)))
        return item_id
