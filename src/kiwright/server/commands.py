"""What each command of the command line does. Its docstring is its help."""

import argparse
import json
import secrets
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kiwright.base.errors import InvalidArgument, InvalidFile, InvalidSettings
from kiwright.runtime.memory import loading_modules
from kiwright.runtime.settings import load_settings, pick
from kiwright.server.output import FAILED, FINE, print_json, print_reply, print_table, progress_bar

if TYPE_CHECKING:
    from kiwright.runtime.host import Host


def open_host(given: argparse.Namespace) -> "Host":
    with loading_modules():
        from kiwright.runtime.host import Host
        from kiwright.tools import load_tools

        load_tools()
    return Host(load_settings(vars(given)))


def _run_tool(given: argparse.Namespace, name: str, arguments: Any) -> int:
    host = open_host(given)
    from kiwright.runtime.context import Caller
    from kiwright.runtime.executor import answer

    files = {kind: path for kind in ("sarif", "junit") if (path := getattr(given, kind, None))}
    if files:
        from kiwright.server.reports import check_reports_findings, write_reports

        check_reports_findings(host.policy.permit(name))
    with progress_bar(name) as report:
        reply = answer(host, name, arguments, caller := Caller("cli", report))
    if files:
        write_reports(files, name, reply, caller)
    return print_reply(reply, host.settings.state_dir)


def serve(given: argparse.Namespace) -> int:
    """Serve MCP on standard input and output, or over HTTP."""
    host = open_host(given)
    with loading_modules():
        from kiwright.runtime import warming
        from kiwright.server.mcp import build_server

    if given.http:
        from kiwright.server.http import serve_http

        serve_http(host, given.host, given.port, given.public_url)
        return FINE
    if warming.is_wanted(host):
        warming.warm_in_background()
    build_server(host).run("stdio", show_banner=False)
    return FINE


def worker(given: argparse.Namespace) -> int:
    """Run the MCP tasks that an HTTP server with the same settings queues in Redis."""
    host = open_host(given)
    if not host.settings.tasks or host.settings.tasks.startswith("memory:"):
        raise InvalidSettings(
            "A worker needs the server's queue.", "Set KICAD_MCP_TASKS to its redis:// URL."
        )
    import asyncio

    from kiwright.server.http import open_team
    from kiwright.server.mcp import build_server

    server = build_server(host, open_team(host, may_make_token=False))
    from kiwright.server.jobs import work

    asyncio.run(work(server))
    return FINE


def token(given: argparse.Namespace) -> int:
    """Make a bearer token, and the hash of it that goes in the principals file."""
    from kiwright.runtime.team import token_digest

    token = secrets.token_urlsafe(32)
    print_json({"token": token, "token_sha256": token_digest(token)})
    return FINE


def setup(given: argparse.Namespace) -> int:
    """Print an MCP client's configuration for this profile, mode and workspace, or write it."""
    from kiwright.server import clients

    host, name = open_host(given), "-".join(given.client.lower().replace("_", " ").split())
    client = clients.CLIENTS[pick("client", clients.ALIASES.get(name, name), clients.CLIENTS)]
    file, entry = (
        given.file or client.file(host.workspace.root),
        clients.server_entry(client, host, vars(given)),
    )
    if given.write:
        clients.write(client, file, entry)
        print(f"Wrote {file}. Restart the client.", file=sys.stderr)
    else:
        print(f"For {file} (--write puts it there):", file=sys.stderr)
        print(clients.configured(client, file, "", entry), end="")
    return FINE


def call(given: argparse.Namespace) -> int:
    """Call one tool."""
    text = given.arguments
    if text.startswith("@"):
        return _run_tool(given, given.tool, _load(Path(text[1:])))
    try:
        arguments = json.loads(sys.stdin.buffer.read() if text == "-" else text)
    except (ValueError, RecursionError) as error:
        raise InvalidArgument(
            f"The arguments are not JSON: {error}.",
            "If the shell eats the quotes, pass @FILE with JSON or YAML.",
        ) from None
    return _run_tool(given, given.tool, arguments)


