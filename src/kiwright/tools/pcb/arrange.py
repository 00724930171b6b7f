"""Moving, copying and deleting what is on the board."""

from typing import Annotated, Literal

from pydantic import Field

from kiwright.base.errors import InvalidArgument
from kiwright.base.jsonio import Json, present
from kiwright.design.pcb.courtyards import overlaps
from kiwright.design.pcb.delete import delete_items
from kiwright.design.pcb.selection import items_named, refuse_any_locked, with_members
from kiwright.design.pcb.transform import move_footprint, refuse_locked
from kiwright.geometry.plane import ORIGIN, Point, Pose
from kiwright.model.footprint import Side
from kiwright.model.items import Item
from kiwright.runtime.arguments import At, Length, about
from kiwright.runtime.context import Editor
from kiwright.runtime.registry import tool
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.pcb.arguments import Ids, any_of


@tool(
    tier=Tier.WRITE,
    categories={Category.PCB_EDIT},
    keywords="rotate part, position, move part, place at coordinates, bottom side, back, other side, "
    "degrees, orientation, keep connected",
    interim=("overlapping", "more_overlapping"),
)
def pcb_move_footprint(
    ctx: Editor,
    ref: str,
    x: Length | None = None,
    y: Length | None = None,
    angle: float | None = None,
    side: Side | None = None,
    drag_tracks: bool = False,
    override_lock: bool = False,
) -> Json:
    """Move, turn or flip one footprint. What is left out stays. Its tracks follow only with `drag_tracks`."""
    any_of(x=x, y=y, angle=angle, side=side)
    footprint = ctx.board.footprint(ref)
    refuse_locked(footprint, footprint.ref, override_lock)
    at, turned = footprint.pose
    place = Point(at.x if x is None else x, at.y if y is None else y)
    pose = Pose(place, turned if angle is None else angle)
    if not drag_tracks:
        move_footprint(footprint, pose, side)
        return overlaps(ctx.board, [footprint])
    if side not in (None, footprint.side):
        raise InvalidArgument("Tracks cannot follow a flip.", "Leave drag_tracks out, then run pcb_route.")
    from kiwright.design.copper.drag import drag_footprint

    return drag_footprint(ctx.draft, footprint, pose, override_lock) | overlaps(ctx.board, [footprint])


def _chosen(ctx: Editor, ids: list[str], override_lock: bool) -> list[Item]:
    items = with_members(ctx.board, items_named(ctx.board, ids))
    refuse_any_locked(items, override_lock)
    return items


@tool(
    tier=Tier.WRITE,
    categories={Category.PCB_EDIT},
    keywords="nudge, offset, relative, rotate block, several parts, selection, left right up down, "
    "everything, section, whole, via",
)
def pcb_move_items(
    ctx: Editor,
    ids: Ids,
    by: Annotated[At | None, about("[dx, dy]")] = None,
    turn: Annotated[float | None, about("Degrees anticlockwise")] = None,
    around: Annotated[At | None, about("Default: their middle")] = None,
    override_lock: bool = False,
) -> Json:
    """Shift or turn footprints, copper, text or groups together, from where they are."""
    from kiwright.design.pcb.arrange import move_items
    from kiwright.design.pcb.checks import check_copper

    any_of(by=by, turn=turn)
    moved = move_items(_chosen(ctx, ids, override_lock), by or ORIGIN, turn or 0, around)
    return check_copper(ctx.draft, moved) | overlaps(ctx.board, moved)


@tool(
    tier=Tier.WRITE,
    categories={Category.PCB_EDIT},
    keywords="mirror, bottom, back, underside, several parts, selection",
)
def pcb_flip_items(
    ctx: Editor,
    ids: Ids,
    direction: Literal["left_right", "top_bottom"] = "left_right",
    override_lock: bool = False,
) -> Json:
    """Flip footprints, copper, text or groups to the other side, as one block."""
    from kiwright.design.pcb.arrange import flip_items
    from kiwright.design.pcb.checks import check_copper

    flip_items(ctx.board, items := _chosen(ctx, ids, override_lock), direction)
    return check_copper(ctx.draft, items) | overlaps(ctx.board, items)


@tool(
    tier=Tier.WRITE,
    categories={Category.PCB_EDIT},
    keywords="paste, repeat, array, via, track, step and repeat, times, more",
)
def pcb_duplicate_items(
    ctx: Editor,
    ids: Ids,
    by: Annotated[At, about("[dx, dy] from each copy to the next")],
    count: Annotated[int, Field(ge=1, le=500)] = 1,
) -> Json:
    """Copy footprints, copper, text or groups. Copied footprints get new references and have no symbol."""
    from kiwright.design.pcb.arrange import copy_items
    from kiwright.design.pcb.checks import check_copper

    made = copy_items(ctx.draft, _chosen(ctx, ids, True), by, count)
    ids = [one.id for one in made if one.node.head != "footprint"]
    return present(ids=ids[:20]) | check_copper(ctx.draft, made) | overlaps(ctx.board, made)


@tool(
    tier=Tier.WRITE,
    categories={Category.PCB_EDIT},
    keywords="part, text, segment, keep-out, drawing, logo, dimension, mounting hole, by id",
)
def pcb_delete_items(ctx: Editor, ids: Ids, override_lock: bool = False) -> None:
    """Delete tracks, vias, zones, footprints, graphics or whole groups. For a net's tracks: pcb_rip_up."""
    delete_items(ctx.board, _chosen(ctx, ids, override_lock))
