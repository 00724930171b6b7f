"""The limit on how many runs of KiCad go on at once."""

import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

_POLL_SECONDS = 0.02


class Turns(NamedTuple):
    at_once: int = 2
    # A folder of lock files, where several processes share the limit. One that dies frees its own.
    locks: Path | None = None

    @contextmanager
    def take(self) -> Iterator[None]:
        with _in_process(self.at_once), self._among_processes():
            yield

    @contextmanager
    def _among_processes(self) -> Iterator[None]:
        if self.locks is None:
            yield
            return
        from filelock import FileLock, Timeout

        for number in itertools.cycle(range(self.at_once)):
            with suppress(Timeout):
                held = FileLock(self.locks / f"{number}.lock").acquire(blocking=False)
                break
            time.sleep(_POLL_SECONDS / self.at_once)
        with held:
            yield


@cache
def _in_process(at_once: int) -> threading.BoundedSemaphore:
    """Shared by all principals."""
    return threading.BoundedSemaphore(at_once)
