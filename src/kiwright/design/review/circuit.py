"""The circuit as it will be built: KiCad's nets, less the parts that are not fitted."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from kiwright.design.bom import BomPart, bom_parts
from kiwright.design.rails import is_ground_name
from kiwright.design.review.components import Component, Kind, functions, pin_type
from kiwright.model.nets import Connections, Pin
from kiwright.model.project import Design

# Fitted or not, these are places where something else may be attached.
ACCESS = (Kind.CONNECTOR, Kind.JUMPER, Kind.TEST_POINT)
# Where a signal starts or ends.
ENDS = (Kind.CHIP, Kind.MODULE, Kind.CONNECTOR)
GROUND_PIN = re.compile(r"[ADPS]?(GND|VSS).*")
_BRIDGED = re.compile(r"bridged(?![0-9])|net_?-?tie|_NC_|closed", re.IGNORECASE)
_PACK_PIN = re.compile(r"R([0-9]+)\.[12]")
# Up to this many ohms, a resistor is a link or a current shunt.
_LINK_OHMS = 1.0


class Branch(NamedTuple):
    """A part with two ends, or one resistor of a pack, seen from one of its nets."""

    part: Component
    near: Pin
    far: Pin

    @property
    def is_resistor(self) -> bool:
        return self.part.kind in (Kind.RESISTOR, Kind.RESISTOR_PACK)

    @property
    def ohms(self) -> float | None:
        """To direct current; None where that is unknown or there is no path."""
        part = self.part
        if self.is_resistor:
            return part.ohms
        is_closed = part.kind is Kind.JUMPER and _BRIDGED.search(f"{part.lib_id} {part.bom.footprint}")
        return 0.0 if is_closed or part.kind in (Kind.INDUCTOR, Kind.FUSE) else None

    @property
    def is_link(self) -> bool:
        return self.ohms is not None and self.ohms <= _LINK_OHMS


def in_parallel(resistors: Iterable[Branch]) -> float:
    """The ohms of resistors whose values are known."""
    return 1 / sum(1 / max(one.ohms or 0, 1e-3) for one in resistors)


class Circuit:
    def __init__(self, design: Design, connections: Connections, variant: str | None = None) -> None:
        self.connections = connections
        self.parts = _components(design, connections, variant)
        self.fitted = [part for part in self.parts.values() if part.is_fitted]
        present = {ref for ref, part in self.parts.items() if part.is_fitted or part.kind in ACCESS}
        self._pins = {
            name: [pin for pin in net.pins if pin.ref in present] for name, net in connections.nets.items()
        }
        self._branches: dict[str, list[Branch]] = {}
        self._unfitted: dict[str, list[Branch]] = {}
        for part in self.parts.values():
            for one, other in _ends(part):
                held = self._branches if part.ref in present else self._unfitted
                held.setdefault(one.net, []).append(Branch(part, one, other))
                held.setdefault(other.net, []).append(Branch(part, other, one))

    def of_kind(self, *kinds: Kind) -> list[Component]:
        return [part for part in self.fitted if part.kind in kinds]

    def kind(self, pin: Pin) -> Kind:
        return self.parts[pin.ref].kind

    def pins(self, nets: str | Iterable[str], *kinds: Kind) -> list[Pin]:
        """Those of the parts that are there, of these kinds if any are given."""
        found = (pin for net in ([nets] if isinstance(nets, str) else nets) for pin in self._pins[net])
        return [pin for pin in found if not kinds or self.kind(pin) in kinds]

    def is_connected(self, pin: Pin) -> bool:
        """Whether the drawing joins it to another part, fitted or not."""
        return any(other.ref != pin.ref for other in self.connections.nets[pin.net].pins)

    def branches(self, net: str) -> list[Branch]:
        return self._branches.get(net, [])

    def unfitted(self, net: str) -> list[Branch]:
        return self._unfitted.get(net, [])

    def resistors(self, net: str) -> list[Branch]:
        return [one for one in self.branches(net) if one.is_resistor]

    def capacitors(self, net: str) -> list[Branch]:
        return [one for one in self.branches(net) if one.part.kind is Kind.CAPACITOR]

    def grounded_capacitors(self, net: str) -> list[Branch]:
        return [one for one in self.capacitors(net) if one.far.net in self.grounds]

    def spread(self, net: str, passes: Callable[[Branch], bool]) -> list[str]:
        """The net, then those that it reaches through the branches that pass."""
        reached = {net: None}
        queue = [net]
        for here in queue:
            for branch in self.branches(here):
                if branch.far.net not in reached and passes(branch):
                    reached[branch.far.net] = None
                    queue.append(branch.far.net)
        return queue

    @cached_property
    def grounds(self) -> set[str]:
        """By name; or, whatever its name, a net that only ground pins of chips lie on."""
        named = {net for net in self._pins if is_ground_name(net) or net in ("0", "/0")}
        found = set(named)
        for net in self._pins.keys() - named:
            supplied = [pin for pin in self.pins(net, Kind.CHIP) if pin_type(pin).startswith("power_")]
            # A three-legged regulator may stand on a diode or a divider.
            supplied = [pin for pin in supplied if not named or len(self.parts[pin.ref].pins) > 4]
            names = [name for pin in supplied for name in functions(pin.name)[:1]]
            is_signed = re.match(r"[-+]|VEE|V?NEG|[NM][0-9]+V", net.rpartition("/")[2].upper())
            if len(self._pins[net]) > 1 and not is_signed and names and all(map(GROUND_PIN.fullmatch, names)):
                found.add(net)
        return found

    @cached_property
    def is_simulation(self) -> bool:
        """Drawn for the simulator, not to be built."""
        has_source = any(
            part.kind is Kind.SOURCE
            or part.fields.get("Sim.Device") in ("V", "I")
            or "Sim.Params" in part.fields
            for part in self.fitted
        )
        return has_source and sum(bool(part.bom.footprint) for part in self.fitted) * 2 < len(self.fitted)


def _ends(part: Component) -> Iterator[tuple[Pin, Pin]]:
    if part.kind is Kind.RESISTOR_PACK:
        yield from _pack_ends(part)
    elif len(part.nets) == 2 and part.kind not in (Kind.CHIP, Kind.MODULE, Kind.CONNECTOR, Kind.MECHANICAL):
        one, other = (next(pin for pin in part.pins if pin.net == net) for net in part.nets)
        yield one, other


def _pack_ends(part: Component) -> Iterator[tuple[Pin, Pin]]:
    pins = sorted(part.pins, key=lambda pin: (len(pin.number), pin.number))
    by_resistor: dict[str, list[Pin]] = {}
    for pin in pins:
        if found := _PACK_PIN.fullmatch(pin.name):
            by_resistor.setdefault(found[1], []).append(pin)
    common = next((pin for pin in pins if pin.name.upper().startswith("COM")), None)
    if by_resistor:
        pairs = [(ends[0], ends[1]) for ends in by_resistor.values() if len(ends) == 2]
    elif common:
        pairs = [(common, pin) for pin in pins if pin is not common]
    else:
        # Chip arrays pair the pins that face each other.
        is_array = len(pins) % 2 == 0 and "SIP" not in part.bom.footprint.upper()
        pairs = [(pins[n], pins[-1 - n]) for n in range(len(pins) // 2 * is_array)]
    yield from ((one, other) for one, other in pairs if one.net != other.net)


def _components(design: Design, connections: Connections, variant: str | None) -> dict[str, Component]:
    bought = {part.ref: part for part in bom_parts(design, variant)}
    found: dict[str, Component] = {}

    def add(own: BomPart, lib_id: str, description: str, prefix: str) -> None:
        pins = connections.pins_by_ref.get(own.ref, [])
        found.setdefault(own.ref, Component(bought.get(own.ref, own), lib_id, description, prefix, pins))

    for part in design.schematic.parts if design.has_schematic else []:
        drawn = part.units[0].definition
        told = drawn.fields if drawn else {}
        description = " ".join(told.get(name, "") for name in ("Description", "ki_description"))
        if part.on_board or part.ref in connections.pins_by_ref:
            own = BomPart(part.ref, part.fields, part.dnp)
            add(own, part.lib_id, description.strip(), drawn.prefix.upper() if drawn else "")
    for one in design.board.footprints if not design.has_schematic else []:
        own = BomPart(one.ref, one.fields | {"Footprint": one.lib_id}, "dnp" in one.attributes)
        add(own, one.lib_id, one.fields.get("Description") or one.fields.get("ki_description", ""), "")
    # KiCad's netlist spells the references of unannotated parts in its own way.
    for ref in connections.pins_by_ref.keys() - found.keys():
        add(BomPart(ref, {}, False), "", "", "?")
    return found
