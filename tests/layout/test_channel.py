"""Ruled wires between two rows of pins."""

import random

from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.channel import Span, draw_channel, plan_channel
from kiwright.design.layout.circuit import Net, Strand
from kiwright.design.layout.grid import EAST, spot_at


def spans(starts, ends):
    rows = zip(starts, ends, strict=True)
    return [Span(Strand(Net("")), spot_at(0, 4 * start), spot_at(120, 4 * end)) for start, end in rows]


def test_wires_only_cross_and_those_in_order_do_not():
    for seed in range(100):
        chance, count = random.Random(seed), 2 + seed % 9
        starts, ends = (sorted(chance.sample(range(20), count)) for _ in range(2))
        if seed % 2:
            chance.shuffle(ends)
        wires, canvas = spans(starts, ends), Canvas()
        channel = plan_channel(wires)
        drawn = draw_channel(canvas, wires, channel, EAST)
        assert len(drawn) + channel.knots == count or count - channel.knots < 2, seed
        met = 0
        for one, other in ((a, b) for a in drawn for b in drawn if a is not b):
            for spot in canvas.links[one].keys() & canvas.links[other].keys():
                # Both run straight through, at right angles.
                own, others = canvas.links[one][spot], canvas.links[other][spot]
                assert sum(own) == sum(others) == 2 * spot and own.isdisjoint(others), seed
                met += 1
        assert seed % 2 or (met, channel.knots) == (0, 0), seed


def test_wires_that_swap_rows_are_left_to_the_router():
    assert plan_channel(spans([0, 1], [1, 0])).knots == 1
