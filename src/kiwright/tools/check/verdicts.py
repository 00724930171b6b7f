"""KiCad's electrical and design rule checks."""

from dataclasses import replace
from typing import Annotated, Literal

from kiwright.base.findings import Verdict
from kiwright.base.jsonio import Json, present
from kiwright.runtime.arguments import about
from kiwright.runtime.context import Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing
from kiwright.runtime.tiers import Category, Tier

Severity = Literal["error", "warning", "all"]
FindingType = Annotated[str | None, about("List all findings of one group")]


@tool(
    tier=Tier.READ,
    categories={Category.CHECK},
    keywords="check schematic, errors, warnings, violations, pin conflicts, wiring mistakes, compile, pass, "
    "clean",
)
def run_erc(ctx: Reader, severity: Severity | None = None, type: FindingType = None) -> Listing[Json]:
    """KiCad's ERC verdict on the schematic, with findings grouped by type."""
    from kiwright.kicad import checks

    return _listing(ctx, checks.run_erc(ctx.kicad, ctx.design), severity, type)


@tool(
    tier=Tier.READ,
    categories={Category.CHECK},
    keywords="check board, layout, clearance errors, violations, warnings, unconnected, shorts, "
    "design rules, pass, clean, rerun",
)
def run_drc(
    ctx: Reader,
    severity: Severity | None = None,
    check_schematic_parity: bool = True,
    type: FindingType = None,
) -> Listing[Json]:
    """KiCad's DRC verdict on the board with fresh zone fills, with findings grouped by type."""
    from kiwright.kicad import checks

    return _listing(ctx, checks.run_drc(ctx.kicad, ctx.design, check_schematic_parity), severity, type)


@tool(
    tier=Tier.READ,
    categories={Category.CHECK},
    keywords="in sync, out of sync, match, mismatch, compare netlist, up to date, agree, consistent, lvs, "
    "same, layout versus schematic",
)
def check_parity(ctx: Reader) -> Listing[Json]:
    """Each part, net and field that differs between schematic and board, as KiCad compares them."""
    _ = ctx.schematic
    return _section(ctx, "parity")


@tool(
    tier=Tier.READ,
    categories={Category.CHECK},
    keywords="unrouted, missing, open, left, finished, everything connected, fully routed, complete, forgot",
)
def check_unconnected(ctx: Reader) -> Listing[Json]:
    """Each connection that KiCad finds missing on the board once its zones are filled."""
    return _section(ctx, "unconnected")


def _section(ctx: Reader, section: str) -> Listing[Json]:
    from kiwright.design.review.reporting import report_of_verdict
    from kiwright.kicad import checks
    from kiwright.runtime.verdicts import describe_finding

    whole = checks.run_drc(ctx.kicad, ctx.design, parity=section == "parity")
    for error in whole.not_run(section):
        raise error
    verdict = replace(whole, findings=[one for one in whole.findings if one.section == section])
    ctx.caller.reports.append(lambda: report_of_verdict(ctx.design, verdict))
    heading = {"verdict": "pass" if verdict.passed else "fail", "kicad_version": verdict.kicad_version}
    heading |= {"revision": ctx.revision} | present(notes=verdict.notes)
    return Listing(verdict.findings, lambda one: {"type": one.type} | describe_finding(one), heading)


def _listing(ctx: Reader, verdict: Verdict, severity: Severity | None, kind: str | None) -> Listing[Json]:
    """The filters narrow the findings shown, never the verdict or its counts."""
    from kiwright.design.review.reporting import report_of_verdict
    from kiwright.runtime.git import resolve_commit
    from kiwright.runtime.verdicts import describe_finding, group_findings, report_uri

    ctx.caller.reports.append(lambda: report_of_verdict(ctx.design, verdict))
    heading = verdict.counts() | {"kicad_version": verdict.kicad_version, "revision": ctx.revision}
    heading |= present(git_commit=resolve_commit(ctx.project.folder), notes=verdict.notes)
    heading |= present(ignored_checks=len(verdict.ignored) or None) | {"report": report_uri(verdict)}
    # What fails the verdict counts as an error, whatever KiCad calls it.
    findings = [
        one
        for one in verdict.findings
        if severity in (None, "all", one.severity) or (severity == "error" and one.blocks)
    ]
    if kind:
        chosen = [one for one in findings if one.type == kind.strip().lower()]
        types = {} if chosen else {"types": sorted({one.type for one in findings})}
        return Listing(chosen, lambda one: describe_finding(one, with_ids=True), heading | types)
    return Listing(group_findings((one for one in findings if not one.excluded), 5), extra=heading)
