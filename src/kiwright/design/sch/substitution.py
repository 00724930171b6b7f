"""Giving pins other roles while their nets stay: another symbol, a newer one, swapped pins or units."""

from collections.abc import Mapping
from functools import cache

from kiwright.base.errors import Conflict, InvalidArgument, KiwrightError
from kiwright.base.jsonio import Json, present
from kiwright.design.sch.editor import Bench, SheetEditor
from kiwright.design.sch.field_layout import tidy_fields
from kiwright.design.sch.fields import set_field
from kiwright.design.sch.rewire import follow
from kiwright.design.sch.targets import SheetTerminal, by_sheet, placed
from kiwright.design.sch.wiring import Key, SheetMap, Terminal, unit_letter
from kiwright.kicad.library_parts import load_symbol
from kiwright.model.dialect import SCH_POWER_NAMED_BY_VALUE
from kiwright.model.diff import spelled
from kiwright.model.nets import choose_pin_numbers
from kiwright.model.schematic import Unit
from kiwright.model.symbol_definition import Definition, embedded_definitions
from kiwright.sexpr import Node


def replace_symbols(bench: Bench, units: list[Unit], lib_id: str, pins: Mapping[str, str]) -> Json:
    """Returns the pins whose number or name changed, as {"U1.3": "2 (VO)"}."""
    changed: Json = {}
    for sheet, here in by_sheet(units).items():
        editor = bench.on(sheet)
        before, definition = editor.drawn, editor.definition(lib_id.strip())
        if definition.is_power or any(before.symbols[unit.symbol.node].tag for unit in here):
            raise InvalidArgument(
                "Power symbols are not replaced.", "Use sch_rename_net or sch_connect_pins."
            )
        changed |= _redefine(editor, before, here, editor.embed(definition), pins)
    return changed


def update_symbols(bench: Bench, units: list[Unit]) -> Json:
    """Embed the library's present copy of these symbols, for every part on their sheets that uses one."""
    updated, missing, changed = set[str](), set[str](), dict[str, str]()
    on_sheet: dict[str, list[Unit]] = {}
    for unit in bench.draft.schematic.units:
        on_sheet.setdefault(unit.sheet.path, []).append(unit)

    @cache
    def from_library(lib_id: str, version: int) -> tuple[Node, str]:
        return (loaded := load_symbol(bench.libraries, lib_id, version)), spelled(loaded)

    for sheet, here in by_sheet(units).items():
        editor = bench.on(sheet)
        for lib_id in dict.fromkeys(unit.symbol.lib_id for unit in here):
            try:
                fresh, spelling = from_library(lib_id, editor.version)
            except KiwrightError:
                missing.add(lib_id)
                continue
            old = embedded_definitions(editor.document).get(fresh.atom())
            users = [one for one in on_sheet[sheet.path] if one.symbol.lib_id == lib_id]
            is_shared = old and all(one.symbol.definition_name == old.name for one in users)
            if old and is_shared and spelled(old.node) == spelling:
                continue
            if old and _would_rename_rail(editor, old, Definition(fresh)):
                continue
            before = editor.drawn
            if old and old.node.parent:
                old.node.parent.remove(old.node)
            changed |= _redefine(editor, before, users, editor.embed(Definition(fresh)), {})
            updated.add(lib_id)
    return {"updated": sorted(updated)} | present(not_in_libraries=sorted(missing), pins_changed=changed)


def _would_rename_rail(editor: SheetEditor, old: Definition, new: Definition) -> bool:
    """Before KiCad 8 a power symbol's pin names its net, and the libraries have changed some."""
    names = [[pin.name for pin in one.all_pins] for one in (old, new)]
    return old.names_a_net and editor.version < SCH_POWER_NAMED_BY_VALUE and names[0] != names[1]


def _redefine(
    editor: SheetEditor, before: SheetMap, units: list[Unit], new: Definition, given: Mapping[str, str]
) -> Json:
    old_names = {unit.symbol.definition_name for unit in units}
    for unit in units:
        old, held = before.symbols[unit.symbol.node].definition, unit.symbol.node
        if unit.number > new.unit_count:
            raise Conflict(
                f"{new.name} has no unit {unit_letter(unit.number)}.",
                f"Delete {unit.ref}{unit_letter(unit.number)} first.",
            )
        held.remove("lib_name")
        held.set("lib_id", new.name)
        numbers = {pin.number for pin in new.all_pins}
        same = old and old.name == new.name
        held.remove(*(pin for pin in held.children("pin") if pin.atom() not in numbers or not same))
        listed = {pin.atom() for pin in held.children("pin")}
        held.extend(
            (pin for pin in editor.pin_nodes(new) if pin.atom() not in listed), after=["property", "pin"]
        )
        kept = ("Reference", "Value", "Footprint") if same else ("Reference",)
        for name, text in () if new.is_power else new.fields.items():
            # What the designer changed stays.
            is_untouched = unit.fields.get(name, "") in ("", old.fields.get(name) if old else "")
            is_blanked = not text and (name == "Footprint" or name not in unit.fields)
            if is_untouched and not is_blanked and name not in kept and not name.startswith("ki_"):
                set_field(unit, name, text)
    editor.drop_definitions(old_names)
    successors: dict[Terminal, Key | None] = {}
    changed: Json = {}
    for ref in dict.fromkeys(unit.ref for unit in units):
        nodes = [unit.symbol.node for unit in units if unit.ref == ref]
        for group in [[held] for held in nodes] if ref.endswith("?") else [nodes]:
            olds, news = (
                [one for held in group for one in side.symbols[held].terminals]
                for side in (before, editor.drawn)
            )
            for old_pin, new_pin in _match(before, olds, news, given).items():
                successors[old_pin] = new_pin.key if new_pin else None
                if new_pin and _is_used(before, old_pin) and _title(old_pin) != _title(new_pin):
                    changed[f"{ref}.{_title(old_pin)}"] = _title(new_pin)
    guard = editor.bench.guard
    guard.remove(editor.sheet, [old.key for old, key in successors.items() if key is None])
    guard.replace(editor.sheet, {old.key: key for old, key in successors.items() if key})
    follow(editor, before, successors)
    for unit in units:
        now = editor.drawn.symbols[unit.symbol.node]
        if now.box != before.symbols[unit.symbol.node].box and not now.tag:
            tidy_fields(editor.drawn, now, only_if_covered=True)
    return changed


