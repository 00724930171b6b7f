"""Boxes that are sure to hold an item, read from its bytes, so that distant items need not be parsed."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from kiwright.base.units import NM_PER_MM, nm
from kiwright.geometry.plane import ORIGIN, Box, Point, Pose
from kiwright.model.footprint import Footprint
from kiwright.sexpr import Node, memoized

_NUMBER = rb"\s+([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d)?)"
_PAIR = _NUMBER * 2
_AT = re.compile(rb"\(at%s(?:%s)?\s*\)" % (_PAIR, _NUMBER))
_POINT = re.compile(rb"\((?:start|mid|end|center|xy)" + _PAIR)
_TRACK = re.compile(
    rb"\(start%s\)\s*(?:\(mid%s\)\s*)?\(end%s\)\s*\(width%s\)" % (_PAIR, _PAIR, _PAIR, _NUMBER)
)
_VIA = re.compile(rb"\(at%s\)\s*\(size%s\)" % (_PAIR, _NUMBER))
_PAD = re.compile(rb"\(at%s[^()]*\)\s*\(size%s\)" % (_PAIR, _PAIR))
# Each can take a pad's copper, hole, clearance or mask opening further out than its size says.
_WIDENING = re.compile(
    rb"\((?:offset|rect_delta|drill|clearance|solder_mask_margin)(?:\s+oval)?%s(?:%s)?" % (_NUMBER, _NUMBER)
)
# Apart, since a pattern that starts with plain text is found much sooner.
_MARGINS = [re.compile(head + _NUMBER) for head in (rb"\(clearance", rb"\(solder_mask_margin")]
# What is drawn on other layers is never in the way of copper.
LAYERS_THAT_MATTER = (b".Cu", b".Mask", b"Edge.Cuts", b"Margin")
# For rounding, and for chords that stand in for arcs.
_SLACK = 5000


def copper_box(held: Node) -> Box | None:
    """Around all that a track, via or footprint can put in the way of copper. None if it must be parsed."""
    if held.head in ("segment", "arc"):
        return _track_box(held.to_bytes())
    if held.head == "via" and not held.may_hold(b"padstack") and (via := _VIA.search(held.to_bytes())):
        x, y, size = map(float, via.groups())
        return _box(x, y, x, y, size / 2)
    return _pads_box(held) if held.head == "footprint" else None


def _track_box(text: bytes) -> Box | None:
    if not (track := _TRACK.search(text)):
        return None
    x1, y1, x2, y2, width = map(float, track.group(1, 2, 5, 6, 7))
    bulge = 0.0
    if track[3]:
        x, y = float(track[3]), float(track[4])
        # An arc of less than half a turn lies within the circle on its chord.
        if (x1 - x) * (x2 - x) + (y1 - y) * (y2 - y) >= 0:
            return None
        bulge = math.hypot(x2 - x1, y2 - y1) / 2
    return _box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2), width / 2 + bulge)


def _pads_box(footprint: Node) -> Box | None:
    text, at = footprint.to_bytes(), _place(footprint)
    pads = [one for one in footprint.texts_holding(b"(pad") if one.startswith(b"(pad")]
    in_pads, found = b"".join(pads), [*filter(None, map(_PAD.search, pads))]
    # Beside its pads, only the footprint's own side may name such a layer.
    is_plain = sum(text.count(layer) - in_pads.count(layer) for layer in LAYERS_THAT_MATTER) == 1
    if (
        not (at and is_plain and 0 < len(found) == len(pads))
        or b"(primitives" in text
        or b"(padstack" in text
    ):
        return None
    xs, ys, widths, heights = zip(*(map(float, one.groups()) for one in found), strict=True)
    reach = max(map(math.hypot, widths, heights)) / 2
    widenings = {tuple(_WIDENING.findall(pad)) for pad in pads}
    reach += max(sum(abs(float(n or 0)) for pair in pairs for n in pair) for pairs in widenings)
    reach += max([0, *(float(one) for pattern in _MARGINS for one in pattern.findall(text))])
    return _placed(at, _box(min(xs), min(ys), max(xs), max(ys), reach).corners)


@memoized
def courtyard_box(footprint: Footprint) -> Box:
    held = footprint.node
    at = _place(held) if held.origin else None
    return _around_shapes(at, tuple(held.texts_holding(b"CrtYd"))) if at else footprint.box


# By content, so that it outlasts the revision.
@lru_cache(4096)
def _around_shapes(at: Pose, shapes: tuple[bytes, ...]) -> Box:
    corners = [ORIGIN]
    for shape in shapes:
        if points := [_point(*map(float, pair)) for pair in _POINT.findall(shape)]:
            box = Box.around(points)
            # A circle or an arc bulges past the points that define it.
            is_round = b"fp_circle" in shape or b"(mid" in shape
            corners += box.grown(box.width + box.height).corners if is_round else points
    return _placed(at, Box.around(corners).corners)


def _place(footprint: Node) -> Pose | None:
    at = next(filter(None, map(_AT.match, footprint.texts_holding(b"(at"))), None)
    return at and Pose(_point(float(at[1]), float(at[2])), float(at[3] or 0))


def _placed(at: Pose, corners: Iterable[Point]) -> Box:
    return Box.around(map(at.to_world, corners)).grown(_SLACK)


def _point(x: float, y: float) -> Point:
    return Point(nm(x), nm(y))


def _box(left: float, top: float, right: float, bottom: float, margin: float) -> Box:
    """From millimetres."""
    return Box(
        int((left - margin) * NM_PER_MM) - _SLACK,
        int((top - margin) * NM_PER_MM) - _SLACK,
        int((right + margin) * NM_PER_MM) + _SLACK,
        int((bottom + margin) * NM_PER_MM) + _SLACK,
    )
