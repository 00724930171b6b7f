"""Sheets. A file may be used several times, and each use has its own path and references."""

import os
import posixpath
from dataclasses import dataclass
from pathlib import Path

from kiwright.model.blobs import Blob
from kiwright.model.items import Item, property_nodes, property_text
from kiwright.sexpr import Document, Node


class SheetSymbol(Item):
    """The box that places a child sheet in its parent."""

    __slots__ = ()

    def _field(self, name: str, number: str) -> Node | None:
        # KiCad 6 spells these names with a space, or in the user's language, but numbers them.
        fields = property_nodes(self.node)
        named = (held for key, held in fields.items() if key.replace(" ", "").lower() == name)
        numbered = (held for held in fields.values() if held.value("id") == number)
        return next(named, None) or next(numbered, None)

    @property
    def name_field(self) -> Node | None:
        return self._field("sheetname", "0")

    @property
    def file_field(self) -> Node | None:
        return self._field("sheetfile", "1")

    @property
    def name(self) -> str:
        return property_text(self.name_field) if self.name_field else ""

    @property
    def file(self) -> str:
        """As written."""
        return property_text(self.file_field) if self.file_field else ""


@dataclass(frozen=True, eq=False)
class Sheet:
    """One use of a schematic file."""

    # As KiCad shows it: "/" or "/power/ldo/".
    name: str
    # The root's UUID, then those of the sheet symbols: "/uuid/uuid".
    path: str
    file: str
    document: Document
    parent: "Sheet | None" = None
    symbol: SheetSymbol | None = None

    @property
    def lineage(self) -> list["Sheet"]:
        """From the top sheet down to this one."""
        return [*self.parent.lineage, self] if self.parent else [self]

    @property
    def path_below_root(self) -> str:
        """As boards and KiCad 6 spell the path: without the root, so empty for the root itself."""
        return self.parent.path_below_root + self.path[len(self.parent.path) :] if self.parent else ""

    def flag(self, name: str, default: bool) -> bool:
        """A switch such as `dnp` or `on_board`, which a sheet passes on to all that it holds."""
        if not (self.symbol and self.parent):
            return default
        return (
            not default
            if self.symbol.node.flag(name, default) != default
            else self.parent.flag(name, default)
        )


def sheet_files_named(blob: Blob) -> list[str]:
    if b"(sheet" not in blob.data:
        return []
    return [SheetSymbol(sheet).file for sheet in blob.document.children("sheet")]


def resolve_sheet_file(folder: Path, parent_file: str, written: str) -> str:
    """A child's path from the project folder, given how its parent names it."""
    name = written.replace("\\", "/").replace("${KIPRJMOD}", str(folder)).replace("$(KIPRJMOD)", str(folder))
    if Path(name).is_absolute() and Path(name).drive == folder.drive:
        return Path(os.path.relpath(name, folder)).as_posix()
    return posixpath.normpath(posixpath.join(posixpath.dirname(parent_file), name))
