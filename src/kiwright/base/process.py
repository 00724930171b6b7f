"""Running other programs: no shell, a time limit, and capped output."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kiwright.base.errors import CheckFailedToRun

MAX_OUTPUT_BYTES = 64 * 1024


@dataclass(frozen=True)
class Finished:
    code: int
    # The end of what it printed, on both streams.
    output: str


def find_program(name: str, path: str | Path | None = None) -> str | None:
    """On the PATH. Never in the working folder, which may be a project, and which Windows tries first."""
    found = shutil.which(name, path=path)
    return found if found and Path(found).is_absolute() else None


def run_program(
    command: Sequence[str], *, timeout: float, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> Finished:
    name = Path(command[0]).name
    with tempfile.TemporaryFile() as printed:
        try:
            process = subprocess.Popen(
                command,
                cwd=cwd,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise CheckFailedToRun(
                f"{name} could not be started: {error.strerror}.", "Run `kiwright doctor`."
            ) from error
        try:
            # Given a time limit, `wait` itself would poll, and notice the end up to 50 ms late.
            waiter = threading.Thread(target=process.wait, daemon=True)
            waiter.start()
            waiter.join(min(timeout, threading.TIMEOUT_MAX))
            if waiter.is_alive():
                raise CheckFailedToRun(
                    f"{name} timed out after {timeout:g} s and was stopped.",
                    "Raise KICAD_MCP_KICAD_TIMEOUT for a very large design, or run `kiwright doctor`.",
                )
        finally:
            if process.poll() is None:
                _stop(process)
        printed.seek(max(0, printed.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES))
        return Finished(process.returncode, printed.read().decode("utf-8", "replace"))


def _stop(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        # The whole group, since Flatpak, Snap and wrapper scripts start the real program as a child.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
