"""Growing blocks: which family comes next, and which are left to labels."""

from collections.abc import Iterator

from kiwright.design.layout.branches import add_branch, draw_family
from kiwright.design.layout.canvas import Canvas
from kiwright.design.layout.circuit import Piece, Strand
from kiwright.design.layout.columns import column_of, feeding_ports
from kiwright.design.layout.families import Family, families
from kiwright.design.layout.habits import head_looks
from kiwright.design.layout.joining import best_joining
from kiwright.design.layout.marks import settle
from kiwright.design.layout.moves import facing_away, weight

_SHORT = 3


def blocks(waiting: list[Family]) -> Iterator[Canvas]:
    """Each is as many families as tidy wires can join."""
    while waiting:
        first = max(waiting, key=_importance)
        block, _, left_over, _ = draw_family(first, min(head_looks(first), key=facing_away))
        waiting = [one for one in waiting if one is not first] + families(left_over)
        refused: set[Family] = set()
        while family := _closest(block, candidates := [one for one in waiting if one not in refused]):
            column = column_of(block, family, candidates)
            # What is tied more closely to a family that stays out, stays out with it.
            ties = max((_strength(family.strands & one.strands) for one in refused), default=0)
            if _strength(family.strands & block.waiting) >= ties and (grown := _grown(block, family, column)):
                block, joined, left_over = grown
                waiting = [one for one in waiting if one not in joined] + families(left_over)
            else:
                refused.update(column)
                _name_all(
                    block, but={strand for one in waiting if one not in refused for strand in one.strands}
                )
        _name_all(block, but=set())
        yield block


def _grown(
    block: Canvas, family: Family, column: list[Family]
) -> tuple[Canvas, list[Family], list[Piece]] | None:
    """The block with more families, those families, and the parts of theirs that found no room."""
    ports = feeding_ports(block, family)
    is_lone_branch = column == [family] and ports and family.is_optional(block.waiting)
    if is_lone_branch and (grown := add_branch(block, family, ports[0])):
        return grown, column, []
    # A column that cannot be wired is joined by labels, unless it is short and its nets have no names.
    has_names = any(strand.net.named for one in column for strand in one.strands & block.waiting)
    for joining in [column, [family]] if 1 < len(column) <= _SHORT and not has_names else [column]:
        if found := best_joining(block, joining):
            return found[0], joining, found[1].left_over
    return None


def _name_all(block: Canvas, but: set[Strand]) -> None:
    for strand in [one for one in block.ports if one in block.waiting and one not in but]:
        settle(block, strand)


def _importance(family: Family) -> tuple[bool, float]:
    """A chip, unless all are much smaller than a connector, or are gates and amplifiers that it feeds."""
    head = family.head
    signals = sum(not one.net.pole for one in head.terminals)
    return head.is_hub, 1.3 + signals / 100 if head.is_stage else signals / (2.5 if head.is_connector else 1)


def _closest(block: Canvas, candidates: list[Family]) -> Family | None:
    def shared(family: Family) -> float:
        linked = family.strands & block.waiting
        if family.is_branch and linked:
            # What can do without a wire takes the room that is left.
            return 0.1 if family.is_optional(block.waiting) else 25
        return _strength(linked) * (50 if family.head.is_crystal else 1)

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


def _strength(strands: set[Strand]) -> float:
    return sum(sorted(map(weight, strands)))
