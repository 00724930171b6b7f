"""How a signal, and how power, gets from place to place."""

from collections.abc import Iterator
from typing import NamedTuple

from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.base.units import tidy
from kiwright.design.review.circuit import ENDS, Branch
from kiwright.design.review.components import Component, Kind, describe_pin, pin_type
from kiwright.design.review.signals import is_termination, passages
from kiwright.design.review.study import Study
from kiwright.design.values import format_value
from kiwright.model.nets import Pin

_MOST_NAMED = 12
_CARRY_POWER = (Kind.FUSE, Kind.INDUCTOR, Kind.JUMPER, Kind.SWITCH, Kind.DIODE, Kind.RESISTOR)


class Feed(NamedTuple):
    part: Component
    # Empty where power enters the board.
    upstream: str
    kind: str


def trace_signal(study: Study, start: str) -> list[Json]:
    """Each net that the signal reaches, nearest first, with what ends on it."""
    circuit = study.circuit
    entries: dict[str, tuple[Pin, Pin] | None] = {start: None}
    nets, rows = [start], []
    for net in nets:
        exits = [*passages(study, net, most=float("inf")), *_couplings(study, net)]
        for near, far in exits:
            if far.net not in entries:
                entries[far.net] = near, far
                nets.append(far.net)
        came = entries[net]
        used = {near for near, _ in exits} | {came[1] if came else None}
        shunts = [
            one
            for one in circuit.branches(net)
            if one.near not in used and study.supplies.is_fixed(one.far.net)
        ]
        used |= {one.near for one in shunts}
        ends = sorted(
            (pin for pin in circuit.pins(net) if pin not in used), key=lambda pin: natural_key(str(pin))
        )
        rows.append(
            {"net": net}
            | present(
                through=came and _named(circuit.parts[came[0].ref]),
                after=came and came[0].net,
                pins=_few([*map(describe_pin, ends)], 30),
                to_rails=_few([f"{_named(one.part)} to {one.far.net}" for one in shunts]),
                not_fitted=[f"{one.part.ref} to {one.far.net}" for one in circuit.unfitted(net)],
            )
        )
    return rows


def _couplings(study: Study, net: str) -> Iterator[tuple[Pin, Pin]]:
    for one in study.circuit.branches(net):
        is_through = one.part.kind in (Kind.CAPACITOR, Kind.JUMPER) and not is_termination(study, one)
        if is_through and not study.supplies.is_fixed(one.far.net):
            yield one.near, one.far


def power_tree(study: Study) -> list[Json]:
    """Each rail after the one that feeds it."""
    feeds = _feeds(study)
    rails = sorted(study.supplies.rails | feeds.keys(), key=natural_key)
    below: dict[str, list[str]] = {}
    for net in rails:
        below.setdefault(feeds[net][0].upstream if net in feeds else "", []).append(net)
    ordered: dict[str, int] = {}
    # Rails that feed only each other come last.
    for root in (*below.get("", []), *rails):
        stack = [(root, 0)]
        while stack:
            net, depth = stack.pop()
            if net not in ordered:
                ordered[net] = depth
                stack += [(one, depth + 1) for one in reversed(below.get(net, []))]
    return [_rail(study, net, depth, feeds.get(net, [])) for net, depth in ordered.items()]


