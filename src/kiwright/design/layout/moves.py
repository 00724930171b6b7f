"""The places in which a cluster could join a block, each with a guess at what its wires would cost."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.channel import PITCH, Channel, Shore, Span, clearance, plan_channel, shut
from kiwright.design.layout.circuit import Strand
from kiwright.design.layout.cluster import Drawn
from kiwright.design.layout.families import is_pair
from kiwright.design.layout.grid import (
    EAST,
    NORTH,
    SOUTH,
    VECTORS,
    WEST,
    coordinates,
    distance,
    is_level,
    moved,
    spot_at,
)
from kiwright.design.layout.looks import Look
from kiwright.design.layout.partition import far_ends
from kiwright.design.layout.routing import estimate
from kiwright.design.sch.extents import union

UNWIRED, _BACKWARDS, _UPSTREAM, _AGAINST_THE_CURRENT = 220, 45, 60, 60
_KNOT, CROSSING = 30, 3
# In cells, as is the rest. Between two wires side by side.
_TRACK = 2 * PITCH
# What a port that waits for its wire needs in front of it.
_WAY_OUT = 140
# A block that passes this would crowd an A2 page.
_WIDEST, _TALLEST = 860, 540
_NUDGES = (-96, -64, -40, -24, -16, -8, 8, 16, 24, 40, 64, 96)
_ALIGNMENTS, _FEW = 8, 3
# A wire that passes this far behind its own pin goes round the symbol, which matters if that has many pins.
_BEHIND, _SMALL_CHIP = 12, 5
# Named wires that would cross more often than this read better as labels.
_CROSSINGS_EACH, _SCRAMBLE = 2, 45


class Link(NamedTuple):
    """Where a strand could be wired: its end in the block, and in the cluster that joins."""

    strand: Strand
    start: int
    # The first place at which its wire could turn.
    spot: int
    out: int
    other_spot: int
    other_out: int
    # For each end: whether it is a pin of a chip or a connector. Neither is, for a net with no name to show.
    on_chips: tuple[bool, bool]

    def span(self, offset: int) -> Span:
        return Span(self.strand, self.start, self.other_spot + offset)

    def turns_back(self, offset: int) -> bool:
        """Whether it leaves a transistor upwards to end below it, or the reverse."""
        below = coordinates(self.other_spot + offset - self.spot)[1]
        is_back = self.out == (NORTH if below > 0 else SOUTH) or self.other_out == (
            SOUTH if below > 0 else NORTH
        )
        return is_back and any(one.piece.prefix == "Q" for one in self.strand.terminals)

    def goes_round(self, offset: int) -> bool:
        ahead = coordinates(self.other_spot + offset - self.spot)[0]
        behind = (-ahead * VECTORS[self.out or NORTH].x, ahead * VECTORS[self.other_out or NORTH].x)
        return any(on_chip and one > _BEHIND for on_chip, one in zip(self.on_chips, behind, strict=True))


class Move(NamedTuple):
    # What its wires are thought to cost, and what else speaks against it.
    wiring: float
    penalty: float
    side: int
    offset: int
    links: list[Link]
    # Those that read better as a pair of labels.
    labelled: list[Link]
    cluster: Drawn
    channel: Channel

    @property
    def cost(self) -> float:
        return self.wiring + self.penalty


def weight(strand: Strand) -> float:
    return 1 if is_pair(strand) else 0.4


def _links(block: Canvas, other: Canvas) -> list[Link]:
    links = []
    for strand in (one for one in other.ports if one in other.waiting and one in block.waiting):
        ends = [_outermost(canvas, strand) for canvas in (block, other)]
        if ends[0] and ends[1]:
            spot, out = ends[0]
            # Its wire cannot turn before the end of its label.
            while strand.net.named and out and spot + out in block.straight:
                spot += out
            on_chips = _is_on_chip(block, strand), _is_on_chip(other, strand)
            links.append(Link(strand, ends[0][0], spot, out, *ends[1], on_chips))
    return links


def _is_on_chip(canvas: Canvas, strand: Strand) -> bool:
    pieces = [terminal.piece for terminal in strand.terminals]
    is_large = canvas.ports[strand][0].terminal.piece.tips > _SMALL_CHIP
    return strand.net.named and is_large and not any(piece.is_crystal for piece in pieces)


def _drive(canvas: Canvas, strand: Strand) -> tuple[int, bool] | None:
    """How surely the stages on a canvas drive a strand, and whether directly or through a part."""
    near = [port.terminal for port in canvas.ports[strand]]
    beyond = [
        port.terminal
        for one in near
        if one.piece.tips == 2
        for far in one.piece.strands
        if far is not strand and not far.net.pole
        for port in canvas.ports.get(far, ())
    ]
    for terminals in (near, beyond):
        if types := [one.types for one in terminals if one.piece.is_stage]:
            return max(2 if "output" in one else int("input" not in one) for one in types), terminals is near
    return None


def _signal_path(block: Canvas, other: Canvas, links: list[Link]) -> tuple[Link | None, int]:
    """The link that carries the signal from one stage to the next, and the side on which it wants `other`."""
    best: tuple[tuple[int, int], Link | None, int] = ((0, 0), None, 0)
    for link in links:
        ours, theirs = _drive(block, link.strand), _drive(other, link.strand)
        oscillates = any(one.piece.is_crystal for one in link.strand.terminals)
        if ours and theirs and ours[0] != theirs[0] and not oscillates:
            rank = max(ours[0], theirs[0]), ours[1] + theirs[1]
            if rank > best[0]:
                best = rank, link, EAST if ours[0] > theirs[0] else WEST
    return best[1:]


def _is_thicket(wired: list[Link], labelled: list[Link]) -> bool:
    """Whether labels alone read better. The more of a bus is labelled, the tidier its wires must be."""
    if 3 * len(labelled) < len(wired):
        return False
    bundle = [one for one in wired if is_level(one.out) and one.out == -one.other_out and all(one.on_chips)]
    crossings = sum((a.spot - b.spot) * (a.other_spot - b.other_spot) < 0 for a, b in combinations(bundle, 2))
    if len(labelled) > 2 * len(wired):
        return len(bundle) <= _FEW or crossings > 0
    return crossings > _CROSSINGS_EACH * len(bundle)


def _outermost(canvas: Canvas, strand: Strand) -> tuple[int, int] | None:
    """An open port or else the last spot of the wire that leaves the first port, with the way out."""
    ends = canvas.ends(strand, canvas.links[strand])
    first = min(
        canvas.ports[strand],
        key=lambda one: not (one.terminal.piece.is_stage and "output" in one.terminal.types),
    )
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


def facing_away(look: Look) -> int:
    """How many more of a connector's signals would have to turn round than run straight across."""
    if not look.piece.is_connector:
        return 0
    ends = ((port, far) for port in look.ports if is_level(port.out) for far in far_ends(port.terminal))
    sides = [VECTORS[port.out].x * far.pin.direction.x for port, far in ends if not far.piece.is_connector]
    return max(sum(sides), 0)


