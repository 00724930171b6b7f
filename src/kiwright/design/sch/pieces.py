"""Making one net of pieces on several sheets: by sheet pins, along buses, or by a global name."""

from collections.abc import Iterable
from itertools import chain, count
from typing import NamedTuple

from kiwright.base.errors import Conflict, InvalidArgument
from kiwright.design.sch.buses import goes_below, member_above
from kiwright.design.sch.editor import Bench, Mark, SheetEditor
from kiwright.design.sch.extents import GRID
from kiwright.design.sch.joining import (
    ANY_REACH,
    RAIL_REACH,
    SIGNAL_REACH,
    distinct_nets,
    free_name,
    made_up_name,
    mark_for,
    mark_key,
    name_pieces,
    wire_up,
)
from kiwright.design.sch.pages import room_for
from kiwright.design.sch.sheet_pins import add_sheet_pin, shape_of
from kiwright.design.sch.terms import Style
from kiwright.design.sch.tracing import trace
from kiwright.design.sch.wiring import Key, is_bus_name, name_key, sheet_map
from kiwright.geometry.plane import Box, Point
from kiwright.model.sheets import Sheet
from kiwright.model.symbol_definition import LEFT, RIGHT, ahead


class Piece(NamedTuple):
    """A place on a sheet that is to be part of a net."""

    sheet: Sheet
    # Or the name of a bus member, which need not be drawn.
    at: Point | str


def join_pieces(bench: Bench, pieces: list[Piece], mark: Mark | None, style: Style = "auto") -> None:
    """A global mark goes on every sheet. Otherwise sheet pins lead the net to the sheet above them all."""
    places: dict[str, tuple[Sheet, list[Point | str]]] = {}
    for sheet, at in pieces:
        places.setdefault(sheet.path, (sheet, []))[1].append(at)
    given = mark.text if mark else ""
    everywhere = mark if mark and mark.kind != "label" else None
    while len(places) > (everywhere is None):
        sheet, here = places.pop(max(places, key=lambda path: path.count("/")))
        editor = bench.on(sheet)
        above: Point | str | None = _ride_bus_up(editor, here, style)
        if above is None:
            everywhere = everywhere or _way_off_bus(editor, here, places.values())
            points = _drawn_out(editor, here, everywhere)
            if everywhere:
                _join_on_sheet(editor, points, everywhere, style)
                continue
            if sheet.parent is None:
                raise InvalidArgument("Top-level sheets share only global nets.", "Pass style: global.")
            text, above = _lead_up(bench, sheet, points, given, style)
            given = given or text
        assert sheet.parent
        places.setdefault(sheet.parent.path, (sheet.parent, []))[1].append(above)
    if everywhere:
        return
    sheet, here = places.popitem()[1]
    editor = bench.on(sheet)
    if mark and any(one.sheet.path != sheet.path for one in pieces):
        # The name came from another sheet, and may mean another net on this one.
        mark = mark._replace(text=free_name(editor, mark.text, _points(here)))
    _join_places(editor, here, mark, style)


def _points(places: list[Point | str]) -> list[Point]:
    return [at for at in places if isinstance(at, Point)]


def _local_names(sheet: Sheet, places: list[Point | str]) -> list[str]:
    tags = (tag for at in _points(places) for island in sheet_map(sheet).net(at) for tag in island.names)
    return [*(at for at in places if isinstance(at, str)), *(tag.text for tag in tags if not tag.is_global)]


def _join_places(editor: SheetEditor, places: list[Point | str], mark: Mark | None, style: Style) -> None:
    """Points join a member of a bus by taking its name."""
    marks: list[Mark | None] = [Mark("label", at) for at in dict.fromkeys(places) if isinstance(at, str)]
    if mark or not marks:
        marks.append(mark)
    points = _points(places) or _drawn_out(editor, places[:1] if len(marks) > 1 else [])
    for one in marks if points else ():
        _join_on_sheet(editor, points, one, style)


def _drawn_out(editor: SheetEditor, places: list[Point | str], coming: Mark | None = None) -> list[Point]:
    """A point for each place. A member of a bus gets a short wire, whose far end is for the coming mark."""
    points = _points(places)
    for member in dict.fromkeys(at for at in places if isinstance(at, str)):
        start = room_for(editor.sheet, Box(-12 * GRID, -2 * GRID, 24 * GRID, GRID))
        points.append(ahead(start, RIGHT, 12 * GRID))
        editor.add_wire([start, points[-1]])
        if coming and coming.text == member:
            # It joins the bus by itself, and KiCad 10 would call a local label beside it dangling.
            editor.put(coming, start, LEFT)
            editor.put(coming, points[-1], RIGHT)
        else:
            editor.put(Mark("label", member), start, None)
    return points


def _ride_bus_up(editor: SheetEditor, places: list[Point | str], style: Style) -> str | None:
    """Where a bus takes the net to the parent, join the places and return its name there.

    KiCad would split a net that left the sheet by a pin of its own as well.
    """
    sheet = editor.sheet
    for name in _local_names(sheet, places):
        if sheet.parent and (above := member_above(sheet, editor.draft, name)):
            _join_places(editor, [*places, name], None, style)
            editor.bench.guard.join(sheet.parent, [name_key(sheet, name), name_key(sheet.parent, above)])
            return above
    return None


