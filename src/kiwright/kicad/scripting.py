"""Scripts for KiCad's own Python module, which does what KiCad 9's kicad-cli cannot."""

from pathlib import Path

from kiwright.kicad.app import KiCad

_DONE = "kiwright: done"
_FRAME = """
import sys
import pcbnew
if pcbnew.GetMajorMinorVersion().split(".")[0] != "{major}":
    sys.exit("this pcbnew module belongs to KiCad " + pcbnew.GetMajorMinorVersion())
{script}
print("{done}")
"""


def run_script(kicad: KiCad, scratch: Path, script: str, *paths: Path) -> str | None:
    """None when it ran to its end, or else why not. The paths are its `sys.argv[1:]`."""
    failure = "no Python with KiCad's pcbnew module was found"
    framed = _FRAME.format(major=kicad.major, script=script, done=_DONE)
    for python in kicad.installation.pythons():
        finished = kicad.run(python, ["-E", "-c", framed, *paths], scratch)
        if _DONE in finished.output.splitlines():
            return None
        failure = finished.output.strip().rpartition("\n")[2][-300:] or f"exit code {finished.code}"
    return failure
