"""`kiwright approve` and `kiwright verify`."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from kiwright.base.errors import ApprovalRequired, NotFound, choose
from kiwright.runtime.audit import write_audit_log
from kiwright.runtime.context import Caller
from kiwright.runtime.executor import answer
from kiwright.runtime.host import Host
from kiwright.runtime.settings import Settings
from kiwright.server.codes import matches, new_code
from kiwright.server.output import FAILED, FINE, REFUSED, print_json, print_reply


@dataclass
class _AtTerminal:
    key: Path | None
    method: str = "terminal"

    def confirm(self, subject: str, summary: str) -> None:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise ApprovalRequired("Approving needs a terminal, not a pipe or a file.", "")
        code = new_code()
        try:
            typed = input(f"{summary}\n\nTo approve, type this code: {code}\n> ")
        except EOFError:
            typed = ""
        if not matches(typed, code):
            raise ApprovalRequired("That is not the code.", "")


def approve_candidate(host: Host, candidate: str, key: Path | None, principal: str | None) -> int:
    state = host.settings.state_dir
    if principal:
        known = [folder.name for folder in state.glob("principals/*")]
        host = Host(replace(host.settings, principal=choose("principal", principal, known)), host.policy)
    write_audit_log(state / "audit.jsonl")
    key = key and key.expanduser().resolve()
    if key and not key.is_file():
        raise NotFound(
            f"There is no key at {key}.", "Give an SSH private key, or the .pub of one in your agent."
        )
    caller = Caller("cli", person=_AtTerminal(key))
    reply = answer(host, "export_manufacturing_package", {"candidate": candidate}, caller)
    if not sys.stdout.isatty():
        return print_reply(reply, host.settings.state_dir)
    data = reply.data
    if reply.is_error:
        remedy = data["remedy"]
        if data["error_kind"] == "not_permitted":
            remedy = "Add --profile release --mode manufacturing."
        print(f"kiwright: {data['message']}\n{remedy}", file=sys.stderr)
        return REFUSED
    print(f"Approved, and signed with {data['approval']['signer']}.\n{data['package']}")
    return FINE


def verify_package(settings: Settings, package: Path, signer: str | None) -> int:
    from kiwright.runtime.release.verify import verify

    result = verify(settings, package.expanduser(), signer)
    print_json(result)
    return FINE if result["verdict"] == "pass" else FAILED
