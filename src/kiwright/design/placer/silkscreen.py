"""Finding each reference a place beside its part, where it can be read once the board is built."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from kiwright.base.jsonio import Json, present
from kiwright.base.units import NM_PER_MM, mm, nm
from kiwright.design.copper import shapes
from kiwright.design.copper.rules import Rules
from kiwright.design.pcb.footprints import is_hidden, set_hidden
from kiwright.design.pcb.outline import find_outline
from kiwright.design.pcb.rough import copper_box, courtyard_box
from kiwright.design.placer.bodies import courtyards, drawn_box
from kiwright.design.placer.boxes import OUTWARDS, Shapes, around, distances, overlap
from kiwright.design.placer.tables import Table
from kiwright.design.sch.stroke_font import ink_box
from kiwright.geometry.plane import Point
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint
from kiwright.model.items import Item, write_angle, write_point
from kiwright.sexpr import Bare, Node, memoized

_SIDES = ("F", "B")
# Around a reference, on top of the board's own clearance.
_AIR = nm(0.08)
_SMALLEST = nm(0.6)
# KiCad draws no stroke wider than a quarter of the letters' size.
_SIZE_PER_PEN = 4
_GAPS = (0, 0.2, 0.45, 0.8, 1.3, 2, 2.8)
_SHIFTS = (0, -0.25, 0.25, -0.5, 0.5, -0.75, 0.75, -1, 1)
# A column each for the axis and the sign of a side, the shift along it, and the gap to it.
_RING = np.array([*product((0, 1), (-1, 1), _SHIFTS, _GAPS)]).T[:, :, None]
# The cost of the last resort, the middle of its own part.
_UNDER_PART = 20
# A label that is not this much nearer to its own part could be taken for another's.
_MISTAKEN = nm(0.5)
_COST = 8
_ROUNDS = 4
_NONE_SHOWN = "None of these parts is on the board with a reference that shows on the silkscreen"


class _Label(NamedTuple):
    footprint: Footprint
    text: Node

    @property
    def font(self) -> Item:
        return Item(self.text.find("effects", "font") or self.text)

    def size(self, scale: float) -> tuple[int, int, int]:
        """The height and width of its letters, and the width of the pen."""
        height, width = self.font.point("size")
        pen = self.font.length("thickness", height // 7)
        return round(height * scale), round(width * scale), round(pen * scale)

    def box(self, scale: float, across: str = "", down: str = "") -> Table:
        """Around its letters, about its anchor."""
        height, width, pen = self.size(scale)
        # Only KiCad knows the widths of a system font.
        width = round(width * (1.2 if self.font.node.child("face") else 1))
        box = ink_box(self.footprint.ref, height, across, down, width)
        box = box.grown(height // 4 if "knockout" in self.text.values("layer") else 0)
        return np.array([box.left, box.top - pen // 2, box.right, box.bottom + pen // 2])

    def present_area(self) -> BaseGeometry:
        justify = (self.text.child("effects") or self.text).values("justify")
        across, down = (
            next((w for w in justify if w in words), "") for words in (("left", "right"), ("top", "bottom"))
        )
        area = affinity.scale(
            shapely.box(*self.box(1, across, down)), -1 if "mirror" in justify else 1, origin=(0, 0)
        )
        at, angle = Item(self.text).pose
        is_upright = "unlocked" not in (self.text.child("at") or self.text).atoms and not self.text.flag(
            "unlocked"
        )
        angle = 90 - (90 - angle) % 180 if is_upright else angle
        return affinity.translate(
            affinity.rotate(area, -angle, origin=(0, 0)), *self.footprint.pose.to_world(at)
        )


class _Spots(NamedTuple):
    """The places that a label may take, the best first."""

    boxes: Table
    # Rows of x, y, angle and scale.
    poses: Table


def tidy_references(
    draft: Draft, footprints: Sequence[Footprint], *, keep_clear: bool, hide: bool, reveal: bool = False
) -> Json:
    """`keep_clear` leaves those that are in nobody's way; `hide` hides those for which there is no room."""
    found = [
        _Label(one, text) for one in footprints if (text := one.field_nodes().get("Reference")) and one.ref
    ]
    crowded: list[str] = []
    seen, was = 0, [label.text.to_bytes() for label in found]
    for side in _SIDES:
        labels = [one for one in found if one.text.value("layer") == f"{side}.SilkS" and one.text.child("at")]
        if not (labels := [label for label in labels if reveal or not is_hidden(label.text)]):
            continue
        seen += len(labels)
        face = _Face(draft, side, labels)
        labels = face.in_the_way(labels) if keep_clear else labels
        spots = [face.spots(label) for label in labels]
        for label, own, choice in zip(labels, spots, _choose(spots), strict=True):
            if choice is not None:
                _write(label, own.poses[choice], face.thinnest)
            elif not is_hidden(label.text):
                crowded.append(label.footprint.ref)
            if (hidden := choice is None and (hide or is_hidden(label.text))) != is_hidden(label.text):
                set_hidden(label.text, hidden, draft.board.version)
    notes = present(**{"references_hidden" if hide else "no_room": crowded})
    if keep_clear and was == [label.text.to_bytes() for label in found]:
        why = "There is no room" if crowded else "These references are clear" if seen else _NONE_SHOWN
        notes["unchanged"] = f"{why}. Only references are moved; pcb_edit_text moves other text."
    return notes


