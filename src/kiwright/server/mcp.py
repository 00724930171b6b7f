"""The MCP binding. It decides nothing: every call goes to the executor, which asks the gate."""

import asyncio
import base64
import mimetypes
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import mcp_types
from fastmcp import FastMCP
from fastmcp.exceptions import ResourceError
from fastmcp.prompts import Prompt, PromptArgument
from fastmcp.resources import BinaryResource, Resource, ResourceTemplate, TextResource
from fastmcp.server.dependencies import get_access_token, get_context, get_http_headers
from fastmcp.server.providers import Provider
from fastmcp.tools import Tool, ToolResult
from pydantic import AnyUrl, PrivateAttr

import kiwright
from kiwright.base.errors import InvalidSettings, KiwrightError, LimitExceeded
from kiwright.base.jsonio import Json, compact, fingerprint
from kiwright.runtime.audit import audit
from kiwright.runtime.context import Caller, Context, Person
from kiwright.runtime.executor import answer
from kiwright.runtime.host import Host
from kiwright.runtime.replies import Reply
from kiwright.runtime.resources import RESOURCES, Attachment, open_resource
from kiwright.server import prompts
from kiwright.server.approval import Approvals, may_need_person
from kiwright.server.listing import instructions, listed_tools

if TYPE_CHECKING:
    from fastmcp.server.auth import AuthProvider

    from kiwright.runtime.team import Team
    from kiwright.server.workers import Workers

MAX_CALLS_AT_ONCE = 32
_PROGRESS_INTERVAL = 0.25


def principal() -> str:
    """Whom the present request is from; empty over stdio."""
    token = get_access_token()
    return token.client_id if token else ""


class Catalogue(Provider):
    """Shows each principal the tools, resources and prompts of its own host."""

    def __init__(self, hosts: dict[str, Host], workers: "Workers | None") -> None:
        super().__init__()
        self.jobs: list[Tool] = []
        self._hosts = hosts
        self._answer = workers.answer if workers else answer
        self._process = secrets.token_hex(8)
        self._listed: dict[str, list[Tool]] = {}
        self._approvals: defaultdict[str, Approvals] = defaultdict(Approvals)
        self._running: Counter[str] = Counter()

    @property
    def host(self) -> Host:
        return self._hosts[principal()]

    @property
    def owner(self) -> str:
        """Of an open transaction. The stateless protocol has no sessions, so there it is the principal."""
        if name := principal():
            return f"{name}/{fingerprint(get_http_headers(include_all=True).get('mcp-session-id'))}"
        return self._process

    async def get_tasks(self) -> Sequence[Tool]:
        return self.jobs

    async def _list_tools(self) -> Sequence[Tool]:
        if (name := principal()) not in self._listed:
            self._listed[name] = [_Entry.of(self, one["name"], one) for one in listed_tools(self.host.policy)]
        return self._listed[name]

    async def _get_tool(self, name: str, version: Any = None) -> Tool:
        # Any name gets an entry, so that a refusal comes from the gate and says why.
        return _Entry.of(self, name)

    async def _list_resource_templates(self) -> Sequence[ResourceTemplate]:
        templates = []
        for spec in RESOURCES:
            if spec.allowed(self.host.policy):
                template = _Template(
                    uri_template=spec.template,
                    name=spec.function.__name__,
                    description=spec.function.__doc__,
                    mime_type="application/octet-stream" if "*" in spec.template else "application/json",
                    parameters={},
                )
                template._catalogue = self
                templates.append(template)
        return templates

    async def _list_prompts(self) -> Sequence[Prompt]:
        return [
            _Prompt(
                name=name,
                description=prompt.description,
                arguments=[PromptArgument(name=one, required=True) for one in prompt.arguments],
            )
            for name, prompt in prompts.offered(self.host.policy).items()
        ]

    async def call(self, tool: str, arguments: Json) -> ToolResult:
        """Runs a client's call while it waits."""
        request, loop = get_context(), asyncio.get_running_loop()
        reported = 0.0

        def report(done: float, total: float | None, message: str) -> None:
            nonlocal reported
            if time.monotonic() - reported >= _PROGRESS_INTERVAL:
                reported = time.monotonic()
                asyncio.run_coroutine_threadsafe(request.report_progress(done, total, message or None), loop)

        def run(person: Person | None = None) -> Awaitable[ToolResult]:
            return self.run(principal(), tool, arguments, Caller(self.owner, report, person=person))

        if may_need_person(self.host.policy, tool):
            return await self._approvals[principal()].around(request, run)
        return await run()

    async def run(self, name: str, tool: str, arguments: Json, caller: Caller) -> ToolResult:
        if name and self._running[name] >= MAX_CALLS_AT_ONCE:
            audit("refusal", principal=name, error_kind=LimitExceeded.kind)
            busy = LimitExceeded(f"{MAX_CALLS_AT_ONCE} of your calls are running.", "Wait for one to end.")
            return _result(Reply(busy.to_json(), is_error=True))
        self._running[name] += 1
        try:
            return _result(await asyncio.to_thread(self._answer, self._hosts[name], tool, arguments, caller))
        except asyncio.CancelledError:
            caller.cancelled.set()
            raise
        finally:
            self._running[name] -= 1

    async def read(self, uri: str) -> Json | Attachment:
        try:
            return await asyncio.to_thread(open_resource, Context(self.host, Caller(self.owner)), uri)
        except KiwrightError as error:
            audit("refusal", principal=principal(), tool="resources/read", error_kind=error.kind)
            raise ResourceError(compact(error.to_json())) from None


