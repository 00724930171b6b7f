"""What a judged move costs, and whether the copper tools keep real boards clean by KiCad's DRC."""

from contextlib import suppress
from pathlib import Path

from harness import new_judge, new_lab, record, timed
from support import specctra
from support.client import Refused, step
from support.designs import corpus
from support.judge import tally

JUDGE = new_judge()
REAL = ["StickHub", "rp2040-guide", "ch32v003-promicro", "rp2350-stamp", "astro-core", "glasgow"]


def verdict_cost(name):
    """A judged move, which leaves the board filled, beside plain KiCad filling and checking it."""
    with new_lab() as lab:
        project, session = lab.copy(name), lab.connect()
        part = session.call("pcb_get_footprints", ref="R*", limit=1)["items"][0]
        session.call("run_drc")
        with timed() as ours:
            session.call(
                "apply_plan", steps=[step("pcb_move_footprint", ref=part["ref"], x=part["x"] + 0.01)]
            )
        with timed() as plain:
            JUDGE.drc(project, parity=True)
        return {"judged_move_s": vars(ours), "plain_fill_and_drc_s": vars(plain)}


def on_real_board(name):
    with new_lab() as lab:
        project, session = lab.copy(name), lab.connect()
        before, result = tally(JUDGE.drc(project), "error"), {}
        reply = session.call("export_specctra_dsn")
        ours = specctra.pads(specctra.read(Path(reply["folder"], reply["files"][0]).read_text("utf-8")))
        try:
            theirs = specctra.pads(specctra.exported_by_kicad(JUDGE, project))
            result["dsn_pads"] = sum(map(len, ours.values()))
            result["dsn_pads_unlike_pcbnew"] = len(specctra.unlike(ours, theirs))
        except AssertionError:
            # pcbnew refuses a board whose references repeat.
            result["dsn_pads"] = None
        for tool in ("pcb_clean_tracks", "pcb_fan_out", "pcb_stitch_zones"):
            try:
                diff = session.call(tool)["diff"]
                result[tool] = {key: diff[key] for key in ("added", "removed") if key in diff}
            except Refused:
                result[tool] = None
        result["new_errors"] = dict(tally(JUDGE.drc(project), "error") - before)
        return result


def drags_on(name):
    """Twelve resistors and capacitors in turn, each by 0.25 mm in the first direction that has room."""
    with new_lab() as lab:
        project, session, dragged = lab.copy(name), lab.connect(), 0
        before = tally(JUDGE.drc(project), "error")
        parts = session.rows("pcb_get_footprints", ref=["R*", "C*"])
        for part in (parts := parts[:: max(1, len(parts) // 12)][:12]):
            for dx, dy in ((0.25, 0), (-0.25, 0), (0, 0.25), (0, -0.25)):
                place = {"ref": part["id"], "x": part["x"] + dx, "y": part["y"] + dy}
                with suppress(Refused):
                    reply = session.call("pcb_move_footprint", **place, drag_tracks=True, override_lock=True)
                    if "overlapping" not in reply:
                        dragged += 1
                        break
                    session.call("rollback_plan", operation_id=reply["operation_id"])
        errors = dict(tally(JUDGE.drc(project), "error") - before)
        return {"dragged": f"{dragged} of {len(parts)}", "new_errors_from_drags": errors}


def pairs_on(name):
    """Each pair in turn, on the board without its tracks and vias."""
    with new_lab() as lab:
        project, session, result = lab.copy(name), lab.connect(), {}
        if not (pairs := session.rows("pcb_get_pairs")):
            return result
        session.call("pcb_rip_up", nets="*", override_lock=True)
        before, outcomes = tally(JUDGE.drc(project), "error"), []
        replies = []
        with timed() as taken:
            for pair in pairs:
                try:
                    reply = session.call("pcb_route_pair", pair=pair["nets"][0])
                    replies.append(reply)
                    outcomes.append("partly" if "failed" in reply else "routed")
                except Refused as refusal:
                    outcomes.append("too_short" if "long enough" in str(refusal) else "blocked")
        result["pairs"] = {kind: outcomes.count(kind) for kind in sorted({*outcomes})} | {
            "seconds": vars(taken)
        }
        result["new_errors_from_pairs"] = dict(tally(JUDGE.drc(project), "error") - before)
        result["uncoupled_percent"] = sorted(
            round(100 * one["uncoupled_mm"] / max(one["added_mm"])) for one in replies
        )
        result["links_left_to_pcb_route"] = sum(one.get("open_for_pcb_route", 0) for one in replies)
        finished = session.call("pcb_route", nets=[net for one in replies for net in one["nets"]])
        result["open_after_pcb_route"] = finished["open"]
        return result


if __name__ == "__main__":
    record(
        "copper_edits",
        {
            "verified": {name: verdict_cost(name) for name in ("pic_programmer", "StickHub")},
            "real_boards": {
                name: on_real_board(name) | drags_on(name) | pairs_on(name)
                for name in REAL
                if name in corpus()
            },
        },
    )
