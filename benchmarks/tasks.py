"""The seven tasks and the USB board, beside two peers over stdio. Arguments narrow it to some servers."""

import json
import os
import shutil
import statistics
import sys
from pathlib import Path

from harness import new_judge, new_lab, peak_megabytes, record, server_process, timed
from kiwright.base.jsonio import compact
from kiwright.server.snapshot import token_counter
from peer_routes import McpPro, ServerKicad
from peers import spawn_peer
from support.client import Session, step
from support.judge import tally
from support.tasks import JUDGES, READ_BACK, ROUTES

# A peer's run takes many times as long, and its better run counts.
OUR_RUNS, PEER_RUNS = 5, 2
judge, count = new_judge(), token_counter()


class Metered(Session):
    """Keeps what is sent and received."""

    def __init__(self, session):
        super().__init__(session.portal, session.client)
        self.sent, self.replies, self.quiet_failures = [], [], 0

    def call(self, tool, /, **arguments):
        self.sent.append(compact([tool, arguments]))
        try:
            return super().call(tool, **arguments)
        finally:
            self.replies.append(self.text)

    def text_call(self, tool, /, **arguments):
        result = self.portal.call(self.client.call_tool_mcp, tool, arguments)
        self.sent.append(compact([tool, arguments]))
        self.replies.append("".join(getattr(block, "text", "") for block in result.content))
        self.was_error = result.is_error
        return self.replies[-1]

    def text_refused(self, tool, /, **arguments):
        self.text_call(tool, **arguments)
        self.quiet_failures += not self.was_error

    def figures(self, taken):
        tokens = {"tokens_sent": sum(map(count, self.sent)), "tokens": sum(map(count, self.replies))}
        return {"calls": len(self.replies), **tokens, "seconds": round(taken.wall, 2), "cpu_s": taken.cpu}


def start(lab, name):
    """With KiCad's stock library tables, as a user has them."""
    (settings := lab.kicad_settings / f"{judge.major}.0").mkdir(parents=True)
    for table in ("sym-lib-table", "fp-lib-table"):
        shutil.copyfile(judge.stock / "template" / table, settings / table)
    cli = judge.installation.location
    variables = {"KICAD_CONFIG_HOME": lab.kicad_settings, "KICAD_CLI_PATH": cli, "KICAD_MCP_KICAD_CLI": cli}
    variables |= dict.fromkeys(["KICAD_SYMBOL_DIR", "KICAD_MCP_SYMBOL_LIBRARY_DIR"], judge.stock / "symbols")
    variables |= {"KICAD_MCP_PROFILE": "expert", "KICAD_MCP_OPERATING_MODE": "experimental"}
    variables |= {"KICAD_MCP_WORKSPACE_ROOT": lab.workspace, "KICAD_PYTHON": judge.installation.pythons()[0]}
    return lab.spawn() if name == "kiwright" else spawn_peer(lab, name, **variables)


def attempt(lab, session, peer, task, run):
    metered, name = Metered(session), f"{task}{run}"
    project = lab.workspace / name / f"{name}.kicad_pro"
    if task == "read_back":
        # A copy in a folder of its own, so that no server has seen it.
        shutil.rmtree(lab.workspace / f"{task}{run - 1}", ignore_errors=True)
        project = lab.copy(READ_BACK, name)
    before = {path: path.read_bytes() for path in project.parent.rglob("*") if path.is_file()}
    with timed() as taken:
        if peer:
            getattr(peer(metered.text_call, metered.text_refused, project), task)()
        else:
            ROUTES[task](metered, project)
    after = {path: path.read_bytes() for path in project.parent.rglob("*") if path.is_file()}
    faults = {
        "KiCad's judgement differs": not JUDGES[task](judge, project, metered.replies),
        f"{metered.quiet_failures} bad inputs gave no error": metered.quiet_failures,
        "the project's folder changed": task == "read_back" and before != after,
    }
    if os.environ.get("KIWRIGHT_BENCH_REPLIES"):
        print(task, *(reply[:700] for reply in metered.replies), sep="\n  ")
    return metered.figures(taken), [fault for fault, holds in faults.items() if holds]


