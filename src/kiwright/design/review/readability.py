"""What makes a schematic hard to read, or easy to misread."""

from kiwright.base.units import nm
from kiwright.design.rails import leaf_name
from kiwright.design.review.issues import Examined, Results, Rule, listed
from kiwright.design.review.study import Study
from kiwright.design.sch.blemishes import overlaps, similar_names, single_pin_nets, unused_units
from kiwright.design.sch.targets import each_file
from kiwright.design.sch.wiring import sheet_map
from kiwright.geometry.plane import Point

OVERLAP = Rule("schematic_overlap", "heuristic", "The boxes of texts, symbols and wires")
MISSPELT = Rule("label_misspelt", "heuristic", "A named net with one pin, beside another of nearly its name")
UNPLACED = Rule("unit_not_placed", "heuristic", "The pins of a unit that is not drawn are on no net")


def audit(study: Study) -> Results:
    schematic, nets = study.design.schematic, study.circuit.connections.nets
    for sheet in each_file(schematic, None):
        yield Examined()
        if found := overlaps(sheet_map(sheet)):
            yield OVERLAP(
                "info",
                f"{len(found)} overlap{'s' * (len(found) > 1)} on {sheet.name}, "
                f"such as {listed(found[0]['items'])}.",
                "Tidy the fields with sch_tidy_fields, and move the rest.",
                subject=sheet.file,
                sheet=sheet.name,
                at=[Point(*map(nm, one["at"])) for one in found[:20]],
                first=[one["items"] for one in found[:5]],
            )
    lone = {net.name: net for net in single_pin_nets(nets.values())}
    alike: dict[str, list[str]] = {}
    for name in lone:
        alike.setdefault(_letters(name), []).append(name)
    for name in lone:
        similar = similar_names(name, alike[_letters(name)])
        twins = [one for one in similar if name < one and _differ_in_style(name, one)]
        if twins:
            yield MISSPELT(
                "warning",
                f"{name} and {twins[0]} each hold one pin, and are not joined.",
                "If they are one signal, merge them with sch_merge_nets.",
                refs=[lone[one].pins[0].ref for one in (name, twins[0])],
                nets=[name, twins[0]],
                subject=[name, twins[0]],
            )
    for row in unused_units(schematic):
        part = study.circuit.parts.get(row["ref"])
        if part and part.is_fitted:
            is_unpowered = row.get("holds_power_pins") and not study.supplies.pins_of(part)
            yield UNPLACED(
                "warning" if is_unpowered else "info",
                f"Unit {listed(row['units'])} of {part.ref} is not drawn"
                + (", so it has no supply." if is_unpowered else "."),
                "Place it, and tie its inputs.",
                refs=[part.ref],
            )


def _letters(net: str) -> str:
    """RX and TX are two signals; SD_CS and sd-cs are one."""
    return "".join(filter(str.isalnum, leaf_name(net).casefold()))


def _differ_in_style(one: str, other: str) -> bool:
    is_pair = {one[-1], other[-1]} == {"+", "-"}
    return not is_pair and leaf_name(one) != leaf_name(other)
