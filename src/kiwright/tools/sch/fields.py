"""The fields and switches of parts, beyond setting their text."""

from typing import Annotated

from kiwright.base.errors import InvalidArgument
from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.runtime.arguments import Names, about
from kiwright.runtime.context import Editor
from kiwright.runtime.registry import tool
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.sch.shared import Refs, also_in

_EDIT = {Category.SCH_EDIT}


@tool(
    tier=Tier.WRITE,
    categories=_EDIT,
    keywords="package, land pattern, set footprint, choose, cvpcb, change footprint, associate, use, "
    "missing, resistors, capacitors, passives",
)
def sch_assign_footprint(
    ctx: Editor,
    refs: Refs,
    footprint: Annotated[str | None, about("Library:Name; default the symbol's own")] = None,
) -> Json:
    """Give parts a footprint in the schematic, checking that it exists and has a pad for each pin."""
    from kiwright.design.sch.fields import set_fields
    from kiwright.design.sch.symbols import checked_footprint
    from kiwright.design.sch.targets import find_parts
    from kiwright.model.schematic import Part

    schematic, libraries, chosen = ctx.schematic, ctx.libraries, dict[str, list[Part]]()
    for part in find_parts(schematic, refs):
        chosen.setdefault(checked_footprint(libraries, part, footprint), []).append(part)
    shared = [
        ref for name, parts in chosen.items() for ref in set_fields(schematic, parts, {"Footprint": name})
    ]
    return present(shared_with=shared)


@tool(
    tier=Tier.WRITE,
    categories=_EDIT,
    keywords="dnp, omit, exclude from bom, leave off, optional, populate, fit, skip, assembly",
)
def sch_set_attributes(
    ctx: Editor,
    refs: Refs,
    dnp: bool | None = None,
    in_bom: bool | None = None,
    on_board: bool | None = None,
    exclude_from_sim: bool | None = None,
) -> Json:
    """Mark parts do-not-populate, or leave them out of the BOM, the board or the simulation."""
    from kiwright.design.sch.symbols import set_switches
    from kiwright.design.sch.targets import find_parts

    given = {"dnp": dnp, "in_bom": in_bom, "on_board": on_board, "exclude_from_sim": exclude_from_sim}
    switches = {name: state for name, state in given.items() if state is not None}
    if not switches:
        raise InvalidArgument("There is nothing to set.", "Pass a switch, such as dnp: true.")
    parts = find_parts(ctx.schematic, refs)
    units = ctx.schematic.sharing_units(parts)
    set_switches(units, switches)
    reached = {unit.ref for unit in units}
    return present(shared_with=sorted(reached - {part.ref for part in parts}, key=natural_key))


@tool(
    tier=Tier.WRITE,
    categories=_EDIT,
    keywords="visible, visibility, invisible, display, property, text, value, unhide",
)
def sch_show_fields(ctx: Editor, refs: Refs, fields: Names, visible: bool = True) -> Json:
    """Show fields of parts on the sheet, in a clear place, or hide them."""
    from kiwright.design.sch.field_layout import show_fields
    from kiwright.design.sch.targets import find_all_units

    units = find_all_units(ctx.schematic, refs)
    return {"fields_changed": show_fields(units, fields, visible)} | also_in(
        ctx, (unit.sheet for unit in units)
    )


@tool(
    tier=Tier.WRITE,
    categories=_EDIT,
    keywords="autoplace fields, overlapping text, readable, designators, reposition, straighten",
)
def sch_tidy_fields(ctx: Editor, refs: Refs | None = None, sheet: str | None = None) -> Json:
    """Put parts' references and values upright in clear space. By default those that overlap something."""
    from kiwright.design.sch.field_layout import tidy_units
    from kiwright.design.sch.targets import find_all_units

    schematic = ctx.schematic
    units = find_all_units(schematic, refs) if refs else schematic.part_units
    file = schematic.sheet(sheet).file if sheet else None
    return {"tidied": tidy_units([unit for unit in units if file in (None, unit.sheet.file)], not refs)}


@tool(
    tier=Tier.WRITE,
    categories=_EDIT,
    keywords="bulk, spreadsheet, excel, bom, part numbers, edited, load, update",
)
def sch_import_fields(
    ctx: Editor,
    file: Annotated[str | None, about("From the project's folder")] = None,
    csv: Annotated[str | None, about("The table itself")] = None,
    columns: Annotated[Names | None, about("Default all")] = None,
) -> Json:
    """Set the fields of many parts from a CSV table: a Reference column, and a column for each field.

    A row may list several parts. An empty cell changes nothing.
    """
    from kiwright.design.sch.field_table import import_fields, table_text

    if (file is None) == (csv is None):
        raise InvalidArgument("It is not clear which table to read.", "Give one of `file` and `csv`.")
    return import_fields(ctx.schematic, table_text(ctx.project, file) if file else csv or "", columns)
