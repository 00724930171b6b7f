"""Connecting and disconnecting pins, on one sheet or across the hierarchy."""

from collections.abc import Iterable
from itertools import chain, count
from typing import NamedTuple

from kiwright.base.errors import Conflict, InvalidArgument
from kiwright.design.rails import is_ground_name, is_supply_name
from kiwright.design.sch.buses import goes_below, member_above
from kiwright.design.sch.editor import Bench, Mark, SheetEditor
from kiwright.design.sch.erc_marks import clear_net_of_no_connects, clear_no_connects, drop_spare_flags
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
from kiwright.design.sch.net_names import check_net_name, find_net, full_name, names_of, rename_net
from kiwright.design.sch.pages import room_for
from kiwright.design.sch.rewire import follow
from kiwright.design.sch.sheet_pins import add_sheet_pin, shape_of
from kiwright.design.sch.targets import SheetTerminal
from kiwright.design.sch.terms import Style
from kiwright.design.sch.tracing import trace
from kiwright.design.sch.wiring import Key, Terminal, is_bus_name, name_key, sheet_map
from kiwright.geometry.plane import Box, Point
from kiwright.model.sheets import Sheet


class Piece(NamedTuple):
    """A place on a sheet that is to be part of a net."""

    sheet: Sheet
    # Or the name of a bus member, which need not be drawn.
    at: Point | str


def connect(bench: Bench, pins: list[SheetTerminal], net: str | None, style: Style = "auto") -> str:
    """Returns the net's name, if it has one."""
    schematic, keys = bench.draft.schematic, [one.terminal.key for one in pins]
    if len(pins) < 2 and not net:
        raise InvalidArgument("One pin needs a net to join.", "Give `net`, or a second pin.")
    _check_connectable([one.terminal for one in pins])
    target, exists = find_net(bench, net, [one.sheet for one in pins]) if net else (None, False)
    _check_no_short(bench, pins, target, exists)
    for sheet, terminals in _by_sheet(pins).items():
        clear_no_connects(bench.on(sheet), terminals)
    existing = [target] if target and exists else []
    for key in (*keys, *existing):
        clear_net_of_no_connects(bench, key)
    pieces = [Piece(sheet, terminal.at) for sheet, terminal in pins]
    names = (name for key in (*keys, *existing) for name in bench.guard.members(key) if not name.symbol)
    mark = None
    if everywhere := next((key for key in (*existing, *names) if not key.path), None):
        mark = _global_mark(bench, everywhere.text, style, pins)
    elif target and exists:
        home, island = next(trace(schematic, target), (None, None))
        if home and island:
            pieces.append(Piece(home, sheet_map(home).find(target) or min(island.points)))
        else:
            pieces += [Piece(one, target.text) for one in schematic.sheets if one.path == target.path]
    elif target:
        mark = _new_mark(bench, target, style, pins)
    if style in ("global", "power") and not (mark and mark.kind != "label"):
        local = mark or next(filter(None, map(_mark_of, pieces)), None)
        text = local.text if local else made_up_name(one.terminal for one in pins)
        mark = Mark(
            "power" if style == "power" else "global_label", text, shape_of(one.terminal for one in pins)
        )
    if (
        style != "auto"
        or (target and not exists)
        or not all(bench.guard.together(key, target or keys[0]) for key in keys)
    ):
        join_pieces(bench, pieces, mark, style)
        drop_spare_flags(bench, keys[0])
    return full_name(bench, keys[0])


def _mark_of(piece: Piece) -> Mark | None:
    sheet, at = piece
    return Mark("label", at) if isinstance(at, str) else mark_for(sheet_map(sheet), [at])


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
            points = _drawn_out(editor, here)
            if everywhere := everywhere or _way_off_bus(editor, points, places.values()):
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


def _local_names(sheet: Sheet, points: list[Point]) -> list[str]:
    tags = (tag for at in points for island in sheet_map(sheet).net(at) for tag in island.names)
    return list(dict.fromkeys(tag.text for tag in tags if not tag.is_global))


