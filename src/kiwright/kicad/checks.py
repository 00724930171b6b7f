"""ERC and DRC.

kicad-cli exits 0 with a clean report when it cannot load a sub-sheet or the custom rules. So the
scratch copy of each gets a canary: a harmless item that must come back as a finding.
"""

import copy
import json
from codecs import BOM_UTF8
from collections import Counter
from dataclasses import replace

from kiwright.base.errors import CheckFailedToRun, KiwrightError
from kiwright.base.findings import Finding, Verdict
from kiwright.base.jsonio import Json, compact
from kiwright.kicad.app import KiCad
from kiwright.kicad.fill import FillCache, fill_with_python
from kiwright.kicad.reports import annotation_findings, drc_findings, erc_findings
from kiwright.kicad.scratch import Inputs, Scratch
from kiwright.model.blobs import Blob
from kiwright.model.board import Board
from kiwright.model.project import Design
from kiwright.model.rules_file import parse_rules
from kiwright.model.schematic import Symbol

_CANARY = "kiwright canary"
_SHEET_CANARY = b'(text "${ERC_WARNING kiwright canary %d}" (at 0 0 0) (effects (font (size 1 1))))\n'
_BOARD_CANARY = b'(gr_text "kiwright canary" (at 0 0) (layer "%s") (effects (font (size 1 1))))\n'
_RULE_CANARY = b"""
(rule "kiwright canary" (severity warning)
  (condition "A.Text == 'kiwright canary'") (constraint assertion "A.Text == ''"))
"""
_ERC_SEVERITIES = ("erc", "rule_severities")
_DRC_SEVERITIES = ("board", "design_settings", "rule_severities")
_PARITY_CHECKS = {"missing_footprint", "extra_footprint", "net_conflict"}
# KiCad stops listing a kind of finding at these counts.
_CAPS = (199, 499)


def run_erc(kicad: KiCad, design: Design) -> Verdict:
    inputs = Inputs(kicad, design, schematic=True)
    design = inputs.design
    sheets = {sheet.file: inputs.files[sheet.file] for sheet in design.schematic.sheets}
    named = [blob.derive(_parts_named_in_sheet) for blob in sheets.values()]
    inputs.use_libraries(*({lib_id for one in named for lib_id in one[kind]} for kind in (0, 1)))
    key = inputs.key("erc")

    def check() -> bytes:
        ignored = _ignored(design, _ERC_SEVERITIES)
        instead = {file: _with_item(sheets[file], _SHEET_CANARY % index) for index, file in enumerate(sheets)}
        instead |= _with_severities(design, _ERC_SEVERITIES, switched_on="unresolved_variable")
        with inputs.scratch(instead) as scratch:
            report, _ = check_report(scratch, "sch", "erc", str(scratch.schematic))
        findings = erc_findings(report, kicad.major)
        _check_sheets_loaded(design, list(sheets), {one.message for one in findings})
        findings = [one for one in findings if _CANARY not in one.message]
        if "unresolved_variable" in ignored:
            findings = [
                one for one in findings if one.type != "unresolved_variable" and "generic" not in one.type
            ]
        findings += annotation_findings(design.schematic, {*ignored, *(one.type for one in findings)})
        return _store(
            Verdict("erc", key, kicad.version, findings, ["violation"], ignored, _notes(inputs, []))
        )

    return kicad.cache.get_parsed(key, check, load_verdict)


def run_drc(kicad: KiCad, design: Design, parity: bool = True) -> Verdict:
    """Of the board with its zones freshly filled, whatever fill the file holds."""
    inputs, parity, key = _drc_inputs(kicad, design, parity)

    def check() -> bytes:
        # A run with parity holds all that one without it would find.
        fuller = not parity and design.has_schematic and _cached_with_parity(kicad, design)
        if fuller:
            findings = [one for one in fuller.findings if one.section != "parity"]
            sections = [section for section in fuller.sections if section != "parity"]
            return _store(replace(fuller, key=key, findings=findings, sections=sections))
        return _check_board(inputs, parity, key)[0]

    return kicad.cache.get_parsed(key, check, load_verdict)


