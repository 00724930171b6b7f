"""The whole review, and the waiving of its findings."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from kiwright.base.errors import KiwrightError, NotFound, choose, unknown
from kiwright.base.jsonio import Json, compact, present
from kiwright.model.intent import Waiver, edit_intent, read_intent
from kiwright.runtime.arguments import Names, about
from kiwright.runtime.context import Editor, Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing, estimate_tokens
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.export.documents import Variant
from kiwright.tools.review.running import fab_of, find_issue, run_review

if TYPE_CHECKING:
    from kiwright.design.review.issues import Issue

_REVIEW = {Category.REVIEW}
# In estimated tokens, for the first page.
_FIRST_REPLY = 1320


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="audit, critique, mistakes, problems, anything wrong, sanity check, second opinion, "
    "whole schematic, board, look over, feedback, will it work, gotchas, best practice, improve, circuit",
)
def review_design(
    ctx: Reader,
    severity: Annotated[Literal["error", "warning", "info"], about("The least to list")] = "info",
    audits: Annotated[Names | None, about("Only these, as named in `checked`")] = None,
    details: Annotated[bool, about("With evidence, source and fix")] = False,
    quick: Annotated[bool, about("Without KiCad's ERC and DRC")] = False,
    variant: Variant = None,
) -> Listing[Json]:
    """Review the design for faults that ERC and DRC miss: decoupling, rails, pull-ups, USB-C, LEDs, layout.

    Worst first. `kicad` holds KiCad's own verdicts. check_explain_finding gives a finding's fix and picture.
    """
    from kiwright.design.review.engine import AUDITS
    from kiwright.design.review.issues import SEVERITIES
    from kiwright.kicad.jobs import side_by_side
    from kiwright.runtime.verdicts import start_checks

    names = [choose("audit", one.removeprefix("review_"), AUDITS) for one in audits or ()]
    names = names or [name for name, audit in AUDITS.items() if not (quick and audit.is_slow)]
    with side_by_side() as pool:
        running = {} if quick or audits else start_checks(pool, ctx.kicad, ctx.design)
        review = run_review(ctx, names, variant)
    kicad: Json = {}
    for check, run in running.items():
        try:
            kicad[check] = run.result().counts()
        except KiwrightError as error:
            kicad[check] = {"verdict": "fail", "did_not_run": error.message}
    if running:
        from kiwright.design.review.reporting import report_of_checks

        ctx.caller.reports.append(lambda: report_of_checks(ctx.design, running))
    counts = review.counts()
    causes = [f"KiCad's {name.upper()}" for name, one in kicad.items() if one["verdict"] == "fail"]
    causes += ["the review's errors"] * bool(counts["errors"])
    causes += [f"{name}, which did not run" for name in review.failures]
    heading: Json = {"verdict": "fail" if causes else "pass"} | present(fails_on=causes)
    heading |= counts | present(kicad=kicad)
    heading |= {"revision": ctx.revision} | review.coverage(most_names=2)
    if quick and not audits:
        heading.setdefault("not_checked", {})["erc, drc, dfm, silkscreen"] = "quick"
    shown = [one for one in review.issues if SEVERITIES.index(one.severity) <= SEVERITIES.index(severity)]

    def row(issue: "Issue") -> Json:
        return issue.in_full(most_names=30) if details else issue.brief()

    room, size = _FIRST_REPLY - estimate_tokens(compact(heading)), 0
    while size < len(shown) and (room := room - estimate_tokens(compact(row(shown[size])))) > 0:
        size += 1
    return Listing(shown, row, heading, max(size, 5))


@tool(
    tier=Tier.WRITE,
    categories=_REVIEW,
    keywords="ignore, suppress, dismiss, intended, intentional, false alarm, on purpose, deliberate, "
    "acknowledge, warning, stop flagging",
)
def review_waive_finding(
    ctx: Editor,
    findings: Annotated[Names, about("Ids from review_design")],
    reason: Annotated[str, Field(pattern=r"\S", max_length=2000)],
    variant: Variant = None,
) -> Json:
    """Accept findings of the review, with a reason for the approver. For DRC and ERC: rules_add_exclusion."""
    waivers: dict[str, Waiver] = {}
    for id in findings:
        issue = find_issue(ctx, id, variant, slow=False) or find_issue(ctx, id, variant, slow=True)
        if issue is None:
            remedy = "Take ids from review_design. For those of ERC and DRC, use rules_add_exclusion."
            raise NotFound(f"The review has no finding {id[:40]!r}.", remedy)
        facts = {"rule": issue.rule.name, "severity": issue.severity, "message": issue.message}
        waivers[issue.id] = Waiver.model_validate(
            {"id": issue.id, "refs": issue.refs, "reason": reason.strip()} | facts
        )
    with edit_intent(ctx.draft) as intent:
        intent.waivers = [one for one in intent.waivers if one.id not in waivers] + [*waivers.values()]
    return {"waived": [one.rule for one in waivers.values()]}


@tool(
    tier=Tier.READ,
    categories=_REVIEW,
    keywords="accepted, ignored, suppressed, dismissed",
)
def review_list_waivers(ctx: Reader) -> Listing[Json]:
    """The review's waived findings with their reasons. `stale` marks one that waives nothing now."""
    from kiwright.design.review.engine import AUDITS

    waivers = read_intent(ctx.design).waivers
    has_silk = any(one.rule.startswith(("silk_", "text_")) for one in waivers)
    names = [name for name, audit in AUDITS.items() if not audit.is_slow] + ["silkscreen"] * has_silk
    reviews = [run_review(ctx, names)] if waivers else []
    fabs = dict.fromkeys(fab_of(ctx, one.id) for one in waivers if one.rule.startswith("fab_"))
    reviews += [run_review(ctx, ["dfm"], fab=fab) for fab in fabs]
    live = {one.id for review in reviews for one in review.waived}
    return Listing(waivers, lambda one: one.model_dump() | present(stale=one.id not in live))


@tool(tier=Tier.WRITE, categories=_REVIEW, keywords="unwaive, restore, reopen, revoke, reinstate, undo")
def review_remove_waiver(ctx: Editor, findings: Names) -> None:
    """Take back waivers, so that their findings count again."""
    with edit_intent(ctx.draft) as intent:
        known, wanted = {one.id for one in intent.waivers}, {one.strip().lower() for one in findings}
        if missing := sorted(wanted - known):
            raise unknown("waiver", missing[0], known, "review_list_waivers lists them.")
        intent.waivers = [one for one in intent.waivers if one.id not in wanted]
