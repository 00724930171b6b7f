"""The lines of buses, told by the names of their pins and nets, and followed through series parts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kiwright.design.rails import leaf_name
from kiwright.design.review.circuit import ENDS, Branch
from kiwright.design.review.components import Kind, functions
from kiwright.design.review.study import Study
from kiwright.model.nets import Pin

# Above this, a resistor in series no longer passes a fast signal.
_SERIES_OHMS = 220
_USB = r"(.*[_.])?(USB|U|OTG|UP)?[0-9]?_?(FS_|HS_)?"
ROLES = {
    "sda": re.compile(r"(.*[_.])?(I2C[0-9]?_?)?SDA[0-9]?(_.*)?"),
    "scl": re.compile(r"(.*[_.])?(I2C[0-9]?_?)?SCL[0-9]?(_.*)?"),
    "usb+": re.compile(rf"{_USB}(D_?\+|DP|D_P|DPLUS|DATA\+)[0-9]?|(.*_)?USB[0-9]?(_P|_?\+)"),
    "usb-": re.compile(rf"{_USB}(D_?-|D[MN]|D_[MN]|DMINUS|DATA-)[0-9]?|(.*_)?USB[0-9]?(_[MN]|_?-)"),
    "can+": re.compile(r"(.*[_.])?CAN[0-9]?_?(H|HI|HIGH|\+|P)"),
    "can-": re.compile(r"(.*[_.])?CAN[0-9]?_?(L|LO|LOW|-|N)"),
    "tx": re.compile(r"(U(S?ART)?[0-9]?_?)?TXD?[0-9]?"),
    "rx": re.compile(r"(U(S?ART)?[0-9]?_?)?RXD?[0-9]?"),
}
# DDR memory has DM pins, and a display has DP.
_USB_PARTNER = {"usb+": "usb-", "usb-": "usb+"}
# Beside these, D+ and D- are a flip-flop's or an amplifier's.
_CLOCK_PAIR = re.compile(r"[CQ]_?(LK)?[-+PN]|CLK_?[-+PN]|IN[-+]")


class Line(NamedTuple):
    """One signal: a net, and those that series parts join to it."""

    nets: list[str]
    pins: list[Pin]


def pin_role(study: Study, pin: Pin) -> str:
    """Only of a pin that has this one job. A port pin can be given any."""
    names = functions(pin.name)
    # An FPGA lists a port pin's jobs with underscores.
    if pin.name.count("_") > 3:
        return ""
    role = next(
        (role for role, pattern in ROLES.items() if len(names) == 1 and pattern.fullmatch(names[0])), ""
    )
    if role in _USB_PARTNER:
        part = study.circuit.parts[pin.ref]
        return role if part.named(ROLES[_USB_PARTNER[role]]) and not part.named(_CLOCK_PAIR) else ""
    return role


def net_role(net: str) -> str:
    name = re.sub(r"[~{}]", "", leaf_name(net).upper())
    if name.startswith(("NET-(", "UNCONNECTED-")):
        return ""
    return next((role for role, pattern in ROLES.items() if pattern.fullmatch(name)), "")


def is_series(study: Study, branch: Branch, most: float = _SERIES_OHMS) -> bool:
    """Whether a signal passes through it."""
    if branch.ohms is None or branch.ohms > most or study.supplies.is_fixed(branch.far.net):
        return False
    return not (branch.ohms > 40 and is_termination(study, branch))


def is_termination(study: Study, branch: Branch) -> bool:
    """It lies across two pins of one chip, as on a pair or around an amplifier."""
    shared = {pin.ref for pin in study.circuit.pins(branch.near.net, Kind.CHIP)}
    return any(pin.ref in shared for pin in study.circuit.pins(branch.far.net, Kind.CHIP))


def passages(study: Study, net: str, most: float = _SERIES_OHMS) -> Iterator[tuple[Pin, Pin]]:
    """Where a signal leaves a net: by a series part, a choke, or the two pins of one protected line."""
    circuit = study.circuit
    yield from ((one.near, one.far) for one in circuit.branches(net) if is_series(study, one, most))
    for pin in circuit.pins(net, Kind.PROTECTION):
        twins = (one for one in circuit.parts[pin.ref].pins if one.name == pin.name and one.net != net)
        yield from ((pin, one) for one in twins if re.fullmatch(r"(I/?O|CH|D)_?[0-9][-+]?", pin.name.upper()))


def line_of(study: Study, net: str, most: float = _SERIES_OHMS) -> Line:
    nets = [net]
    seen = {net}
    for here in nets:
        for _, far in passages(study, here, most):
            if far.net not in seen:
                seen.add(far.net)
                nets.append(far.net)
    return Line(nets, study.circuit.pins(nets))


def lines_of(study: Study, *roles: str) -> list[Line]:
    """Each line that has a pin, or a net, with one of these roles."""
    found: list[Line] = []
    seen: set[str] = set()
    patterns = [ROLES[role] for role in roles]
    for net in study.circuit.connections.nets:
        if net in seen or study.supplies.is_fixed(net):
            continue
        pins = study.circuit.pins(net, *ENDS)
        likely = (pin for pin in pins if any(p.fullmatch(n) for p in patterns for n in functions(pin.name)))
        if net_role(net) in roles or any(pin_role(study, pin) in roles for pin in likely):
            found.append(line_of(study, net))
            seen.update(found[-1].nets)
    return found
