"""Families that are drawn as one column: copies of a circuit, and what had no room at a chip's pins."""

from statistics import median_low

from kiwright.design.layout.canvas import Canvas, Port
from kiwright.design.layout.circuit import Piece
from kiwright.design.layout.cluster import Drawn
from kiwright.design.layout.families import Family, is_pair
from kiwright.design.layout.grid import EAST, coordinates, is_level, spot_at
from kiwright.design.layout.paths import Limits
from kiwright.design.layout.routing import connect
from kiwright.geometry.plane import Box

# In cells, between neighbours.
_GAP = 6
# In cells: branches on pins further apart than this have nothing to do with each other.
_APART = 24
_MOST_PINS, _TALLEST = 8, 480
_AMONG_THEMSELVES = Limits(cost=50, bends=2)


def feeding_ports(block: Canvas, family: Family) -> list[Port]:
    """Those of the block from which the family's own signals come, if they are all on one side of a piece."""
    strands = dict.fromkeys(one for piece in family.pieces for one in piece.strands if one in block.waiting)
    ports = [block.ports[one][0] for one in [*filter(is_pair, strands)] or strands]
    is_one_side = len({(port.terminal.piece, port.out) for port in ports}) == 1 and is_level(ports[0].out)
    return ports if is_one_side else []


def column_of(block: Canvas, family: Family, candidates: list[Family]) -> list[Family]:
    """The family and those that stand with it, from the top down.

    They are fed from the same side of the same piece, and are its like or else on pins next to a branch's.
    """
    own = feeding_ports(block, family)
    feeds = {
        one: ports
        for one in candidates
        if own and not (one.head.is_crystal or one.head.is_control or one.head.tips > _MOST_PINS)
        if (ports := feeding_ports(block, one))
        and (ports[0].terminal.piece, ports[0].out) == (own[0].terminal.piece, own[0].out)
    }
    rows = {one: [coordinates(port.spot)[1] for port in ports] for one, ports in feeds.items()}
    nameless = {
        one for one in feeds if one.is_branch and not all(port.terminal.net.named for port in feeds[one])
    }

    def belong_together(one: Family, other: Family) -> bool:
        if not (one.is_branch or other.is_branch):
            return _kind(one.head) == _kind(other.head)
        is_near = min(abs(a - b) for a in rows[one] for b in rows[other]) <= _APART
        # Unlike parts make way for a branch only if that has no name to be joined by.
        is_bound = one in nameless or other in nameless
        is_plain = not (one.head.is_connector or other.head.is_connector)
        return is_near and is_plain and (is_bound or one.pattern == other.pattern)

    column = [family]
    for member in column if family in rows else ():
        column += [one for one in rows if one not in column and belong_together(member, one)]
    return sorted(column, key=lambda one: median_low(rows.get(one, [0])))


def _kind(head: Piece) -> tuple[str, Box]:
    return head.prefix, head.body


def stacked(block: Canvas, drawn: list[Drawn], out: int) -> Drawn | None:
    """One above the other, each as nearly level with its pins as the others allow. None if too tall."""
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
        # Like heads stand in line, with the nearest of their parts at the column's edge.
        alike = [other.canvas.bounds for other in drawn if _kind(other.head) == _kind(one.head)]
        edge = min(box.left for box in alike) if out == EAST else max(box.right for box in alike)
        column.absorb(one.canvas, spot_at(-edge // 2 * 2, place + top))
    for strand in (one for one in column.ports if one in column.waiting):
        connect(column, strand, _AMONG_THEMSELVES)
    return Drawn(
        column, drawn[0].head, [piece for one in drawn for piece in one.left_over], drawn[0].facing_away
    )


def _level_at(block: Canvas, canvas: Canvas) -> int:
    """The move down the page that makes its wires from the block straightest."""
    strands = [one for one in canvas.ports if one in block.waiting and one in canvas.waiting]
    ends = ((block.ports[one][0], canvas.ports[one][0]) for one in [*filter(is_pair, strands)] or strands)
    return median_low([coordinates(port.spot - own.spot)[1] for port, own in ends] or [0])
