"""The pins on a sheet's box, each with its hierarchical label inside the sheet."""

from collections.abc import Iterable, Iterator, Mapping

from kiwright.base.errors import Conflict, InvalidArgument, choose
from kiwright.base.jsonio import Json
from kiwright.base.units import mm
from kiwright.design.sch.editor import Bench, Mark, SheetEditor
from kiwright.design.sch.extents import GRID, label_box, sheet_box, snap
from kiwright.design.sch.net_names import check_net_name, retitle
from kiwright.design.sch.rewire import follow
from kiwright.design.sch.sheet_writer import effects, set_justify, stored_name
from kiwright.design.sch.space import Space
from kiwright.design.sch.wiring import Tag, Terminal, is_bus_name, name_key, sheet_map, tag_of
from kiwright.geometry.plane import Box, Point
from kiwright.model.items import (
    Item,
    plain_net_name,
    point_node,
    property_nodes,
    read_point,
    write_angle,
    write_point,
)
from kiwright.model.schematic import Schematic
from kiwright.model.sheets import Sheet
from kiwright.model.symbol_definition import DOWN, LEFT, RIGHT, UP, ahead, angle_of
from kiwright.sexpr import Bare, Node, node

SIDES: dict[str, Point] = {"left": LEFT, "right": RIGHT, "top": UP, "bottom": DOWN}
SIDE_NAMES = {way: name for name, way in SIDES.items()}
PITCH = 2 * GRID


def shape_of(terminals: Iterable[Terminal]) -> str:
    """The shape of a label that leads these pins' net elsewhere."""
    types = {one.pin.type for one in terminals if one.pin}
    if types & {"output", "power_out"}:
        return "output"
    return (
        "bidirectional"
        if "bidirectional" in types
        else "input"
        if types & {"input", "power_in"}
        else "passive"
    )


def box_of(sheet: Sheet) -> tuple[Sheet, Node]:
    """The sheet that holds this one's box, and the box."""
    if sheet.parent is None or sheet.symbol is None:
        raise InvalidArgument(
            "The root sheet has no box and no pins.", "Name a sheet below it: sch_get_sheets lists them."
        )
    return sheet.parent, sheet.symbol.node


def pins_of(sheet: Sheet) -> dict[str, Node]:
    return {plain_net_name(pin.atom()): pin for pin in box_of(sheet)[1].children("pin")}


def labels_of(sheet: Sheet) -> dict[str, Tag]:
    tags = (tag_of(Item(held)) for held in reversed(sheet.document.children("hierarchical_label")))
    return {tag.text: tag for tag in tags}


def terminals_of(sheet: Sheet) -> list[Terminal]:
    parent, box = box_of(sheet)
    return [one for one in sheet_map(parent).terminals if one.owner is box]


def _boxes(bench: Bench, sheet: Sheet) -> list[Sheet]:
    """One use for each box that shows this sheet's file."""
    box_of(sheet)
    return list({use.symbol.node: use for use in bench.on(sheet).uses if use.symbol}.values())


def boxed_sheets(schematic: Schematic, name: str | None) -> list[Sheet]:
    """The sheet that is named, or else one use for every box."""
    sheets = [schematic.sheet(name)] if name else [one for one in schematic.sheets if one.symbol]
    first: dict[Node, Sheet] = {}
    return [one for one in sheets if first.setdefault(box_of(one)[1], one) is one]


def pin_rows(sheet: Sheet) -> list[Json]:
    drawn, pins = sheet_map(box_of(sheet)[0]), pins_of(sheet)
    return [
        {
            "name": one.key.text,
            "shape": pins[one.key.text].atom(1),
            "side": SIDE_NAMES[one.direction],
            "at": one.at.in_mm(),
            "connected": drawn.island(one.at).leads_beyond(one),
        }
        for one in terminals_of(sheet)
    ]


def add_pins(bench: Bench, sheet: Sheet, pins: Mapping[str, str], side: str | None = None) -> None:
    """With their labels."""
    for given, shape in pins.items():
        name = check_net_name(given.strip())
        if name in pins_of(sheet):
            raise Conflict(f"Sheet {sheet.name} has a pin {name}.", "Change it with sch_edit_sheet_pin.")
        add_sheet_pin(bench, sheet, name, shape, side)
        add_inner_label(bench, sheet, name, shape)