def filled_zones(kicad: KiCad, design: Design) -> bytes:
    """The board's pours as KiCad fills and saves them, inside one list."""
    inputs = Inputs(kicad, design, board=True)
    fills = FillCache(inputs)
    if kept := fills.find():
        return kept
    if kicad.major < 10:
        with inputs.scratch() as scratch:
            fill_with_python(scratch)
            return fills.keep(scratch)

    # kicad-cli fills only as part of a DRC, so that verdict is kept too.
    def check(parity: bool) -> bytes:
        inputs, parity, key = _drc_inputs(kicad, design, parity)
        verdict, zones = _check_board(inputs, parity, key, refill=True)
        kicad.cache.put(key, verdict)
        return zones

    try:
        return check(parity=True)
    except KiwrightError:
        # A fault in the schematic is no reason not to fill.
        if not design.has_schematic:
            raise
        return check(parity=False)


def note_refilled(kicad: KiCad, before: Design, after: Design) -> None:
    """`after` is `before` with the fill of `filled_zones`: it needs no other, and has the same verdict."""
    FillCache(Inputs(kicad, after, board=True)).mark_current()
    if verdict := _cached_with_parity(kicad, before):
        key = _drc_inputs(kicad, after, True)[2]
        kicad.cache.put(key, _store(replace(verdict, key=key)))


def _drc_inputs(kicad: KiCad, design: Design, parity: bool) -> tuple[Inputs, bool, str]:
    parity = parity and design.has_schematic
    inputs = Inputs(kicad, design, schematic=parity, board=True)
    inputs.use_libraries(set(), {footprint.lib_id for footprint in inputs.design.board.footprints})
    return inputs, parity, inputs.key("drc", parity)


def _cached_with_parity(kicad: KiCad, design: Design) -> Verdict | None:
    try:
        stored = kicad.cache.find(_drc_inputs(kicad, design, True)[2])
    except KiwrightError:
        return None
    return load_verdict(stored) if stored else None


def _check_board(inputs: Inputs, parity: bool, key: str, refill: bool = False) -> tuple[bytes, bytes]:
    """The stored verdict, and the zones if they had to be filled for it."""
    kicad, design, project = inputs.kicad, inputs.design, inputs.design.project
    ignored = _ignored(design, _DRC_SEVERITIES)
    canary, fills = _rule_canary(inputs), FillCache(inputs)
    rules = inputs.files.get(project.rules_file)
    # Only a custom rule asks for a creepage distance, but KiCad 9 looks for one for every pair of nets.
    idle = "" if rules and b"creepage" in rules.data.lower() else "creepage"
    instead = canary | _with_severities(design, _DRC_SEVERITIES, "assertion_failure" if canary else "", idle)
    refill = refill or (bool(design.board.pours) and not fills.is_current)
    with inputs.scratch(instead) as scratch:
        options = ["--schematic-parity"] if parity else []
        if refill and kicad.major >= 10:
            options += ["--refill-zones", "--save-board"]
        elif refill:
            fill_with_python(scratch)
        report, printed = check_report(scratch, "pcb", "drc", *options, str(scratch.board))
        findings = drc_findings(report)
        if canary and not any(one.type == "assertion_failure" for one in findings):
            raise CheckFailedToRun(
                f"KiCad could not load {project.rules_file}, and would check without any custom rule.",
                "Correct it: Board Setup > Custom Rules > Check rule syntax shows the line.",
            )
        zones = fills.keep(scratch) if refill else b""
    if parity and "schematic parity issues" not in printed:
        raise CheckFailedToRun(
            f"KiCad did not compare the board with the schematic: {' '.join(printed.split())[:300]}",
            "Run run_erc to find the schematic's fault, or pass check_schematic_parity: false.",
        )
    findings = [one for one in findings if _CANARY not in str(one.items) and one.type not in ignored]
    sections = ["violation"] + ["unconnected"] * ("unconnected_items" not in ignored)
    sections += ["parity"] * (parity and not _PARITY_CHECKS.issubset(ignored))
    verdict = Verdict("drc", key, kicad.version, findings, sections, ignored, _notes(inputs, findings))
    return _store(verdict), zones


