"""A board. Nets and layers go by name, since their numbers differ between KiCad versions."""

import math
import re
from collections.abc import Collection, Iterable

from kiwright.base.errors import InvalidArgument, choose, unknown
from kiwright.base.units import nm
from kiwright.geometry.curves import Arc
from kiwright.geometry.plane import Box, Point
from kiwright.model.dialect import PCB_NETS_BY_NAME, stamp
from kiwright.model.footprint import Footprint
from kiwright.model.items import Item, plain_net_name
from kiwright.model.nets import Connections, Net, Pin, choose_net
from kiwright.model.shapes import BOARD_SHAPES, polygon_points, shape_points
from kiwright.sexpr import Document, Node, memoized

# Children of the root that describe the board as a whole; every other child is an item on it.
HEADER = frozenset(
    ["version", "generator", "generator_version", "general", "paper", "title_block", "layers", "setup"]
) | {"property", "variants", "net", "embedded_fonts", "embedded_files"}
WIRING = ("segment", "arc", "via")
# Most of a board is wiring. As KiCad spells it, it is read from its bytes several times sooner than parsed.
_PLAIN_SEGMENT = re.compile(
    rb'\(segment\s+\(start # #\)\s+\(end # #\)\s+\(width #\)\s+\(layer "([\w.]+)"\)'.replace(
        b"#", rb"(-?\d{1,4}(?:\.\d+)?)"
    )
)
_PLAIN_NET = re.compile(rb'\(net (?:(\d+)|"([^"\\]+)")\)')
_PLAIN_ID = re.compile(rb'\(uuid "([\w-]+)"\)')
_FOOTPRINT_ID = re.compile(rb'\(footprint "[^"\\]*"\s+\(layer "[FB]\.Cu"\)\s+' + _PLAIN_ID.pattern)


