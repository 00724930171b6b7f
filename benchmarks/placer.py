"""Real designs placed from scratch, beside their designers' placements, and plans placed untold."""

import statistics
import sys
from itertools import takewhile

from harness import new_judge, new_lab, record, timed
from kiwright.design import placer, router
from support.client import Refused, step
from support.designs import corpus
from support.small_circuits import CIRCUITS
from support.unplace import airwire_length, decoupling, measure, pads_of, unplace
from support.whole_boards import PLANS, steps_of

JUDGE = new_judge()
DESIGNS = [
    *("ecc83-pp", "sonde xilinx", "pic_programmer", "complex_hierarchy", "interf_u", "StickHub"),
    *("carte_test", "multichannel_mixer", "kit-dev-coldfire-xilinx_5213", "video"),
    *("rp2040-guide", "ch32v003-promicro", "rp2350-stamp", "astro-core", "glasgow"),
]


def gaps(pads):
    """In millimetres, as lists."""
    found = zip(("to_pin", "to_capacitor"), decoupling(pads), strict=True)
    return {way: sorted(round(gap, 1) for gap in by_name.values()) for way, by_name in found}


def spread(rows, key="decoupling"):
    """Takes the lists out of the rows, and leaves the worst of each."""
    pooled = {way: [gap for row in rows for gap in row[key][way]] for way in ("to_pin", "to_capacitor")}
    for row in rows:
        row[key] = {f"farthest_{way}": max(found, default=None) for way, found in row[key].items()}
    return {
        way: {"count": len(found), "median": statistics.median(found), "most": max(found)}
        | {"over_5_mm": sum(gap > 5 for gap in found)}
        for way, found in pooled.items()
        if found
    }


def untold():
    plans = CIRCUITS | {name: steps_of(name) for name in PLANS if PLANS[name].exists()}
    with new_lab() as lab:
        session = lab.connect()
        for steps in plans.values():
            before = takewhile(lambda one: one["tool"] != "pcb_place", steps)
            session.call("apply_plan", steps=[*before, step("pcb_place")], verify=False)
        projects = {name: lab.workspace / name / f"{name}.kicad_pro" for name in plans}
        return {name: {"decoupling": gaps(pads_of(JUDGE, project))} for name, project in projects.items()}


def from_scratch(name):
    with new_lab() as lab:
        project, reports = lab.copy(name), []
        for other in set(project.parent.glob("*.kicad_pcb")) - {project.with_suffix(".kicad_pcb")}:
            other.unlink()
        unplace(project, keep=lambda _: True)
        theirs, their_faults = measure(JUDGE, project)

        async def on_progress(done, total, message):
            reports.append(done)

        result = {"parts_placed": unplace(project)}
        session = lab.connect({"progress_handler": on_progress})
        try:
            with timed() as taken:
                reply = session.call("pcb_place")
        except Refused as refusal:
            return result | {"refused": refusal.error["message"]}
        ours, faults = measure(JUDGE, project)
        return result | {
            "airwire_ratio": round(airwire_length(ours) / airwire_length(theirs), 3),
            "decoupling": gaps(ours),
            "designers_decoupling": gaps(theirs),
            "errors": faults,
            "designers_errors": their_faults,
            "references_hidden": len(reply.get("references_hidden", [])),
            "wall_s": round(taken.wall, 1),
            "cpu_s": round(taken.cpu, 1),
            "progress_reports": len(reports),
        }


if __name__ == "__main__":
    placer.warm_up()
    router.warm_up()
    designs = {name: from_scratch(name) for name in sys.argv[1:] or DESIGNS if name in corpus()}
    placed = [one for one in designs.values() if "refused" not in one]
    summary = {
        "placed": len(placed),
        "refused": len(designs) - len(placed),
        "with_new_errors": sum(bool(one["errors"] - one["designers_errors"]) for one in placed),
        "median_airwire_ratio": statistics.median(one["airwire_ratio"] for one in placed),
        "decoupling": spread(placed),
        "designers_decoupling": spread(placed, "designers_decoupling"),
    }
    plans = untold()
    summary["decoupling_in_plans"] = spread(plans.values())
    record("placer", summary | {"designs": designs, "plans": plans})
