"""A throwaway copy of a design. KiCad only ever runs on one, since it leaves files behind."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kiwright.base.errors import CheckFailedToRun, NotPermitted
from kiwright.base.jsonio import fingerprint
from kiwright.kicad.app import KiCad
from kiwright.kicad.links import check_links
from kiwright.kicad.tables import Libraries
from kiwright.kicad.used_libraries import UsedLibraries
from kiwright.model.blobs import Blob
from kiwright.model.dialect import release, stamp
from kiwright.model.project import Design
from kiwright.model.sheets import SheetSymbol, resolve_sheet_file
from kiwright.sexpr import Document

# Raise this when a change here or in a parser would make cached results wrong.
_CACHE_FORMAT = 2


@dataclass(frozen=True)
class Scratch:
    kicad: KiCad
    root: Path
    # The copy of the project's folder.
    folder: Path
    name: str

    @property
    def board(self) -> Path:
        return self.folder / f"{self.name}.kicad_pcb"

    @property
    def schematic(self) -> Path:
        return self.folder / f"{self.name}.kicad_sch"

    def cli(self, *arguments: str | Path, makes: Path | None = None) -> str:
        """Run kicad-cli and return what it printed. A run that fails, or does not make its file, raises."""
        finished = self.kicad.run("kicad-cli", arguments, self.root)
        if finished.code or (makes and not makes.exists()):
            printed = " ".join(finished.output.replace(f"{self.folder}{os.sep}", "").split())[-400:]
            job = " ".join(word for word in arguments[:3] if isinstance(word, str) and word[0] != "-")
            raise CheckFailedToRun(
                f"kicad-cli {job} gave no result (exit code {finished.code}): {printed}",
                "Open the design in KiCad to see what it rejects, or run `kiwright doctor`.",
            )
        return finished.output


class Inputs:
    """Everything that one run of KiCad reads."""

    def __init__(self, kicad: KiCad, design: Design, *, schematic: bool = False, board: bool = False) -> None:
        self.kicad = kicad
        self.design = design = design.frozen()
        project = design.project
        self.libraries = UsedLibraries(Libraries(kicad, None))
        # KiCad would silently use default rules in place of a damaged project file.
        design.json(project.settings_file)
        names = [project.settings_file]
        if schematic:
            names += [sheet.file for sheet in design.schematic.sheets]
            names.append(self._drawing_sheet("schematic"))
        if board:
            names += [design.board.node.name, project.rules_file]
            names.append(self._drawing_sheet("pcbnew"))
        self.files = {name: blob for name in names if name and (blob := design.blob(name))}
        if kicad.fence:
            check_links(Libraries(kicad, design), design, self.files)
        for name, blob in self.files.items():
            if name.endswith((".kicad_sch", ".kicad_pcb")) and release(blob.document) > kicad.major:
                raise CheckFailedToRun(
                    f"{name} has format {stamp(blob.document)}, too new for KiCad {kicad.version}.",
                    "Install a newer KiCad, or point KICAD_MCP_KICAD_CLI at one.",
                )

    def _drawing_sheet(self, editor: str) -> str:
        written = self.design.setting(editor, "page_layout_descr_file", default="")
        name = resolve_sheet_file(self.design.project.folder, "", str(written)) if written else ""
        try:
            self.design.project.path(name)
        except NotPermitted:
            return ""
        return name

    def use_libraries(self, symbols: set[str], footprints: set[str]) -> None:
        self.libraries = UsedLibraries(Libraries(self.kicad, self.design), symbols, footprints)

    def key(self, job: str, *options: object) -> str:
        """The name of this job's result in the cache."""
        digests = {name: blob.digest for name, blob in self.files.items()}
        inputs = [_CACHE_FORMAT, self.kicad.version, str(self.design.project.folder), digests]
        return f"{job}-{fingerprint([*inputs, self.libraries.key, options], 12)}"

    @contextmanager
    def scratch(self, instead: Mapping[str, bytes] | None = None) -> Iterator[Scratch]:
        """Lay the files out, with `instead` in place of some."""
        project = self.design.project
        contents = {project.settings_file: b"{}"} | {name: blob.data for name, blob in self.files.items()}
        contents |= instead or {}
        with self.kicad.scratch_folder() as root:
            # Deep enough for sheets above the project's folder.
            climb = max(name.split("/").count("..") for name in contents)
            folder = root.joinpath(
                "design", *project.folder.parts[-1 - climb :][-len(project.folder.parts) + 1 :]
            )
            folder.mkdir(parents=True)
            for name, data in contents.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                if name.endswith(".kicad_sch") and _FIXED_PATH.search(data):
                    data = _with_relative_sheets(project.folder, name, data)
                (folder / name).write_bytes(data.removeprefix(BOM_UTF8))
            self.libraries.write(self.kicad.prepare_settings(root), root / "libraries")
            yield Scratch(self.kicad, root, folder, project.name)


_FIXED_PATH = re.compile(rb'file" "(?:/|[A-Za-z]:)')


def _with_relative_sheets(folder: Path, file: str, data: bytes) -> bytes:
    """An absolute sheet path would lead KiCad out of the copy, to the original."""
    document = Document(Blob(data, file).document.source)
    for sheet in map(SheetSymbol, document.children("sheet")):
        if sheet.file_field:
            child = folder / resolve_sheet_file(folder, file, sheet.file)
            sheet.file_field.set_atom(1, Path(os.path.relpath(child, (folder / file).parent)).as_posix())
    return document.to_bytes()
