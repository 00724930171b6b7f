"""Putting clusters that share signals side by side, and wiring them together."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.circuit import Piece, Strand
from kiwright.design.layout.cluster import Cluster, head_looks
from kiwright.design.layout.grid import (
    EAST,
    NORTH,
    SOUTH,
    VECTORS,
    WEST,
    coordinates,
    distance,
    fewest_bends,
    is_level,
    moved,
    spot_at,
)
from kiwright.design.layout.looks import Look
from kiwright.design.layout.marks import settle
from kiwright.design.layout.partition import Family, families, far_ends
from kiwright.design.layout.paths import Limits
from kiwright.design.layout.routing import connect, estimate
from kiwright.design.sch.extents import union

_TWO_PINS = Limits(cost=190, bends=4)
_TWO_ENDS = Limits(cost=100, bends=4)
_MORE_PINS = Limits(cost=55, bends=2)
# A wire in a bundle may be longer by this for each of its fellows.
_IN_COMPANY, _DETOUR = 9, 40
# In steps, between two wires side by side.
_TRACK = 2
_UNWIRED, _BACKWARDS = 220, 45
# In cells. A block that passes this would crowd an A2 page.
_WIDEST, _TALLEST = 860, 540
_ALIGNMENTS, _TRIALS, _COMPARED = 8, 4, 64
_NUDGES = (-96, -64, -40, -24, -16, -8, 8, 16, 24, 40, 64, 96)


class Link(NamedTuple):
    """Where a strand could be wired: its end in the block, and in the cluster that joins."""

    strand: Strand
    spot: int
    out: int
    other_spot: int
    other_out: int


class Move(NamedTuple):
    # What its wires are thought to cost, and what else speaks against it.
    wiring: float
    penalty: float
    side: int
    offset: int
    links: list[Link]
    cluster: Cluster

    @property
    def cost(self) -> float:
        return self.wiring + self.penalty


def blocks(waiting: list[Family]) -> Iterator[Canvas]:
    """Each is as many families as tidy wires can join."""
    waiting = list(waiting)
    while waiting:
        first = max(waiting, key=_importance)
        waiting.remove(first)
        cluster = Cluster(first, min(head_looks(first.head), key=_facing_away))
        block, refused = cluster.canvas, set()
        waiting += families(cluster.left_over)
        while family := _closest(block, [one for one in waiting if one not in refused]):
            if joined := _best_joining(block, family):
                block, cluster = joined
                waiting.remove(family)
                waiting += families(cluster.left_over)
            else:
                refused.add(family)
        for strand in [one for one in block.ports if one in block.waiting]:
            settle(block, strand)
        yield block


def _importance(family: Family) -> tuple[bool, float]:
    """A chip, unless all are much smaller than a connector."""
    head = family.head
    return head.is_hub, sum(not one.net.pole for one in head.terminals) / (2.5 if head.is_connector else 1)


def _best_joining(block: Canvas, family: Family) -> tuple[Canvas, Cluster] | None:
    """The most promising places are tried out, wires and all."""
    looks = head_looks(family.head, _runs_upwards(block, family.head))
    moves = [move for look in looks for move in _moves(block, Cluster(family, look))]
    shortlist: list[Move] = []
    for move in sorted(moves, key=lambda move: move.cost):
        alike = (one for one in shortlist if (one.side, one.cluster) == (move.side, move.cluster))
        if len(shortlist) < _TRIALS and all(distance(one.offset, move.offset) > 16 for one in alike):
            shortlist.append(move)
    best: tuple[float, Canvas, Move] | None = None
    for move in shortlist:
        if best and best[0] <= (1 if family.head.is_crystal else 1.25) * move.cost:
            break
        worth = _UNWIRED * (sum(_weight(link.strand) for link in move.links) - 0.2)
        trial = block.copy(move.cluster.canvas.ports)
        wiring = _join(trial, move, min(worth, best[0] - move.penalty) if best else worth)
        if wiring is not None:
            best = (wiring + move.penalty, trial, move)
    if best is None:
        return None
    _, block, move = best
    for strand in (link.strand for link in move.links):
        if len(block.ports[strand]) == len(strand.terminals):
            settle(block, strand)
    return block, move.cluster


def _runs_upwards(block: Canvas, piece: Piece) -> bool:
    """Whether its pins and those that they lead to are in opposite orders, so that wires would cross."""
    ends = [
        (one.pin.at.y, block.ports[one.strand][0]) for one in piece.terminals if one.strand in block.waiting
    ]
    pairs = [
        (a, b) for a, b in combinations(ends[:_COMPARED], 2) if a[1].out == b[1].out and is_level(a[1].out)
    ]
    crossed = sum((a[0] - b[0]) * (a[1].spot - b[1].spot) < 0 for a, b in pairs)
    return len(pairs) > 5 and crossed > 0.75 * len(pairs)


def _is_pair(strand: Strand) -> bool:
    """Whether it runs between two parts, with nothing else on it but parts that hang to a rail."""
    pieces = {terminal.piece for terminal in strand.terminals}
    return sum(piece.tips > 1 and not piece.hangs for piece in pieces) <= 2 or any(
        one.is_crystal for one in pieces
    )


def _limits(strand: Strand) -> Limits:
    return _TWO_PINS if len(strand.terminals) == 2 else _TWO_ENDS if _is_pair(strand) else _MORE_PINS


def _weight(strand: Strand) -> float:
    return 1 if _is_pair(strand) else 0.4


def _closest(block: Canvas, candidates: list[Family]) -> Family | None:
    def shared(family: Family) -> float:
        strands = {strand for piece in (family.head, *family.members) for strand in piece.strands}
        return sum(sorted(map(_weight, strands & block.waiting))) * (50 if family.head.is_crystal else 1)

    def height(family: Family) -> int:
        return min(
            (block.ports[one][0].spot for one in family.head.strands if one in block.waiting), default=0
        )

    best = max(candidates, key=shared, default=None)
    if not (best and shared(best)):
        return None
    # From the top down, since each connector's caption stands in the way of the wires just above it.
    alike = [one for one in candidates if one.head.is_connector and shared(one) >= 0.7 * shared(best)]
    return min(alike, key=height) if best.head.is_connector else best


def _links(block: Canvas, other: Canvas) -> list[Link]:
    links = []
    for strand in (one for one in other.ports if one in other.waiting and one in block.waiting):
        ends = [_outermost(canvas, strand) for canvas in (block, other)]
        if ends[0] and ends[1]:
            spot, out = ends[0]
            # Its wire cannot turn before the end of its label.
            while strand.net.named and out and spot + out in block.straight:
                spot += out
            links.append(Link(strand, spot, out, *ends[1]))
    return links


def _outermost(canvas: Canvas, strand: Strand) -> tuple[int, int] | None:
    """An open port or else the last spot of the wire that leaves the first port, with the way out."""
    ends, first = canvas.ends(strand, canvas.links[strand]), canvas.ports[strand][0]
    if port := next((one for one in canvas.ports[strand] if one.spot in canvas.open), None):
        return port.spot, port.out
    spot = first.spot
    while spot + first.out in canvas.links[strand][spot]:
        spot += first.out
    if is_level(first.out) and ends and not first.terminal.piece.is_crystal:
        spot = max(ends, key=lambda one: (coordinates(one)[0] * first.out, -distance(one, spot)))
    if first.terminal.piece.is_crystal and is_level(first.out) and spot in ends:
        # Its capacitors hang down, so its wires go up.
        return spot, NORTH
    return (spot, first.out) if spot in ends else (next(iter(ends)), 0) if ends else None


def _facing_away(look: Look) -> int:
    """How many more of a connector's signals would have to turn round than run straight across."""
    if not look.piece.is_connector:
        return 0
    ends = ((port, far) for port in look.ports if is_level(port.out) for far in far_ends(port.terminal))
    sides = [VECTORS[port.out].x * far.pin.direction.x for port, far in ends if not far.piece.is_connector]
    return max(sum(sides), 0)


