"""Where KiCad will pour copper, predicted a little pessimistically so that routing can rely on it."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from kiwright.base.units import nm
from kiwright.design.copper.rules import Rules, Subject
from kiwright.design.copper.shapes import Piece, drawn_pieces, keep_outs, layers_among, zone_area
from kiwright.design.router.compiled import CLASS, LAYERS, NET, Array
from kiwright.design.router.kinds import Kind
from kiwright.geometry.plane import Point
from kiwright.model.board import Board, Zone
from kiwright.model.footprint import Pad
from kiwright.model.items import Item

# KiCad rounds every gap up by this much.
_ROUNDING = nm(0.006)
_SEGMENTS = 5
_PAD_CONNECTIONS = {"0": "none", "1": "thermal", "2": "solid", "3": "thru_hole_only"}
_ZONE_CONNECTIONS = {"no": "none", "": "thermal", "yes": "solid", "thru_hole_only": "thru_hole_only"}


class Relief(NamedTuple):
    """A pad that a pour joins by spokes."""

    pad: Piece
    gap: int
    # Each from the pad's edge to the point that must lie in the pour.
    spokes: list[shapely.LineString]


@dataclass
class Fill:
    """One pour's copper. Each island is shrunk by half of the pour's minimum width."""

    pour: "Pour"
    islands: list[BaseGeometry]
    # For each relief: the island that each spoke reaches, or -1.
    spokes: list[list[int]] = field(default_factory=list)

    @cached_property
    def index(self) -> shapely.STRtree:
        shapely.prepare(self.islands)
        return shapely.STRtree(self.islands)

    def islands_at(self, points: Array, within: float = 0) -> Array:
        """For each x, y: the island that lies there, or -1."""
        found = np.full(len(points), -1)
        if len(points) and self.islands:
            geometries = np.asarray(shapely.points(points))
            left, right = self.index.query(shapely.box(*(points - within).T, *(points + within).T))
            hit = shapely.dwithin(self.index.geometries[right], geometries[left], within)
            found[left[hit]] = right[hit]
        return found


class Pour:
    """One zone on one layer."""

    def __init__(self, zone: Zone, net: str, layer: str, area: BaseGeometry) -> None:
        self.zone, self.net, self.layer, self.area = zone, net, layer, area
        self._settings = Item(zone.node.child("fill") or zone.node)
        connection = zone.node.child("connect_pads")
        self._connection = _ZONE_CONNECTIONS.get(connection.atom() if connection else "", "thermal")
        self.subject = Subject("Zone", net, Item(connection).length("clearance") if connection else nm(0.5))
        self.half_width = zone.length("min_thickness", nm(0.25)) // 2
        # A hatch may miss any given point.
        self.is_reliable = bool(net) and self._settings.node.value("mode") != "hatch"
        self.reliefs: list[Relief] = []
        self.solid: list[Piece] = []
        self.core = self.blocked = area

    def clear_of(
        self, rules: Rules, copper: list[Piece], holes: list[Piece], barred: list[tuple[BaseGeometry, int]]
    ) -> None:
        """Take out what never moves. `barred` holds other shapes, each with its gap."""
        shapes, reliefs, bounds = list(barred), [], self.area.envelope.buffer(nm(2), 1)
        shapely.prepare(bounds)
        for piece in copper:
            if self.layer not in piece.layers or not bounds.intersects(piece.shape.core):
                continue
            (core, radius), is_own = piece.shape, bool(self.net) and piece.subject.net == self.net
            connection = self._connection_of(rules, piece) if is_own else "none"
            if connection == "none":
                shapes.append(
                    (core, round(radius) + rules.clearance(self.subject, piece.subject, self.layer))
                )
            elif connection == "solid":
                self.solid.append(piece)
            else:
                self.reliefs.append(self._relief(rules, piece))
                reliefs.append((core, round(radius) + self.reliefs[-1].gap))
        for hole in (one for one in holes if bounds.dwithin(one.shape.core, one.shape.radius)):
            if self.layer in hole.layers and hole.subject.net != (self.net or None):
                gap = rules.hole_clearance(self.subject, hole.subject, self.layer)
                if hole.subject.pad_type == "np_thru_hole":
                    gap = max(gap, rules.clearance(self.subject, hole.subject, self.layer))
                    gap = max(gap, rules.edge_clearance(self.subject, self.layer))
                shapes.append((hole.shape.core, round(hole.shape.radius) + gap))
        self.blocked = self._grown(shapes)
        inside = self.area.buffer(-self.half_width, quad_segs=_SEGMENTS)
        self.core = inside.difference(self.blocked).difference(self._grown(reliefs))

    def fill(self, in_the_way: list[tuple[BaseGeometry, int]], doubt: int) -> Fill:
        moving = self._grown([(shape, gap + doubt) for shape, gap in in_the_way])
        parts = shapely.get_parts(self.core.difference(moving))
        # KiCad drops specks.
        fill = Fill(
            self,
            [
                one
                for one in parts
                if one.area and np.ptp(np.reshape(one.bounds, (2, 2)), 0).max() > 2 * self.half_width
            ],
        )
        spokes = np.array([spoke for relief in self.reliefs for spoke in relief.spokes], object)
        if len(spokes):
            reached = fill.islands_at(shapely.get_coordinates(spokes)[1::2], self.half_width * 0.7)
            for barrier in (self.blocked, moving):
                shapely.prepare(barrier)
                reached[shapely.intersects(barrier, spokes)] = -1
            taken = iter(reached.tolist())
            fill.spokes = [[next(taken) for _ in relief.spokes] for relief in self.reliefs]
        return fill

    def _grown(self, shapes: list[tuple[BaseGeometry, int]]) -> BaseGeometry:
        if not shapes:
            return shapely.Polygon()
        cores, gaps = zip(*shapes, strict=True)
        # Chords cut inside an arc, so the arc is made larger.
        reach = (np.array(gaps) + self.half_width + _ROUNDING) / math.cos(math.pi / 4 / _SEGMENTS)
        return shapely.union_all(shapely.buffer(np.array(cores, object), reach, quad_segs=_SEGMENTS))

    def _connection_of(self, rules: Rules, piece: Piece) -> str:
        pad = piece.item
        if not isinstance(pad, Pad):
            return "solid"
        ruled = rules.constraint("zone_connection", piece.subject, self.subject, self.layer)
        chosen = (
            _PAD_CONNECTIONS.get(pad.node.value("zone_connect"))
            or (ruled.atom(1) if ruled else "")
            or _PAD_CONNECTIONS.get(pad.footprint.node.value("zone_connect"), self._connection)
        )
        return "solid" if chosen == "thru_hole_only" and pad.type != "thru_hole" else chosen

    def _relief(self, rules: Rules, piece: Piece) -> Relief:
        pad = piece.item
        assert isinstance(pad, Pad)
        ruled_gap = rules.custom("thermal_relief_gap", piece.subject, self.subject, self.layer).min
        gap = pad.length("thermal_gap") or ruled_gap or self._settings.length("thermal_gap", nm(0.5))
        (width, height), angle = pad.size, pad.pose.angle
        if min(width, height) < 2 * self.half_width or pad.shape == "custom":
            return Relief(piece, gap, [])
        is_round = pad.shape == "circle" or (pad.shape == "oval" and width == height)
        turn = float(pad.node.value("thermal_bridge_angle", "45" if pad.shape == "circle" else "90"))
        centre, beyond = piece.shape.core.centroid, gap + _ROUNDING + self.half_width
        spokes = []
        for quarter in range(4):
            way = Point(1_000_000, 0).turned(-turn - 90 * quarter)
            across, down = max(abs(way.x), 1) / 1e6, max(abs(way.y), 1) / 1e6
            ends = [
                width / 2 + more if is_round else min((width / 2 + more) / across, (height / 2 + more) / down)
                for more in (-self.half_width // 4, beyond)
            ]
            way = way.turned(angle)
            spokes.append(
                shapely.LineString([(centre.x + way.x * e / 1e6, centre.y + way.y * e / 1e6) for e in ends])
            )
        return Relief(piece, gap, spokes)


class Pours:
    """All of a board's, each before those that give way to it."""

    def __init__(
        self, board: Board, rules: Rules, inside: BaseGeometry, copper: list[Piece], holes: list[Piece]
    ) -> None:
        self._rules, self._layers = rules, board.copper_layers
        zones = sorted(
            (zone for zone in board.pours if not zone.is_teardrop), key=lambda z: (z.priority, z.id)
        )
        self.all = [
            Pour(zone, board.net_of(zone), layer, area)
            for zone in reversed(zones)
            for layer in layers_among(zone.layers, self._layers)
            if (area := zone_area(zone).intersection(inside)).area
        ]
        # Extra pessimism, by net, where KiCad has found a prediction wrong.
        self.doubt: dict[str, int] = {}
        if not self.all:
            return
        edges = [piece.shape.core for piece in drawn_pieces(board, ["Edge.Cuts", "Margin"])]
        edges = [edge.boundary if edge.area else edge for edge in edges]
        no_pour = [one for one in keep_outs(board) if "copperpour" in one.forbids]
        for pour in self.all:
            barred = [(edge, rules.edge_clearance(pour.subject, pour.layer)) for edge in edges]
            barred += [(one.area, 0) for one in no_pour if pour.layer in one.layers]
            pour.clear_of(rules, copper, holes, barred)

    def fill(self, routed: Array, kinds: list[Kind], net_ids: dict[str, int]) -> list[Fill]:
        """With this routed copper in place."""
        fills: list[Fill] = []
        for pour in self.all:
            left, top, right, bottom = pour.area.buffer(nm(2), 1).bounds
            xs, ys = routed[:, 0:4:2], routed[:, 1:4:2]
            is_near = (xs.max(1) > left) & (xs.min(1) < right) & (ys.max(1) > top) & (ys.min(1) < bottom)
            is_on = routed[:, LAYERS] >> self._layers.index(pour.layer) & 1 == 1
            rows = routed[is_near & is_on & (routed[:, NET] != net_ids.get(pour.net, 0))]
            in_the_way = []
            for index in np.unique(rows[:, CLASS]).tolist():
                kind, ends = kinds[index], rows[rows[:, CLASS] == index, :4].reshape(-1, 2, 2)
                new = kind.subject(pour.net)
                gap = kind.width // 2 + self._rules.clearance(pour.subject, new, pour.layer)
                if kind.drill:
                    gap = max(
                        gap, kind.drill // 2 + self._rules.hole_clearance(pour.subject, new, pour.layer)
                    )
                    shapes = shapely.points(ends[:, 0])
                else:
                    shapes = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(ends)))
                in_the_way += [(shape, gap) for shape in shapes]
            for stronger in fills:
                other = stronger.pour
                if (
                    other.layer == pour.layer
                    and other.net != pour.net
                    and other.area.dwithin(pour.area, nm(2))
                ):
                    gap = other.half_width + self._rules.clearance(pour.subject, other.subject, pour.layer)
                    in_the_way += [
                        (island.simplify(2000), gap + 2 * _ROUNDING) for island in stronger.islands
                    ]
            fills.append(pour.fill(in_the_way, self.doubt.get(pour.net, 0)))
        return fills
