"""What the review's tools share: gathering what the audits need, and the shape of a reply."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from kiwright.base.jsonio import Json
from kiwright.runtime.context import Reader
from kiwright.runtime.replies import Listing

if TYPE_CHECKING:
    from kiwright.design.review.engine import Review
    from kiwright.design.review.issues import Issue


def run_review(
    ctx: Reader,
    audits: Iterable[str],
    variant: str | None = None,
    fab: str | None = None,
    failing: tuple[str, ...] = ("error",),
) -> "Review":
    from kiwright.design.review.engine import run_audits
    from kiwright.design.review.reporting import report_of_review
    from kiwright.design.review.study import study_of
    from kiwright.runtime.release.presets import all_fabs, load_fab

    study, names = study_of(ctx.kicad, ctx.design, variant), list(audits)
    arguments: dict[str, Json] = {}
    if "dfm" in names:
        arguments["dfm"] = {"fab": load_fab(ctx.design, fab), "is_chosen": bool(fab or study.intent.fab)}
        arguments["dfm"]["presets"] = all_fabs(ctx.design)
    with ExitStack() as stack:
        if "bom" in names:
            catalogues = stack.enter_context(ctx.host.catalogues())
            arguments["bom"] = {"find": catalogues.find if catalogues.all else None}
        review = run_audits(study, names, arguments, ctx.progress)
    ctx.caller.reports.append(lambda: report_of_review(study, review, failing))
    return review


def one_audit(ctx: Reader, name: str, variant: str | None = None, fab: str | None = None) -> Listing[Json]:
    review = run_review(ctx, [name], variant, fab)
    if review.failures:
        raise review.failures[name]
    counts, unchecked = review.counts(), review.coverage(12).get("not_checked")
    # With nothing judged, a pass would say more than is known.
    is_judged = review.examined[name] or review.issues or not unchecked
    verdict = "fail" if counts["errors"] else "pass" if is_judged else None
    heading = {"verdict": verdict} | counts | {"revision": ctx.revision, "checked": review.examined[name]}
    heading |= {"not_checked": unchecked[name]} if unchecked else {}
    return Listing(review.issues, lambda issue: issue.in_full(most_names=30), heading)


def find_issue(ctx: Reader, id: str, variant: str | None, slow: bool) -> "Issue | None":
    """Among the quick audits, or among those that run KiCad's DRC."""
    from kiwright.design.review.engine import AUDITS

    id = id.strip().lower()
    for name in (name for name, audit in AUDITS.items() if audit.is_slow is slow):
        review = run_review(ctx, [name], variant, fab_of(ctx, id) if name == "dfm" else None)
        if found := next((one for one in (*review.issues, *review.waived) if one.id == id), None):
            return found
    return None


def fab_of(ctx: Reader, id: str) -> str | None:
    """The fab that a finding of review_dfm is about, which need not be the project's."""
    from kiwright.design.review.measured import fab_of_issue
    from kiwright.runtime.release.presets import preset_files

    return fab_of_issue(ctx.design, id, preset_files(ctx.project))