def add_sheet_pin(bench: Bench, sheet: Sheet, name: str, shape: str, side: str | None = None) -> Point:
    """On every box of the sheet's file that lacks it. Returns where it is on this use's."""
    for use in _boxes(bench, sheet):
        if name not in pins_of(use):
            parent, box = box_of(use)
            editor, way = bench.on(parent), SIDES[side or ("right" if shape == "output" else "left")]
            at = _free_slot(editor, use, way, name)
            pin = node(
                "pin", stored_name(name), Bare(shape), point_node("at", at, 0), effects(), editor.new_id()
            )
            _put(box.add(pin, after=["property", "pin"]), at, way)
    return read_point(pins_of(sheet)[name].child("at"))


def add_inner_label(bench: Bench, sheet: Sheet, name: str, shape: str) -> None:
    """On the net of that name if the sheet has one, else in free space: inputs left, outputs right."""
    editor = bench.on(sheet)
    if name in labels_of(sheet):
        return
    if tags := editor.drawn.named.get(name):
        editor.attach(tags[0].at, Mark("hierarchical_label", name, shape))
        return
    space, way = Space(editor.drawn), RIGHT if shape == "output" else LEFT
    page, alike = space.page, [tag.at for tag in labels_of(sheet).values() if tag.direction == way]
    near = snap(Point(page.right - 40 * GRID if way == RIGHT else 32 * GRID, 24 * GRID), PITCH)
    near = ahead(max(alike, key=lambda at: at.y), DOWN, 2 * PITCH) if alike else near
    room = label_box(name, Point(0, 0), way, "hierarchical_label")
    at = space.find_room(room, near.plus(room.center), PITCH)
    if at is None:
        raise Conflict(f"Sheet {sheet.name} has no room for a label.", "Enlarge it with sch_set_page.")
    editor.add_label(name, at, way, "hierarchical_label", shape)


def _put(pin: Node, at: Point, way: Point) -> None:
    position = pin.children("at")[0]
    write_point(position, at)
    write_angle(position, angle_of(way))
    set_justify(pin, "left" if way in (LEFT, DOWN) else "right")


def _slots(box: Box, way: Point) -> Iterator[Point]:
    first = snap(Point(box.left + PITCH, box.top + PITCH))
    if way.x:
        return (
            Point(box.right if way == RIGHT else box.left, y)
            for y in range(first.y, box.bottom - GRID, PITCH)
        )
    return (Point(x, box.bottom if way == DOWN else box.top) for x in range(first.x, box.right - GRID, PITCH))


def _free_slot(editor: SheetEditor, sheet: Sheet, way: Point, name: str) -> Point:
    """The box grows when that side is full."""
    box = box_of(sheet)[1]
    for _ in range(50):
        drawn, pins = editor.drawn, [one.at for one in terminals_of(sheet)]
        for at in _slots(sheet_box(box), way):
            is_apart = all(abs(at.x - pin.x) + abs(at.y - pin.y) >= PITCH for pin in pins)
            if is_apart and at not in drawn.points and not drawn.wires_at(at):
                return at
        size = read_point(box.child("size"))
        resize(editor, sheet, size.plus(Point(0, 2 * PITCH) if way.x else Point(2 * PITCH, 0)))
    raise Conflict(f"The box of {sheet.name} has no free place for {name}.", "Move the sheet to free space.")


def resize(editor: SheetEditor, sheet: Sheet, size: Point) -> None:
    """Pins on the right and bottom edges go with them, and take their wires along."""
    held, before, terminals = box_of(sheet)[1], editor.drawn, terminals_of(sheet)
    old = sheet_box(held)
    new = Box(old.left, old.top, old.left + size.x, old.top + size.y)
    for terminal, pin in zip(terminals, held.children("pin"), strict=True):
        at, way = terminal.at, terminal.direction
        at = Point(new.right if way == RIGHT else at.x, new.bottom if way == DOWN else at.y)
        if not new.contains(at):
            raise Conflict(
                f"The pin {terminal} would be outside the box.",
                "Keep the box larger, or move that pin first.",
            )
        write_point(pin.children("at")[0], at)
    held.set("size", mm(size.x), mm(size.y))
    for position in filter(None, (field.child("at") for field in property_nodes(held).values())):
        if read_point(position).y >= old.bottom:
            write_point(position, read_point(position).plus(Point(0, new.bottom - old.bottom)))
    follow(editor, before, {one: one.key for one in terminals})


