"""The allowlist of projects. Tools name a project by its id, never by a path."""

import os
import re
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from kiwright.base.errors import (
    InvalidArgument,
    InvalidSettings,
    KiwrightError,
    LimitExceeded,
    NotFound,
    NotPermitted,
    choose,
)
from kiwright.base.files import DEVICE_NAME, confine
from kiwright.base.text import natural_key
from kiwright.model.blobs import CLOCK_GRAIN_NS
from kiwright.model.project import Design, Project
from kiwright.runtime.settings import Settings

# Exports go into this folder of a project.
OUTPUT_FOLDER = "kiwright-out"
MAX_FOLDERS = 50_000
MAX_DEPTH = 12
_SUFFIXES = (".kicad_pro", ".kicad_pcb", ".kicad_sch")
_SKIPPED = re.compile(
    rf"\..*|.*(-backups|\.pretty|\.3dshapes|\.kicad_\w+)|node_modules|__pycache__|{OUTPUT_FOLDER}"
)
_STAGED = ".kiwright"
_STAGED_FILE = re.compile(r"\.(.+)\.kicad_(pro|pcb|sch)\.\w+\.kiwright")
_PATH_LIKE = re.compile(r"[/\\]|^\.\.?$|^[A-Za-z]:|^~")
_PORTABLE_NAME = re.compile(rf"(?!{DEVICE_NAME})\w([\w .+()-]{{0,78}}[\w+)])?")


