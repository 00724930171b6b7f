"""Each MCP client's configuration, in its own format."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from kiwright.base import jsonc
from kiwright.base.errors import InvalidFile
from kiwright.base.jsonio import Json
from kiwright.base.process import find_program
from kiwright.kicad.discovery import Machine, installation_at
from kiwright.runtime import swap
from kiwright.runtime.host import Host
from kiwright.runtime.profiles import BUILT_IN
from kiwright.runtime.settings import OPTIONS

_NAME = "kiwright"


class ClientFormat(NamedTuple):
    # Its configuration file, given the workspace.
    file: Callable[[Path], Path]
    section: str = "mcpServers"
    extra: Json = {}  # noqa: RUF012


def _desktop_file(workspace: Path) -> Path:
    return platformdirs.user_config_path("Claude", False, roaming=True) / "claude_desktop_config.json"


def _codex_file(workspace: Path) -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"


CLIENTS = {
    "claude-code": ClientFormat(lambda workspace: workspace / ".mcp.json", extra={"type": "stdio"}),
    "claude-desktop": ClientFormat(_desktop_file),
    "cursor": ClientFormat(lambda workspace: workspace / ".cursor" / "mcp.json"),
    "vscode": ClientFormat(
        lambda workspace: workspace / ".vscode" / "mcp.json", "servers", {"type": "stdio"}
    ),
    # Its default of 60 s would cut routing short.
    "codex": ClientFormat(_codex_file, "mcp_servers", {"startup_timeout_sec": 30, "tool_timeout_sec": 900}),
    "gemini-cli": ClientFormat(lambda workspace: workspace / ".gemini" / "settings.json"),
}
ALIASES = {"vs-code": "vscode", "codex-cli": "codex", "gemini": "gemini-cli"}


def server_entry(client: ClientFormat, host: Host, flags: Mapping[str, object]) -> Json:
    """The settings that say what is served, and any other that a flag gave."""
    settings, name = host.settings, host.policy.profile.name
    is_file = name not in BUILT_IN or Path(settings.profile).suffix
    chosen = {
        "profile": Path(settings.profile).expanduser().resolve() if is_file else name,
        "mode": settings.mode,
        "workspace": host.workspace.root,
        "project_dir": settings.project_dir,
        "kicad_cli": settings.kicad_cli and installation_at(Machine(), settings.kicad_cli).location,
        "kicad_data_dir": settings.kicad_data_dir,
        "approvers": settings.approvers,
        "list": "all" if settings.list_all else None,
    }
    for option in sorted(OPTIONS.keys() & flags.keys() - chosen.keys()):
        # A path is made absolute, since the client starts the server in another folder.
        value = getattr(settings, option)
        chosen[option] = value if isinstance(value, Path) else str(flags[option])
    env = {OPTIONS[option].variable: str(value) for option, value in chosen.items() if value}
    command, *arguments = _launcher()
    return client.extra | {"command": command, "args": [*arguments, "serve"], "env": env}


def configured(client: ClientFormat, file: Path, text: str, entry: Json) -> str:
    """The file's text with our entry. Whatever else the user has put in that entry stays."""
    try:
        if file.suffix == ".toml":
            return _with_toml_entry(text, client.section, entry)
        for key, value in entry.items():
            for path, inner in _leaves([client.section, _NAME, key], value)[::-1]:
                text = jsonc.with_value(text, path, inner)
        return text
    except (ValueError, TypeError, AttributeError) as error:
        raise InvalidFile(
            f"{file} cannot be updated: {error}.", "Correct it, or paste the entry in."
        ) from None


def write(client: ClientFormat, file: Path, entry: Json) -> None:
    file = file.resolve()
    try:
        text = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
    except UnicodeDecodeError:
        raise InvalidFile(f"{file} is not UTF-8.", "Save it as UTF-8, or paste the entry in.") from None
    staged = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    swap.stage(staged, file, configured(client, file, text, entry).encode())
    staged.replace(file)


def _leaves(path: list[str], value: Any) -> list[tuple[list[str], Any]]:
    return [([*path, key], one) for key, one in value.items()] if isinstance(value, dict) else [(path, value)]


def _with_toml_entry(text: str, section: str, entry: Json) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    servers = document.setdefault(section, tomlkit.table(is_super_table=True))
    if _NAME not in servers:
        servers[_NAME] = entry
    else:
        ours = servers[_NAME]
        ours.setdefault("env", {}).update(entry["env"])
        ours.update(
            {key: value for key, value in entry.items() if key in ("command", "args") or key not in ours}
        )
    return tomlkit.dumps(document)


def _launcher() -> list[str]:
    """By full path, since a desktop client has no shell's PATH."""
    uvx = find_program("uvx")
    # uvx runs from a cache that it may clear, so the client must start it again in the same way.
    if uvx and any(part.startswith("archive-v") for part in Path(sys.prefix).parts):
        origin = json.loads(metadata.distribution(_NAME).read_text("direct_url.json") or "{}")
        if vcs := origin.get("vcs_info"):
            return [uvx, "--from", f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}", _NAME]
        return [uvx, "--from", origin.get("url", _NAME), _NAME]
    # -P keeps the client's working folder, which may be a project, off the import path.
    return [sys.executable, "-P", "-m", _NAME]
