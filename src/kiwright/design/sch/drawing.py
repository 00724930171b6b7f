"""Drawing connections by coordinates. The guard is told what each stroke touches, so it joins no more."""

from collections.abc import Iterable
from itertools import pairwise

from kiwright.base.errors import Conflict, InvalidArgument, NotFound
from kiwright.design.sch.buses import bus_aliases, bus_member_keys, bus_members
from kiwright.design.sch.editor import Bench, Mark, SheetEditor, heading
from kiwright.design.sch.extents import GRID, LABELS, page_box, snap
from kiwright.design.sch.joining import mark_key
from kiwright.design.sch.net_names import check_net_name
from kiwright.design.sch.wiring import Key, SheetMap, Wire, is_bus_name, name_key
from kiwright.geometry.plane import Point
from kiwright.model.dialect import SCH_BUS_ALIASES_IN_PROJECT, stamp
from kiwright.model.symbol_definition import RIGHT
from kiwright.sexpr import Node, node

_ENTRY = 2 * GRID


def spot(editor: SheetEditor, at: Point) -> Point:
    """On the grid, unless something off the grid connects exactly there."""
    drawn = editor.drawn
    if not page_box(editor.document).contains(at):
        raise InvalidArgument(f"{at.in_mm()} is off the page.", "Choose a place on it, or use sch_set_page.")
    snapped, wires = snap(at), drawn.wires_at(at)
    is_exact = at in drawn.points or (wires and not any(wire.passes(snapped) for wire in wires))
    return at if is_exact else snapped


def keys_at(drawn: SheetMap, points: Iterable[Point]) -> list[Key]:
    """The pins and names of all that connects at these points, or passes over them."""
    reached = [one for at in points for one in (at, *(wire.a for wire in drawn.wires_at(at)))]
    return list(dict.fromkeys(key for at in reached for key in drawn.keys(drawn.net(at))))


def _state(editor: SheetEditor, keys: list[Key], is_bus: bool) -> None:
    """What a bus joins is known only to KiCad."""
    guard = editor.bench.guard
    guard.reports = True
    (guard.loosen if is_bus else guard.join)(editor.sheet, keys)


def _is_bus_at(drawn: SheetMap, at: Point) -> bool | None:
    """None where there is neither a wire, a bus nor a pin."""
    kinds = [wire.node.head == "bus" for wire in drawn.wires_at(at)]
    kinds += [not one.pin and is_bus_name(one.key.text) for one in drawn.terminals_at.get(at, ())]
    return any(kinds) if kinds else None


def _check_kind(drawn: SheetMap, at: Point, is_bus: bool) -> None:
    if _is_bus_at(drawn, at) not in (None, is_bus):
        raise Conflict(
            f"That would join a bus and a single net at {at.in_mm()}.",
            "A net leaves a bus by sch_add_bus_entry, and has a member's name, such as D0 of D[0..7].",
        )


def _check_no_crossing(drawn: SheetMap, at: Point) -> None:
    if len({drawn.island(wire.a) for wire in drawn.wires_at(at)}) > 1:
        raise Conflict(
            f"Two nets cross at {at.in_mm()}, and that would join them.",
            "Choose another point, or join them with sch_add_junction.",
        )


def draw_wire(editor: SheetEditor, given: list[Point], kind: str) -> list[Node]:
    """It joins what its points touch, and may pass over nothing else that connects."""
    drawn, points = editor.drawn, [spot(editor, at) for at in given]
    if len(set(points)) < 2:
        raise InvalidArgument("The points fall on one place of the 1.27 mm grid.", "Put them further apart.")
    for at in points:
        _check_kind(drawn, at, kind == "bus")
        _check_no_crossing(drawn, at)
    own = {drawn.island(one) for at in points for one in (at, *(wire.a for wire in drawn.wires_at(at)))}
    for a, b in pairwise(points):
        for at in drawn.points_on(Wire(editor.document, a, b)):
            if drawn.island(at) not in own and not (kind == "bus" and drawn.island(at).entries == [at]):
                what = next(map(str, drawn.terminals_at.get(at, ())), "another net")
                raise Conflict(
                    f"The {kind} would pass over {what} at {at.in_mm()}.",
                    "Add that point to `points` to connect there, or go around it.",
                )
    _state(editor, keys_at(drawn, points), kind == "bus")
    editor.remove(t.node for at in points for t in drawn.tags_at.get(at, ()) if t.kind == "no_connect")
    wires = editor.add_wire(points, kind)
    editor.settle(points, joins=True)
    for at in drawn.entries if kind == "bus" else ():
        editor.cut_at(at)
    return wires


