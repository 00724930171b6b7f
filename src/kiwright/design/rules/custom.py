"""Custom rules. The file is edited as text, so that its comments and layout stay."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping

from kiwright.base.errors import Conflict, InvalidArgument, choose
from kiwright.base.jsonio import Json, present
from kiwright.base.text import matcher
from kiwright.base.units import mm, parse_length
from kiwright.design.rules.net_classes import listed_classes
from kiwright.design.rules.vocabulary import silent_slip
from kiwright.kicad.app import KiCad
from kiwright.kicad.probes import rule_faults
from kiwright.model.board import Board
from kiwright.model.draft import Draft
from kiwright.model.items import plain_net_name
from kiwright.model.project import Design
from kiwright.model.rules_file import parse_rules, rule_span
from kiwright.sexpr import Bare, Node, node

_LEAST, _RANGE = ("min",), ("min", "opt", "max")
# The figures that each constraint heeds.
_FIGURES = {
    **dict.fromkeys(["clearance", "creepage", "hole_clearance", "edge_clearance", "hole_to_hole"], _LEAST),
    **dict.fromkeys(["courtyard_clearance", "silk_clearance", "connection_width"], _LEAST),
    **dict.fromkeys(["physical_clearance", "physical_hole_clearance", "thermal_relief_gap"], _LEAST),
    **dict.fromkeys(["track_width", "via_diameter", "hole_size", "annular_width", "length", "skew"], _RANGE),
    **dict.fromkeys(["diff_pair_gap", "text_height", "text_thickness", "thermal_spoke_width"], _RANGE),
    **dict.fromkeys(["via_count", "track_angle", "track_segment_length"], ("min", "max")),
    "diff_pair_uncoupled": ("max",),
}
_UNITLESS = ("via_count", "track_angle")
_WORDS = {
    "disallow": "track via through_via blind_via buried_via micro_via pad zone text graphic hole footprint",
    "zone_connection": "solid thermal_reliefs none",
    "min_resolved_spokes": "0 1 2 3 4",
}
CONSTRAINTS = sorted([*_FIGURES, *_WORDS, "assertion"])
_TYPES = ["Track", "Via", "Pad", "Zone", "Footprint", "Graphic", "Text", "Text Box", "Group", "Dimension"]
_TYPES += ["Leader", "Target", "Table", "Field", "Reference Image", "Barcode", "Point"]
_NAMED = re.compile(r"[AB]\.(\w+)\s*(?:[=!]=\s*|\(\s*)'([^']*)'")


def read_rules(design: Design) -> list[Node]:
    blob = design.blob(design.project.rules_file)
    return parse_rules(blob.data, blob.name).children("rule") if blob else []


def describe(rule: Node) -> Json:
    constraints = [
        " ".join(one.to_bytes().decode(errors="replace")[1:-1].split()[1:])
        for one in rule.children("constraint")
    ]
    return {"name": rule.atom(), "constraints": constraints} | present(
        **{key: rule.value(key) for key in ("condition", "layer", "severity")}
    )


def constraint_node(kind: str, figures: Mapping[str, float | str | None], words: list[str]) -> Node:
    kind = choose("constraint", kind, CONSTRAINTS, f"Choose from: {', '.join(CONSTRAINTS)}.")
    given = {key: value for key, value in figures.items() if value is not None}
    if kind == "min_resolved_spokes" and "min" in given:
        words = [f"{given.pop('min')}".removesuffix(".0")]
    heeded = _FIGURES.get(kind, ())
    if given.keys() - {*heeded} or bool(words) == bool(heeded) or not (given or words):
        takes = " or ".join(heeded) or f"a value: {_WORDS.get(kind, 'an expression')}"
        raise InvalidArgument(f"The constraint {kind} takes {takes}.", "Give that, and nothing else.")
    if not heeded:
        if len(words) > 1 and kind != "disallow":
            raise InvalidArgument(f"The constraint {kind} takes one value.", "Add a rule for each.")
        known = _WORDS.get(kind, "").split()
        atoms = [Bare(choose(f"{kind} value", word, known)) if known else word for word in words]
        return node("constraint", Bare(kind), *atoms)
    try:
        numbers = {
            key: float(one) if kind in _UNITLESS else mm(parse_length(one)) for key, one in given.items()
        }
    except ValueError as error:
        raise InvalidArgument(f"A figure of {kind} cannot be read: {error}.", "Give a number.") from None
    if [*numbers.values()] != sorted(numbers.values()):
        raise InvalidArgument("The figures are out of order.", "Keep min <= opt <= max.")
    unit = "" if kind in _UNITLESS else "mm"
    bounds = (
        node(key, Bare(f"{value:.6f}".rstrip("0").rstrip(".") + unit)) for key, value in numbers.items()
    )
    return node("constraint", Bare(kind), *bounds)


def layer_node(board: Board, layer: str) -> Node:
    side = layer.strip().lower()
    return node("layer", Bare(side) if side in ("outer", "inner") else board.layer(layer))


def add_rule(draft: Draft, name: str, parts: Iterable[Node | None], replace: bool) -> None:
    """Added last, where it outranks the others; a replaced rule keeps its place."""
    file = draft.project.rules_file
    blob = draft.blob(file)
    data = blob.data if blob and blob.data.removeprefix(BOM_UTF8).strip() else b"(version 1)\n"
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    lines = (re.sub(rb"\n\t*(\)?)", lambda m: m[1] or b" ", part.to_bytes()) for part in parts if part)
    text = (newline + b"\t").join([node("rule", name).to_bytes()[:-1], *lines]) + b")"
    old = next((rule for rule in read_rules(draft) if rule.atom() == name), None)
    if old and not replace:
        raise Conflict(f"The rule {name} exists.", "Choose another name, or pass replace: true.")
    if old:
        start, end = rule_span(old, data)
        draft.write(file, data[:start] + text + data[end:])
    else:
        if not parse_rules(data, file).child("version"):
            data = b"(version 1)" + newline + data.removeprefix(BOM_UTF8)
        draft.write(file, data + newline * (2 - data.endswith(b"\n")) + text + newline)


def remove_rules(draft: Draft, names: list[str]) -> None:
    rules, file = read_rules(draft), draft.project.rules_file
    known = [rule.atom() for rule in rules]
    doomed = {choose("custom rule", name, known, "rules_list_custom lists them.") for name in names}
    blob = draft.blob(file)
    assert blob
    data = blob.data
    for start, end in reversed([rule_span(rule, data) for rule in rules if rule.atom() in doomed]):
        data = re.sub(rb"(?<=\n)\r?\n\Z", b"", data[:start]) + re.sub(rb"\A[ \t]*\r?\n", b"", data[end:])
    draft.write(file, data)


def faults(kicad: KiCad, design: Design) -> dict[str, str]:
    """What KiCad rejects or would pass over in silence, by the name of the rule."""
    blob, rules = design.blob(design.project.rules_file), read_rules(design)
    if blob is None:
        return {}
    data = blob.data.removeprefix(BOM_UTF8)
    broken = rule_faults(kicad, design, data, [text for rule in rules for text in _expressions(rule)])
    if broken is None:
        rejected = {rule.atom(): _why_unloadable(rule) for rule in _unloadable(kicad, design, rules)}
        return rejected or {
            blob.name: "KiCad cannot load what stands outside the rules, or (version 1) is missing"
        }
    found = {}
    for rule in rules:
        for text in _expressions(rule):
            slip = silent_slip(text) if kicad.major < 10 else ""
            if slip or text in broken:
                found[rule.atom()] = slip or f"KiCad cannot evaluate {text}"
    return found


def _why_unloadable(rule: Node) -> str:
    slips = filter(None, map(silent_slip, _expressions(rule)))
    return ": ".join(["KiCad cannot load it", *slips])


def _expressions(rule: Node) -> list[str]:
    asserted = (one.atom(1) for one in rule.children("constraint") if one.atom() == "assertion")
    return [text for text in (rule.value("condition"), *asserted) if text.strip()]


def _unloadable(kicad: KiCad, design: Design, rules: list[Node]) -> list[Node]:
    """Found by halving, newest first."""
    text = b"\n".join([b"(version 1)", *map(Node.to_bytes, rules)])
    if not rules or rule_faults(kicad, design, text, []) is not None:
        return []
    half = len(rules) // 2
    return (
        _unloadable(kicad, design, rules[half:]) + _unloadable(kicad, design, rules[:half]) if half else rules
    )


def unmatched_names(design: Design, rule: Node) -> list[str]:
    """The nets, classes, types, layers and areas that its condition names and the design lacks."""
    board = design.board
    classes = [one["name"] for one in listed_classes(design)]
    zones = (
        zone for owner in (board.node, *board.node.children("footprint")) for zone in owner.children("zone")
    )
    areas = [text for zone in zones for text in (zone.value("name"), zone.value("uuid"))]
    known: dict[str, Iterable[str]] = {
        "netname": board.net_names,
        "netclass": classes,
        "hasnetclass": classes,
        "type": _TYPES,
    }
    known |= dict.fromkeys(["layer", "existsonlayer"], (*board.layer_names, *board.layer_names.values()))
    known |= dict.fromkeys(["intersectsarea", "enclosedbyarea", "insidearea"], (*areas, "A", "B"))
    return [
        f"{asked} '{name}'"
        for asked, name in _NAMED.findall(rule.value("condition"))
        if name
        and asked.lower() in known
        and not any(map(matcher(plain_net_name(name)), known[asked.lower()]))
    ]
