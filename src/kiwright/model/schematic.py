"""A whole hierarchy: its sheets, and the parts on them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kiwright.base.errors import InvalidArgument, InvalidFile, LimitExceeded, choose
from kiwright.base.memo import Memo
from kiwright.base.text import natural_key
from kiwright.model.dialect import SCH_TILDE_IS_TEXT, stamp
from kiwright.model.items import Item, property_texts
from kiwright.model.sheets import Sheet, SheetSymbol, resolve_sheet_file
from kiwright.model.symbol_definition import Definition, embedded_definitions
from kiwright.sexpr import Document, Node, memoized

MAX_SHEET_USES = 5000
MAX_SHEET_DEPTH = 50


class Symbol(Item):
    """A symbol in a file, shared by every use of that file."""

    __slots__ = ()

    @property
    def lib_id(self) -> str:
        return self.node.value("lib_id")

    @property
    @memoized
    def definition_name(self) -> str:
        """Its key among the file's embedded definitions."""
        return self.node.value("lib_name") or self.lib_id

    @property
    def body_style(self) -> int:
        style = self.node.value("body_style") or self.node.value("convert")
        return int(style) if style.isdecimal() else 1

    @property
    @memoized
    def fields(self) -> dict[str, str]:
        assert self.node.parent
        empty = "~" if stamp(self.node.parent) < SCH_TILDE_IS_TEXT else ""
        return {name: "" if text == empty else text for name, text in property_texts(self.node).items()}

    @property
    @memoized
    def instances(self) -> dict[str, Node]:
        """By sheet path. KiCad goes by the path alone, whatever project it is listed under."""
        listed = self.node.child("instances")
        projects = listed.children("project") if listed else []
        return {path.atom(): path for project in projects for path in project.children("path")}


class Unit(NamedTuple):
    """A symbol in one use of its sheet."""

    sheet: Sheet
    symbol: Symbol
    # Its entry for this use, which outranks its own fields.
    instance: Node | None
    ref: str

    @property
    def number(self) -> int:
        text = (self.instance.value("unit") if self.instance else "") or self.symbol.node.value("unit")
        return int(text) if text.isdecimal() else 1

    @property
    def fields(self) -> dict[str, str]:
        fields = {**self.symbol.fields, "Reference": self.ref}
        # KiCad 6 keeps these two for each use as well.
        for name in ("Value", "Footprint") if self.instance else ():
            if self.instance and (text := self.instance.value(name.lower())):
                fields[name] = "" if text == "~" else text
        return fields

    @property
    def path(self) -> str:
        """As its footprint has it."""
        return f"{self.sheet.path_below_root}/{self.symbol.id}"

    @property
    def definition(self) -> Definition | None:
        """The copy of its library symbol that its sheet holds."""
        return embedded_definitions(self.sheet.document).get(self.symbol.definition_name)

    def flag(self, name: str, default: bool) -> bool:
        own = self.symbol.node.flag(name, default)
        return own if own != default else self.sheet.flag(name, default)


class HasFields:
    if TYPE_CHECKING:

        @property
        def fields(self) -> Mapping[str, str]: ...

    @property
    def value(self) -> str:
        return self.fields.get("Value", "")

    @property
    def footprint(self) -> str:
        return self.fields.get("Footprint", "")


@dataclass(frozen=True, eq=False)
class Part(HasFields):
    """The units that share a reference."""

    ref: str
    units: list[Unit]

    @property
    def fields(self) -> dict[str, str]:
        """Of each field, the first text that a unit gives it."""
        if len(self.units) == 1:
            return self.units[0].fields
        merged: dict[str, str] = {}
        for unit in sorted(self.units, key=lambda one: one.number):
            merged |= {name: text for name, text in unit.fields.items() if not merged.get(name)}
        return merged

    @property
    def lib_id(self) -> str:
        return self.units[0].symbol.lib_id

    @property
    def sheet(self) -> Sheet:
        return self.units[0].sheet

    @property
    def dnp(self) -> bool:
        return self.units[0].flag("dnp", False)

    @property
    def on_board(self) -> bool:
        return self.units[0].flag("on_board", True)

    @property
    def annotated(self) -> bool:
        return not self.ref.endswith("?")


