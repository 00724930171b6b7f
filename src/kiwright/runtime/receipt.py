"""What an edit changed, in few tokens."""

from collections import Counter
from collections.abc import Iterable

from kiwright.base.jsonio import Json, present
from kiwright.model.diff import Difference, diff_designs
from kiwright.model.project import Design
from kiwright.runtime.resources import diff_uri

_NAMED = frozenset(["part", "footprint", "net", "sheet", "file", "rule", "library", "library_symbol"])
_NAMES_SHOWN, _CHANGES_SHOWN = 12, 8
# Among many kinds of item, those that only come with the others are left to the full diff.
_INCIDENTAL = frozenset(["symbol_definition", "wire", "junction", "label", "no_connect", "power", "text"])
_MANY_KINDS = 10


def of_change(old: Design, new: Design, files: Iterable[str] | None = None) -> Json:
    differences = diff_designs(old, new, files)
    is_plain_start = not old.files() and all(_is_usual_file(one) for one in differences if one.kind == "file")
    # All of a new project is new, so its wires and the files that every project has are no news.
    untold = _INCIDENTAL | {"file"} if is_plain_start else ()
    summary, abridged = _summarize([one for one in differences if one.kind not in untold] or differences)
    link = abridged and not is_plain_start and diff_uri(old.project, old.revision, new.revision)
    return {"revision": new.revision, "diff": summary} | present(full_diff=link)


def _summarize(differences: list[Difference]) -> tuple[Json, bool]:
    """The summary, and whether it leaves anything out."""
    summary: Json = {}
    abridged = False
    for change in ("added", "removed"):
        by_kind: dict[str, list[str]] = {}
        for one in differences:
            if one.change == change:
                by_kind.setdefault(one.kind, []).append(one.item)
        named = {kind for kind, items in by_kind.items() if kind in _NAMED and len(items) <= _NAMES_SHOWN}
        abridged |= bool(by_kind.keys() - named)
        if by_kind:
            summary[change] = {
                kind: list(dict.fromkeys(items)) if kind in named else len(items)
                for kind, items in by_kind.items()
                if kind not in _INCIDENTAL or len(by_kind) < _MANY_KINDS
            }
    changed = [one for one in differences if one.change == "changed"]
    if refilled := sum(map(_is_fill, changed)):
        summary["zone_fills"] = refilled
    changed = sorted((one for one in changed if not _is_fill(one)), key=lambda one: one.kind not in _NAMED)
    if changed:
        summary["changed"] = [{one.kind: one.item, "was_now": one.detail} for one in changed[:_CHANGES_SHOWN]]
    if len(changed) > _CHANGES_SHOWN:
        summary["more_changed"] = dict(Counter(one.kind for one in changed[_CHANGES_SHOWN:]))
    return summary, abridged or len(changed) > _CHANGES_SHOWN


def _is_usual_file(change: Difference) -> bool:
    return change.change == "added" and change.item.endswith((".kicad_pro", ".kicad_sch", ".kicad_pcb"))


def _is_fill(change: Difference) -> bool:
    """Whether a zone's copper is all that changed, as it does after most edits."""
    return change.detail.keys() <= {"filled", "also"} and change.detail.get("also") == ["copper"]