def draw_junction(editor: SheetEditor, given: Point) -> Node:
    drawn, at = editor.drawn, spot(editor, given)
    kinds = [wire.node.head for wire in drawn.wires_at(at)]
    if not kinds or len(kinds) + (at in drawn.terminals_at or at in drawn.tags_at) < 2:
        raise NotFound(f"No wires meet at {at.in_mm()}.", "sch_get_wires lists them.")
    _check_kind(drawn, at, set(kinds) == {"bus"})
    _state(editor, keys_at(drawn, [at]), "bus" in kinds)
    return editor.join_at(at)


def draw_mark(editor: SheetEditor, mark: Mark, given: Point, direction: Point | None) -> Node:
    """A label or a power symbol. A label runs on from the wire or the pin that it is at."""
    drawn, at = editor.drawn, spot(editor, given)
    mark = mark._replace(text=check_net_name(mark.text.strip()))
    if mark.kind == "hierarchical_label" and editor.sheet.parent is None:
        raise InvalidArgument("The root sheet has no parent to lead a net to.", "Name a sheet below it.")
    _check_kind(drawn, at, is_bus_name(mark.text))
    _check_no_crossing(drawn, at)
    keys = [*keys_at(drawn, [at]), mark_key(editor, mark)]
    made = editor.put(mark, at, direction or (_onward(drawn, at) if mark.kind in LABELS else None))
    if mark.kind not in LABELS:
        editor.settle([at], joins=True)
    _state(editor, keys, is_bus_name(mark.text))
    return made


def _onward(drawn: SheetMap, at: Point) -> Point:
    wires, pins = drawn.wires_at(at), drawn.terminals_at.get(at)
    if len(wires) == 1 and not pins and at in (wires[0].a, wires[0].b):
        return heading(wires[0].a if at == wires[0].b else wires[0].b, at)
    return pins[0].direction if pins else RIGHT


def draw_bus_entry(editor: SheetEditor, given: Point, slant: Point) -> tuple[Node, Point]:
    """Returns it, and the end where a wire goes."""
    drawn, at = editor.drawn, spot(editor, given)
    end = at.plus(Point(slant.x * _ENTRY, slant.y * _ENTRY))
    if not _is_bus_at(drawn, at):
        raise NotFound(
            f"There is no bus at {at.in_mm()}.", "sch_get_wires lists buses; sch_add_bus draws one."
        )
    _check_kind(drawn, end, False)
    _state(editor, keys_at(drawn, [at, end]), True)
    editor.cut_at(at)
    return editor.add_bus_entry(at, end), end


def set_bus_alias(bench: Bench, name: str, members: list[str]) -> None:
    """No members deletes it."""
    draft, words = bench.draft, [word.strip() for word in (name, *members)]
    if bad := [word for word in words if not word or any(char in word for char in " ,\n\t")]:
        raise InvalidArgument(f"{bad[0][:40]!r} cannot be in a bus.", "Use names without spaces or commas.")
    (name, *members), schematic = words, draft.schematic
    if not members and name not in bus_aliases(draft):
        raise NotFound(f"There is no bus alias {name}.", "Give its members to define it.")
    before = {sheet: bus_member_keys(sheet, draft) for sheet in schematic.sheets}
    for document in dict.fromkeys(sheet.document for sheet in schematic.sheets):
        document.remove(*(held for held in document.children("bus_alias") if held.atom() == name))
    in_project = stamp(schematic.root.document) >= SCH_BUS_ALIASES_IN_PROJECT
    with draft.edit_json(draft.project.settings_file) as settings:
        (settings.get("schematic", {}).get("bus_aliases") or {}).pop(name, None)
        if members and in_project:
            section = settings.setdefault("schematic", {})
            section["bus_aliases"] = (section.get("bus_aliases") or {}) | {name: members}
    if members and not in_project:
        bench.on(schematic.root).add(node("bus_alias", name, node("members", *members)))
    bench.guard.reports = True
    for sheet, old in before.items():
        bench.guard.loosen(sheet, old ^ bus_member_keys(sheet, draft), may_split=True)


def name_bus(editor: SheetEditor, at: Point, name: str) -> None:
    name = check_net_name(name.strip())
    if not bus_members(name, {}):
        raise InvalidArgument(f"{name!r} is not the name of a bus.", "Write D[0..7], or I2C{SDA SCL}.")
    editor.attach(at, Mark("label", name))
    _state(editor, [name_key(editor.sheet, name)], True)