class Schematic:
    """Walks the hierarchy when made, since KiCad silently drops a sheet that it cannot load."""

    def __init__(
        self,
        folder: Path,
        top_sheets: dict[str, str],
        exists: Callable[[str], bool],
        document: Callable[[str], Document],
    ) -> None:
        self.sheets: list[Sheet] = []
        self.derived = Memo()

        def walk(sheet: Sheet) -> None:
            self.sheets.append(sheet)
            lineage = [above.file for above in sheet.lineage]
            if len(self.sheets) > MAX_SHEET_USES or len(lineage) > MAX_SHEET_DEPTH:
                raise LimitExceeded(
                    f"The hierarchy passes {MAX_SHEET_USES} sheets or {MAX_SHEET_DEPTH} levels.",
                    "Split the design.",
                )
            for symbol in map(SheetSymbol, sheet.document.children("sheet")):
                file = resolve_sheet_file(folder, sheet.file, symbol.file)
                if file in lineage or not exists(file):
                    problem = "contains itself" if file in lineage else "is missing"
                    raise InvalidFile(
                        f"The file {file} of sheet {sheet.name}{symbol.name}/ {problem}.",
                        f"Restore it, or correct the sheet's file name in {sheet.file}.",
                    )
                name, path = f"{sheet.name}{symbol.name}/", f"{sheet.path}/{symbol.id}"
                walk(Sheet(name, path, file, document(file), sheet, symbol))

        for file, name in top_sheets.items():
            top = document(file)
            walk(Sheet(f"/{name}/" if name else "/", f"/{top.value('uuid')}", file, top))

    @property
    def root(self) -> Sheet:
        return self.sheets[0]

    def sheet(self, name: str | None) -> Sheet:
        """By path ("/power/"), by its own name, or by its file. None is the root."""
        if name is None:
            return self.root
        wanted = f"/{name.strip().strip('/')}/".replace("//", "/").casefold()
        found = [one for one in self.sheets if one.name.casefold() == wanted] or [
            one for one in self.sheets if one.name.casefold().endswith(wanted) or one.file == name
        ]
        if len(found) == 1:
            return found[0]
        names = {one.name: one for one in found or self.sheets}
        return names[choose("single sheet", name, names)]

    @cached_property
    def units(self) -> list[Unit]:
        """Every symbol in every use of its sheet, power symbols included."""
        return [self.unit(sheet, held) for sheet in self.sheets for held in sheet.document.children("symbol")]

    def unit(self, sheet: Sheet, held: Node) -> Unit:
        """A symbol of a sheet's file, as that use of it has it."""
        symbol = Symbol(held)
        instance = symbol.instances.get(sheet.path)
        if instance is None and self.instances_in_root:
            instance = self.instances_in_root.get(f"{sheet.path_below_root}/{symbol.id}")
        ref = instance.value("reference") if instance else symbol.fields.get("Reference", "?")
        return Unit(sheet, symbol, instance, ref)

    @cached_property
    def instances_in_root(self) -> dict[str, Node]:
        """KiCad 6 lists the uses of all symbols in the root file."""
        table = self.root.document.child("symbol_instances")
        return {path.atom(): path for path in table.children("path")} if table else {}

    @cached_property
    def parts(self) -> list[Part]:
        """In order of reference, without power symbols and flags. Unannotated ones stand apart."""
        groups: dict[object, list[Unit]] = {}
        for index, unit in enumerate(self.units):
            if not unit.ref.startswith("#"):
                groups.setdefault(index if unit.ref.endswith("?") else unit.ref, []).append(unit)
        parts = [
            Part(units[0].ref, members)
            for units in groups.values()
            for members in ([[unit] for unit in units] if _clash(units) else [units])
        ]
        return sorted(parts, key=lambda part: natural_key(part.ref))

    @property
    def part_units(self) -> list[Unit]:
        return [unit for part in self.parts for unit in part.units]

    @cached_property
    def parts_by_ref(self) -> dict[str, list[Part]]:
        """A reference has several only until they are annotated."""
        by_ref: dict[str, list[Part]] = {}
        for part in self.parts:
            by_ref.setdefault(part.ref, []).append(part)
        return by_ref

    @cached_property
    def _parts_by_symbol(self) -> dict[Node, list[Part]]:
        by_symbol: dict[Node, list[Part]] = {}
        for part in self.parts:
            for unit in part.units:
                by_symbol.setdefault(unit.symbol.node, []).append(part)
        return by_symbol

    def sharing_units(self, parts: Iterable[Part]) -> list[Unit]:
        """The units of these parts, and of all that share a symbol with one through a reused sheet."""
        reached = dict.fromkeys(parts)
        pending = list(reached)
        for part in pending:
            for other in (one for unit in part.units for one in self._parts_by_symbol[unit.symbol.node]):
                if other not in reached:
                    reached[other] = None
                    pending.append(other)
        return [unit for part in pending for unit in part.units]

    def part(self, ref: str) -> Part:
        """By reference or, where references repeat, by the id of a symbol."""
        found = self.parts_by_ref.get(ref)
        found = found or [part for part in self.parts if any(unit.symbol.id == ref for unit in part.units)]
        if not found:
            found = self.parts_by_ref[
                choose("part", ref, self.parts_by_ref, "sch_get_components lists them.")
            ]
        if len(found) > 1:
            ids = ", ".join(dict.fromkeys(part.units[0].symbol.id for part in found[:6]))
            raise InvalidArgument(
                f"{len(found)} parts are called {ref}.",
                f"Annotate them, or give one's id in its place: {ids}.",
            )
        return found[0]


def _clash(units: list[Unit]) -> bool:
    return len(units) > 1 and len({unit.number for unit in units}) < len(units)
