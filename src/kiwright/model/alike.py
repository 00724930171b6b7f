"""Like parts are drawn with like shapes, which differ only in their ids. Each is read once."""

import re
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from kiwright.sexpr import Node

_UUID = re.compile(rb'\(uuid "[\w-]+"\)')
_LONGEST, _MOST = 1000, 8192
_T = TypeVar("_T")


def once_for_alike(derive: Callable[[Node], _T]) -> Callable[[Node], _T]:
    """For what depends on a list's content alone, and not on its ids. Never change the result."""
    known: dict[bytes, _T] = {}

    @wraps(derive)
    def cached(held: Node) -> _T:
        if not held.origin or len(text := held.to_bytes()) > _LONGEST:
            return derive(held)
        if len(known) > _MOST:
            known.clear()
        return known.get(key := _UUID.sub(b"", text)) or known.setdefault(key, derive(held))

    return cached
