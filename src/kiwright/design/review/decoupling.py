"""Whether each chip has a capacitor on each supply, and near it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from kiwright.base.jsonio import Json
from kiwright.base.units import mm, nm
from kiwright.design.review import fixes
from kiwright.design.review.circuit import ENDS, GROUND_PIN, Branch
from kiwright.design.review.components import Component, Kind, describe_pin, functions, is_marked_unused
from kiwright.design.review.issues import Examined, Issue, Results, Rule, Unchecked, listed, not_fitted, step
from kiwright.design.review.study import Study
from kiwright.geometry.plane import Point
from kiwright.model.nets import Pin

_PRACTICE = "Common practice: a ceramic capacitor at each supply pin (Analog Devices MT-101)"
MISSING = Rule("decoupling_missing", "heuristic", _PRACTICE)
BULK_ONLY = Rule("decoupling_bulk_only", "heuristic", _PRACTICE)
TOO_FEW = Rule("decoupling_too_few", "heuristic", _PRACTICE)
DISTANT = Rule("decoupling_distant", "heuristic", _PRACTICE, on_board=True)
REGULATOR = Rule("regulator_capacitor_missing", "heuristic", "Regulators need a capacitor to be stable")

# Typed as power pins, but they sense, switch or draw next to nothing.
_NEEDS_NONE = re.compile(
    r".*(BAT|REF|VPP|BUS|FB|SENSE|SNS|STBY|BKP|BACKUP|RTC|VEE|EP|PAD).*|[DS]|N?C|SW|LX|COM"
)
_OWN_REGULATOR = re.compile(r"VCAP_?[12]?")
_SMALLEST = 1e-9
# From a pad of the chip to one of the capacitor. A leaded chip's own pins are about as long.
_FAR, _FAR_LEADED = nm(10), nm(25)


def audit(study: Study) -> Results:
    circuit, supplies = study.circuit, study.supplies
    regulators = {one.part for one in supplies.regulators if one.kind != "supply"}
    loads: defaultdict[str, dict[Component, list[Pin]]] = defaultdict(dict)
    for part in circuit.of_kind(Kind.CHIP):
        for pin in supplies.pins_of(part):
            if not any(map(_NEEDS_NONE.fullmatch, functions(pin.name))):
                loads[pin.net].setdefault(part, []).append(pin)
        for pin in part.named(_OWN_REGULATOR):
            if not (circuit.capacitors(pin.net) or pin.net in supplies.levels or is_marked_unused(pin)):
                said = f"{describe_pin(pin)}, the output of its inner regulator, has no capacitor."
                fix = "Add the one that its data sheet asks for."
                yield REGULATOR("warning", said, fix, refs=[part.ref], nets=[pin.net], subject=str(pin))
    for one in supplies.regulators:
        if one.part in regulators and one.part.kind is Kind.CHIP:
            yield Examined()
            if not _capacitors(study, one.output, [one.part]):
                loads.pop(one.output, None)
                yield REGULATOR(
                    "warning",
                    f"{one.output}, the output of {one.part.ref}, has no capacitor.",
                    "Add the output capacitor that its data sheet asks for.",
                    refs=[one.part.ref, *(branch.part.ref for branch in circuit.unfitted(one.output))],
                    nets=[one.output],
                )
            elif own := [
                pin
                for pin in one.part.pins
                if pin.net == one.output and one.kind == "linear" and "SENSE" not in pin.name
            ]:
                loads[one.output].setdefault(one.part, own)
    for net, chips in loads.items():
        yield Examined(len(chips))
        yield from _rail(study, net, chips, regulators)
    if loads and not study.is_placed:
        yield Unchecked("distances need a placed board")


def _rail(study: Study, net: str, chips: dict[Component, list[Pin]], regulators: set[Component]) -> Results:
    capacitors, refs = _capacitors(study, net, list(chips)), [part.ref for part in chips]
    fast = [part for part in chips if part not in regulators]
    is_placed = any(study.places(one.near) for one in capacitors)
    first = next(iter(chips))
    pin = chips[first][0]

    def add_one() -> list[Json]:
        value = "100nF" if fast else "1uF"
        return fixes.add_part(study, Kind.CAPACITOR, value, pin, fixes.nearest_ground(study, first))

    if not capacitors:
        unfitted = [one.part.ref for one in study.circuit.unfitted(net) if one.part.kind is Kind.CAPACITOR]
        yield MISSING(
            "warning",
            f"{net} feeds {listed(describe_pin(pins[0]) for pins in chips.values())} "
            f"and has no capacitor{not_fitted(unfitted)}.",
            "Add 100 nF from each supply pin to ground, or what the data sheet asks for.",
            refs=refs + unfitted,
            nets=[net],
            subject=net,
            steps=add_one() if fast and len(chips) == 1 else [],
        )
    elif fast and all(one.part.is_polarized and (one.part.farads or 0) > 4.7e-6 for one in capacitors):
        is_logic = any(study.supplies.logic_level(chips[part][0]) or len(part.pins) > 8 for part in fast)
        distances = (
            _distances(study, net, {part: chips[part] for part in fast}, capacitors) if is_placed else ()
        )
        far = [one.evidence["distance"] for one in distances if one.severity == "warning"]
        yield BULK_ONLY(
            "warning" if is_logic or far else "info",
            f"{net} feeds {listed(part.ref for part in fast)} with only electrolytic capacitors"
            + (f", up to {max(far)} mm away." if far else "."),
            "Add 100 nF ceramic at each chip.",
            refs=[part.ref for part in fast],
            nets=[net],
            subject=net,
            capacitors={one.part.ref: one.part.value for one in capacitors},
        )
    elif is_placed:
        yield from _distances(study, net, chips, capacitors)
    elif len(capacitors) < len(fast):
        yield TOO_FEW(
            "warning",
            f"{net} feeds {len(fast)} chips and has {len(capacitors)} "
            f"capacitor{'s' * (len(capacitors) > 1)}.",
            "Give each chip its own 100 nF.",
            refs=[part.ref for part in fast],
            nets=[net],
            subject=net,
            capacitors=[one.part.ref for one in capacitors],
        )


def _distances(
    study: Study, net: str, chips: dict[Component, list[Pin]], capacitors: list[Branch]
) -> Iterator[Issue]:
    spots = [(at, one.part) for one in capacitors for at in study.places(one.near)]
    spare_within = cache(partial(_spare, study, net, spots))
    for part, pins in chips.items():
        reaches = sorted(
            (*min((math.dist(at, spot), capacitor.ref, spot) for spot, capacitor in spots), at, pin)
            for pin in pins
            for at in study.places(pin)
        )
        if not reaches:
            continue
        is_leaded = any(pad.type == "thru_hole" for pad in study.pads(pins[0]))
        limit = _FAR_LEADED if is_leaded else _FAR
        # A linear regulator has no fast edges to supply.
        limit += (
            limit // 4 * any(one.part is part and one.kind == "linear" for one in study.supplies.regulators)
        )
        # One capacitor within reach of the chip, and none of its pins left far from all.
        is_starved = reaches[0][0] > limit
        distance, nearest, spot, at, pin = reaches[0 if is_starved else -1]
        if distance <= limit:
            continue
        is_under_chip = "BGA" in part.bom.footprint.upper()
        spare = spare_within(limit)
        is_serious = (
            distance > 1.5 * limit and not is_under_chip if not is_starved else distance > 1.2 * limit
        )
        yield DISTANT(
            "warning" if is_serious else "info",
            f"The nearest capacitor to {describe_pin(pin)} on {net} is {nearest}, {mm(distance, 1)} mm away.",
            f"Move {spare} beside that pin." if spare else "Add a capacitor beside that pin.",
            refs=[part.ref, nearest, *filter(None, [spare])],
            nets=[net],
            subject=[part.ref, net],
            at=[at, spot],
            steps=[_move(spare, pin)] if spare and not study.layout.is_routed else [],
            distance=mm(distance, 1),
            limit=mm(limit),
        )


def _move(ref: str, pin: Pin) -> Json:
    return step("pcb_place", refs=[ref], constraints=[{"ref": ref, "near": str(pin), "within": 5}])


def _spare(study: Study, net: str, spots: list[tuple[Point, Component]], limit: int) -> str:
    """A small capacitor of the rail that is near nothing which it could serve."""
    served = [at for pin in study.circuit.pins(net, *ENDS) for at in study.places(pin)]
    idle = [part for spot, part in spots if all(math.dist(spot, at) > limit for at in served)]
    small = [part for part in idle if not part.is_polarized]
    return min(small, key=lambda part: part.farads or 1).ref if small else ""


def _capacitors(study: Study, net: str, chips: list[Component]) -> list[Branch]:
    """To ground, or to another supply of these chips. A ferrite or a resistor hides those beyond it."""
    circuit = study.circuit
    returns = {pin.net for part in chips for pin in part.pins if pin.type.startswith("power_")}
    returns |= {pin.net for part in chips for pin in part.named(GROUND_PIN)}

    def passes(branch: Branch) -> bool:
        return (
            branch.is_link and branch.part.kind is not Kind.INDUCTOR and branch.far.net not in circuit.grounds
        )

    return [
        one
        for reached in circuit.spread(net, passes)
        for one in circuit.capacitors(reached)
        if (one.far.net in circuit.grounds or one.far.net in returns) and (one.part.farads or 1) >= _SMALLEST
    ]
