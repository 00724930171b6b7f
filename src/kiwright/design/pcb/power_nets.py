"""A board's grounds and supplies, told from its pads alone, whatever the nets are called."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from kiwright.design.rails import is_ground_name, is_supply_name
from kiwright.model.board import Board
from kiwright.model.footprint import Pad

_SUPPLY_PIN = re.compile(r"[ADP]?V(CC|DD|EE)\w*|V[+-]")
_LOW_PIN = re.compile(r"V-|VEE")
CAPACITOR, _IN_SERIES = re.compile(r"(C[PE]?|EC)\d"), re.compile(r"(F|FB|L|PTC)\d")
_DIODE, _INLET = re.compile(r"D\d"), re.compile(r"(J|P|CN|BT|F|SW)\d")
# A net with this many capacitors to ground is no signal.
_MANY_CAPACITORS = 3


class PowerNets(NamedTuple):
    grounds: set[str]
    supplies: set[str]


def pin_name(pad: Pad) -> str:
    """KiCad 10 ends a pad's function with its number."""
    return pad.node.value("pinfunction").removesuffix(f"_{pad.number}").upper()


def is_supply_pin(pad: Pad) -> bool:
    return pad.node.value("pintype").startswith("power_") or bool(_SUPPLY_PIN.fullmatch(pin_name(pad)))


def power_nets(board: Board) -> PowerNets:
    pins = [pad for footprint in board.footprints for pad in footprint.pads if pad.net]
    nets = {pin.net for pin in pins}
    named = set(filter(is_supply_name, nets))
    supplies = named | {pin.net for pin in pins if is_supply_pin(pin)}
    capacitors = _links(board, CAPACITOR)
    returns = Counter(far for near, far in capacitors if near in supplies and far not in supplies)
    grounds = set(filter(is_ground_name, nets))
    grounds |= {pin.net for pin in pins if is_ground_name(pin_name(pin))} - named
    # An amplifier has no ground pin: its capacitors show the ground, or else its lower supply is that.
    grounds = grounds or {net for net, count in returns.most_common(1) if count > 1}
    grounds = grounds or {pin.net for pin in pins if _LOW_PIN.fullmatch(pin_name(pin))}
    smoothed = Counter(near for near, far in capacitors if far in grounds)
    supplies |= {net for net, count in smoothed.items() if count >= _MANY_CAPACITORS}
    return PowerNets(grounds, supplies - grounds)


def carrying_power(board: Board) -> set[str]:
    """Grounds, supplies, and the nets that a fuse, a choke or an inlet's diode joins to a supply."""
    (grounds, supplies), nets = power_nets(board), board.connections.nets
    onward = defaultdict(list)
    for near, far in _links(board, _IN_SERIES):
        onward[near].append(far)
    for near, far in _links(board, _DIODE):
        if all(_INLET.match(pin.ref) or _DIODE.match(pin.ref) for pin in nets[far].pins):
            onward[near].append(far)
    front = list(supplies)
    for net in front:
        front += [far for far in onward.pop(net, ()) if far not in grounds]
    return grounds.union(front)


def _links(board: Board, refs: re.Pattern[str]) -> list[tuple[str, str]]:
    """The two nets of each such part, both ways round."""
    parts = (one for one in board.footprints if refs.match(one.ref.upper()))
    ends = ({pad.net for pad in one.pads} - {""} for one in parts)
    return [(a, b) for nets in ends if len(nets) == 2 for a in sorted(nets) for b in nets - {a}]
