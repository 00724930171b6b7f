"""What differs between two designs, by the stable key of each item."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from typing import Any, Literal, NamedTuple

from kiwright.base.errors import KiwrightError
from kiwright.base.jsonio import Json
from kiwright.base.text import natural_key
from kiwright.base.units import tidy
from kiwright.model.alike import once_for_alike
from kiwright.model.blobs import same_content
from kiwright.model.board import HEADER, Board, Zone
from kiwright.model.footprint import Footprint
from kiwright.model.items import Item, plain_net_name, property_texts
from kiwright.model.nets import Connections
from kiwright.model.project import Design
from kiwright.model.rules_file import parse_rules
from kiwright.model.schematic import Schematic, Unit
from kiwright.model.sheets import SheetSymbol
from kiwright.sexpr import Node

_KINDS = {"segment": "track", "arc": "track", "gr_text": "text", "gr_text_box": "text"}
# Their effect shows on the items that use them.
_BOOKKEEPING = {"net", "symbol", "symbol_instances", "generator", "generator_version"}
_IDS = ("uuid", "tstamp", "id")
# These repeat from part to part.
_DRAWN = frozenset(
    ["fp_line", "fp_arc", "fp_rect", "fp_circle", "fp_poly", "fp_text", "model", "pin", "effects"]
)
_SHOWN_FIELDS = {"property": ("Reference", "Value"), "fp_text": ("reference", "value")}


class Difference:
    def __init__(
        self,
        change: Literal["added", "removed", "changed"],
        kind: str,
        item: str,
        detail: Json | Callable[[], Json],
    ) -> None:
        """`item` is a reference or name where the item has one, else its id."""
        self.change, self.kind, self.item, self._detail = change, kind, item, detail

    @cached_property
    def detail(self) -> Json:
        """For a changed item, [before, after] of each aspect; otherwise what the item is or was."""
        try:
            return _shown(self._detail()) if callable(self._detail) else self._detail
        except KiwrightError:
            # A damaged item can still be named.
            return {}

    def to_json(self) -> Json:
        return {"change": self.change, "kind": self.kind, "item": self.item, "detail": self.detail}


class _Facts(NamedTuple):
    kind: str
    label: str
    # Most added and removed items are only ever counted.
    aspects: Callable[[], Json]


class _Opaque:
    """An aspect too bulky to show: only that it differs is reported. Equal bytes stay unread."""

    def __init__(self, lists: list[Node], spell: Callable[[Node], object] | None = None) -> None:
        self._lists, self._spell = lists, spell or spelled

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Opaque):
            return False
        if [*map(_identity, self._lists)] == [*map(_identity, other._lists)]:
            return True
        ours, theirs = unshared(self._lists, other._lists)
        return Counter(map(self._spell, ours)) == Counter(map(self._spell, theirs))


def diff_designs(old: Design, new: Design, files: Iterable[str] | None = None) -> list[Difference]:
    """Compares the given files, or all that the two revisions cover."""
    names = sorted({*old.files(), *new.files()} if files is None else files)
    changed = [file for file in names if not same_content(old.blob(file), new.blob(file))]
    differences: list[Difference] = []
    for file in changed:
        if old.exists(file) != new.exists(file):
            differences.append(Difference("added" if new.exists(file) else "removed", "file", file, {}))
        try:
            found = list(_diff_file(old, new, file))
        except KiwrightError:
            # History must stay usable around a damaged file: that is when it is needed.
            found = []
        if old.exists(file) and new.exists(file):
            differences += found or ([] if file.endswith(".kicad_sch") else [_file_changed(file)])
        else:
            differences += [one for one in found if one.kind not in ("setting", "rule", "setup")]
    sheets = [file for file in changed if file.endswith(".kicad_sch")]
    if sheets:
        try:
            differences = [*_diff_parts(old, new), *differences]
        except KiwrightError:
            differences += map(_file_changed, sheets)
    return differences or list(map(_file_changed, changed))


def diff_nets(old: Connections, new: Connections) -> list[Difference]:
    before, after = ({name: {*map(str, net.pins)} for name, net in side.nets.items()} for side in (old, new))
    gone = {frozenset(pins): name for name, pins in before.items() if name not in after}
    differences = []
    for name, pins in after.items():
        if name in before:
            moves = {"joined": pins - before[name], "left": before[name] - pins}
            if detail := {key: sorted(value, key=natural_key) for key, value in moves.items() if value}:
                differences.append(Difference("changed", "net", name, detail))
        elif former := gone.pop(frozenset(pins), None):
            differences.append(Difference("changed", "net", name, {"name": [former, name]}))
        else:
            differences.append(Difference("added", "net", name, {"pins": sorted(pins, key=natural_key)}))
    return differences + [
        Difference("removed", "net", name, {"pins": sorted(pins, key=natural_key)})
        for pins, name in gone.items()
    ]


def _file_changed(file: str) -> Difference:
    return Difference("changed", "file", file, {})


def _diff_file(old: Design, new: Design, file: str) -> Iterator[Difference]:
    if file.endswith((".kicad_pro", ".json")):
        yield from _diff_json(old.json(file), new.json(file), "")
    elif file.endswith(".kicad_dru"):
        yield from _compare(*(_rule_facts(design, file) for design in (old, new)))
    elif file.endswith((".kicad_pcb", ".kicad_sch", ".kicad_sym", "-lib-table")):
        before, after = unshared(_items(old, file), _items(new, file))
        yield from _compare(_item_facts(old, file, before), _item_facts(new, file, after))


def _items(design: Design, file: str) -> list[Node]:
    """Each of a sheet's symbol definitions counts as one, so that a new one does not change the rest."""
    listed = design.document(file).children() if design.exists(file) else []
    if not file.endswith(".kicad_sch"):
        return listed
    return [one for held in listed for one in (held.children() if held.head == "lib_symbols" else (held,))]


