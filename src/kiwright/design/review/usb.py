"""USB-C's configuration resistors, and the protection of lines that leave the board."""

import math
import re

from kiwright.base.units import mm, nm
from kiwright.design.review import fixes
from kiwright.design.review.circuit import in_parallel
from kiwright.design.review.components import Component, Kind, describe_pin
from kiwright.design.review.issues import Examined, Results, Rule, Unchecked, listed, not_fitted
from kiwright.design.review.signals import line_of, net_role, pin_role
from kiwright.design.review.study import Study
from kiwright.design.values import format_value
from kiwright.model.nets import Pin

_TYPE_C = "USB Type-C specification, termination parameters: Rd is 5.1 kΩ ±10% on each CC pin"
MISSING = Rule("usb_cc_missing", "calculated", _TYPE_C)
VALUE = Rule(
    "usb_cc_value", "calculated", f"{_TYPE_C}; Rp is 56, 22 or 10 kΩ to 5 V, or 36, 12 or 4.7 kΩ to 3.3 V"
)
SHARED = Rule("usb_cc_shared", "calculated", _TYPE_C)
ONE_SIDED = Rule("usb_one_sided", "calculated", "USB Type-C specification: a plug uses one of two data pairs")
UNPROTECTED = Rule("esd_unprotected", "heuristic", "Ports that people touch meet IEC 61000-4-2 discharges")
FAR = Rule("esd_distant", "heuristic", "A clamp belongs at the connector (Texas Instruments SLVA680)", True)

_CC = {"A5": re.compile("CC1?"), "B5": re.compile("CC2")}
_VBUS = re.compile("VBUS")
_RP = {5.0: (56e3, 22e3, 10e3), 3.3: (36e3, 12e3, 4.7e3)}
_TOUCHED = re.compile(r"USB|HDMI|Display.?Port", re.IGNORECASE)
_FAST_PIN = re.compile(r"(TMDS_?)?(D|DATA|CK|CLK|ML)_?[0-9]?_?[-+PN]|(SS)?[RT]X[12]?[-+PN][12]?")


def audit_usb_c(study: Study) -> Results:
    for part in study.circuit.of_kind(Kind.CONNECTOR):
        is_type_c = re.search(r"USB.?C|Type.?C", f"{part.words} {part.bom.footprint}", re.IGNORECASE)
        pins = [
            found[0]
            for number, name in _CC.items()
            if (
                found := part.named(name)
                or [p for p in part.pins if is_type_c and p.number == number and not p.name]
            )
        ]
        # A module's socket may pass CC on too, but is no port.
        if (pins and is_type_c) or (len(pins) == 2 and part.named(_VBUS) and len(part.pins) <= 32):
            yield from _connector(study, part, pins)


def _connector(study: Study, part: Component, pins: list[Pin]) -> Results:
    circuit = study.circuit
    lines = [
        line_of(study, pin.net, most=100) if not study.supplies.is_fixed(pin.net) else None for pin in pins
    ]
    yield Examined(len(pins))
    if len(pins) == 2 and lines[0] and pins[1].net in lines[0].nets:
        yield SHARED(
            "error",
            f"CC1 and CC2 of {part.ref} are joined, so a marked cable gets no power.",
            "Give each its own 5.1k to ground.",
            refs=[part.ref, *(one.part.ref for one in circuit.resistors(pins[0].net))],
            nets=[pins[0].net],
        )
    else:
        for pin, line in zip(pins, lines, strict=True):
            yield from _cc_pin(study, part, pin, line.nets if line else [])
    for role in ("usb+", "usb-") if len(pins) == 2 else ():
        data = [pin for pin in part.pins if pin_role(study, pin) == role]
        idle = [pin for pin in data if not circuit.is_connected(pin)]
        if len(data) == 2 and len(idle) == 1:
            yield ONE_SIDED(
                "warning",
                f"{describe_pin(idle[0])} is open, so data passes with the plug one way up only.",
                f"Join {data[0]} and {data[1]}.",
                refs=[part.ref],
                nets=[pin.net for pin in data],
                subject=str(idle[0]),
            )