def moves(block: Canvas, cluster: Drawn, sides: list[int]) -> Iterator[Move]:
    """Slide the cluster in from each side, level with each of the ports that it could be wired to."""
    links = _links(block, cluster.canvas)
    fixed, moving = np.array(block.boxes), np.array(cluster.canvas.boxes)
    bounds, own = block.bounds, cluster.canvas.bounds
    others = block.waiting - {link.strand for link in links}
    unserved = [port for port in block.open.values() if port.terminal.strand in others]
    turning = sum(link.out == link.other_out for link in links)
    drawback = _BACKWARDS * cluster.facing_away + 40 * len(cluster.left_over) + 10 * turning
    signal, onward = _signal_path(block, cluster.canvas, links)
    # A crystal belongs at its pins, even if their neighbours then need labels.
    hindrance = 10 if cluster.head.is_crystal else 50
    for side in sides if links else ():
        # The axis along which it slides, and the other one.
        a, b = (0, 1) if is_level(side) else (1, 0)
        likely = [
            link
            for link in links
            if not (is_level(side) and link.goes_round(link.spot - link.other_spot + side * _BEHIND))
        ]
        if is_level(side) and _is_thicket(likely, [link for link in links if link not in likely]):
            continue
        apart = [coordinates(link.spot - link.other_spot) for link in likely]
        facing = [gap for link, gap in zip(likely, apart, strict=True) if link.out == side]
        if not facing and len(links) > _FEW:
            continue
        usual = [gap for gap, _ in Counter(gap[b] for gap in apart).most_common(_ALIGNMENTS)]
        middle = sorted(gap[b] for gap in apart)[len(apart) // 2]
        exits = [(coordinates(one.spot), weight(one.terminal.strand)) for one in unserved if one.out == side]
        sense = 1 if side > 0 else -1
        across = [link for link in likely if link.out == side == -link.other_out and is_level(side)]
        shores = (
            Shore(fixed, sense, [one.spot for one in across]),
            Shore(moving, -sense, [one.other_spot for one in across]),
        )
        is_named = all(link.strand.net.named for link in across)
        for shift in dict.fromkeys([*usual, middle, *(middle + nudge for nudge in _NUDGES)]):
            near = fixed[(fixed[:, b] < own[b + 2] + shift + 3) & (own[b] + shift - 3 < fixed[:, b + 2])]
            meet = (near[:, None, b] < moving[:, b + 2] + shift + 3) & (
                moving[:, b] + shift - 3 < near[:, None, b + 2]
            )
            overlaps = (
                near[:, None, a + 2] - moving[:, a] if side > 0 else moving[:, a + 2] - near[:, None, a]
            )
            channel = plan_channel([link.span(spot_at(0, shift)) for link in across])
            if channel.crossings > max(_SCRAMBLE, _CROSSINGS_EACH * len(across)) and is_named:
                continue
            strays = (
                gap
                for link, gap in zip(likely, apart, strict=True)
                if link.out == side and link not in across
            )
            # Each wire that jogs needs a track of its own, between the ports and between all else.
            room = 8 + _TRACK * (channel.width + min(sum(gap[b] != shift for gap in strays), 24))
            needs = [sense * gap[a] + _TRACK * (len(facing) > 2) for gap in facing]
            needs += clearance(*shores, shift)
            if not (needs := needs + ([int(overlaps[meet].max())] if meet.any() else [])):
                continue
            slide = sense * (max(needs) + room + max(needs) % 2)
            offset = spot_at(slide, shift) if a == 0 else spot_at(shift, slide)
            placed = moved(own, offset)
            whole = union([bounds, placed])
            if whole.width > max(_WIDEST, bounds.width) or whole.height > max(_TALLEST, bounds.height):
                continue
            labelled = [link for link in links if link.goes_round(offset)]
            wired = [link for link in links if link not in labelled]
            if labelled and wired != likely and _is_thicket(wired, labelled):
                continue
            wiring = float(_KNOT * channel.knots + CROSSING * channel.crossings)
            for link in wired:
                cost = estimate(link.spot, link.out, link.other_spot + offset, -link.other_out)
                # A wire that turns back nests with its fellows, and one that faces away goes round a symbol.
                cost += (12 + 3 * turning) * (link.out == link.other_out)
                cost += (own[b + 2] - own[b] + 60) // 3 * (link.other_out == side) + 60 * (link.out == -side)
                cost += _AGAINST_THE_CURRENT * link.turns_back(offset)
                wiring += weight(link.strand) * min(cost, UNWIRED)
            for link, is_shut in zip(across, shut(*shores, shift), strict=True):
                wiring += is_shut * (UNWIRED / 2 if link.strand.net.named else _KNOT)
            near_edge = placed[a if side > 0 else a + 2]
            in_front = (
                worth
                for at, worth in exits
                if placed[b] <= at[b] <= placed[b + 2] and abs(near_edge - at[a]) < _WAY_OUT
            )
            penalty = (
                drawback + hindrance * sum(in_front) + UNWIRED * sum(weight(link.strand) for link in labelled)
            )
            penalty += 0.05 * (whole.width - bounds.width + 2 * (whole.height - bounds.height))
            if signal:
                length = estimate(signal.spot, signal.out, signal.other_spot + offset, -signal.other_out)
                penalty += length + _UPSTREAM * (side != onward)
            penalty += 6 * sum(is_level(link.out) != is_level(side) for link in links)
            yield Move(wiring, penalty, side, offset, wired, labelled, cluster, channel)
