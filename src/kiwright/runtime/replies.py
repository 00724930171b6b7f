"""Paging, and the token budget of a reply."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from kiwright.base.errors import Conflict, InvalidArgument
from kiwright.base.jsonio import Json, compact

MAX_LIMIT = 1000
# In estimated tokens. The rest of 2,000 is for names that the estimate takes too lightly.
BUDGET = 1800
SMALLEST_PAGE = 150
_TOKEN = re.compile(
    r" ?[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[0-9]{1,3}"
    # The runs of JSON's punctuation that are one token each.
    r"""|"?[]}],[{[]?"?|"[:,](?:\[\[?|\{)?"?|[,{[]"|"[]}]|[\x00-\x7f]"""
)
_Row = TypeVar("_Row", covariant=True)


@dataclass(frozen=True)
class Listing(Generic[_Row]):
    """What a listing tool returns. The executor pages it, and builds only the rows that it sends."""

    items: Sequence[Any]
    row: Callable[[Any], _Row] = lambda item: item
    # Fields that stand beside `items` in the reply.
    extra: Json = field(default_factory=dict)
    # The most rows in a page when the caller sets no limit: of a ranked list, the first few will do.
    page_size: int = MAX_LIMIT

    def whole(self) -> Json:
        return {**self.extra, "items": [*map(self.row, self.items)], "total": len(self.items)}

    def page(self, cursor: str | None, limit: int | None, budget: int = BUDGET) -> Json:
        total = len(self.items)
        start = _offset(cursor, total)
        # With room for the total, the cursor, and the origin that the executor adds.
        budget -= estimate_tokens(compact(self.extra)) + 60
        rows: list[_Row] = []
        for item in self.items[start : start + (limit or self.page_size)]:
            row = self.row(item)
            if limit is None and (budget := budget - estimate_tokens(compact(row)) - 1) < 0 and rows:
                break
            rows.append(row)
        end = start + len(rows)
        more = {"next_cursor": f"{end}/{total}"} if end < total else {}
        return {**self.extra, "items": rows, "total": total, **more}


@dataclass(frozen=True)
class Reply:
    data: Json
    images: Sequence[bytes] = ()
    is_error: bool = False
    # Whether it holds a failed verdict, even in a part that was abridged.
    failed: bool = False


def share_budget(pages: list[Json], budget: int) -> None:
    """Shortens the pages of one reply, in place. What a short one does not need goes to the longer ones."""
    costs = sorted((estimate_tokens(compact(page)), index) for index, page in enumerate(pages))
    for done, (cost, index) in enumerate(costs):
        page, share = pages[index], max(SMALLEST_PAGE, budget // (len(pages) - done))
        end = _offset(page.get("next_cursor"), page["total"]) or page["total"]
        while cost > share and len(page["items"]) > 1:
            cost -= estimate_tokens(compact(page["items"].pop()))
            end -= 1
            page["next_cursor"] = f"{end}/{page['total']}"
        budget -= cost


def _offset(cursor: str | None, total: int) -> int:
    if not cursor:
        return 0
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", cursor.strip())
    if match is None:
        raise InvalidArgument("That is not a cursor.", "Pass the `next_cursor` of the last reply.")
    if int(match[2]) != total:
        raise Conflict("The list has changed since that cursor.", "Start again, with the same filters.")
    return int(match[1])


def estimate_tokens(text: str) -> int:
    """An estimate of o200k tokens for our JSON, without a tokenizer's start-up cost."""
    wide = 0 if text.isascii() else len(text.encode("utf-8", "replace")) - len(text.encode("ascii", "ignore"))
    return len(_TOKEN.findall(text)) + wide


def within_budget(data: Json) -> bool:
    text = compact(data)
    return len(text) < BUDGET * 6 and estimate_tokens(text) <= BUDGET


def abridge(data: Json, full_uri: str) -> Json:
    """Shortens lists and texts until the reply fits, and says where the whole of it is."""
    for keep in (64, 32, 16, 8, 4, 2, 1, 0):
        shorter: Json = {key: _cut(value, keep) for key, value in data.items()} | {"abridged": full_uri}
        if "next_cursor" in data and len(data["items"]) > keep:
            del shorter["next_cursor"]
        if within_budget(shorter):
            break
    return shorter


def _cut(value: Any, keep: int) -> Any:
    if isinstance(value, dict):
        entries = list(value.items())
        kept = {key: _cut(one, keep) for key, one in entries[: max(keep * 4, 12)]}
        if len(kept) < len(entries):
            kept["…"] = f"{len(entries) - len(kept)} more"
        if "next_cursor" in kept and len(value["items"]) > keep:
            # It would skip the rows that were cut.
            del kept["next_cursor"]
        return kept
    if isinstance(value, list | tuple):
        if len(value) <= 4 and not any(isinstance(one, dict | list) for one in value):
            return [_cut(one, keep) for one in value]
        return [_cut(one, keep) for one in value[:keep]] + [f"…{len(value) - keep} more"] * (
            len(value) > keep
        )
    if isinstance(value, str) and len(value) > (length := 200 + keep * 40):
        return value[:length] + "…"
    return value