def apply(given: argparse.Namespace) -> int:
    """Apply a plan from a YAML or JSON file."""
    plan = _load(given.plan)
    if not isinstance(plan, dict | list):
        raise InvalidFile(f"{given.plan.name} holds no plan.", "Write `steps:`, then a list of {tool, args}.")
    arguments = plan if isinstance(plan, dict) else {"steps": plan}
    arguments |= {"project": given.project} if given.project else {}
    arguments |= {"verify": False} if given.no_verify else {}
    return _run_tool(given, "preview_plan" if given.preview else "apply_plan", arguments)


def _load(path: Path) -> Any:
    from kiwright.runtime.yaml_text import load_data

    return load_data(path)


def tools(given: argparse.Namespace) -> int:
    """List or search the tools that the profile and mode allow."""
    from kiwright.runtime.registry import TOOLS
    from kiwright.runtime.search import search

    host = open_host(given)
    if given.query and all(word in TOOLS for word in given.query):
        return _run_tool(given, "kicad_describe", {"names": given.query})
    specs = list(host.policy.callable.values())
    specs = search(" ".join(given.query), specs, host.cache)[:10] if given.query else specs
    if sys.stdout.isatty():
        print_table([[spec.name, spec.tier, spec.summary] for spec in specs])
    else:
        print_json({"items": [spec.in_brief() for spec in specs], "total": len(specs)})
    return FINE


def approve(given: argparse.Namespace) -> int:
    """Read a release candidate's summary, approve it, and sign its package."""
    host = open_host(given)
    from kiwright.server.release_commands import approve_candidate

    return approve_candidate(host, given.candidate, given.key, given.principal)


def verify(given: argparse.Namespace) -> int:
    """Check a package's hashes and signature, offline."""
    from kiwright.server.release_commands import verify_package

    return verify_package(load_settings(vars(given)), given.package, given.signer)


def download_parts(given: argparse.Namespace) -> int:
    """Download JLCPCB's parts list, carrying on where an earlier run stopped, and import it."""
    from kiwright.server.parts_commands import download

    return download(load_settings(vars(given)), given.set, given.url)


def import_parts(given: argparse.Namespace) -> int:
    """Make a parts catalogue from a file anywhere."""
    from kiwright.server.parts_commands import import_file

    return import_file(load_settings(vars(given)), given.file, given.name, given.prices_date, given.currency)


def doctor(given: argparse.Namespace) -> int:
    """Check KiCad, its libraries and the settings, and say how to fix what is wrong."""
    from kiwright.runtime.doctor import examine

    checks = examine(open_host(given))
    if sys.stdout.isatty():
        print_table(
            [[one["status"], one["check"], f"{one['detail']} {one.get('fix', '')}"] for one in checks], True
        )
    else:
        print_json({"items": checks, "total": len(checks)})
    return FAILED if any(one["status"] == "fail" for one in checks) else FINE


def view(given: argparse.Namespace) -> int:
    """Show the sheets and the board in a browser, redrawn as they change."""
    host = open_host(given)
    from kiwright.server.viewer import serve_page

    serve_page(host, given.port, not given.no_browser)
    return FINE


def plugin(given: argparse.Namespace) -> int:
    """Install or remove the GUI driver's helper in KiCad, or build its Plugin and Content Manager package."""
    from kiwright.kicad.gui import package

    if given.action == "build":
        given.file.write_bytes(package.archive())
        print(f"Wrote {given.file}. In the Plugin and Content Manager, choose Install from File.")
    elif given.action == "install":
        print(f"Installed in {package.install(open_host(given).kicad)}. Restart KiCad.")
    else:
        print(f"Removed {package.remove(open_host(given).kicad)}. Restart KiCad.")
    return FINE


def snapshot(given: argparse.Namespace) -> int:
    """Record what each profile and mode exposes, or check that record for drift."""
    from kiwright.server.snapshot import run

    return run(open_host(given), given.file, given.check)
