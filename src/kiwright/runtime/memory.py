"""When garbage is collected. A parsed file is a web of cycles, and millions of live objects."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kiwright.model.blobs import FILES

# Old versions of files are freed once they come to this much, or to more where freeing them is slow.
_RETIRED_BYTES, _RETIRED_BYTES_A_SECOND = 8 << 20, 400 << 20
# Previews and routes leave garbage too, and retire no file. Every caller waits for a collection, so
# many short ones are better than a few long ones.
_WORK_SECONDS, _COLLECTING_SHARE = 0.5, 0.04


@dataclass
class _Collection:
    cpu_time: float = 0
    retired_bytes: int = 0
    # Spent on the objects that stayed. Garbage costs the same whenever it is freed.
    wasted: float = 0


_last = _Collection()


@contextmanager
def loading_modules() -> Iterator[None]:
    """What is loaded meanwhile lives as long as the process, so no collection need look at it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(200_000, 20, 20)
        gc.enable()


def collect_if_due() -> None:
    worked, retired = time.process_time() - _last.cpu_time, FILES.retired_bytes - _last.retired_bytes
    has_worked = worked > max(_WORK_SECONDS, _last.wasted / _COLLECTING_SHARE)
    if has_worked or retired > max(_RETIRED_BYTES, _last.wasted * _RETIRED_BYTES_A_SECOND):
        _last.cpu_time, _last.retired_bytes = time.process_time(), FILES.retired_bytes
        start = time.thread_time()
        freed, live = gc.collect(), len(gc.get_objects())
        _last.wasted = (time.thread_time() - start) * live / (live + freed + 1)