class _Face:
    """One side of the board, without the labels that are to move, which it makes large enough to read."""

    def __init__(self, draft: Draft, side: str, labels: list[_Label]) -> None:
        board, rules, moving = draft.board, Rules(draft), {label.text for label in labels}
        self.thinnest = rules.limit("min_text_thickness")
        self._lowest = rules.limit("min_text_height")
        self._clearance = rules.limit("min_silk_clearance")
        self._is_mirrored = side == "B"
        self._outline = find_outline(board)
        shapely.prepare(self._outline)
        for label in labels:
            self._make_legible(label)
        usual = Item(board.node.child("setup") or board.node).length("pad_to_mask_clearance")
        pieces = shapes.drawn_pieces(board, [f"{side}.SilkS", f"{side}.Mask"])
        marks = [piece.shape.area() for piece in pieces if piece.item.node not in moving]
        bodies = []
        for footprint in _within_reach(board.footprints, labels, 2 * self._clearance + max(usual, 0)):
            for pad in footprint.pads:
                if shapes.layers_among(pad.layers, [f"{side}.Mask"]) or "thru" in pad.type:
                    margin = pad.margin("solder_mask_margin") or usual
                    marks.append(shapes.pad_shape(pad, f"{side}.Cu").area(max(margin, 0)))
            if footprint.side[0].upper() == side and footprint.pads:
                bodies.append((footprint.node, _body(footprint)))
        self._owners = np.array([id(owner) for owner, _ in bodies])
        self._bodies, self._marks = Shapes([area for _, area in bodies]), Shapes(marks)

    def _least_scale(self, label: _Label) -> float:
        """At which it still meets the project's minimum height and thickness."""
        height, width = (max(one, 1) for one in label.size(1)[:2])
        return max(self._lowest / height, _SIZE_PER_PEN * self.thinnest / min(height, width))

    def _make_legible(self, label: _Label) -> None:
        height, width, _ = label.size(1)
        scale, pen = self._least_scale(label), label.font.length("thickness") or width // 8
        if height and width and (scale > 1 or pen < self.thinnest):
            _resize(label, max(scale, 1), self.thinnest)

    def in_the_way(self, labels: list[_Label]) -> list[_Label]:
        """The others stay, and become marks."""
        areas = shapely.buffer(
            [label.present_area() for label in labels], self._clearance, join_style="mitre"
        )
        stays = np.ones(len(areas), bool) if self._outline is None else shapely.contains(self._outline, areas)
        stays[self._marks.tree.query(areas, "intersects")[0]] = False
        tree = shapely.STRtree(areas)
        for index, label in enumerate(labels):
            earlier = [other for other in tree.query(areas[index], "intersects") if other < index]
            over = self._owners[self._bodies.tree.query(areas[index], "intersects")]
            is_covered = (over != id(label.footprint.node)).any()
            stays[index] &= not (is_hidden(label.text) or is_covered or stays[earlier].any())
        self._marks = Shapes([*self._marks.tree.geometries, *areas[stays]])
        return [label for label, kept in zip(labels, stays, strict=True) if not kept]

    def spots(self, label: _Label) -> _Spots:
        body, bodies = _body(label.footprint), self._bodies
        table = self._ring(label, body)
        near = bodies.near(table, _MISTAKEN)
        others = near[self._owners[near] != id(label.footprint.node)]
        is_beside = table[:, _COST] < _UNDER_PART
        table = table[
            ~(is_beside & bodies.meet(table, np.setdiff1d(near, others))) & ~bodies.meet(table, others)
        ]
        table = table[~self._marks.meet(table, self._marks.near(table))] if len(table) else table
        if self._outline and len(table) and not self._outline.contains(shapely.box(*around(table))):
            table = table[shapely.contains(self._outline, shapely.box(*table[:, :4].T))]
        gaps = distances(table, np.vstack([body.bounds, bodies.bounds[others]]))
        table[(gaps[:, 1:] < gaps[:, :1] + _MISTAKEN).any(axis=1), _COST] += 1.2
        table = table[np.argsort(table[:, _COST], kind="stable")]
        return _Spots(table[:, :4], table[:, 4:_COST])

    def _ring(self, label: _Label, body: BaseGeometry) -> Table:
        """Every place around a part, free or not: rows of a box, a pose and a cost."""
        height, silk = max(label.size(1)[0], 1), drawn_box(label.footprint, "SilkS")
        part = np.array(shapely.GeometryCollection([body, silk]).bounds)
        middle, half = (part[:2] + part[2:]) / 2, (part[2:] - part[:2]) / 2
        least = min(max(self._least_scale(label), _SMALLEST / height), 1.0)
        rows, (axis, sign, shifts, gaps) = [], _RING
        for scale, angle in product({1.0, max(least, min(1.0, nm(1) / height)), least}, (0, 90)):
            ink = label.box(scale) + (self._clearance + _AIR) * OUTWARDS
            ink = ink[[1, 2, 3, 0]] * [1, -1, 1, -1] if angle else ink
            ink = -ink[[2, 3, 0, 1]] if angle and self._is_mirrored else ink
            reach, lean = (ink[2:] - ink[:2]) / 2, (ink[2:] + ink[:2]) / 2
            penalty = 5 * (1 - scale) + 0.35 * bool(angle)
            outward = sign * (half + reach + nm(0.12) + gaps * NM_PER_MM)
            centres = middle + np.where(axis == (0, 1), outward, shifts * np.maximum(half, reach))
            # Text that runs along a side reads as that part's.
            cost = penalty + 1.2 * gaps + 1.2 * np.abs(shifts) + 0.3 * (axis == bool(angle)) + 0.05 * sign
            rows.append(_rows(centres - lean, ink, angle, scale, cost[:, 0]))
            rows.append(_rows(middle[None] - lean, ink, angle, scale, np.array([penalty + _UNDER_PART])))
        return np.concatenate(rows)


