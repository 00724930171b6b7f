"""Every tool through MCP, and the main commands, on designs of five sizes. Linux only.

Each tool is called in a server of its own, so that no figure depends on what ran before. Every server is
a fork of one process, which has imported kiwright and answered project_summary and sch_get_nets on the
design; their rows include that. So a first call pays for all else that it parses, on each design alike.
A warm read is the better of two more calls. Only KiCad's results are shared, by the cache on disk, and
KiCad's time is kept apart.

Growth is that of kiwright's own CPU time: from `typical` to `tenfold` for every tool, and from `large` to
`huge` for the board's tools. On `huge`, KiCad really refills for pcb_fill_zones alone, which splices
every fill in. The three other edits that refill get the fills back as they are, and have no KiCad time.

A whole run writes the evidence. With sizes, --only or --skip, it only prints.
"""

import argparse
import json
import multiprocessing
import statistics
import time
from typing import NamedTuple

from fitting import EXAMPLES, SMALL, Fitter
from forked import Opened, Stopped, load_all_code

from harness import new_lab, record, timed

# isort: split
from kiwright.base.text import matcher
from kiwright.runtime.references import resolve
from kiwright.runtime.registry import TOOLS
from kiwright.runtime.tiers import Tier
from kiwright.server.snapshot import token_counter
from support.client import Refused
from support.designs import corpus
from support.tiled import tile

DESIGNS = {"small": SMALL, "typical": "pic_programmer", "tenfold": "pic_programmer"}
DESIGNS |= {"large": "video", "huge": "vme-wren"}
# Each size is dealt into this many jobs, so that the processes end together.
JOBS = {"huge": 4, "tenfold": 2, "large": 1, "typical": 2, "small": 4}
BOARD_TOOLS = matcher(
    [
        "pcb_*",
        "rules_*",
        "summarize_board",
        "view_board*",
        "view_changes",
        "preview_placement",
        "preview_route",
        "*specctra*",
    ]
)
# These make KiCad fill or check the whole board, or build it in 3D.
MINUTES_IN_KICAD = {
    "huge": """export_board_* export_assembly* export_review* export_step export_glb export_stl export_vrml
    export_gerbers export_drill export_ipc* export_odb export_gencad run_drc release_validate_fab
    release_check_readiness review_design review_dfm review_creepage review_silkscreen check_*
    review_assembly project_next_action apply_plan verify_plan pcb_route preview_route
    kiwright?call?run_drc"""
}
# On the huge board these take a quarter of an hour together, so they are a job of their own, and the first.
SLOWEST = ("rules_add_exclusion", "rules_remove_exclusion", "view_board_3d", "view_changes")
REFILLS = ("pcb_add_zone", "pcb_edit_zone", "pcb_stitch_zones")
# These need a circuit that can be simulated.
SIMULATES = matcher(["sim_operating_point", "sim_transient", "sim_*_sweep", "sim_measure", "sim_plot"])
COMMANDS = ["tools", "doctor", "call project_summary", "call sch_get_components", "call run_erc"]
COMMANDS += ["call run_drc", "apply --no-verify"]
# Reads and edits in one server, for the memory that they leave behind.
SESSION = "long session"


class Row(NamedTuple):
    """Milliseconds. `own`, `kicad` and `warm` are CPU time. A command's `own` includes KiCad's."""

    own: int
    kicad: int
    wall: int
    warm: float | None
    warm_wall: float | None
    tokens: int
    megabytes: int | None

    def __str__(self):
        return " ".join("-" if one is None else str(one) for one in self)


def names_for(size):
    tools = [name for name in TOOLS if "test" not in EXAMPLES[name]]
    commands = [f"kiwright {one}" for one in COMMANDS]
    if size == "small":
        return tools + commands
    tools = [name for name in tools if TOOLS[name].uses_project or name.endswith("_plan")]
    tools = [name for name in tools if EXAMPLES[name].get("project") != "none" and not SIMULATES(name)]
    return [*filter(BOARD_TOOLS, tools), SESSION] if size == "large" else [*tools, SESSION, *commands]


