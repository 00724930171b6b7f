"""The autorouter."""

from typing import Annotated

from pydantic import Field

from kiwright.base.jsonio import Json
from kiwright.design.remembered import remembered
from kiwright.model.draft import Draft
from kiwright.runtime.arguments import Names, Size, about
from kiwright.runtime.context import Editor, Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.tiers import Category, Tier

Pads = Annotated[Names, about("REF.PIN; join only these")]
Effort = Annotated[float, Field(gt=0, le=20, description="Scales the search budget")]


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="connect, tracks, airwires, wire up, finish, remaining, rest, complete, unrouted, everything, "
    "lay tracks, signals, reroute",
)
def pcb_route(
    ctx: Editor,
    nets: Names | None = None,
    pads: Pads | None = None,
    skip: Names | None = None,
    layers: Names | None = None,
    width: Size | None = None,
    neck_down: bool = True,
    rip_up: bool = False,
    effort: Effort = 1,
) -> Json:
    """Autoroute the whole board, some nets, or pad to pad. KiCad checks it; what stays open is explained.

    Existing copper stays unless `rip_up`. Tracks narrow only where they must, never below the rules.
    Supplies with no net class get wider tracks.
    """
    return _route(ctx, ctx.draft, nets, pads, skip, layers, width, neck_down, rip_up, effort)


@tool(
    tier=Tier.READ,
    categories={Category.ROUTING},
    keywords="dry run, autoroute, routable, can be routed, feasible, try, possible, completion, succeed, "
    "two layers",
)
def preview_route(
    ctx: Reader,
    nets: Names | None = None,
    pads: Pads | None = None,
    skip: Names | None = None,
    layers: Names | None = None,
    width: Size | None = None,
    neck_down: bool = True,
    rip_up: bool = False,
    effort: Effort = 1,
) -> Json:
    """What pcb_route would achieve, without changing the board."""
    draft = Draft(ctx.design.frozen(), "preview")
    asked = nets, pads, skip, layers, width, neck_down, rip_up, effort
    return remembered(ctx.design, ("route", ctx.kicad.version, asked), lambda: _route(ctx, draft, *asked))


def _route(
    ctx: Reader,
    draft: Draft,
    nets: list[str] | None,
    pads: list[str] | None,
    skip: list[str] | None,
    layers: list[str] | None,
    width: int | None,
    neck_down: bool,
    rip_up: bool,
    effort: float,
) -> Json:
    from kiwright.design.router import job, request

    board = draft.board
    asked = request.Request(
        request.chosen_nets(board, nets, pads, skip),
        request.chosen_pads(board, pads or []),
        request.chosen_layers(board, layers or []),
        width or 0,
        neck_down,
        effort,
    )
    if rip_up:
        named = request.chosen_nets(board, [name for name in nets or [] if name != "*"], None, None)
        job.rip_up(draft, asked, named or ())
    return job.route_board(ctx.kicad, draft, asked, ctx.progress)
