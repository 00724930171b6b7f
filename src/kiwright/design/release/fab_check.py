"""Whether a fab can make a board. KiCad measures the copper against the fab's limits alone."""

import copy
import json
import math
import re
from dataclasses import replace

from kiwright.base.findings import Finding
from kiwright.base.jsonio import Json, present
from kiwright.base.units import mm
from kiwright.design.export.exporter import export
from kiwright.design.new_project import DEFAULT_NET_CLASS
from kiwright.design.pcb.outline import find_outline
from kiwright.design.pcb.stackup import board_thickness
from kiwright.design.release.fab import Fab
from kiwright.design.release.silenced import DRC_ERRORS
from kiwright.design.release.stackup import board_size
from kiwright.kicad.app import KiCad
from kiwright.kicad.jobs import Files, Job, job
from kiwright.kicad.reports import drc_findings
from kiwright.model.blobs import Blob
from kiwright.model.project import Design

# KiCad's findings, and the limit that each is about.
_LIMIT_OF = {
    "clearance": "min_clearance",
    "track_width": "min_track_width",
    "drill_out_of_range": "min_through_hole_diameter",
    "via_diameter": "min_via_diameter",
    "annular_width": "min_via_annular_width",
    "hole_to_hole": "min_hole_to_hole",
    "hole_clearance": "min_hole_clearance",
    "copper_edge_clearance": "min_copper_edge_clearance",
    "text_height": "min_text_height",
    "text_thickness": "min_text_thickness",
}
# All that a finding's `limit` may be.
LIMITS = (*_LIMIT_OF.values(), "layers", "outline", "size", "thickness", "blind_vias")
_SLOW_WARNINGS = ["silk_overlap", "silk_over_copper", "silk_edge_clearance", "copper_sliver"]
_SLOW_WARNINGS += ["isolated_copper", "connection_width", "lib_footprint_issues", "lib_footprint_mismatch"]
_ACTUAL = re.compile(r"actual (-?[0-9]+[.,]?[0-9]*) mm")
_EXAMPLES = 3
# KiCad lists no more findings of one kind.
_MOST_LISTED, _MOST_CLEARANCES_LISTED = 199, 499


def limits_job(design: Design, fab: Fab) -> Job:
    """A DRC of the copper as it is filled now, which the project's rules and exclusions cannot silence."""
    project = design.project
    settings = copy.deepcopy(design.json(project.settings_file))
    limits = dict.fromkeys(_LIMIT_OF.values(), 0.0) | fab.limits_for(len(design.board.copper_layers))
    severities = dict.fromkeys([*DRC_ERRORS, *_SLOW_WARNINGS], "ignore") | dict.fromkeys(_LIMIT_OF, "error")
    settings["board"] = {
        "design_settings": {"meta": {"version": 2}, "rules": limits, "rule_severities": severities}
    }
    # KiCad ignores a class that is not complete, and then measures against its own 0.2 mm.
    default = DEFAULT_NET_CLASS | {"clearance": limits["min_clearance"]}
    settings["net_settings"] = {"classes": [default], "meta": {"version": 4}}
    reads = {project.settings_file: json.dumps(settings).encode(), project.rules_file: b"(version 1)\n"}
    made = job("pcb drc", "--format", "json", "--units", "mm", "--severity-error", file="fab-limits.json")
    return replace(made, reads={name: Blob(data, name) for name, data in reads.items()})


def fab_findings(design: Design, fab: Fab, report: Files) -> list[Json]:
    """One entry for each limit that the board passes. `report` is what `limits_job` made."""
    limits = fab.limits_for(len(design.board.copper_layers))
    findings = drc_findings(json.loads(report["fab-limits.json"]))
    found = _board_findings(design, fab)
    for kind, name in _LIMIT_OF.items():
        listed = [one for one in findings if one.type == kind]
        # A pad or zone may ask for more clearance than the fab does.
        under = [one for one in listed if name in limits and (_actual(one) or 0) < limits[name]]
        if under:
            most = _MOST_CLEARANCES_LISTED if kind == "clearance" else _MOST_LISTED
            found.append(_limit_finding(name, limits[name], under, is_cut_short=len(listed) >= most))
    return sorted(found, key=lambda one: (one["severity"], one["limit"]))


def check_fab(kicad: KiCad, design: Design, fab: Fab) -> list[Json]:
    """`fab_findings` of the board with fresh fills."""
    return fab_findings(design, fab, export(kicad, design, limits_job(design, fab)))


def is_beyond(design: Design, fab: Fab, found: Json) -> bool:
    """Whether this fab could not make what `fab_findings` found for another."""
    if "worst" in found:
        limit = fab.limits_for(len(design.board.copper_layers)).get(found["limit"], 0)
        return bool(found.get("least", 0) < limit)
    return any(one["limit"] == found["limit"] for one in _board_findings(design, fab))


def _actual(finding: Finding) -> float | None:
    """KiCad gives no figure for the strokes of an outline font."""
    measured = _ACTUAL.search(finding.message)
    return float(measured[1].replace(",", ".")) if measured else None


def _limit_finding(name: str, limit: float, under: list[Finding], is_cut_short: bool) -> Json:
    under = sorted(under, key=lambda one: math.inf if (actual := _actual(one)) is None else actual)
    least = _actual(under[0])
    message = f"{len(under)}{' or more' * is_cut_short} under {limit} mm"
    return {
        "limit": name,
        "severity": "warning" if name.startswith("min_text") else "error",
        "message": message if least is None else f"{message}, down to {least:g} mm",
        **present(least=least),
        "worst": [*map(_place, under[:_EXAMPLES])],
    }


def _place(finding: Finding) -> Json:
    at = [round(finding.items[0][axis], 3) for axis in "xy"] if finding.items else None
    return {"at": at, "items": [item["description"] for item in finding.items]}


def _board_findings(design: Design, fab: Fab) -> list[Json]:
    board, made = design.board, fab.boards
    faults: list[tuple[str, str, str]] = []
    if (layers := len(board.copper_layers)) not in made.layers:
        faults.append(("layers", "error", f"{layers} copper layers; it makes {made.layers}"))
    if find_outline(board) is None:
        faults.append(("outline", "error", "no closed outline on Edge.Cuts"))
    else:
        size = sorted(map(mm, board_size(board)))
        said = f"{size[0]:g} x {size[1]:g} mm; it makes {list(made.min_size)} to {list(made.max_size)}"
        sides = zip(sorted(made.min_size), size, sorted(made.max_size), strict=True)
        faults += [("size", "error", said)] * (not all(least <= side <= most for least, side, most in sides))
    thickness = mm(board_thickness(board))
    if made.thicknesses and not any(abs(thickness - one) <= one / 10 for one in made.thicknesses):
        faults.append(("thickness", "warning", f"{thickness} mm; it makes {made.thicknesses}"))
    hidden = [via for via in board.vias if via.type != "through" and set(via.layers) != {"F.Cu", "B.Cu"}]
    if hidden and not made.blind_vias:
        faults.append(("blind_vias", "error", f"{len(hidden)} blind, buried or micro vias"))
    return [{"limit": name, "severity": severity, "message": said} for name, severity, said in faults]
