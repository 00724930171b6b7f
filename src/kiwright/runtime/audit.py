"""A record of calls, refusals and approvals. Of a call's arguments it keeps only the names of tools."""

import json
import logging
import logging.handlers
from collections import deque
from pathlib import Path
from typing import Any

from kiwright.base.jsonio import Json, present
from kiwright.base.text import shorten
from kiwright.runtime.database import timestamp

_log = logging.getLogger("kiwright.audit")
_log.propagate = False


def write_audit_log(path: Path) -> None:
    """From now on, as JSON lines. Processes can share the file, and it can be rotated from outside."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    _log.addHandler(logging.handlers.WatchedFileHandler(path, encoding="utf-8"))
    _log.setLevel(logging.INFO)


def audit(event: str, **facts: Any) -> None:
    _write(_entry(event, **facts))


def _entry(event: str, **facts: Any) -> Json:
    return {"time": timestamp(), "event": event} | present(**facts)


def _write(entry: Json) -> None:
    if _log.handlers:
        _log.info("%s", json.dumps(entry))


class RecentCalls:
    def __init__(self, principal: str) -> None:
        self._principal = principal
        self.entries: deque[Json] = deque(maxlen=200)

    def add(self, tool: str, ran: dict[str, None], projects: set[str], reply: Json, seconds: float) -> None:
        kind = reply.get("error_kind")
        entry = _entry(
            "refusal" if kind else "call",
            principal=self._principal,
            tool=shorten(tool, 60),
            steps=[name for name in ran if name != tool],
            projects=sorted(projects),
            error_kind=kind,
            operation_id=reply.get("operation_id"),
            ms=round(seconds * 1000),
        )
        self.keep(entry)

    def keep(self, entry: Json) -> None:
        _write(entry)
        self.entries.appendleft(entry)
