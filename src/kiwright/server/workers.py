"""Processes that place and route for a shared server. In its own, that Python would hold up every read."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from kiwright.base.errors import KiwrightError
from kiwright.base.jsonio import Json
from kiwright.runtime import packs, warming
from kiwright.runtime.context import Caller
from kiwright.runtime.executor import answer
from kiwright.runtime.host import Host
from kiwright.runtime.memory import loading_modules
from kiwright.runtime.plan import tools_called
from kiwright.runtime.policy import Policy
from kiwright.runtime.profiles import Profile
from kiwright.runtime.replies import Reply
from kiwright.runtime.settings import Settings
from kiwright.runtime.tiers import Mode, Tier

_POLL_SECONDS = 0.1
_CANCEL = "cancel"


class _Call(NamedTuple):
    settings: Settings
    profile: Profile
    mode: Mode
    tool: str
    arguments: Json
    owner: str
    operation_id: str | None


class _Done(NamedTuple):
    reply: Reply
    audit_entry: Json


def _needs_worker(policy: Policy, tool: str, arguments: Json) -> bool:
    """An approval stays with the server, which alone can ask its person."""
    called = tools_called(policy, tool, arguments)
    needs_person = any(spec.tier is Tier.HUMAN_ONLY for spec in called)
    return any(spec.name in warming.ENGINE_TOOLS for spec in called) and not needs_person


class Workers:
    """At most one for each core. They start when needed, and end with the server."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._room = threading.BoundedSemaphore(os.cpu_count() or 1)

    def warm_up(self) -> None:
        self._idle.append(_Worker(warm_up=True))

    def answer(self, host: Host, tool: str, arguments: Json, caller: Caller) -> Reply:
        """As the executor does. Other calls than placing and routing run in this process."""
        policy = host.policy
        if not _needs_worker(policy, tool, arguments):
            return answer(host, tool, arguments, caller)
        call = _Call(
            host.settings, policy.profile, policy.mode, tool, arguments, caller.owner, caller.operation_id
        )
        with self._room:
            try:
                worker = self._take()
                done = worker.run(call, caller)
            except (EOFError, OSError):
                error = KiwrightError(
                    "The process that places and routes has died, perhaps for lack of memory.",
                    "The edit was made whole or not at all: journal_list says which. Then try again.",
                ).to_json()
                host.calls.add(tool, {}, set(), error, 0)
                return Reply(error, is_error=True)
            self._idle.append(worker)
        host.calls.keep(done.audit_entry)
        return done.reply

    def _take(self) -> "_Worker":
        with suppress(IndexError):
            while True:
                if (worker := self._idle.pop()).process.is_alive():
                    return worker
        return _Worker(warm_up=False)


class _Worker:
    def __init__(self, warm_up: bool) -> None:
        self._pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("spawn").Process(
            target=_work, args=(theirs, list(packs.LOADED), warm_up), daemon=True
        )
        self.process.start()
        theirs.close()

    def run(self, call: _Call, caller: Caller) -> _Done:
        self._pipe.send(call)
        while True:
            if caller.cancelled.is_set():
                self._pipe.send(_CANCEL)
            if self._pipe.poll(_POLL_SECONDS):
                if isinstance(message := self._pipe.recv(), _Done):
                    return message
                caller.on_progress(*message)


def _work(pipe: Connection, pack_names: list[str], warm_up: bool) -> None:
    # Ctrl-C reaches the whole process group, and the server gives running calls time to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(5)
    calls: queue.Queue[tuple[_Call, threading.Event]] = queue.Queue()
    threading.Thread(target=_listen, args=(pipe, calls), daemon=True).start()
    with loading_modules():
        from kiwright.tools import load_tools

        load_tools()
        for name in pack_names:
            packs.load_pack(name)
    if warm_up:
        warming.warm()
    hosts: dict[str, Host] = {}
    sending = threading.Lock()

    def report(done: float, total: float | None, message: str) -> None:
        with sending:
            pipe.send((done, total, message))

    while True:
        call, cancelled = calls.get()
        if (name := call.settings.principal) not in hosts:
            hosts[name] = Host(call.settings, Policy(call.profile, call.mode))
        caller = Caller(call.owner, report, cancelled, operation_id=call.operation_id)
        reply = answer(hosts[name], call.tool, call.arguments, caller)
        with sending:
            pipe.send(_Done(reply, hosts[name].calls.entries[0]))


def _listen(pipe: Connection, calls: "queue.Queue[tuple[_Call, threading.Event]]") -> None:
    cancelled = threading.Event()
    with suppress(EOFError, OSError):
        while True:
            if (message := pipe.recv()) == _CANCEL:
                cancelled.set()
            else:
                calls.put((message, cancelled := threading.Event()))
    # The server is gone. The journal mends a commit that this interrupts.
    os._exit(0)
