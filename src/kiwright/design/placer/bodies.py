"""The room that a footprint takes, on each plane of the board, in nanometres."""

from functools import cache, cached_property, lru_cache

import shapely
from shapely.geometry.base import BaseGeometry

from kiwright.base.units import nm
from kiwright.design.copper.rules import Rules, Subject
from kiwright.design.copper.shapes import (
    Piece,
    graphic_shape,
    hole_shape,
    layers_among,
    pad_pieces,
    pad_subject,
    zone_area,
)
from kiwright.design.pcb.outline import enclosed, join_runs
from kiwright.design.placer.tables import (
    BACK_BODY,
    BACK_COPPER,
    FRONT_BODY,
    FRONT_COPPER,
    INNER_COPPER,
    PLANES,
)
from kiwright.model.board import Zone
from kiwright.model.footprint import Footprint
from kiwright.sexpr import memoized

# Each plane that something occupies is a bit.
Claim = tuple[int, BaseGeometry]
BODIES = 1 << FRONT_BODY | 1 << BACK_BODY
COPPER = 1 << FRONT_COPPER | 1 << BACK_COPPER | 1 << INNER_COPPER
# Marks the claim of a part's own keep-out, which may hang over the edge as copper may not.
EMPTY = 1 << PLANES
# KiCad's libraries leave this around a part.
_COURTYARD_EXCESS = nm(0.25)
_LARGEST_MARK = nm(1) ** 2
# Covers the chords of arcs, and rounding.
SLACK = 3_000


@memoized
def courtyards(footprint: Footprint) -> tuple[BaseGeometry, BaseGeometry]:
    """On the front and on the back. One that does not close counts as all that it spans."""

    def on(layer: str) -> BaseGeometry:
        runs = footprint.drawn_on(layer)
        loops = join_runs(runs, nm(0.02))
        if loops.loose_ends:
            return shapely.MultiPoint([point for run in runs for point in run]).convex_hull.buffer(0)
        return enclosed(loops.closed)

    return on("F.CrtYd"), on("B.CrtYd")


def drawn_box(footprint: Footprint, *kinds: str) -> BaseGeometry:
    """Around its shapes on layers such as Fab or SilkS, turned as the footprint is."""
    box = footprint.own_box(*(f"{footprint.side[0].upper()}.{kind}" for kind in kinds))
    return shapely.Polygon([*map(footprint.pose.to_world, box.corners)] if box else None)


def zones_of(footprint: Footprint) -> list[Zone]:
    return [Zone(held) for held in footprint.node.children("zone")]


@lru_cache(256)
def copper_planes(layers: tuple[str, ...]) -> int:
    planes = {{"F.Cu": FRONT_COPPER, "B.Cu": BACK_COPPER}.get(layer, INNER_COPPER) for layer in layers}
    return sum(1 << plane for plane in planes)


def keep_out_planes(layers: tuple[str, ...], forbids: frozenset[str]) -> int:
    copper = copper_planes(layers)
    return (copper >> FRONT_COPPER & BODIES) * ("footprints" in forbids) | copper * ("pads" in forbids)