def _join_places(editor: SheetEditor, places: list[Point | str], mark: Mark | None, style: Style) -> None:
    """Points join a member of a bus by taking its name."""
    marks: list[Mark | None] = [Mark("label", at) for at in dict.fromkeys(places) if isinstance(at, str)]
    if mark or not marks:
        marks.append(mark)
    points = _points(places) or _drawn_out(editor, places[:1] if len(marks) > 1 else [])
    for one in marks if points else ():
        _join_on_sheet(editor, points, one, style)


def _drawn_out(editor: SheetEditor, places: list[Point | str]) -> list[Point]:
    """A point for each place. A member of a bus gets a short wire with its label."""
    points = []
    for at in dict.fromkeys(places):
        if isinstance(at, str):
            start = room_for(editor.sheet, Box(-12 * GRID, -2 * GRID, 24 * GRID, GRID))
            editor.add_wire([start, start.plus(Point(12 * GRID, 0))])
            editor.put(Mark("label", at), start, None)
            at = start.plus(Point(12 * GRID, 0))
        points.append(at)
    return points


def _ride_bus_up(editor: SheetEditor, places: list[Point | str], style: Style) -> str | None:
    """Where a bus takes the net to the parent, join the places and return its name there.

    KiCad would split a net that left the sheet by a pin of its own as well.
    """
    sheet = editor.sheet
    for name in (*(at for at in places if isinstance(at, str)), *_local_names(sheet, _points(places))):
        if sheet.parent and (above := member_above(sheet, editor.draft, name)):
            _join_places(editor, [*places, name], None, style)
            editor.bench.guard.join(sheet.parent, [name_key(sheet, name), name_key(sheet.parent, above)])
            return above
    return None


