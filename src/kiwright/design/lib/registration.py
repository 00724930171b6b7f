"""The project's library tables: what they hold, adding and removing rows, and what is wrong with them."""

import re
from collections.abc import Iterator
from pathlib import Path

from kiwright.base.errors import Conflict, InvalidArgument, KiwrightError, NotFound, NotPermitted, choose
from kiwright.base.files import DEVICE_NAME
from kiwright.base.jsonio import Json
from kiwright.base.text import natural_key
from kiwright.kicad.library_files import find_part, library_files
from kiwright.kicad.tables import NOUNS, Kind, Libraries, Library
from kiwright.model.draft import Draft
from kiwright.model.project import Design
from kiwright.sexpr import Node, node

KINDS: tuple[Kind, Kind] = ("sym", "fp")
# By a library's suffix: what it holds, and KiCad's name for its format.
_FORMATS: dict[str, tuple[Kind, str]] = {
    ".kicad_sym": ("sym", "KiCad"),
    ".kicad_symdir": ("sym", "KiCad"),
    ".lib": ("sym", "Legacy"),
    ".schlib": ("sym", "Altium"),
    ".pretty": ("fp", "KiCad"),
    ".mod": ("fp", "Legacy"),
    ".pcblib": ("fp", "Altium Designer"),
}
_NAME = re.compile(rf'(?!{DEVICE_NAME})[^\x00-\x20<>:"/\\|?*.$][^\x00-\x1f<>:"/\\|?*$]*')


def check_name(what: str, name: str) -> str:
    """A library's or a part's name is also that of a file, on any system."""
    if not _NAME.fullmatch(name) or name != name.strip(" .") or len(name.encode()) > 200:
        raise InvalidArgument(
            f"{name[:80]!r} cannot name a {what}.",
            'Use at most 200 characters, and none of < > : " / \\ | ? * $.',
        )
    return name


