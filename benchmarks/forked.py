"""MCP servers over stdio that all start alike: forks of a process that has opened the design."""

import gc
import importlib
import json
import os
import pkgutil
import shutil
import signal
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from harness import peak_megabytes

# isort: split
import kiwright
from kiwright.design.copper import fill
from kiwright.kicad.fill import FillCache
from kiwright.kicad.scratch import Inputs
from kiwright.runtime.context import Caller
from kiwright.runtime.executor import answer
from kiwright.runtime.memory import loading_modules
from kiwright.runtime.warming import load_engines
from kiwright.server.mcp import build_server
from kiwright.server.snapshot import token_counter
from support.client import Refused, Session

# A server is stopped after this many CPU seconds of its own.
PATIENCE = 90


class Stopped(Exception):
    pass


class Cost(NamedTuple):
    """In milliseconds: the server's CPU time, that of the programs which it ran, and wall time."""

    own: float
    kicad: float
    wall: float


def load_all_code():
    """Importing and compiling happen once in a server's life, and are not what is measured."""
    with loading_modules():
        for module in pkgutil.walk_packages(kiwright.__path__, "kiwright."):
            if module.name.split(".")[1] in ("design", "runtime", "model"):
                importlib.import_module(module.name)
    load_engines()
    before = psutil.Process().memory_info().rss
    token_counter()
    Server.tokenizer_megabytes = round((psutil.Process().memory_info().rss - before) / 1e6)
    gc.freeze()


class Opened:
    """A workspace whose design has been summarized, and whose netlist is known."""

    def __init__(self, lab):
        self.lab, self.host = lab, lab.host(kicad_timeout=1200)
        for file in lab.workspace.rglob("*"):
            # As files that were saved a while ago, which the server trusts by their times.
            os.utime(file, (time.time() - 60,) * 2)
        # The CPU milliseconds of the two calls that open it.
        self.paid = {}
        for tool in ("project_summary", "sch_get_nets"):
            start = time.process_time()
            answer(self.host, tool, {}, Caller("opening"))
            self.paid[tool] = 1000 * (time.process_time() - start)
        # SQLite's connections must not cross a fork.
        for project in self.host.workspace.projects().values():
            self.host.history(project).database.close()
        gc.collect()
        # On disk, since every fork's memory would count them.
        (kept := lab.folder / "kept").mkdir()
        self._kept = {file: shutil.copy2(file, kept / str(n)) for n, file in enumerate(self._files())}

    @contextmanager
    def server(self, files=None, keeps_fills=False):
        """Afterwards, the workspace and the history are as they were. KiCad's cached results stay."""
        folder = next(self.lab.workspace.iterdir(), self.lab.workspace)
        for file, content in (files or {}).items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, folder / file)
            else:
                (folder / file).write_bytes(content.encode())
        server = Server(self.host, keeps_fills)
        try:
            yield server
        finally:
            server.end()
            self.restore()

    def restore(self):
        for file in {*self._files()} - self._kept.keys():
            file.unlink()
        for folder in sorted(filter(os.path.isdir, self.lab.workspace.rglob("*")), reverse=True):
            if not any(folder.iterdir()):
                folder.rmdir()
        for file, copy in self._kept.items():
            if not file.exists() or file.stat().st_mtime_ns != copy.stat().st_mtime_ns:
                file.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(copy, file)

    def _files(self):
        found = filter(os.path.isfile, (*self.lab.workspace.rglob("*"), *self.lab.state.rglob("*")))
        return [file for file in found if not file.is_relative_to(self.host.cache.folder)]


class Server(Session):
    """It speaks MCP's lines itself, since a client's threads would make the next fork unsafe."""

    # The benchmark's own, which a fork inherits.
    tokenizer_megabytes = 0

    def __init__(self, host, keeps_fills):
        (its_input, requests), (replies, its_output) = os.pipe(), os.pipe()
        if not (pid := os.fork()):
            try:
                os.dup2(its_input, 0)
                os.dup2(its_output, 1)
                os.close(requests)
                _serve(host, keeps_fills)
            finally:
                os._exit(0)
        os.close(its_input)
        os.close(its_output)
        self.process = psutil.Process(pid)
        self._requests, self._replies = os.fdopen(requests, "w", 1), os.fdopen(replies, "rb")
        client = {"name": "sweep", "version": "1"}
        self._ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self._send(method="notifications/initialized")

    def call(self, tool, /, **arguments):
        """Leaves `text` and `cost` behind."""
        before = self._clocks()
        result = self._ask("tools/call", {"name": tool, "arguments": arguments})
        self.cost = Cost(*(now - then for now, then in zip(self._clocks(), before, strict=True)))
        self.text = result["content"][0]["text"]
        if result.get("isError"):
            raise Refused(json.loads(self.text))
        return json.loads(self.text)

    @property
    def megabytes(self):
        return peak_megabytes(self.process) - self.tokenizer_megabytes

    def end(self):
        self.process.kill()
        self.process.wait()
        self._requests.close()
        self._replies.close()

    def _clocks(self):
        # Linux's clock for another process is far finer than the ticks in /proc.
        own = time.clock_gettime(~self.process.pid << 3 | 2)
        return Cost(1000 * own, 1000 * sum(self.process.cpu_times()[2:4]), 1000 * time.perf_counter())

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self._requests)

    def _ask(self, method, parameters):
        self._send(id=1, method=method, params=parameters)
        for message in map(json.loads, self._replies):
            if "id" in message:
                return message["result"]
        raise Stopped(f"over {PATIENCE} CPU seconds")


def _serve(host, keeps_fills):
    # Unlike a limit on CPU time, a timer does not pass to KiCad.
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    if keeps_fills:
        fill.filled_zones = _fills_as_they_are
    # multiprocessing has closed the standard input of its workers.
    sys.stdin, sys.stdout = os.fdopen(0), os.fdopen(1, "w")
    build_server(host).run("stdio", show_banner=False, log_level="ERROR")


def _fills_as_they_are(kicad, design):
    """All that kiwright does around a refill, as if KiCad had found no fill to change."""
    inputs = Inputs(kicad, design, board=True)
    with inputs.scratch() as scratch:
        return FillCache(inputs).keep(scratch)
