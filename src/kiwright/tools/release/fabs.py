"""Fab presets, and a design as one fab sees it."""

from typing import Annotated

from pydantic import Field

from kiwright.base.errors import InvalidArgument
from kiwright.base.jsonio import Json, present
from kiwright.base.text import matcher
from kiwright.base.units import tidy
from kiwright.design.remembered import remembered
from kiwright.runtime.arguments import At, Names, Pattern, about
from kiwright.runtime.context import Context, Editor, Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.export.fabrication import FabName

_PRESETS = {Category.RULES}


@tool(
    tier=Tier.READ,
    categories=_PRESETS,
    keywords="manufacturers, supported, known, profiles, vendors, available",
)
def rules_list_fab_presets(ctx: Reader) -> Listing[Json]:
    """The fabs that have a preset, built in or the user's own."""
    from kiwright.runtime.release.presets import chosen_fab, load_fab, preset_files

    fabs = [load_fab(ctx.design, name) for name in sorted(preset_files(ctx.project))]
    rows = [
        {"name": fab.name, "title": fab.title, "date": str(fab.date)} | present(edited_in=list(fab.edited_in))
        for fab in fabs
    ]
    return Listing(rows, extra={"default": chosen_fab(ctx.design)})


@tool(
    tier=Tier.READ,
    categories=_PRESETS,
    keywords="capabilities, minimum track, smallest drill, via, jlcpcb, pcbway, oshpark, allow, specs, "
    "support, tolerances",
    project_optional=True,
)
def rules_show_fab_preset(ctx: Context, fab: FabName = None) -> Json:
    """A fab's limits by layer count, its file formats and its prices, with their source and date.

    Users override any of it in kiwright-fabs/NAME.yaml, in the project or the workspace.
    """
    from kiwright.runtime.release.presets import load_fab, load_workspace_fab

    if isinstance(ctx, Reader):
        preset = load_fab(ctx.design, fab)
    elif fab:
        preset = load_workspace_fab(ctx.host.settings.workspace, fab)
    else:
        raise InvalidArgument("No fab is named.", "Give `fab`, such as jlcpcb, or `project` for its own.")
    return preset.model_dump(mode="json", exclude_defaults=True)


@tool(
    tier=Tier.WRITE,
    categories=_PRESETS,
    keywords="set design rules, constraints, jlcpcb, pcbway, oshpark, load, use, configure, capabilities, "
    "target, match",
)
def rules_apply_fab_preset(
    ctx: Editor,
    fab: str,
    loosen: Annotated[bool, about("Also lower limits that are stricter than the fab's")] = False,
) -> Json:
    """Raise the board's limits and net classes to what a fab can make, and make it the project's fab."""
    from kiwright.design.release.fab_rules import apply_limits
    from kiwright.runtime.release.presets import load_fab

    preset = load_fab(ctx.design, fab)
    kept = apply_limits(ctx.draft, preset, loosen)
    return present(kept_stricter=kept) | {"limits_date": str(preset.date)}


@tool(
    tier=Tier.READ,
    categories={Category.RELEASE},
    keywords="dfm check, manufacturable, capabilities, jlcpcb, pcbway, oshpark, build, accept, reject, "
    "meet, produce, within",
)
def release_validate_fab(ctx: Reader, fab: FabName = None) -> Listing[Json]:
    """Whether a fab can make the board: KiCad measures it against that fab's limits, not the project's.

    Use it before ordering; no waiver changes it. review_dfm gives the same findings with fixes, to be waived.
    """
    from kiwright.design.release.fab_check import check_fab
    from kiwright.runtime.release.presets import load_fab

    preset = load_fab(ctx.design, fab)
    found = remembered(
        ctx.design, (preset, ctx.kicad.version), lambda: check_fab(ctx.kicad, ctx.design, preset)
    )
    verdict = "fail" if any(one["severity"] == "error" for one in found) else "pass"
    heading = {
        "verdict": verdict,
        "fab": preset.name,
        "limits_date": str(preset.date),
        "source": preset.source,
    }
    return Listing(found, extra=heading)


@tool(
    tier=Tier.READ,
    categories={Category.RELEASE},
    keywords="quote, how much, order, budget, fabrication, prototypes, pcba, made, pieces, batch",
)
def release_estimate_cost(
    ctx: Reader,
    fab: FabName = None,
    quantity: Annotated[int, Field(ge=1, le=1_000_000)] = 5,
    assembled: bool = False,
) -> Json:
    """A rough cost of bare or assembled boards, without components, from a dated price table."""
    from kiwright.design.release.cost import estimate_cost
    from kiwright.runtime.release.presets import load_fab

    return estimate_cost(ctx.design, load_fab(ctx.design, fab), quantity, assembled)


@tool(tier=Tier.READ, categories={Category.RELEASE}, keywords="orientation, offsets, jlcpcb, corrections")
def release_list_rotations(ctx: Reader, fab: FabName = None, ref: Pattern | None = None) -> Listing[Json]:
    """Each part's angle in a fab's placement list, with its correction and where that comes from."""
    from kiwright.design.release.assembly import Placement, plan_assembly
    from kiwright.runtime.release.presets import load_fab

    preset, fits = load_fab(ctx.design, fab), matcher(ref)
    placed = [one for one in plan_assembly(ctx.design, preset).placed if fits(one.part.ref)]
    # Those with a correction are the ones to look at.
    placed.sort(key=lambda one: not one.corrected_by)
    return Listing(
        placed, Placement.describe, {"fab": preset.name} | present(source=preset.assembly.corrections_source)
    )


@tool(
    tier=Tier.WRITE,
    categories={Category.RELEASE},
    keywords="orientation, wrong in preview, fix, offset, jlcpcb, rotated, correction, assembler, degrees",
)
def release_set_rotation(
    ctx: Editor,
    rotation: Annotated[
        float | None, about("Degrees anticlockwise, in place of any other correction")
    ] = None,
    offset: Annotated[At | None, about("In the footprint's axes")] = None,
    ref: Names | None = None,
    part: Annotated[Names | None, about("LCSC or manufacturer's number")] = None,
    package: Annotated[Names | None, about("Footprint name or pattern")] = None,
    fab: FabName = None,
    remove: bool = False,
) -> Json:
    """Correct how a fab's placement list turns or shifts a part. The board itself stays as it is."""
    from kiwright.design.release.assembly import plan_assembly
    from kiwright.design.release.corrections import store_correction
    from kiwright.runtime.release.presets import load_fab

    change = present(
        rotation=rotation if rotation is None else tidy(rotation), offset=offset and offset.in_mm()
    )
    if not (ref or part or package) or remove == bool(change):
        raise InvalidArgument(
            "Nothing to do, or too much.", "Give ref, part or package, and rotation, offset or remove."
        )
    preset = load_fab(ctx.design, fab)
    before = plan_assembly(ctx.design, preset).placed
    refs = [ctx.board.footprint(one).ref for one in ref or []]
    store_correction(
        ctx.draft, preset, {"refs": refs, "parts": part or [], "packages": package or []}, change
    )
    after = plan_assembly(ctx.design, preset).placed
    moved = [
        new
        for old, new in zip(before, after, strict=True)
        if (old.at, old.rotation) != (new.at, new.rotation)
    ]
    return {"fab": preset.name, "rotations": {one.part.ref: one.rotation for one in moved}}
