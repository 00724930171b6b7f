"""Every failure has a kind, a message that names the cause, and a remedy."""

import difflib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, ClassVar

from kiwright.base.jsonio import Json
from kiwright.base.text import natural_key, shorten


class KiwrightError(Exception):
    kind: ClassVar[str] = "internal_error"

    def __init__(self, message: str, remedy: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy
        self.details = details

    def to_json(self) -> Json:
        return {"error_kind": self.kind, "message": self.message, "remedy": self.remedy, **self.details}


class InvalidArgument(KiwrightError):
    kind = "invalid_argument"


class NotFound(KiwrightError):
    kind = "not_found"


class NotPermitted(KiwrightError):
    kind = "not_permitted"


class Conflict(KiwrightError):
    kind = "conflict"


class CheckFailedToRun(KiwrightError):
    kind = "check_failed_to_run"


class CheckFailed(KiwrightError):
    """A check ran, and its result forbids what was asked."""

    kind = "check_failed"


class ApprovalRequired(KiwrightError):
    kind = "approval_required"


class InvalidFile(KiwrightError):
    kind = "invalid_file"


class InvalidSettings(KiwrightError):
    kind = "invalid_settings"


class Unsupported(KiwrightError):
    kind = "unsupported"


class LimitExceeded(KiwrightError):
    kind = "limit_exceeded"


class StorageError(KiwrightError):
    kind = "storage_error"


class Cancelled(KiwrightError):
    kind = "cancelled"


def suggest(name: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A remedy for a wrong name: every choice when they are few, else the nearest."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if 0 < len(by_folded) <= 8:
        return f"Choose from: {', '.join(sorted(by_folded.values(), key=natural_key))}."
    wanted = name.casefold()[:100]
    near = [*_nearest(wanted, tuple(by_folded))]
    near += [folded for folded in by_folded if wanted and wanted in folded and folded not in near][:2]
    hint = f"Did you mean {', '.join(by_folded[folded] for folded in near)}?" if near else ""
    return f"{hint} {otherwise}".strip() or "Check the spelling."


@lru_cache(maxsize=64)
def _nearest(name: str, choices: tuple[str, ...]) -> list[str]:
    """Kept, since a design may name one missing library for hundreds of parts."""
    return difflib.get_close_matches(name, choices, n=4, cutoff=0.6)


def unknown(what: str, name: str, choices: Iterable[str], otherwise: str = "") -> NotFound:
    return NotFound(f"There is no {what} {shorten(name)!r}.", suggest(name, choices, otherwise))


def choose(what: str, name: str, choices: Iterable[str], otherwise: str = "") -> str:
    """The choice that `name` means: itself, or the only one that differs by letter case and spaces."""
    choices = list(choices)
    if name in choices:
        return name
    alike = {choice for choice in choices if choice.casefold() == name.strip().casefold()}
    if len(alike) == 1:
        return alike.pop()
    raise unknown(what, name, alike or choices, otherwise)