class Spacing:
    """How far to grow each shape, so that two that do not overlap keep their clearance."""

    def __init__(self, rules: Rules, copper_layers: list[str]) -> None:
        self._rules = rules
        self.copper, self.hole = cache(self._copper), cache(self._hole)
        self.copper_layers = copper_layers
        self._usual = rules.clearance(Subject("Pad"), Subject("Pad"), "F.Cu")
        self.courtyard = (
            rules.custom("courtyard_clearance", Subject("Footprint"), Subject("Footprint")).min // 2
        )
        # For shapes that have been grown already.
        self.edge = max(rules.edge_clearance(Subject("Pad"), "F.Cu") - self._usual // 2, 0)

    def _copper(self, subject: Subject) -> int:
        clearance = max(self._usual, self._rules.clearance(subject, Subject("Pad"), "F.Cu"))
        return clearance - self._usual // 2 + SLACK

    def _hole(self, subject: Subject) -> int:
        to_copper = self._rules.hole_clearance(subject, Subject("Pad"), "F.Cu") - self._usual // 2
        return max(to_copper, self._rules.hole_to_hole(subject, subject) // 2, self._usual // 2) + SLACK

    def claim(self, piece: Piece) -> Claim:
        return copper_planes(piece.layers), piece.shape.area(self.copper(piece.subject))


class Body:
    """Of a footprint where it stands now."""

    def __init__(self, footprint: Footprint, spacing: Spacing) -> None:
        self.footprint, self._spacing = footprint, spacing
        self.side = int(footprint.side == "back")

    @cached_property
    def pad_claims(self) -> list[Claim]:
        """A hole also keeps parts off the other side."""
        spacing, claims = self._spacing, []
        for pad in self.footprint.pads:
            own = [spacing.claim(piece) for piece in pad_pieces(pad, spacing.copper_layers)]
            if hole := hole_shape(pad):
                areas = [hole.area(spacing.hole(pad_subject(pad))), *(area for _, area in own)]
                own = [(COPPER | 1 << 1 - self.side, shapely.GeometryCollection(areas).convex_hull)]
            claims += own
        return claims

    @cached_property
    def has_courtyard(self) -> bool:
        return not courtyards(self.footprint)[self.side].is_empty

    @cached_property
    def area(self) -> BaseGeometry:
        """On its own side: its courtyard and its pads or, with no courtyard, all that it draws."""
        pads = [area for planes, area in self.pad_claims if planes >> FRONT_COPPER + self.side & 1]
        if self.has_courtyard:
            area = self._grown(courtyards(self.footprint)[self.side])
            outside = [pad.envelope for pad in pads if not area.covers(pad)]
            return shapely.union_all([area, *outside]) if outside else area
        drawn = drawn_box(self.footprint, "Fab", "SilkS", "Cu", "Mask")
        whole = shapely.GeometryCollection([drawn, *pads]).convex_hull
        if whole.is_empty:
            return shapely.Point(self.footprint.pose.at).buffer(_COURTYARD_EXCESS, cap_style="square")
        return whole.buffer(_COURTYARD_EXCESS // 2, join_style="mitre")

    @cached_property
    def other_claims(self) -> list[Claim]:
        """Its courtyard on the far side, and its own keep-outs."""
        far = courtyards(self.footprint)[1 - self.side]
        claims = [] if far.is_empty else [(1 << 1 - self.side, self._grown(far))]
        for zone in zones_of(self.footprint):
            layers = layers_among(zone.layers, self._spacing.copper_layers)
            if planes := keep_out_planes(layers, zone.forbids):
                claims.append((planes | EMPTY, zone_area(zone)))
        return claims

    @cached_property
    def footing(self) -> BaseGeometry:
        """Its area less its own keep-outs, most of which hang over the edge."""
        empty = [area for planes, area in self.other_claims if planes & EMPTY]
        return (
            self.area.difference(shapely.union_all(empty).buffer(_COURTYARD_EXCESS)) if empty else self.area
        )

    @cached_property
    def mark_claims(self) -> list[Claim]:
        """Pin-1 marks often reach beyond the courtyard, where a neighbour's pad would clip them."""
        claims: list[Claim] = []
        for held in self.footprint.node.children("fp_poly"):
            if held.value("layer").endswith("SilkS") and (shape := graphic_shape(held, self.footprint.pose)):
                mark = shape.area().envelope
                if mark.area < _LARGEST_MARK and not self.area.covers(mark):
                    claims.append((1 << FRONT_COPPER + self.side, mark))
        return claims

    def _grown(self, courtyard: BaseGeometry) -> BaseGeometry:
        margin = self._spacing.courtyard + (0 if shapely.get_num_coordinates(courtyard) < 20 else SLACK)
        return courtyard.buffer(margin, join_style="mitre") if margin else courtyard