def seven_tasks(name, peer):
    results, runs = {}, PEER_RUNS if peer else OUR_RUNS
    with new_lab() as lab:
        session = start(lab, name)
        listed = compact(
            [one.model_dump(mode="json", by_alias=True, exclude_none=True) for one in session.listed()]
        )
        for task in ROUTES:
            if isinstance(lack := getattr(peer, task, None), str):
                results[task] = {"lacks": lack}
                continue
            figures, faults = zip(
                *(attempt(lab, session, peer, task, run) for run in range(runs)), strict=True
            )
            pick = min if peer else statistics.median
            results[task] = {key: pick(one[key] for one in figures) for key in figures[0]}
            results[task] |= {"passed": f"{faults.count([])}/{runs}", "faults": sorted({*sum(faults, [])})}  # noqa: RUF017
        done = [one for one in results.values() if "calls" in one]
        medians = {key: statistics.median(one[key] for one in done) for key in ("calls", "tokens", "seconds")}
        facts = {"listed_tokens": count(listed), "peak_mb": peak_megabytes(server_process())}
    return {"median": medians, **facts, "tasks": results}


def share(ours, theirs):
    """Our median over the peer's, on the tasks that it can do."""
    common = [task for task, figures in theirs.items() if "calls" in figures]

    def median(tasks, key):
        return statistics.median(tasks[task][key] for task in common)

    return {key: round(median(ours, key) / median(theirs, key), 2) for key in ("calls", "tokens")}


_LAYOUT = """{
    "edge": [getattr(board.GetBoardEdgesBoundingBox(), f"Get{side}")() / 1e6
             for side in ("Left", "Top", "Right", "Bottom")],
    "parts": {one.GetReference(): [one.GetFPIDAsString(), one.GetX() / 1e6, one.GetY() / 1e6,
                                   one.GetOrientationDegrees()] for one in board.GetFootprints()},
    "copper": [[one.GetNetname().lstrip("/"), "" if one.Type() == pcbnew.PCB_VIA_T else one.GetLayerName(),
                *(n / 1e6 for n in (*one.GetStart(), *one.GetEnd())),
                0 if one.Type() == pcbnew.PCB_VIA_T else one.GetWidth() / 1e6] for one in board.GetTracks()],
}"""


def usb_board(servers):
    """From nothing to fab files, on a server that has just started. The peer copies kiwright's layout."""
    plan, results = json.loads(Path(os.environ["KIWRIGHT_TEST_DATA"], "usb-ldo.plan.json").read_bytes()), {}
    for name, peer in ({"kiwright": None} | servers).items():
        if peer and isinstance(peer.usb_board, str):
            results[name] = {"lacks": peer.usb_board}
            continue
        with new_lab() as lab:
            session, project = Metered(start(lab, name)), lab.workspace / "usb-ldo/usb-ldo.kicad_pro"
            if peer is None:
                with timed() as taken:
                    session.call("apply_plan", **plan)
                    session.call("kicad_describe", query="release candidate for the fab")
                    assert "export_release_candidate" in session.text
                    session.call("kicad_invoke", steps=[step("export_release_candidate", fab="jlcpcb")])
                nets = {net.lstrip("/"): sorted(pins) for net, pins in judge.nets(project).items()}
                finished = plan["steps"][1]["args"]["parts"], nets, judge.on_board(project, _LAYOUT)
            else:
                with timed() as taken:
                    peer(session.text_call, session.text_refused, project).usb_board(*finished)
            errors = tally(judge.drc(project, parity=True), "error")
            results[name] = session.figures(taken) | {"drc_errors": errors}
    return results


SERVERS = {"kiwright": None, "mcp-server-kicad": ServerKicad, "kicad-mcp-pro": McpPro}
chosen = {name: SERVERS[name] for name in sys.argv[1:] or SERVERS}
results = {name: seven_tasks(name, peer) for name, peer in chosen.items()}
if "kiwright" in chosen:
    results["share_on_common_tasks"] = {
        name: share(results["kiwright"]["tasks"], results[name]["tasks"]) for name in chosen if chosen[name]
    }
if os.environ.get("KIWRIGHT_TEST_DATA"):
    results["usb_board"] = usb_board(chosen)
record("tasks", results)