def _way_off_bus(
    editor: SheetEditor, points: list[Point], others: Iterable[tuple[Sheet, list[Point | str]]]
) -> Mark | None:
    """The global label that a net needs to rise above the sheet where its bus begins.

    Were it named on a higher sheet, KiCad would not pass that name down the bus, and so split the net.
    """
    bench, names = editor.bench, _local_names(editor.sheet, points)
    member = next((name for name in names if goes_below(editor.sheet, editor.draft, name)), None)
    holders = [(editor, points), *((bench.on(sheet), _points(places)) for sheet, places in others)]
    # A global name would join all the uses of a reused sheet.
    if member is None or any(len(holder.uses) > 1 for holder, _ in holders):
        return None
    return next(
        Mark("global_label", text)
        for text in chain([member], (f"{member}_{n}" for n in count(2)))
        if not bench.guard.pins(name_key(None, text))
        and not any(trace(editor.draft.schematic, name_key(None, text)))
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


def _global_mark(bench: Bench, text: str, style: Style, pins: list[SheetTerminal]) -> Mark:
    """Of the kind that the design already uses for this net."""
    found = trace(bench.draft.schematic, Key("", "", text))
    tag = next(
        (tag for _, island in found for tag in island.names if tag.is_global and tag.text == text), None
    )
    is_power = style == "power" or (style != "global" and (tag is None or tag.kind == "power"))
    return Mark("power" if is_power else "global_label", text, shape_of(one.terminal for one in pins))


def _new_mark(bench: Bench, name: Key, style: Style, pins: list[SheetTerminal]) -> Mark:
    """A supply that is new in a reused sheet stays local: a global one would join all the uses."""
    is_reused = any(len(bench.on(one.sheet).uses) > 1 for one in pins)
    is_rail = is_ground_name(name.text) or (is_supply_name(name.text) and not is_reused)
    return Mark(
        "power" if is_rail and not name.path and style in ("auto", "wire") else "label",
        check_net_name(name.text),
    )


def _check_connectable(terminals: list[Terminal]) -> None:
    for terminal in terminals:
        if terminal.pin and terminal.pin.type == "no_connect":
            raise InvalidArgument(
                f"{terminal} is of the type no_connect, which KiCad joins to nothing.",
                "Use another pin, or change its type in the library.",
            )
    if len({not one.pin and is_bus_name(one.key.text) for one in terminals}) > 1:
        raise InvalidArgument(
            "A bus cannot be joined to a single pin.", "Connect the pin to a member, such as D0."
        )


def _check_no_short(bench: Bench, pins: list[SheetTerminal], target: Key | None, exists: bool) -> None:
    """Joining two named nets is nearly always a mistake, so it has a tool of its own."""
    named = [(str(one.terminal), one.terminal.key, names_of(bench, one)) for one in pins]
    named = [one for one in named if one[2]]
    if target and (exists or named):
        named.append(("", target, {target.text}))
    for pin, key, names in named:
        other, other_key, other_names = named[-1]
        if not names & other_names and not bench.guard.together(key, other_key):
            second = f"{other} is on {min(other_names)}" if other else f"not on {min(other_names)}"
            raise Conflict(
                f"{pin} is on {min(names)}, and {second}.",
                "Free the pin with sch_disconnect_pins first. sch_merge_nets joins two nets, and "
                "sch_rename_net renames one.",
            )


def merge_nets(bench: Bench, source: Key, target: Key) -> None:
    """The source's labels and power symbols take the target's name, and what is then apart is joined."""
    guard = bench.guard
    if guard.together(source, target):
        return
    for key in (source, target):
        clear_net_of_no_connects(bench, key)
    places = [next(trace(bench.draft.schematic, key), None) for key in (source, target)]
    pieces = [Piece(sheet, island.anchor) for sheet, island in filter(None, places)]
    if len(pieces) < 2:
        raise Conflict("One of the nets is not drawn on any sheet.", "Use sch_connect_pins for its pins.")
    if not source.symbol and not target.symbol and source.text != target.text:
        source = rename_net(bench, source, target.text, joining=target)
    if not guard.together(source, target):
        named = (key for one in (target, source) for key in guard.members(one))
        everywhere = next((key.text for key in named if not key.path), None)
        join_pieces(bench, pieces, _global_mark(bench, everywhere, "auto", []) if everywhere else None)
    drop_spare_flags(bench, target)


def _by_sheet(pins: Iterable[SheetTerminal]) -> dict[Sheet, list[Terminal]]:
    grouped: dict[Sheet, list[Terminal]] = {}
    for sheet, terminal in pins:
        grouped.setdefault(sheet, []).append(terminal)
    return grouped


def disconnect(bench: Bench, pins: list[SheetTerminal]) -> list[str]:
    """Returns the pins that had to go along, being stacked on those named."""
    stacked = []
    for sheet, named in _by_sheet(pins).items():
        editor = bench.on(sheet)
        drawn = editor.drawn
        stacks = [drawn.terminals_at[at] for at in dict.fromkeys(one.at for one in named)]
        for stack in stacks:
            _check_separable(stack)
            if stack[0].pin:
                bench.guard.detach(sheet, [one.key for one in stack if one.pin])
            else:
                bench.guard.loosen(sheet, [stack[0].key], may_split=True)
            stacked += [str(one) for one in stack if one.key not in {pin.key for pin in named}]
        follow(editor, drawn, {one: None for stack in stacks for one in stack if not _is_bare(editor, one)})
    return stacked


def _is_bare(editor: SheetEditor, terminal: Terminal) -> bool:
    island = editor.drawn.island(terminal.at)
    return not island.wires and all(tag.kind == "no_connect" for tag in island.tags)


def _check_separable(stack: list[Terminal]) -> None:
    if other := next((one for one in stack if one.owner is not stack[0].owner), None):
        raise Conflict(
            f"{stack[0]} touches {other} with no wire between them.", "Move one of the two parts first."
        )
    if hidden := next((one for one in stack if one.pin and one.pin.is_implicit_power), None):
        raise Conflict(
            f"{hidden} is a hidden power pin, which KiCad joins to the net of its name.",
            "Use a symbol whose power pins are visible.",
        )