def _way_off_bus(
    editor: SheetEditor, here: list[Point | str], others: Iterable[tuple[Sheet, list[Point | str]]]
) -> Mark | None:
    """The global label that a net needs to rise above the sheet where its bus begins.

    Were it named on a higher sheet, KiCad would not pass that name down the bus, and so split the net.
    """
    bench, names = editor.bench, _local_names(editor.sheet, here)
    member = next((name for name in names if goes_below(editor.sheet, editor.draft, name)), None)
    holders = [(bench.on(sheet), _points(places)) for sheet, places in others]
    # A global name would join all the uses of a reused sheet.
    if member is None or any(len(one.uses) > 1 for one in (editor, *dict(holders))):
        return None
    return next(
        Mark("global_label", text)
        for text in chain([member], (f"{member}_{n}" for n in count(2)))
        if not bench.guard.pins(name_key(None, text))
        and not any(trace(editor.draft.schematic, name_key(None, text)))
        and (text == member or free_name(editor, text) == text)
        and all(free_name(holder, text, own) == text for holder, own in holders)
    )


def _join_on_sheet(editor: SheetEditor, points: list[Point], mark: Mark | None, style: Style) -> None:
    drawn, guard = editor.drawn, editor.bench.guard
    terminals = [one for at in points for one in drawn.island(at).terminals]
    keys = [key for at in points for key in drawn.keys(drawn.net(at))]
    known = mark or mark_for(drawn, points)
    reach = RAIL_REACH if known and known.kind == "power" else SIGNAL_REACH
    reach = {"auto": reach, "wire": ANY_REACH}.get(style, 0)
    # The net's other islands may be nearer than those that were named.
    tags = drawn.named.get(known.text, []) if known else []
    if (
        mark
        and tags
        and mark.kind != "label"
        and not any(
            tag.is_global or guard.together(Key(drawn.path, "", tag.text), key)
            for tag in tags
            for key in [*keys, mark_key(editor, mark)]
        )
    ):
        raise Conflict(
            f"Sheet {editor.sheet.name} has a local net {mark.text} of its own.", "Rename one of the two."
        )
    apart = wire_up(editor, [*points, *(tag.at for tag in tags)], reach)
    if style == "wire" and len(apart) > 1:
        raise Conflict(
            f"There is no clean way for a wire between {', '.join(map(str, terminals[:4]))}.",
            "Move the parts, or leave `style` out to allow labels.",
        )
    if len(apart) > 1 and not known:
        known = Mark("label", free_name(editor, made_up_name(terminals)))
    if known and (mark or len(apart) > 1):
        name_pieces(editor, apart, known)
        keys.append(mark_key(editor, known))
    if any(is_bus_name(key.text) for key in keys if not key.symbol):
        guard.loosen(editor.sheet, keys)
    else:
        guard.join(editor.sheet, keys)


def _lead_up(bench: Bench, sheet: Sheet, points: list[Point], text: str, style: Style) -> tuple[str, Point]:
    """Join the points, and give their net a pin on the sheet's box. Returns its name and position."""
    editor = bench.on(sheet)
    tags = [tag for at in points for island in editor.drawn.net(at) for tag in island.names]
    terminals = [one for at in points for one in editor.drawn.island(at).terminals]
    leading = next((tag for tag in tags if tag.kind == "hierarchical_label"), None)
    text = (
        leading.text
        if leading
        else tags[0].text
        if tags
        else free_name(editor, text or made_up_name(terminals))
    )
    shape = leading.node.value("shape") if leading else shape_of(terminals)
    apart = wire_up(editor, points, 0 if style == "label" else SIGNAL_REACH)
    keys = [key for at in points for key in editor.drawn.keys(editor.drawn.net(at))]
    if leading is None:
        plain = next((tag for tag in tags if tag.text == text and _is_at_end(editor, tag.at)), None)
        if plain:
            editor.remove([plain.node])
            editor.add_label(text, plain.at, plain.direction, "hierarchical_label", shape)
        else:
            editor.attach(apart[0], Mark("hierarchical_label", text, shape))
    name_pieces(editor, distinct_nets(editor.drawn, apart), Mark("label", text))
    bench.guard.join(sheet, [*keys, Key(sheet.path, "", text)])
    return text, add_sheet_pin(bench, sheet, text, shape)


def _is_at_end(editor: SheetEditor, at: Point) -> bool:
    """Whether a label stands at the free end of a wire, and points away from it."""
    drawn = editor.drawn
    wires, way = drawn.wires_at(at), drawn.tags_at[at][0].direction
    if len(wires) != 1 or at not in (wires[0].a, wires[0].b):
        return False
    back = (wires[0].a if at == wires[0].b else wires[0].b).minus(at)
    return back.x * way.x + back.y * way.y < 0
