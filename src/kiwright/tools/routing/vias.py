"""Vias placed by pattern."""

from typing import Annotated, Literal

from kiwright.base.errors import InvalidArgument
from kiwright.base.jsonio import Json
from kiwright.base.units import nm
from kiwright.runtime.arguments import Names, Size, about
from kiwright.runtime.context import Editor
from kiwright.runtime.registry import tool
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.routing.zones import Outline


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="BGA, escape, breakout, drop vias, ground pads, power pins",
)
def pcb_fan_out(
    ctx: Editor,
    pads: Annotated[Names, about("REF or REF.PIN")] | None = None,
    nets: Names | None = None,
    diameter: Size | None = None,
    drill: Size | None = None,
    within: Size = nm(2),
) -> Json:
    """Give surface pads a short track to a via beside them. By default, those that a plane lies under."""
    from kiwright.design.copper.vias import fan_out
    from kiwright.design.pcb.selection import nets_named, pads_among

    board = ctx.board
    chosen = pads_among(board, pads or [])
    poured = {board.net_of(zone) for zone in board.pours if not zone.is_teardrop}
    wanted = (
        nets_named(board, nets) if nets else sorted(({pad.net for pad in chosen} if pads else poured) - {""})
    )
    if not wanted:
        raise InvalidArgument("No net is chosen, and none has a zone.", "Give pads or nets.")
    chosen = chosen or [pad for footprint in board.footprints for pad in footprint.pads]
    return fan_out(
        ctx.draft, chosen, wanted, (diameter, drill), min(within, nm(20)), not (pads or nets), ctx.progress
    )


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="ground planes, via fence, shield, EMI, tie together, top and bottom, pours, sprinkle, "
    "perimeter",
)
def pcb_stitch_zones(
    ctx: Editor,
    net: str = "GND",
    pitch: Size = nm(2.5),
    pattern: Literal["grid", "edge"] = "grid",
    region: Outline | None = None,
    diameter: Size | None = None,
    drill: Size | None = None,
) -> Json:
    """Join a net's zones on different layers with stitching vias, in a grid or along the board's edge."""
    import shapely

    from kiwright.design.copper.fill import refill_zones
    from kiwright.design.copper.vias import stitch
    from kiwright.design.copper.zones import corners_of

    net, area = ctx.board.net(net), shapely.Polygon(corners_of(region)) if region else None
    refill_zones(ctx.kicad, ctx.draft)
    ctx.draft.fill_wanted = True
    return stitch(ctx.draft, net, pitch, (diameter, drill), pattern == "edge", area, ctx.progress)


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="heat sink, QFN, cooling, array, under, regulator, dissipate, tab",
)
def pcb_add_thermal_vias(
    ctx: Editor,
    pads: Annotated[Names, about("REF.PIN, or REF for its largest pad")],
    pitch: Size = nm(1.2),
    diameter: Size | None = None,
    drill: Size | None = None,
) -> Json:
    """Fill an exposed pad with a grid of thermal vias on its net."""
    from kiwright.design.copper.vias import thermal_vias

    return thermal_vias(ctx.draft, pads, pitch, (diameter, drill))
