"""KiCad's checks of a whole project, and then the plots that are wanted of it."""

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

from kiwright.base.errors import CheckFailed, CheckFailedToRun, KiwrightError
from kiwright.base.findings import Verdict
from kiwright.base.jsonio import Json
from kiwright.design.export.exporter import with_fresh_fills
from kiwright.design.pcb.outline import find_outline
from kiwright.kicad.app import KiCad
from kiwright.kicad.checks import run_drc, run_erc
from kiwright.kicad.jobs import Files, Job, run_job, side_by_side
from kiwright.model.project import Design


@dataclass
class Inspection:
    design: Design
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    # Why a check has no verdict.
    unrun: dict[str, KiwrightError] = field(default_factory=dict)
    _made: dict[str, Future[Files]] = field(default_factory=dict)

    def made(self, name: str) -> Files:
        """The files of a job. Raises what the job raised."""
        return self._made[name].result()

    def counts(self) -> Json:
        return {
            name: self.verdicts[name].counts() if name in self.verdicts else None for name in ("erc", "drc")
        }

    def blockers(self) -> list[KiwrightError]:
        """All that forbids a release."""
        found: list[KiwrightError] = [
            CheckFailedToRun(f"{name.upper()} did not run: {error.message}", error.remedy)
            for name, error in self.unrun.items()
        ]
        for name, verdict in self.verdicts.items():
            if kinds := sorted({finding.type for finding in verdict.findings if finding.blocks}):
                found.append(
                    CheckFailed(f"{name.upper()} fails: {', '.join(kinds)}.", f"Fix what run_{name} lists.")
                )
        if drc := self.verdicts.get("drc"):
            found += drc.not_run("unconnected", *["parity"] * self.design.has_schematic)
        if self.design.has_board and find_outline(self.design.board) is None:
            found.append(CheckFailed("The board has no closed outline.", "Draw one with pcb_set_outline."))
        return found


def inspect(kicad: KiCad, design: Design, jobs: Mapping[str, Job], only_if_clean: bool = False) -> Inspection:
    """The DRC and the board's jobs read one and the same fresh fill."""
    inspection = Inspection(design := design.frozen())
    with side_by_side() as pool:
        filling = pool.submit(with_fresh_fills, kicad, design)
        checks = {"erc": pool.submit(run_erc, kicad, design)}
        checks["drc"] = pool.submit(lambda: run_drc(kicad, filling.result()))
        for name, check in checks.items():
            try:
                inspection.verdicts[name] = check.result()
            except KiwrightError as error:
                inspection.unrun[name] = error
        if not (only_if_clean and inspection.blockers()):
            # A board that cannot be filled has no DRC either, so its plots reach no release.
            filled = design if filling.exception() else filling.result()
            inspection._made = {name: pool.submit(run_job, kicad, filled, one) for name, one in jobs.items()}
    return inspection
