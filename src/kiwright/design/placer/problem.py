"""A request, with a designer's habits added: the poses open to each part, and what draws parts together."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from kiwright.base.errors import Conflict
from kiwright.base.units import NM_PER_MM, mm, nm
from kiwright.design.placer.bodies import Body
from kiwright.design.placer.constraints import ORIGIN, Bond, Request, Terminal
from kiwright.design.placer.decoupling import assign_capacitors
from kiwright.design.placer.edges import OUTWARD, Rail, Slot, slots
from kiwright.design.placer.habits import Circuit, Role
from kiwright.design.placer.openings import find_opening
from kiwright.design.placer.site import Site
from kiwright.design.placer.stances import Bounds, Stance, stances, standing
from kiwright.design.placer.tables import NEAR, SAME_TURN, Table

# Around a small part on a roomy board: two of these hold a reference, or three tracks.
_HALO = 0.6
# More for each pin that must get out on one side of a part, up to a limit.
_PER_PIN, _MOST_FOR_PINS = 0.1, 2.0
# Parts and their halos are to fill this much of the free area, and halos grow to this many times their size.
_FULLNESS, _MOST_ROOM = 0.72, 1.25
# Each grid, and the room that it needs.
_GRIDS = {0.5: 0.75, 0.25: 0.3, 0.1: 0.05, 0.05: 0}
# With less room than this, a pad may lie under a neighbour's pin-1 mark.
_ROOM_FOR_MARKS = 0.5
# The cost of each millimetre between a capacitor and its pin: for decoupling, and for bulk or a filter.
_DECOUPLING, _BULK = 6.0, 2.0
# And between a crystal or an inductor and its pins, whatever lies on the way.
_DRIVEN = 3.0
# The cost of each millimetre from the middle of an edge, and from a corner for a mounting hole.
_ASKED_CENTRING, _HABITUAL_CENTRING, _CORNERING = 1.5, 0.15, -3.0
_FAR = 1e6


class Style(NamedTuple):
    """How much tidiness an attempt insists on."""

    # The share of the halos that there is room for.
    comfort: float = 1
    coarsest_grid: float = 0.5
    # Whether connectors and holes without constraints keep to the edge: all, or those with an opening.
    all_at_edge: bool = True
    openings_at_edge: bool = True


@dataclass
class Part:
    # The pads that nets and bonds use, after the origin. Each stance carries their places.
    pads: list[int]
    stances: list[Stance]
    # One of each for each stance.
    limits: list[Bounds]
    halos: list[Table]
    # When there are any, it stands in one of them.
    slots: list[Slot] = field(default_factory=list)


class Problem:
    """`bodies` leaves out what is neither on the board nor moving."""

    def __init__(self, request: Request, bodies: dict[int, Body], moving: set[int], site: Site, style: Style):
        self.request, self._bodies, self.moving, self.site, self._style = request, bodies, moving, site, style
        self.circuit = Circuit(request, bodies)
        self.room = self._find_room() * style.comfort
        self.grid = min(style.coarsest_grid, next(one for one, least in _GRIDS.items() if self.room >= least))
        self.nets = self._find_nets()
        self.bonds = [bond for bond in request.bonds if self._applies(bond)]
        # The part that each moves with, and those that belong right beside theirs.
        self.hosts = {part: request.wishes[part].host for part in moving}
        self.clinging: set[int] = set()
        self._add_habits()
        used: defaultdict[int, dict[int, None]] = defaultdict(lambda: {ORIGIN: None})
        for terminals in (*self.nets.values(), *(bond.ours + bond.theirs for bond in self.bonds)):
            for part, pad in terminals:
                used[part][pad] = None
        self.parts = {part: self._describe(part, list(used[part])) for part in sorted(bodies)}
        # Connectors that open to the side, and are not held to an edge.
        self.inland: set[int] = set()
        for part in sorted(moving):
            self._confine(part)

    def centre(self, part: int) -> tuple[float, float]:
        """Of a part that stays."""
        x, y = self.request.footprints[part].pose.at.plus(self.parts[part].stances[0].centre)
        return x / NM_PER_MM, y / NM_PER_MM

    def _find_room(self) -> float:
        """0 with none to spare, and 1 where every part can have its halo."""
        least, wishes = _MOST_ROOM, self.request.wishes
        for side, name in enumerate(("front", "back")):
            sizes = [
                (body.footing.area, body.footing.envelope.length)
                for part, body in self._bodies.items()
                if part in self.moving and (wishes[part].side or body.footprint.side) == name
            ]
            if sizes:
                area, girth = np.sum(sizes, axis=0) / [NM_PER_MM**2, NM_PER_MM]
                ring = girth * _HALO + 4 * len(sizes) * _HALO**2
                least = min(least, max(0.0, (_FULLNESS * self.site.free_area(side) - area) / ring))
        return least

    def _find_nets(self) -> dict[str, list[Terminal]]:
        nets = {}
        for net, terminals in self.circuit.nets.items():
            parts = {part for part, _ in terminals}
            if len(parts) > 1 and parts & self.moving:
                # One pad stands for those close by on the same part, such as a thermal pad's vias.
                cells: dict[tuple[int, int, int], Terminal] = {}
                for part, pad in terminals:
                    x, y = self.circuit.pad((part, pad)).pose.at
                    cells.setdefault((part, round(x / nm(1.5)), round(y / nm(1.5))), (part, pad))
                nets[net] = list(cells.values())
        return nets

    def _applies(self, bond: Bond) -> bool:
        if bond.kind == SAME_TURN:
            wishes = [self.request.wishes[part] for part in bond.parts]
            alike = len({(wish.angle, wish.side, wish.edge, wish.region) for wish in wishes}) == 1
            return alike and self.moving.issuperset(bond.parts)
        return all(part in self._bodies for part in bond.parts)

    def _add_habits(self) -> None:
        circuit, hosts = self.circuit, self.hosts
        told = {part for part in self.moving if hosts[part] >= 0}
        for ours, pin, is_decoupling in assign_capacitors(self.request, circuit, self.moving):
            part, chip, number = ours[0], pin[0], circuit.pad(pin).number
            if {part, chip} & self.moving:
                pins = [(chip, index) for index, pad in enumerate(circuit.pads[chip]) if pad.number == number]
                self.bonds.append(Bond(NEAR, [ours], pins, 0, _DECOUPLING if is_decoupling else _BULK))
                hosts[part] = chip
        for part in sorted(self.moving - told):
            for ours, driver in circuit.tight_links(part):
                self.bonds.append(Bond(NEAR, [ours], [driver], 0, _DRIVEN))
                hosts[part] = driver[0]
        self.clinging = {part for part in hosts if hosts[part] >= 0}
        for part in self.moving:
            if hosts[part] < 0 and circuit.roles[part] is not Role.CONNECTOR:
                hosts[part] = circuit.host_of(part)

    def _describe(self, part: int, used: list[int]) -> Part:
        body, wish, pads = self._bodies[part], self.request.wishes[part], self.circuit.pads[part]
        points = [body.footprint.pose.at if pad == ORIGIN else pads[pad].position for pad in used]
        if part not in self.moving:
            stance = standing(body, points)
            is_compact = self.site.is_solid(body) and body.area.area > 0.6 * body.area.envelope.area
            return Part(used, [stance], [(0, 0, 0, 0)], [self._halo(stance) * is_compact])
        sides = {None: [body.side], "front": [0], "back": [1], "any": [0, 1]}[wish.side]
        angles = [0, 90, 180, -90] if wish.angle is None else [wish.angle]
        is_aligned = any(self.request.constraints[number].align for number in wish.sources)
        poses = [(side, angle) for side in sides for angle in angles]
        described = Part(used, [], [], [])
        step = 1000 if is_aligned else nm(self.grid)
        for stance in stances(body, poses, points, step, marks=self.room >= _ROOM_FOR_MARKS):
            left, top, right, bottom = limits = self._limits(part, stance)
            if left <= right and top <= bottom:
                described.stances.append(stance)
                described.limits.append(limits)
                described.halos.append(self._halo(stance))
        if not described.stances:
            raise self._no_place(part, "does not fit its region")
        return described

    def _limits(self, part: int, stance: Stance) -> Bounds:
        """Of the stance's centre."""
        wish = self.request.wishes[part]
        low, high = np.full(2, -_FAR), np.full(2, _FAR)
        if wish.region:
            room = np.round((np.array(wish.region) / NM_PER_MM - stance.box) * 1000, 3)
            low, high = np.ceil(room[:2]) / 1000, np.floor(room[2:]) / 1000
        for axis, value in enumerate((wish.x, wish.y)):
            if value is not None:
                at = (value + stance.centre[axis]) / NM_PER_MM
                low[axis], high[axis] = max(low[axis], at), min(high[axis], at)
        return low[0], low[1], high[0], high[1]

    def _halo(self, stance: Stance) -> Table:
        points = stance.points[1:] if len(stance.points) > 5 else stance.points[:0]
        exits = np.bincount(np.abs(np.tile(points, 2) - stance.box).argmin(axis=1), minlength=4)
        margins = self.room * _HALO + np.minimum(exits * _PER_PIN, _MOST_FOR_PINS) * math.sqrt(self.room)
        whole = np.vstack([stance.box + margins * [-1, -1, 1, 1], stance.rects])
        return np.concatenate([whole[:, :2].min(axis=0), whole[:, 2:].max(axis=0)])

    def _confine(self, part: int) -> None:
        """To an edge, where the user or habit wants it there."""
        wish, role, described = self.request.wishes[part], self.circuit.roles[part], self.parts[part]
        said = [self.request.constraints[number] for number in wish.sources]
        may_open = role in (Role.CONNECTOR, Role.CHIP) or wish.edge
        opening = find_opening(self.request.footprints[part], role) if may_open else None
        if not wish.edge:
            if any(one.x is not None or one.y is not None or one.align for one in said):
                return
            if opening:
                self.inland.add(part)
            elif role not in (Role.CONNECTOR, Role.FIXING) or wish.region or wish.host >= 0:
                return
            if not (self._style.openings_at_edge if opening else self._style.all_at_edge):
                return
        centring = _CORNERING if role is Role.FIXING else _ASKED_CENTRING if wish.edge else _HABITUAL_CENTRING
        pitch = next((one.pitch / NM_PER_MM for one in said if one.pitch), 0.25)
        aligned = (other for one in said if one.align for other in self.request.find(one.ref))
        anchors = [self.centre(other) for other in aligned if other in self.parts.keys() - self.moving]
        edges = (wish.edge,) if wish.edge else tuple(OUTWARD)
        rail = Rail(edges, opening, centring, pitch / math.ceil(pitch / 0.5), *anchors[:1])
        described.slots = slots(self.site, rail, described.stances, described.limits, bool(wish.edge))
        if described.slots:
            self.inland.discard(part)
        elif wish.edge:
            raise self._no_place(part, f"has no place on the {wish.edge} edge")

    def _no_place(self, part: int, reason: str) -> Conflict:
        box, (ref,) = self.request.footprints[part].box, self.request.refs([part])
        size = f"{mm(box.width, 1)} by {mm(box.height, 1)} mm"
        return self.request.conflict(self.request.wishes[part].sources, f"{ref} ({size}) {reason}.")