def portable_name(text: str) -> str:
    """The nearest name that `check_name` takes."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*$]', "_", text.replace("{slash}", "_"))[:120].strip(" .")
    return name if _NAME.fullmatch(name) else f"_{name}"


def kinds_meant(noun: str | None) -> tuple[Kind, ...]:
    return tuple(kind for kind in KINDS if noun in (None, NOUNS[kind]))


def table_file(kind: Kind) -> str:
    return f"{kind}-lib-table"


def own_rows(draft: Draft, kind: Kind) -> list[Node]:
    blob = draft.blob(table_file(kind))
    return draft.document(table_file(kind)).children("lib") if blob and blob.data.strip() else []


def add_row(draft: Draft, kind: Kind, name: str, uri: str, plugin: str = "KiCad", about: str = "") -> None:
    """A row of that name is pointed at the new place."""
    file, rows = table_file(kind), own_rows(draft, kind)
    if row := next((row for row in rows if row.value("name") == name), None):
        row.set("type", plugin)
        row.set("uri", uri)
        row.remove("disabled")
        if about:
            row.set("descr", about)
        return
    if not ((blob := draft.blob(file)) and blob.data.strip()):
        draft.write(file, node(f"{kind}_lib_table", node("version", 7)).to_bytes() + b"\n")
    texts = {"name": name, "type": plugin, "uri": uri, "options": "", "descr": about}
    draft.document(file).add(node("lib", *(node(head, text) for head, text in texts.items())))


def register(
    libraries: Libraries, draft: Draft, path: str, name: str | None, about: str, replace: bool
) -> Json:
    written = path.strip().replace("\\", "/").rstrip("/")
    expanded = libraries.expand(written)
    if "${" in expanded or "$(" in expanded:
        raise NotFound(f"A variable in {written[:200]} is not set.", "Set it in KiCad's Configure Paths.")
    stock = [folder for folder in libraries.stock_folders.values() if folder]
    place = draft.project.folder / expanded
    if not any(place.resolve().is_relative_to(Path(folder).resolve()) for folder in stock):
        place = draft.project.path(expanded)
        written = f"${{KIPRJMOD}}/{draft.project.file_at(place)}"
    if place.suffix.lower() not in _FORMATS:
        raise InvalidArgument(f"{place.name} is no library.", f"Give one of: {', '.join(_FORMATS)}.")
    if not libraries.exists(place):
        raise NotFound(
            f"There is nothing at {written[:200]}.",
            "Give the path from the project's folder. lib_create_symbol makes a library where it needs one.",
        )
    (kind, plugin), name = _FORMATS[place.suffix.lower()], check_name("library", name or place.stem)
    library, known = Library(name, plugin, str(place), "project"), libraries.table(kind).get(name)
    if known and known.path != place and libraries.exists(known.path) and not replace:
        raise Conflict(
            f"The {NOUNS[kind]} library {name} is already {known.uri}.",
            "Choose another `name`, or pass replace: true to use this one in its place.",
        )
    count = count_parts(libraries, kind, library)
    add_row(draft, kind, name, written, plugin, about)
    return {"library": name, f"{NOUNS[kind]}s": count}


def unregister(libraries: Libraries, draft: Draft, name: str, kinds: tuple[Kind, ...]) -> list[str]:
    """Returns the parts of the design that came from it."""
    rows = [(kind, row) for kind in kinds for row in own_rows(draft, kind)]
    names = {row.value("name") for _, row in rows}
    if name not in names and any(name in libraries.table(kind) for kind in kinds):
        raise NotPermitted(
            f"{name} is not a row of this project's table.", "Remove it in KiCad's preferences."
        )
    name, users = choose("project library", name, names), []
    for kind, row in rows:
        if row.value("name") == name and row.parent:
            row.parent.remove(row)
            users += [
                r for lib_id, refs in uses(draft, kind).items() if lib_id.startswith(f"{name}:") for r in refs
            ]
    return sorted(set(users), key=natural_key)


def count_parts(libraries: Libraries, kind: Kind, library: Library) -> int:
    """Raises for a damaged symbol library."""
    files = library_files(libraries, kind, library).values()
    blobs = (libraries.read(path) for path in files)
    return len(files) if kind == "fp" else sum(len(one.document.children("symbol")) for one in blobs if one)


def uses(design: Design, kind: Kind) -> dict[str, list[str]]:
    """The references that use each library part."""
    pairs = []
    for unit in design.schematic.units if design.has_schematic else ():
        pairs.append((unit.symbol.lib_id if kind == "sym" else unit.fields.get("Footprint", ""), unit.ref))
    if kind == "fp" and design.has_board:
        pairs += [(footprint.lib_id, footprint.ref) for footprint in design.board.footprints]
    used: dict[str, dict[str, None]] = {}
    for lib_id, ref in pairs:
        used.setdefault(lib_id, {})[ref] = None
    return {lib_id: sorted(refs, key=natural_key) for lib_id, refs in sorted(used.items()) if lib_id}


def problems(libraries: Libraries) -> Iterator[Json]:
    """Rows that lead nowhere, then the design's parts that no library has."""
    for kind in KINDS:
        rows = [row for row in libraries.entries(kind) if not row.disabled and not row.is_remote]
        seen = set()
        for row in rows:
            problem = "listed twice" if (row.scope, row.name) in seen else _row_problem(libraries, kind, row)
            seen.add((row.scope, row.name))
            if problem:
                yield {"library": row.name, "kind": NOUNS[kind], "scope": row.scope, "problem": problem}
        for table, problem in libraries.broken_tables(kind).items():
            yield {"table": table, "problem": problem}
    for kind in KINDS:
        lost: dict[str, Json] = {}
        for lib_id, refs in uses(libraries.design, kind).items() if libraries.design else ():
            nickname, colon, _ = lib_id.partition(":")
            try:
                if not (colon and (known := libraries.table(kind).get(nickname)) and known.is_remote):
                    _find_exactly(libraries, kind, lib_id)
            except KiwrightError as error:
                # One row for a whole library that is missing.
                finding = lost.setdefault(error.message, {"problem": error.message, "refs": []})
                finding["refs"] += refs
        for finding in lost.values():
            # Power symbols last.
            refs = sorted(finding["refs"], key=lambda ref: (ref.startswith("#"), natural_key(ref)))
            yield finding | {"refs": refs[:12] + [f"…{len(refs) - 12} more"] * (len(refs) > 12)}


def _find_exactly(libraries: Libraries, kind: Kind, lib_id: str) -> None:
    if (found := find_part(libraries, kind, lib_id).lib_id) != lib_id:
        raise NotFound(f"{lib_id} is spelt {found} in the library.", "Correct it.")


def _row_problem(libraries: Libraries, kind: Kind, row: Library) -> str | None:
    if variable := re.search(r"\$[{(][^})]*[})]", row.uri):
        return f"{variable[0]} is not set"
    if not libraries.exists(row.path):
        return f"nothing at {row.uri}"
    try:
        if row.scope == "project":
            count_parts(libraries, kind, row)
    except KiwrightError as error:
        return error.message
    return None
