"""I2C and other open-drain lines: their pull-ups, and their addresses."""

import re
from itertools import combinations

from kiwright.design.review import fixes
from kiwright.design.review.circuit import Branch, in_parallel
from kiwright.design.review.components import Component, Kind, describe_pin, pin_type
from kiwright.design.review.issues import Examined, Issue, Results, Rule, Unchecked, listed, not_fitted
from kiwright.design.review.signals import Line, line_of, lines_of, pin_role
from kiwright.design.review.study import Study
from kiwright.design.values import format_value

_I2C = "I2C-bus specification (NXP UM10204), pull-up resistor sizing"
MISSING = Rule("pullup_missing", "heuristic", _I2C)
ELSEWHERE = Rule("pullup_off_board", "heuristic", _I2C)
DOUBLED = Rule("pullup_doubled", "calculated", _I2C)
VALUE = Rule("pullup_value", "calculated", f"{_I2C}: 3 mA at 0.4 V, and a rise of 1 µs into 50 pF")
OPEN_DRAIN = Rule("open_drain_without_pullup", "heuristic", "An open-drain output can only pull low")
ADDRESS = Rule("i2c_address_clash", "heuristic", "Like parts with like straps answer to one address")

_WEAKEST = 1e-6 / (0.8473 * 50e-12)
_ADDRESS_PIN = re.compile(r"A[0-2]|AD(D|R|DR)?_?[0-2]?|SA0")
_COMPUTER = re.compile(r"raspberry|compute|jetson|beagle|\bSOM\b", re.IGNORECASE)
_SELECT_PIN = re.compile(r"X?SHUT|N?(EN|CE|RESET|RST)")


def audit(study: Study) -> Results:
    lines = lines_of(study, "sda", "scl")
    results = [one for line in lines for one in (*_i2c(study, line), *_addresses(study, line))]
    elsewhere = [one for one in results if isinstance(one, Issue) and one.rule is ELSEWHERE]
    yield from (one for one in results if not (isinstance(one, Issue) and one.rule is ELSEWHERE))
    if nets := [one.nets[0] for one in elsewhere]:
        yield ELSEWHERE(
            "info",
            f"No pull-up on {listed(nets)}, so what is plugged in must bring one.",
            elsewhere[0].fix,
            refs=[ref for one in elsewhere for ref in one.refs],
            nets=nets,
            subject="all",
        )
    covered = {net for line in lines for net in line.nets}
    for part in study.circuit.of_kind(Kind.CHIP):
        for pin in part.pins:
            if pin_type(pin) == "open_collector" and pin.net not in covered:
                covered.add(pin.net)
                yield from _open_drain(study, line_of(study, pin.net))


def pull_ups(study: Study, line: Line) -> list[Branch]:
    return [
        one
        for net in line.nets
        for one in study.circuit.resistors(net)
        if one.far.net in study.supplies.rails
    ]


def _i2c(study: Study, line: Line) -> Results:
    circuit, net = study.circuit, line.nets[0]
    on_chips = circuit.pins(line.nets, Kind.CHIP)
    ups = pull_ups(study, line)
    # A pin that leads to no other part is only tied off.
    ends = circuit.pins(line.nets, Kind.CHIP, Kind.MODULE, Kind.CONNECTOR, Kind.TRANSISTOR, Kind.JUMPER)
    if not (on_chips or ups) or len({pin.ref for pin in ends}) < 2:
        return
    yield Examined()
    refs = [one.part.ref for one in ups]
    if not ups:
        yield from _without_pull_up(study, line)
    elif len(ups) > 1 and len({one.near.net for one in ups}) == 1:
        together = 1 / sum(1 / (one.ohms or 1e9) for one in ups)
        rails = list(dict.fromkeys(one.far.net for one in ups))
        yield DOUBLED(
            "warning",
            f"{net} is pulled up by {listed(refs)}, to {listed(rails)}: "
            f"{format_value(together, 'ohm')} together.",
            "Keep one, and leave the others unfitted.",
            refs=refs,
            nets=[net, *rails],
            subject=net,
        )
    elif any(one.ohms is None for one in ups):
        yield Unchecked("value unreadable", refs[0])
    else:
        ohms = in_parallel(ups)
        volts = study.supplies.volts(ups[0].far.net) or 3.3
        is_strong = (volts - 0.4) / ohms > 3e-3 * 1.05
        if is_strong or ohms > _WEAKEST:
            effect = (
                f"draws {(volts - 0.4) / ohms * 1e3:.3g} mA, over I2C's 3 mA"
                if is_strong
                else "rises too slowly"
            )
            # Fast-mode Plus allows more current, and a slow, short bus less.
            is_arguable = (volts - 0.4) / ohms < 5e-3 if is_strong else ohms < 40e3
            yield VALUE(
                "info" if is_arguable else "warning",
                f"With {listed(refs)} at {format_value(ohms, 'ohm')}, {net} {effect}.",
                "Use 2.2k to 10k.",
                refs=refs,
                nets=[net],
                steps=fixes.set_value(study, ups[0].part, "4.7k") if len(ups) == 1 else [],
                ohms=round(ohms),
                volts=volts,
            )


