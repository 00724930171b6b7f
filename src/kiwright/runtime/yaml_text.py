"""YAML in which every scalar stays the text that was typed, so that `NO`, `0603` and `1.10` survive."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from kiwright.base import jsonc
from kiwright.base.errors import InvalidFile, LimitExceeded
from kiwright.base.extent import check_extent

MAX_BYTES = 16 << 20
# What copying from a chat or a web page brings along, and the parser's own words do not name.
_REMEDIES = {
    b"```": "Remove the ``` lines around it.",
    "\N{NO-BREAK SPACE}".encode(): "It holds no-break spaces: make them ordinary ones.",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(?:null|)$"), ["n", ""])
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile(r"^<<$"), ["<"])
# A tag changes nothing either, and cannot make what JSON lacks.
_TAGS: dict[str, Any] = dict.fromkeys(
    ("int", "float", "bool", "timestamp", "binary"), _Loader.construct_scalar
)
_TAGS |= dict.fromkeys(("set", "omap", "pairs"), _Loader.construct_undefined)
for _tag, _construct in _TAGS.items():
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _construct)


def yaml_files(folder: Path) -> list[Path]:
    found = (path for path in folder.glob("*") if path.suffix.lower() in (".yaml", ".yml"))
    return sorted(path for path in found if not path.name.startswith("."))


def faults_of(error: ValidationError) -> str:
    """Where a file does not fit its form. Never what it holds there, which may be a secret."""
    faults = error.errors(include_input=False)[:5]
    return "; ".join(f"{'.'.join(map(str, one['loc'])) or 'its top level'}: {one['msg']}" for one in faults)


def load_data(path: Path) -> Any:
    """By its suffix: JSON may be indented with tabs, which YAML forbids."""
    if path.suffix.lower() != ".json":
        return load_yaml(path)
    return _load(path, "JSON", lambda data: jsonc.load(data.decode(json.detect_encoding(data))))


def load_yaml(path: Path) -> Any:
    return _load(path, "YAML", lambda data: yaml.load(data, _Loader))


def _load(path: Path, language: str, parse: Callable[[bytes], Any]) -> Any:
    data = b""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise LimitExceeded(f"{path.name} is over {MAX_BYTES >> 20} MB.", "Split it.")
        if not (data := path.read_bytes()).strip():
            raise InvalidFile(f"{path.name} is empty.", "Save it again, or give another file.")
        loaded = parse(data)
    except OSError as error:
        raise InvalidFile(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(re.sub(r'in "<byte string>",|:\n.*\n\s*\^', "", str(error)).split())
        remedies = [remedy for sign, remedy in _REMEDIES.items() if sign in data]
        remedies += ["Indent with spaces, not tabs."] * ("'\\t'" in cause)
        remedy = " ".join(remedies) or "Correct it, and save it as UTF-8."
        raise InvalidFile(f"{path.name} is not valid {language}: {cause}.", remedy) from None
    check_extent(loaded, path.name)
    return loaded
