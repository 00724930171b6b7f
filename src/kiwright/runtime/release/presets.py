"""Finding fab presets: the built-in ones, under the user's files in a kiwright-fabs folder."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

import kiwright
from kiwright.base.errors import InvalidFile, KiwrightError, choose
from kiwright.base.files import confine
from kiwright.base.jsonio import Json
from kiwright.design.bom import field_key
from kiwright.design.release.fab import Fab
from kiwright.model.intent import read_intent
from kiwright.model.project import Design, Project
from kiwright.runtime.yaml_text import faults_of, load_yaml, yaml_files

FOLDER = "kiwright-fabs"
_BUILT_IN = Path(kiwright.__file__).parent / "data" / "fabs"
# A user's table of columns stands for the whole table.
_REPLACED_WHOLE = ("bom", "positions")
_load_built_in = cache(load_yaml)


def preset_files(project: Project) -> dict[str, list[Path]]:
    return _files(project.workspace, project.folder)


def _files(workspace: Path | None, home: Path | None) -> dict[str, list[Path]]:
    """By name: the built-in file, then the workspace's, then that in the project's folder."""
    own = dict.fromkeys(confine(one / FOLDER, workspace) for one in (workspace, home) if one and workspace)
    found: dict[str, list[Path]] = {}
    for folder in (_BUILT_IN, *own):
        for path in yaml_files(folder):
            real = confine(path, workspace) if workspace and folder != _BUILT_IN else path
            found.setdefault(field_key(path.stem), []).append(real)
    return found


def chosen_fab(design: Design) -> str:
    return read_intent(design).fab or "generic"


def load_fab(design: Design, name: str | None) -> Fab:
    """None stands for the fab whose preset was last applied to the project."""
    return _load(name or chosen_fab(design), preset_files(design.project), design.project.file_at)


def load_workspace_fab(workspace: Path | None, name: str) -> Fab:
    """As it is for a project that overrides nothing."""
    return _load(name, _files(workspace, None), lambda path: f"{FOLDER}/{path.name}")


def _load(name: str, files: dict[str, list[Path]], shown: Callable[[Path], str]) -> Fab:
    name = _known(name, files)
    used: list[Path] = []
    merged = _read(name, files, used)
    edited = {
        shown(path): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in used
        if path.parent != _BUILT_IN
    }
    try:
        return Fab.model_validate(merged | {"name": name, "edited_in": edited})
    except ValidationError as error:
        raise InvalidFile(
            f"The preset {name} ({', '.join(edited)}) is not valid: {faults_of(error)}.",
            "Correct it. A new fab starts with `extends: generic`; rules_show_fab_preset shows the form.",
        ) from None


def all_fabs(design: Design) -> list[Fab]:
    """To compare with. A faulty preset is refused only when it is the one in use."""
    found = []
    for name in preset_files(design.project):
        with suppress(KiwrightError):
            found.append(load_fab(design, name))
    return found


def _known(name: str, files: dict[str, list[Path]]) -> str:
    key = {"jlc": "jlcpcb"}.get(field_key(name), field_key(name))
    return key if key in files else choose("fab preset", name, files)


def _read(name: str, files: dict[str, list[Path]], used: list[Path]) -> Json:
    merged: Json = {}
    for path in files[name]:
        loaded = copy(_load_built_in(path)) if path.parent == _BUILT_IN else load_yaml(path)
        if not isinstance(loaded, dict) or path in used:
            problem = "extends itself" if path in used else "holds no settings"
            raise InvalidFile(f"{path.name} {problem}.", "rules_show_fab_preset shows the form.")
        used.append(path)
        base = _known(str(loaded.pop("extends", name)), files)
        merged = _merge(merged if base == name else _read(base, files, used), loaded)
    return merged


def _merge(base: Json, over: dict[Any, Any]) -> Json:
    """Null removes an entry."""
    merged = dict(base)
    for key, value in over.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(base.get(key), dict) and key not in _REPLACED_WHOLE:
            merged[key] = _merge(base[key], value)
        else:
            merged[key] = value
    return merged
