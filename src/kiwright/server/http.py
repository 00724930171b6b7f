"""Streamable HTTP: always authenticated, guarded against other origins, and limited."""

import asyncio
import os
import secrets
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from fastmcp.server.auth import AccessToken, AuthProvider, RemoteAuthProvider, TokenVerifier
from fastmcp.server.middleware import CallNext, MiddlewareContext
from fastmcp.server.middleware.rate_limiting import RateLimitError, RateLimitingMiddleware
from pydantic import AnyHttpUrl
from starlette.requests import Request
from starlette.responses import JSONResponse

import kiwright
from kiwright.base.errors import InvalidSettings
from kiwright.runtime import warming
from kiwright.runtime.audit import audit, write_audit_log
from kiwright.runtime.host import Host
from kiwright.runtime.memory import loading_modules
from kiwright.runtime.team import Team, load_team, lone_operator, token_digest
from kiwright.server.mcp import build_server, principal
from kiwright.server.workers import Workers

MAX_REQUEST_BYTES = 8 << 20
_THREADS = 256
# A read gives up the interpreter at each file that it touches, and waits this long behind a busy call.
_SWITCH_SECONDS = 0.0005
_SHORTEST_TOKEN = 20
_SHUTDOWN_SECONDS = 30
_IDLE_SESSION_SECONDS = 8 * 3600


class _Verifier(TokenVerifier):
    """What it returns names the principal as `client_id`, and holds no secret."""

    def __init__(self, team: Team) -> None:
        super().__init__()
        self._team = team
        self._oidc = None
        if team.oidc:
            from fastmcp.server.auth.providers.jwt import JWTVerifier

            self._oidc = JWTVerifier(**team.oidc.model_dump())

    async def verify_token(self, token: str) -> AccessToken | None:
        name = self._team.by_digest.get(token_digest(token))
        if name is None and self._oidc and (verified := await self._oidc.verify_token(token)):
            name = self._team.by_subject.get(str(verified.claims.get("sub")))
        if name is None:
            audit("bad_token")
            return None
        return AccessToken(token="", client_id=name, scopes=[])


class _RateLimit(RateLimitingMiddleware):
    async def on_request(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        try:
            return await super().on_request(context, call_next)
        except RateLimitError:
            audit("refusal", principal=principal(), error_kind="rate_limit")
            raise


def open_team(host: Host, *, may_make_token: bool) -> Team:
    write_audit_log(host.settings.state_dir / "audit.jsonl")
    if host.settings.principals:
        return load_team(host, host.settings.principals)
    token = os.environ.pop("KICAD_MCP_HTTP_TOKEN", "").strip()
    if token and len(token) < _SHORTEST_TOKEN:
        raise InvalidSettings("KICAD_MCP_HTTP_TOKEN is too short to be safe.", "`kiwright token` makes one.")
    if not token:
        token = secrets.token_urlsafe(32)
        if may_make_token:
            print(f"kiwright: the bearer token for this run is {token}", file=sys.stderr, flush=True)
    return lone_operator(host, token)


def serve_http(host: Host, address: str, port: int, public_url: str | None) -> None:
    # uvicorn raises the signal again once it has drained, and a clean stop is no failure.
    signal.signal(signal.SIGTERM, lambda *_: None)
    sys.setswitchinterval(_SWITCH_SECONDS)
    with TemporaryDirectory(prefix="kiwright-", ignore_cleanup_errors=True) as locks:
        host = Host(replace(host.settings, run_locks=Path(locks)), host.policy)
        with loading_modules():
            server = _http_server(host, address, port, public_url)
        print(f"kiwright: serving at http://{address}:{port}/mcp", file=sys.stderr, flush=True)
        with asyncio.Runner() as runner:
            # A thread that waits for KiCad or for a lock must not hold up a read.
            runner.get_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
            runner.run(server.serve())


def _http_server(host: Host, address: str, port: int, public_url: str | None) -> uvicorn.Server:
    team, workers = open_team(host, may_make_token=True), Workers()
    if warming.is_wanted(host):
        workers.warm_up()
    auth: AuthProvider = (verifier := _Verifier(team))
    if team.oidc:
        # Tells clients where to sign in.
        base = public_url or f"http://127.0.0.1:{port}"
        auth = RemoteAuthProvider(verifier, [AnyHttpUrl(team.oidc.issuer)], base_url=base)
    server = build_server(host, team, auth, workers)
    server.add_middleware(_RateLimit(host.settings.rate_limit, get_client_id=lambda _: principal()))

    @server.custom_route("/health", methods=["GET"])
    async def health(request: Request) -> JSONResponse:
        return JSONResponse({"status": "ok", "version": kiwright.__version__})

    public = urlsplit(public_url or "")
    app = server.http_app(
        host_origin_protection=True,
        allowed_hosts=[public.hostname] if public.hostname else [],
        allowed_origins=[f"{public.scheme}://{public.netloc}"] if public.hostname else [],
        max_request_body_size=MAX_REQUEST_BYTES,
        session_idle_timeout=_IDLE_SESSION_SECONDS,
    )
    config = uvicorn.Config(
        app, address, port, log_level="warning", timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    config.load()
    return uvicorn.Server(config)
