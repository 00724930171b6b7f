"""The room that text and symbols take on a sheet, as KiCad draws them."""

import re
from typing import NamedTuple

from kiwright.base.units import nm
from kiwright.design.sch.stroke_font import ink_box, text_width
from kiwright.geometry.plane import Box, Point
from kiwright.model.items import Item, property_nodes, property_text, read_length, read_point, read_pose
from kiwright.model.symbol_definition import (
    DOWN,
    RIGHT,
    UP,
    Placement,
    angle_of,
    direction_at,
    graphic_points,
    opposite,
)
from kiwright.sexpr import Node

GRID = nm(1.27)
TEXT_SIZE = nm(1.27)
LABELS = ("label", "global_label", "hierarchical_label")
# How many pointed ends the frame of a global label has.
_TIPS = {"passive": 0, "input": 1, "output": 1}
_FLIPPED = {"left": "right", "right": "left", "top": "bottom", "bottom": "top", "": ""}
# Landscape, in millimetres.
PAPERS = {
    "A5": (210, 148),
    "A4": (297, 210),
    "A3": (420, 297),
    "A2": (594, 420),
    "A1": (841, 594),
    "A0": (1189, 841),
    "A": (279.4, 215.9),
    "B": (431.8, 279.4),
    "C": (558.8, 431.8),
    "D": (863.6, 558.8),
    "E": (1117.6, 863.6),
    "USLetter": (279.4, 215.9),
    "USLegal": (355.6, 215.9),
    "USLedger": (431.8, 279.4),
}


