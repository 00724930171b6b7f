"""Pairs that are crossed: USB, CAN, I2C, and serial lines that should be and are not."""

from collections import defaultdict

from kiwright.design.review import fixes
from kiwright.design.review.circuit import ENDS
from kiwright.design.review.components import Kind, describe_pin, pin_type
from kiwright.design.review.issues import Examined, Results, Rule
from kiwright.design.review.signals import Line, lines_of, net_role, pin_role
from kiwright.design.review.study import Study
from kiwright.design.values import format_value
from kiwright.model.nets import Pin

CROSSED = Rule("pair_swapped", "heuristic", "The names of the pins and nets at both ends")
STRAIGHT = Rule("uart_not_crossed", "heuristic", "A transmitter drives a receiver")
TERMINATION = Rule("can_termination", "calculated", "ISO 11898-2: 120 Ω at each end of the bus")
_PAIRS = (("usb+", "usb-"), ("can+", "can-"), ("sda", "scl"))


def audit(study: Study) -> Results:
    for roles in _PAIRS:
        # By the part that is wrong: its pin, and what that meets.
        crossed: defaultdict[str, list[tuple[Pin, Pin | str]]] = defaultdict(list)
        for line in lines_of(study, *roles):
            yield Examined()
            if found := _crossing(study, line, roles):
                crossed[found[0].ref].append(found)
        for ref, wrong in crossed.items():
            pin, met = wrong[0]
            is_whole = len({pin_role(study, one) for one, _ in wrong}) == 2
            # An address pin may be tied to SDA or SCL, but both lines are never crossed by chance.
            if is_whole or roles[0] != "sda":
                yield CROSSED(
                    "error" if is_whole and isinstance(met, Pin) else "warning",
                    f"{describe_pin(pin)} is joined to {describe_pin(met) if isinstance(met, Pin) else met}.",
                    "Swap the two lines.",
                    refs=[ref, *(other.ref for _, other in wrong if isinstance(other, Pin))],
                    nets=[one.net for one, _ in wrong],
                    subject=[ref, sorted(one.number for one, _ in wrong)],
                    steps=fixes.swap(study, pin, wrong[1][0]) if is_whole and len(wrong) == 2 else [],
                )
    yield from _serial(study)
    yield from _terminations(study)


def _crossing(study: Study, line: Line, roles: tuple[str, str]) -> tuple[Pin, Pin | str] | None:
    ends = study.circuit.pins(line.nets, *ENDS)
    sides = [[pin for pin in ends if pin_role(study, pin) == role] for role in roles]
    named = {net_role(net): net for net in line.nets if net_role(net) in roles}
    if all(sides):
        # The odd one out is wrong: by the net's name, by numbers, or else the chip and not the connector.
        wrong, right = sorted(
            sides,
            key=lambda pins: (
                pin_role(study, pins[0]) in named,
                len({pin.ref for pin in pins}),
                study.circuit.kind(pins[0]) is Kind.CONNECTOR,
            ),
        )
        return (wrong[0], right[0]) if wrong[0].ref != right[0].ref else None
    pins = sides[0] or sides[1]
    # Where both ends agree, only the net's name is wrong.
    if len({pin.ref for pin in pins}) == 1 and len(named) == 1 and pin_role(study, pins[0]) not in named:
        return pins[0], f"the net {next(iter(named.values()))}"
    return None


def _serial(study: Study) -> Results:
    """Transceivers and modems name their pins from the other side, and then type them so."""
    links: defaultdict[frozenset[str], dict[str, list[Pin]]] = defaultdict(dict)
    for role, own in (("tx", "output"), ("rx", "input")):
        for line in lines_of(study, role):
            pins = [
                pin
                for pin in study.circuit.pins(line.nets, Kind.CHIP, Kind.MODULE)
                if pin_role(study, pin) == role
            ]
            yield Examined(bool(pins))
            types = {pin_type(pin) for pin in pins}
            if len({pin.ref for pin in pins}) == 2 and own in types and types <= {own, "bidirectional"}:
                links[frozenset(pin.ref for pin in pins)][role] = pins
    for found in links.values():
        if len(found) == 2:
            sent, heard = found["tx"], found["rx"]
            yield STRAIGHT(
                "warning",
                f"{describe_pin(sent[0])} is joined to {describe_pin(sent[1])}, and RX to RX.",
                "Join each TX to the other part's RX.",
                refs=[pin.ref for pin in sent],
                nets=[sent[0].net, heard[0].net],
                steps=fixes.swap(study, sent[0], next(pin for pin in heard if pin.ref == sent[0].ref)),
            )


def _terminations(study: Study) -> Results:
    for part in study.circuit.of_kind(Kind.CHIP):
        nets = {pin_role(study, pin): pin.net for pin in part.pins if "CAN" in pin.name.upper()}
        for branch in study.circuit.resistors(nets.get("can+", "")):
            if branch.far.net == nets.get("can-") and branch.ohms is not None:
                yield Examined()
                # 60 Ω ends a very short bus alone, and some kΩ a stub.
                if not (54 <= branch.ohms <= 135 or branch.ohms > 1200):
                    yield TERMINATION(
                        "warning",
                        f"{branch.part.ref} ends the CAN bus with "
                        f"{format_value(branch.ohms, 'ohm')}, not 120R.",
                        "Make it 120R.",
                        refs=[branch.part.ref],
                        nets=[branch.near.net, branch.far.net],
                        steps=fixes.set_value(study, branch.part, "120R"),
                    )
