"""Which nets are supplies, and at what voltage."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from kiwright.design.rails import is_supply_name, leaf_name, named_volts
from kiwright.design.review.circuit import GROUND_PIN, Branch, Circuit
from kiwright.design.review.components import Component, Kind, functions, pin_type
from kiwright.design.review.regulators import find_regulators
from kiwright.model.intent import Rail
from kiwright.model.nets import UNNAMED, Pin

MAIN_SUPPLY_PIN = re.compile(r"V(CC|DD)|(IO|A|D)VDD|AVCC|V(CC|DD)_?(IO|A|D)[0-9]?")
_IO_SUPPLY_PIN = re.compile(r"IOVDD[0-9]?|V(CC|DD)_?IO.*|V_?IO|VCCO.*|OVDD|VLOGIC")
_POSITIVE = re.compile(r"\+.+|[ADP]?V(CC|DD|BUS|BAT+|SYS|USB|CORE|IO).*|V\+")
_SUPPLY_LIKE = re.compile(r"[V+]|IN|PWR|POWER|BAT|^.?$", re.IGNORECASE)
_NEGATIVE = re.compile(r"-.+|V-|VEE.*|VNEG.*|.*V_?(NEG|N|-)")
_LOW_SUPPLY_PIN = re.compile(r"V(EE|S?-|CC-|SS|NEG)")
_VBUS = re.compile("VBUS")


class Level(NamedTuple):
    volts: float
    # "stated" in the design intent, "name" of the net, or the reference of the part that sets it.
    by: str

    @property
    def is_declared(self) -> bool:
        return self.by in ("stated", "name")

    @property
    def is_passed_on(self) -> bool:
        return self.by.startswith("link to ")


class Supplies:
    def __init__(self, circuit: Circuit, stated: Mapping[str, Rail]) -> None:
        self._circuit = circuit
        self.regulators = find_regulators(circuit)
        self.levels: dict[str, Level] = {}
        self._pins: dict[Component, list[Pin]] = {}
        nets = circuit.connections.nets
        for net in nets:
            volts = stated[net].voltage if net in stated else None
            if volts is not None:
                self.levels[net] = Level(volts, "stated")
            elif net in circuit.grounds:
                self.levels[net] = Level(0.0, "name")
            elif (volts := self._by_name(net)) is not None:
                self.levels[net] = Level(volts, "name")
        self._infer()
        supplied = {pin.net for part in circuit.of_kind(Kind.CHIP, Kind.MODULE) for pin in self.pins_of(part)}
        named = {net for net in nets if is_supply_name(net) and self._carries_power(net)}
        outputs = {one.output for one in self.regulators} | {
            one.input.net for one in self.regulators if one.input
        }
        self.rails = (
            self.levels.keys() | supplied | named | outputs | (stated.keys() & nets)
        ) - circuit.grounds

    def volts(self, net: str) -> float | None:
        return self.levels[net].volts if net in self.levels else None

    def is_fixed(self, net: str) -> bool:
        """A supply or a ground, as opposed to a signal."""
        return net in self.rails or net in self._circuit.grounds

    def is_positive(self, net: str) -> bool:
        if net in self.levels:
            return self.levels[net].volts > 0
        return net in self.rails and (
            not self.has_negative or bool(_POSITIVE.fullmatch(leaf_name(net).upper()))
        )

    @cached_property
    def has_negative(self) -> bool:
        """Whether anything suggests a supply below ground."""
        circuit = self._circuit
        lows = (
            pin for part in circuit.of_kind(Kind.CHIP, Kind.MODULE) for pin in part.named(_LOW_SUPPLY_PIN)
        )
        return (
            any(level.volts < 0 for level in self.levels.values())
            or any(_NEGATIVE.fullmatch(leaf_name(net).upper()) for net in circuit.connections.nets)
            or any(pin.net in self.rails for pin in lows)
            or any(re.search(r"negative|invert", one.part.words.lower()) for one in self.regulators)
        )

    def pins_of(self, part: Component) -> list[Pin]:
        """Those by which a chip is supplied. Of stacked pins, symbols give only one the type."""
        if part not in self._pins:
            # Symbols also give the type to pins that only take a resistor, such as a memory's ZQ.
            typed = [
                pin
                for pin in part.pins
                if pin_type(pin) == "power_in" and (_SUPPLY_LIKE.search(pin.name) or pin.net in self.levels)
            ]
            names = {pin.name for pin in typed} | {pin.name for pin in part.named(MAIN_SUPPLY_PIN)}
            names -= {pin.name for pin in part.pins if pin_type(pin) == "power_out"}
            names -= {"", *(pin.name for pin in part.named(GROUND_PIN))}
            self._pins[part] = [
                pin
                for pin in part.pins
                if (pin.name in names or (pin in typed and not pin.name))
                and pin.net not in self._circuit.grounds
                and self._circuit.is_connected(pin)
            ]
        return self._pins[part]

    def logic_level(self, pin: Pin) -> float | None:
        """The supply behind a chip's signal pin, where the chip leaves no doubt of it."""
        part = self._circuit.parts[pin.ref]
        supplies = [*self.pins_of(part), *(one for one in part.pins if pin_type(one) == "power_out")]
        side = re.fullmatch(r"[0-9]?([AB])[0-9]?", pin.name)
        sides = {functions(one.name)[0]: one for one in supplies if functions(one.name)}
        if "VCCA" in sides and "VCCB" in sides:
            supplies = [sides[f"VCC{side[1]}"]] if side else []
        elif for_io := [one for one in supplies if any(map(_IO_SUPPLY_PIN.fullmatch, functions(one.name)))]:
            supplies = for_io
        elif not any(MAIN_SUPPLY_PIN.fullmatch(name) for name in sides):
            return None
        levels = {self.volts(one.net) for one in supplies}
        level = levels.pop() if len(levels) == 1 and part.kind is Kind.CHIP else None
        return level if level and 0 < level <= 5.5 else None

    def _by_name(self, net: str) -> float | None:
        """A longer name may be that of a signal, as TX_3V3, or of one chip's own bias, as 12V_VDD."""
        volts = None if net.startswith(UNNAMED) else named_volts(net)
        if volts is None or re.fullmatch(r"[-+P]?[0-9.,]+V[0-9]*[A-Z]?", leaf_name(net), re.IGNORECASE):
            return volts
        small = (Kind.CAPACITOR, Kind.RESISTOR, Kind.TEST_POINT)
        users = {pin.ref for pin in self._circuit.pins(net) if self._circuit.kind(pin) not in small}
        is_made = any(one.output == net for one in self.regulators)
        is_bias = len(users) == 1 and leaf_name(net)[0].isdigit() and not is_made
        has_coil = any(one.part.kind is Kind.INDUCTOR for one in self._circuit.branches(net))
        is_switched = has_coil and not self._circuit.grounded_capacitors(net)
        return volts if self._carries_power(net) and not (is_bias or is_switched) else None

    def _carries_power(self, net: str) -> bool:
        circuit = self._circuit
        return (
            leaf_name(net).startswith("+")
            or any(pin_type(pin).startswith("power_") for pin in circuit.pins(net))
            or any((one.part.farads or 1) >= 1e-6 for one in circuit.grounded_capacitors(net))
        )

    def _infer(self) -> None:
        circuit = self._circuit
        for regulator in self.regulators:
            if volts := regulator.volts:
                self.levels.setdefault(regulator.output, Level(round(volts, 2), regulator.part.ref))
        for part in circuit.of_kind(Kind.CONNECTOR):
            # A controller on CC may negotiate more than 5 V.
            is_negotiated = any(
                circuit.pins(pin.net, Kind.CHIP, Kind.MODULE)
                for pin in part.pins
                if pin.name.startswith("CC")
            )
            for pin in [] if is_negotiated else part.named(_VBUS):
                self.levels.setdefault(pin.net, Level(5.0, part.ref))
        for net, level in list(self.levels.items()):
            for reached in circuit.spread(net, self._is_steady_link)[1:] if level.volts else ():
                self.levels.setdefault(reached, Level(level.volts, f"link to {net}"))

    def _is_steady_link(self, branch: Branch) -> bool:
        """The far side of a coil may be switched, and that of a shunt may be a motor's or an LED's."""
        far = branch.far.net
        if not branch.is_link or far in self.levels:
            return False
        is_smooth = bool(self._circuit.grounded_capacitors(far)) and not self._circuit.pins(
            far, Kind.TRANSISTOR
        )
        is_small = all((one.part.farads or 1) < 1e-8 for one in self._circuit.grounded_capacitors(far))
        return branch.part.kind in (Kind.FUSE, Kind.JUMPER) or (is_smooth and not is_small)
