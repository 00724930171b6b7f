"""The custom rules file, which is a run of lists with no root."""

from codecs import BOM_UTF8

from kiwright.base.errors import InvalidFile
from kiwright.sexpr import Document, Node, parse


def parse_rules(data: bytes, name: str) -> Document:
    """Wrapped in a root that adds no line before the rules, so errors give the file's own lines."""
    if b"\0" in data[:4]:
        raise InvalidFile(f"{name} is not in UTF-8, so KiCad ignores its rules.", "Save it as UTF-8.")
    data = data.removeprefix(BOM_UTF8)
    return parse(b"(rules" + (b"\n" if data.lstrip(b" \t").startswith(b"#") else b" ") + data + b"\n)", name)


def rule_span(rule: Node, data: bytes) -> tuple[int, int]:
    """Where a rule that `parse_rules` read starts and ends in the file's own bytes."""
    assert rule.origin
    start = rule.origin[1] - len(b"(rules ") + len(BOM_UTF8) * data.startswith(BOM_UTF8)
    return start, start + len(rule.to_bytes())
