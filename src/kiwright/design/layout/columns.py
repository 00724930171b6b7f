"""Families that are drawn as one column: copies of a circuit, and what had no room at a chip's pins."""

from statistics import median_low

from kiwright.design.layout.canvas import Canvas, Port
from kiwright.design.layout.circuit import Piece
from kiwright.design.layout.cluster import Drawn
from kiwright.design.layout.grid import coordinates, is_level, spot_at
from kiwright.design.layout.partition import Family, is_pair
from kiwright.design.layout.paths import Limits
from kiwright.design.layout.routing import connect

# In cells, between neighbours.
_GAP = 6
_MOST_PINS, _TALLEST = 8, 480
_AMONG_THEMSELVES = Limits(cost=50, bends=2)


def feeding_ports(block: Canvas, family: Family) -> list[Port]:
    """Those of the block from which the family's own signals come, if they are all on one side of a piece."""
    strands = dict.fromkeys(one for piece in family.pieces for one in piece.strands if one in block.waiting)
    ports = [block.ports[one][0] for one in [*filter(is_pair, strands)] or strands]
    is_one_side = len({(port.terminal.piece, port.out) for port in ports}) == 1 and is_level(ports[0].out)
    return ports if is_one_side else []


def column_of(block: Canvas, family: Family, candidates: list[Family]) -> list[Family]:
    """The family and its like that are fed from the same side of the same piece, from the top down."""

    def kind(one: Family) -> tuple[Piece, int, object] | None:
        ports, head = feeding_ports(block, one), one.head
        if not ports or head.is_crystal or head.is_control or head.tips > _MOST_PINS:
            return None
        return ports[0].terminal.piece, ports[0].out, one.is_branch or (head.prefix, head.body)

    if not (own := kind(family)):
        return [family]
    alike = [one for one in candidates if kind(one) == own]
    return sorted(alike, key=lambda one: median_low(port.spot for port in feeding_ports(block, one)))


def stacked(block: Canvas, drawn: list[Drawn]) -> Drawn | None:
    """One above the other, each as nearly level with its pins as the others allow. None if too tall."""
    if len(drawn) == 1:
        return drawn[0]
    # Runs that touch move together: each is its members' wishes for the top of the column.
    runs: list[list[int]] = []
    places, bottom = [], 0
    for one in drawn:
        bounds = one.canvas.bounds
        places.append(-((bounds.top - bottom) // 4) * 4)
        bottom = places[-1] + bounds.bottom + _GAP
        runs.append([_level_at(block, one.canvas) - places[-1]])
        while len(runs) > 1 and median_low(runs[-2]) > median_low(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    if bottom > _TALLEST:
        return None
    column, tops = Canvas(), [median_low(run) for run in runs for _ in run]
    for one, place, top in zip(drawn, places, tops, strict=True):
        column.absorb(one.canvas, spot_at(0, place + top))
    for strand in (one for one in column.ports if one in column.waiting):
        connect(column, strand, _AMONG_THEMSELVES)
    return Drawn(column, drawn[0].head, [piece for one in drawn for piece in one.left_over], drawn[0].facing_away)


def _level_at(block: Canvas, canvas: Canvas) -> int:
    """The move down the page that makes its wires from the block straightest."""
    strands = [one for one in canvas.ports if one in block.waiting and one in canvas.waiting]
    ends = ((block.ports[one][0], canvas.ports[one][0]) for one in [*filter(is_pair, strands)] or strands)
    return median_low([coordinates(port.spot - own.spot)[1] for port, own in ends] or [0])
