"""Exports that read files to which the design only links: 3D models and SPICE models."""

import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from kiwright.base.errors import NotPermitted
from kiwright.base.text import natural_key
from kiwright.kicad.app import KiCad
from kiwright.kicad.fence import is_plain, out_of_reach
from kiwright.kicad.jobs import Job
from kiwright.kicad.tables import Libraries
from kiwright.model.blobs import Blob
from kiwright.model.draft import Draft
from kiwright.model.project import Design

_SOLIDS = (".step", ".stp", ".STEP", ".STP", ".stpz", ".iges", ".igs")


def with_models(kicad: KiCad, design: Design, made: Job, solid: bool, dnp: bool) -> tuple[Job, list[str]]:
    """The job with the project's own 3D models, and the parts for which KiCad will find none.

    `solid` formats cannot use a VRML model, and take the STEP model of the same name.
    """
    libraries, reads, missing = Libraries(kicad, design), dict[str, Blob](), set[str]()
    draft = Draft(design.frozen(), seed="models")
    if kicad.fence:
        missing |= _drop_out_of_reach(libraries, draft)

    @cache
    def look_for(written: str) -> tuple[bool, str]:
        """Whether KiCad will find this model, and under which name."""
        path = design.project.folder / libraries.expand(written).replace("\\", "/")
        is_swapped = solid and path.suffix.lower() in (".wrl", ".wrz")
        found = [one for one in (map(path.with_suffix, _SOLIDS) if is_swapped else [path]) if one.is_file()]
        own = _inside(design, [path, *found]) if _moves_with_project(libraries, written) else None
        reads.update(own or {})
        if not found or own == {}:
            return False, written
        # KiCad only looks for the STEP model beside a VRML model that exists.
        return True, written if path.is_file() else written.removesuffix(path.suffix) + found[0].suffix

    for footprint in draft.board.footprints:
        if "dnp" in footprint.attributes and not dnp:
            continue
        for model in footprint.node.children("model"):
            if model.flag("hide") or model.atom().startswith("kicad-embed://"):
                continue
            is_found, name = look_for(model.atom())
            if not is_found:
                missing.add(footprint.ref)
            elif name != model.atom():
                model.set_atom(0, name)
    reads |= {name: blob for name, blob in draft.frozen().unsaved.items() if blob}
    return replace(made, reads=reads, repeatable=False), sorted(missing, key=natural_key)


def with_spice_models(kicad: KiCad, design: Design, made: Job) -> Job:
    libraries = Libraries(kicad, design)
    named = {
        part.fields.get("Sim.Library") or part.fields.get("Spice_Lib_File") for part in design.schematic.parts
    }
    paths = [design.project.folder / libraries.expand(name).replace("\\", "/") for name in named if name]
    if barred := [path for path in paths if kicad.fence and not _is_within_reach(libraries, path)]:
        raise out_of_reach(f"The SPICE model {barred[0].name}")
    return replace(made, reads=_inside(design, paths), repeatable=False)


def _drop_out_of_reach(libraries: Libraries, draft: Draft) -> set[str]:
    """Leaves only models whose files are known: KiCad would look for the others in further folders."""
    lacking = set()
    for footprint in draft.board.footprints:
        for model in footprint.node.children("model"):
            if re.fullmatch(r"kicad-embed://[^/\\]+", model.atom()):
                continue
            path = draft.project.folder / libraries.expand(model.atom()).replace("\\", "/")
            alike = [path, *map(path.with_suffix, _SOLIDS)] if _is_within_reach(libraries, path) else []
            found = [one for one in alike if os.path.isfile(one)]  # noqa: PTH113
            if found and all(map(libraries.may_read, found)):
                model.set_atom(0, Path(os.path.normpath(path)).as_posix())
            else:
                footprint.node.remove(model)
                lacking |= set() if model.flag("hide") else {footprint.ref}
    return lacking


def _is_within_reach(libraries: Libraries, path: Path) -> bool:
    return bool(path.name) and is_plain(str(path)) and libraries.may_read(path)


def _moves_with_project(libraries: Libraries, written: str) -> bool:
    return "KIPRJMOD" in written or not Path(libraries.expand(written)).is_absolute()


def _inside(design: Design, paths: list[Path]) -> dict[str, Blob]:
    """Those of the files that lie in the workspace."""
    found = {}
    for path in paths:
        try:
            name = design.project.file_at(Path(os.path.normpath(path)))
            if blob := design.project.read(name):
                found[name] = blob
        except (NotPermitted, ValueError):
            continue
    return found
