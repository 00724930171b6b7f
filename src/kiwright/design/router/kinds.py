"""The sizes of track and via that a job may draw. Nets under the same rules share them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from kiwright.base.errors import InvalidArgument
from kiwright.base.units import mm, nm
from kiwright.design.copper.rules import Rules, Span, Subject, ViaSize
from kiwright.design.pcb.power_nets import carrying_power
from kiwright.design.router.compiled import Array
from kiwright.design.router.request import Request
from kiwright.model.project import Design

# Where the board sets no minimum, these are as small as any ordinary fab makes.
_NARROWEST, _THINNEST_RING = nm(0.15), nm(0.1)
# Whatever minimum it sets, nothing is smaller than these.
_FINEST_TRACK, _FINEST_VIA = nm(0.09), ViaSize(nm(0.4), nm(0.2))
# A supply or a ground with no width of its own would like twice a signal's, within these bounds.
_POWER = Span(min=nm(0.5), max=nm(1))


class Kind(NamedTuple):
    # Two nets that follow its rules, or one twice.
    nets: tuple[str, str]
    width: int
    # 0 for a track.
    drill: int = 0

    def subject(self, beside: str | None = None) -> Subject:
        """As the rules see it, where possible on another net than `beside`."""
        return Subject("Via" if self.drill else "Track", self.nets[self.nets[0] == beside])


class Kinds:
    def __init__(self, design: Design, rules: Rules, nets: list[str], request: Request) -> None:
        self._design, self._rules, self._layers = design, rules, design.board.copper_layers
        self._request, self._usable = request, request.layers or self._layers
        self.all: list[Kind] = []
        # By net: the usual and the smaller kind for each layer and, last, for vias. -1 is none.
        self.of_net: dict[str, Array] = {}
        # For a narrow kind on a net: those between it and the usual width, the widest first.
        self.wider: dict[tuple[str, int], list[int]] = {}
        # Likewise for a supply or a ground, from its usual width up.
        self.roomier: dict[tuple[str, int], list[int]] = {}
        # By net: as `of_net`, with the smallest sizes that the board's limits state.
        self._finest: dict[str, Array] = {}
        # By supply or ground: as `of_net`, with the wide track first and its class's as the smaller.
        self.wide: dict[str, Array] = {}
        self._classes = {rules.net_class(net) for net in design.board.net_names} | {rules.net_class("")}
        groups: dict[object, list[str]] = {}
        for net in nets:
            groups.setdefault((self.rules_key(net), request.width * request.has(net)), []).append(net)
        power = set() if request.width else set(filter(request.has, carrying_power(design.board)))
        for members in groups.values():
            self._add_group(members)
            for net in members:
                if net in power and rules.net_class(net).name == "Default":
                    self._add_wide(net)

    @property
    def mapped(self) -> list[int]:
        """Those that the search may use."""
        tables = (*self.of_net.values(), *self._finest.values(), *self.wide.values())
        return sorted({int(kind) for kinds in tables for kind in kinds.flat} - {-1})

    def usual(self, net: str, layer: int) -> int:
        """The kind that its class and the rules give a net. Layer -1 is for vias."""
        return int(self._finest[net][0, layer])

    def excess(self, net: str, layer: int, kind: int) -> int:
        """How much wider than usual a kind is; below 0 for a neck."""
        return self.all[kind].width - self.all[self.usual(net, layer)].width

    @contextmanager
    def widened(self, net: str) -> Iterator[None]:
        kept, self.of_net[net] = self.of_net[net], self.wide[net]
        yield
        self.of_net[net] = kept

    def allow_finest(self, net: str) -> None:
        """The last resort for a net."""
        self.of_net[net] = self._finest[net]

    def rules_key(self, net: str) -> object:
        """Equal for nets that no rule tells apart."""
        rules, of_class = self._rules, self._rules.net_class(net)
        if not rules.has_custom_rules:
            return of_class.clearance, of_class.track_width, of_class.via_diameter, of_class.via_drill
        return of_class, rules.distinctions(net)

    def lane(self, pads_by_net: Counter[str]) -> int:
        """From the centre of one track to the next, for the finest class that many pads use."""
        lanes: Counter[int] = Counter()
        for net, kinds in self.of_net.items():
            for layer, kind in zip(self._layers, kinds[0], strict=False):
                if kind >= 0:
                    track = self.all[kind].subject()
                    lanes[self.all[kind].width + self._rules.clearance(track, track, layer)] += pads_by_net[
                        net
                    ]
        common = [lane for lane, count in lanes.items() if 6 * count >= lanes.total()]
        return max(min(common or lanes or [nm(0.4)]), nm(0.1))

    def _add_group(self, members: list[str]) -> None:
        rules, net, nets = self._rules, members[0], (members[0], members[-1])
        kinds = np.full((2, len(self._layers) + 1), -1, np.int64)
        finest = kinds[1].copy()
        for place, layer in enumerate(self._layers):
            if layer not in self._usable or not rules.allows(Subject("Track", net), layer):
                continue
            allowed = rules.track_width(net, layer)
            asked = self._request.width * self._request.has(net)
            if asked != allowed.nearest(asked) and asked:
                raise InvalidArgument(
                    f"The rules do not allow a width of {mm(asked)} mm for {net} on {layer}.",
                    f"The nearest that they allow is {mm(allowed.nearest(asked))} mm.",
                )
            usual = asked or allowed.opt or _NARROWEST
            narrow = max(allowed.min, min(_NARROWEST, *(one.track_width or usual for one in self._classes)))
            kinds[0, place] = self._index(Kind(nets, usual))
            if not self._request.may_neck:
                continue
            between = ((narrow + (usual - narrow) * share // 4) // 10_000 * 10_000 for share in (3, 2, 1))
            widths = usual, *between, narrow
            least = min(narrow, max(allowed.min, _FINEST_TRACK)) if allowed.min else narrow
            for row, neck in ((kinds[1], narrow), (finest, least)):
                if neck < usual:
                    row[place] = self._index(Kind(nets, neck))
                    wider = [self._index(Kind(nets, width)) for width in widths if neck < width <= usual]
                    self.wider |= {(member, int(row[place])): wider for member in members}
        if len(self._usable) > 1 and all(rules.allows(Subject("Via", net), one) for one in self._layers):
            via = rules.via_size(net)
            kinds[0, -1] = self._index(Kind(nets, *via))
            small = self._smallest_via(net, via)
            stated = rules.via_size(net, _FINEST_VIA) if rules.limit("min_through_hole_diameter") else small
            for row, size in ((kinds[1], small), (finest, min(small, stated))):
                if self._request.may_neck and size.diameter < via.diameter:
                    row[-1] = self._index(Kind(nets, *size))
        self.of_net |= dict.fromkeys(members, kinds)
        self._finest |= dict.fromkeys(members, np.array([kinds[0], finest]))

    def _add_wide(self, net: str) -> None:
        rules, kinds = self._rules, self.of_net[net][[0, 0]]
        kinds[1] = -1
        for place, layer in enumerate(self._layers):
            ruled, general = (
                rules.custom("track_width", Subject("Track", one), layer=layer) for one in (net, "")
            )
            if (usual := int(kinds[0, place])) < 0 or ruled.opt or ruled != general:
                continue
            nets, width, _ = self.all[usual]
            if (wide := ruled.nearest(_POWER.nearest(2 * width))) > width:
                between = ((width + (wide - width) * share // 3) // 10_000 * 10_000 for share in (2, 1))
                ladder = [self._index(Kind(nets, one)) for one in (wide, *between) if one > width] + [usual]
                self.roomier |= {(net, kind): ladder[:rung] for rung, kind in enumerate(ladder)}
                kinds[:, place] = ladder[0], usual
                self.wide[net] = kinds

    def _smallest_via(self, net: str, usual: ViaSize) -> ViaSize:
        """A finer drill costs money, so only those that the project already names are used."""
        presets = self._design.setting("board", "design_settings", "via_dimensions", default=[])
        named = [ViaSize(nm(one.get("diameter", 0)), nm(one.get("drill", 0))) for one in presets]
        named += [ViaSize(one.via_diameter, one.via_drill) for one in self._classes]
        named.append(ViaSize(usual.drill + 2 * _THINNEST_RING, usual.drill))
        return min(self._rules.via_size(net, size) for size in named if size.drill)

    def _index(self, kind: Kind) -> int:
        if kind not in self.all:
            self.all.append(kind)
        return self.all.index(kind)
