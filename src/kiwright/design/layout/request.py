"""A circuit as it is asked for, checked against the libraries and against what is there."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from kiwright.base.errors import Conflict, InvalidArgument, LimitExceeded
from kiwright.base.text import shorten
from kiwright.design.sch.fields import check_reference, field_name
from kiwright.design.sch.sheet_writer import SheetWriter
from kiwright.design.sch.wiring import Terminal, is_bus_name, sheet_map
from kiwright.model.nets import UNNAMED, choose_pin_numbers, split_pin
from kiwright.model.sheets import Sheet
from kiwright.model.symbol_definition import Definition, SymbolPin

MAX_PARTS = 500
_UNFIT = re.compile(r"[\x00-\x1f\x7f]|\$\{|^~?$|^.{201}")


class PartRequest(NamedTuple):
    ref: str
    symbol: str
    fields: Mapping[str, str] = {}
    dnp: bool = False
    # Parts that share one are drawn together, under it as a heading. Labels join the blocks.
    block: str = ""


class NetRequest(NamedTuple):
    name: str
    pins: Sequence[str]
    # Never joined to a net that has the same name, and labelled only where it cannot be wired.
    is_private: bool = False
    # A lone pin on it is marked as unconnected, and keeps the name until something joins it.
    may_wait: bool = False


class Request(NamedTuple):
    parts: Sequence[PartRequest]
    nets: Sequence[NetRequest]
    no_connect: Sequence[str] = ()


@dataclass(eq=False)
class NewPart:
    ref: str
    definition: Definition
    fields: dict[str, str]
    dnp: bool
    block: str

    @cached_property
    def pins(self) -> list[SymbolPin]:
        return self.definition.pins(None)

    @cached_property
    def joined(self) -> dict[str, set[str]]:
        """For each pin number, all that the symbol itself joins it to: by stacking, or as jumpers."""
        places: dict[object, list[str]] = {}
        for unit in range(1, self.definition.unit_count + 1):
            for pin in self.definition.pins(unit):
                if pin.type != "no_connect":
                    places.setdefault((unit, pin.at), []).append(pin.number)
                if pin.is_implicit_power:
                    places.setdefault(pin.name, []).append(pin.number)
        groups = {pin.number: {pin.number} for pin in self.pins}
        for numbers in (*places.values(), *self.definition.jumpers):
            group = {number for one in numbers for number in groups.get(one, ())}
            groups |= dict.fromkeys(group, group)
        return groups


class OldPin(NamedTuple):
    sheet: Sheet
    terminal: Terminal


@dataclass(eq=False)
class WantedNet:
    name: str
    is_private: bool
    new: dict[tuple[NewPart, str], None] = field(default_factory=dict)
    old: list[OldPin] = field(default_factory=list)

    @property
    def is_spare(self) -> bool:
        """Whether it has one pin, with those that its symbol joins to it."""
        first = next(iter(self.new), None)
        return first is not None and not self.old and len(self.new) == len(first[0].joined[first[1]])

    @property
    def pins(self) -> list[SymbolPin]:
        new = [pin for part, number in self.new for pin in part.pins if pin.number == number]
        return new + [one.terminal.pin for one in self.old if one.terminal.pin]


class Circuit:
    """A request with every name resolved."""

    def __init__(self, writer: SheetWriter, request: Request) -> None:
        if len(request.parts) > MAX_PARTS:
            raise LimitExceeded(
                f"One call draws at most {MAX_PARTS} parts.", "Spread them over several sheets."
            )
        self._schematic = writer.draft.schematic
        self.parts: dict[str, NewPart] = {}
        self._old_refs = {part.ref for part in self._schematic.parts}
        for part in request.parts:
            self._add_part(writer, part)
        self._refs = {*self.parts, *self._old_refs}
        self.nets: list[WantedNet] = []
        self._public: dict[str, WantedNet] = {}
        # By reference and pin number.
        self.net_of: dict[tuple[str, str], WantedNet] = {}
        # In the order of the request, where two may be one.
        self.asked = [self._add_net(net) for net in request.nets]
        self._add_hidden_power_nets()
        self.closed: set[tuple[str, str]] = set()
        # Pins of parts that were there, and whether each was named on its own.
        self.closed_old: list[tuple[OldPin, bool]] = []
        for text in request.no_connect:
            self._close(text)

    def _add_part(self, writer: SheetWriter, part: PartRequest) -> None:
        ref, definition = part.ref.strip(), writer.definition(part.symbol.strip())
        if definition.is_power:
            raise InvalidArgument(
                f"{definition.name} is a power symbol, not a part.",
                "Leave it out: a net with a rail's name, such as GND or +3V3, gets power symbols and flags.",
            )
        check_reference(ref)
        if ref in self.parts:
            raise InvalidArgument(f"{ref} is listed twice.", "List a part once: all its units are drawn.")
        if ref in self._old_refs:
            free = writer.references.next(definition.prefix)
            raise Conflict(
                f"There is a part {ref} already.",
                f"Use a free reference, such as {free}; to connect the old part, name its pins in nets only.",
            )
        fields = {field_name(name, list(definition.fields)): text for name, text in part.fields.items()}
        if "Reference" in fields:
            raise InvalidArgument(f"{ref} has a field called Reference.", "Give the reference as ref.")
        self.parts[ref] = NewPart(
            writer.references.reserve(ref), definition, fields, part.dnp, part.block.strip()
        )

    def _add_net(self, asked: NetRequest) -> WantedNet:
        name = asked.name.strip().replace("{slash}", "/")
        is_private = asked.is_private or name.startswith(UNNAMED)
        if not is_private and (_UNFIT.search(name) or is_bus_name(name)):
            raise InvalidArgument(
                f"{shorten(name, 40)!r} cannot name a net.",
                "Use one line of up to 200 characters: no bus, such as D[0..7], and no variable.",
            )
        if not asked.pins:
            raise InvalidArgument(f"The net {name} has no pins.", 'List them, such as ["R1.1", "U1.VDD"].')
        net = None if is_private else self._public.get(name)
        if net is None:
            self.nets.append(net := WantedNet(name, is_private))
        if not is_private:
            self._public[name] = net
        for text in asked.pins:
            ref, pin = split_pin(text, self._refs)
            if not pin:
                raise InvalidArgument(
                    f"{text} in net {name} names no pin.", f"Write {ref}.NUMBER or {ref}.NAME."
                )
            if part := self.parts.get(ref):
                for number in pin_numbers(ref, pin, part.pins):
                    self._claim(net, ref, number, part.pins, part.joined[number])
                    net.new |= dict.fromkeys((part, one) for one in sorted(part.joined[number]))
            else:
                for old in self._old_pins(ref, pin):
                    assert old.terminal.pin
                    number = old.terminal.pin.number
                    self._claim(net, ref, number, [old.terminal.pin], {number})
                    net.old.append(old)
        return net

    def _claim(self, net: WantedNet, ref: str, number: str, pins: list[SymbolPin], joined: set[str]) -> None:
        if all(pin.type == "no_connect" for pin in pins if pin.number == number):
            raise InvalidArgument(
                f"{ref}.{number} is a no-connect pin in its symbol, and KiCad joins such a pin to nothing.",
                f"Leave it out of {net.name}, or use a symbol in which it is passive.",
            )
        for one in sorted(joined):
            if (other := self.net_of.setdefault((ref, one), net)) is not net:
                twins = ", ".join(f"{ref}.{twin}" for twin in sorted(joined))
                why = f" The symbol joins {twins}." if len(joined) > 1 else ""
                raise InvalidArgument(
                    f"{ref}.{number} is in both {other.name} and {net.name}.{why}", "Give each pin one net."
                )

    def _add_hidden_power_nets(self) -> None:
        """KiCad puts a hidden power input on the global net of its name, asked or not."""
        for part in self.parts.values():
            for pin in part.pins:
                if pin.is_implicit_power and (part.ref, pin.number) not in self.net_of:
                    claimed = (one for one in self.nets if pin.name in hidden_power_names(one.pins))
                    name = next((one.name for one in claimed), pin.name)
                    self._add_net(NetRequest(name, [f"{part.ref}.{pin.number}"]))

    def _close(self, text: str) -> None:
        ref, pin = split_pin(text, self._refs)
        is_all = pin in ("", "*")
        if ref not in self.parts:
            found = self._old_pins(ref, "" if is_all else pin)
            self.closed_old += [
                (one, not is_all) for one in found if (ref, one.terminal.key.text) not in self.net_of
            ]
            return
        part = self.parts[ref]
        for number in part.joined if is_all else pin_numbers(ref, pin, part.pins):
            net = self.net_of.get((ref, number))
            # A pin may keep a net's name to itself until something joins it.
            if not net or (net.is_spare and not is_all):
                self.closed.update((ref, one) for one in part.joined[number])
            elif not is_all:
                raise InvalidArgument(
                    f"{ref}.{number} is both in {net.name} and in no_connect.", "Take it out of one of them."
                )

    def _old_pins(self, ref: str, pin: str) -> list[OldPin]:
        units = self._schematic.part(ref).units
        found = [
            OldPin(u.sheet, one) for u in units for one in sheet_map(u.sheet).symbols[u.symbol.node].terminals
        ]
        numbers = (
            pin_numbers(ref, pin, [one.terminal.pin for one in found if one.terminal.pin]) if pin else None
        )
        return [one for one in found if numbers is None or one.terminal.key.text in numbers]


def hidden_power_names(pins: Iterable[SymbolPin]) -> list[str]:
    return list(dict.fromkeys(pin.name for pin in pins if pin.is_implicit_power))


def pin_numbers(ref: str, text: str, pins: list[SymbolPin]) -> list[str]:
    """The pins that a number or a name means, as their symbol numbers them."""
    pairs = [(number, pin.name) for pin in pins for number in dict.fromkeys([pin.number, *pin.numbers])]
    meant = set(choose_pin_numbers(ref, text, pairs))
    return list(dict.fromkeys(pin.number for pin in pins if meant & {pin.number, *pin.numbers}))