def edit_pin(
    bench: Bench, sheet: Sheet, pin: str, name: str | None, shape: str | None, side: str | None
) -> None:
    pin = choose(f"pin of sheet {sheet.name}", pin, pins_of(sheet))
    editor, guard = bench.on(sheet), bench.guard
    if side:
        parent, _ = box_of(sheet)
        outer = bench.on(parent)
        if next(one for one in terminals_of(sheet) if one.key.text == pin).direction != SIDES[side]:
            at = _free_slot(outer, sheet, SIDES[side], pin)
            before, terminal = outer.drawn, next(one for one in terminals_of(sheet) if one.key.text == pin)
            _put(pins_of(sheet)[pin], at, SIDES[side])
            follow(outer, before, {terminal: terminal.key})
    tags = [tag for tag in editor.drawn.named.get(pin, []) if not tag.is_global]
    pins = [held for use in _boxes(bench, sheet) if (held := pins_of(use).get(pin))]
    if shape:
        for held in pins:
            held.set_atom(1, Bare(shape))
        for tag in (tag for tag in tags if tag.kind == "hierarchical_label"):
            tag.node.set("shape", Bare(shape))
    if name and (name := check_net_name(name.strip())) != pin:
        if name in editor.drawn.named or name in pins_of(sheet):
            raise Conflict(f"Sheet {sheet.name} has a net or pin {name}.", "Choose another name.")
        if is_bus_name(pin) or is_bus_name(name):
            guard.loosen(sheet, [name_key(sheet, pin)], may_split=True)
        guard.replace(sheet, {name_key(sheet, pin): name_key(sheet, name)})
        for tag in tags:
            retitle(editor, tag, name)
        for held in pins:
            held.set_atom(0, stored_name(name))


def delete_pins(bench: Bench, sheet: Sheet, names: Iterable[str]) -> None:
    """Inside the sheet the net stays, under a plain label."""
    editor = bench.on(sheet)
    for name in names:
        bench.guard.loosen(sheet, [name_key(sheet, name)], may_split=True)
        for use in _boxes(bench, sheet):
            if pin := pins_of(use).get(name):
                parent, box = box_of(use)
                before, terminals = (
                    sheet_map(parent),
                    [one for one in terminals_of(use) if one.key.text == name],
                )
                box.remove(pin)
                follow(bench.on(parent), before, dict.fromkeys(terminals))
        drawn = editor.drawn
        for tag in (tag for tag in drawn.named.get(name, []) if tag.kind == "hierarchical_label"):
            editor.remove([tag.node])
            if drawn.island(tag.at).wires or drawn.island(tag.at).terminals:
                editor.add_label(name, tag.at, tag.direction)


def mismatches(sheet: Sheet) -> list[Json]:
    """Where a box's pins and the sheet's hierarchical labels disagree."""
    pins, labels = pins_of(sheet), labels_of(sheet)
    found = [(name, "label has no pin") for name in labels if name not in pins]
    for name, pin in pins.items():
        if name not in labels:
            found.append((name, "pin has no label"))
        elif (shape := labels[name].node.value("shape")) != pin.atom(1):
            found.append((name, f"pin is {pin.atom(1)}, label is {shape}"))
    listed = [plain_net_name(pin.atom()) for pin in box_of(sheet)[1].children("pin")]
    found += [(name, "pin occurs twice") for name in pins if listed.count(name) > 1]
    return [{"sheet": sheet.name, "pin": name, "problem": problem} for name, problem in found]


def import_pins(bench: Bench, sheet: Sheet, remove_stale: bool) -> None:
    """Make the box agree with the labels inside."""
    labels = labels_of(sheet)
    if remove_stale:
        delete_pins(bench, sheet, [name for name in pins_of(sheet) if name not in labels])
    for name, tag in sorted(labels.items(), key=lambda one: one[1].at[::-1]):
        shape = tag.node.value("shape", "passive")
        add_sheet_pin(bench, sheet, name, shape)
        pins_of(sheet)[name].set_atom(1, Bare(shape))
