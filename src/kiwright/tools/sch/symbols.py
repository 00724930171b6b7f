"""Adding, deleting, replacing and numbering parts."""

from typing import Annotated, Literal

from pydantic import Field

from kiwright.base.errors import InvalidArgument
from kiwright.base.jsonio import Json, present
from kiwright.design.sch.terms import MIRRORS, Flip, Order
from kiwright.runtime.arguments import At, Names, about
from kiwright.runtime.context import Editor
from kiwright.runtime.registry import tool
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.sch.shared import Near, Refs, also_in, guarded

_EDIT = {Category.SCH_EDIT}
_LibId = Annotated[str, about("Library:Name")]


@tool(
    tier=Tier.WRITE,
    categories=_EDIT,
    keywords="put, add part, resistor, capacitor, diode, led, connector, chip, gate, new, another, drop",
)
def sch_add_symbol(
    ctx: Editor,
    symbol: _LibId,
    ref: str | None = None,
    value: str | None = None,
    footprint: str | None = None,
    fields: dict[str, str] = {},  # noqa: B006
    unit: Annotated[str | None, about("A, B...; default all not yet placed")] = None,
    near: Near = None,
    at: At | None = None,
    angle: Literal[0, 90, 180, 270] = 0,
    mirror: Flip | None = None,
    sheet: str | None = None,
) -> Json:
    """Place one library part, unconnected, in free space or at a position.

    sch_build_circuit places and wires several.
    """
    from kiwright.design.sch.symbols import add_part, sheet_and_spot
    from kiwright.model.symbol_definition import Placement

    bench, (on, spot) = guarded(ctx), sheet_and_spot(ctx.schematic, sheet, near, at)
    texts = fields | {n: text for n, text in (("Value", value), ("Footprint", footprint)) if text is not None}
    turn = Placement(angle=angle, mirror=MIRRORS[mirror])
    added = add_part(bench.on(on), symbol, ref, unit, texts, turn, at, spot)
    where = {one.shown_ref: one.placement.at.in_mm() for one in added}
    return {"ref": added[0].ref, "at": where if len(added) > 1 else where.popitem()[1]} | also_in(ctx, [on])


@tool(tier=Tier.WRITE, categories=_EDIT, keywords="resistor, capacitor, take out, design, circuit, no longer")
def sch_delete_symbols(ctx: Editor, refs: Refs) -> Json:
    """Delete schematic parts, with the wires and labels that served only them. Other pins stay connected."""
    from kiwright.design.sch.symbols import delete_units
    from kiwright.design.sch.targets import find_all_units

    bench, units = guarded(ctx), find_all_units(ctx.schematic, refs)
    delete_units(bench, units)
    return also_in(ctx, (unit.sheet for unit in units))


@tool(
    tier=Tier.WRITE,
    categories=_EDIT,
    keywords="change, swap out, substitute, different part, instead, chip, another, exchange, switch",
)
def sch_replace_symbol(
    ctx: Editor,
    refs: Refs,
    symbol: _LibId,
    pins: Annotated[dict[str, str], about("New pin by old pin, where not matched by name or number")] = {},  # noqa: B006
) -> Json:
    """Give parts another library symbol, keeping their nets and references.

    Fields that were changed from the old symbol's stay; the others follow the new one.
    """
    from kiwright.design.sch.substitution import replace_symbols
    from kiwright.design.sch.targets import find_parts

    bench, parts = guarded(ctx), find_parts(ctx.schematic, refs)
    changed = replace_symbols(bench, ctx.schematic.sharing_units(parts), symbol, pins)
    return present(pins_changed=changed) | also_in(ctx, (unit.sheet for part in parts for unit in part.units))


@tool(
    tier=Tier.WRITE, categories=_EDIT, keywords="refresh, reload, stale, cached, mismatch, outdated, latest"
)
def sch_update_symbols(ctx: Editor, refs: Refs | None = None) -> Json:
    """Update symbols from their libraries, all by default. Nets, values and footprints stay."""
    from kiwright.design.sch.substitution import update_symbols
    from kiwright.design.sch.targets import find_all_units

    bench = guarded(ctx)
    return update_symbols(bench, find_all_units(ctx.schematic, refs) if refs else ctx.schematic.units)


@tool(
    tier=Tier.WRITE,
    categories=_EDIT,
    keywords="paste, repeat, block, channel, circuit, stage, another, second, times, more",
)
def sch_duplicate_symbols(
    ctx: Editor, refs: Refs, by: Annotated[At | None, about("Offset; default free space")] = None
) -> Json:
    """Copy parts with the wiring between them. The copies share the power rails; other nets are new."""
    from kiwright.design.sch.targets import find_all_units, on_one_sheet
    from kiwright.design.sch.transplant import duplicate

    bench, (sheet, units) = guarded(ctx), on_one_sheet(find_all_units(ctx.schematic, refs))
    return {"copies": duplicate(bench.on(sheet), units, by)} | also_in(ctx, [sheet])


@tool(tier=Tier.WRITE, categories=_EDIT, keywords="gates, op-amp, halves, sections, gateswap")
def sch_swap_units(ctx: Editor, units: Annotated[Names, about("Two, such as U1A and U1B")]) -> Json:
    """Exchange two like units of a part. The drawing stays, and the nets move to the other unit's pins."""
    from kiwright.design.sch.substitution import swap_units
    from kiwright.design.sch.targets import find_unit

    if len(units) != 2:
        raise InvalidArgument("Swapping takes two units.", "Name two such as U1A and U1B.")
    bench, found = guarded(ctx), [find_unit(ctx.schematic, text) for text in units]
    swap_units(bench, *found)
    return also_in(ctx, (unit.sheet for unit in found))


@tool(
    tier=Tier.WRITE,
    categories=_EDIT,
    keywords="designators, renumber, duplicate references, question marks, unnumbered, assign references, "
    "sequential, R?",
)
def sch_annotate(
    ctx: Editor,
    renumber: Annotated[bool, about("Also parts that have a number")] = False,
    order: Annotated[Order, about("By position")] = "x",
    start: Annotated[int, Field(ge=0, le=10**6)] = 1,
    per_sheet: Annotated[Literal[0, 100, 1000], about("100 gives R201 on page 2")] = 0,
    sheet: str | None = None,
) -> Json:
    """Number the parts that have no reference or share one."""
    from kiwright.design.sch.annotation import annotate

    only = ctx.schematic.sheet(sheet) if sheet else None
    return {"changed": annotate(ctx.draft, ctx.libraries, only, renumber, order, start, per_sheet)}
