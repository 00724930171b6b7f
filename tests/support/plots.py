"""What overlaps on a sheet, measured on KiCad's own plot and with none of kiwright's geometry."""

import json
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import shapely

# A colour for each kind of thing, so that the plot says what a stroke belongs to.
KINDS = {
    "wire": ("wire", "bus"),
    "body": ("component_outline",),
    "pin": ("pin",),
    "pin text": ("pin_name", "pin_number"),
    "field": ("reference", "value", "fields"),
    "label": ("label_local", "note"),
    "flag": ("label_global", "label_hier"),
}
_BY_COLOUR = {f"#0102{index:02X}": kind for index, kind in enumerate(KINDS)}
_NUMBER = re.compile(r"-?\d+\.?\d*")
_SVG = "{http://www.w3.org/2000/svg}"
_LIBRARYS_OWN = {"body", "pin", "pin text", "body text"}


class Ink(NamedTuple):
    kind: str
    text: str
    shape: shapely.Geometry


def plot(judge, project, theme=None) -> str:
    """Of the root sheet."""
    with judge.copy_of(project, ".kicad_sch") as sheet:
        options = ["--theme", theme] if theme else []
        judge.cli("sch", "export", "svg", "-e", "-n", *options, "-o", "plot", sheet, cwd=sheet.parent)
        return (sheet.parent / "plot" / f"{sheet.stem}.svg").read_text("utf-8")


def overlaps(judge, project) -> list[str]:
    colours = {name: f"rgb(1, 2, {index})" for index, names in enumerate(KINDS.values()) for name in names}
    theme = {"meta": {"name": "kinds", "version": 5}, "schematic": colours | {"override_item_colors": True}}
    folder = Path(judge._env["KICAD_CONFIG_HOME"], f"{judge.major}.0", "colors")
    folder.mkdir(exist_ok=True)
    (folder / "kinds.json").write_text(json.dumps(theme))
    inks = list(dict.fromkeys(_inks(plot(judge, project, "kinds"))))
    assert any(ink.kind == "field" for ink in inks)
    tips = [ink.shape for ink in inks if ink.kind == "tip"]
    inks = [ink for ink in inks if ink.kind != "tip"]
    shapes = [ink.shape for ink in inks]
    found = []
    for first, second in shapely.STRtree(shapes).query(shapes, "intersects").T:
        one, other = inks[first], inks[second]
        if first < second and _clash(one, other) and not _leads_to_pin(one, other, tips):
            where = one.shape.intersection(other.shape).centroid
            found.append(
                f"{one.kind} {one.text} and {other.kind} {other.text} at {where.x:.1f} {where.y:.1f}"
            )
    return found


def _clash(one, other):
    kinds = {one.kind, other.kind}
    if kinds == {"wire"}:
        return one.shape.intersection(other.shape).length > 0
    if kinds == {"wire", "pin"}:
        return one.shape.intersection(other.shape).length > 0.01 or one.shape.crosses(other.shape)
    if kinds == {"flag", "flag text"}:
        return not (one.shape.contains(other.shape.centroid) or other.shape.contains(one.shape.centroid))
    return kinds == {"body"} or not kinds <= _LIBRARYS_OWN


def _leads_to_pin(one, other, tips):
    """A pin inside its own symbol, as at the centre of a test point, can be reached no other way."""
    body, wire = sorted((one, other), key=lambda ink: ink.kind)
    return (body.kind, wire.kind) == ("body", "wire") and any(
        body.shape.contains(tip) and wire.shape.boundary.distance(tip) < 0.01 for tip in tips
    )


def _inks(svg):
    """KiCad plots a symbol's graphics and then its fields, so a field ends a body."""
    body = []
    for group in ElementTree.fromstring(svg).findall(f"{_SVG}g"):
        colour = re.search(r"stroke:(#\w+)", group.get("style", ""))
        kind = _BY_COLOUR.get(colour[1]) if colour else None
        if kind in ("field", "wire", "label") and body:
            yield Ink("body", "", _inside(body))
            body = []
        for element in group if kind else ():
            texts = [one for one in element.iter(f"{_SVG}g") if one.get("class") == "stroked-text"]
            for text in texts:
                if strokes := [point for path in text for point in _points(path)]:
                    name = f"{kind} text" if kind in ("body", "flag") else kind
                    yield Ink(name, text.findtext(f"{_SVG}desc"), shapely.MultiPoint(strokes).envelope)
            points = [] if texts else _points(element)
            if kind == "body":
                body += points
            elif kind == "flag" and points:
                yield Ink(kind, "", _inside(points))
            elif kind in ("wire", "pin") and element.tag == f"{_SVG}path" and len(set(points)) > 1:
                yield Ink(kind, "", shapely.LineString(points))
            elif kind == "pin" and len(set(points)) == 1:
                yield Ink("tip", "", shapely.Point(points[0]))


def _inside(points):
    """A wire may touch an outline."""
    return shapely.MultiPoint(points).convex_hull.buffer(-0.05)


def _points(element):
    tag, value = element.tag.removeprefix(_SVG), lambda name: float(element.get(name))
    if tag == "rect":
        x, y = value("x"), value("y")
        return shapely.box(x, y, x + value("width"), y + value("height")).exterior.coords[:]
    if tag == "circle":
        return shapely.Point(value("cx"), value("cy")).buffer(value("r"), 4).exterior.coords[:]
    points = []
    for command in re.findall(r"[A-Z][^A-Z]*", element.get("d", "")):
        numbers = [float(one) for one in _NUMBER.findall(command)]
        # An arc counts by its ends.
        numbers = numbers[-2:] if command[0] == "A" else numbers
        points += zip(numbers[::2], numbers[1::2], strict=True)
    return points