def _feeds(study: Study) -> dict[str, list[Feed]]:
    circuit, supplies = study.circuit, study.supplies
    feeds: dict[str, list[Feed]] = {}
    for one in supplies.regulators:
        feeds.setdefault(one.output, []).append(Feed(one.part, one.input.net if one.input else "", one.kind))

    def onward(net: str) -> Iterator[tuple[Component, str]]:
        for branch in circuit.branches(net):
            if _carries_power(study, branch):
                yield branch.part, branch.far.net
        for part in (circuit.parts[pin.ref] for pin in circuit.pins(net, Kind.SWITCH)):
            if len(part.nets) == 3:
                yield from ((part, far) for far in part.nets if far != net)
        for pin in circuit.pins(net, Kind.TRANSISTOR):
            ends = {one.net for one in circuit.parts[pin.ref].pins if one.name in ("S", "D", "C", "E")}
            if net in ends and len(ends) == 2 and ends <= supplies.rails:
                yield circuit.parts[pin.ref], (ends - {net}).pop()

    def spread(start: str) -> None:
        """Nets between two series parts are kept only if a rail lies beyond them."""
        came: dict[str, Feed] = {}
        queue = [start]
        for net in queue:
            for part, far in onward(net):
                if far != start and far not in came and far not in feeds and far not in circuit.grounds:
                    came[far] = Feed(part, net, part.kind)
                    queue += [far] * (len(queue) < 200)
        for net in (one for one in queue if one in supplies.rails):
            while net in came and net not in feeds:
                feeds[net] = [came[net]]
                net = came[net].upstream

    for net in list(feeds):
        spread(net)
    inlets = [
        pin
        for part in circuit.of_kind(Kind.CONNECTOR, Kind.OTHER, Kind.SOURCE)
        if part.kind is not Kind.OTHER or "batt" in part.words.lower()
        for pin in part.pins
        if pin.net not in circuit.grounds
    ]
    # A pin that says it gives power goes first, then the nets that nothing else could feed.
    for pin in sorted(
        inlets, key=lambda p: (p.name != "VBUS" and pin_type(p) != "power_out", p.net in supplies.rails)
    ):
        if pin.net not in feeds:
            known = len(feeds)
            if pin.net in supplies.rails or not circuit.pins(pin.net, Kind.CHIP, Kind.MODULE):
                spread(pin.net)
            if pin.net in supplies.rails or len(feeds) > known:
                feeds[pin.net] = [Feed(circuit.parts[pin.ref], "", "input")]
    # A rail may have a second source, through a diode.
    for net in list(feeds):
        for part, far in onward(net):
            if part.kind is Kind.DIODE and far in feeds and all(one.part is not part for one in feeds[far]):
                feeds[far].append(Feed(part, net, f"diode from {net}"))
    return feeds


def _carries_power(study: Study, branch: Branch) -> bool:
    part, rails = branch.part, study.supplies.rails
    if part.kind is Kind.DIODE:
        ends = part.anode_and_cathode
        is_negative = (study.supplies.volts(branch.far.net) or 0) < 0
        is_clamp = bool(study.circuit.pins(branch.near.net, Kind.CHIP)) and branch.near.net not in rails
        return bool(ends and ends[is_negative].net == branch.near.net) and not is_clamp
    if part.kind is Kind.RESISTOR:
        is_filter = (branch.ohms or 0) <= 100 and {branch.near.net, branch.far.net} <= rails
        return branch.is_link or is_filter
    return part.kind in _CARRY_POWER


def _rail(study: Study, net: str, depth: int, feeds: list[Feed]) -> Json:
    circuit, level, stated = study.circuit, study.supplies.levels.get(net), study.intent.rails.get(net)
    sources = {one.part.ref for one in feeds}
    users = circuit.pins(net, *ENDS)
    supplied = (
        pin.ref
        for pin in users
        if circuit.kind(pin) is Kind.CONNECTOR
        or pin in study.supplies.pins_of(circuit.parts[pin.ref])
        or any(one.input == pin for one in study.supplies.regulators)
    )
    loads = sorted(
        {ref for ref in supplied if ref not in sources or feeds[0].kind == "supply"}, key=natural_key
    )
    farads = sum(one.part.farads or 0 for one in circuit.grounded_capacitors(net))
    return {"net": net, "depth": depth} | present(
        volts=level and tidy(level.volts),
        volts_by=level and level.by,
        amperes=stated and stated.current,
        source=", ".join(f"{_named(one.part)} ({one.kind})" for one in feeds),
        fed_from=feeds and feeds[0].upstream,
        loads=_few(loads),
        capacitance=format_value(farads, "F") if farads else "",
    )


def _named(part: Component) -> str:
    return f"{part.ref} {part.value[:24]}".strip()


def _few(names: list[str], most: int = _MOST_NAMED) -> list[str]:
    return names if len(names) <= most else [*names[:most], f"…{len(names) - most} more"]