def unshared(old: list[Node], new: list[Node]) -> tuple[list[Node], list[Node]]:
    """Drops the lists that both sides have, so that only real changes are ever parsed."""
    before, after = ({_identity(held): held for held in nodes} for nodes in (old, new))
    old = [held for key, held in before.items() if key not in after]
    new = [held for key, held in after.items() if key not in before]
    old_texts, new_texts = [*map(Node.to_bytes, old)], [*map(Node.to_bytes, new)]
    shared = Counter(old_texts) & Counter(new_texts)
    return _without(old, old_texts, shared.copy()), _without(new, new_texts, shared)


def _identity(held: Node) -> object:
    return held.origin or held


def _without(nodes: list[Node], keys: list[bytes], shared: "Counter[bytes]") -> list[Node]:
    kept = []
    for held, key in zip(nodes, keys, strict=True):
        if shared.get(key):
            shared[key] -= 1
        else:
            kept.append(held)
    return kept


def _compare(old: dict[object, _Facts], new: dict[object, _Facts]) -> Iterator[Difference]:
    for key, facts in new.items():
        if key not in old:
            yield Difference("added", facts.kind, facts.label, facts.aspects)
        elif detail := _changed_aspects(old[key].aspects(), facts.aspects()):
            yield Difference("changed", facts.kind, facts.label, detail)
    for key, facts in old.items():
        if key not in new:
            yield Difference("removed", facts.kind, facts.label, facts.aspects)


def _shown(aspects: Json) -> Json:
    return {name: value for name, value in aspects.items() if value != "" and not isinstance(value, _Opaque)}


def _changed_aspects(old: Json, new: Json) -> Json:
    pairs = {
        name: [old.get(name), new.get(name)] for name in {**old, **new} if old.get(name) != new.get(name)
    }
    opaque = [name for name, pair in pairs.items() if any(isinstance(side, _Opaque) for side in pair)]
    detail: Json = {name: pair for name, pair in pairs.items() if name not in opaque}
    # Turning or flipping a part rewrites all that it holds, which is no news.
    if opaque and not {"angle", "side"} & set(detail):
        detail["also"] = opaque
    return detail