def _without_pull_up(study: Study, line: Line) -> Results:
    circuit, net = study.circuit, line.nets[0]
    wider = line_of(study, net, most=1000)
    on_chips = circuit.pins(line.nets, Kind.CHIP)
    if pull_ups(study, wider):
        return
    if any(pin_type(pin) == "tri_state" for pin in wider.pins) or circuit.pins(line.nets, Kind.TRANSISTOR):
        yield Unchecked("driven by a buffer or a transistor", net)
        return
    resistors = [one for here in line.nets for one in circuit.resistors(here) if one.far.net not in line.nets]
    # Tied off, or pulled up by way of a jumper or a port pin.
    if any(one.far.net not in circuit.grounds for one in resistors):
        return
    owners = {pin.ref for pin in on_chips}
    # A processor's module brings no pull-ups, but a sensor's or a computer's does.
    modules = circuit.pins(line.nets, Kind.MODULE)
    may_bring = any(pin_role(study, pin) or _COMPUTER.search(circuit.parts[pin.ref].words) for pin in modules)
    is_local = len(owners | {pin.ref for pin in modules}) > 1 and not may_bring
    leaves = circuit.pins(line.nets, Kind.CONNECTOR, Kind.MODULE)
    if not (is_local or leaves):
        return
    unfitted = [one.part.ref for here in line.nets for one in circuit.unfitted(here) if one.is_resistor]
    device = next((pin for pin in on_chips if pin_role(study, pin)), on_chips[0])
    levels = {study.supplies.logic_level(pin) for pin in on_chips}
    rails = {pin.net for pin in study.supplies.pins_of(circuit.parts[device.ref])}
    rail = [one for one in sorted(rails) if len(rails) == 1 or {study.supplies.volts(one)} == levels]
    can_add = rail and len(levels - {None}) <= 1 and not (unfitted or resistors)
    yield (MISSING if is_local else ELSEWHERE)(
        "warning",
        f"{net} has no pull-up{not_fitted(unfitted)}.",
        "Add 4.7k to the bus's supply.",
        refs=[*sorted(owners), *unfitted, *(one.part.ref for one in resistors)],
        nets=line.nets,
        subject=net,
        steps=fixes.add_part(study, Kind.RESISTOR, "4.7k", device, rail[0]) if can_add else [],
        pulled_down_by=[one.part.ref for one in resistors],
    )


def _open_drain(study: Study, line: Line) -> Results:
    circuit = study.circuit
    drains = [pin for pin in line.pins if pin_type(pin) == "open_collector"]
    readers = [pin for pin in circuit.pins(line.nets, Kind.CHIP) if pin_type(pin) == "input"]
    if not readers or study.supplies.is_fixed(line.nets[0]):
        return
    yield Examined()
    others = [pin for pin in line.pins if pin not in drains + readers]
    if all(circuit.kind(pin) in (Kind.CAPACITOR, Kind.TEST_POINT, Kind.SWITCH) for pin in others):
        has_own = all(re.search("RST|RESET|RUN|MR", pin.name.upper()) for pin in readers)
        yield OPEN_DRAIN(
            "info" if has_own else "warning",
            f"{describe_pin(drains[0])} is open-drain and drives {describe_pin(readers[0])} with no pull-up.",
            "Add 10k to the input's supply, unless it has a resistor inside.",
            refs=[pin.ref for pin in drains + readers],
            nets=line.nets,
            subject=str(drains[0]),
        )


def _addresses(study: Study, line: Line) -> Results:
    circuit = study.circuit
    alike: dict[object, list[Component]] = {}
    for pin in circuit.pins(line.nets, Kind.CHIP):
        part = circuit.parts[pin.ref]
        straps = sorted(part.named(_ADDRESS_PIN))
        if pin_role(study, pin) == "sda" and straps:
            clocks = [one.net for one in part.pins if pin_role(study, one) == "scl"]
            selects = [_strap(study, one.net) or one.net for one in sorted(part.named(_SELECT_PIN))]
            levels = [_strap(study, one.net) for one in straps]
            if all(levels):
                alike.setdefault((part.value, *clocks, *levels, *selects), []).append(part)
    for one, other in (pair for parts in alike.values() for pair in combinations(parts[:3], 2)):
        yield ADDRESS(
            "error",
            f"{one.ref} and {other.ref} ({one.value}) share {line.nets[0]} "
            "with their address pins tied alike.",
            "Tie an address pin of one the other way.",
            refs=[one.ref, other.ref],
            nets=line.nets[:1],
        )


def _strap(study: Study, net: str) -> str:
    """A resistor's value may itself choose the address, so it counts too."""
    if study.supplies.is_fixed(net):
        return "low" if net in study.circuit.grounds else "high"
    resistors = study.circuit.resistors(net)
    if (
        len(resistors) == 1
        and len(study.circuit.pins(net)) == 2
        and study.supplies.is_fixed(resistors[0].far.net)
    ):
        return f"{_strap(study, resistors[0].far.net)} by {resistors[0].ohms}"
    return ""
