"""Slow results that are asked for again: a second look, or the next page of a list."""

import copy
from collections.abc import Callable
from typing import Any, TypeVar

from kiwright.model.blobs import Blob
from kiwright.model.project import Design

_KEPT = 16
_T = TypeVar("_T")


def remembered(design: Design, key: object, compute: Callable[[], _T]) -> _T:
    """Plain data that depends only on the design's revision and on `key`, which goes by its repr."""
    if not (board := design.blob(design.project.board_file)):
        return compute()
    known, name = board.derive(_results), (design.revision, repr(key))
    if (result := known.get(name)) is None:
        result = compute()
        if len(known) >= _KEPT:
            known.clear()
        known[name] = result
    return copy.deepcopy(result)


def _results(board: Blob) -> dict[tuple[str, str], Any]:
    return {}
