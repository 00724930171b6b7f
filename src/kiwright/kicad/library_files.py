"""Finds a part's text in its library, reading no more than that library."""

import contextlib
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from kiwright.base.errors import InvalidArgument, InvalidFile, NotFound, Unsupported, choose
from kiwright.base.files import write_whole
from kiwright.base.jsonio import fingerprint
from kiwright.kicad.app import KiCad
from kiwright.kicad.tables import NOUNS, Kind, Libraries, Library
from kiwright.model.blobs import Blob
from kiwright.sexpr import Node

SEARCH_TOOLS = {"sym": "lib_search_symbols", "fp": "lib_search_footprints"}
SUFFIXES = {"sym": ".kicad_sym", "fp": ".kicad_mod"}


class Stored(NamedTuple):
    """A part as its library has it. The list is frozen."""

    library: Library
    name: str
    node: Node
    file: Blob
    path: Path

    @property
    def lib_id(self) -> str:
        return f"{self.library.name}:{self.name}"


def find_library(libraries: Libraries, kind: Kind, name: str) -> Library:
    table = libraries.table(kind)
    hint = f"Use {SEARCH_TOOLS[kind]}, or lib_register_library."
    if name not in table and libraries.broken and (broken := libraries.broken_tables(kind)):
        hint += " A table could not be read: " + " ".join(f"{path}: {why}" for path, why in broken.items())
    library = table[choose(f"{NOUNS[kind]} library", name, table, hint)]
    if library.disabled:
        raise NotFound(f"The library {library.name} is switched off.", "Enable it in KiCad's library table.")
    if library.is_remote:
        raise Unsupported(
            f"{library.name} is a {library.type} library, which only KiCad's editors read.",
            "Name the part in the file library that it points to.",
        )
    if not libraries.exists(library.path):
        raise NotFound(
            f"The library {library.name} should be at {library.uri}, which does not exist.",
            "lib_check_libraries lists such entries; lib_register_library points one at the right place.",
        )
    return library


def split_id(kind: Kind, lib_id: str) -> tuple[str, str]:
    library, _, name = lib_id.partition(":")
    if not name or not library:
        raise InvalidArgument(
            f"{lib_id[:120]!r} names no library: write Library:Name.",
            f"Find it with {SEARCH_TOOLS[kind]}.",
        )
    return library, name


def find_part(libraries: Libraries, kind: Kind, lib_id: str) -> Stored:
    nickname, name = split_id(kind, lib_id)
    return part_in(libraries, kind, find_library(libraries, kind, nickname), name)


def part_in(libraries: Libraries, kind: Kind, library: Library, name: str) -> Stored:
    what, hint = f"{NOUNS[kind]} in {library.name} named", f"Try {SEARCH_TOOLS[kind]}."
    if kind == "fp":
        folder = _native_path(libraries, kind, library)
        name = choose(what, name, libraries.names_in(folder, SUFFIXES[kind]), hint)
        blob = libraries.read(file := folder / f"{name}{SUFFIXES[kind]}")
        if blob is None:
            raise NotFound(f"{file.name} cannot be read.", "Restore the file.")
        return Stored(library, name, blob.document, blob, file)
    files = library_files(libraries, kind, library)
    # In a library that is a folder, a symbol's file is usually named after it.
    holders: dict[str, tuple[Blob, Path]] = {}
    for path in sorted(files.values(), key=lambda path: path.stem != name):
        if blob := libraries.read(path):
            holders |= dict.fromkeys(blob.derive(symbols_by_name), (blob, path))
            if name in holders:
                break
    escaped = name.replace("/", "{slash}")
    name = choose(what, escaped if escaped in holders else name, holders, hint)
    return Stored(library, name, holders[name][0].derive(symbols_by_name)[name], *holders[name])


def library_files(libraries: Libraries, kind: Kind, library: Library) -> dict[str, Path]:
    """By the names of the files without their suffix. Other formats are converted by KiCad, once."""
    path = _native_path(libraries, kind, library)
    if kind == "sym" and not libraries.is_folder(path):
        return {path.stem: path}
    return libraries.files_in(path, SUFFIXES[kind])


def _native_path(libraries: Libraries, kind: Kind, library: Library) -> Path:
    return library.path if library.is_native else _converted(libraries.kicad, kind, library.path)


def symbols_by_name(library: Blob) -> dict[str, Node]:
    return {symbol.atom(): symbol for symbol in library.document.children("symbol")}


def signature(path: Path | str, shallow: bool = False) -> list[tuple[int, int]]:
    """Changes when a file does, or any file of a folder; if `shallow`, only when its list of files does."""
    with contextlib.suppress(OSError):
        inside = sorted(Path(path).iterdir()) if not shallow and Path(path).is_dir() else []
        return [(status.st_mtime_ns, status.st_size) for status in map(os.stat, [path, *inside])]
    return []


def convert_library(kicad: KiCad, kind: Kind, source: Path, scratch: Path) -> Path:
    """Has KiCad rewrite a library that lies in a scratch folder: KiCad 5's, Eagle's, Altium's and others."""
    made = source.with_name(f"{source.name}-new{'.kicad_sym' if kind == 'sym' else '.pretty'}")
    finished = kicad.run("kicad-cli", [kind, "upgrade", "--force", "-o", made, source], scratch)
    if finished.code or not made.exists():
        raise InvalidFile(
            f"KiCad cannot read {source.name} as a {NOUNS[kind]} library: {finished.output.strip()[-200:]}",
            "Open it in KiCad's library editor and save it in KiCad's format.",
        )
    return made


def _converted(kicad: KiCad, kind: Kind, source: Path) -> Path:
    # KiCad 5 keeps the descriptions in a second file.
    sources = [source, *filter(Path.is_file, [source.with_suffix(".dcm")])]
    key = fingerprint([kicad.version, kind, str(source), *map(signature, sources)])
    kept = kicad.cache.folder.with_name("libraries") / key
    if not (kept / "complete").exists():
        with kicad.scratch_folder() as scratch:
            for path in sources:
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, scratch / path.name)
            made = convert_library(kicad, kind, scratch / source.name, scratch)
            for path in made.iterdir() if made.is_dir() else [made]:
                write_whole(kept / path.name, path.read_bytes())
            write_whole(kept / "complete", b"")
    return kept
