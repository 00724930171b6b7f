"""The principals of a shared server: who they are, their folders, and their ceilings."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, ValidationError

from kiwright.base.errors import InvalidSettings
from kiwright.base.files import confine
from kiwright.runtime.arguments import Args, Names
from kiwright.runtime.host import Host
from kiwright.runtime.profiles import load_profile
from kiwright.runtime.settings import pick
from kiwright.runtime.tiers import Mode
from kiwright.runtime.yaml_text import faults_of, load_yaml

_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,39}")
_Digest = Annotated[
    str, BeforeValidator(lambda text: str(text).strip().lower()), Field(pattern="^[0-9a-f]{64}$")
]


class Member(Args):
    token_sha256: _Digest | None = None
    # The `sub` claim of its OIDC tokens.
    subject: str | None = None
    folders: Names
    profile: str = "default"
    mode: str = "readonly"


class Oidc(Args):
    issuer: str
    audience: str
    jwks_uri: str
    algorithm: str = "RS256"


class _File(Args):
    principals: Annotated[dict[str, Member], Field(min_length=1)]
    oidc: Oidc | None = None


@dataclass(frozen=True)
class Team:
    hosts: dict[str, Host]
    # The principal of each token's SHA-256, and of each OIDC subject.
    by_digest: dict[str, str]
    by_subject: dict[str, str]
    oidc: Oidc | None = None


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def lone_operator(host: Host, token: str) -> Team:
    """One principal, who has all that the server has."""
    return Team({"operator": host}, {token_digest(token): "operator"}, {})


def load_team(server: Host, path: Path) -> Team:
    try:
        content = _File.model_validate(load_yaml(path))
    except ValidationError as error:
        raise InvalidSettings(
            f"{path.name} is malformed at {faults_of(error)}.",
            "Each principal has token_sha256 (see `kiwright token`) or subject, folders, profile and mode.",
        ) from None
    team = Team({}, {}, {}, content.oidc)
    for name, member in content.principals.items():
        _check_identity(team, name, member)
        team.hosts[name] = _host_of(server, name, member, path.parent)
        if member.token_sha256:
            team.by_digest[member.token_sha256] = name
        if member.subject:
            team.by_subject[member.subject] = name
    return team


def _check_identity(team: Team, name: str, member: Member) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidSettings(
            f"{name!r} cannot name a principal.", "Use lower-case letters, digits, - and _."
        )
    if not member.token_sha256 and not (member.subject and team.oidc):
        raise InvalidSettings(f"{name} cannot sign in.", "Give token_sha256, or subject and an oidc section.")
    if member.token_sha256 in team.by_digest or member.subject in team.by_subject:
        raise InvalidSettings(f"{name} has another principal's token or subject.", "Give each its own.")


def _host_of(server: Host, name: str, member: Member, beside: Path) -> Host:
    root = server.workspace.root
    folders = [confine(root / folder, root) for folder in member.folders]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise InvalidSettings(f"{name}'s folder {missing[0]} does not exist.", "Create it.")
    own = {"workspace": folders[0], "more_folders": tuple(folders[1:]), "shared_root": root}
    settings = replace(server.settings, principal=name, **own)  # type: ignore[arg-type]
    policy = server.policy.narrowed(
        load_profile(member.profile, beside), Mode(pick("mode", member.mode, Mode))
    )
    return Host(settings, policy)
