"""Running a Freerouting that the operator has installed."""

import os
import tempfile
from pathlib import Path

from kiwright.base.errors import CheckFailedToRun, InvalidSettings
from kiwright.base.process import find_program, run_program

_REMEDY = "The operator sets KICAD_MCP_FREEROUTING to Freerouting's .jar or program. pcb_route needs neither."


def run_freerouting(program: Path | None, dsn: bytes, passes: int, timeout: float) -> bytes:
    """The session that it writes. It runs without a window, and with its analytics off."""
    if program is None or not program.is_file():
        raise InvalidSettings(
            f"There is no Freerouting at {program}." if program else "No Freerouting is set up.", _REMEDY
        )
    with tempfile.TemporaryDirectory(prefix="kiwright-", ignore_cleanup_errors=True) as name:
        design, session = Path(name, "board.dsn"), Path(name, "board.ses")
        design.write_bytes(dsn)
        command = [*_launcher(program), "-de", str(design), "-do", str(session), "-mp", str(passes)]
        finished = run_program([*command, "-da", "--gui.enabled=false"], timeout=timeout, cwd=Path(name))
        if finished.code or not session.is_file() or not session.stat().st_size:
            printed = " ".join(finished.output.split())[-400:]
            raise CheckFailedToRun(
                f"Freerouting gave no session (exit code {finished.code}): {printed}",
                "Check that it is version 2 or later and runs by itself, or use pcb_route.",
            )
        return session.read_bytes()


def _launcher(program: Path) -> list[str]:
    if program.suffix.lower() != ".jar":
        return [str(program)]
    home = os.environ.get("JAVA_HOME")
    java = (home and find_program("java", Path(home, "bin"))) or find_program("java")
    if not java:
        raise InvalidSettings(
            "Freerouting's .jar needs Java, which was not found.", "Install it, or set JAVA_HOME."
        )
    return [java, "-jar", str(program)]
