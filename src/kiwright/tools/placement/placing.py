"""Placing footprints, judging a placement, and tidying references."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from kiwright.base.jsonio import Json
from kiwright.base.units import mm, tidy
from kiwright.design.remembered import remembered
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint
from kiwright.runtime.arguments import Args, At, Length, Names, Size, about
from kiwright.runtime.context import Editor, Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing
from kiwright.runtime.tiers import Category, Tier

if TYPE_CHECKING:
    from kiwright.design.placer.place import Placed


class PlacementRule(Args):
    ref: Names
    x: Length | None = None
    y: Length | None = None
    angle: float | None = None
    side: Literal["front", "back", "any"] | None = None
    edge: Literal["left", "right", "top", "bottom"] | None = None
    near: Annotated[str | None, about("REF or REF.PIN")] = None
    within: Size | None = None
    region: Annotated[Annotated[list[At], Field(min_length=2, max_length=2)] | None, about("Two corners")] = (
        None
    )
    group: Annotated[str | None, about("Any name")] = None
    align: Literal["row", "column"] | None = None
    pitch: Size | None = None
    apart: Names | None = None
    distance: Size | None = None
    locked: bool | None = None


Constraints = Annotated[list[PlacementRule], Field(max_length=2000)]
Seed = Annotated[int, Field(ge=0, le=1_000_000)]


def _place(
    ctx: Reader, draft: Draft, rules: Constraints | None, refs: Names | None, seed: int, tidies: bool
) -> "Placed":
    from kiwright.design.placer.constraints import Constraint
    from kiwright.design.placer.place import place

    constraints = [Constraint(**dict(rule)) for rule in rules or ()]
    return place(draft, constraints, refs, seed=seed, tidy=tidies, progress=ctx.progress)


@tool(
    tier=Tier.WRITE,
    categories={Category.PCB_EDIT},
    keywords="autoplace, placement, arrange, lay out, put parts, decoupling capacitor, beside, close to, "
    "next to, within, connector, unplaced, keep away, initial",
)
def pcb_place(
    ctx: Editor,
    constraints: Constraints | None = None,
    refs: Names | None = None,
    seed: Seed = 0,
    tidy_references: bool = True,
) -> Json:
    """Place footprints automatically, by relation: at an edge, near a pin, in a region, in line or apart.

    Moves the parts that constraints name, and refs ("*" for all; default: those still off the board).
    Untold, connectors face out at an edge and decoupling sits at its pin. within goes with near (between
    pad centres) or group, pitch with align, distance with apart. Another seed gives another layout.
    """
    from kiwright.design.placer.score import Score

    placed = _place(ctx, ctx.draft, constraints, refs, seed, tidy_references)
    return {"placed": len(placed.footprints), **Score(ctx.draft).of_the_board(), **placed.notes}


@tool(
    tier=Tier.READ,
    categories={Category.PCB_READ},
    keywords="dry run, try, autoplace, arrange, suggest, propose, would look, before",
)
def preview_placement(
    ctx: Reader, constraints: Constraints | None = None, refs: Names | None = None, seed: Seed = 0
) -> Listing[Json]:
    """Where pcb_place would put each part, given the same arguments. Changes nothing."""
    from kiwright.design.placer.score import Score

    def preview() -> tuple[list[Json], Json]:
        draft = Draft(ctx.design.frozen(), "preview")
        placed = _place(ctx, draft, constraints, refs, seed, False)
        return [*map(_pose_row, placed.footprints)], Score(draft).of_the_board() | placed.notes

    rows, notes = remembered(ctx.design, ("placement", constraints, refs, seed), preview)
    return Listing(rows, extra=notes)


def _pose_row(footprint: Footprint) -> Json:
    (x, y), angle = footprint.pose
    return {"ref": footprint.ref, "x": mm(x), "y": mm(y), "angle": tidy(angle), "side": footprint.side}


@tool(
    tier=Tier.READ,
    categories={Category.PCB_READ},
    keywords="quality, good, rate, evaluate, grade, density, assess, decent, parts placed well",
)
def pcb_score_placement(ctx: Reader) -> Json:
    """Judge a placement: airwire length and crossings, overlaps, edge faults and distant decoupling."""
    from kiwright.design.placer.score import Score

    return remembered(ctx.design, "score", lambda: Score(ctx.design).in_full())


@tool(
    tier=Tier.WRITE,
    categories={Category.PCB_EDIT},
    keywords="designators, labels, text, overlap, fix, legible, readable, mess, arrange, covering",
)
def pcb_tidy_silkscreen(
    ctx: Editor, refs: Names | None = None, hide_if_no_room: bool = False, show_hidden: bool = False
) -> Json:
    """Move silkscreen references off pads, parts, the edge and each other, shrinking them if need be.

    Those that are clear stay.
    """
    from kiwright.design.placer.constraints import Request
    from kiwright.design.placer.silkscreen import tidy_references

    request = Request(ctx.draft, [], None)
    chosen = [
        request.footprints[part] for part in request.find(refs or ["*"]) if part not in request.unplaced
    ]
    return tidy_references(ctx.draft, chosen, keep_clear=True, hide=hide_if_no_room, reveal=show_hidden)