def snap(point: Point, grid: int = GRID) -> Point:
    """Halves round up, so that points a whole number of steps apart stay so."""
    return Point((point.x + grid // 2) // grid * grid, (point.y + grid // 2) // grid * grid)


def overlap(one: Box, other: Box) -> bool:
    """Boxes that merely touch do not overlap."""
    return (
        one.left < other.right
        and other.left < one.right
        and one.top < other.bottom
        and other.top < one.bottom
    )


def union(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


# Most fields are hidden, and KiCad's usual way to say so is found without parsing them.
_HIDDEN = re.compile(rb"\n\s*\(hide yes\)")


class TextStyle(NamedTuple):
    size: int = TEXT_SIZE
    across: str = ""
    down: str = ""
    hidden: bool = False
    width: int | None = None

    @classmethod
    def of(cls, holder: Node) -> "TextStyle":
        effects = holder.child("effects")
        size, justify = holder.find("effects", "font", "size"), effects.values("justify") if effects else []
        return cls(
            read_length(size) if size else TEXT_SIZE,
            next((word for word in justify if word in ("left", "right")), ""),
            next((word for word in justify if word in ("top", "bottom")), ""),
            bool(holder.child("hide") and holder.flag("hide")) or bool(effects and effects.flag("hide")),
            read_length(size, 1) if size else None,
        )


def text_box(
    text: str, at: Point, across: str = "", down: str = "", vertical: bool = False, size: int = TEXT_SIZE
) -> Box:
    """Vertical text reads upwards. `across` and `down` are the justification, along and across the text."""
    return Placement(at, 90 * vertical).box(ink_box(text, size, across, down))


def as_drawn(placement: Placement, vertical: bool, across: str, down: str) -> tuple[bool, str, str]:
    """How a field's stored angle and justification come out on a turned or mirrored symbol."""
    reading, below = (placement.turn(axis) for axis in ((UP, RIGHT) if vertical else (RIGHT, DOWN)))
    return (
        reading in (UP, DOWN),
        across if reading in (RIGHT, UP) else _FLIPPED[across],
        down if below in (DOWN, RIGHT) else _FLIPPED[down],
    )


def field_box(field: Node, placement: Placement | None = None, text: str | None = None) -> Box | None:
    """Of a symbol's or a sheet's field; None when nothing is drawn. `text` replaces what is stored."""
    if _HIDDEN.search(field.to_bytes()):
        return None
    style, text = TextStyle.of(field), property_text(field) if text is None else text
    if style.hidden or text in ("", "~"):
        return None
    if field.child("show_name") and field.flag("show_name"):
        text = f"{field.atom()}: {text}"
    at, angle = read_pose(field.child("at"))
    vertical, across, down = as_drawn(placement or Placement(), angle % 180 == 90, style.across, style.down)
    return Placement(at, 90 * vertical).box(ink_box(text, style.size, across, down, style.width))


def label_box(
    text: str, at: Point, direction: Point, kind: str = "label", size: int = TEXT_SIZE, shape: str = "passive"
) -> Box:
    """`direction` is the way in which the label runs from its anchor."""
    if kind == "label":
        ink = ink_box(text, size, "left" if direction in (RIGHT, UP) else "right", "bottom")
        lift = round(size * 0.275)
        raised = Box(ink.left, ink.top - lift, ink.right, ink.bottom - lift)
        return Placement(at, 90 * (direction in (UP, DOWN))).box(raised)
    more, half = (
        (0.95 + 0.875 * _TIPS.get(shape, 2), size)
        if kind == "global_label"
        else (1.2, round(size * (0.9 if "~{" in text else 0.7)))
    )
    return Placement(at, angle_of(direction)).box(
        Box(0, -half, text_width(text, size) + round(size * more), half)
    )


def label_direction(label: Node) -> Point:
    """KiCad takes the axis from the angle and, where there is one, the sense from the justification."""
    direction, across = direction_at(read_pose(label.child("at")).angle), TextStyle.of(label).across
    forward = UP if direction in (UP, DOWN) else RIGHT
    return direction if not across else forward if across == "left" else opposite(forward)


def sheet_box(sheet: Node) -> Box:
    corner = read_point(sheet.child("at"))
    return Box(*corner, *corner.plus(read_point(sheet.child("size"))))


def item_box(held: Node) -> Box | None:
    """Of anything on a sheet but a symbol; None for what is not drawn."""
    head, item = held.head, Item(held)
    if head in LABELS:
        return label_box(
            held.atom(),
            item.pose.at,
            label_direction(held),
            head,
            TextStyle.of(held).size,
            held.value("shape"),
        )
    if head == "text":
        style, (at, angle) = TextStyle.of(held), item.pose
        ink = ink_box(held.atom(), style.size, style.across, style.down, style.width)
        return Placement(at.minus(Point(0, nm(0.25))), 90 * (angle % 180 == 90)).box(ink)
    if head in ("sheet", "text_box", "bus_entry") and held.child("size"):
        return Box.around(sheet_box(held).corners)
    if head in ("wire", "bus"):
        return Box.around(read_point(xy) for xy in held.walk("xy"))
    if head in ("junction", "no_connect", "netclass_flag", "image"):
        return Box.around([item.pose.at]).grown(GRID // 2)
    if head in ("table", "rule_area"):
        boxes = [box for inner in held.walk("polyline") if (box := item_box(inner))]
        boxes += [Box.around(sheet_box(cell).corners) for cell in held.walk("table_cell")]
        return union(boxes) if boxes else None
    points = [item.point("start"), item.point("end")] if head == "text_box" else graphic_points(held)
    return Box.around(points) if points else None


def sheet_field_boxes(sheet: Node) -> dict[str, Box]:
    boxes = {}
    for name, field in property_nodes(sheet).items():
        is_file = name.replace(" ", "").lower() == "sheetfile"
        if box := field_box(field, text=f"File: {property_text(field)}" if is_file else None):
            boxes[name] = box
    return boxes


def page_box(document: Node) -> Box:
    name, *rest = document.values("paper") or ["A4"]
    width, height = map(nm, rest[:2] if name == "User" and len(rest) > 1 else PAPERS.get(name, PAPERS["A4"]))
    return Box(0, 0, height, width) if "portrait" in rest else Box(0, 0, width, height)


def drawing_area(page: Box) -> Box:
    """Inside the frame of KiCad's default drawing sheet."""
    return page.grown(-nm(12))


def title_block(page: Box) -> Box:
    return Box(page.right - nm(120), page.bottom - nm(44), page.right - nm(12), page.bottom - nm(12))
