"""Findings with the file and line that each is about, for reports that CI systems read."""

import re
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING

from kiwright.base.errors import KiwrightError
from kiwright.base.findings import Entry, Report, Verdict
from kiwright.model.blobs import Blob
from kiwright.model.project import Design

if TYPE_CHECKING:
    from kiwright.design.review.engine import Review
    from kiwright.design.review.issues import Issue
    from kiwright.design.review.study import Study

_ID = re.compile(rb'\((?:uuid|tstamp) "?([0-9a-fA-F-]{36})')


def report_of_checks(
    design: Design, runs: Mapping[str, Future[Verdict]], failing: Collection[str] = ()
) -> Report:
    entries = []
    for check, run in runs.items():
        try:
            entries += report_of_verdict(design, run.result(), failing).entries
        except KiwrightError as error:
            entries.append(_did_not_run(design, check, error))
    return Report(dict.fromkeys(runs, ""), entries)


def report_of_verdict(design: Design, verdict: Verdict, failing: Collection[str] = ()) -> Report:
    """`failing` holds the severities that fail the verdict, beyond what KiCad's own rule fails."""
    project, entries = design.project, []
    files = {one.name: one.file for one in design.schematic.sheets} if verdict.check == "erc" else {}
    for one in verdict.findings:
        file = files.get(one.sheet, project.schematic_file) if verdict.check == "erc" else project.board_file
        message = "; ".join([one.message, *(item["description"] for item in one.items)])
        place = _place(design, file, (item["uuid"] for item in one.items))
        silenced = (one.comment or "Excluded in KiCad") if one.excluded else None
        severity, source = "error" if one.blocks else one.severity, f"KiCad {verdict.kicad_version}"
        blocks = one.blocks or (one.severity in failing and not one.excluded)
        entries.append(
            Entry(one.id, verdict.check, one.type, severity, message, blocks, *place, source, silenced)
        )
    return Report({verdict.check: ""}, entries)


def report_of_review(study: "Study", review: "Review", failing: Collection[str]) -> Report:
    """`failing` holds the severities that fail the verdict."""
    checks = {
        name: "" if number else "; ".join(review.unchecked.get(name, ()))
        for name, number in review.examined.items()
    }
    entries = [
        Entry(
            one.id,
            review.audit_of[one.id],
            one.rule.name,
            one.severity,
            f"{one.message} {one.fix}",
            one.severity in failing and not one.waived,
            *_place_of_issue(study, one),
            f"{one.rule.source} ({one.rule.basis})",
            one.waived or None,
        )
        for one in (*review.issues, *review.waived)
    ]
    entries += [_did_not_run(study.design, name, error) for name, error in review.failures.items()]
    return Report(checks, entries)


def _did_not_run(design: Design, check: str, error: KiwrightError) -> Entry:
    return Entry(
        check, check, error.kind, "error", error.message, True, *_place(design, "", ()), error.remedy
    )


def _place_of_issue(study: "Study", issue: "Issue") -> tuple[str, int]:
    design = study.design
    if issue.rule.on_board or not design.has_schematic:
        ids = [
            *issue.evidence.get("item_ids", ()),
            *(study.footprints[r].id for r in issue.refs if r in study.footprints),
        ]
        return _place(design, design.project.board_file, ids)
    parts = (part for ref in issue.refs[:1] for part in design.schematic.parts_by_ref.get(ref, ()))
    unit = next((part.units[0] for part in parts), None)
    if unit is None:
        return _place(design, design.schematic.sheet(issue.sheet or None).file, ())
    return _place(design, unit.sheet.file, [unit.symbol.id])


def _place(design: Design, file: str, ids: Iterable[str]) -> tuple[str, int]:
    project = design.project
    file = file or (project.board_file if design.has_board else project.schematic_file)
    blob = design.blob(file)
    lines = blob.derive(_lines_of_ids) if blob else {}
    line = next((lines[key] for one in ids if (key := one.lower().encode()) in lines), 0)
    return project.path(file).relative_to(project.workspace).as_posix(), line


def _lines_of_ids(blob: Blob) -> dict[bytes, int]:
    lines, line, counted = {}, 1, 0
    for found in _ID.finditer(blob.data):
        line += blob.data.count(b"\n", counted, found.start())
        counted = found.start()
        lines[found[1].lower()] = line
    return lines