def _moves(block: Canvas, cluster: Cluster) -> Iterator[Move]:
    """Slide the cluster in from each side, level with each of the ports that it could be wired to."""
    links = _links(block, cluster.canvas)
    fixed, moving = np.array(block.boxes), np.array(cluster.canvas.boxes)
    bounds, own = block.bounds, cluster.canvas.bounds
    others = block.waiting - {link.strand for link in links}
    unserved = [port for port in block.open.values() if port.terminal.strand in others]
    is_mirrored_chip = not cluster.look.piece.is_connector and bool(cluster.look.placement.mirror)
    backwards = _BACKWARDS * (_facing_away(cluster.look) + is_mirrored_chip)
    for side in (EAST, WEST, SOUTH, NORTH) if links else ():
        # The axis along which it slides, and the other one.
        a, b = (0, 1) if is_level(side) else (1, 0)
        gaps = [coordinates(link.spot - link.other_spot)[b] for link in links]
        usual = [gap for gap, _ in Counter(gaps).most_common(_ALIGNMENTS)]
        middle = sorted(gaps)[len(gaps) // 2]
        exits = [
            (coordinates(port.spot)[b], _weight(port.terminal.strand))
            for port in unserved
            if port.out == side
        ]
        turning = sum(link.out == link.other_out for link in links)
        for shift in dict.fromkeys([*usual, middle, *(middle + nudge for nudge in _NUDGES)]):
            near = fixed[(fixed[:, b] < own[b + 2] + shift + 3) & (own[b] + shift - 3 < fixed[:, b + 2])]
            meet = (near[:, None, b] < moving[:, b + 2] + shift + 3) & (
                moving[:, b] + shift - 3 < near[:, None, b + 2]
            )
            if not meet.any():
                continue
            jogs = sum(link.out == side and gap != shift for link, gap in zip(links, gaps, strict=True))
            channel = 8 + 2 * _TRACK * min(jogs, 24)
            if side > 0:
                slide = int((near[:, None, a + 2] - moving[:, a])[meet].max()) + channel
            else:
                slide = int((near[:, None, a] - moving[:, a + 2])[meet].min()) - channel
            slide += slide % 2
            offset = spot_at(slide, shift) if a == 0 else spot_at(shift, slide)
            placed = moved(own, offset)
            whole = union([bounds, placed])
            if whole.width > max(_WIDEST, bounds.width) or whole.height > max(_TALLEST, bounds.height):
                continue
            wiring = 0.0
            for link in links:
                cost = estimate(link.spot, link.out, link.other_spot + offset, -link.other_out)
                # A wire that turns back nests with its fellows, and one that faces away goes round a symbol.
                cost += (12 + 3 * turning) * (link.out == link.other_out)
                cost += (own[b + 2] - own[b] + 60) // 3 * (link.other_out == side) + 60 * (link.out == -side)
                wiring += _weight(link.strand) * min(cost, _UNWIRED)
            penalty = 50 * sum(weight for at, weight in exits if placed[b] <= at <= placed[b + 2])
            penalty += 0.05 * (whole.width - bounds.width + 2 * (whole.height - bounds.height))
            penalty += 40 * len(cluster.left_over) + 10 * sum(link.out == link.other_out for link in links)
            penalty += _squeeze(links, offset) + 6 * sum(
                is_level(link.out) != is_level(side) for link in links
            )
            yield Move(wiring, penalty + backwards, side, offset, links, cluster)


def _squeeze(links: list[Link], offset: int) -> float:
    """What speaks against a channel too narrow for the wires that jog in it."""
    facing = [link for link in links if is_level(link.out) and link.out == -link.other_out]
    ways = [(link.out, *coordinates(link.other_spot + offset - link.spot)) for link in facing]
    widths = [x * out // 4 for out, x, y in ways if y and x * out > 0]
    return 2 * sum(max(_TRACK * len(widths) + 10 - width, 0) for width in widths) if len(widths) > 2 else 0


def _join(block: Canvas, move: Move, budget: float) -> float | None:
    """What the wires cost; None as soon as that passes the budget."""
    block.absorb(move.cluster.canvas, move.offset)
    block.bundle = {link.strand for link in move.links}
    company = _IN_COMPANY * (sum(len(link.strand.terminals) == 2 for link in move.links) - 1)

    def urgency(link: Link) -> tuple[int, ...]:
        """Of wires that jog the same way, the one on that side turns first."""
        end = link.other_spot + move.offset
        (x, y), (along, aside) = coordinates(link.spot), coordinates(end - link.spot)
        place, jog = (y, aside) if is_level(link.out) else (x, along)
        bends = fewest_bends(end - link.spot, link.out, -link.other_out)
        return not _is_pair(link.strand), bends, jog > 0, -place if jog > 0 else place

    fellows = Counter((link.out, link.other_out) for link in move.links if _is_pair(link.strand))
    total, missed = 0.0, 0.0
    # A few wires of a bus among labels read worse than labels alone.
    share = 0.3 if len(move.links) < 7 and all(link.strand.net.named for link in move.links) else 0.6
    most_missed = share * sum(_weight(link.strand) for link in move.links)
    for link in sorted(move.links, key=urgency):
        strand = link.strand
        limits, before = _limits(strand), len(block.components(strand))
        # Once it is in one piece, a net needs room for one name at most.
        rooms = block.release(strand) if before == 2 else []
        if strand.net.named or len(block.ports[strand]) < len(strand.net.terminals):
            for room in [one for one in rooms if one.shape.cells][:1]:
                block.keep(strand, room)
                rooms.remove(room)
        most = limits.cost + company * (limits is _TWO_PINS)
        if strand.net.named and not any(one.piece.is_crystal for one in strand.terminals):
            # Its name reads better than a wire that goes a long way round.
            most = min(
                most,
                distance(link.spot, link.other_spot + move.offset)
                + _DETOUR
                + _IN_COMPANY * (fellows[link.out, link.other_out] - 1),
            )
        cost = connect(block, strand, limits._replace(cost=most))
        if len(block.components(strand)) == before:
            cost, missed = _UNWIRED, missed + _weight(strand)
            for room in rooms:
                block.keep(strand, room)
        total += _weight(strand) * min(cost, _UNWIRED)
        if total > budget or missed > most_missed:
            return None
    block.bundle = set()
    return total
