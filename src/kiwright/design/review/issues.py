"""What an audit yields: issues, what it examined, and what it could not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from kiwright.base.jsonio import Json, fingerprint, present
from kiwright.base.text import natural_key
from kiwright.geometry.plane import Point

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
# KiCad said so; it follows from the design's own figures; or it rests on a rule of thumb.
Basis = Literal["kicad", "calculated", "heuristic"]
_NAMES_IN_BRIEF = 8


def issue_id(rule: str, subject: object) -> str:
    return fingerprint([rule, subject], 8)


@dataclass(frozen=True)
class Rule:
    name: str
    basis: Basis
    source: str
    on_board: bool = False

    def __call__(
        self,
        severity: Severity,
        message: str,
        fix: str,
        *,
        refs: Iterable[str] = (),
        nets: Iterable[str] = (),
        subject: object = None,
        steps: Iterable[Json] = (),
        at: Iterable[Point] = (),
        sheet: str = "",
        **evidence: object,
    ) -> "Issue":
        """`subject` names what the issue is about, for its id. By default, its parts do, or else its nets."""
        refs, nets = list(dict.fromkeys(refs)), list(dict.fromkeys(nets))
        key = issue_id(self.name, subject or sorted(refs) or sorted(nets))
        facts = present(**evidence)
        return Issue(key, self, severity, message, fix, refs, nets, facts, list(steps), list(at), sheet)


@dataclass(frozen=True)
class Issue:
    id: str
    rule: Rule
    severity: Severity
    message: str
    fix: str
    refs: list[str]
    nets: list[str]
    evidence: Json = field(default_factory=dict)
    # A plan that makes the fix, where that is safe.
    steps: list[Json] = field(default_factory=list)
    # On the board, or on `sheet`.
    at: list[Point] = field(default_factory=list)
    sheet: str = ""
    # The reason, if it has been waived.
    waived: str = ""

    @property
    def order(self) -> tuple[int, str, list[tuple[str | int, ...]], str]:
        return SEVERITIES.index(self.severity), self.rule.name, [*map(natural_key, self.refs[:2])], self.id

    def brief(self) -> Json:
        return self._heading(_NAMES_IN_BRIEF if self.severity != "info" else 3) | present(
            has_steps=bool(self.steps)
        )

    def _heading(self, most: int) -> Json:
        row = {"id": self.id, "rule": self.rule.name, "severity": self.severity, "basis": self.rule.basis}
        more = present(more_refs=len(self.refs[most:]) or None, more_nets=len(self.nets[most:]) or None)
        names = {"refs": self.refs[:most], "nets": self.nets[:most]}
        return row | names | more | {"message": self.message} | present(waived=self.waived)

    def in_full(self, most_names: int = 200) -> Json:
        return (
            self._heading(most_names)
            | present(evidence=self.evidence)
            | present(sheet=self.sheet, at=[[round(v, 2) for v in point.in_mm()] for point in self.at[:4]])
            | {"source": self.rule.source, "fix": self.fix}
            | present(steps=self.steps)
        )


class Examined(NamedTuple):
    """How many things of the audit's kind were judged."""

    number: int = 1


class Unchecked(NamedTuple):
    why: str
    # A part or a net; empty for the whole audit.
    name: str = ""


Results = Iterator[Issue | Examined | Unchecked]


def step(tool: str, **arguments: object) -> Json:
    return {"tool": tool, "args": present(**arguments)}


def listed(names: Iterable[object], most: int = 4) -> str:
    """As in "R1, R2 and 5 more"."""
    texts = list(dict.fromkeys(map(str, names)))
    if len(texts) > most:
        texts[most - 1 :] = [f"{len(texts) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def not_fitted(refs: list[str]) -> str:
    return f" ({listed(refs)} {'is' if len(set(refs)) == 1 else 'are'} not fitted)" if refs else ""
