"""Which pin each capacitor on a supply serves. A netlist does not say."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from kiwright.base.units import nm
from kiwright.design.pcb.power_nets import is_supply_pin, pin_name
from kiwright.design.placer.constraints import Request, Terminal
from kiwright.design.placer.habits import Circuit, Role
from kiwright.design.rails import is_supply_name
from kiwright.design.values import read_value
from kiwright.model.footprint import Pad

# Up to this, a capacitor serves one pin. Above it, it serves the rail.
_LARGEST_SMALL = 2.5e-6
# Few regulators are stable with less at their output.
_AMPLE = 1e-6
# On a sheet, a capacitor this close to a chip is drawn as that chip's.
_BESIDE = nm(40)
# Pins of one chip that are this close share a capacitor.
_NEIGHBOURS = nm(1.4)
_OUTPUT = re.compile(r"V?O(UT)?\d?|SW|LX")
# These draw next to nothing, so they come last.
_MINOR = re.compile(r"BAT|REF|VPP")


class Served(NamedTuple):
    # The capacitor's live pad.
    pad: Terminal
    pin: Terminal
    # Small, or all that its chip has, so that each millimetre counts. The rest are bulk or filters.
    is_decoupling: bool


def assign_capacitors(request: Request, circuit: Circuit, moving: Collection[int]) -> Iterator[Served]:
    by_net = defaultdict(list)
    for part in sorted(part for part, role in circuit.roles.items() if role is Role.CAPACITOR):
        live = sorted((pad.net, index) for index, pad in enumerate(circuit.pads[part]) if pad.net)
        if circuit.is_grounded_capacitor(part) or all(circuit.is_rail(net) for net, _ in live):
            for net, index in [one for one in live if one[0] not in circuit.grounds][:1]:
                by_net[net].append((part, index))
    for net, capacitors in sorted(by_net.items()):
        if pins := _pins(circuit, net):
            yield from _Rail(request, circuit, pins, moving).share(capacitors)


def gap(circuit: Circuit, served: Served) -> float:
    return math.dist(circuit.pad(served.pad).position, circuit.pad(served.pin).position)


def _pins(circuit: Circuit, net: str) -> list[Terminal]:
    """Those that want a capacitor, as an enable or an address pin tied to the rail does not."""
    terminals, roles = circuit.nets[net], circuit.roles
    on_chips = [one for one in terminals if roles[one[0]] is Role.CHIP]
    if net not in circuit.supplies:
        return on_chips if len({part for part, _ in on_chips}) == 1 else []
    powered = [one for one in terminals if roles[one[0]] in (Role.CHIP, Role.CRYSTAL)]
    # Of pins that a symbol stacks, only one has the type.
    names = {one: (one[0], pin_name(circuit.pad(one)) or one[1]) for one in powered}
    supplied = {names[one] for one in powered if is_supply_pin(circuit.pad(one))}
    pins = [one for one in powered if names[one] in supplied]
    for chip in sorted({part for part, _ in on_chips}):
        # Many symbols give no pin a type.
        if not any(map(is_supply_pin, circuit.pads[chip])):
            own = [one for one in on_chips if one[0] == chip]
            pins += [one for one in own if is_supply_name(pin_name(circuit.pad(one)))] or own
    # A switching regulator's output is at its inductor.
    chokes = [one for one in terminals if _is_choke(circuit, one[0])]
    return (pins or on_chips) + chokes


def _is_choke(circuit: Circuit, part: int) -> bool:
    return circuit.roles[part] is Role.INDUCTOR and bool(circuit.tight_links(part))


def _is_output(pad: Pad) -> bool:
    return pad.node.value("pintype") == "power_out" or bool(_OUTPUT.fullmatch(pin_name(pad)))


def _regulates(circuit: Circuit, part: int) -> bool:
    pads = circuit.pads[part]
    outputs = (_is_output(pad) for pad in pads if pad.net in circuit.supplies)
    return _is_choke(circuit, part) or (len({pad.net for pad in pads}) <= 10 and any(outputs))


class _Rail:
    """Hands out the capacitors of one net."""

    def __init__(
        self, request: Request, circuit: Circuit, pins: list[Terminal], moving: Collection[int]
    ) -> None:
        self._request, self._circuit, self._pins, self._moving = request, circuit, pins, moving
        self._at = {pin: circuit.pad(pin).position for pin in pins}
        self._minor = {pin for pin in pins if _MINOR.search(pin_name(circuit.pad(pin)))}
        self._sheets = {chip: self._sheet(chip) for chip, _ in pins}
        self._sources = {chip for chip in self._sheets if _regulates(circuit, chip)}
        # How many each pin and each chip has so far, by whether they are small.
        self._loads: Counter[tuple[Terminal | int, bool]] = Counter()
        self._beside: dict[int, tuple[float, int]] = {}

    def share(self, capacitors: list[Terminal]) -> list[Served]:
        """Those with no choice go first. The rest give each chip one, and then go round the pins."""
        free = [
            part for part, _ in capacitors if part in self._moving and not self._request.wishes[part].company
        ]
        self._beside = {part: self._drawn_beside(part) for part in free}
        owners = self._of_regulators(sorted(free, key=self._farads))

        def turn(capacitor: Terminal) -> tuple[bool, bool, bool, float, float]:
            part = capacitor[0]
            apart = self._beside.get(part, (0, -1))[0]
            return part in self._moving, part in self._beside, part not in owners, self._farads(part), apart

        chosen = {}
        for capacitor in sorted(capacitors, key=turn):
            if pin := self._choose(capacitor, owners.get(capacitor[0])):
                chosen[capacitor] = pin
                self._count(pin, self._is_small(capacitor[0]))
        served, is_supply = [], self._circuit.pad(capacitors[0]).net in self._circuit.supplies
        for capacitor, pin in chosen.items():
            is_alone = not self._loads[pin[0], True] and self._loads[pin[0], False] == 1
            served.append(Served(capacitor, pin, is_supply and (is_alone or self._is_small(capacitor[0]))))
        return served

    def _of_regulators(self, rising: list[int]) -> dict[int, int]:
        """To be stable, each needs the large ones drawn beside it or, if all are tiny, a spare one."""
        largest = {self._beside[part][1]: part for part in rising}
        spare = [part for part in rising if self._beside[part][1] not in self._sources]
        for chip in sorted(
            {pin[0] for pin in self._pins if _is_output(self._circuit.pad(pin))} & self._sources
        ):
            ample = [
                one for one in spare if self._farads(one) >= _AMPLE and self._sheet(one) == self._sheets[chip]
            ]
            if ample and (chip not in largest or self._farads(largest[chip]) < _AMPLE):
                largest[chip] = ample[-1]
                spare.remove(ample[-1])
        owners = {part: self._beside[part][1] for part in rising if not self._is_small(part)}
        owners |= {part: chip for chip, part in largest.items() if chip in self._sources}
        return {part: chip for part, chip in owners.items() if chip in self._sources}

    def _choose(self, capacitor: Terminal, owner: int | None) -> Terminal | None:
        part, pins = capacitor[0], self._pins
        if part not in self._moving:
            if standing := [pin for pin in pins if pin[0] not in self._moving]:
                at = self._circuit.pad(capacitor).position
                return min(standing, key=lambda pin: math.dist(self._at[pin], at))
        elif company := set(self._request.wishes[part].company):
            pins = [pin for pin in pins if pin in company]
        is_small, sheet, meant = self._is_small(part), self._sheet(part), self._beside.get(part, (0, -1))[1]

        def rank(pin: Terminal) -> tuple[bool, bool, float, int]:
            chip, is_source = pin[0], pin[0] in self._sources
            # Unless the drawing says otherwise, a regulator comes first for bulk and last for decoupling.
            is_unlikely = chip != meant if meant >= 0 else is_source == is_small
            has = self._loads[chip, True] + self._loads[chip, False] * (is_source or not is_small)
            cost = self._loads[pin, is_small] + 0.9 * is_unlikely + 0.05 * (pin in self._minor) - (not has)
            return chip != owner, self._sheets[chip] != sheet, cost, has

        return min(pins, key=rank, default=None)

    def _count(self, pin: Terminal, is_small: bool) -> None:
        chip, number = pin[0], self._circuit.pad(pin).number
        self._loads[chip, is_small] += 1
        for other in (one for one in self._pins if one[0] == chip):
            is_close = math.dist(self._at[other], self._at[pin]) < _NEIGHBOURS
            self._loads[other, is_small] += is_close or self._circuit.pad(other).number == number

    def _drawn_beside(self, capacitor: int) -> tuple[float, int]:
        """The gap to the chip that it is drawn beside, and that chip or -1."""
        if len(self._sheets) == 1:
            return 0, self._pins[0][0]
        footprints, drawn = self._circuit.footprints, self._request.drawn
        gaps = ((drawn.gap(footprints[capacitor].ref, footprints[chip].ref), chip) for chip in self._sheets)
        return min([(_BESIDE, -1), *gaps])

    def _farads(self, capacitor: int) -> float:
        """A value that cannot be read counts as 100 nF."""
        return read_value(self._circuit.footprints[capacitor].value, "F") or 1e-7

    def _is_small(self, capacitor: int) -> bool:
        return self._farads(capacitor) <= _LARGEST_SMALL

    def _sheet(self, part: int) -> str:
        return self._circuit.footprints[part].symbol_path.rpartition("/")[0]
