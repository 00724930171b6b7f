"""One finding explained, and one verdict for a whole project."""

from typing import Annotated, Literal

from kiwright.base.errors import NotFound
from kiwright.base.jsonio import Json, present
from kiwright.runtime.arguments import about
from kiwright.runtime.context import Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.export.documents import Variant
from kiwright.tools.review.running import find_issue, run_review


@tool(
    tier=Tier.READ,
    categories={Category.CHECK, Category.REVIEW},
    keywords="why, what does it mean, error, violation, warning, show where, how to fix, understand, "
    "message, cause, complaining",
)
def check_explain_finding(
    ctx: Reader,
    finding: Annotated[str, about("An id from review_design, run_erc or run_drc")],
    picture: bool = True,
    variant: Variant = None,
) -> Json:
    """Explain one finding: its evidence, the source of its rule, how to fix it, and a picture of the place.

    `steps`, where given, are a fix for apply_plan.
    """
    from kiwright.design.review import explaining
    from kiwright.kicad.checks import run_drc, run_erc
    from kiwright.runtime.verdicts import describe_finding

    design, wanted = ctx.design, finding.strip().lower()
    issue = find_issue(ctx, wanted, variant, slow=False)
    checks = [] if issue else [run_erc] * design.has_schematic + [run_drc] * design.has_board
    for verdict in (check(ctx.kicad, design) for check in checks):
        if found := next((one for one in verdict.findings if one.id == wanted), None):
            told = {"rule": found.type, "severity": found.severity, "basis": "kicad"}
            told |= describe_finding(found, with_ids=True) | present(comment=found.comment)
            told |= {"source": f"KiCad {verdict.kicad_version}'s {verdict.check.upper()}"}
            told |= {"fix": explaining.advice_for(found)}
            shown = picture and explaining.picture_of_finding(ctx.kicad, design, verdict.check, found)
            return told | _show(ctx, shown or None)
    issue = issue or find_issue(ctx, wanted, variant, slow=True)
    if issue is None:
        raise NotFound(
            f"There is no finding {finding[:40]!r} in this revision.",
            "It may be fixed. Run review_design, run_erc or run_drc again for the present ids.",
        )
    return issue.in_full() | _show(
        ctx, explaining.picture_of_issue(ctx.kicad, design, issue) if picture else None
    )


def _show(ctx: Reader, shown: tuple[bytes, Json] | None) -> Json:
    if shown:
        ctx.show(shown[0])
    return present(
        picture=shown and {key: shown[1][key] for key in ("sheet", "side", "region") if key in shown[1]}
    )


@tool(
    tier=Tier.READ,
    categories={Category.CHECK},
    keywords="CI, pass fail, everything, all checks, merge, done, erc and drc, green, full, overall, "
    "pipeline",
)
def check_project(
    ctx: Reader, fail_on: Literal["error", "warning"] = "error", variant: Variant = None
) -> Listing[Json]:
    """The project's gate: one verdict from ERC, DRC, parity and the review, listing only what fails it."""
    from kiwright.design.review.engine import AUDITS
    from kiwright.design.review.reporting import report_of_checks
    from kiwright.kicad.jobs import side_by_side
    from kiwright.runtime.verdicts import group_findings, start_checks

    failing = ("error", "warning") if fail_on == "warning" else ("error",)
    with side_by_side() as pool:
        running = start_checks(pool, ctx.kicad, ctx.design)
        review = run_review(ctx, AUDITS, variant, failing=failing)
    verdicts = {check: run.result() for check, run in running.items()}
    drc, sections = verdicts.get("drc"), ["unconnected"] + ["parity"] * ctx.design.has_schematic
    for error in (*review.failures.values(), *(drc.not_run(*sections) if drc else ())):
        raise error
    ctx.caller.reports.append(lambda: report_of_checks(ctx.design, running, failing))
    rows = [
        {"check": check} | group
        for check, verdict in verdicts.items()
        for group in group_findings(
            (one for one in verdict.findings if one.blocks or (one.severity in failing and not one.excluded)),
            2,
        )
    ]
    rows += [{"check": "review"} | one.brief() for one in review.issues if one.severity in failing]
    heading: Json = {"verdict": "fail" if rows else "pass", "revision": ctx.revision}
    heading |= {check: verdicts[check].counts() if check in verdicts else None for check in ("erc", "drc")}
    return Listing(rows, extra=heading | {"review": review.counts()})
