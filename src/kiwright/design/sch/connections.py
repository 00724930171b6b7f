"""Connecting and disconnecting pins, on one sheet or across the hierarchy."""

from collections.abc import Iterable

from kiwright.base.errors import Conflict, InvalidArgument
from kiwright.design.rails import is_ground_name, is_supply_name
from kiwright.design.sch.editor import Bench, Mark, SheetEditor
from kiwright.design.sch.erc_marks import clear_net_of_no_connects, clear_no_connects, drop_spare_flags
from kiwright.design.sch.joining import (
    made_up_name,
    mark_for,
)
from kiwright.design.sch.net_names import check_net_name, find_net, full_name, names_of, rename_net
from kiwright.design.sch.pieces import Piece, join_pieces
from kiwright.design.sch.rewire import follow
from kiwright.design.sch.sheet_pins import shape_of
from kiwright.design.sch.targets import SheetTerminal
from kiwright.design.sch.terms import Style
from kiwright.design.sch.tracing import trace
from kiwright.design.sch.wiring import Key, Terminal, is_bus_name, sheet_map
from kiwright.model.sheets import Sheet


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
