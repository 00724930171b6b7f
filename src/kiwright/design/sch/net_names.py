"""The names of nets: finding the net that a name means, and changing names."""

import re

from kiwright.base.errors import Conflict, InvalidArgument, unknown
from kiwright.base.text import natural_key
from kiwright.design.sch.buses import bus_member_keys
from kiwright.design.sch.editor import Bench, Mark, SheetEditor
from kiwright.design.sch.extents import LABELS
from kiwright.design.sch.fields import set_field
from kiwright.design.sch.kicad_nets import split_net_name
from kiwright.design.sch.sheet_writer import stored_name
from kiwright.design.sch.targets import SheetTerminal
from kiwright.design.sch.tracing import trace
from kiwright.design.sch.wiring import Key, Tag, is_bus_name, name_key, sheet_map
from kiwright.model.nets import UNNAMED
from kiwright.model.sheets import Sheet
from kiwright.sexpr import Node

MAX_NAME = 200


def check_net_name(name: str) -> str:
    if not name or len(name) > MAX_NAME or re.search(r"[\0-\x1f]|\$\{", name):
        raise InvalidArgument(
            f"{name[:40]!r} cannot name a net.", f"Use one line of up to {MAX_NAME} characters, without ${{."
        )
    return name


def find_net(bench: Bench, name: str, near: list[Sheet]) -> tuple[Key, bool]:
    """A pin or name of the net, and whether there is such a net. The sheets in `near` are tried first.

    The key of a new name has a path only if the caller gave one, as in /power/FB.
    """
    schematic, guard, name = bench.draft.schematic, bench.guard, name.strip().replace("{slash}", "/")
    check_net_name(name)
    home, leaf = split_net_name(schematic, name)
    if home:
        return name_key(home, leaf), _exists(bench, home, name_key(home, leaf))
    for sheet in near:
        if tags := sheet_map(sheet).named.get(name):
            return name_key(None if any(tag.is_global for tag in tags) else sheet, name), True
        if _exists(bench, sheet, name_key(sheet, name)):
            return name_key(sheet, name), True
    if guard.pins(name_key(None, name)) or any(trace(schematic, name_key(None, name))):
        return name_key(None, name), True
    if (old := guard.old_nets.get(name)) and name.startswith(UNNAMED):
        return old, True
    spelt = stored_name(name).encode()
    holders = [
        one for one in schematic.sheets if one.document.may_hold(spelt) and name in sheet_map(one).named
    ]
    nets = [
        one
        for one in holders
        if not any(
            guard.together(name_key(one, name), name_key(other, name))
            for other in holders[: holders.index(one)]
        )
    ]
    if len(nets) > 1:
        choices = ", ".join(one.name + name for one in nets[:6])
        raise InvalidArgument(
            f"{name!r} names {len(nets)} nets.", f"Give a path, also for a new one: {choices}."
        )
    if nets:
        return name_key(nets[0], name), True
    known = [*guard.old_nets, *(text for sheet in near for text in sheet_map(sheet).named)]
    if alike := next(
        (
            one
            for one in known
            if one.rpartition("/")[2].casefold() == name.casefold()
            and one != name
            and not one.endswith(f"/{name}")
        ),
        None,
    ):
        raise InvalidArgument(
            f"There is a net {alike}, which differs from {name} only by letter case.",
            "Spell it as it is, or choose a name that is clearly different.",
        )
    return name_key(None, name), False


def existing_net(bench: Bench, name: str) -> Key:
    key, exists = find_net(bench, name, [])
    if not exists:
        raise unknown("net", name, bench.guard.old_nets, "sch_get_nets lists them.")
    return key


def sheets_of(bench: Bench, net: Key) -> list[Sheet]:
    return list(dict.fromkeys(sheet for sheet, _ in trace(bench.draft.schematic, net)))


def new_leaf_name(name: str, sheets: list[Sheet]) -> str:
    """A new name may be written as KiCad will show it, after the path of one of the net's sheets."""
    name = name.strip().replace("{slash}", "/")
    path = max((sheet.name for sheet in sheets if name.startswith(sheet.name)), key=len, default="")
    return check_net_name(name.removeprefix(path))


def _exists(bench: Bench, sheet: Sheet, key: Key) -> bool:
    return key.text in sheet_map(sheet).named or key in bus_member_keys(sheet, bench.draft)


def names_of(bench: Bench, pin: SheetTerminal) -> set[str]:
    """The labels and power symbols on a pin's net on its own sheet, and the net's global names."""
    tags = [tag for island in sheet_map(pin.sheet).net(pin.terminal.at) for tag in island.names]
    everywhere = {key.text for key in bench.guard.members(pin.terminal.key) if not key.path}
    return everywhere | {tag.text for tag in tags if tag.kind != "hierarchical_label"}


