"""The command line. Exit codes: 0 fine, 1 a failed verdict or drift, 2 a refusal or error."""

import argparse
import sys
from collections.abc import Callable, Sequence
from datetime import date
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import kiwright
from kiwright.base.errors import KiwrightError
from kiwright.base.jsonio import compact
from kiwright.runtime.settings import OPTIONS
from kiwright.server import commands
from kiwright.server.output import FINE, REFUSED

Command = Callable[[argparse.Namespace], int]


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    given = _parser().parse_args(argv)
    try:
        code: int = given.run(given)
    except KiwrightError as error:
        if given.run is commands.serve or sys.stdout.isatty():
            print(f"kiwright: {error.message}\n{error.remedy}", file=sys.stderr)
        else:
            print(compact(error.to_json()))
        return REFUSED
    except (KeyboardInterrupt, BrokenPipeError):
        return REFUSED
    return code


def _parser(tools: list[str] | None = None) -> argparse.ArgumentParser:
    settings = argparse.ArgumentParser(add_help=False)
    group = settings.add_argument_group("settings (a flag wins over its variable)")
    for name, option in OPTIONS.items():
        spellings = dict.fromkeys([option.flag, "--" + option.variable[10:].lower().replace("_", "-")])
        described = f"{option.help} [{option.variable}]"
        group.add_argument(*spellings, dest=name, metavar="X", default=argparse.SUPPRESS, help=described)
    parser = argparse.ArgumentParser(
        prog="kiwright", description=kiwright.__doc__, parents=[settings], epilog=__doc__
    )
    parser.add_argument("--version", action="version", version=kiwright.__version__)
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Command, among: Any = subcommands) -> argparse.ArgumentParser:
        added: argparse.ArgumentParser = among.add_parser(
            name, parents=[settings], help=run.__doc__, description=run.__doc__
        )
        added.set_defaults(run=run)
        return added

    serve = command("serve", commands.serve)
    serve.add_argument("--http", action="store_true", help="Streamable HTTP, always authenticated")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")
    serve.add_argument("--port", type=int, default=8765, help="default: 8765")
    serve.add_argument("--public-url", metavar="URL", help="where clients reach it, if through a proxy")
    command("worker", commands.worker)
    command("token", commands.token)
    setup = command("setup", commands.setup)
    setup.add_argument("client", help="claude-code, claude-desktop, cursor, vscode, codex or gemini-cli")
    setup.add_argument("--write", action="store_true", help="put it in the client's file, keeping the rest")
    setup.add_argument("--file", type=Path, help="another file than the client's usual one")
    command("completion", _completion).add_argument("shell", choices=["bash", "zsh", "tcsh"])
    call = command("call", commands.call)
    call.add_argument("tool", choices=tools, help="see `kiwright tools`")
    call.add_argument(
        "arguments", nargs="?", default="{}", metavar="JSON", help="or @FILE, or - for standard input"
    )
    call.add_argument("--sarif", type=Path, metavar="FILE", help="also write a check's findings as SARIF")
    call.add_argument("--junit", type=Path, metavar="FILE", help="also write them as JUnit XML")
    apply = command("apply", commands.apply)
    apply.add_argument("plan", type=Path, help="a list of steps, or the arguments of apply_plan")
    apply.add_argument("--project", help="the project's id")
    apply.add_argument("--preview", action="store_true", help="write nothing")
    apply.add_argument("--no-verify", action="store_true", help="skip ERC and DRC")
    command("tools", commands.tools).add_argument(
        "query", nargs="*", help="plain words, or a tool's name for its schema"
    )
    approve = command("approve", commands.approve)
    approve.add_argument("candidate", help="the id that export_release_candidate gave")
    approve.add_argument("--key", type=Path, help="your SSH key; default: kiwright's own")
    approve.add_argument("--principal", help="on a shared server: whose candidate it is")
    verify = command("verify", commands.verify)
    verify.add_argument("package", type=Path, help="the signed archive, or the folder it was unpacked into")
    verify.add_argument("--signer", metavar="SHA256:...", help="the fingerprint of a key that you trust")
    parts = subcommands.add_parser("parts", help="Install a catalogue of orderable parts.")
    jobs = parts.add_subparsers(required=True, metavar="JOB")
    download = command("download", commands.download_parts, jobs)
    download.add_argument("set", nargs="?", default="current", choices=["basic", "current", "all"])
    download.add_argument("--url", help="a mirror of the kicad-jlcpcb-tools downloads")
    imported = command("import", commands.import_parts, jobs)
    imported.add_argument("file", type=Path, help="CSV, a JLCPCB database, or a zip of one")
    imported.add_argument("--name", help="default: jlcpcb, or the CSV file's name")
    imported.add_argument(
        "--prices-date", type=date.fromisoformat, metavar="YYYY-MM-DD", help="default: the file's"
    )
    imported.add_argument("--currency", help="where the file names none")
    command("doctor", commands.doctor)
    view = command("view", commands.view)
    view.add_argument("--port", type=int, default=0, help="default: any free one")
    view.add_argument("--no-browser", action="store_true", help="only print the address")
    plugin = command("plugin", commands.plugin)
    plugin.add_argument("action", choices=["install", "remove", "build"])
    plugin.add_argument("--file", type=Path, default=Path("kiwright-helper.zip"), help="what build writes")
    snapshot = command("snapshot", commands.snapshot)
    snapshot.add_argument("--check", action="store_true", help="compare, and write nothing")
    snapshot.add_argument("--file", type=Path, help="default: evidence/profile-snapshot.json")
    return parser


def _completion(given: argparse.Namespace) -> int:
    """Print a script that completes commands, flags and tool names."""
    import shtab

    print(shtab.complete(_parser(list(commands.open_host(given).policy.callable)), given.shell))
    return FINE
