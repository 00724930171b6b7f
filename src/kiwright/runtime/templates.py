"""Finding circuit templates: the built-in ones, and the user's in the workspace's kiwright-templates."""

import re
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

import kiwright
from kiwright.base.errors import Conflict, InvalidArgument, InvalidFile, KiwrightError, choose
from kiwright.base.files import DEVICE_NAME, confine
from kiwright.base.jsonio import Json, present
from kiwright.design.templates.expansion import expand
from kiwright.design.templates.form import FORMAT, Template
from kiwright.design.templates.parameters import parameters_of
from kiwright.model.draft import Draft
from kiwright.runtime.search import rank
from kiwright.runtime.yaml_text import faults_of, load_yaml, yaml_files

FOLDER = "kiwright-templates"
_BUILT_IN = Path(kiwright.__file__).parent / "data" / "templates"
_NAME = re.compile(rf"(?!{DEVICE_NAME})\w{{1,60}}")


class Templates:
    """A user's file takes the place of a built-in one of its name."""

    def __init__(self, workspace: Path | None) -> None:
        self._workspace = workspace

    @cached_property
    def files(self) -> dict[str, Path]:
        own = [confine(self._workspace / FOLDER, self._workspace)] if self._workspace else []
        return {_key(path.stem): path for folder in (_BUILT_IN, *own) for path in yaml_files(folder)}

    def named(self, name: str) -> str:
        alike = [key for key in self.files if key.replace("_", "") == _key(name).replace("_", "")]
        meant = alike[0] if len(alike) == 1 else _key(name)
        return choose("template", meant, self.files, "template_search lists them.")

    def find(self, name: str) -> Template:
        path = self.files[self.named(name)]
        if path.parent == _BUILT_IN or not self._workspace:
            return _built_in(path)
        return _checked(load_yaml(confine(path, self._workspace)), path.name)

    def search(self, query: str) -> list[Json]:
        """The best first. A file that cannot be read is listed with the reason."""
        rows, words = dict[str, Json](), dict[str, dict[str, str]]()
        for name, path in self.files.items():
            rows[name], words[name] = {"name": name}, {"name": name}
            try:
                one = self.find(name)
            except KiwrightError as error:
                rows[name]["error"] = error.message
                continue
            defaults = " ".join(f"{key}={held.default}" for key, held in parameters_of(one).items())
            rows[name] |= present(summary=one.summary, parameters=defaults, ports=self._ports(name))
            rows[name] |= present(own=path.parent != _BUILT_IN)
            symbols = " ".join(part.symbol for part in one.parts.values())
            words[name] |= {"keywords": one.keywords, "summary": one.summary, "rest": symbols}
        return [rows[name] for name in (rank(query, words) if query.strip() else rows)]

    def _ports(self, name: str) -> str:
        """Each with its net at the default parameters, where that has another name."""
        ports = self.find(name).ports
        with suppress(KiwrightError):
            ports = ports | expand(self.find, name, {}, {}).ports
        return " ".join(key if port.net in ("", key) else f"{key}={port.net}" for key, port in ports.items())

    def save(self, draft: Draft, name: str, content: Json, overwrite: bool) -> str:
        """Returns the name by which it is found."""
        key = _key(name)
        if not _NAME.fullmatch(key):
            raise InvalidArgument(f"{name[:60]!r} cannot name a template.", "Use letters, digits and _.")
        known = self.files.get(key)
        own = (
            known if known and known.parent != _BUILT_IN else draft.project.workspace / FOLDER / f"{key}.yaml"
        )
        file = draft.project.file_at(own)
        if (known or draft.exists(file)) and not overwrite:
            raise Conflict(f"There is a template {key} already.", "Choose another name, or pass overwrite.")
        _checked(content, own.name)
        draft.write(file, yaml.safe_dump(content, allow_unicode=True, sort_keys=False, width=110).encode())
        return key


def _key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


@lru_cache
def _built_in(path: Path) -> Template:
    return _checked(load_yaml(path), path.name)


def _checked(content: Any, file: str) -> Template:
    try:
        return Template.model_validate(_without_blanks(content))
    except ValidationError as error:
        raise InvalidFile(
            f"{file} is not a template of format {FORMAT}: {faults_of(error)}.",
            "Correct it. The resource kicad://template/ldo shows the form.",
        ) from None


def _without_blanks(content: Any) -> Any:
    """A port with nothing to say is written as its bare name and a colon."""
    if isinstance(content, dict) and isinstance(ports := content.get("ports"), dict):
        return content | {"ports": {name: port or {} for name, port in ports.items()}}
    return content
