"""When garbage is collected. A parsed file is a web of cycles, and millions of live objects."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kiwright.model.blobs import FILES

# Old versions of files are freed once they come to this much, or to more where freeing them is slow.
_RETIRED_BYTES, _RETIRED_BYTES_A_SECOND = 8 << 20, 400 << 20
# Previews and routes leave garbage too, and retire no file.
_WORK_SECONDS, _COLLECTING_SHARE = 4, 0.02


@dataclass
class _Collection:
    cpu_time: float = 0
    retired_bytes: int = 0
    took: float = 0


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
    has_worked = worked > max(_WORK_SECONDS, _last.took / _COLLECTING_SHARE)
    if has_worked or retired > max(_RETIRED_BYTES, _last.took * _RETIRED_BYTES_A_SECOND):
        _last.cpu_time, _last.retired_bytes = time.process_time(), FILES.retired_bytes
        start = time.thread_time()
        gc.collect()
        _last.took = time.thread_time() - start
