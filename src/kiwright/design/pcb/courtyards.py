"""Whose courtyards overlap. Every move asks, so distant parts stay unparsed and shapely waits for a hit."""

from collections.abc import Iterable

from kiwright.base.jsonio import Json, present
from kiwright.design.pcb.rough import courtyard_box
from kiwright.design.pcb.selection import box_around
from kiwright.model.board import Board
from kiwright.model.footprint import Footprint
from kiwright.model.items import Item

_MOST_NAMED = 10
# Courtyards that only touch do not overlap.
_SLACK = 1000


def overlaps(board: Board, moved: Iterable[Item]) -> Json:
    """The pairs whose courtyards now overlap."""
    parts = [Footprint(one.node) for one in moved if one.node.head == "footprint"]
    if not parts:
        return {}
    reach, ours = box_around(parts), {one.node for one in parts}
    near = [
        one
        for one in board.footprints
        if one.node in ours or not (courtyard_box(one).gap(reach) or one.box.gap(reach))
    ]
    pairs = [
        f"{one.ref} {other.ref}"
        for layer in ("F.CrtYd", "B.CrtYd")
        for one, other in _meeting(near, layer)
        if ours & {one.node, other.node}
    ]
    return present(overlapping=pairs[:_MOST_NAMED], more_overlapping=len(pairs[_MOST_NAMED:]) or None)


def _meeting(footprints: list[Footprint], layer: str) -> list[tuple[Footprint, Footprint]]:
    drawn = [(one, runs) for one in footprints if len(footprints) > 1 and (runs := one.drawn_on(layer))]
    if len(drawn) < 2:
        return []
    import shapely

    from kiwright.design.pcb.outline import enclosed, join_runs

    areas = [enclosed(join_runs(runs).closed).buffer(-_SLACK) for _, runs in drawn]
    hits = shapely.STRtree(areas).query(areas, "intersects").T.tolist()
    return [(drawn[a][0], drawn[b][0]) for a, b in hits if a < b]
