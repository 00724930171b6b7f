"""The audits in which KiCad does the measuring: a fab's limits, and the silkscreen."""

import re
from collections.abc import Iterable, Sequence

from kiwright.base.findings import Finding
from kiwright.base.units import nm
from kiwright.design.release.fab import Fab
from kiwright.design.release.fab_check import LIMITS, check_fab, is_beyond
from kiwright.design.review.issues import Examined, Results, Rule, Unchecked, issue_id, listed, step
from kiwright.design.review.study import Study
from kiwright.geometry.plane import Point
from kiwright.kicad.checks import run_drc
from kiwright.model.intent import read_intent
from kiwright.model.project import Design

_SILK = {
    "silk_over_copper": "on bare copper, where the fab will cut it away",
    "silk_overlap": "on other silkscreen",
    "silk_edge_clearance": "across the board's edge",
    "text_height": "under the least height",
    "text_thickness": "under the least thickness",
}
_OWNER = re.compile(r" of (\S+)")
_NET = re.compile(r"\[(?!<no net>)(.+)\]")
_DRILL_TOLERANCE_MM = 0.05
_FIXES = {
    "min_clearance": "Reroute the track, or raise the zone's clearance with pcb_edit_zone.",
    "min_track_width": "Widen them with pcb_set_track_width.",
    "min_through_hole_diameter min_via_diameter min_via_annular_width": (
        "Resize vias with pcb_set_via_size, and pads with pcb_edit_pads."
    ),
    "min_hole_clearance min_copper_edge_clearance": (
        "Raise the board's limit with rules_set_limits, then pcb_fill_zones. Move any track or pad."
    ),
    "min_hole_to_hole": "Move the holes apart.",
    "min_text_height min_text_thickness": "Enlarge the text with pcb_edit_text.",
    "outline": "Draw one with pcb_set_outline.",
}


def audit_fab(study: Study, fab: Fab, is_chosen: bool, presets: Sequence[Fab]) -> Results:
    design = study.design
    source = f"{fab.title}'s limits of {fab.date}" if is_chosen else "Usual limits, since no fab is chosen"
    limits = fab.limits_for(len(study.board.copper_layers))
    yield Examined(len(limits))
    for found in check_fab(study.kicad, design, fab):
        worst, limit = found.get("worst", []), found["limit"]
        described = [text for place in worst for text in place["items"]]
        makers = [one.name for one in presets if not is_beyond(design, one, found)]
        # Finer fabs, castellations and drawn text explain the other limits, but no drill is this exact.
        is_far = limit == "min_hole_clearance" and found["least"] < _DRILL_TOLERANCE_MM
        is_far = is_far or (limit == "min_track_width" and not makers)
        fix = next((text for names, text in _FIXES.items() if limit in names.split()), "Change the board.")
        fix += (
            f" Or choose {' or '.join(makers)} with rules_apply_fab_preset."
            if makers
            else " No fab preset allows this."
        )
        yield Rule(_rule_name(limit), "kicad" if worst else "calculated", source, True)(
            found["severity"] if is_chosen else "warning" if is_far else "info",
            f"{limit.removeprefix('min_').replace('_', ' ').capitalize()}: {found['message']}.",
            fix,
            refs=parts_named(study, described),
            nets=nets_named(described),
            subject=_subject(study.design, fab.name) if is_chosen else fab.name,
            at=[Point(*map(nm, place["at"])) for place in worst if place["at"]],
            worst=described[:2],
        )


def fab_of_issue(design: Design, id: str, fabs: Iterable[str]) -> str | None:
    """The fab that `audit_fab` must be given for a finding to have this id, if there is one."""
    subjects = {name: _subject(design, name) for name in fabs}
    ids = {issue_id(_rule_name(limit), one): name for name, one in subjects.items() for limit in LIMITS}
    return ids.get(id)


def _rule_name(limit: str) -> str:
    return f"fab_{limit.removeprefix('min_')}"


def _subject(design: Design, fab: str) -> str:
    """The generic fab also stands in for none, with milder findings, which keep ids of their own."""
    return "generic, by name" if fab == "generic" and not read_intent(design).fab else fab


def audit_silkscreen(study: Study) -> Results:
    verdict = run_drc(study.kicad, study.design)
    yield Examined(len(study.footprints))
    groups: dict[str, list[Finding]] = {}
    for finding in verdict.findings:
        if finding.type in _SILK and not finding.excluded:
            groups.setdefault(finding.type, []).append(finding)
    for kind, findings in groups.items():
        described = [item["description"] for one in findings for item in one.items]
        refs = parts_named(study, described)
        movable = parts_named(study, (text for text in described if text.startswith("Reference")))
        yield Rule(kind, "kicad", "KiCad's DRC", on_board=True)(
            "info",
            f"In {len(findings)} place{'s' * (len(findings) > 1)}, silkscreen is {_SILK[kind]}.",
            "Tidy the references with pcb_tidy_silkscreen, and move the rest.",
            refs=refs,
            subject="all",
            at=[Point(nm(one.items[0]["x"]), nm(one.items[0]["y"])) for one in findings[:20] if one.items],
            steps=[step("pcb_tidy_silkscreen", refs=movable)] if movable and kind.startswith("silk") else [],
        )
    if ignored := [kind for kind in _SILK if kind in verdict.ignored]:
        yield Unchecked(f"the project ignores {listed(ignored, 5)}")


def parts_named(study: Study, descriptions: Iterable[str]) -> list[str]:
    """In KiCad's descriptions of items, such as "Pad 1 [GND] of R1 on F.Cu"."""
    named = (found[1] for text in descriptions if (found := _OWNER.search(text)))
    return [ref for ref in dict.fromkeys(named) if ref in study.footprints]


def nets_named(descriptions: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(found[1] for text in descriptions if (found := _NET.search(text))))