def full_name(bench: Bench, key: Key) -> str:
    """A name by which tools find this net: a global one, or else that on the highest sheet."""
    names = {sheet.path: sheet.name for sheet in bench.draft.schematic.sheets} | {"": ""}
    known = [
        names[one.path] + one.text for one in bench.guard.members(key) if not one.symbol and one.path in names
    ]
    return min(known, key=lambda name: (name.startswith("/"), name.count("/"), natural_key(name)), default="")


def rename_net(bench: Bench, net: Key, new: str, joining: Key | None = None) -> Key:
    """Rewrites the labels, power symbols and sheet pins that spell the net's name, on every sheet.

    The new name may be in use only by the net of `joining`. Returns the new name's key.
    """
    guard = bench.guard
    found = list(trace(bench.draft.schematic, net))
    if not found:
        raise Conflict("That net has no wire or label to rename.", "Connect its pin with sch_connect_pins.")
    if any(island.is_bus for _, island in found) or is_bus_name(new):
        raise InvalidArgument("That is a bus, not a net.", "Change its labels with sch_edit_label.")
    old = "" if net.symbol else net.text
    if old == new:
        return net
    places = [(sheet, tag) for sheet, island in found for tag in island.names if tag.text == old]
    sheets = list(dict.fromkeys(sheet for sheet, _ in places)) or [found[0][0]]
    is_global = any(tag.is_global for _, tag in places)
    _check_renamable(bench, net, sheets, old)
    _check_name_is_free(bench, new, sheets, is_global, [net, *filter(None, [joining])])
    if not places:
        sheet, island = found[0]
        guard.join(sheet, [*sheet_map(sheet).keys([island]), name_key(sheet, new)])
        bench.on(sheet).attach(island.anchor, Mark("label", new))
        return name_key(sheet, new)
    for sheet in sheets:
        everywhere = any(tag.is_global for one, tag in places if one is sheet)
        guard.join(sheet, [name_key(sheet, old), name_key(None if everywhere else sheet, new)])
    for sheet in sheets:
        guard.remove(sheet, [name_key(sheet, old), *[name_key(None, old)] * is_global])
    first_use: dict[str, Sheet] = {}
    tags: dict[Sheet, dict[Node, Tag]] = {}
    for sheet, tag in places:
        tags.setdefault(first_use.setdefault(sheet.file, sheet), {})[tag.node] = tag
    for sheet, here in tags.items():
        editor = bench.on(sheet)
        for tag in here.values():
            retitle(editor, tag, new)
    return name_key(None if is_global else sheets[0], new)


def _check_name_is_free(
    bench: Bench, name: str, sheets: list[Sheet], is_global: bool, own: list[Key]
) -> None:
    spelt = stored_name(name).encode()
    for sheet in bench.draft.schematic.sheets if is_global else sheets:
        tags = sheet_map(sheet).named.get(name, []) if sheet.document.may_hold(spelt) else []
        key = name_key(sheet, name)
        meets = any(tag.is_global for tag in tags) or (
            any(sheet.path == one.path for one in sheets)
            and (tags or key in bus_member_keys(sheet, bench.draft))
        )
        if meets and not any(bench.guard.together(one, key) for one in own):
            raise Conflict(f"There is a net {name} on sheet {sheet.name}.", "sch_merge_nets joins two nets.")


def _check_renamable(bench: Bench, net: Key, sheets: list[Sheet], old: str) -> None:
    if any(name_key(sheet, old) in bus_member_keys(sheet, bench.draft) for sheet in sheets):
        raise Conflict(
            f"{old} is a member of a bus, which would lose it.",
            "Rename the bus and its members with sch_edit_label.",
        )
    pins = set(bench.guard.pins(net))
    for sheet in (
        one
        for one in bench.draft.schematic.sheets
        if not net.path and any(key.path == one.path for key in pins)
    ):
        for one in sheet_map(sheet).terminals:
            if one.pin and one.pin.is_implicit_power and one.pin.name == old:
                raise Conflict(
                    f"The hidden power pin {one} ties its part to the name {old}.", "Keep the name."
                )


def retitle(editor: SheetEditor, tag: Tag, new: str) -> None:
    """A hierarchical label takes the pins of its sheet along."""
    if tag.kind in LABELS:
        tag.node.set_atom(0, stored_name(new))
        boxes = [use.symbol.node for use in editor.uses if use.symbol and tag.kind == "hierarchical_label"]
        for pin in (pin for box in boxes for pin in box.children("pin")):
            if pin.atom() == stored_name(tag.text):
                pin.set_atom(0, stored_name(new))
    elif tag.is_global:
        # Another rail has another symbol.
        editor.power_definition(new)
        editor.discard([tag.node])
        editor.put(Mark("power", new), tag.at, tag.direction)
    else:
        set_field(
            next(unit for unit in editor.draft.schematic.units if unit.symbol.node is tag.node), "Value", new
        )
