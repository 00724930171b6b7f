"""What is drawn on the sheets. Without `sheet`, each file is listed once."""

from collections.abc import Callable
from typing import Annotated, Any

from kiwright.base.jsonio import Json, present
from kiwright.base.text import matcher
from kiwright.design.sch.terms import LabelKind
from kiwright.runtime.arguments import Pattern, about
from kiwright.runtime.context import Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.sch.shared import Refs, per_sheet

_READ = {Category.SCH_READ}


@tool(
    tier=Tier.READ,
    categories=_READ,
    keywords="symbol, details, datasheet, properties, inspect, everything about, value of, info, what is, "
    "footprint, parameters",
)
def sch_get_component(ctx: Reader, ref: str) -> Json:
    """One schematic part in full: its fields, where its units stand, and the net of each pin."""
    from kiwright.design.sch.kicad_nets import net_of_pins, traced_by_kicad
    from kiwright.design.sch.listings import part_details

    part = ctx.schematic.part(ref)
    sharing = dict.fromkeys(unit.ref for unit in ctx.schematic.sharing_units([part]) if unit.ref != part.ref)
    nets = net_of_pins(traced_by_kicad(ctx.kicad, ctx.design))
    return part_details(part, nets) | present(shared_with=list(sharing))


@tool(
    tier=Tier.READ,
    categories=_READ,
    keywords="pinout, unconnected, floating, free, spare, unused, gpio, available, mcu, connector, "
    "coordinates",
)
def sch_get_pins(
    ctx: Reader,
    refs: Refs | None = None,
    name: Pattern | None = None,
    type: Annotated[str | None, about("Such as input or power_*")] = None,
    unconnected: Annotated[bool, about("Only pins on no net")] = False,
) -> Listing[Json]:
    """Pins of schematic parts, with name, electrical type, net and position."""
    from kiwright.design.sch.kicad_nets import net_of_pins, traced_by_kicad
    from kiwright.design.sch.listings import pin_net, pin_row, unit_pins
    from kiwright.design.sch.targets import find_all_units

    schematic, names, types = ctx.schematic, matcher(name), matcher(type)
    units = find_all_units(schematic, refs) if refs else schematic.part_units
    nets = net_of_pins(traced_by_kicad(ctx.kicad, ctx.design))
    pins = [one for unit in units for one in unit_pins(unit) if names(one[1].name) and types(one[1].type)]
    return Listing(
        [one for one in pins if not (unconnected and pin_net(nets, *one))], lambda one: pin_row(nets, *one)
    )


def _tags(ctx: Reader, sheet: str | None, wanted: Callable[[Any], bool]) -> Listing[Json]:
    from kiwright.design.sch.listings import tag_row

    return per_sheet(
        ctx,
        sheet,
        lambda drawn: [(drawn, tag) for tag in drawn.tags if wanted(tag)],
        lambda one: tag_row(*one),
    )


@tool(
    tier=Tier.READ,
    categories=_READ,
    keywords="net names, global, hierarchical, local, ports, net labels, off-page",
)
def sch_get_labels(
    ctx: Reader, text: Pattern | None = None, kind: LabelKind | None = None, sheet: str | None = None
) -> Listing[Json]:
    """The labels on the sheets, with the pins that each is wired to."""
    texts = matcher(text)
    return _tags(
        ctx, sheet, lambda tag: tag.kind.endswith("label") and kind in (None, tag.kind) and texts(tag.text)
    )


@tool(tier=Tier.READ, categories=_READ, keywords="ground, vcc, supply")
def sch_get_power_symbols(ctx: Reader, net: Pattern | None = None, sheet: str | None = None) -> Listing[Json]:
    """The power symbols and power flags, with the pins that each is wired to."""
    from kiwright.design.sch.listings import power_tags, tag_row

    nets = matcher(net)
    return per_sheet(
        ctx, sheet, lambda drawn: [(drawn, tag) for tag in power_tags(drawn, nets)], lambda one: tag_row(*one)
    )


@tool(tier=Tier.READ, categories=_READ, keywords="nc, unused on purpose, flags, intentionally")
def sch_get_no_connects(ctx: Reader, sheet: str | None = None) -> Listing[Json]:
    """The no-connect crosses, and the pins that they mark."""
    return _tags(ctx, sheet, lambda tag: tag.kind == "no_connect")


@tool(tier=Tier.READ, categories=_READ, keywords="lines, segments, dots, coordinates, ids, endpoints")
def sch_get_wires(ctx: Reader, net: str | None = None, sheet: str | None = None) -> Listing[Json]:
    """The wires, buses, bus entries and junctions on the sheets, or those of one net."""
    from kiwright.design.sch.kicad_nets import traced_by_kicad
    from kiwright.design.sch.listings import islands_of_net, wiring
    from kiwright.model.items import Item

    found = islands_of_net(ctx.schematic, traced_by_kicad(ctx.kicad, ctx.design), net)[1] if net else {}
    islands = {one.path: some for one, some in found.items()}
    return per_sheet(
        ctx,
        sheet,
        lambda drawn: wiring(drawn, islands.get(drawn.path, []) if net else None),
        lambda one: {"id": Item(one[0]).id, "kind": one[0].head, "points": [at.in_mm() for at in one[1]]},
        among=list(found) if net else None,
    )


@tool(tier=Tier.READ, categories=_READ, keywords="vector, group, width, signals, harness")
def sch_get_buses(ctx: Reader, sheet: str | None = None) -> Listing[Json]:
    """The named buses drawn on the sheets, with their members, and the bus aliases."""
    from kiwright.design.sch.listings import bus_rows

    return Listing(bus_rows(ctx.design, sheet))


@tool(
    tier=Tier.READ, categories=_READ, keywords="comments, remarks, annotations, todo, written, designer, says"
)
def sch_get_text(
    ctx: Reader, contains: str | None = None, sheet: str | None = None, graphics: bool = False
) -> Listing[Json]:
    """The notes, text boxes and tables on the sheets; with `graphics` also frames, lines and images."""
    from kiwright.design.sch.listings import note_row, notes

    return per_sheet(ctx, sheet, lambda drawn: notes(drawn, contains, graphics), note_row)
