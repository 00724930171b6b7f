"""KiCad's verdicts as replies: findings in groups, and what an edit did to them."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from kiwright.base.errors import KiwrightError
from kiwright.base.findings import Finding, Verdict
from kiwright.base.jsonio import Json, present
from kiwright.kicad.app import KiCad
from kiwright.kicad.checks import run_drc, run_erc
from kiwright.kicad.jobs import side_by_side
from kiwright.model.board import HEADER
from kiwright.model.project import Design


def report_uri(verdict: Verdict) -> str:
    return f"kicad://report/{verdict.key}"


def describe_finding(finding: Finding, with_ids: bool = False) -> Json:
    items = finding.items
    return {"id": finding.id, "message": finding.message} | present(
        sheet=finding.sheet if finding.sheet != "/" else "",
        at=items and [round(finding.located[0][axis], 3) for axis in "xy"],
        items=[item["description"] for item in items],
        item_ids=with_ids and [item["uuid"] for item in items],
        excluded=finding.excluded,
    )


def group_findings(findings: Iterable[Finding], examples: int) -> list[Json]:
    """By type, those that fail the verdict first. Warnings get one example each."""
    groups: dict[tuple[bool, str, str, str], list[Finding]] = {}
    for one in findings:
        groups.setdefault((not one.blocks, one.section, one.severity, one.type), []).append(one)
    return [
        {"type": kind, "severity": severity, "count": len(members)}
        | present(section=section != "violation" and section)
        | {"findings": [describe_finding(one) for one in members[: 1 if harmless else examples]]}
        for (harmless, section, severity, kind), members in sorted(groups.items())
    ]


def start_checks(pool: ThreadPoolExecutor, kicad: KiCad, design: Design) -> dict[str, Future[Verdict]]:
    """ERC and DRC, each if the design has anything for it."""
    design = design.frozen()
    checks: dict[str, Callable[[KiCad, Design], Verdict]] = {"drc": run_drc, "erc": run_erc}
    started = {
        name: pool.submit(run, kicad, design) for name, run in checks.items() if _has_content(design, name)
    }
    return dict(reversed(started.items()))


class Judgement:
    """ERC and DRC of a design before and after an edit, run side by side."""

    def __init__(self, kicad: KiCad, old: Design, new: Design, files: Iterable[str]) -> None:
        checks = _touched_checks(new, list(files))
        jobs: dict[str, Callable[[Design], Verdict]] = {
            "drc": partial(run_drc, kicad),
            "erc": partial(run_erc, kicad),
        }
        with side_by_side() as pool:
            after = {name: pool.submit(job, new) for name, job in jobs.items() if name in checks}
            before = {name: pool.submit(jobs[name], old) for name in after if _has_content(old, name)}
        try:
            self.after = {name: future.result() for name, future in after.items()}
        except KiwrightError as error:
            error.remedy += " Nothing was written; verify: false skips the check."
            raise
        self._before = {name: _baseline(before.get(name)) for name in after}

    def new_findings(self, check: str) -> list[Finding]:
        return _not_in(self.after[check].findings, self._before[check] or [])

    @property
    def new_errors(self) -> int:
        return sum(finding.blocks for check in self.after for finding in self.new_findings(check))

    def to_json(self) -> Json:
        """A check that the edit cannot have affected is null."""
        return {check: self._describe(check) if check in self.after else None for check in ("erc", "drc")}

    def _describe(self, check: str) -> Json:
        verdict, before = self.after[check], self._before[check]
        described = verdict.counts() | {"new": None, "fixed": None}
        if before is not None:
            fixed = group_findings(_not_in(before, verdict.findings), 0)
            described["new"] = group_findings(self.new_findings(check), 2)
            described["fixed"] = [{"type": group["type"], "count": group["count"]} for group in fixed]
        return described | present(report=verdict.findings and report_uri(verdict), notes=verdict.notes)


def _touched_checks(design: Design, files: list[str]) -> set[str]:
    checks = set()
    for file in files:
        if file.endswith((".kicad_pcb", ".kicad_dru")):
            checks.add("drc")
        elif file.endswith((".kicad_sym", "sym-lib-table")):
            checks.add("erc")
        elif file.endswith((".kicad_sch", ".kicad_pro", ".kicad_mod", "fp-lib-table")):
            checks |= {"erc", "drc"}
    return {check for check in checks if _has_content(design, check)}


def _has_content(design: Design, check: str) -> bool:
    if check == "erc":
        return (
            design.has_schematic
            and design.document(design.project.schematic_file).child("symbol", "sheet", "wire") is not None
        )
    return design.has_board and any(child.head not in HEADER for child in design.board.node.children())


def _baseline(run: "Future[Verdict] | None") -> list[Finding] | None:
    """None when the design could not be judged before the edit, which may be what the edit mends."""
    try:
        return run.result().findings if run else []
    except KiwrightError:
        return None


def _not_in(findings: list[Finding], others: list[Finding]) -> list[Finding]:
    known = {(one.id, one.severity) for one in others if not one.excluded}
    return [one for one in findings if (one.id, one.severity) not in known and not one.excluded]
