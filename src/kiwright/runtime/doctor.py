"""Checks of the set-up, each with the fix for what it finds."""

import os
import tempfile
from collections.abc import Callable

from kiwright.base.errors import KiwrightError, NotFound
from kiwright.base.jsonio import Json
from kiwright.kicad.scripting import run_script
from kiwright.kicad.tables import Libraries
from kiwright.model.blobs import FILES
from kiwright.runtime.host import Host


def examine(host: Host) -> list[Json]:
    results = []
    for name, check, if_failing in CHECKS:
        try:
            results.append({"check": name, "status": "ok", "detail": check(host)})
        except KiwrightError as error:
            results.append(
                {"check": name, "status": if_failing, "detail": error.message, "fix": error.remedy}
            )
        except OSError as error:
            results.append(
                {"check": name, "status": if_failing, "detail": str(error), "fix": "Correct the path."}
            )
    return results


def _settings(host: Host) -> str:
    policy = host.policy
    return f"Profile {policy.profile.name}, mode {policy.mode}: {len(policy.callable)} tools."


def _workspace(host: Host) -> str:
    return f"{host.workspace.root} holds {len(host.workspace.projects())} projects."


def _state(host: Host) -> str:
    folder = host.settings.state_dir
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder):
        return f"{folder} is writable."


def _kicad(host: Host) -> str:
    return f"KiCad {host.kicad.version} at {host.kicad.installation.location}."


def _libraries(host: Host) -> str:
    libraries = Libraries(host.kicad, None)
    tables = (libraries.symbols, libraries.footprints)
    counts = [sum(os.path.exists(one.uri) for one in table.values()) for table in tables]  # noqa: PTH110
    if not all(counts):
        raise NotFound(
            "KiCad's stock symbol and footprint libraries were not found.",
            "Install them, or set KICAD_MCP_KICAD_DATA_DIR to the folder that holds `symbols`.",
        )
    return f"{counts[0]} symbol and {counts[1]} footprint libraries."


def _zone_fill(host: Host) -> str:
    kicad = host.kicad
    if kicad.major >= 10:
        return "kicad-cli fills zones."
    with kicad.scratch_folder() as scratch:
        if failure := run_script(kicad, scratch, ""):
            raise NotFound(
                f"KiCad 9 fills zones through its Python module, which cannot be used: {failure}.",
                "Install KiCad's Python scripting support, or KiCad 10.",
            )
    return "KiCad's Python module fills zones."


def _api(host: Host) -> str:
    from kiwright.kicad.live.connection import SWITCH_ON, editors

    if boards := [board.name if board else "no board" for _, board in editors(host.settings.api_socket)]:
        return f"KiCad answers, with {', '.join(boards)} open."
    common = FILES.read(host.kicad.settings_folder / "kicad_common.json")
    if not (common and (common.json.get("api") or {}).get("enable_server")):
        raise NotFound("KiCad's API is off, so a board that is open cannot be edited.", f"{SWITCH_ON}.")
    return "KiCad's API is switched on; no KiCad is running."


def _ngspice(host: Host) -> str:
    from kiwright.design.sim import ngspice

    program = ngspice.find(host.settings.ngspice)
    return f"ngspice {ngspice.version(program)} at {program}."


# A name, a check that returns what it found or raises, and the status when it raises.
CHECKS: list[tuple[str, Callable[[Host], str], str]] = [
    ("settings", _settings, "fail"),
    ("workspace", _workspace, "fail"),
    ("state", _state, "fail"),
    ("kicad", _kicad, "fail"),
    ("libraries", _libraries, "fail"),
    ("zone fill", _zone_fill, "fail"),
    ("live API", _api, "warn"),
    ("ngspice", _ngspice, "warn"),
]
