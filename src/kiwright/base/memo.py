"""Results that are kept with whatever they were derived from."""

from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")


class Memo(dict[object, Any]):
    def once(self, key: object, compute: Callable[[], _T]) -> _T:
        """Treat the result as read-only."""
        if key not in self:
            self[key] = compute()
        result: _T = self[key]
        return result
