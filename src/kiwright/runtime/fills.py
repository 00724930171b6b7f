"""The one place that keeps zone fills honest: after any plan, a fill is current or it is gone."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from kiwright.base.errors import KiwrightError, NotFound
from kiwright.base.jsonio import Json, present
from kiwright.model.draft import Draft
from kiwright.runtime.history import History

if TYPE_CHECKING:
    from kiwright.kicad.app import KiCad


def settle_fills(kicad: "KiCad", history: History, draft: Draft, will_be_judged: bool) -> Json:
    """Refills if a step asked or KiCad runs anyway; else drops what is stale. Adds to the receipt."""
    project = draft.project
    files = {project.board_file, project.settings_file, project.rules_file}
    if not draft.fill_wanted and not draft.last_filled and not draft.touches(files):
        return {}
    from kiwright.design.copper.fill import drop_fill, refill_zones
    from kiwright.design.copper.stale import affected_pours

    if not draft.has_board:
        return {}
    # Brings `restored` up to date with any edit that followed the restoring.
    restoring = draft.restored and draft.changes() and files & draft.restored
    if restoring and not draft.fill_wanted and _is_as_it_was(history, draft):
        return {}
    stale = affected_pours(draft.last_filled or draft.base, draft)
    if (draft.fill_wanted and not draft.last_filled) or (
        stale and (draft.fill_wanted or (will_be_judged and not restoring))
    ):
        if will_be_judged:
            _start_baseline(kicad, draft)
        try:
            refill_zones(kicad, draft)
        except KiwrightError as error:
            skip = "" if draft.fill_wanted else "; verify: false skips the check"
            error.remedy += f" Nothing was written{skip}."
            raise
    elif dropped := sum(map(drop_fill, stale)):
        return {"unfilled_zones": dropped, "refill_with": "pcb_fill_zones"}
    if not draft.fill_wanted:
        return {}
    empty = [zone.id for zone in draft.board.pours if not zone.is_filled and not zone.is_teardrop]
    return present(zones_without_copper=empty[:8])


def _is_as_it_was(history: History, draft: Draft) -> bool:
    """A rollback, a checkpoint and a transaction bring their fills with them."""
    if draft.project.board_file in draft.restored:
        return True
    try:
        history.design_at(draft.revision)
    except NotFound:
        return False
    return True


def _start_baseline(kicad: "KiCad", draft: Draft) -> None:
    """The verdict before the edit is needed next, and need not wait for the fill."""
    from kiwright.kicad.checks import run_drc

    if draft.base.has_board and draft.base.board.footprints:
        pool = ThreadPoolExecutor(1)
        pool.submit(run_drc, kicad, draft.base)
        pool.shutdown(wait=False)
