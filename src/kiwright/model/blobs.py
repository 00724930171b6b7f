"""The contents of files, cached for as long as the files do not change."""

import hashlib
import os
import stat
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from kiwright.base.errors import LimitExceeded
from kiwright.base.jsonio import Json
from kiwright.base.memo import Memo
from kiwright.model.dialect import check_readable
from kiwright.model.json_files import read_json
from kiwright.sexpr import Document
from kiwright.sexpr.index import Source

MAX_FILE_BYTES = 512 << 20
_CACHE_BYTES = 160 << 20
# File times are this coarse on FAT and some network shares.
CLOCK_GRAIN_NS = 2_000_000_000
_T = TypeVar("_T")


class Blob:
    """Bytes that never change, and whatever has been derived from them."""

    def __init__(self, data: bytes, name: str, digest: str = "") -> None:
        self.data = data
        self.name = name
        self._digest = digest
        self._derived = Memo()

    @property
    def digest(self) -> str:
        self._digest = self._digest or hashlib.sha256(self.data).hexdigest()
        return self._digest

    def derive(self, how: "Callable[[Blob], _T]") -> _T:
        """`how(self)`, computed once. Treat the result as read-only."""
        return self._derived.once(how, lambda: how(self))

    @property
    def document(self) -> Document:
        """Shared by all readers, and frozen."""
        return self.derive(_parse)

    @property
    def json(self) -> Json:
        return self.derive(_load_json)


def same_content(one: Blob | None, other: Blob | None) -> bool:
    return one is other or (one is not None and other is not None and one.data == other.data)


def _parse(blob: Blob) -> Document:
    document = Document(Source(blob.data, blob.name), frozen=True)
    check_readable(document)
    return document


def _load_json(blob: Blob) -> Json:
    return read_json(blob.data, blob.name)


class _Entry(NamedTuple):
    signature: tuple[int, ...]
    # Whether the file was old enough, when read, for any later write to change its signature.
    settled: bool
    blob: Blob


class FileCache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Path, _Entry] = OrderedDict()
        self._size = 0
        # The size of all the versions that newer ones have replaced.
        self.retired_bytes = 0
        self._lock = threading.Lock()

    def read(self, path: Path) -> Blob | None:
        """The file's present content, or None when there is no such file."""
        try:
            now, status = time.time_ns(), path.stat()
            if not stat.S_ISREG(status.st_mode):
                return None
            if status.st_size > MAX_FILE_BYTES:
                raise LimitExceeded(f"{path.name} is over {MAX_FILE_BYTES >> 20} MB.", "Split the design.")
            signature = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            known = self._entries.get(path)
            if known and ((known.settled and known.signature == signature) or holds(path, known.blob.data)):
                blob = known.blob
            else:
                blob = Blob(path.read_bytes(), path.name)
        except (FileNotFoundError, NotADirectoryError):
            return None
        self._keep(path, _Entry(signature, now - status.st_mtime_ns > CLOCK_GRAIN_NS, blob))
        return blob

    def expect(self, path: Path, blob: Blob) -> None:
        """Note what was just written, so that the next read only has to confirm it."""
        self._keep(path, _Entry((), False, blob))

    def _keep(self, path: Path, entry: _Entry) -> None:
        with self._lock:
            if old := self._entries.pop(path, None):
                self._size -= len(old.blob.data)
                self.retired_bytes += len(old.blob.data) * (old.blob is not entry.blob)
            self._entries[path] = entry
            self._size += len(entry.blob.data)
            while self._size > _CACHE_BYTES and len(self._entries) > 1:
                self._size -= len(self._entries.popitem(last=False)[1].blob.data)


def holds(path: Path, data: bytes | None) -> bool:
    """Whether the file has exactly this content; None stands for no file."""
    try:
        with path.open("rb", buffering=0) as file:
            if data is None or os.fstat(file.fileno()).st_size != len(data):
                return False
            position = 0
            while piece := file.read(1 << 18):
                if not data.startswith(piece, position):
                    return False
                position += len(piece)
            return position == len(data)
    except (FileNotFoundError, NotADirectoryError):
        return data is None


FILES = FileCache()
