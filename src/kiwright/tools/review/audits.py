"""One tool for each audit of the review. Each lists its findings in full."""

from kiwright.base.jsonio import Json
from kiwright.runtime.context import Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.export.documents import Variant
from kiwright.tools.export.fabrication import FabName
from kiwright.tools.review.running import one_audit

_REVIEW = {Category.REVIEW}


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="100n, missing, far, every chip, enough, power pins, close, properly",
)
def review_decoupling(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Find supply pins with no decoupling capacitor, too few, or none nearby on the board."""
    return one_audit(ctx, "decoupling", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="ldo, buck, vout, headroom, overvoltage, power supply, right voltage, correct, sane, overloaded",
)
def review_power(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Check rails and regulators: output against the rail, feedback dividers, dropout, heat, chips' supply
    range."""
    return one_audit(ctx, "power", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="unconnected, undriven, cmos, unused, dangling, pull-down, undefined, reset pins, fet",
)
def review_floating_inputs(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Find enables, logic inputs and MOSFET gates that nothing holds high or low."""
    return one_audit(ctx, "floating_inputs", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="resistors, sda scl, address conflict, same address, strong, weak, forgot",
)
def review_pullups(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Check I2C and open-drain lines for missing, doubled or ill-sized pull-ups, and for clashing
    addresses."""
    return one_audit(ctx, "pullups", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="crossed, reversed, mixed up, uart, rx, sda scl, dp dm, right way round, terminated, 120 ohm",
)
def review_swapped_signals(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Find swapped USB, CAN and I2C lines, serial lines joined TX to TX, and wrong CAN terminations."""
    return one_audit(ctx, "swapped_signals", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="series resistor, brightness, too bright, dim, backwards, burn out, overdriven, "
    "current limiting",
)
def review_leds(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Check each LED's current and direction."""
    return one_audit(ctx, "leds", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="cc1 cc2, 5.1k, pull-down, charger, sink, port, wired correctly, receptacle",
)
def review_usb_c(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Check USB-C connectors: CC resistors, and both data pairs."""
    return one_audit(ctx, "usb_c", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="tvs, static, surge, protected, diode, ports, external, zap, hdmi",
)
def review_esd(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Find USB and video lines that reach a chip with no ESD protection, or whose clamp is far from the
    connector."""
    return one_audit(ctx, "esd", variant)


@tool(tier=Tier.READ, categories=_REVIEW, keywords="oscillator, pF, right, correct, close, start")
def review_crystals(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Check crystals' load capacitors, and their distance from the chip."""
    return one_audit(ctx, "crystals", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="derating, rated, overvoltage, margin, underrated, high enough, blow",
)
def review_capacitor_voltage(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Check capacitors' voltage ratings against the rails across them."""
    return one_audit(ctx, "capacitor_voltage", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="reversed, tantalum, zener, polarized, orientation, flipped, anode cathode",
)
def review_polarity(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Find electrolytic capacitors, diodes and supply pins that are the wrong way round."""
    return one_audit(ctx, "polarity", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="mismatch, 5V 3.3V 1.8V, tolerant, level shifter, translation, domains, compatible, driving",
)
def review_logic_levels(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Find signals between chips whose supply voltages do not suit each other."""
    return one_audit(ctx, "logic_levels", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="pinout, package, wrong footprint, mismatch, numbering, match, all parts, mapping",
)
def review_pins_to_pads(ctx: Reader) -> Listing[Json]:
    """Check every part's symbol pins against its footprint's pads."""
    return one_audit(ctx, "pins_to_pads")


@tool(tier=Tier.READ, categories=_REVIEW, keywords="health, sourcing, waivable, audit")
def review_bom(ctx: Reader, variant: Variant = None) -> Listing[Json]:
    """Review the BOM's order numbers, values and stock: parts_check_bom as findings that can be waived.

    Use it while designing. Before ordering, parts_check_bom checks the stock for a number of boards.
    """
    return one_audit(ctx, "bom", variant)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="track width, too thin, wide enough, power tracks, heating, bottleneck, undersized, neck, "
    "handle, load",
)
def review_track_current(ctx: Reader) -> Listing[Json]:
    """Check that each rail's tracks and vias carry the current stated by project_set_rail or by a fuse."""
    return one_audit(ctx, "track_current")


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="ground plane, split, slot, reference plane, EMI, EMC, signal integrity, return current, "
    "high speed, void, discontinuity",
)
def review_return_paths(ctx: Reader) -> Listing[Json]:
    """Find fast signals and pairs that cross a gap in the plane beside them."""
    return one_audit(ctx, "return_paths")


@tool(
    tier=Tier.READ, categories=_REVIEW, keywords="length mismatch, matched, too long, tolerance, within, usb"
)
def review_pair_skew(ctx: Reader) -> Listing[Json]:
    """Check the skew of differential pairs, and the stated longest lengths of critical nets."""
    return one_audit(ctx, "pair_skew")


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="high voltage, isolation, clearance, safety, enough, sufficient, safe, violations, 230v",
)
def review_creepage(ctx: Reader) -> Listing[Json]:
    """Check the spacing around nets over 30 V, and around the mains."""
    return one_audit(ctx, "creepage")


@tool(tier=Tier.READ, categories=_REVIEW, keywords="qfn, heat, missing, lack, power parts")
def review_thermal_vias(ctx: Reader) -> Listing[Json]:
    """Find exposed pads that have no thermal vias."""
    return one_audit(ctx, "thermal_vias")


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="test points, bring-up, programming, access, testability, dft, swd, missing, testable",
)
def review_test_coverage(ctx: Reader) -> Listing[Json]:
    """Find rails that no probe can reach, and processors whose debug pins go nowhere."""
    return one_audit(ctx, "test_coverage")


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="manufacturability, design for manufacturing, capabilities, waivable, annular rings, yield",
)
def review_dfm(ctx: Reader, fab: FabName = None) -> Listing[Json]:
    """Review the board against a fab's limits, as waivable findings. release_validate_fab gives a verdict.

    Use it while designing, for the fixes. With no fab chosen, most findings are only infos.
    """
    return one_audit(ctx, "dfm", fab=fab)


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="pcba, smd, reflow, via in pad, DFA, tombstoning, soldering, design for assembly, problems",
)
def review_assembly(ctx: Reader) -> Listing[Json]:
    """Check that the board can be assembled: parts on the board, paste, vias in pads, fiducials, sides."""
    return one_audit(ctx, "assembly")


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="labels, text over pads, legible, readable, overlap, clipped, too small, problems",
)
def review_silkscreen(ctx: Reader) -> Listing[Json]:
    """Sum up KiCad's silkscreen findings: text on pads, on other text or off the edge."""
    return one_audit(ctx, "silkscreen")


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="messy, tidy, typo, legible, drawing quality, style, neat, easy to follow, understand",
)
def review_readability(ctx: Reader) -> Listing[Json]:
    """Check that the schematic reads well: overlaps, misspelt labels, units not drawn."""
    return one_audit(ctx, "readability")
