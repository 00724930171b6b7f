"""Differential pairs: which nets they are, and which of their pads a coupled line should join."""

import math
from itertools import combinations, product
from typing import NamedTuple

from kiwright.base.errors import unknown
from kiwright.base.units import nm
from kiwright.design.copper.network import networks
from kiwright.design.copper.rules import Rules
from kiwright.design.pcb.selection import name_of
from kiwright.geometry.plane import Box, Point
from kiwright.model.board import Board
from kiwright.model.footprint import Pad
from kiwright.model.nets import choose_net

Nets = tuple[str, str]
# Ports with less than this between their ends have no room to couple.
_TOO_SHORT = nm(1.5)


def find_pairs(board: Board, rules: Rules) -> list[Nets]:
    """By KiCad's naming rule, the positive net first."""
    positive = (net for net in board.net_names if net.rstrip("0123456789_").endswith(("P", "+")))
    return [(net, other) for net in positive if (other := rules.pair_partner(net))]


def find_pair(board: Board, rules: Rules, name: str) -> Nets:
    """By either net, or by what their names share."""
    by_name: dict[str, Nets] = {}
    for pair in find_pairs(board, rules):
        stem = pair[0][: next(i for i, (a, b) in enumerate(zip(*pair, strict=True)) if a != b)]
        by_name |= dict.fromkeys([stem.rstrip("_"), stem, *pair], pair)
    if not by_name:
        raise unknown(
            "differential pair", name, [], "KiCad pairs nets whose names end in P and N, or + and -."
        )
    return by_name[choose_net(name, by_name)]


class Port(NamedTuple):
    """A pad of each net, side by side."""

    first: Pad
    second: Pad

    @property
    def middle(self) -> Point:
        return Box.around([self.first.position, self.second.position]).center

    def __str__(self) -> str:
        return f"{name_of(self.first)}/{name_of(self.second)}"


def open_links(board: Board, nets: Nets) -> list[tuple[Port, Port]]:
    """The shortest tree over the ports that are not yet joined. Short links are left to the router."""
    found = networks(board, nets)
    firsts, seconds = (found[net].pads for net in nets)
    ports: list[Port] = []
    for port in sorted((Port(*two) for two in product(firsts, seconds)), key=_spread):
        if not any(port.first is one.first or port.second is one.second for one in ports):
            ports.append(port)
    # A test point hangs on the line, which need not pass through it.
    in_line = [port for port in ports if any(len(pad.footprint.pads) > 1 for pad in port)]
    ports = in_line if len(in_line) > 1 else ports
    groups = [group for network in found.values() for group in network.pad_groups()]
    trees = {port: {port} for port in ports}

    def is_joined(a: Port, b: Port) -> bool:
        same_part = a.first.node.parent is b.first.node.parent
        return same_part or any({a[i].node, b[i].node} <= group for group in groups for i in (0, 1))

    links = []
    for a, b in sorted(combinations(ports, 2), key=lambda two: (not is_joined(*two), _span(*two))):
        if b not in trees[a]:
            trees |= dict.fromkeys(joined := trees[a] | trees[b], joined)
            links += [(a, b)] * (
                not is_joined(a, b) and _span(a, b) > _spread(a)[1] + _spread(b)[1] + _TOO_SHORT
            )
    return links


def _spread(port: Port) -> tuple[bool, float]:
    return port.first.node.parent is not port.second.node.parent, math.dist(
        port.first.position, port.second.position
    )


def _span(a: Port, b: Port) -> float:
    return math.dist(a.middle, b.middle)