def _name(terminal: Terminal) -> str:
    return terminal.pin.name if terminal.pin else ""


def _title(terminal: Terminal) -> str:
    return f"{terminal.key.text} ({_name(terminal)})" if _name(terminal) else terminal.key.text


def _is_used(drawn: SheetMap, terminal: Terminal) -> bool:
    return drawn.island(terminal.at).leads_beyond(terminal)


def _match(
    before: SheetMap, olds: list[Terminal], news: list[Terminal], given: Mapping[str, str]
) -> dict[Terminal, Terminal | None]:
    """As given, then by number and name together, by name, and last by number."""
    matched: dict[Terminal, Terminal | None] = {}
    for old_text, new_text in given.items():
        sides = []
        for text, pins in ((old_text, olds), (new_text, news)):
            numbers = choose_pin_numbers(
                olds[0].owner_name, text, [(one.key.text, _name(one)) for one in pins]
            )
            sides.append([one for one in pins if one.key.text in numbers])
        matched |= zip(*sides, strict=False)
    if len(set(matched.values())) < len(matched):
        raise InvalidArgument("Two pins are mapped to one.", "Map each to a pin of its own.")
    tests = (
        lambda a, b: a.key == b.key and _name(a) == _name(b),
        lambda a, b: _name(a) and _name(a).casefold() == _name(b).casefold() and a.owner is b.owner,
        lambda a, b: a.key.text == b.key.text,
    )
    free = [one for one in news if one not in matched.values()]
    for alike in tests:
        for old in sorted(
            (one for one in olds if one not in matched), key=lambda one: not _is_used(before, one)
        ):
            # A spare GND pin must not take the place of whatever has its number now.
            is_spare = alike is tests[2] and _has_twin(before, old, matched)
            if not is_spare and (new := next((one for one in free if alike(old, one)), None)):
                free.remove(new)
                matched[old] = new
    if lost := [
        one
        for one in olds
        if one not in matched and _is_used(before, one) and not _has_twin(before, one, matched)
    ]:
        missing, spare = (", ".join(map(_title, pins[:10])) for pins in (lost, free))
        raise Conflict(
            f"The new symbol has no pin for {olds[0].owner_name}'s connected {missing}.",
            f"Map them with `pins`, or disconnect them first. Free: {spare or 'none'}.",
        )
    return dict.fromkeys(olds) | matched


def _has_twin(drawn: SheetMap, pin: Terminal, matched: Mapping[Terminal, object]) -> bool:
    net = drawn.net(pin.at)
    return bool(_name(pin)) and any(
        _name(one) == _name(pin) and drawn.island(one.at) in net for one in matched
    )


def swap_pins(bench: Bench, pins: list[SheetTerminal]) -> None:
    (sheet, one), (other_sheet, other) = pins[0], pins[-1]
    editor = bench.on(sheet)
    if (
        len(pins) != 2
        or sheet is not other_sheet
        or any(len(editor.drawn.terminals_at[pin.at]) > 1 for pin in (one, other))
    ):
        raise InvalidArgument(
            "Swapping takes two single pins on one sheet, neither touching another pin.",
            "Name them by number, or use sch_disconnect_pins and sch_connect_pins.",
        )
    if not (one.pin and other.pin) or one.pin.is_implicit_power or other.pin.is_implicit_power:
        raise InvalidArgument(
            "Sheet pins and hidden power pins cannot be swapped.",
            "Use sch_disconnect_pins and sch_connect_pins.",
        )
    if editor.drawn.island(one.at) is not editor.drawn.island(other.at):
        bench.guard.replace(sheet, {one.key: other.key, other.key: one.key})
        follow(editor, editor.drawn, {one: other.key, other: one.key})


def swap_units(bench: Bench, first: Unit, second: Unit) -> None:
    """Each symbol stays where it is, with its wires, and becomes the other unit."""
    sides = [(unit, placed(unit), unit.number) for unit in (first, second)]
    shapes = [sorted((pin.at, pin.type) for pin in one.local_pins) for _, one, _ in sides]
    if first.ref != second.ref or first.symbol.node is second.symbol.node or shapes[0] != shapes[1]:
        raise InvalidArgument(
            "Only two like units of one part can be swapped.", "Name two such as U1A and U1B."
        )
    for (unit, old, _), (_, other, number) in zip(sides, reversed(sides), strict=True):
        numbers = {pin.at: pin.number for pin in other.local_pins}
        pairs = zip(old.terminals, old.local_pins, strict=True)
        bench.guard.replace(
            unit.sheet, {one.key: one.key._replace(text=numbers[pin.at]) for one, pin in pairs}
        )
        unit.symbol.node.set("unit", number)
        for use in bench.draft.schematic.units:
            if use.symbol.node is unit.symbol.node and use.instance:
                use.instance.set("unit", number)
