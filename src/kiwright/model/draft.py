"""A design being edited in memory. Nothing here touches the disk."""

import copy
import hashlib
import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

from kiwright.base.jsonio import Json
from kiwright.base.memo import Memo
from kiwright.model.blobs import Blob, same_content
from kiwright.model.dialect import check_writable
from kiwright.model.project import Design
from kiwright.sexpr import Document

_T = TypeVar("_T")


class Change(NamedTuple):
    """None stands for no file."""

    before: Blob | None
    after: Blob | None


ChangeSet = dict[str, Change]


class Draft(Design):
    """Its documents can be edited in place; whole files are written and deleted through it."""

    is_editable = True

    def __init__(self, base: Design, seed: str) -> None:
        super().__init__(base.project)
        self.base = base
        self._seed = seed
        self._ids_made = 0
        self._written: dict[str, Blob | None] = {}
        self._writes = 0
        self._documents: dict[str, Document] = {}
        self._edits_written: dict[str, int] = {}
        self._derived_at = self.state
        self._read_only = False
        # Files put back whole as they once were, and not edited since.
        self.restored: set[str] = set()
        # Whether a step has asked for a zone fill, and the design as the latest fill left it.
        self.fill_wanted = False
        self.last_filled: Design | None = None

    @property
    def state(self) -> tuple[int, int]:
        """Differs after any edit."""
        return self._writes, sum(document.edits for document in self._documents.values())

    @property
    def touched(self) -> set[str]:
        return {*self.base.touched, *self._written, *self._documents}

    def new_id(self) -> str:
        """A UUID that derives from the operation, so that a preview matches its commit."""
        self._ids_made += 1
        digest = hashlib.sha256(f"{self._seed}/{self._ids_made}".encode()).digest()
        return str(uuid.UUID(bytes=digest[:16], version=4))

    def blob(self, file: str) -> Blob | None:
        document = self._documents.get(file)
        if document and document.edits != self._edits_written.get(file, 0):
            check_writable(document)
            self._written[file] = Blob(document.to_bytes(), document.name)
            self._edits_written[file] = document.edits
            self.restored.discard(file)
        return self._written[file] if file in self._written else self.base.blob(file)

    def exists(self, file: str) -> bool:
        return file in self._documents or super().exists(file)

    def document(self, file: str) -> Document:
        if file not in self._documents:
            self._documents[file] = Document(self._required(file).document.source, self._read_only)
        return self._documents[file]

    def derive(self, how: Callable[[Design], _T]) -> _T:
        if self._derived_at != self.state:
            self._derived_at, self._derived = self.state, Memo()
        return super().derive(how)

    def frozen(self) -> Design:
        return self.derive(_freeze)

    def write(self, file: str, content: bytes | Blob | None) -> None:
        """Replace or create a whole file; None deletes it. Views of its old content are then stale."""
        if self._read_only:
            raise PermissionError("this design is open for reading only")
        self.project.path(file)
        self._documents.pop(file, None)
        self._edits_written.pop(file, None)
        self._written[file] = (
            Blob(content, PurePosixPath(file).name) if isinstance(content, bytes) else content
        )
        self._writes += 1
        if isinstance(content, bytes):
            self.restored.discard(file)
        else:
            self.restored.add(file)

    @contextmanager
    def edit_json(self, file: str) -> Iterator[Json]:
        """Change a JSON file, such as the project file, keeping its layout."""
        old, blob = self.json(file), self.blob(file)
        new = copy.deepcopy(old)
        yield new
        if new != old:
            text = json.dumps(new, indent=2, ensure_ascii=False) + "\n"
            self.write(file, text.replace("\n", "\r\n" if blob and b"\r\n" in blob.data else "\n").encode())

    @contextmanager
    def reading(self) -> Iterator[None]:
        """While this lasts, any edit raises."""
        self._set_read_only(True)
        try:
            yield
        finally:
            self._set_read_only(False)

    def _set_read_only(self, read_only: bool) -> None:
        self._read_only = read_only
        for document in self._documents.values():
            document.frozen = read_only

    def touches(self, files: set[str]) -> bool:
        """Whether any of these may have changed, without writing them out to see."""
        edited = {file for file, document in self._documents.items() if document.edits}
        return not files.isdisjoint({*self._written, *edited})

    def changes(self) -> ChangeSet:
        touched = sorted({*self._written, *self._documents})
        pairs = {file: Change(self.base.blob(file), self.blob(file)) for file in touched}
        return {file: change for file, change in pairs.items() if not same_content(*change)}


def _freeze(draft: Design) -> Design:
    assert isinstance(draft, Draft)
    changes = draft.changes()
    return (
        draft.base.with_files({f: change.after for f, change in changes.items()}) if changes else draft.base
    )