def _within_reach(footprints: list[Footprint], labels: list[_Label], margin: int) -> list[Footprint]:
    """All whose body or pads a label can come near, and perhaps more. The others stay unparsed."""
    if 3 * len(labels) > len(footprints):
        return footprints
    rows = []
    for label in labels:
        areas = [_body(label.footprint), drawn_box(label.footprint, "SilkS"), label.present_area()]
        reach = np.ptp(label.box(1)) + nm(_GAPS[-1] + 1) + _MISTAKEN + margin
        rows.append(shapely.total_bounds(areas) + reach * OUTWARDS)
    windows = np.array(rows)

    def is_near(part: Footprint) -> bool:
        pads = copper_box(part.node)
        if not pads or not part.node.may_hold(f"{part.side[0].upper()}.CrtYd".encode()):
            return True
        return bool(overlap(np.array([pads, courtyard_box(part)]), windows).any())

    return [*filter(is_near, footprints)]


def _rows(anchors: Table, ink: Table, angle: float, scale: float, cost: Table) -> Table:
    rows = np.empty((len(cost), _COST + 1))
    rows[:, :2] = rows[:, 2:4] = rows[:, 4:6] = np.round(anchors, -4)
    rows[:, :4] += ink
    rows[:, 6:_COST], rows[:, _COST] = (angle, scale), cost
    return rows


@memoized
def _body(footprint: Footprint) -> BaseGeometry:
    """What the part covers once it is fitted."""
    corners = [corner for pad in footprint.pads for corner in pad.corners]
    courtyard = courtyards(footprint)[footprint.side == "back"]
    drawn = drawn_box(footprint, "Fab")
    body = shapely.GeometryCollection([drawn, shapely.MultiPoint(corners or [footprint.pose.at])]).convex_hull
    if courtyard.is_empty:
        return body
    inner = courtyard.buffer(-nm(0.15), join_style="mitre")
    body = inner if drawn.is_empty else body.intersection(inner)
    return courtyard if body.is_empty else body


def _choose(spots: list[_Spots]) -> list[int | None]:
    """Those with the fewest places choose first, and those left over choose first in the next round."""
    order = sorted(range(len(spots)), key=lambda index: len(spots[index].boxes))
    best: list[int | None] = [None] * len(spots)
    for _ in range(_ROUNDS):
        chosen: list[int | None] = [None] * len(spots)
        taken = np.full((len(spots), 4), np.nan)
        for index in (index for index in order if len(spots[index].boxes)):
            boxes = spots[index].boxes
            near = taken[overlap(around(boxes)[None], taken)[0]]
            if len(free := np.flatnonzero(~overlap(boxes, near).any(axis=1))):
                chosen[index], taken[index] = int(free[0]), boxes[free[0]]
        best = min(best, chosen, key=lambda one: one.count(None))
        if None not in best:
            break
        order.sort(key=lambda index: chosen[index] is not None)
    return best


def _write(label: _Label, pose: Table, thinnest: int) -> None:
    x, y, angle, scale = pose.tolist()
    at, effects = label.text.child("at"), label.text.child("effects")
    assert at
    write_point(at, label.footprint.pose.to_local(Point(round(x), round(y))))
    write_angle(at, angle)
    label.text.remove("render_cache")
    if effects and (words := effects.values("justify")) not in ([], ["mirror"]):
        effects.remove("justify")
        if "mirror" in words:
            effects.set("justify", Bare("mirror"), after=["font"])
    if scale < 1:
        _resize(label, scale, thinnest)


def _resize(label: _Label, scale: float, thinnest: int) -> None:
    height, width, pen = label.size(scale)
    label.text.remove("render_cache")
    label.font.node.set("size", mm(height), mm(width))
    label.font.node.set("thickness", mm(max(pen, thinnest)), after=["size"])