def load_verdict(stored: bytes) -> Verdict:
    fields = json.loads(stored)
    return Verdict(**fields | {"findings": [Finding(**finding) for finding in fields["findings"]]})


def _store(verdict: Verdict) -> bytes:
    return compact(vars(verdict) | {"findings": [*map(vars, verdict.findings)]}).encode()


def check_report(scratch: Scratch, *arguments: str) -> tuple[Json, str]:
    output = scratch.root / "report.json"
    options = ["--format", "json", "--units", "mm", "--severity-all", "--output", str(output)]
    printed = scratch.cli(*arguments[:2], *options, *arguments[2:], makes=output)
    try:
        report = json.loads(output.read_bytes())
        report["sheets" if arguments[1] == "erc" else "violations"]
    except (ValueError, KeyError, TypeError):
        raise CheckFailedToRun(
            "kicad-cli wrote a report that cannot be read.", "Run `kiwright doctor`."
        ) from None
    return report, printed


def _parts_named_in_sheet(sheet: Blob) -> tuple[set[str], set[str]]:
    symbols = [Symbol(held) for held in sheet.document.children("symbol")]
    table = sheet.document.child("symbol_instances")
    footprints = {path.value("footprint") for path in table.children()} if table else set()
    return {one.lib_id for one in symbols}, footprints | {one.fields.get("Footprint", "") for one in symbols}


def _with_item(file: Blob, item: bytes) -> bytes:
    """Added last, where a parser that gave up never gets."""
    end = file.document.end - 1
    return b"".join([memoryview(file.data)[:end], item, memoryview(file.data)[end:]])


def _rule_canary(inputs: Inputs) -> dict[str, bytes]:
    project = inputs.design.project
    rules = inputs.files.get(project.rules_file)
    if rules is None or not parse_rules(rules.data, project.rules_file).children("rule"):
        return {}
    board = inputs.files[project.board_file]
    enabled = Board(board.document).layer_names
    layer = next((name for name in ("Cmts.User", "Dwgs.User", "F.Fab") if name in enabled), "Cmts.User")
    return {
        project.rules_file: rules.data + _RULE_CANARY,
        project.board_file: _with_item(board, _BOARD_CANARY % layer.encode()),
    }


def _ignored(design: Design, path: tuple[str, ...]) -> list[str]:
    return sorted(name for name, level in design.setting(*path, default={}).items() if level == "ignore")


def _with_severities(
    design: Design, path: tuple[str, ...], switched_on: str, switched_off: str = ""
) -> dict[str, bytes]:
    """A project file that does not ignore the check that reports a canary, and ignores one that is idle."""
    changes = {switched_on: "warning"} if switched_on in _ignored(design, path) else {}
    if switched_off and isinstance(design.setting(*path[:-1]), dict):
        changes[switched_off] = "ignore"
    if not changes:
        return {}
    settings = severities = copy.deepcopy(design.json(design.project.settings_file))
    for key in path:
        severities[key] = severities.get(key) or {}
        severities = severities[key]
    severities.update(changes)
    return {design.project.settings_file: json.dumps(settings).encode()}


def _check_sheets_loaded(design: Design, files: list[str], messages: set[str]) -> None:
    for sheet in design.schematic.sheets:
        # A top sheet that cannot be loaded makes kicad-cli fail outright.
        if sheet.parent and f"{_CANARY} {files.index(sheet.file)}" not in messages:
            raise CheckFailedToRun(
                f"KiCad could not load all of {sheet.file}, and would check without it.",
                "Open that sheet in KiCad to see what it rejects.",
            )


def _notes(inputs: Inputs, findings: list[Finding]) -> list[str]:
    counts = Counter(finding.type for finding in findings)
    notes = [
        f"KiCad stopped listing {kind} at {n}: there may be more." for kind, n in counts.items() if n in _CAPS
    ]
    marked = (name for name, blob in inputs.files.items() if blob.data.startswith(BOM_UTF8))
    return notes + [
        f"{name} was checked without its byte-order mark; KiCad will not open it until that is removed."
        for name in marked
        if name.endswith((".kicad_sch", ".kicad_pcb"))
    ]