def _diff_json(old: Any, new: Any, path: str) -> Iterator[Difference]:
    old, new = _by_name(old), _by_name(new)
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _diff_json(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif old != new:
        is_rule = path.startswith(("board.design_settings", "net_settings", "erc"))
        yield Difference("changed", "rule" if is_rule else "setting", path, {"value": [old, new]})


def _by_name(value: Any) -> Any:
    """A list of named records, such as the net classes, as a mapping."""
    if value and isinstance(value, list) and all(isinstance(row, dict) and "name" in row for row in value):
        named = {str(row["name"]): row for row in value}
        return named if len(named) == len(value) else value
    return value


def _rule_facts(design: Design, file: str) -> dict[object, _Facts]:
    blob = design.blob(file)
    rules = parse_rules(blob.data, file).children("rule") if blob else []
    return {rule.atom(): _Facts("rule", rule.atom(), partial(dict, text=spelled(rule))) for rule in rules}


def _item_facts(design: Design, file: str, nodes: list[Node]) -> dict[object, _Facts]:
    board = Board(design.document(file)) if nodes and file.endswith(".kicad_pcb") else None
    facts: dict[object, _Facts] = {}
    for held in nodes:
        if held.parent and held.parent.head == "lib_symbols":
            aspects = partial(_definition_aspects, held)
            facts["definition", held.atom()] = _Facts("symbol_definition", held.atom(), aspects)
        elif held.head not in _BOOKKEEPING or file.endswith(".kicad_sym"):
            key, described = _describe(held, board)
            # Copied items sometimes share an id.
            while key in facts:
                key = (key, "again")
            facts[key] = described
    return facts


def _describe(held: Node, board: Board | None) -> tuple[object, _Facts]:
    head, item, aspects = held.head, Item(held), partial(_item_aspects, held, board)
    if head == "footprint":
        part = Footprint(held)
        return item.id, _Facts(head, part.ref or part.id, partial(_footprint_aspects, part))
    kind = _KINDS.get(head, "graphic" if head.startswith("gr_") else head) if board else head
    kind = "teardrop" if head == "zone" and Zone(held).is_teardrop else kind
    if held.child(*_IDS) or (board and head not in HEADER):
        name = SheetSymbol(held).name if head == "sheet" else held.atom() if head.endswith("label") else ""
        return (head, item.id), _Facts(kind, name or item.id, aspects)
    name = held.value("name") if head == "lib" else held.atom() if head in ("symbol", "property") else ""
    kind = {"lib": "library", "symbol": "library_symbol"}.get(head, "setup")
    return (head, name), _Facts(kind, name or head, aspects)


def _definition_aspects(held: Node) -> Json:
    return {"definition": _Opaque([held])}


def _item_aspects(held: Node, board: Board | None) -> Json:
    aspects = _aspects(held)
    if board and held.child("net"):
        aspects["net"] = board.net_of(Item(held))
        aspects.pop("net_name", None)
    if held.head == "zone":
        aspects["filled"] = Zone(held).is_filled
    return aspects


def _aspects(held: Node, skip: Iterable[str] = ()) -> Json:
    """An item's children by head: plain ones by value, the rest as opaque text."""
    aspects: Json = {"text": " ".join(held.atoms)} if held.atoms else {}
    skipped = {*_IDS, *skip, "property"}
    for head in dict.fromkeys(child.head for child in held.children() if child.head not in skipped):
        first, *more = alike = held.children(head)
        if head == "filled_polygon":
            aspects["copper"] = _Opaque(alike, lambda one: one.to_bytes().translate(None, b" \t\r\n"))
        elif head == "fill" and held.head == "zone":
            # Its atom only says whether the zone is filled.
            aspects[head] = _Opaque(first.children())
        elif more or held.head == "footprint" or first.children():
            aspects[head] = _Opaque(alike)
        else:
            values = [*map(_number, first.atoms)]
            aspects[head] = values[0] if len(values) == 1 else values
    if "property" not in skip:
        aspects |= property_texts(held) if held.child("property") else {}
    return aspects


def _footprint_aspects(footprint: Footprint) -> Json:
    held, (at, angle) = footprint.node, footprint.pose
    aspects: Json = {"footprint": footprint.lib_id, "at": at.in_mm(), "angle": tidy(angle)}
    aspects |= {"side": footprint.side, "locked": footprint.locked, "attributes": footprint.attributes}
    aspects |= footprint.fields
    aspects |= {f"pad {pad.number}": plain_net_name(pad.net) for pad in footprint.pads if pad.net}
    aspects["pads"] = _Opaque(held.children("pad"), partial(spelled, without="net"))
    # Only of the two that are always there, so that adding a field is not reported twice.
    shown = [one for one in held.children(*_SHOWN_FIELDS) if one.atom() in _SHOWN_FIELDS[one.head]]
    aspects["field_layout"] = _Opaque(shown, lambda one: (one.atom().lower(), *map(spelled, one.children())))
    # A footprint's zones are stored in board coordinates, so every move rewrites them.
    rest = _aspects(held, ["at", "layer", "locked", "attr", "pad", "zone", "dimension", "property"])
    rest.pop("text", None)
    return aspects | rest


def _diff_parts(old: Design, new: Design) -> Iterator[Difference]:
    sides = [design.schematic if design.has_schematic else None for design in (old, new)]
    before, after = (
        {(unit.sheet.path_below_root, unit.symbol.id): unit for unit in units}
        for units in (_units_not_in(*sides), _units_not_in(*reversed(sides)))
    )
    same = {key for key in before.keys() & after.keys() if _untouched(before[key], after[key])}
    facts: list[dict[object, _Facts]] = [
        {key: _unit_facts(unit) for key, unit in side.items() if key not in same} for side in (before, after)
    ]
    # Each unit of a part carries the same fields: say it once.
    found = _compare(*facts)
    yield from {repr(one.to_json()) if one.change == "changed" else one: one for one in found}.values()


def _units_not_in(own: Schematic | None, other: Schematic | None) -> Iterator[Unit]:
    """Leaves out, unread, the symbols that the other has byte for byte in the same use of a sheet."""
    if own is None:
        return
    is_comparable = other and not (own.instances_in_root or other.instances_in_root)
    twins = {sheet.path: sheet.document for sheet in other.sheets} if other and is_comparable else {}
    for sheet in own.sheets:
        symbols, twin = sheet.document.children("symbol"), twins.get(sheet.path)
        for held in unshared(symbols, twin.children("symbol"))[0] if twin else symbols:
            yield own.unit(sheet, held)


def _untouched(old: Unit, new: Unit) -> bool:
    pairs = [(old.symbol.node, new.symbol.node), (old.instance, new.instance)]
    return all(
        one is other
        or (
            one
            and other
            and ((one.origin and one.origin == other.origin) or one.to_bytes() == other.to_bytes())
        )
        for one, other in pairs
    )


def _unit_facts(unit: Unit) -> _Facts:
    return _Facts("power" if unit.ref.startswith("#") else "part", unit.ref, partial(_unit_aspects, unit))


def _unit_aspects(unit: Unit) -> Json:
    held, (at, angle) = unit.symbol.node, unit.symbol.pose
    aspects: Json = {"symbol": unit.symbol.lib_id, "sheet": unit.sheet.name, "unit": unit.number}
    aspects |= {"at": at.in_mm(), "angle": tidy(angle), "mirror": held.value("mirror"), **unit.fields}
    return aspects | {name: held.flag(name, usual) for name, usual in _SWITCHES.items()}


_SWITCHES = {"dnp": False, "in_bom": True, "on_board": True, "exclude_from_sim": False}


def spelled(held: Node, without: str = "") -> str:
    """One spelling for equal content, whatever the spacing, the number format or the ids."""
    return _spell_once(held) if held.head in _DRAWN and not without else _spell(held, without)


def _spell(held: Node, without: str = "") -> str:
    words = [held.head, *map(_spelled_atom, held.atoms)]
    if children := held.children():
        words += [spelled(child) for child in children if child.head not in _IDS and child.head != without]
    return f"({' '.join(words)})"


_spell_once = once_for_alike(_spell)


@lru_cache(4096)
def _spelled_atom(atom: str) -> str:
    return str(_number(atom))


def _number(atom: str) -> float | str:
    try:
        return tidy(float(atom))
    except (ValueError, OverflowError):
        return atom
