"""Parts that are routed, and stand as asked already. Moving one would only undo the routing."""

import numpy as np
import shapely

from kiwright.base.units import nm
from kiwright.design.placer.constraints import Request
from kiwright.design.placer.cost import EPSILON
from kiwright.design.placer.edges import OUTWARD
from kiwright.design.placer.encode import encode
from kiwright.design.placer.habits import role_of
from kiwright.design.placer.openings import find_opening
from kiwright.design.placer.problem import Problem
from kiwright.design.placer.search import misses
from kiwright.geometry.plane import Box
from kiwright.model.board import Board

# A part whose box comes this close to an edge is at it.
_AT_EDGE = nm(1.5)


def routed_parts(board: Board, request: Request) -> set[int]:
    """Those of the parts to move that have a track ending on a pad."""
    placed = set(request.moving) - request.unplaced
    ends = [end for track in board.tracks for end in (track.start, track.end)] if placed else []
    if not ends:
        return set()
    tree = shapely.STRtree(np.asarray(shapely.points(np.array(ends))))
    pads = ((part, pad) for part in placed for pad in request.footprints[part].pads if pad.net)
    return {part for part, pad in pads if len(tree.query(shapely.Polygon(pad.corners), "intersects"))}


def settled(as_it_is: Problem, routed: set[int]) -> set[int]:
    """`as_it_is` is the problem in which nothing moves."""
    request = as_it_is.request
    bonds = zip(as_it_is.bonds, misses(encode(as_it_is)), strict=True)
    broken = {bond.source for bond, miss in bonds if not bond.weight and miss > EPSILON}
    # A wish to be near, with no distance, is never done with.
    broken |= {n for n, one in enumerate(request.constraints) if (one.near or one.group) and not one.within}
    board = Box(*map(round, as_it_is.site.outline.bounds))
    return {
        part
        for part in routed
        if broken.isdisjoint(request.wishes[part].sources) and _has_its_wish(request, part, board)
    }


def _has_its_wish(request: Request, part: int, board: Box) -> bool:
    wish, footprint = request.wishes[part], request.footprints[part]
    own = {
        key: value
        for key in ("x", "y", "angle", "side")
        if (value := getattr(wish, key)) not in (None, "any")
    }
    if not request.stands_so(part, own):
        return False
    if wish.region and not all(map(wish.region.contains, footprint.box.corners)):
        return False
    if not wish.edge:
        return True
    way, opening = OUTWARD[wish.edge], find_opening(footprint, role_of(footprint))
    gap = (way.x + way.y) * (getattr(board, wish.edge) - getattr(footprint.box, wish.edge))
    return gap < _AT_EDGE and (not opening or opening.direction.turned(footprint.pose.angle) == way)