def call_tool(opened, name, example, keeps_fills):
    """Its row, or the kind of the refusal."""
    tool, results = example.get("tool", name), {}
    with opened.server(example.get("files"), keeps_fills) as server:
        try:
            server.call("project_summary" if opened.host.workspace.holds_one() else "project_list")
            for index, step in enumerate(example.get("before", [])):
                arguments = resolve(step.get("args", {}), results)
                results[step.get("id", str(index))] = server.call(step["tool"], **arguments)
            arguments, costs = resolve(example.get("args", {}), results), []
            for _ in range(3 if TOOLS[tool].tier is Tier.READ else 1):
                server.call(tool, **arguments)
                costs.append(server.cost)
                # What is slow every time is steady enough after one more.
                if costs[1:] and server.cost.wall > 3000:
                    break
        except (Refused, Stopped) as error:
            print(f"  {name}: {str(error)[:300]}")
            return error.error["error_kind"] if isinstance(error, Refused) else "stopped"
        first, warm = costs[0], min(costs[1:], default=None)
        first = first._replace(own=first.own + opened.paid.get(name, 0))
        again = (round(warm.own + warm.kicad, 1), round(warm.wall, 1)) if warm else (None, None)
        return Row(*map(round, first), *again, token_counter()(server.text), server.megabytes)


def run_command(opened, name):
    """A new process, which finds the netlist in the cache."""
    words = name.split()[1:]
    plan = opened.lab.folder / "plan.yaml"
    plan.write_text("- {tool: project_set_title_block, args: {rev: Z}}")
    with timed() as taken:
        done = opened.lab.run(*words, *[plan] * (words[0] == "apply"))
    opened.restore()
    figures = round(taken.cpu * 1000), 0, round(taken.wall * 1000), None, None, token_counter()(done.stdout)
    return Row(*figures, None) if done.returncode < 2 else "refused"


def on_design(size, demo, names):
    with new_lab() as lab:
        project = None if demo == "none" else lab.copy(demo)
        if size == "tenfold":
            tile(project, 10)
        opened, example_of = Opened(lab), EXAMPLES.get
        if size != "small":
            with opened.server() as server:
                example_of = Fitter(server, project).example
        for name in names:
            keeps_fills = size == "huge" and name in REFILLS
            if name.startswith("kiwright "):
                cell = run_command(opened, name)
            else:
                cell = call_tool(opened, name, example_of(name), keeps_fills)
            print(size, name, cell, flush=True)
            yield name, cell


def run_job(job):
    (size, names), by_demo = job, {}
    for name in names:
        demo = EXAMPLES.get(name, {}).get("project", SMALL) if size == "small" else DESIGNS[size]
        by_demo.setdefault(demo, []).append(name)
    return size, {name: cell for demo, own in by_demo.items() for name, cell in on_design(size, demo, own)}


