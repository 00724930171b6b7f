"""Differential pairs, and tuning lengths."""

from typing import Annotated

from kiwright.base.jsonio import Json
from kiwright.base.units import nm
from kiwright.runtime.arguments import Names, Size, about
from kiwright.runtime.context import Editor, Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing
from kiwright.runtime.tiers import Category, Tier


@tool(tier=Tier.READ, categories={Category.ROUTING}, keywords="USB, LVDS, length mismatch")
def pcb_get_pairs(ctx: Reader) -> Listing[Json]:
    """The differential pairs, with their lengths and skew as KiCad measures them."""
    from kiwright.design.copper.pairs import find_pairs
    from kiwright.design.copper.rules import Rules
    from kiwright.design.copper.tuning import describe_pairs

    return Listing(describe_pairs(ctx.kicad, ctx.design, find_pairs(ctx.board, Rules(ctx.design))))


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="USB data lines, Ethernet, LVDS, HDMI, impedance, together, side by side",
)
def pcb_route_pair(
    ctx: Editor,
    pair: Annotated[str, about("Either net, or their common stem")],
    layers: Annotated[Names, about("Default: both outer ones")] | None = None,
    width: Size | None = None,
    gap: Size | None = None,
) -> Json:
    """Route a differential pair as coupled tracks at its class's width and gap. Do this before pcb_route.

    Follow it with pcb_tune_skew.
    """
    from kiwright.design.copper.pair_route import route_pair
    from kiwright.design.copper.zones import copper_layers

    return route_pair(
        ctx.draft, pair, layers and copper_layers(ctx.board, layers), (width, gap), ctx.progress
    )


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="length match, serpentine, accordion, trombone, squiggles, wiggles, delay, DDR, bus, equal, "
    "same length, equalize",
)
def pcb_tune_length(
    ctx: Editor,
    nets: Names,
    length: Size | None = None,
    amplitude: Size = nm(2),
    spacing: Size | None = None,
) -> Json:
    """Lengthen routed nets with meanders: to `length`, their length rule, or else the longest of them.

    Both nets of a differential pair are tuned together, and stay coupled.
    """
    from kiwright.design.copper.meanders import Style
    from kiwright.design.copper.tuning import tune_lengths
    from kiwright.design.pcb.selection import nets_named

    return tune_lengths(ctx.kicad, ctx.draft, nets_named(ctx.board, nets), length, Style(amplitude, spacing))


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="intra-pair, phase, length match, fix, deskew, equalize, compensate, halves, mismatch",
)
def pcb_tune_skew(ctx: Editor, pairs: Names, amplitude: Size = nm(0.6), spacing: Size | None = None) -> Json:
    """Make both nets of differential pairs equally long, with small meanders on the shorter."""
    from kiwright.design.copper.meanders import Style
    from kiwright.design.copper.pairs import find_pair
    from kiwright.design.copper.rules import Rules
    from kiwright.design.copper.tuning import tune_skew

    rules = Rules(ctx.draft)
    found = list(dict.fromkeys(find_pair(ctx.board, rules, name) for name in pairs))
    return tune_skew(ctx.kicad, ctx.draft, found, Style(amplitude, spacing))
