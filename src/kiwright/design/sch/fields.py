"""Setting the fields of parts."""

import re
from collections.abc import Iterable, Mapping

from kiwright.base.errors import InvalidArgument, choose
from kiwright.base.text import natural_key
from kiwright.model.dialect import SCH_NO_FIELD_IDS, SCH_TILDE_IS_TEXT, hide_schematic_field, stamp
from kiwright.model.items import point_node, property_node, property_nodes, property_offset, property_text
from kiwright.model.schematic import Part, Schematic, Unit
from kiwright.sexpr import node

BUILT_IN = ("Reference", "Value", "Footprint", "Datasheet", "Description")
_REFERENCE = re.compile(r"[^\s#?][^\s?]*(?<=[0-9])")


def set_fields(
    schematic: Schematic, parts: list[Part], fields: Mapping[str, str], remove: Iterable[str] = ()
) -> list[str]:
    """Returns the references of other parts that the edit reached."""
    units = schematic.sharing_units(parts)
    present = [name for unit in units for name in unit.symbol.fields]
    named = {field_name(name, present): text for name, text in fields.items()}
    if len(named) < len(fields):
        raise InvalidArgument("Two of the names mean the same field.", "Give each field once.")
    doomed = [choose("field", name, present) for name in remove]
    if kept := [name for name in doomed if name in BUILT_IN or name in named]:
        raise InvalidArgument(f"The field {kept[0]} cannot be removed.", "Set it to an empty text instead.")
    if "Reference" in named:
        _check_reference(schematic, parts, named["Reference"].strip())
        set_reference(parts[0], named.pop("Reference").strip())
    for unit in units:
        for name, text in named.items():
            set_field(unit, name, text)
        unit.symbol.node.remove(
            *(held for name, held in property_nodes(unit.symbol.node).items() if name in doomed)
        )
    others = {unit.ref for unit in units} - {part.ref for part in parts}
    return sorted(others, key=natural_key) if named or doomed else []


def set_field(unit: Unit, name: str, text: str) -> None:
    """On one symbol. A field that it lacks is added hidden."""
    symbol, version = unit.symbol, stamp(unit.sheet.document)
    if text == "~" and version < SCH_TILDE_IS_TEXT:
        raise InvalidArgument("In this file's format a lone ~ means an empty field.", "Use other text.")
    if unit.instance and name in ("Value", "Footprint") and unit.instance.child(name.lower()):
        unit.instance.set(name.lower(), text)
    if held := property_node(symbol.node, name):
        if property_text(held) != text and (text or symbol.fields[name]):
            held.set_atom(property_offset(held) + 1, text)
        return
    numbered = None
    if version < SCH_NO_FIELD_IDS:
        existing = symbol.node.children("property")
        numbers = (int(one.value("id")) for one in existing if one.value("id").isdecimal())
        numbered = node("id", BUILT_IN.index(name) if name in BUILT_IN[:4] else max([3, *numbers]) + 1)
    field = node("property", name, text, numbered, point_node("at", symbol.pose.at, 0))
    hide_schematic_field(field, version)
    symbol.node.add(field, after=["property", "uuid"])


def set_reference(part: Part, ref: str) -> None:
    """For this use of its sheet only."""
    for unit in part.units:
        uses_field = unit.symbol.fields.get("Reference") == unit.ref
        if unit.instance:
            unit.instance.set("reference", ref)
        if uses_field or not unit.instance:
            set_field(unit, "Reference", ref)


def check_reference(ref: str) -> None:
    if not _REFERENCE.fullmatch(ref):
        raise InvalidArgument(
            f"{ref[:40]!r} cannot be a reference.", "Use letters, then a number, such as R12."
        )


def _check_reference(schematic: Schematic, parts: list[Part], ref: str) -> None:
    if len(parts) > 1:
        raise InvalidArgument("One reference cannot name several parts.", "Rename each in a step of its own.")
    check_reference(ref)
    if any(other is not parts[0] for other in schematic.parts_by_ref.get(ref, ())):
        raise InvalidArgument(
            f"The reference {ref} is taken.", "Choose a free one, or rename that part first."
        )


def field_name(given: str, present: list[str]) -> str:
    """The field meant: KiCad takes `value` and `Value` for the same one."""
    name = given.strip()
    if not name:
        raise InvalidArgument("A field needs a name.", "Give one, such as MPN.")
    alike = (known for known in (*BUILT_IN, *present) if known.casefold() == name.casefold())
    return name if name in present else next(alike, name)
