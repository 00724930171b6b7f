"""Handing the board to another router, and taking its routes back."""

from typing import Annotated

from pydantic import Field

from kiwright.base.jsonio import Json, present
from kiwright.runtime.arguments import about
from kiwright.runtime.context import Editor, Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.pcb.arguments import File, read_file


@tool(
    tier=Tier.EXPORT,
    categories={Category.ROUTING, Category.EXPORT},
    keywords="external autorouter, freerouting, topor, electra",
)
def export_specctra_dsn(ctx: Reader) -> Json:
    """Write the board as a Specctra DSN file for another router, with its rules and its copper protected."""
    from kiwright.design.copper.rules import Rules
    from kiwright.design.specctra.dsn import write_dsn
    from kiwright.runtime.outputs import deliver

    deliver(ctx, "specctra", {f"{ctx.project.name}.dsn": write_dsn(ctx.design)})
    return present(rules_left_out=Rules(ctx.design).unmodelled)


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="load, external autorouter, result, freerouting, back",
)
def pcb_import_specctra_session(
    ctx: Editor,
    file: File,
    replace: Annotated[bool, about("Remove the routed nets' other unlocked copper")] = False,
) -> Json:
    """Add the tracks and vias of a Specctra SES file. Copper that it does not mention stays."""
    from kiwright.design.specctra.session import import_session

    return import_session(ctx.draft, read_file(ctx, file), file, replace)


@tool(tier=Tier.WRITE, categories={Category.ROUTING}, keywords="external, java, autorouter")
def pcb_run_freerouting(ctx: Editor, passes: Annotated[int, Field(ge=1, le=999)] = 20) -> Json:
    """Route the open connections with the user's own Freerouting, keeping existing copper."""
    from kiwright.design.specctra.dsn import write_dsn
    from kiwright.design.specctra.freerouting import run_freerouting
    from kiwright.design.specctra.session import import_session

    settings = ctx.host.settings
    session = run_freerouting(settings.freerouting, write_dsn(ctx.draft), passes, settings.kicad_timeout)
    return import_session(ctx.draft, session, "Freerouting's session", replace=False)
