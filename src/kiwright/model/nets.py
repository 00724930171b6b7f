"""Nets and the pins on them, whether they come from KiCad's netlist or from a board's pads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kiwright.base.errors import InvalidArgument, choose, unknown
from kiwright.base.text import is_pattern, matcher

# How KiCad's names begin for the net of a lone pin, and for any net without a label.
UNCONNECTED = "unconnected-("
UNNAMED = ("Net-(", UNCONNECTED)


class Pin(NamedTuple):
    ref: str
    number: str
    name: str
    # KiCad's electrical type, such as "passive" or "input+no_connect".
    type: str
    net: str

    def __str__(self) -> str:
        return f"{self.ref}.{self.number}"


class Net(NamedTuple):
    name: str
    pins: list[Pin]
    netclass: str = ""


@dataclass(frozen=True)
class Connections:
    nets: dict[str, Net]

    @cached_property
    def pins_by_ref(self) -> dict[str, list[Pin]]:
        by_ref: dict[str, list[Pin]] = {}
        for net in self.nets.values():
            for pin in net.pins:
                by_ref.setdefault(pin.ref, []).append(pin)
        return by_ref

    def net(self, name: str) -> Net:
        return self.nets[choose_net(name, self.nets)]

    def pins(self, text: str) -> list[Pin]:
        """The pins that REF.PIN means, or all of a part's for a bare REF."""
        ref, pin = split_pin(text, self.pins_by_ref)
        pins = self.pins_by_ref[ref]
        if not pin:
            return pins
        numbers = choose_pin_numbers(ref, pin, [(one.number, one.name) for one in pins])
        return [one for one in pins if one.number in numbers]


def split_pin(text: str, refs: Iterable[str]) -> tuple[str, str]:
    """The reference and the pin of REF.PIN. Either may hold dots."""
    known, text = set(refs), text.strip()
    for end in (len(text), *(index for index, char in enumerate(text) if char == ".")):
        if text[:end] in known:
            return text[:end], text[end + 1 :]
    ref, _, pin = text.partition(".")
    return choose("part", ref, known, "sch_get_components lists them."), pin


def choose_pin_numbers(ref: str, pin: str, pins: list[tuple[str, str]]) -> list[str]:
    """Of (number, name) pairs: the pin with this number, or else every pin with this name."""

    def loose(text: str) -> str:
        return text.casefold().replace("~{", "").replace("_{", "").replace("}", "")

    for spell in (str, loose):
        for column in (0, 1):
            if numbers := [one[0] for one in pins if spell(one[column]) == spell(pin)]:
                return list(dict.fromkeys(numbers))
    spelled = [f"{ref}.{text}" for one in pins for text in one if text]
    raise unknown("pin", f"{ref}.{pin}", spelled, "Name a pin by its number or its name.")


def net_matcher(name: str, names: Iterable[str]) -> Callable[[str], bool]:
    """Tests for the net that a name means, or for all that a pattern with * or ? matches."""
    names = list(names)
    if is_pattern(name) and name not in names:
        return matcher([name, f"/{name}", f"/*/{name}"])
    return {choose_net(name, names)}.__contains__


def choose_net(name: str, names: Iterable[str]) -> str:
    """The net that a name means. A local net's sheet path may be left out where that is unambiguous."""
    names, wanted = list(names), name.strip().replace("{slash}", "/")
    if wanted in names:
        return wanted
    for spell in (str, str.casefold):
        tail = spell(wanted if wanted.startswith("/") else f"/{wanted}")
        found = [one for one in names if spell(one) in (spell(wanted), tail)]
        found = found or [one for one in names if one.startswith("/") and spell(one).endswith(tail)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InvalidArgument(
                f"{name!r} names {len(found)} nets.", f"Choose from: {', '.join(found[:8])}."
            )
    raise unknown("net", name, names, "sch_get_nets lists them.")
