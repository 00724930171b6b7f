"""Making pieces on one sheet into one net: by wire where a clean one exists, else by name."""

import re
from collections.abc import Iterable
from itertools import count

from kiwright.base.units import nm
from kiwright.design.sch.buses import bus_member_keys
from kiwright.design.sch.editor import Mark, SheetEditor
from kiwright.design.sch.wiring import Island, Key, SheetMap, Terminal, is_bus_name, name_key
from kiwright.geometry.plane import Point

# How long a wire may be before a name reads better.
SIGNAL_REACH, RAIL_REACH, MOVED_REACH, ANY_REACH = nm(60), nm(8), nm(90), nm(300)
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_+-]+")


def distinct_nets(drawn: SheetMap, points: Iterable[Point]) -> list[Point]:
    """One of the points for each net of the sheet that they are on."""
    seen: set[Island] = set()
    kept = []
    for point in points:
        if drawn.island(point) not in seen:
            seen.update(drawn.net(point))
            kept.append(point)
    return kept


def wire_up(editor: SheetEditor, points: list[Point], reach: int) -> list[Point]:
    """Draws the wires that it can. Returns one point for each piece that is still apart."""
    for point in points:
        while reach:
            drawn = editor.drawn
            own, start = set(drawn.net(point)), drawn.island(point)
            goals = [island for island in dict.fromkeys(map(drawn.island, points)) if island not in own]
            kind = "bus" if start.is_bus else "wire"
            if not (goals and editor.route(start, goals, reach, kind)) or editor.drawn.net(point) == [start]:
                break
    return distinct_nets(editor.drawn, points)


def name_pieces(editor: SheetEditor, points: list[Point], mark: Mark) -> None:
    """Put the mark on each piece that does not bear its name yet."""
    for point in points:
        tags = [tag for island in editor.drawn.net(point) for tag in island.names if tag.text == mark.text]
        if not any(
            mark.kind in ("label", tag.kind) or (tag.is_global and mark.kind != "hierarchical_label")
            for tag in tags
        ):
            editor.attach(point, mark)


def mark_for(drawn: SheetMap, points: Iterable[Point]) -> Mark | None:
    """One more of what already names the net at any of these points."""
    tags = [tag for point in points for island in drawn.net(point) for tag in island.names]
    best = min(
        tags,
        key=lambda tag: ("power", "global_label", "label", "hierarchical_label").index(tag.kind),
        default=None,
    )
    if best is None:
        return None
    return Mark(best.kind if best.is_global else "label", best.text, best.node.value("shape") or "passive")


def made_up_name(terminals: Iterable[Terminal]) -> str:
    """For a net that needs a label and has no name: after its most telling pin."""
    terminals = list(terminals)
    for terminal in terminals:
        if not terminal.pin:
            return terminal.key.text
    for terminal in terminals:
        name = re.sub(r"[~_^]\{|\}", "", terminal.pin.name if terminal.pin else "")
        if _PLAIN.fullmatch(name) and not name.startswith("Pin_"):
            return f"{terminal.owner_name}_{name}".replace("?", "")
    return (
        re.sub(r"[^\w+-]", "", f"{terminals[0].owner_name}_{terminals[0].key.text}") if terminals else "NET"
    )


def free_name(editor: SheetEditor, wanted: str, own: Iterable[Point] = ()) -> str:
    """`wanted`, or a name like it, that on this sheet means nothing but the net at these points."""
    drawn = editor.drawn
    mine = {tag.text for point in own for island in drawn.net(point) for tag in island.names}
    members = bus_member_keys(editor.sheet, editor.draft)
    taken = (drawn.named.keys() | {key.text for key in members if key.path == drawn.path}) - mine
    numbered = (f"B{n}_{wanted}" if is_bus_name(wanted) else f"{wanted}_{n}" for n in count(2))
    is_free = wanted not in taken and (wanted in mine or not is_bus_name(wanted))
    return wanted if is_free else next(name for name in numbered if name not in taken)


def mark_key(editor: SheetEditor, mark: Mark) -> Key:
    return name_key(None if mark.kind in ("power", "global_label") else editor.sheet, mark.text)


def rejoin(editor: SheetEditor, points: list[Point], name: Mark | None = None) -> None:
    """Make one net again of pieces that were one. `name` is what named it, if that has been lifted."""
    mark = mark_for(editor.drawn, points) or name
    apart = wire_up(editor, points, 3 * RAIL_REACH if mark and mark.kind == "power" else MOVED_REACH)
    if len(apart) > 1:
        terminals = [one for point in apart for one in editor.drawn.island(point).terminals]
        mark = mark or Mark("label", free_name(editor, made_up_name(terminals)))
        if not is_bus_name(mark.text):
            editor.bench.guard.join(editor.sheet, [*(one.key for one in terminals), mark_key(editor, mark)])
        name_pieces(editor, apart, mark)
