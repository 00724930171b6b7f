"""Putting a family, or a column of them, beside a block and wiring the two together."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

from kiwright.design.layout.branches import draw_branch, draw_family
from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.channel import draw_channel
from kiwright.design.layout.circuit import Piece
from kiwright.design.layout.cluster import Drawn
from kiwright.design.layout.columns import feeding_ports, stacked
from kiwright.design.layout.families import Family, is_pair
from kiwright.design.layout.grid import (
    EAST,
    NORTH,
    SOUTH,
    WEST,
    coordinates,
    distance,
    fewest_bends,
    is_level,
)
from kiwright.design.layout.habits import head_looks
from kiwright.design.layout.looks import Look
from kiwright.design.layout.marks import settle
from kiwright.design.layout.moves import CROSSING, UNWIRED, Link, Move, moves, weight
from kiwright.design.layout.paths import Limits
from kiwright.design.layout.routing import connect

_TWO_PINS = Limits(cost=190, bends=4)
_TWO_ENDS = Limits(cost=100, bends=4)
_MORE_PINS = Limits(cost=55, bends=2)
# A wire in a bundle may be longer by this for each of its fellows.
_IN_COMPANY, _DETOUR, _DETOUR_ALONE = 9, 70, 42
# What each crossing costs a named wire from a chip to a connector, if it has little company.
_ACROSS_A_BUS = 10
# What speaks against a mirrored chip, and what a short wire costs.
_MIRRORED, _SHORT = 60, 30
# Small parts whose wire would cost more stand apart, and are joined by name.
_NEARBY = 110
# The most that a named wire may cost, unless it is ruled or has company.
_ALONE = 95
# A bundle of this many wires gets fewer trials.
_WIDE = 12
_TRIALS, _COMPARED = 4, 64


def _drawings(block: Canvas, column: list[Family]) -> Iterator[tuple[Callable[[], Drawn | None], int]]:
    """The ways in which they could be drawn, each with what speaks against it."""
    feeds = {one: feeding_ports(block, one) for one in column}
    looks = {
        one: head_looks(one, _runs_upwards(block, one.head))
        for one in column
        if not (one.is_branch and feeds[one])
    }

    def draw(index: int) -> Drawn | None:
        drawn = [
            draw_family(one, looks[one][index % len(looks[one])]) if one in looks else draw_branch(one, ports)
            for one, ports in feeds.items()
        ]
        if not all(one.canvas.pieces for one in drawn):
            # No wire reaches a pin that is off the grid.
            return None
        return stacked(block, drawn, feeds[column[0]][0].out) if len(drawn) > 1 else drawn[0]

    first = next(iter(looks), column[0])
    # A chip or a transistor keeps its inputs on the left unless much is gained.
    reluctance = 0 if first.head.is_connector or first.head.is_crystal or first.head.is_control else _MIRRORED
    for index in _facing_the_block(block, looks[first]) if looks else [0]:
        yield partial(draw, index), reluctance * bool(index) * len(looks)


def best_joining(block: Canvas, column: list[Family]) -> tuple[Canvas, Drawn] | None:
    """The most promising places are tried out, wires and all."""
    found: list[Move] = []
    feeds = feeding_ports(block, column[0])
    sides = (
        [feeds[0].out] if feeds and (len(column) > 1 or column[0].is_branch) else [EAST, WEST, SOUTH, NORTH]
    )
    for draw, reluctance in _drawings(block, column):
        # Drawing takes time, and this one could not win.
        if any(move.cost < reluctance + _SHORT * len(move.links) for move in found):
            break
        if drawn := draw():
            found += [move._replace(penalty=move.penalty + reluctance) for move in moves(block, drawn, sides)]
    shortlist: list[Move] = []
    for move in sorted(found, key=lambda move: move.cost):
        alike = (one for one in shortlist if one.side == move.side and one.cluster is move.cluster)
        trials = _TRIALS * (1 + move.cluster.head.is_crystal) if len(move.links) < _WIDE else _TRIALS // 2
        if len(shortlist) < trials and all(distance(one.offset, move.offset) > 16 for one in alike):
            shortlist.append(move)
    best: tuple[float, Canvas, Move] | None = None
    for move in shortlist:
        if best and best[0] <= (1 if column[0].head.is_crystal else 1.25) * move.cost:
            break
        worth = UNWIRED * (sum(weight(link.strand) for link in move.links) - 0.2)
        if all(one.is_optional(block.waiting) for one in column):
            worth = min(_NEARBY * (len(move.links) - 0.55) - move.penalty, UNWIRED + move.wiring / 2)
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


def _facing_the_block(block: Canvas, looks: list[Look]) -> list[int]:
    """Their indices, without any in which far fewer pins face the pins that they lead to."""

    def facing(look: Look) -> int:
        linked = (port for port in look.ports if port.terminal.strand in block.waiting)
        return sum(block.ports[port.terminal.strand][0].out == -port.out for port in linked)

    most = max(map(facing, looks))
    return [index for index, look in enumerate(looks) if most < 3 or facing(look) > 0.3 * most]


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


def _limits(link: Link, move: Move) -> Limits:
    strand = link.strand
    if any(one.piece.is_crystal for one in strand.terminals):
        return _TWO_ENDS if strand.net.named else _TWO_PINS
    if len(strand.terminals) == 2:
        company = sum(len(one.strand.terminals) == 2 for one in move.links) - 1
        limits = _TWO_PINS._replace(cost=_TWO_PINS.cost + _IN_COMPANY * company)
    else:
        limits = _TWO_ENDS if is_pair(strand) or not strand.net.named else _MORE_PINS
    if not strand.net.named:
        return limits
    # Its name reads better than a wire that goes a long way round, above all one that goes alone.
    fellows = sum(
        (one.out, one.other_out) == (link.out, link.other_out) and one is not link for one in move.links
    )
    direct = distance(link.spot, link.other_spot + move.offset)
    most = direct + (_DETOUR + _IN_COMPANY * fellows if fellows else _DETOUR_ALONE)
    is_stray = fellows < 2 and link.on_chips[0] and move.cluster.head.is_connector
    crossing = _ACROSS_A_BUS if is_stray else limits.crossing
    return Limits(
        min(limits.cost, most, _ALONE + _IN_COMPANY * fellows),
        2 if any(link.on_chips) else limits.bends,
        crossing,
    )


def _join(block: Canvas, move: Move, budget: float) -> float | None:
    """What the wires cost; None as soon as that passes the budget."""
    block.absorb(move.cluster.canvas, move.offset)
    block.bundle = {link.strand for link in move.links}
    for strand in (link.strand for link in move.labelled):
        if len(block.ports[strand]) == len(strand.terminals):
            settle(block, strand)

    def urgency(link: Link) -> tuple[int, ...]:
        """Of wires that jog the same way, the one on that side turns first."""
        end = link.other_spot + move.offset
        (x, y), (along, aside) = coordinates(link.spot), coordinates(end - link.spot)
        place, jog = (y, aside) if is_level(link.out) else (x, along)
        bends = fewest_bends(end - link.spot, link.out, -link.other_out)
        return not is_pair(link.strand), bends, jog > 0, -place if jog > 0 else place

    missed = 0.0
    # A few wires of a bus among labels read worse than labels alone.
    most_missed = 0.6 * sum(weight(link.strand) for link in move.links)
    most_missed *= not move.cluster.head.is_crystal
    parts = {link.strand: len(block.components(link.strand)) for link in move.links}
    ruled = draw_channel(block, [link.span(move.offset) for link in move.links], move.channel, move.side)
    total = float(CROSSING * move.channel.crossings)
    for link in sorted(move.links, key=urgency):
        strand = link.strand
        before = parts[strand]
        # Once it is in one piece, a net needs room for one name at most.
        rooms = block.release(strand) if before == 2 else []
        if strand.net.named or len(block.ports[strand]) < len(strand.net.terminals):
            for room in [one for one in rooms if one.shape.cells][:1]:
                block.keep(strand, room)
                rooms.remove(room)
        cost = ruled.get(strand, 0) + connect(block, strand, _limits(link, move))
        if len(block.components(strand)) == before:
            cost, missed = UNWIRED, missed + weight(strand)
            for room in rooms:
                block.keep(strand, room)
        total += weight(strand) * min(cost, UNWIRED)
        if total > budget or missed > most_missed:
            return None
    block.bundle = set()
    return total
