"""20 clients of 4 principals make 2,000 mixed calls to one HTTP server on loopback, while a route runs."""

import contextlib
import gc
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from harness import new_judge, new_lab, record
from support.client import Refused, step
from support.service import Service

NAMES, CLIENTS_EACH, CALLS_EACH = ["a", "b", "c", "d"], 5, 100
READS = ["sch_get_components", "pcb_get_footprints", "project_summary", "summarize_board"]
# Between a client's calls, in seconds at the mean. A model takes longer.
PAUSE = 0.4


def work(name, number, session):
    chance, made = random.Random(f"{name}{number}"), {"reads": [], "edits": {}, "leaks": 0}
    other, own = chance.choice([one for one in NAMES if one != name]), {"project": f"amp-{name}"}
    for count in range(CALLS_EACH):
        time.sleep(chance.uniform(0, 2 * PAUSE))
        roll, start = chance.random(), time.perf_counter()
        if roll < 0.2:
            field = {f"F{number}_{count}": f"private-{name}"}
            session.call("sch_set_fields", ref="R1", fields=field, **own)
            made["edits"] |= field
        elif roll < 0.25:
            try:
                session.call("sch_get_components", project=f"amp-{other}")
                made["leaks"] += 1
            except Refused:
                pass
        elif roll < 0.26:
            session.call("run_erc", **own)
        else:
            session.call(chance.choice(READS), **own)
            made["reads"].append(time.perf_counter() - start)
        made["leaks"] += any(f"private-{one}" in session.text for one in NAMES if one != name)
    return made


def megabytes(server):
    """Of the server and its workers, without KiCad's."""
    total = server.memory_info().rss
    for child in server.children():
        with contextlib.suppress(psutil.Error):
            total += child.memory_info().rss * ("multiprocessing" in " ".join(child.cmdline()))
    return round(total / 1e6)


with new_lab() as lab:
    projects = {}
    for name in NAMES:
        copied = lab.copy("ecc83-pp", f"{name}/amp")
        for file in list(copied.parent.glob("ecc83-pp.*")):
            file.rename(file.with_stem(f"amp-{name}"))
        projects[name] = copied.with_stem(f"amp-{name}")
    lab.copy("interf_u", "a/routed")
    service = Service(lab, {name: {"folders": name, "profile": "build", "mode": "write"} for name in NAMES})
    server, router = psutil.Process(service.process.pid), service.connect("a")
    eras = ["legacy", "auto"]
    clients = [(name, n, service.connect(name, eras[n % 2])) for name in NAMES for n in range(CLIENTS_EACH)]
    tracks = [
        row["id"] for kind in ("tracks", "vias") for row in router.rows(f"pcb_get_{kind}", project="interf_u")
    ]
    router.call("pcb_delete_items", ids=tracks, project="interf_u", override_lock=True)
    over, routes, memory = threading.Event(), [], []

    def route():
        while not over.is_set():
            router.call("preview_plan", steps=[step("pcb_route")], project="interf_u", verify=False)
            routes.append(time.perf_counter())

    # All clients share this process, whose own pauses are not the server's.
    gc.disable()
    with ThreadPoolExecutor(len(clients) + 1) as pool:
        routing = pool.submit(route)
        running = [pool.submit(work, *client) for client in clients]
        while not all(one.done() for one in running):
            memory.append(megabytes(server))
            time.sleep(1)
        over.set()
        routing.result()
    made = [one.result() for one in running]
    fields = {name: new_judge().parts(project)["R1"] for name, project in projects.items()}
    edits = [(name, field) for (name, _, _), one in zip(clients, made, strict=True) for field in one["edits"]]
    cuts = statistics.quantiles([seconds * 1000 for one in made for seconds in one["reads"]], n=20)
    quarter = len(memory) // 4
    results = {
        "calls": len(clients) * CALLS_EACH,
        "seconds": len(memory),
        "routes_meanwhile": len(routes),
        "edits": len(edits),
        "edits_lost": sum(field not in fields[name] for name, field in edits),
        "leaks": sum(one["leaks"] for one in made),
        "read_ms": {"median": round(cuts[9]), "p95": round(cuts[18])},
        "peak_mb_by_quarter": [max(memory[n * quarter : (n + 1) * quarter]) for n in range(4)],
    }
record("team", results)
