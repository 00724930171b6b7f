"""What a designer does without being told: which parts belong where, and which nets must be short."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from enum import Enum, auto

from kiwright.design.copper.rules import partner_among
from kiwright.design.pcb.power_nets import CAPACITOR, is_supply_pin, pin_name
from kiwright.design.placer.constraints import Request, Terminal
from kiwright.design.rails import is_supply_name
from kiwright.model.footprint import Footprint, Pad

_NOT_A_PLUG = re.compile(r"jumper|test.?point|fiducial|battery|solder.?bridge", re.IGNORECASE)
_PLUG = re.compile(r"connector|pin.?(header|socket)|terminal.?block|usb", re.IGNORECASE)
_FEEDBACK = re.compile(r"(V?FB|ADJ|COMP)(?![A-Z])")


class Role(Enum):
    CONNECTOR = auto()
    # A mounting hole or a fiducial.
    FIXING = auto()
    CRYSTAL = auto()
    CAPACITOR = auto()
    INDUCTOR = auto()
    CHIP = auto()
    OTHER = auto()


def role_of(footprint: Footprint) -> Role:
    name, pads = footprint.lib_id.lower(), footprint.pads
    prefix = re.match(r"[A-Z]*", footprint.ref.upper())[0]  # type: ignore[index]
    count = len({pad.number for pad in pads} - {""})
    if pads and count < 2 and (prefix in ("H", "MH", "MK", "FID") or re.search("mounting|fiducial", name)):
        return Role.FIXING
    if re.search("crystal|oscillator|resonator|xtal", name) or prefix in ("Y", "XTAL", "OSC"):
        return Role.CRYSTAL
    if count == 2 and (prefix in ("C", "L") or CAPACITOR.match(footprint.ref.upper())):
        return Role.INDUCTOR if prefix == "L" else Role.CAPACITOR
    if count > 2 and prefix in ("U", "IC", "VR", "REG", "A", "MOD"):
        return Role.CHIP
    is_plug = prefix in ("J", "P", "CN", "CON", "CONN", "USB", "BUS") or (
        _PLUG.search(name) and prefix not in ("JP", "TP")
    )
    if pads and is_plug and not _NOT_A_PLUG.search(name):
        return Role.CONNECTOR
    # A card edge has supply pins too.
    is_powered = any(is_supply_pin(pad) and pad.type != "connect" for pad in pads)
    return Role.CHIP if count > 2 and is_powered else Role.OTHER


class Circuit:
    """The nets between some of a board's footprints."""

    def __init__(self, request: Request, present: Collection[int]) -> None:
        self.footprints = footprints = request.footprints
        self.roles = {part: role_of(footprints[part]) for part in present}
        self.pads = {part: footprints[part].pads for part in present}
        self.nets: defaultdict[str, list[Terminal]] = defaultdict(list)
        for part in sorted(present):
            for index, pad in enumerate(self.pads[part]):
                if net := pad.net:
                    self.nets[net].append((part, index))
        self.grounds, self.supplies = request.power

    def pad(self, terminal: Terminal) -> Pad:
        return self.pads[terminal[0]][terminal[1]]

    def is_grounded_capacitor(self, part: int) -> bool:
        return self.roles[part] is Role.CAPACITOR and any(pad.net in self.grounds for pad in self.pads[part])

    def is_rail(self, net: str) -> bool:
        """A supply, but not a converter's switching node, whose pin may have a supply's type."""
        is_smoothed = (self.is_grounded_capacitor(part) for part, _ in self.nets[net])
        return is_supply_name(net) or (net in self.supplies and any(is_smoothed))

    def is_signal(self, net: str) -> bool:
        return net not in self.grounds and net not in self.supplies

    def weight(self, net: str) -> float:
        """How much its length matters."""
        roles = {self.roles[part] for part, _ in self.nets[net]}
        if net in self.grounds:
            return 0.4
        if Role.CHIP in roles and Role.INDUCTOR in roles and len(self.nets[net]) <= 6:
            # A converter's switching node, or a filter.
            return 2.5
        if net in self.supplies:
            return 0.7
        if Role.CRYSTAL in roles and len(self.nets[net]) <= 6:
            return 4.0
        if any(_FEEDBACK.match(pin_name(self.pad(one))) for one in self.nets[net]):
            return 2.5
        return 1.5 if partner_among(net, self.nets) else 1.0

    def host_of(self, part: int) -> int:
        """The larger part that a small one mostly talks to, or -1."""
        votes: Counter[int] = Counter()
        for pad in self.pads[part] if len(self.pads[part]) <= 4 else ():
            if pad.net and self.is_signal(pad.net) and len(self.nets[pad.net]) <= 8:
                votes.update(other for other, _ in self.nets[pad.net] if len(self.pads[other]) > 4)
        return max(votes, key=lambda other: (votes[other], self.roles[other] is Role.CHIP), default=-1)

    def tight_links(self, part: int) -> list[tuple[Terminal, Terminal]]:
        """From a crystal's or an inductor's pads to the pins of the chip that drives them."""
        if self.roles[part] not in (Role.CRYSTAL, Role.INDUCTOR):
            return []
        names = [pad.net for pad in self.pads[part] if pad.net and pad.net not in self.grounds]
        nets = [self.nets[name] for name in names if len(self.nets[name]) <= 6 and not self.is_rail(name)]
        pairs = ((a, b) for net in nets for a in net if a[0] == part for b in net)
        return [(ours, pin) for ours, pin in pairs if self.roles[pin[0]] is Role.CHIP]
