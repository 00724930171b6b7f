"""What a check found."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from kiwright.base.errors import CheckFailedToRun
from kiwright.base.jsonio import Json

Check = Literal["erc", "drc"]


@dataclass(frozen=True)
class Finding:
    id: str
    type: str
    severity: str
    message: str
    # "violation", or one of DRC's two other lists: "unconnected", "parity".
    section: str = "violation"
    # Each has `description`, `uuid`, `x` and `y`.
    items: list[Json] = field(default_factory=list)
    sheet: str = ""
    excluded: bool = False
    # Why it was excluded.
    comment: str = ""

    @property
    def located(self) -> list[Json]:
        """The items that show where it is. KiCad gives a zone's first corner, which may be far away."""
        return [one for one in self.items if not one["description"].startswith("Zone ")] or self.items

    @property
    def blocks(self) -> bool:
        """Whether this finding alone fails the verdict."""
        if self.excluded:
            return False
        # A symbol's footprint filter is a hint, not a difference between schematic and board.
        differs = self.section == "parity" and self.type != "footprint_filters_mismatch"
        return self.severity == "error" or self.section == "unconnected" or differs


@dataclass(frozen=True)
class Verdict:
    check: Check
    # Names the inputs, so equal keys mean equal verdicts.
    key: str
    kicad_version: str
    findings: list[Finding]
    # The sections that ran. One that did not is reported as null, never as 0.
    sections: list[str]
    # Checks that the project sets to "ignore".
    ignored: list[str]
    notes: list[str]

    @property
    def passed(self) -> bool:
        return not any(finding.blocks for finding in self.findings)

    def not_run(self, *sections: str) -> list[CheckFailedToRun]:
        """An error for each of these sections that is missing."""
        remedy = "Set its severities to error or warning."
        return [
            CheckFailedToRun(f"The {section} check did not run: the project sets it to ignore.", remedy)
            for section in sections
            if section not in self.sections
        ]

    def counts(self) -> Json:
        tally = Counter(
            finding.severity if finding.section == "violation" else finding.section
            for finding in self.findings
            if not finding.excluded
        )
        counts: Json = {
            "verdict": "pass" if self.passed else "fail",
            "errors": tally["error"],
            "warnings": tally["warning"],
        }
        if self.check == "drc":
            counts |= {s: tally[s] if s in self.sections else None for s in ("unconnected", "parity")}
        if not (self.passed or tally["error"]):
            counts["fails_on"] = sorted({one.section for one in self.findings if one.blocks})
        if excluded := sum(finding.excluded for finding in self.findings):
            counts["excluded"] = excluded
        return counts


class Entry(NamedTuple):
    """A finding of any check, as a report file holds it."""

    id: str
    check: str
    rule: str
    # "error", "warning" or "info".
    severity: str
    message: str
    blocks: bool
    # From the workspace; and from 1, or 0 where it has none.
    file: str
    line: int
    source: str
    # Why it was waived or excluded.
    silenced: str | None = None


class Report(NamedTuple):
    # Each check, and why it did not run if it did not.
    checks: dict[str, str]
    entries: list[Entry]
