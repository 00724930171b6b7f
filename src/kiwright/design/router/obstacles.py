"""Everything that new copper must keep clear of, as one table of segments and one of gaps."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from kiwright.base.units import nm
from kiwright.design.copper.rules import Rules, Subject
from kiwright.design.copper.shapes import (
    Piece,
    Shape,
    drawn_pieces,
    keep_outs,
    layers_among,
    pad_shape,
    pad_subject,
)
from kiwright.design.router.compiled import CLASS, LAYERS, NET, NO_GAP, RADIUS, Array, table
from kiwright.design.router.kinds import Kind, Kinds
from kiwright.geometry.curves import TOLERANCE
from kiwright.model.board import Board
from kiwright.model.footprint import Pad
from kiwright.model.items import Item
from kiwright.model.project import Design

# KiCad forgives 500 nm. This much lets a track fill a gap exactly.
_FORGIVEN = 200
# Mask between a via and a pad of its own net, so that solder does not drain into the via.
_SOLDER_DAM = nm(0.05)
# And this much more, where there is room.
VIA_COMFORT = nm(0.15)
_SIDES = {"F.Mask": "F.Cu", "B.Mask": "B.Cu"}
Role = Literal["copper", "land", "hole", "slot", "edge", "opening", "no tracks", "no vias"]


class _Class(NamedTuple):
    role: Role
    subject: Subject
    layers: tuple[str, ...]
    # How far an opening in the mask reaches beyond the shape.
    expansion: int = 0


def edges_of(geometry: BaseGeometry) -> Array:
    """x1, y1, x2, y2 of each edge, in the first columns of a table. A point is an edge of no length."""
    if geometry.geom_type.startswith(("Multi", "Geometry")):
        return np.concatenate([table([]), *map(edges_of, shapely.get_parts(geometry))])
    if isinstance(geometry, shapely.Polygon) and geometry.interiors:
        return np.concatenate([*map(edges_of, shapely.get_rings(geometry))])
    points = np.rint(shapely.get_coordinates(geometry))
    rows = np.zeros((len(points) - (len(points) > 1), 8), np.int64)
    rows[:, :2], rows[:, 2:4] = points[: len(rows)], points[len(points) - len(rows) :]
    return rows


def _is_thermal_land(pad: Item) -> bool:
    """Whether this is a large pad under its part, which only a via in the pad can leave."""
    if not isinstance(pad, Pad) or pad.type != "smd" or min(pad.size) < nm(0.9):
        return False
    pins = shapely.MultiPoint([one.position for one in pad.footprint.pads if one.net != pad.net])
    return pins.convex_hull.buffer(-min(pad.size) / 2).contains(shapely.Point(pad.position))


class Obstacles:
    def __init__(
        self,
        design: Design,
        rules: Rules,
        kinds: Kinds,
        net_ids: dict[str, int],
        copper: list[Piece],
        holes: list[Piece],
        kicad_major: int,
    ) -> None:
        board = design.board
        self._rules, self._kinds, self._net_ids, self._layers = rules, kinds, net_ids, board.copper_layers
        self._classes: dict[_Class, int] = {}
        self._alike: dict[object, str] = {}
        self._tables: list[Array] = []
        # The tables that enclose an area, which their edges alone would leave free.
        self.areas: list[Array] = []
        # For each table added: what it is of, in words.
        self._names: list[str] = []
        self.thermal_lands: list[Piece] = []
        # Openings in the mask that bridge nets whatever is routed, each with the layer that it bares.
        self.bridges: list[tuple[str, Piece]] = []
        # By id of such an opening, or of a pad whose own bares its neighbours: the nets that must enter it.
        self.bridged: dict[str, set[str]] = {}
        setup = Item(board.node.child("setup") or board.node)
        self._expansion, self._web = (
            setup.length("pad_to_mask_clearance"),
            setup.length("solder_mask_min_width"),
        )
        # KiCad 10 checks drawings on the mask as if they grew like pads.
        self._drawn_expansion = max(self._expansion, 0) * (kicad_major >= 10)
        self._vias_are_open = _vias_are_open(board)
        self._add_copper(board, copper)
        for hole in holes:
            is_slot = hole.subject.pad_type == "np_thru_hole" and hole.shape.core.length > 0
            self.add(
                hole.shape,
                "slot" if is_slot else "hole",
                hole.subject,
                hole.layers,
                f"the hole of {piece_name(hole)}",
            )
        for piece in drawn_pieces(board, ["Edge.Cuts", "Margin"]):
            core = piece.shape.core
            line = Shape(core.boundary if core.area else core, TOLERANCE)
            self.add(line, "edge", Subject("Graphic"), self._layers, "the board's edge")
        roles: dict[str, Role] = {"tracks": "no tracks", "vias": "no vias"}
        for area in keep_outs(board):
            for what in sorted(area.forbids & roles.keys()):
                self.add(Shape(area.area), roles[what], Subject("Zone"), area.layers, "a keep-out")
        self._add_openings(board, copper)
        self.compile()

    def add(
        self, shape: Shape, role: Role, subject: Subject, layers: Iterable[str], name: str, expansion: int = 0
    ) -> None:
        """Takes effect with `compile`."""
        on = tuple(layers)
        rows = edges_of(shape.core)
        alike = self._alike.setdefault(self._kinds.rules_key(subject.net), subject.net)
        plain = subject._replace(net=alike, ref=subject.ref * self._rules.has_custom_rules)
        key = _Class(role, plain, on, expansion)
        # Many edges stand for a curve, which bulges between them.
        rows[:, RADIUS] = round(shape.radius) + 3 * TOLERANCE * (len(rows) > 8)
        rows[:, LAYERS] = sum(1 << self._layers.index(layer) for layer in on if layer in self._layers)
        rows[:, NET] = self._net_ids.get(subject.net, 0)
        rows[:, CLASS] = len(self._kinds.all) + self._classes.setdefault(key, len(self._classes))
        self._tables.append(rows)
        self._names.append(name)
        if shape.core.area:
            self.areas.append(rows)

    def compile(self) -> None:
        kinds = self._kinds.all
        self.rows = np.concatenate([table([]), *self._tables])
        pairs = [[self._between(one, kind) for kind in kinds] for one in kinds]
        pairs += [[self._from(one, kind) for kind in kinds] for one in self._classes]
        by_pair = np.array(pairs, np.int64).reshape(len(pairs), len(kinds), 2)
        self.gaps = np.ascontiguousarray(by_pair.transpose(2, 0, 1)) - _FORGIVEN
        self.land_classes = [len(kinds) + n for one, n in self._classes.items() if one.role == "land"]
        # No gap is wider.
        self.margin = int(self.gaps.max(initial=0))

    def names_of(self, rows: Array) -> list[str]:
        ends = np.cumsum([len(one) for one in self._tables])
        return [self._names[index] for index in np.searchsorted(ends, rows, "right")]

    def _add_copper(self, board: Board, copper: list[Piece]) -> None:
        ties = {one.ref for one in board.footprints if one.node.child("net_tie_pad_groups")}
        for piece in copper:
            shape, subject = piece.shape, piece.subject
            is_land = subject.kind == "Pad"
            if _is_thermal_land(piece.item):
                self.thermal_lands.append(piece)
                is_land = False
            if subject.kind == "Graphic" and subject.ref in ties:
                # A track may meet the copper of a net tie inside the tie's pads.
                pads = (one for one in copper if one.subject.ref == subject.ref and one.subject.kind == "Pad")
                ends = shapely.union_all([one.shape.area(nm(0.3)) for one in pads])
                shape = Shape(shape.area().difference(ends))
            self.add(shape, "land" if is_land else "copper", subject, piece.layers, piece_name(piece))

    def _add_openings(self, board: Board, copper: list[Piece]) -> None:
        """An opening in the mask may bare one net only."""
        bare = drawn_pieces(board, _SIDES)
        index = shapely.STRtree([piece.shape.core for piece in copper])
        reach = max((piece.shape.radius for piece in copper), default=0)

        def bared(shape: Shape, side: str, expansion: int) -> list[Piece]:
            around = (
                copper[i] for i in index.query(shape.core, "dwithin", reach + shape.radius + expansion + 1)
            )
            return [one for one in around if side in one.layers and one.shape.gap(shape) <= expansion]

        for footprint in board.footprints:
            inherited = footprint.length("solder_mask_margin") or self._expansion
            for pad in footprint.pads:
                for mask in layers_among(pad.layers, _SIDES):
                    shape, expansion = (
                        pad_shape(pad, _SIDES[mask]),
                        pad.length("solder_mask_margin") or inherited,
                    )
                    if not layers_among(pad.layers, self._layers):
                        bare.append(Piece(pad, pad_subject(pad), (mask,), shape))
                    elif (
                        expansion > 0
                        or self._vias_are_open
                        or self._rules.limit("solder_mask_to_copper_clearance")
                    ):
                        name = f"the mask opening of {footprint.ref}.{pad.number}"
                        neighbours = bared(shape, _SIDES[mask], expansion) if expansion > _SOLDER_DAM else []
                        if (room := self._room_left(pad, shape, neighbours)) < expansion:
                            expansion = max(room, 0)
                            self.bridged.setdefault(pad.id, set()).update(
                                one.subject.net for one in neighbours
                            )
                        self.add(shape, "opening", pad_subject(pad), [_SIDES[mask]], name, expansion)
        for opening in bare:
            shape = opening.shape
            for side in map(_SIDES.__getitem__, opening.layers):
                nets = {one.subject.net for one in bared(shape, side, 0)}
                if len(nets - {""}) > 1:
                    self.bridges.append((side, opening))
                    self.bridged.setdefault(opening.item.id, set()).update(nets)
                else:
                    subject = Subject("Graphic", max(nets, default=""))
                    self.add(shape, "opening", subject, [side], "a mask opening", self._drawn_expansion)

    def _room_left(self, pad: Pad, shape: Shape, neighbours: list[Piece]) -> int:
        """Between a pad and the narrowest track that leaves one of these, if on another net."""
        room = [1 << 40]
        for one in neighbours:
            if (
                isinstance(one.item, Pad)
                and one.subject.net != pad.net
                and one.subject.net in self._kinds.of_net
            ):
                kinds = self._kinds.of_net[one.subject.net][:, :-1]
                half = min((self._kinds.all[kind].width // 2 for kind in kinds.flat if kind >= 0), default=0)
                room.append(int(shape.gap(Shape(shapely.Point(one.item.position), half))) - 3 * TOLERANCE)
        return min(room)

    def _from(self, fixed: _Class, kind: Kind) -> tuple[int, int]:
        """How far a kind's centre keeps from a class of obstacle: on another net, and on the obstacle's."""
        rules, other, new = self._rules, fixed.subject, kind.subject(fixed.subject.net)
        half, layers = kind.width // 2, fixed.layers or ("F.Cu",)
        hole = max(rules.hole_clearance(new, other, layer) for layer in layers)
        if fixed.role in ("copper", "land"):
            gap = half + max(rules.clearance(new, other, layer) for layer in layers)
            own = half + _SOLDER_DAM if kind.drill and fixed.role == "land" else NO_GAP
            return max(gap, kind.drill // 2 + hole if kind.drill else 0), own
        edge = half + max(rules.edge_clearance(new, layer) for layer in layers)
        if fixed.role in ("hole", "slot"):
            drilled = kind.drill // 2 + rules.hole_to_hole(new, other) if kind.drill else NO_GAP
            # A pad may lack copper on some layers: its hole then keeps the copper's clearance.
            copper = max(rules.clearance(new, other, layer) for layer in layers)
            return max(half + max(hole, copper), drilled, edge * (fixed.role == "slot")), drilled
        if fixed.role == "opening":
            gap = rules.limit("solder_mask_to_copper_clearance")
            if kind.drill and self._vias_are_open:
                gap = max(gap, self._web) + self._expansion
            return half + fixed.expansion + gap + 2 * TOLERANCE, NO_GAP
        if fixed.role == "edge":
            return edge, edge
        gap = half + TOLERANCE if bool(kind.drill) == (fixed.role == "no vias") else NO_GAP
        return gap, gap

    def _between(self, one: Kind, other: Kind) -> tuple[int, int]:
        """How far apart the centres of two kinds keep: on different nets, and on one."""
        rules, a = self._rules, one.subject()
        b = other.subject(a.net)
        halves = (one.width + other.width) // 2
        gap = halves + max(rules.clearance(a, b, layer) for layer in self._layers)
        hole = max(rules.hole_clearance(a, b, layer) for layer in self._layers)
        for via, beside in ((one, other), (other, one)):
            if via.drill:
                gap = max(gap, (via.drill + beside.width) // 2 + hole)
                gap = max(
                    gap,
                    (halves + self._expansion * (1 + bool(beside.drill)) + self._web) * self._vias_are_open,
                )
        drilled = (
            (one.drill + other.drill) // 2 + rules.hole_to_hole(a, b) if one.drill and other.drill else NO_GAP
        )
        return max(gap, drilled), drilled


def _vias_are_open(board: Board) -> bool:
    if tenting := board.node.find("setup", "tenting"):
        return not (tenting.flag("front") and tenting.flag("back"))
    plot = board.node.find("setup", "pcbplotparams")
    return bool(plot and plot.flag("viasonmask"))


def piece_name(piece: Piece) -> str:
    subject = piece.subject
    if isinstance(piece.item, Pad):
        return f"{subject.ref}.{piece.item.number}".removesuffix(".")
    return f"a {subject.kind.lower()}" + (
        f" of {subject.net or subject.ref}" if subject.net or subject.ref else ""
    )
