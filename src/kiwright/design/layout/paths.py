"""The cheapest ways from a strand's wires to a place for a part or a label."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.circuit import Strand
from kiwright.design.layout.grid import ROW, SIDEWAYS, STEPS

# In steps of wire. A jog of one step, or a bend right at a pin, is abrupt: it looks like a slip.
BEND, ABRUPT, OVER_A_WIRE = 4, 6, 5
# A bend at the very tip of a small part's pin.
AT_THE_TIP = 9
BESIDE_WIRE, BESIDE_SYMBOL = 1.5, 0.25
# Of a search: counted, not timed, so that the same circuit always gives the same drawing.
_EFFORT = 1400
_ONWARD = {step: (step, *SIDEWAYS[step]) for step in STEPS}


class Way(NamedTuple):
    cost: float
    spot: int
    # The last step, or the way out of the port or 0 at the start.
    step: int
    bends: int = 0
    length: int = 0
    before: "Way | None" = None

    @property
    def path(self) -> list[int]:
        spots, way = [self.spot], self
        while way.before:
            way = way.before
            spots.append(way.spot)
        return spots[::-1]


class Limits(NamedTuple):
    cost: float
    bends: int
    crossing: int = OVER_A_WIRE


def spread(canvas: Canvas, strand: Strand, origins: list[Way], limits: Limits) -> Iterator[Way]:
    """Ways in order of cost."""
    blocked, claimed, lanes, waiting = canvas.blocked, canvas.claimed, canvas.lanes, canvas.waiting
    level, upright, straight = canvas.level, canvas.upright, canvas.straight
    most_cost, most_bends, crossing = limits
    heap = [(way.cost, -index, way) for index, way in enumerate(origins)]
    heapq.heapify(heap)
    done: set[tuple[int, int]] = set()
    count = len(heap)
    while heap and len(done) < _EFFORT:
        way = heapq.heappop(heap)[2]
        cost, spot, last, bends, length, before = way
        if (spot, last) in done:
            continue
        done.add((spot, last))
        yield way
        is_free = length and spot not in level and spot not in upright and spot not in straight
        for step in STEPS if not last else _ONWARD[last] if is_free and bends < most_bends else (last,):
            onto, (along, across) = spot + step, (level, upright) if -ROW < step < ROW else (upright, level)
            if (
                onto in blocked
                or onto in along
                or claimed.get(onto, strand) is not strand
                or across.get(onto) is strand
                or (onto, step) in done
            ):
                continue
            turns = step != last and last != 0
            price = cost + 1 + crossing * (onto in across)
            if not length:
                price += canvas.crowding(strand, spot)
            if turns:
                price += BEND + ABRUPT * bool(length == 1 or (before and before.step != last))
            for side in SIDEWAYS[step]:
                if along.get(onto + side, strand) is not strand:
                    price += BESIDE_WIRE
                elif onto + side in blocked and onto not in claimed:
                    price += BESIDE_SYMBOL
            if (lane := lanes.get(onto)) and lane.strand is not strand and lane.strand in waiting:
                price += lane.cost
            if price <= most_cost:
                count += 1
                heapq.heappush(heap, (price, -count, Way(price, onto, step, bends + turns, length + 1, way)))
