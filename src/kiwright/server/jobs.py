"""Long calls as MCP tasks, on fastmcp's engine: in this process, or through Redis on workers."""

import asyncio
import os
from datetime import timedelta
from typing import Any

import mcp_types
from fastmcp import Context, FastMCP
from fastmcp.tools import Tool, ToolResult
from fastmcp.utilities.tasks import TASKS_EXTENSION_ID, TaskConfig
from fastmcp_tasks import TasksExtension
from fastmcp_tasks.context import get_task_context
from fastmcp_tasks.creation import create_task
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import PrivateAttr

from kiwright.base.errors import InvalidSettings
from kiwright.base.jsonio import fingerprint
from kiwright.runtime.context import Caller
from kiwright.runtime.plan import tools_called
from kiwright.runtime.policy import Policy
from kiwright.runtime.tiers import Tier
from kiwright.runtime.warming import ENGINE_TOOLS
from kiwright.server.mcp import Catalogue, principal

_LONG_TOOLS = ENGINE_TOOLS | {"run_erc", "run_drc", "apply_plan", "preview_plan", "review_design"}
_RESULTS_KEPT = timedelta(hours=4)


def is_long(policy: Policy, name: Any, arguments: Any) -> bool:
    """An approval is not: it needs its person, now."""
    called = tools_called(policy, name, arguments)
    return any(spec.name in _LONG_TOOLS or spec.tier in (Tier.EXPORT, Tier.FABRICATE) for spec in called)


class Job(Tool):
    """Runs any call for the principal that queued it. No client can call it by name."""

    _catalogue: Catalogue = PrivateAttr()

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        task = get_task_context()
        assert task
        # A job that is delivered again, after its worker died, finds its commit in the journal.
        caller = Caller(arguments["owner"], operation_id=fingerprint(task.task_id, 12))
        return await self._catalogue.run(
            arguments["principal"], arguments["tool"], arguments["arguments"], caller
        )


class _Jobs(TasksExtension):
    job: Job

    async def intercept_tool_call(
        self, params: mcp_types.CallToolRequestParams, context: Context, call_next: Any
    ) -> Any:
        catalogue, request = self.job._catalogue, context.request_context
        is_modern = request is not None and request.protocol_version in MODERN_PROTOCOL_VERSIONS
        wanted = is_modern and context.client_extension_settings(TASKS_EXTENSION_ID) is not None
        if not wanted or not is_long(catalogue.host.policy, params.name, params.arguments):
            return await call_next()
        call = {"tool": params.name, "arguments": params.arguments or {}}
        return await create_task(
            self.job, call | {"principal": principal(), "owner": catalogue.owner}, context
        )


def enable_jobs(server: FastMCP, catalogue: Catalogue, url: str) -> Job:
    if not url.startswith("memory:") and not os.environ.get("FASTMCP_TASKS_ENCRYPTION_KEY"):
        raise InvalidSettings(
            "A queued task carries its caller's token, which must not lie in Redis in the clear.",
            "Give the server and its workers one FASTMCP_TASKS_ENCRYPTION_KEY; `kiwright token` makes one.",
        )
    polling = TaskConfig(mode="optional", poll_interval=timedelta(milliseconds=250))
    extension = _Jobs(url=url, name="kiwright", execution_ttl=_RESULTS_KEPT)
    extension.job = job = Job(name="kiwright_job", parameters={}, task_config=polling)
    job._catalogue = catalogue
    server.add_extension(extension)
    return job


async def work(server: FastMCP) -> None:
    """The engine's worker runs for as long as the server's lifespan does."""
    app = server.http_app()
    async with app.lifespan(app):
        await asyncio.Event().wait()
