"""Getting the placer and the router ready while the server waits for its first call."""

import contextlib
import importlib
import os
import subprocess
import sys
import threading
from pathlib import Path

import platformdirs
from filelock import FileLock

import kiwright
from kiwright.base.jsonio import fingerprint
from kiwright.runtime.host import Host

ENGINE_TOOLS = {"pcb_place", "preview_placement", "pcb_route", "preview_route", "pcb_route_pair"}
_ENGINES = ("placer", "router")
_KERNELS = ("placer/*.py", "router/*.py", "copper/pair_wave.py")
# The handshake comes first.
_DELAY_SECONDS = 1.0


def is_wanted(host: Host) -> bool:
    return host.settings.warm_up and bool({"pcb_place", "pcb_route"} & host.policy.callable.keys())


def warm_in_background() -> None:
    timer = threading.Timer(_DELAY_SECONDS, warm)
    timer.daemon = True
    timer.start()


def warm() -> None:
    design = Path(kiwright.__file__).parent / "design"
    sources = [file.stat().st_mtime for pattern in _KERNELS for file in sorted(design.glob(pattern))]
    # Without it, the first placement or route does the work.
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        folder = platformdirs.user_cache_path("kiwright", appauthor=False, ensure_exists=True)
        stamp, wanted = (
            folder / f"compiled-{fingerprint([sys.executable, str(design)])}",
            fingerprint(sources),
        )
        with FileLock(folder / "compiling.lock"):
            if not stamp.exists() or stamp.read_text() != wanted:
                # Compiling would hold this process's interpreter lock, so another fills numba's cache.
                quiet = subprocess.DEVNULL
                subprocess.run([sys.executable, "-m", __name__], check=True, stdin=quiet, stdout=quiet)
                stamp.write_text(wanted)
        load_engines()


def load_engines() -> None:
    for name in _ENGINES:
        importlib.import_module(f"kiwright.design.{name}").warm_up()


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    load_engines()