class _Listing(NamedTuple):
    # None while the folder is too young for its time to be trusted.
    modified: int | None
    folders: list[Path]
    # The stems of the files with each suffix.
    stems: dict[str, set[str]]


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._listings: dict[Path, _Listing] = {}
        self._known: dict[str, Project] = {}

    @property
    def root(self) -> Path:
        if self._settings.workspace is None:
            raise InvalidSettings(
                "No workspace is set, and the server was started in / or the home folder.",
                "Set KICAD_MCP_WORKSPACE_ROOT to the folder that holds your KiCad projects.",
            )
        return self._settings.workspace

    def _root_of(self, folder: Path) -> Path:
        """What a project in this folder is confined to."""
        return next(root for root in (self.root, *self._settings.more_folders) if folder.is_relative_to(root))

    def _project(self, project_id: str, name: str, folder: Path) -> Project:
        return Project(project_id, name, folder, self._root_of(folder))

    def projects(self) -> dict[str, Project]:
        """By id: a project's name or, where names repeat, name@folder."""
        found = dict.fromkeys(self._find())
        uses = Counter(name.casefold() for _, name in found)
        projects = {}
        for folder, name in found:
            unique = uses[name.casefold()] == 1
            project = self._project(name if unique else self._long_id(folder, name), name, folder)
            projects[project.id] = project
        self._known = dict(sorted(projects.items(), key=lambda entry: natural_key(entry[0])))
        return self._known

    def half_made(self) -> list[Project]:
        """Those with files that a commit staged and left: one killed while being created has no others."""
        self.projects()
        staged = (
            (folder, listing.stems.get(_STAGED, ())) for folder, listing in list(self._listings.items())
        )
        return [self._project(name, name, folder) for folder, names in staged for name in names]

    def open(self, project_id: str | None) -> Project:
        if project_id and _PATH_LIKE.search(project_id.strip()):
            raise NotPermitted("`project` takes an id, never a path.", "Use an id from project_list.")
        project = self._known.get(project_id or "")
        if project is None or not any((project.folder / (project.name + end)).exists() for end in _SUFFIXES):
            project = self._choose(project_id)
        return self._checked(project)

    def holds_one(self) -> bool:
        return self._settings.workspace is not None and len(self.projects()) == 1

    def new_project(self, name: str, replaced: Project | None = None) -> Project:
        """Where a project of this name would be: in a folder of its own, or that of the one it replaces."""
        if self._settings.project_dir and not replaced:
            raise NotPermitted(
                "The server is narrowed to one project.", "Unset KICAD_MCP_PROJECT_DIR to add others."
            )
        if not _PORTABLE_NAME.fullmatch(name) or _SKIPPED.fullmatch(name):
            raise InvalidArgument(
                f"{name[:80]!r} cannot name a project.",
                "Use letters, digits, spaces, - and _; it is not a path.",
            )
        folder = replaced.folder if replaced else confine(self.root / name, self.root)
        alike = (one for one in self.projects().values() if one.name.casefold() == name.casefold())
        project_id = self._long_id(folder, name) if any(one.folder != folder for one in alike) else name
        return self._checked(self._project(project_id, name, folder))

    def _checked(self, project: Project) -> Project:
        if self._settings.state_dir.is_relative_to(project.folder):
            raise InvalidSettings(
                f"The state folder lies inside project {project.id}.",
                "Set KICAD_MCP_STATE_DIR to another place.",
            )
        return project

    def _long_id(self, folder: Path, name: str) -> str:
        return f"{name}@{'+'.join(folder.relative_to(self._settings.shared_root or self.root).parts)}"

    def _choose(self, project_id: str | None) -> Project:
        projects = self.projects()
        if not projects:
            raise NotFound(
                "The workspace holds no KiCad project.",
                "Create one with project_create, or set KICAD_MCP_WORKSPACE_ROOT to a folder that has one.",
            )
        if project_id:
            # The long id stays valid when its twin goes away.
            by_long_id = {self._long_id(one.folder, one.name): one for one in projects.values()}
            hint = "project_list gives the ids."
            return by_long_id.get(project_id) or projects[choose("project", project_id, projects, hint)]
        if len(projects) > 1:
            ids = ", ".join(list(projects)[:12]) + (", ... (see project_list)" if len(projects) > 12 else "")
            raise InvalidArgument(f"The workspace holds {len(projects)} projects.", f"Pass `project`: {ids}.")
        return next(iter(projects.values()))

    def _find(self) -> list[tuple[Path, str]]:
        found: list[tuple[Path, str]] = []
        loose: list[tuple[Path, str]] = []
        folders = [(root, 0) for root in (self.root, *self._settings.more_folders)]
        for folder, depth in folders:
            if len(folders) > MAX_FOLDERS:
                raise LimitExceeded(
                    f"The workspace has over {MAX_FOLDERS:,} folders.", "Choose a narrower one."
                )
            listing = self._list(folder)
            settings, boards, sheets = (listing.stems.get(suffix, set()) for suffix in _SUFFIXES)
            found += [(folder, name) for name in settings | boards]
            loose += [] if settings else [(folder, name) for name in sheets - boards]
            if depth < MAX_DEPTH and not self._settings.project_dir:
                folders += [(child, depth + 1) for child in listing.folders]
        return found + self._top_sheets(loose, found)

    def _top_sheets(
        self, loose: list[tuple[Path, str]], found: list[tuple[Path, str]]
    ) -> list[tuple[Path, str]]:
        """Of schematics with no project file, those that are not a sheet of another."""
        nearby = {parent for folder, _ in loose for parent in (folder, *folder.parents)}
        beside = {folder.parent for folder, _ in loose}
        used: set[str] = set()
        for folder, name in [*loose, *(one for one in found if one[0] in nearby or one[0].parent in beside)]:
            try:
                children = Design(self._project(name, name, folder)).sheet_files()[1:]
            except (KiwrightError, OSError):
                continue
            used.update(os.path.normpath(folder / child) for child in children)
        return [(folder, name) for folder, name in loose if str(folder / f"{name}.kicad_sch") not in used]

    def _list(self, folder: Path) -> _Listing:
        try:
            now, modified = time.time_ns(), folder.stat().st_mtime_ns
            if (known := self._listings.get(folder)) and known.modified == modified:
                return known
            entries = list(os.scandir(folder))
        except OSError:
            self._listings.pop(folder, None)
            return _Listing(None, [], {})
        listing = _Listing(modified if now - modified > CLOCK_GRAIN_NS else None, [], {})
        for entry in entries:
            stem, suffix = entry.name[:-10], entry.name[-10:]
            # Links and Windows junctions are never followed.
            if entry.is_dir(follow_symlinks=False):
                if not _SKIPPED.fullmatch(entry.name) and os.path.realpath(entry) == entry.path:
                    listing.folders.append(Path(entry))
            elif suffix in _SUFFIXES and stem and not stem.startswith((".", "_autosave-", "~")):
                listing.stems.setdefault(suffix, set()).add(stem)
            elif entry.name.endswith(_STAGED) and (staged := _STAGED_FILE.fullmatch(entry.name)):
                listing.stems.setdefault(_STAGED, set()).add(staged[1])
        self._listings[folder] = listing
        return listing
