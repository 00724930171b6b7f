"""Library tables: the project's, then the user's global ones, with nested tables and path variables."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from kiwright.base.errors import InvalidFile
from kiwright.kicad.app import KiCad
from kiwright.kicad.fence import is_plain
from kiwright.model.blobs import FILES, Blob
from kiwright.model.project import Design

Kind = Literal["sym", "fp"]
NOUNS = {"sym": "symbol", "fp": "footprint"}
_VARIABLE = re.compile(r"\$\{([^}]*)\}|\$\(([^)]*)\)")
_VERSIONED = re.compile(r"^KICAD\d+_")


class Library(NamedTuple):
    name: str
    # KiCad's plug-in type: "KiCad", "Legacy", "Database" and so on.
    type: str
    # With its variables expanded.
    uri: str
    scope: Literal["project", "global"]
    options: str = ""
    description: str = ""
    disabled: bool = False

    @property
    def path(self) -> Path:
        return Path(self.uri)

    @property
    def is_native(self) -> bool:
        return self.type.lower() == "kicad"

    @property
    def is_remote(self) -> bool:
        return self.type.lower() in ("http", "database")


@dataclass
class Libraries:
    """The libraries that a design can use, or the global ones alone when there is no design."""

    kicad: KiCad
    design: Design | None
    # Of the tables read so far.
    broken: dict[str, str] = field(default_factory=dict)

    @cached_property
    def variables(self) -> Mapping[str, str]:
        variables = self.kicad.path_variables()
        if self.design:
            own = self.design.setting("text_variables", default={})
            variables = {**own, **variables, "KIPRJMOD": str(self.design.project.folder)}
        return variables

    @cached_property
    def stock_folders(self) -> dict[Kind, str | None]:
        """As the paths of their libraries begin."""
        folders: dict[Kind, str] = {"sym": "SYMBOL", "fp": "FOOTPRINT"}
        named = {kind: self.variables.get(f"KICAD{self.kicad.major}_{n}_DIR") for kind, n in folders.items()}
        return {kind: folder and os.path.normpath(folder) + os.sep for kind, folder in named.items()}

    def expand(self, text: str) -> str:
        """Like KiCad, takes this version's variable where an older version's is not set."""

        def value(match: re.Match[str]) -> str:
            name = match[1] or match[2] or ""
            current = _VERSIONED.sub(f"KICAD{self.kicad.major}_", name)
            return str(self.variables.get(name) or self.variables.get(current) or match[0])

        # A variable's value may use another.
        for _ in range(4):
            text = _VARIABLE.sub(value, text) if "$" in text else text
        return text

    @cached_property
    def symbols(self) -> dict[str, Library]:
        return self._by_name("sym")

    @cached_property
    def footprints(self) -> dict[str, Library]:
        return self._by_name("fp")

    def table(self, kind: Kind) -> dict[str, Library]:
        return self.symbols if kind == "sym" else self.footprints

    def _by_name(self, kind: Kind) -> dict[str, Library]:
        by_name: dict[str, Library] = {}
        for library in self.entries(kind):
            if library.name not in by_name or by_name[library.name].disabled:
                by_name[library.name] = library
        return by_name

    def entries(self, kind: Kind) -> Iterator[Library]:
        """Every row, in order of precedence."""
        name = f"{kind}-lib-table"
        if self.design:
            yield from self._rows(self.design.blob(name), self.design.project.folder, "project", set())
        table = self.global_table(kind)
        if table:
            yield from self._rows(FILES.read(table), table.parent, "global", {table})

    def broken_tables(self, kind: Kind) -> dict[str, str]:
        """What is wrong with each table that could not be read, by its path; and each row out of reach."""
        fresh = Libraries(self.kicad, self.design)
        fresh.table(kind)
        return fresh.broken

    def global_table(self, kind: Kind) -> Path | None:
        """The user's own or, until KiCad has made them one, the stock table."""
        folders = (self.kicad.settings_folder, self.kicad.stock_folder("template"))
        tables = (folder / f"{kind}-lib-table" for folder in folders if folder)
        return next((table for table in tables if table.is_file()), None)

    def _rows(
        self, table: Blob | None, folder: Path, scope: Literal["project", "global"], visited: set[Path]
    ) -> Iterator[Library]:
        try:
            rows = table.derive(_read_rows) if table else []
        except InvalidFile as error:
            # The other tables still serve.
            rows, self.broken[str(folder / table.name) if table else ""] = [], error.message
        for name, plugin, uri, options, description, disabled in rows:
            uri = self.expand(uri).replace("\\", "/")
            if not _VARIABLE.match(uri) and not re.match(r"\w+:", uri):
                uri = os.path.normpath(folder / uri)
            library = Library(name, plugin, uri, scope, options, description, disabled)
            if not self._is_within_reach(library):
                self.broken[name] = "It is not in your folders or among this shared server's libraries."
            elif plugin.lower() != "table":
                yield library
            elif not disabled and (nested := Path(uri)) not in visited:
                visited.add(nested)
                if not self.exists(nested):
                    self.broken[uri] = "The nested table does not exist."
                yield from self._rows(self.read(nested), nested.parent, scope, visited)

    def may_read(self, path: Path) -> bool:
        """Whether a design may point there. Only a shared server sets limits."""
        fence = self.kicad.fence
        return not fence or fence.allows(Path(os.path.normpath(path)), *self._of_the_operator)

    @cached_property
    def _of_the_operator(self) -> tuple[set[Path], list[Path]]:
        """Without the design, whose text variables could redirect a row."""
        plain = Libraries(self.kicad, None)
        paths = (row.path for kind in ("sym", "fp") for row in plain.entries(kind))
        folders = (Path(plain.expand(value)) for value in plain.variables.values())
        return {path for path in paths if path.is_absolute()}, [one for one in folders if one.is_absolute()]

    def _is_within_reach(self, library: Library) -> bool:
        if not (self.kicad.fence and self.design) or library.is_remote:
            return True
        if (path := library.path) in self._of_the_operator[0]:
            return True
        if not (path.is_absolute() and is_plain(library.uri) and self.may_read(path)):
            return False
        # KiCad reads the other formats itself, with the files that go with them.
        beside = (
            () if library.is_native else (*path.parent.glob(f"{glob.escape(path.stem)}.*"), *path.rglob("*"))
        )
        return all(map(self.may_read, beside))

    def _leads_out(self, path: Path) -> bool:
        """A link among a principal's own files."""
        return bool(self.kicad.fence and self.kicad.fence.is_own(path) and not self.may_read(path))

    def touched(self) -> Mapping[Path, str]:
        """The design's files that may not be on disk as it has them, and its names for them."""
        design = self.design
        return _paths(design.project.folder, frozenset(design.touched)) if design else {}

    def read(self, path: Path) -> Blob | None:
        """A library's file, as the design being edited has it."""
        file = self.touched().get(path)
        if self.design and file:
            return self.design.blob(file)
        return None if self._leads_out(path) else FILES.read(path)

    def is_folder(self, path: Path) -> bool:
        return path.is_dir() or any(file.parent == path and self.read(file) for file in self.touched())

    def exists(self, path: Path) -> bool:
        return self.is_folder(path) or (bool(self.read(path)) if path in self.touched() else path.is_file())

    def files_in(self, folder: Path, suffix: str) -> dict[str, Path]:
        """A folder's files as the design being edited has them, by name without the suffix."""
        return {name: folder / f"{name}{suffix}" for name in self.names_in(folder, suffix)}

    def names_in(self, folder: Path, suffix: str) -> list[str]:
        names = set(os.listdir(folder)) if folder.is_dir() else set()  # noqa: PTH208
        if self.kicad.fence and self.kicad.fence.is_own(folder):
            names = {name for name in names if not self._leads_out(folder / name)}
        for path, file in self.touched().items():
            if self.design and path.parent == folder:
                (names.add if self.design.exists(file) else names.discard)(path.name)
        return [name.removesuffix(suffix) for name in sorted(names) if name.endswith(suffix)]


@lru_cache(maxsize=2)
def _paths(folder: Path, files: frozenset[str]) -> Mapping[Path, str]:
    return {Path(os.path.normpath(folder / file)): file for file in files}


def _read_rows(table: Blob) -> list[tuple[str, str, str, str, str, bool]]:
    rows = table.document.children("lib") if table.data.strip() else []
    return [
        (
            r.value("name"),
            r.value("type"),
            r.value("uri"),
            r.value("options"),
            r.value("descr"),
            r.flag("disabled"),
        )
        for r in rows
    ]
