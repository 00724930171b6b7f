"""Runs export jobs on a design whose zones are freshly filled and whose sheets all load."""

from collections.abc import Mapping

from kiwright.design.copper.fill import refill_zones
from kiwright.kicad.app import KiCad
from kiwright.kicad.jobs import Files, Job, run_job, side_by_side
from kiwright.kicad.netlist import read_netlist
from kiwright.model.draft import Draft
from kiwright.model.project import Design


def with_fresh_fills(kicad: KiCad, design: Design) -> Design:
    """A copy in memory: the user's board keeps its bytes."""
    draft = Draft(design.frozen(), seed="fill")
    refill_zones(kicad, draft)
    return draft.frozen()


def run_jobs(kicad: KiCad, design: Design, jobs: Mapping[str, Job]) -> dict[str, Files]:
    """The files of each job, from the design as it is."""
    design = design.frozen()
    with side_by_side() as pool:
        running = {name: pool.submit(run_job, kicad, design, one) for name, one in jobs.items()}
        # KiCad plots a schematic without a sheet that it cannot load. Its netlist shows that.
        if not all(one.reads_board for one in jobs.values()):
            read_netlist(kicad, design)
    return {name: future.result() for name, future in running.items()}


def export(kicad: KiCad, design: Design, *jobs: Job, copper: bool = True) -> Files:
    """`copper` is False when the output shows none, which saves the fill."""
    if copper and any(one.reads_board for one in jobs):
        design = with_fresh_fills(kicad, design)
    made = run_jobs(kicad, design, {str(index): one for index, one in enumerate(jobs)})
    return {name: data for files in made.values() for name, data in files.items()}