def sweep(sizes, wanted, processes):
    """The cells of each size, by name."""
    cells, jobs = {size: {} for size in DESIGNS if size in sizes}, []
    for size in filter(sizes.__contains__, JOBS):
        is_slow, names = matcher(MINUTES_IN_KICAD.get(size, "-").split()), [*filter(wanted, names_for(size))]
        cells[size] |= dict.fromkeys(filter(is_slow, names), "minutes_in_kicad")
        apart = [name for name in names if size == "huge" and name in SLOWEST]
        jobs += [(size, apart)] * bool(apart)
        names = [name for name in names if not is_slow(name) and name not in apart]
        # Neighbours share KiCad's results, so they stay together.
        share = max(-(-len(names) // JOBS[size]), 70)
        jobs += [(size, names[start : start + share]) for start in range(0, len(names), share)]
    load_all_code()
    with multiprocessing.get_context("fork").Pool(processes, maxtasksperchild=1) as pool:
        for size, found in pool.imap_unordered(run_job, jobs):
            cells[size] |= found
    return cells


def ranked(figures, count=8):
    return ", ".join(
        f"{name} {figures[name]:g}" for name in sorted(figures, key=figures.get, reverse=True)[:count]
    )


def timed_tools(cells):
    return {name: row for name, row in cells.items() if isinstance(row, Row) and name in TOOLS}


def summary(cells):
    rows, not_timed = timed_tools(cells), {}
    for name, cell in sorted(cells.items()):
        if isinstance(cell, str):
            not_timed.setdefault(cell, []).append(name)
    warm = {name: row.warm for name, row in rows.items() if row.warm is not None}
    in_kicad, own = (sum(getattr(row, part) for row in rows.values()) for part in ("kicad", "own"))
    return {
        "tools": len(rows),
        "not_timed": {why: " ".join(names) for why, names in not_timed.items()},
        "median_own": statistics.median(row.own for row in rows.values()),
        "median_wall": statistics.median(row.wall for row in rows.values()),
        "median_warm": round(statistics.median(warm.values() or [0]), 1),
        "median_warm_wall": round(statistics.median([rows[name].warm_wall for name in warm] or [0]), 1),
        "warm_over_20": f"{sum(one > 20 for one in warm.values())} of {len(warm)}",
        "kicad_share": round(in_kicad / (in_kicad + own), 2),
        "slowest_own": ranked({name: row.own for name, row in rows.items()}),
        "slowest_in_kicad": ranked({name: row.kicad for name, row in rows.items()}),
        "slowest_warm": ranked(warm),
        "most_tokens": ranked({name: row.tokens for name, row in rows.items()}),
        "most_megabytes": ranked({name: row.megabytes for name, row in rows.items()}, 3),
        "long_session_megabytes": getattr(cells.get(SESSION), "megabytes", None),
    }


def growth(smaller, larger, limit):
    """Of kiwright's own time, first or warm, whichever grew more."""
    times, memory, before = {}, {}, timed_tools(smaller)
    for name, large in timed_tools(larger).items():
        if small := before.get(name):
            first = large.own / max(1, small.own)
            times[name] = round(max(first, large.warm / small.warm if small.warm else 0), 1)
            memory[name] = round(large.megabytes / small.megabytes, 1)
    over = {name: factor for name, factor in times.items() if factor > limit}
    return {
        "tools": len(times),
        "median_time": statistics.median(times.values() or [0]),
        "limit": limit,
        "over_the_limit": ranked(over, len(over)),
        "most_memory": ranked(memory, 3),
        "each": ranked(times, len(times)),
    }


def report(cells):
    results = {size: summary(column) for size, column in cells.items() if timed_tools(column)}
    if {"typical", "tenfold"} <= cells.keys():
        results["growth_to_tenfold"] = growth(cells["typical"], cells["tenfold"], 12)
    if {"large", "huge"} <= cells.keys():
        small, large = (corpus()[DESIGNS[size]].with_suffix(".kicad_pcb") for size in ("large", "huge"))
        limit = round(large.stat().st_size / small.stat().st_size, 1)
        results["growth_to_huge"] = growth(cells["large"], cells["huge"], limit)
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", help=", ".join(DESIGNS))
    parser.add_argument("--only", nargs="+", metavar="PATTERN")
    parser.add_argument("--skip", nargs="+", metavar="PATTERN", default=[])
    given, started = parser.parse_args(), time.perf_counter()
    only, skip, is_whole = matcher(given.only), matcher(given.skip), not any(vars(given).values())
    print("size tool", *Row._fields, flush=True)
    cells = sweep(given.sizes or DESIGNS, lambda name: only(name) and not skip(name), 1 + is_whole)
    results = report(cells) | {"minutes": round((time.perf_counter() - started) / 60, 1)}
    if is_whole:
        names = sorted({name for column in cells.values() for name in column})
        results["columns"] = f"{'|'.join(DESIGNS)}, each: {' '.join(Row._fields)}"
        results["rows"] = {name: "|".join(str(one.get(name, "")) for one in cells.values()) for name in names}
        record("sweep", results)
    else:
        print(json.dumps({key: one for key, one in results.items() if key not in DESIGNS}, indent=1))
