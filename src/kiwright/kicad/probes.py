"""Questions that only KiCad can answer, put to its DRC on a board cut down to what matters."""

import json
import re
from collections.abc import Iterable

from kiwright.base.errors import CheckFailedToRun
from kiwright.base.jsonio import Json, compact
from kiwright.base.units import nm
from kiwright.kicad.app import KiCad
from kiwright.kicad.checks import check_report
from kiwright.kicad.scratch import Inputs
from kiwright.model.blobs import Blob
from kiwright.model.board import HEADER
from kiwright.model.project import Design
from kiwright.sexpr import Bare, Node, node

_MARK = "kiwright probe"
_MARKED = f"A.Text == '{_MARK}'"
_TEXT = b'(gr_text "kiwright probe" (at 0 0) (layer "F.Cu") (effects (font (size 1 1))))'
_LENGTH_RULE = b'(version 1) (rule "length" (constraint length (max 0.00001mm)))'
_ACTUAL = re.compile(r"actual ([0-9.]+) ?mm")
# KiCad stops listing a kind of finding at 199.
_NETS_PER_RUN = 150


def rule_faults(kicad: KiCad, design: Design, rules: bytes, expressions: list[str]) -> list[str] | None:
    """Those of the expressions that KiCad cannot compile; None when it cannot load the rules at all.

    KiCad 9 loads a rule with a broken condition and never applies it. Such an expression is false
    even when joined to a true one, which gives it away.
    """
    tests = [f"{_MARKED} || ({text})" for text in expressions] + ["A.Text == ''"]
    probes = (
        node(
            "rule",
            f"{_MARK} {index}",
            node("condition", _MARKED),
            node("constraint", Bare("assertion"), test),
        )
        for index, test in enumerate(tests)
    )
    text = b"\n".join([rules, *(probe.to_bytes() for probe in probes)])
    found = (
        re.search(rf"{_MARK} ([0-9]+)", one["description"]) for one in _ask(kicad, design, [_TEXT], text)
    )
    failed = {int(match[1]) for match in found if match}
    if len(expressions) not in failed:
        return None
    return [text for index, text in enumerate(expressions) if index in failed]


def net_lengths(kicad: KiCad, design: Design, nets: Iterable[str]) -> dict[str, int]:
    """As KiCad's length and skew rules count them: tracks, the height of vias and pad-to-die lengths."""
    board, lengths = design.board, dict.fromkeys(nets, 0)
    names = list(lengths)
    for start in range(0, len(names), _NETS_PER_RUN):
        wanted = set(names[start : start + _NETS_PER_RUN])
        copper = [one for one in (*board.tracks, *board.vias) if board.net_of(one) in wanted]
        items, net_of = [one.node.to_bytes() for one in copper], {one.id: board.net_of(one) for one in copper}
        for footprint in board.footprints:
            if pads := [pad for pad in footprint.pads if pad.net in wanted]:
                kept = [*footprint.node.children("layer", "at"), *(pad.node for pad in pads)]
                items.append(b'(footprint "" %s)' % b" ".join(map(Node.to_bytes, kept)))
                net_of |= {pad.id: pad.net for pad in pads if pad.id not in net_of}
        for found in _ask(kicad, design, items, _LENGTH_RULE):
            actual = found["type"] == "length_out_of_range" and _ACTUAL.search(found["description"])
            if actual and (net := _net_of_finding(found, wanted, net_of)):
                lengths[net] = nm(actual[1])
        if unmeasured := [
            net for one in copper if not lengths[net := board.net_of(one)] and one.node.head != "via"
        ]:
            raise CheckFailedToRun(f"KiCad gave no length for {unmeasured[0]}.", "Run `kiwright doctor`.")
    return lengths


def _net_of_finding(found: Json, nets: set[str], by_id: dict[str, str]) -> str | None:
    """By name first, since copied footprints can share the ids of their pads."""
    for item in found["items"]:
        named = [net for net in nets if f"[{net}]" in item["description"]]
        if net := max(named, key=len, default=by_id.get(item["uuid"])):
            return net
    return None


def _ask(kicad: KiCad, design: Design, items: list[bytes], rules: bytes) -> list[Json]:
    """The violations of these rules on a board with the design's layers and nets, and only these items."""
    project = design.project
    heading = (one for one in design.board.node.children() if one.head in HEADER - {"embedded_files"})
    board = b"\n".join([b"(kicad_pcb", *map(Node.to_bytes, heading), *items, b")"])
    limits = design.setting("board", "design_settings", "rules", default={})
    # KiCad 9's creepage check goes through every pair of nets, even with no rule: 9 s for 1,800 nets.
    checks = {"meta": {"version": 2}, "rules": limits, "rule_severities": {"creepage": "ignore"}}
    settings = {"board": {"design_settings": checks}}
    files = {project.board_file: board, project.rules_file: rules}
    files[project.settings_file] = json.dumps(settings).encode()
    probe = Design(project, {name: Blob(data, name) for name, data in files.items()}.get)
    inputs = Inputs(kicad, probe, board=True)

    def run() -> bytes:
        with inputs.scratch() as scratch:
            return compact(check_report(scratch, "pcb", "drc", str(scratch.board))[0]["violations"]).encode()

    violations: list[Json] = json.loads(kicad.cache.get(inputs.key("probe"), run))
    return violations
