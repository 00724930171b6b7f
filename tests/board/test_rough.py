"""What is read from an item's bytes agrees with what parsing it gives."""

import pytest

from kiwright.design.copper.obstacles import obstacles_of
from kiwright.design.pcb.rough import copper_box
from kiwright.model.board import WIRING, Board, Track
from kiwright.model.items import Item
from kiwright.sexpr import parse
from support.designs import corpus

SLOW = [pytest.param(name, marks=pytest.mark.slow) for name in corpus() if name != "StickHub"]


@pytest.mark.parametrize("name", ["StickHub", *SLOW])
def test_rough_boxes_hold_every_obstacle(name):
    file = corpus()[name].with_suffix(".kicad_pcb")
    if not file.exists() or file.stat().st_size > 10e6:
        pytest.skip("no board of a size to check")
    board = Board(parse(file.read_bytes()))
    for held in board.node.children("footprint", *WIRING):
        box = copper_box(held)
        for one in obstacles_of(board, held, board.copper_layers) if box else ():
            left, top, right, bottom = one.shape.area(one.subject.clearance).bounds
            assert box.left <= left and box.top <= top and right <= box.right and bottom <= box.bottom, one
        if held.head == "segment":
            # A copy has no bytes to be read from.
            quick, parsed = (
                (one.start, one.end, one.width, one.layer, board.net_of(Item(one.node)))
                for one in (Track(held), Track(held.copy()))
            )
            assert quick == parsed
    assert name != "StickHub" or all(map(copper_box, board.node.children("segment", "via")))