def _cc_pin(study: Study, part: Component, pin: Pin, nets: list[str]) -> Results:
    circuit, supplies = study.circuit, study.supplies
    active = circuit.pins(
        nets, Kind.CHIP, Kind.MODULE, Kind.CONNECTOR, Kind.TRANSISTOR, Kind.JUMPER, Kind.SWITCH
    )
    resistors = [one for net in nets for one in circuit.resistors(net) if one.far.net not in nets]
    # A protector for CC has an inner pin for each outer one.
    passed_on = [one for one in circuit.pins(nets, Kind.PROTECTION, Kind.OTHER) if "CC" in one.name.upper()]
    handler = next((one.ref for one in active + passed_on if one.ref != part.ref), "")
    downs = [one for one in resistors if one.far.net in circuit.grounds]
    if (handler and not downs) or any(not supplies.is_fixed(one.far.net) for one in resistors):
        yield Unchecked("CC is left to another part", part.ref)
    elif not resistors:
        unfitted = [one.part.ref for net in nets for one in circuit.unfitted(net) if one.is_resistor]
        has_power = any(circuit.is_connected(one) for one in part.pins if "VBUS" in one.name.upper())
        state = "has no resistor" if nets else f"is tied to {pin.net}"
        ground = fixes.nearest_ground(study, part)
        yield MISSING(
            "error" if has_power else "warning",
            f"{describe_pin(pin)} {state}{not_fitted(unfitted)}, so a USB-C source gives no power.",
            "For a device, add 5.1k to ground; for a source, 56k to 5 V.",
            refs=[part.ref, *unfitted],
            nets=[pin.net],
            subject=str(pin),
            steps=fixes.add_part(study, Kind.RESISTOR, "5.1k", pin, ground) if nets and not unfitted else [],
        )
    elif any(one.ohms is None for one in resistors):
        yield Unchecked("value unreadable", resistors[0].part.ref)
    else:
        used = downs or resistors
        ohms = in_parallel(used)
        volts = supplies.volts(used[0].far.net)
        right = (5.1e3,) if downs else _RP.get(volts or 0, _RP[5.0] + _RP[3.3])
        off = min(abs(ohms / one - 1) for one in right)
        # A large resistor beside a controller only bleeds the line.
        if off > 0.1 and not (handler and ohms > 50e3):
            wanted = " or ".join(format_value(one, "ohm") for one in right)
            yield VALUE(
                "error" if off > 0.2 and not handler else "warning",
                f"{describe_pin(pin)} has {format_value(ohms, 'ohm')} to {used[0].far.net}, not {wanted}.",
                "For a device, use 5.1k to ground.",
                refs=[*(one.part.ref for one in used), part.ref],
                nets=[pin.net],
                subject=str(pin),
                steps=fixes.set_value(study, used[0].part, "5.1k") if len(downs) == 1 else [],
                ohms=round(ohms),
            )


def audit_esd(study: Study) -> Results:
    circuit = study.circuit
    for part in circuit.of_kind(Kind.CONNECTOR):
        if not _TOUCHED.search(f"{part.value} {part.lib_id} {part.bom.footprint}"):
            continue
        fast = part.named(_FAST_PIN)
        data = {
            p.net: p
            for p in part.pins
            if p in fast or (pin_role(study, p) or net_role(p.net)).startswith("usb")
        }
        bare: dict[str, list[Pin]] = {}
        far: list[tuple[float, Pin, Pin]] = []
        for pin in data.values():
            line = line_of(study, pin.net)
            clamps = circuit.pins(line.nets, Kind.PROTECTION, Kind.DIODE)
            exposed = circuit.pins(line.nets, Kind.CHIP, Kind.MODULE)
            yield Examined(bool(exposed or clamps))
            if exposed and not clamps:
                bare[pin.net] = exposed
            elif exposed and study.places(pin) and all(study.places(one) for one in clamps + exposed):
                start = study.places(pin)[0]
                clamp, chip = (
                    min((math.dist(start, study.places(p)[0]), p) for p in g) for g in (clamps, exposed)
                )
                far += [(clamp[0], clamp[1], pin)] * (clamp[0] > max(chip[0], nm(15)))
        if bare:
            reached = [pin.ref for pins in bare.values() for pin in pins]
            yield UNPROTECTED(
                "warning",
                f"Nothing protects {listed(bare)} from ESD between {part.ref} and {listed(reached)}.",
                "Add a low-capacitance ESD array at the connector.",
                refs=[part.ref, *reached],
                nets=bare,
                subject=part.ref,
            )
        for distance, clamp_pin, pin in sorted(far)[-1:]:
            yield FAR(
                "warning",
                f"{clamp_pin.ref} is {mm(distance, 1)} mm from {pin}, farther "
                "than the chip that it protects.",
                "Move it to the connector.",
                refs=[clamp_pin.ref, part.ref],
                nets=[pin.net],
                subject=part.ref,
                at=study.places(clamp_pin)[:1],
            )
