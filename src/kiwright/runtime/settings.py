"""What the operator chose, from flags or the environment. Fixed at start-up."""

import contextlib
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import platformdirs

from kiwright.base.errors import InvalidSettings
from kiwright.runtime.tiers import Mode


class Option(NamedTuple):
    variable: str
    flag: str
    help: str


OPTIONS = {
    "profile": Option(
        "KICAD_MCP_PROFILE", "--profile", "default, review, build, release, expert, or a YAML profile's path"
    ),
    "mode": Option("KICAD_MCP_OPERATING_MODE", "--mode", "readonly, write, manufacturing or experimental"),
    "workspace": Option(
        "KICAD_MCP_WORKSPACE_ROOT", "--workspace", "the only folder in which projects are used"
    ),
    "project_dir": Option("KICAD_MCP_PROJECT_DIR", "--project-dir", "narrow the workspace to one project"),
    "kicad_cli": Option("KICAD_MCP_KICAD_CLI", "--kicad-cli", "the kicad-cli to use"),
    "kicad_data_dir": Option(
        "KICAD_MCP_KICAD_DATA_DIR",
        "--kicad-data-dir",
        "the folder of KiCad's symbols, footprints and template",
    ),
    "kicad_timeout": Option(
        "KICAD_MCP_KICAD_TIMEOUT", "--kicad-timeout", "seconds that one KiCad run may take"
    ),
    "freerouting": Option("KICAD_MCP_FREEROUTING", "--freerouting", "Freerouting's .jar or program"),
    "ngspice": Option("KICAD_MCP_NGSPICE", "--ngspice", "the ngspice program; default: on the PATH"),
    "state_dir": Option("KICAD_MCP_STATE_DIR", "--state-dir", "where journal, evidence and caches are kept"),
    "approvers": Option(
        "KICAD_MCP_APPROVERS", "--approvers", "a file of the SSH keys that alone may approve a release"
    ),
    "list": Option("KICAD_MCP_LIST", "--list", "pinned, or all callable tools, in tools/list"),
    "api_socket": Option("KICAD_MCP_API_SOCKET", "--api-socket", "where a running KiCad listens: ipc://PATH"),
    "kicad_runs": Option("KICAD_MCP_KICAD_RUNS", "--kicad-runs", "how many KiCad runs may go on at once"),
    "principals": Option(
        "KICAD_MCP_PRINCIPALS", "--principals", "over HTTP: the YAML file of who may do what"
    ),
    "rate_limit": Option(
        "KICAD_MCP_RATE_LIMIT", "--rate-limit", "over HTTP: a principal's requests a second"
    ),
    "tasks": Option("KICAD_MCP_TASKS", "--tasks", "the queue of MCP tasks: memory://, or a redis:// URL"),
    "warm_up": Option(
        "KICAD_MCP_WARM_UP", "--warm-up", "on, or off: load placer and router before they are used"
    ),
    "agent_url": Option("KICAD_MCP_AGENT_URL", "--agent-url", "for kicad_agent: a local model's /v1 address"),
    "agent_model": Option("KICAD_MCP_AGENT_MODEL", "--agent-model", "for kicad_agent: that model's name"),
}


@dataclass(frozen=True)
class Settings:
    profile: str
    mode: Mode
    workspace: Path | None
    project_dir: Path | None
    kicad_cli: str | None
    kicad_data_dir: Path | None
    kicad_timeout: float
    freerouting: Path | None
    ngspice: Path | None
    state_dir: Path
    approvers: Path | None
    list_all: bool
    api_socket: str | None
    kicad_runs: int
    principals: Path | None
    rate_limit: float
    tasks: str
    warm_up: bool
    agent_url: str
    agent_model: str
    # On a shared server: whose settings these are, its folders besides `workspace`, and the root of all.
    principal: str = ""
    more_folders: tuple[Path, ...] = ()
    shared_root: Path | None = None
    # Where that server and its workers take turns at KiCad.
    run_locks: Path | None = None

    @property
    def private_dir(self) -> Path:
        """For state that no other principal may reach."""
        return self.state_dir / "principals" / self.principal if self.principal else self.state_dir


def load_settings(
    flags: Mapping[str, object] | None = None, environ: Mapping[str, str] | None = None
) -> Settings:
    """A flag wins over its variable, and an empty value means the default."""
    environ = os.environ if environ is None else environ

    def text(name: str) -> str:
        flag = (flags or {}).get(name)
        return str(environ.get(OPTIONS[name].variable, "") if flag is None else flag).strip()

    def path(name: str, base: Path | None = None) -> Path | None:
        # Windows' "Copy as path" adds the quotes.
        given = text(name).strip('"')
        return ((base or Path()) / Path(given).expanduser()).resolve() if given else None

    def folder(name: str, base: Path | None = None) -> Path | None:
        found = path(name, base)
        if found and not found.is_dir():
            raise InvalidSettings(
                f"{OPTIONS[name].variable} is {found}, which is not a folder.", "Correct it."
            )
        return found

    def number(name: str, default: float) -> float:
        with contextlib.suppress(ValueError):
            if math.isfinite(value := float(text(name) or default)) and value > 0:
                return value
        raise InvalidSettings(
            f"{OPTIONS[name].variable} is {text(name)!r}.", f"Give a number, such as {default}."
        )

    workspace = folder("workspace")
    project_dir = folder("project_dir", workspace)
    if workspace and project_dir and not project_dir.is_relative_to(workspace):
        raise InvalidSettings(
            "KICAD_MCP_PROJECT_DIR lies outside KICAD_MCP_WORKSPACE_ROOT.", "Correct either."
        )
    return Settings(
        profile=text("profile") or "default",
        mode=Mode(pick("operating mode", text("mode") or "readonly", Mode)),
        workspace=project_dir or workspace or _working_directory(),
        project_dir=project_dir,
        kicad_cli=os.path.expanduser(text("kicad_cli").strip('"')) or None,  # noqa: PTH111
        kicad_data_dir=folder("kicad_data_dir"),
        kicad_timeout=number("kicad_timeout", 600),
        api_socket=text("api_socket") or environ.get("KICAD_API_SOCKET") or None,
        kicad_runs=math.ceil(number("kicad_runs", max(2, os.cpu_count() or 2))),
        freerouting=path("freerouting"),
        ngspice=path("ngspice"),
        principals=path("principals"),
        rate_limit=number("rate_limit", 200),
        tasks=text("tasks"),
        warm_up=pick("KICAD_MCP_WARM_UP value", text("warm_up") or "on", ["on", "off"]) == "on",
        agent_url=text("agent_url"),
        agent_model=text("agent_model"),
        state_dir=path("state_dir") or platformdirs.user_state_path("kiwright", appauthor=False).resolve(),
        approvers=path("approvers"),
        list_all=pick("KICAD_MCP_LIST value", text("list") or "pinned", ["pinned", "all"]) == "all",
    )


def pick(what: str, given: str, choices: Iterable[str]) -> str:
    """The choice meant, whatever its letter case and the spaces around it."""
    name, valid = given.strip().lower(), [str(choice) for choice in choices]
    if name not in valid:
        raise InvalidSettings(f"Unknown {what} {given!r}.", f"Choose from: {', '.join(valid)}.")
    return name


def _working_directory() -> Path | None:
    """Clients often start a server in / or the home folder, which nobody means as a workspace."""
    here = Path.cwd().resolve()
    return None if here in (Path(here.anchor), Path.home().resolve()) else here