def _from_bytes(held: Node, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
    return pattern.search(held.to_bytes()) if held.head in WIRING and held.origin else None


def _leading_id(held: Node) -> re.Match[bytes] | None:
    return _FOOTPRINT_ID.match(held.to_bytes()) if held.head == "footprint" and held.origin else None


class Track(Item):
    """A straight segment or an arc."""

    __slots__ = ()

    @property
    def layer(self) -> str:
        return self._course()[3]

    @property
    def start(self) -> Point:
        return self._course()[0]

    @property
    def mid(self) -> Point | None:
        return self.point("mid") if self.node.head == "arc" else None

    @property
    def end(self) -> Point:
        return self._course()[1]

    @property
    def width(self) -> int:
        return self._course()[2]

    @memoized
    def _course(self) -> tuple[Point, Point, int, str]:
        if plain := _from_bytes(self.node, _PLAIN_SEGMENT):
            x1, y1, x2, y2, width = (nm(float(number)) for number in plain.groups()[:5])
            return Point(x1, y1), Point(x2, y2), width, plain[6].decode()
        listed = self.node.child("layer", "layers")
        return self.point("start"), self.point("end"), self.length("width"), listed.atom() if listed else ""

    @property
    @memoized
    def run_length(self) -> float:
        arc = Arc.through(self.start, self.mid, self.end) if self.mid else None
        return arc.length if arc else math.dist(self.start, self.end)


class Via(Item):
    __slots__ = ()

    @property
    def type(self) -> str:
        return next((kind for kind in ("blind", "buried", "micro") if kind in self.node.atoms), "through")

    @property
    def layers(self) -> list[str]:
        return self.node.values("layers")


class Zone(Item):
    """A copper pour or a rule area. Even inside a footprint, its points are the board's."""

    __slots__ = ()

    @property
    def layers(self) -> list[str]:
        """As written, with wildcards such as F&B.Cu."""
        return self.node.values("layers") or self.node.values("layer")

    @property
    def is_rule_area(self) -> bool:
        return self.node.child("keepout") is not None

    @property
    def forbids(self) -> frozenset[str]:
        """Of tracks, vias, pads, copperpour and footprints."""
        rules = self.node.child("keepout")
        return frozenset(r.head for r in (rules.children() if rules else []) if r.atom() == "not_allowed")

    @property
    def is_teardrop(self) -> bool:
        return self.node.find("attr", "teardrop") is not None

    @property
    def priority(self) -> int:
        return int(self.node.value("priority", "0"))

    @property
    def outline(self) -> list[Point]:
        return polygon_points(self.node.find("polygon", "pts"))

    @property
    def is_filled(self) -> bool:
        return self.node.child("filled_polygon") is not None


class Board:
    def __init__(self, document: Document) -> None:
        self.node = document
        self._numbered_nets: dict[str, str] | None = None

    @property
    def version(self) -> int:
        return stamp(self.node)

    @property
    def items(self) -> list[Item]:
        return [Item(child) for child in self.node.children() if child.head not in HEADER]

    @property
    def footprints(self) -> list[Footprint]:
        return [Footprint(child) for child in self.node.children("footprint")]

    @property
    def tracks(self) -> list[Track]:
        return [Track(child) for child in self.node.children("segment", "arc")]

    @property
    def vias(self) -> list[Via]:
        return [Via(child) for child in self.node.children("via")]

    @property
    def zones(self) -> list[Zone]:
        return [Zone(child) for child in self.node.children("zone")]

    @property
    @memoized
    def pours(self) -> list[Zone]:
        """The zones that KiCad fills, those of footprints included."""
        owners = [self.node, *(one for one in self.node.children("footprint") if one.may_hold(b"(polygon"))]
        zones = (Zone(child) for owner in owners for child in owner.children("zone"))
        return [zone for zone in zones if not zone.is_rule_area]

    def footprint(self, ref: str) -> Footprint:
        """By reference or, where references repeat, by id."""
        footprints = self.footprints
        # Those that do not hold the text stay unparsed.
        likely = [one for one in footprints if one.node.may_hold(ref.encode(errors="replace"))]
        found = [one for one in likely if one.ref == ref] or [one for one in likely if one.id == ref]
        if not found:
            meant = choose(
                "footprint", ref, (one.ref for one in footprints), "pcb_get_footprints lists them."
            )
            found = [one for one in footprints if one.ref == meant]
        if len(found) > 1:
            raise InvalidArgument(
                f"{len(found)} footprints have the reference {ref}.",
                f"Give one's id in place of the reference: {', '.join(one.id for one in found[:6])}.",
            )
        return found[0]

    @property
    @memoized
    def layer_names(self) -> dict[str, str]:
        """The enabled layers: KiCad's own name for each, and the name that the user sees."""
        table = self.node.child("layers")
        return {row.atom(): row.atom(2) or row.atom() for row in (table.children() if table else [])}

    @property
    def copper_layers(self) -> list[str]:
        """From front to back."""
        inner = [name for name in self.layer_names if name.startswith("In") and name.endswith(".Cu")]
        return ["F.Cu", *sorted(inner, key=lambda name: (len(name), name)), "B.Cu"]

    def layer(self, name: str) -> str:
        """KiCad's own name for a layer given by either name."""
        names = {shown: own for own, shown in self.layer_names.items()}
        names |= {own: own for own in self.layer_names}
        return names[choose("layer", name, names)]

    def net_of(self, item: Item) -> str:
        """The name of the net of a track, via, zone or shape; empty when it has none."""
        plain = _from_bytes(item.node, _PLAIN_NET)
        net = [(plain[1] or plain[2]).decode(errors="replace")] if plain else item.node.values("net")
        return plain_net_name(self.stored_net_names.get(net[-1], net[-1])) if net else ""

    @property
    def stored_net_names(self) -> dict[str, str]:
        """By number, in the formats that number them."""
        if self._numbered_nets is None:
            table = self.node.children("net") if self.version < PCB_NETS_BY_NAME else []
            self._numbered_nets = {"0": ""} if self.version < PCB_NETS_BY_NAME else {}
            self._numbered_nets |= {row.atom(): row.atom(1) for row in table}
        return self._numbered_nets

    @property
    @memoized
    def net_names(self) -> list[str]:
        if self.version < PCB_NETS_BY_NAME:
            names = {plain_net_name(row.atom(1)) for row in self.node.children("net")}
        else:
            names = {pad.net for footprint in self.footprints for pad in footprint.pads}
            names |= {self.net_of(item) for item in (*self.tracks, *self.vias, *self.zones)}
        return sorted(names - {""})

    @property
    @memoized
    def connections(self) -> Connections:
        """What the pads say should be connected."""
        pins: dict[str, dict[Pin, None]] = {}
        for footprint in self.footprints:
            for pad in footprint.pads:
                if net := pad.net:
                    name, kind = pad.node.value("pinfunction"), pad.node.value("pintype")
                    pins.setdefault(net, {})[Pin(footprint.ref, pad.number, name, kind, net)] = None
        return Connections({name: Net(name, list(members)) for name, members in pins.items()})

    def net(self, name: str) -> str:
        """The full name of the net that `name` means."""
        return choose_net(name, self.net_names)

    @property
    @memoized
    def edges(self) -> list[list[Point]]:
        """Everything on Edge.Cuts, in footprints too, as runs of points."""
        own = (shape for shape in self.node.children(*BOARD_SHAPES) if shape.value("layer") == "Edge.Cuts")
        cutting = (one for one in self.footprints if one.node.may_hold(b"Edge.Cuts"))
        return [*map(shape_points, own), *(run for one in cutting for run in one.drawn_on("Edge.Cuts"))]

    @property
    def box(self) -> Box | None:
        """Around the outline; None when there is none."""
        points = [point for run in self.edges for point in run]
        return Box.around(points) if points else None

    def items_by_id(self, ids: Collection[str]) -> dict[str, list[Node]]:
        """Holds at least these ids, in lower case, if the board has them."""

        def index(items: Iterable[Item]) -> dict[str, list[Node]]:
            by_id: dict[str, list[Node]] = {}
            for item in items:
                plain = _from_bytes(item.node, _PLAIN_ID) or _leading_id(item.node)
                by_id.setdefault((plain[1].decode() if plain else item.id).lower(), []).append(item.node)
            return by_id

        # A few ids are found in the bytes much sooner than every item is parsed.
        if len(ids) <= 16:
            listed = [one for one in self.node.children() if one.head not in HEADER]
            holders = {one: None for text in map(str.encode, ids) for one in listed if one.may_hold(text)}
            if (found := index(map(Item, holders))).keys() >= {*ids}:
                return found
        return index(self.items)

    def find_items(self, ids: list[str]) -> list[Item]:
        wanted = dict.fromkeys(one.strip().lower() for one in ids)
        by_id = self.items_by_id(wanted)
        for one in wanted:
            if one not in by_id:
                raise unknown(
                    "board item", one, [], "Take ids from pcb_get_tracks, pcb_get_vias or a finding."
                )
        return [Item(found) for one in wanted for found in by_id[one]]
