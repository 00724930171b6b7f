"""Running audits, and what comes of them once the waivers are applied."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Literal, NamedTuple

from kiwright.base.errors import KiwrightError
from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.design.review.issues import SEVERITIES, Examined, Issue, Results, Unchecked, listed
from kiwright.design.review.study import Study
from kiwright.kicad.jobs import side_by_side


class Audit(NamedTuple):
    # module.function in this package, loaded on first use.
    function: str
    needs: Literal["", "schematic", "board", "placed"] = ""
    # Whether a circuit that is only simulated can have such a fault.
    suits_simulation: bool = False
    # It runs KiCad's DRC, which takes seconds to minutes.
    is_slow: bool = False
    # It reads more than the design's own files, so its results are not kept.
    looks_outside: bool = False


AUDITS = {
    "decoupling": Audit("decoupling.audit"),
    "power": Audit("power.audit"),
    "floating_inputs": Audit("inputs.audit"),
    "pullups": Audit("pullups.audit"),
    "swapped_signals": Audit("swaps.audit"),
    "leds": Audit("leds.audit"),
    "usb_c": Audit("usb.audit_usb_c"),
    "esd": Audit("usb.audit_esd"),
    "crystals": Audit("crystals.audit"),
    "capacitor_voltage": Audit("stress.audit_voltage"),
    "polarity": Audit("stress.audit_polarity"),
    "logic_levels": Audit("levels.audit"),
    "pins_to_pads": Audit("pads.audit", "schematic", looks_outside=True),
    "bom": Audit("sourcing.audit", looks_outside=True),
    "track_current": Audit("currents.audit", "placed"),
    "return_paths": Audit("returns.audit", "placed"),
    "pair_skew": Audit("lengths.audit", "placed"),
    "creepage": Audit("spacing.audit", "placed"),
    "thermal_vias": Audit("thermal.audit", "placed"),
    "test_coverage": Audit("production.audit_test_coverage"),
    "assembly": Audit("production.audit_assembly", "placed"),
    "dfm": Audit("measured.audit_fab", "board", is_slow=True, looks_outside=True),
    "silkscreen": Audit("measured.audit_silkscreen", "board", is_slow=True, looks_outside=True),
    "readability": Audit("readability.audit", "schematic", suits_simulation=True),
}


@dataclass
class Review:
    issues: list[Issue] = field(default_factory=list)
    waived: list[Issue] = field(default_factory=list)
    # How many things each audit that ran has judged.
    examined: dict[str, int] = field(default_factory=dict)
    # By audit and reason, the parts or nets that it could not judge.
    unchecked: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    # Audits that should have run, and did not.
    failures: dict[str, KiwrightError] = field(default_factory=dict)
    audit_of: dict[str, str] = field(default_factory=dict)

    def counts(self) -> Json:
        errors, warnings, notes = (sum(one.severity == level for one in self.issues) for level in SEVERITIES)
        return {"errors": errors, "warnings": warnings, "infos": notes} | present(
            waived=len(self.waived) or None
        )

    def coverage(self, most_names: int) -> Json:
        """Audits that could not run for one reason are told together."""
        by_reason: dict[str, list[str]] = {}
        for name, reasons in self.unchecked.items():
            told = [f"{listed(names, most_names)}: {why}" if names else why for why, names in reasons.items()]
            by_reason.setdefault("; ".join(told), []).append(name)
        idle = [name for name, number in self.examined.items() if not number and name not in self.unchecked]
        return present(
            checked={name: number for name, number in self.examined.items() if number},
            nothing_to_check=idle,
            not_checked={", ".join(names): why for why, names in by_reason.items()},
        )


def run_audits(
    study: Study,
    names: Iterable[str],
    arguments: Mapping[str, Json],
    progress: Callable[[int, int, str], None] = lambda done, total, name: None,
) -> Review:
    """`arguments` holds what some audits need beyond the study, by audit."""
    review = Review()
    waivers = {one.id: one for one in study.intent.waivers}
    # Without its nets there is no review, so this failure is the caller's.
    _ = study.circuit
    jobs = {name: partial(_results, study, AUDITS[name], arguments.get(name, {})) for name in names}
    with side_by_side() as pool:
        waiting: dict[str, Callable[[], list[Issue | Examined | Unchecked]]] = {
            name: pool.submit(job).result for name, job in jobs.items() if AUDITS[name].is_slow
        }
        for name in sorted(jobs, key=waiting.__contains__):
            progress(len(review.examined), len(jobs), name)
            try:
                results = waiting.get(name, jobs[name])()
            except Exception as failure:
                error = failure if isinstance(failure, KiwrightError) else _bug(name, failure)
                review.failures[name], results = error, [Unchecked(f"did not run: {error.message}")]
            _collect(review, name, results)
    found = sorted({one.id: one for one in reversed(review.issues)}.values(), key=lambda one: one.order)
    review.issues = []
    for issue in found:
        waiver = waivers.get(issue.id)
        # What was waived as a warning is not waived once it is an error.
        if waiver and SEVERITIES.index(waiver.severity) <= SEVERITIES.index(issue.severity):
            review.waived.append(replace(issue, waived=waiver.reason))
        else:
            review.issues.append(issue)
    return review


def _bug(name: str, failure: Exception) -> KiwrightError:
    """One audit that meets something unforeseen must not cost the user the others."""
    logging.getLogger(__name__).exception("The audit %s failed", name, exc_info=failure)
    said = f"{type(failure).__name__}: {failure}"
    return KiwrightError(f"kiwright failed in {name}: {said}", "This is a bug; the server's log has more.")


def _collect(review: Review, name: str, results: list[Issue | Examined | Unchecked]) -> None:
    review.examined[name] = sum(one.number for one in results if isinstance(one, Examined))
    for one in results:
        if isinstance(one, Issue):
            review.issues.append(one)
            review.audit_of[one.id] = name
        elif isinstance(one, Unchecked):
            names = review.unchecked.setdefault(name, {}).setdefault(one.why, [])
            names += filter(None, [one.name])
    for names in review.unchecked.get(name, {}).values():
        names.sort(key=natural_key)


def _results(study: Study, audit: Audit, arguments: Json) -> list[Issue | Examined | Unchecked]:
    if why := _obstacle(study, audit):
        return [Unchecked(why)]
    module, _, name = audit.function.partition(".")
    function: Callable[..., Results] = getattr(import_module(f"{__package__}.{module}"), name)
    return list(function(study, **arguments)) if audit.looks_outside else study.derive(function)


def _obstacle(study: Study, audit: Audit) -> str:
    if study.circuit.is_simulation and not audit.suits_simulation:
        return "the circuit is drawn for simulation"
    if audit.needs == "schematic" and not study.design.has_schematic:
        return "no schematic"
    if audit.needs in ("board", "placed") and not study.footprints:
        return "no parts on a board"
    return "the parts are not placed in an outline" if audit.needs == "placed" and not study.is_placed else ""
