"""What lasts as long as the server: its settings, gate, workspace, KiCad and histories."""

import threading
from collections import OrderedDict
from functools import cached_property
from typing import TYPE_CHECKING

from kiwright.kicad.cache import ResultCache
from kiwright.model.project import Project
from kiwright.runtime.audit import RecentCalls
from kiwright.runtime.database import Database
from kiwright.runtime.policy import Policy
from kiwright.runtime.present import Present
from kiwright.runtime.profiles import load_profile
from kiwright.runtime.settings import Settings
from kiwright.runtime.workspace import Workspace

if TYPE_CHECKING:
    from pathlib import Path

    from kiwright.design.parts.catalogue import Catalogues
    from kiwright.kicad.app import KiCad
    from kiwright.runtime.context import Caller
    from kiwright.runtime.history import History
    from kiwright.runtime.tasks import Tasks

_OPEN_HISTORIES = 32


class Host:
    def __init__(self, settings: Settings, policy: Policy | None = None) -> None:
        self.settings = settings
        self.policy = policy or Policy(load_profile(settings.profile), settings.mode, settings.list_all)
        self.workspace = Workspace(settings)
        self.calls = RecentCalls(settings.principal)
        Database.across_machines |= bool(settings.tasks) and not settings.tasks.startswith("memory:")
        self._histories: OrderedDict[Project, History] = OrderedDict()
        self._lock = threading.Lock()

    @cached_property
    def cache(self) -> ResultCache:
        return ResultCache(self.settings.private_dir / "cache")

    @cached_property
    def kicad(self) -> "KiCad":
        from kiwright.kicad.app import KiCad
        from kiwright.kicad.fence import Fence
        from kiwright.kicad.turns import Turns

        settings = self.settings
        own, shared = (settings.workspace, *settings.more_folders), settings.shared_root
        return KiCad(
            self.cache,
            settings.kicad_cli,
            settings.kicad_data_dir,
            settings.kicad_timeout,
            turns=Turns(settings.kicad_runs, settings.run_locks),
            fence=Fence(tuple(filter(None, own)), (shared, settings.state_dir)) if shared else None,
        )

    @cached_property
    def tasks(self) -> "Tasks":
        from kiwright.runtime.tasks import Tasks

        return Tasks(self.settings.private_dir, self.workspace.root)

    @property
    def catalogue_folders(self) -> "list[Path]":
        """The caller's own and, on a shared server, the operator's."""
        return [
            folder / "parts" for folder in dict.fromkeys([self.settings.private_dir, self.settings.state_dir])
        ]

    def catalogues(self) -> "Catalogues":
        """The parts catalogues, for a `with` block."""
        from kiwright.design.parts.catalogue import Catalogues

        return Catalogues(self.catalogue_folders)

    def present(self, project: Project, caller: "Caller") -> Present:
        """Read afresh. The caller's reply says where the last one read came from."""
        caller.opened[project] = Present(project, self.settings.api_socket)
        return caller.opened[project]

    def history(self, project: Project) -> "History":
        from kiwright.runtime.history import History

        with self._lock:
            history = self._histories.pop(project, None) or History(self.settings.state_dir, project)
            self._histories[project] = history
            if len(self._histories) > _OPEN_HISTORIES:
                self._histories.popitem(last=False)
        return history
