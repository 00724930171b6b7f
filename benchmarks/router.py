"""The autorouter, on real boards stripped of their tracks and vias. KiCad judges each result.

Arguments choose sections. KIWRIGHT_BENCH_CACHE names a folder that keeps the verdicts on the designers'
boards, and the peer's runs, from one run to the next.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

import psutil

from harness import ROOT, new_judge, new_lab, peak_megabytes, record, server_process, timed
from kiwright.design.pcb.power_nets import carrying_power
from kiwright.model.board import Board
from kiwright.sexpr import parse
from peers import FOLDER
from support.designs import public
from support.judge import tally

# Freerouting 2.3.0's CPU seconds on two cores. The last two ran into a limit of 120 s.
FREEROUTING = {"ecc83-pp": 4, "pic_programmer": 29, "interf_u": 98, "StickHub": 92}
PEER_BOARDS, PEER_SECONDS = ("ecc83-pp", "pic_programmer"), 60
MULTILAYER = ("rp2350-stamp", "glasgow", "openrx-gemini")
# The router was not tuned on these.
HELD_OUT = sorted(public("routing"))[::3]
judge = new_judge()


def cached(name, compute):
    folder = os.environ.get("KIWRIGHT_BENCH_CACHE")
    if not folder:
        return compute()
    path = Path(folder, f"{name}-{judge.version}.json")
    if not path.exists():
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def read_board(project):
    return Board(parse(project.with_suffix(".kicad_pcb").read_bytes(), project.name))


def copper_of(project):
    board = read_board(project)
    power = carrying_power(board)
    runs = [(track.width / 1e6, track.run_length) for track in board.tracks if board.net_of(track) in power]
    return {
        "mm": round(sum(track.run_length for track in board.tracks) / 1e6),
        "vias": len(board.vias),
        "supply_width": round(statistics.fmean(*zip(*runs, strict=True)), 2) if runs else None,
    }


def strip(project):
    board = read_board(project)
    teardrops = [zone for zone in board.pours if zone.is_teardrop]
    board.node.remove(*(one.node for one in (*board.tracks, *board.vias, *teardrops)))
    project.with_suffix(".kicad_pcb").write_bytes(board.node.to_bytes())
    return project


def errors_allowed(name):
    """Of each type, as many as the stripped board or the designer's own routing has."""

    def compute():
        with new_lab() as lab:
            project = lab.copy(name)
            return tally(judge.drc(project), "error") | tally(judge.drc(strip(project)), "error")

    return Counter(cached(name, compute))


def judged(name, project):
    findings = judge.drc(project)
    errors, unconnected = tally(findings, "error"), tally(findings)["unconnected_items"]
    del errors["unconnected_items"]
    new = errors and errors - errors_allowed(name)
    return {"clean": not (unconnected or new), "open": unconnected, "new_errors": new} | copper_of(project)


def own_cpu():
    """The server's, without that of the KiCad runs that it started."""
    return sum(server_process().cpu_times()[:2])


def route_all(names):
    rows = {}
    with new_lab() as lab:
        project, session = lab.copy("ecc83-pp", "warm-up"), lab.spawn()
        session.call("preview_route", rip_up=True)
        for name in names:
            shutil.rmtree(project.parent)
            project = lab.copy(name)
            designer = copper_of(project)
            strip(project)
            chosen = session.rows("project_list")[0]["id"]
            before = own_cpu()
            with timed() as taken:
                reply = session.call("pcb_route", project=chosen)
            times = {"router_cpu_s": round(own_cpu() - before, 2), "cpu_s": taken.cpu, "wall_s": taken.wall}
            rows[name] = (
                judged(name, project) | {"reported_open": reply["open"], "designer": designer} | times
            )
            print(name, rows[name], file=sys.stderr, flush=True)
        return {"peak_mb": peak_megabytes(server_process()), "boards": rows}


def summary(rows):
    def mean(key):
        return round(statistics.mean(row[key] for row in rows), 2)

    lengths = (row["mm"] / row["designer"]["mm"] for row in rows)
    vias = (row["vias"] / (1.2 * row["designer"]["vias"] + 2) for row in rows)
    widths = [(row["supply_width"], row["designer"]["supply_width"]) for row in rows]
    return {
        "boards": len(rows),
        "clean": sum(row["clean"] for row in rows),
        "median_length_ratio": round(statistics.median(lengths), 2),
        "median_share_of_via_allowance": round(statistics.median(vias), 2),
        "median_supply_width_ratio": round(statistics.median(a / b for a, b in widths if a and b), 2),
    } | {f"mean_{key}": mean(key) for key in ("router_cpu_s", "cpu_s", "wall_s")}


def pcbench():
    results = route_all(sorted(public("routing")))
    rows = results["boards"]
    groups = {"all": rows, "tuned_on": rows.keys() - HELD_OUT, "held_out": HELD_OUT}
    return {group: summary([rows[name] for name in names]) for group, names in groups.items()} | results


def demos():
    results = route_all(FREEROUTING)
    for name, row in results["boards"].items():
        row["share_of_freerouting_cpu"] = round(row["router_cpu_s"] / FREEROUTING[name], 2)
    return results


def kicad_tools():
    def run(name):
        program = FOLDER / "kicad-tools" / ("Scripts" if sys.platform == "win32" else "bin") / "kct"
        env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        with new_lab() as lab:
            project = strip(lab.copy(name))
            board, routed = project.with_suffix(".kicad_pcb"), project.with_name("routed.kicad_pcb")
            settings = project.read_bytes()
            command = [program, "route", board, "-o", routed, "--timeout", str(PEER_SECONDS)]
            with timed() as taken:
                peer = psutil.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
                try:
                    peer.wait(2 * PEER_SECONDS)
                except psutil.TimeoutExpired:
                    for process in (*peer.children(recursive=True), peer):
                        process.kill()
                    peer.wait()
            if not routed.exists():
                return {"clean": False, "wrote": "nothing"} | vars(taken)
            routed.replace(board)
            project.write_bytes(settings)
            return judged(name, project) | vars(taken)

    return {name: cached(f"kicad-tools-{name}", lambda name=name: run(name)) for name in PEER_BOARDS}


def multilayer():
    return route_all(name for name in MULTILAYER if name != "openrx-gemini" or judge.major >= 10)


def three_nets():
    """On a routed board with a ground pour, as when a few nets have been added."""
    nets = ["Net-(P1-PM)", "Net-(U1A-G)", "Net-(U1A-K)"]
    with new_lab() as lab:
        lab.copy("ecc83-pp")
        session = lab.spawn()
        session.call("preview_route", rip_up=True)
        before = own_cpu()
        with timed() as taken:
            reply = session.call("pcb_route", nets=nets, rip_up=True)
        results = {"router_cpu_s": round(own_cpu() - before, 2), "cpu_s": taken.cpu, "wall_s": taken.wall}
    return results | {"routed": reply["routed"], "open": reply["open"]}


if __name__ == "__main__":
    sections = {one.__name__: one for one in (three_nets, demos, kicad_tools, pcbench, multilayer)}
    name = f"router-kicad{judge.major}"
    earlier = ROOT / "evidence" / "benchmarks" / f"{name}.json"
    kept = json.loads(earlier.read_bytes())["results"] if sys.argv[1:] and earlier.exists() else {}
    record(name, kept | {section: sections[section]() for section in sys.argv[1:] or sections})