def _result(reply: Reply) -> ToolResult:
    content: list[mcp_types.ContentBlock] = [mcp_types.TextContent(type="text", text=compact(reply.data))]
    for png in reply.images:
        content.append(
            mcp_types.ImageContent(type="image", data=base64.b64encode(png).decode(), mime_type="image/png")
        )
    return ToolResult(content=content, is_error=reply.is_error)


class _Entry(Tool):
    _catalogue: Catalogue = PrivateAttr()
    _called: str = PrivateAttr()
    _listed: Json | None = PrivateAttr()

    @classmethod
    def of(cls, catalogue: Catalogue, name: str, listed: Json | None = None) -> "_Entry":
        entry = cls(name=name if listed else "unlisted", parameters={})
        entry._catalogue, entry._called, entry._listed = catalogue, name, listed
        return entry

    def to_mcp_tool(self, **overrides: Any) -> mcp_types.Tool:
        return mcp_types.Tool.model_validate(self._listed)

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        return await self._catalogue.call(self._called, arguments)


class _Template(ResourceTemplate):
    _catalogue: Catalogue = PrivateAttr()

    async def create_resource(self, uri: str, params: dict[str, Any]) -> Resource:
        content = await self._catalogue.read(uri)
        if isinstance(content, Attachment):
            kind = mimetypes.guess_type(content.name)[0] or self.mime_type
            return BinaryResource(uri=AnyUrl(uri), name=content.name, data=content.data, mime_type=kind)
        return TextResource(uri=AnyUrl(uri), name=self.name, text=compact(content), mime_type=self.mime_type)


class _Prompt(Prompt):
    async def render(self, arguments: dict[str, Any] | None = None) -> str:
        prompt = prompts.PROMPTS[self.name]
        return prompt.text.format(
            **{name: (arguments or {}).get(name) or "(ask me)" for name in prompt.arguments}
        )


def build_server(
    host: Host,
    team: "Team | None" = None,
    auth: "AuthProvider | None" = None,
    workers: "Workers | None" = None,
) -> FastMCP:
    catalogue = Catalogue(team.hosts if team else {"": host}, workers)
    server = FastMCP(
        "kiwright",
        instructions=instructions(host.policy),
        version=kiwright.__version__,
        providers=[catalogue],
        auth=auth,
        dereference_schemas=False,
    )
    # Over stdio the engine is loaded only on request, since it would slow every start.
    has_engine = (team or host.settings.tasks) and find_spec("fastmcp_tasks")
    if host.settings.tasks and not has_engine:
        raise InvalidSettings(
            "KICAD_MCP_TASKS needs the task engine.", "Install kiwright with its `tasks` extra."
        )
    if has_engine:
        from kiwright.server.jobs import enable_jobs

        catalogue.jobs = [enable_jobs(server, catalogue, host.settings.tasks or "memory://")]
    return server
