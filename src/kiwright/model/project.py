"""One project's files at one moment, for reading."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from kiwright.base.errors import InvalidFile, NotFound
from kiwright.base.files import confine
from kiwright.base.jsonio import Json, fingerprint
from kiwright.base.memo import Memo
from kiwright.model.blobs import FILES, Blob
from kiwright.model.board import Board
from kiwright.model.schematic import Schematic
from kiwright.model.sheets import resolve_sheet_file, sheet_files_named
from kiwright.sexpr import Document

_T = TypeVar("_T")
# The design as saved, as edited, and as KiCad is shown it.
_SCHEMATICS_KEPT = 3


@dataclass(frozen=True)
class Project:
    """Where a project is. Its files go by their POSIX paths from `folder`."""

    id: str
    name: str
    folder: Path
    workspace: Path

    @property
    def settings_file(self) -> str:
        return f"{self.name}.kicad_pro"

    @property
    def board_file(self) -> str:
        return f"{self.name}.kicad_pcb"

    @property
    def schematic_file(self) -> str:
        return f"{self.name}.kicad_sch"

    @property
    def rules_file(self) -> str:
        return f"{self.name}.kicad_dru"

    @property
    def intent_file(self) -> str:
        """What the designer has told kiwright that KiCad has no place for."""
        return f"{self.name}.kiwright.json"

    def path(self, file: str) -> Path:
        return confine(self.folder / file, self.workspace)

    def file_at(self, path: Path) -> str:
        """The name by which the project knows a file."""
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def read(self, file: str) -> Blob | None:
        return FILES.read(self.path(file))


class Design:
    """Each file is read once, so everything derived from a design is of the same content."""

    is_editable = False

    def __init__(self, project: Project, read: Callable[[str], Blob | None] | None = None) -> None:
        self.project = project
        self._read = read or project.read
        self.seen: dict[str, Blob | None] = {}
        self._derived = Memo()

    def blob(self, file: str) -> Blob | None:
        if file not in self.seen:
            self.seen.setdefault(file, self._read(file))
        return self.seen[file]

    def exists(self, file: str) -> bool:
        return self.blob(file) is not None

    def document(self, file: str) -> Document:
        return self._required(file).document

    def derive(self, how: "Callable[[Design], _T]") -> _T:
        """`how(self)`, computed once for as long as the design is unchanged."""
        return self._derived.once(how, lambda: how(self))

    def derive_from_sheets(self, how: "Callable[[Design], _T]") -> _T:
        """As `derive`, for what depends on the sheets alone. It is kept from call to call."""
        return self.schematic.derived.once(how, lambda: how(self))

    def frozen(self) -> "Design":
        """The present content, unaffected by later edits and safe to share between threads."""
        return self

    def with_files(self, files: Mapping[str, Blob | None]) -> "Design":
        changed = dict(files)
        design = Design(self.project, lambda file: changed[file] if file in changed else self.blob(file))
        design.unsaved = {**self.unsaved, **changed}
        return design

    # The files that differ from what is on disk, or may.
    unsaved: Mapping[str, Blob | None] = {}

    @property
    def touched(self) -> set[str]:
        """The names of those files, which a draft can give without writing any of them out."""
        return set(self.unsaved)

    def json(self, file: str) -> Json:
        """A JSON file's content, empty when there is none. Never change it."""
        blob = self.blob(file)
        return blob.json if blob else {}

    def setting(self, *path: str, default: Any = None) -> Any:
        """A value of the project file."""
        value: Any = self.json(self.project.settings_file)
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return default if value is None else value

    @property
    def has_board(self) -> bool:
        return self.exists(self.project.board_file)

    @property
    def has_schematic(self) -> bool:
        return self.exists(self.project.schematic_file)

    @property
    def board(self) -> Board:
        if not self.has_board:
            raise NotFound(f"Project {self.project.id} has no board.", "Use the schematic tools.")
        return Board(self.document(self.project.board_file))

    @property
    def schematic(self) -> Schematic:
        if not self.has_schematic:
            raise NotFound(f"Project {self.project.id} has no schematic.", "Use the board tools.")
        return self.derive(_read_schematic)

    def top_sheets(self) -> dict[str, str]:
        """Files and names of the top-level sheets. KiCad 10 allows several."""
        listed = self.setting("schematic", "top_level_sheets", default=[])
        tops = {str(top.get("filename")): str(top.get("name")) for top in listed if isinstance(top, dict)}
        return tops if len(tops) > 1 else {self.project.schematic_file: ""}

    def sheet_files(self) -> list[str]:
        """Every schematic file that exists and can be reached, even in a damaged hierarchy."""
        files = [file for file in self.top_sheets() if self.exists(file)]
        for file in files:
            try:
                names = self._required(file).derive(sheet_files_named)
            except InvalidFile:
                continue
            children = (resolve_sheet_file(self.project.folder, file, name) for name in names)
            files += [child for child in dict.fromkeys(children) if child not in files and self.exists(child)]
        return files

    def files(self) -> dict[str, Blob]:
        """The files that a revision covers."""
        project = self.project
        names = [project.settings_file, project.board_file, project.rules_file, project.intent_file]
        names += ["sym-lib-table", "fp-lib-table", *self.sheet_files()]
        return {name: blob for name in sorted(names) if (blob := self.blob(name))}

    @property
    def revision(self) -> str:
        return fingerprint({name: blob.digest for name, blob in self.files().items()}, 12)

    def _required(self, file: str) -> Blob:
        blob = self.blob(file)
        if blob is None:
            raise NotFound(
                f"The file {file} is missing.", "Restore it, or correct the name that points to it."
            )
        return blob


def _read_schematic(design: Design) -> Schematic:
    """Designs with the same sheets share one, and so all that has been derived from it."""
    folder, tops = design.project.folder, design.top_sheets()
    root = None if design.is_editable else design.blob(next(iter(tops)))
    kept = root.derive(_schematics_of).setdefault((folder, *tops.items()), []) if root else []
    for known in list(kept):
        if all(design.exists(one.file) and design.document(one.file) is one.document for one in known.sheets):
            return known
    made = Schematic(folder, tops, design.exists, design.document)
    kept[:] = [made, *kept[: _SCHEMATICS_KEPT - 1]]
    return made


def _schematics_of(root: Blob) -> dict[object, list[Schematic]]:
    return {}
