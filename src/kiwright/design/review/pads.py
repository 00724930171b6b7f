"""Each symbol's pins against its footprint's pads."""

import re
from collections import defaultdict

from kiwright.base.errors import KiwrightError
from kiwright.design.lib.details import compare_pins
from kiwright.design.review.components import Component, Kind, describe_pin
from kiwright.design.review.issues import Examined, Results, Rule, Unchecked, listed
from kiwright.design.review.study import Study
from kiwright.design.review.thermal import runs_warm
from kiwright.kicad.library_files import find_part
from kiwright.kicad.tables import Libraries
from kiwright.model.footprint import Footprint
from kiwright.model.symbol_definition import Definition

_BY_NUMBER = "KiCad joins a pin to the pad of the same number"
NO_PAD = Rule("pin_without_pad", "calculated", _BY_NUMBER)
NO_PIN = Rule("pads_without_pin", "heuristic", _BY_NUMBER)
EXPOSED = Rule(
    "exposed_pad_open", "heuristic", "An exposed pad is usually the chip's ground or its heat path"
)
CATHODE = Rule("diode_pad_order", "heuristic", "In KiCad's own footprints, pad 1 is the cathode")
NO_FOOTPRINT = Rule("footprint_missing", "calculated", "A part needs a footprint to reach the board")
_STOCK_DIODE = re.compile(r"(Diode|LED)_(SMD|THT):(D|LED)_")


def audit(study: Study) -> Results:
    libraries = Libraries(study.kicad, study.design)
    bare: list[str] = []
    alike: defaultdict[tuple[str, str, str], list[Component]] = defaultdict(list)
    drawn: dict[tuple[str, str, str], Definition] = {}
    for one in study.design.schematic.parts:
        part, name = study.circuit.parts.get(one.ref), one.units[0].symbol.definition_name
        definition = one.units[0].definition
        if part and part.pins and definition and one.on_board:
            bare += [one.ref] * (not one.footprint and one.ref not in study.footprints)
            placed = study.footprints.get(one.ref)
            # Footprints of one name may have been edited on the board.
            is_current = placed and one.footprint in (placed.lib_id, "")
            numbers = " ".join(sorted(pad.number for pad in placed.pads)) if placed and is_current else ""
            alike[key := (name, one.footprint, numbers)].append(part)
            drawn[key] = definition
    for key, parts in alike.items():
        if key[2]:
            yield from _compare(study, parts, drawn[key], study.footprints[parts[0].ref])
        elif key[1]:
            try:
                footprint = Footprint(find_part(libraries, "fp", key[1]).node)
            except KiwrightError:
                placed_alike: defaultdict[str, list[Component]] = defaultdict(list)
                for part in parts:
                    if part.ref in study.footprints:
                        placed_alike[study.footprints[part.ref].lib_id].append(part)
                    else:
                        yield Unchecked("its footprint is in no library", part.ref)
                for some in placed_alike.values():
                    yield from _compare(study, some, drawn[key], study.footprints[some[0].ref])
            else:
                yield from _compare(study, parts, drawn[key], footprint)
    if bare:
        yield NO_FOOTPRINT(
            "warning" if study.footprints else "info",
            f"No footprint is assigned to {listed(bare)}.",
            "Assign one with sch_assign_footprint.",
            refs=bare,
            subject="all",
        )


def _compare(study: Study, parts: list[Component], symbol: Definition, footprint: Footprint) -> Results:
    circuit, first, refs = study.circuit, parts[0], [part.ref for part in parts]
    name = first.bom.package or footprint.lib_id
    found = compare_pins(symbol, footprint)
    lacking, spare = set(found.get("pins_without_pad", [])), found.get("pads_without_pin", [])
    yield Examined(len(parts))
    lost = [pin for part in parts for pin in part.pins if pin.number in lacking and circuit.is_connected(pin)]
    if lost:
        # A shield, or one of several ground pins, loses nothing.
        has_twin = all(
            any(one.net == pin.net and one.number not in lacking for one in circuit.parts[pin.ref].pins)
            for pin in lost
        )
        is_shield = first.kind is Kind.MECHANICAL or all(
            re.search("SH|MOUNT|EP|PAD", f"{pin.name} {pin.number}".upper()) for pin in lost
        )
        yield NO_PAD(
            "info" if has_twin else "warning" if is_shield else "error",
            f"{name} has no pad for {listed(map(describe_pin, lost))}.",
            "Choose a footprint with these pads, or renumber the pins.",
            refs=[pin.ref for pin in lost],
            nets=[pin.net for pin in lost],
            pads_without_pin=spare[:12],
        )
        return
    numbered = [pad for pad in footprint.pads if pad.number.isdecimal()]
    areas = sorted(
        ((pad.size.x * pad.size.y, pad.number) for pad in numbered if pad.type == "smd"), reverse=True
    )
    has_exposed = len(areas) > 6 and areas[0][1] in spare and areas[0][0] > 4 * areas[-1][0]
    spare = [number for number in spare if number.isdecimal()]
    if (
        first.kind is Kind.CHIP
        and has_exposed
        and not any(pad.net for pad in numbered if pad.number == areas[0][1])
    ):
        said = f"The exposed pad {areas[0][1]} of {name} has no pin on {listed(refs)}, so it is on no net."
        yield EXPOSED(
            "warning" if runs_warm(study, first) else "info",
            said,
            "Use a symbol with that pin, and join it as the data sheet says.",
            refs=refs,
        )
    elif len(spare) > 1 and found.get("outside_symbol_filters") and first.kind is not Kind.CONNECTOR:
        yield NO_PIN(
            "warning",
            f"{name} has {len(spare)} pads that {listed(refs)} ({first.value}) has no pins for.",
            "Check that this is the part's package.",
            refs=refs,
            pads=spare[:12],
        )
    ends = first.anode_and_cathode if first.kind in (Kind.DIODE, Kind.LED) else None
    if ends and (ends[0].number, ends[1].number) == ("1", "2") and _STOCK_DIODE.match(first.bom.footprint):
        said = f"Pin 1 of {listed(refs)} is the anode, and {name} marks pad 1 as the cathode."
        yield CATHODE("warning", said, "Use a symbol whose pin 1 is the cathode.", refs=refs)
