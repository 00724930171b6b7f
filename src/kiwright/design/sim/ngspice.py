"""Running ngspice on a deck that has been vetted, and reading its raw file."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiwright.base.errors import CheckFailedToRun, LimitExceeded, Unsupported
from kiwright.base.process import find_program, run_program

MAX_RESULT_BYTES = 512 << 20
# Its threads would otherwise spin while they wait.
_ENVIRONMENT = {"OMP_WAIT_POLICY": "passive", "LC_ALL": "C", "SPICE_ASCIIRAWFILE": "0"}
_FAILURE = re.compile(r"aborted|simulation interrupted|fatal error|timestep too small", re.IGNORECASE)
_COMPLAINT = re.compile(
    r"error|warning|singular|too small|unknown|could not|can't|cannot|unable|undefined|not find",
    re.IGNORECASE,
)
# It tries several ways to an operating point, and says so of each.
_ROUTINE = re.compile(
    r"gmin|source stepping|no dc value|has no value|spinit|initialization file", re.IGNORECASE
)


def find(named: Path | None) -> Path:
    # On Windows ngspice.exe opens a window.
    found = named or find_program("ngspice_con") or find_program("ngspice")
    if not found or not Path(found).is_file():
        raise Unsupported(
            f"ngspice was not found {f'at {named}' if named else 'on the PATH'}.",
            "Install the program (KiCad brings only its library), or set KICAD_MCP_NGSPICE to it.",
        )
    return Path(found)


def version(program: Path) -> str:
    found = re.search(r"ngspice-(\S+)", run_program([str(program), "--version"], timeout=30).output)
    if found is None:
        raise Unsupported(f"{program} gave no version.", "Set KICAD_MCP_NGSPICE to ngspice.")
    return found[1]


def simulate(
    program: Path, lines: Sequence[str], files: Mapping[str, bytes], dialect: str, timeout: float
) -> tuple[dict[str, NDArray[Any]], list[str]]:
    """Its vectors by name, and its warnings."""
    with tempfile.TemporaryDirectory(prefix="kiwright-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        deck = "\n".join(["kiwright", *lines, ".end", ""]).encode()
        for file, data in {**files, "deck.cir": deck}.items():
            (folder / file).write_bytes(data)
        # -n keeps it from running a .spiceinit file.
        options = ["-n", "-b", "-r", "result.raw", *["-D", f"ngbehavior={dialect}"] * bool(dialect)]
        try:
            finished = run_program(
                [str(program), *options, "deck.cir"], timeout=timeout, cwd=folder, env=_ENVIRONMENT
            )
        except CheckFailedToRun as error:
            error.remedy = "Simulate a shorter time or fewer parts, or raise `timeout`."
            raise
        raw, said = folder / "result.raw", _complaints(finished.output)
        if raw.is_file() and raw.stat().st_size > MAX_RESULT_BYTES:
            raise LimitExceeded(
                f"The result is over {MAX_RESULT_BYTES >> 20} MB.", "Ask for fewer signals or points."
            )
        has_failed = finished.code or not raw.is_file() or _FAILURE.search(finished.output)
        vectors = {} if has_failed else _read_raw(raw.read_bytes())
    if not vectors:
        raise CheckFailedToRun(
            f"ngspice gave no result: {' | '.join(said[:6]) or ' '.join(finished.output.split())[-300:]}",
            "sim_check_setup shows the models and sources. Each net needs a DC path to ground; "
            "a transient may start with from_zero.",
        )
    return vectors, said[:4]


def _complaints(output: str) -> list[str]:
    lines = [" ".join(line.split()) for line in output.splitlines() if line.strip()]
    # The card at fault follows the line that announces it.
    found = (
        " ".join(lines[index : index + 1 + line.endswith(":")])[:200]
        for index, line in enumerate(lines)
        if _COMPLAINT.search(line) and not _ROUTINE.search(line)
    )
    return sorted(dict.fromkeys(found), key=lambda line: line.lower().startswith("warning"))


def _read_raw(data: bytes) -> dict[str, NDArray[Any]]:
    split = re.search(rb"\nBinary:\r?\n", data)
    if split is None:
        return {}
    header = data[: split.start()].decode(errors="replace").lower()
    names = re.findall(r"^\t[0-9]+\t(\S+)\t", header, re.MULTILINE)
    kind = np.dtype(np.complex128 if "flags: complex" in header else np.float64)
    points = (len(data) - split.end()) // (kind.itemsize * max(1, len(names)))
    table = np.frombuffer(data, kind, points * len(names), split.end()).reshape(points, len(names))
    return {name: table[:, column] for column, name in enumerate(names)} if points else {}
