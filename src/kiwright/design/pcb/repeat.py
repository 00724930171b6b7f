"""Giving one channel the layout of another."""

from collections import Counter

from kiwright.base.errors import InvalidArgument
from kiwright.base.jsonio import Json, present
from kiwright.design.copper.obstacles import copper_of_item
from kiwright.design.copper.space import Space
from kiwright.design.copper.writer import NetTable
from kiwright.design.pcb.arrange import add_items
from kiwright.design.pcb.courtyards import overlaps
from kiwright.design.pcb.delete import delete_items
from kiwright.design.pcb.footprints import renew_ids
from kiwright.design.pcb.layers import opposite_layers
from kiwright.design.pcb.renets import set_net
from kiwright.design.pcb.selection import box_around, item_box, refuse_any_locked
from kiwright.design.pcb.transform import flip_item, move_footprint, move_item
from kiwright.model.board import WIRING, Board
from kiwright.model.diff import spelled
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint
from kiwright.model.items import Item
from kiwright.sexpr import Node

# A source's footprints with their counterparts. The first pair are the anchors.
Channel = list[tuple[Footprint, Footprint]]


def channels_by_sheet(board: Board, anchor: Footprint, targets: list[Footprint] | None) -> list[Channel]:
    """For the other uses of the anchor's sheet."""
    sheet, _, symbol = anchor.symbol_path.rpartition("/")
    by_path = {one.symbol_path: one for one in board.footprints}
    twins = [
        one for path, one in by_path.items() if path.endswith(f"/{symbol}") and one.node is not anchor.node
    ]
    if not sheet or not twins or not {one.node for one in targets or []} <= {one.node for one in twins}:
        raise InvalidArgument(
            f"{anchor.ref} has no such counterpart in another use of its sheet.",
            f"Choose from: {', '.join(one.ref for one in twins)}."
            if sheet and twins
            else "Give `pairs` instead.",
        )
    inside = {path.removeprefix(sheet): one for path, one in by_path.items() if path.startswith(f"{sheet}/")}
    channels = []
    for target in targets or twins:
        other = target.symbol_path.rpartition("/")[0]
        pairs = [(one, by_path[other + rest]) for rest, one in inside.items() if other + rest in by_path]
        channels.append(sorted(pairs, key=lambda pair: pair[0].node is not anchor.node))
    return channels


def repeat_layout(draft: Draft, channels: list[Channel], with_copper: bool, override_lock: bool) -> Json:
    board = draft.board
    sources = {source.node for channel in channels for source, _ in channel}
    if again := [one.ref for channel in channels for _, one in channel if one.node in sources]:
        raise InvalidArgument(f"{again[0]} is both a source and a target.", "Name each part once.")
    pads = Counter(pad.net for one in board.footprints for pad in one.pads)
    wiring = [*map(Item, board.node.children("segment", "arc", "via", "zone"))] if with_copper else []
    copies: list[Node] = []
    stale: list[Item] = []
    for channel in channels:
        refuse_any_locked((target for _, target in channel[1:]), override_lock)
        carry = _Carrier(board, *channel[0])
        for source, target in channel:
            ghost = Footprint(carry(source.node.copy()))
            move_footprint(target, ghost.pose, ghost.side)
            if source.lib_id == target.lib_id:
                _copy_field_layout(ghost, target)
        nets = _net_pairs(channel)
        own = Counter(pad.net for pair in channel for one in pair for pad in one.pads)
        local = {net for net in own if own[net] == pads[net] and nets.get(net) != net} - {""}
        replaced = local & {*nets.values()}
        stale += [one for one in wiring if board.net_of(one) in replaced]
        region, table = box_around(source for source, _ in channel), NetTable(board)
        for item in wiring:
            if (net := board.net_of(item)) in nets:
                box = None if net in local or item.node.head == "zone" else item_box(item.node)
                if net in local or (box and all(map(region.contains, box.corners))):
                    copies.append(carry(item.node.copy()))
                    copies[-1].remove("filled_polygon", "locked")
                    set_net(copies[-1], table, nets[net])
    refuse_any_locked(stale, override_lock)
    if stale:
        delete_items(board, stale)
    blocked = _add_what_fits(draft, copies) if copies else []
    moved = [target for channel in channels for _, target in channel]
    return present(copper_left_out=dict(Counter(blocked))) | overlaps(board, moved)


class _Carrier:
    """Takes items from around one anchor to around the other."""

    def __init__(self, board: Board, source: Footprint, target: Footprint) -> None:
        self._from, self._to = source.pose, target.pose
        self._opposite = opposite_layers(board) if source.side != target.side else None

    def __call__(self, held: Node) -> Node:
        if self._opposite:
            flip_item(held, self._from.at, self._opposite)
        turn = self._to.angle - self._from.angle * (-1 if self._opposite else 1)
        move_item(held, self._from.at, self._to.at, turn)
        return held


def _copy_field_layout(source: Footprint, target: Footprint) -> None:
    models = source.field_nodes()
    for name, field in target.field_nodes().items():
        for head in ("at", "layer", "effects") if name in ("Reference", "Value") else ():
            old, new = field.child(head), models[name].child(head)
            if old and new and spelled(old) != spelled(new):
                field.replace(old, new.copy())


def _net_pairs(channel: Channel) -> dict[str, str]:
    """Each net of the source that has one counterpart."""
    found: dict[str, set[str]] = {}
    for source, target in channel:
        theirs = {pad.number: pad.net for pad in target.pads}
        for pad in source.pads:
            found.setdefault(pad.net, set()).add(theirs.get(pad.number, ""))
    return {net: min(others) for net, others in found.items() if net and len(others) == 1 and min(others)}


def _add_what_fits(draft: Draft, copies: list[Node]) -> list[str]:
    """Returns the net of each piece that would have broken a clearance."""
    board, space = draft.board, Space(draft)
    nets = {board.net_of(Item(one)) for one in copies}
    there = {spelled(one) for one in board.node.children(*WIRING) if board.net_of(Item(one)) in nets}
    fitting: list[Node] = []
    blocked = []
    for copy in (one for one in copies if spelled(one) not in there):
        coppers = copper_of_item(board, copy)
        if any(map(space.hit, coppers)):
            blocked.append(coppers[0].subject.net)
        else:
            space.add(*coppers)
            fitting.append(copy)
    renew_ids(draft, fitting)
    add_items(board, fitting)
    return blocked
