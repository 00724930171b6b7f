"""Seven everyday tasks: how KiCad judges each, and how an agent does it with kiwright.

A route gets a session and the path that its project file will have. It looks up whatever the server's
instructions do not tell it.
"""

import csv
import re

from support.client import step

R0603, C0805 = "Resistor_SMD:R_0603_1608Metric", "Capacitor_SMD:C_0805_2012Metric"
DIVIDER = {
    "parts": [{"ref": ref, "symbol": "Device:R", "value": "10k", "footprint": R0603} for ref in ("R1", "R2")],
    "nets": {"+5V": ["R1.1"], "OUT": ["R1.2", "R2.1"], "GND": ["R2.2"]},
}
REGULATOR = {
    "parts": [
        {"ref": "U1", "symbol": "Regulator_Linear:AMS1117-3.3", "value": "AMS1117-3.3"},
        *({"ref": ref, "symbol": "Device:C", "value": "22u", "footprint": C0805} for ref in ("C1", "C2")),
    ],
    "nets": {"+5V": ["U1.3", "C1.1"], "+3V3": ["U1.2", "C2.1"], "GND": ["U1.1", "C1.2", "C2.2"]},
}
SHEET_PINS = {"IN": "input", "OUT": "output", "EN": "input"}
READ_BACK = "ecc83-pp"


def _is_clean(judge, project):
    return not [one for one in judge.erc(project) if one["severity"] == "error"]


def _has(circuit):
    def judged(judge, project, replies):
        nets = {name.lstrip("/"): pins for name, pins in judge.nets(project).items()}
        return nets == {name: set(pins) for name, pins in circuit["nets"].items()} and _is_clean(
            judge, project
        )

    return judged


def _has_stm32(judge, project, replies):
    values = [fields["Value"] for fields in judge.parts(project).values()]
    return any("STM32" in value for value in values) and len(values) > 8 and _is_clean(judge, project)


def _has_two_sheets(judge, project, replies):
    sheets = judge.netlist(project).find("design").findall("sheet")
    text = project.with_suffix(".kicad_sch").read_text("utf-8")
    return (
        [one.get("number") for one in sheets] == ["1", "2", "3"]
        and len({one.findtext("title_block/source") for one in sheets}) == 3
        and all(text.count(f'(pin "{name}"') == 2 for name in SHEET_PINS)
        and not [one for one in judge.erc(project) if one["type"] == "hier_label_mismatch"]
    )


def _has_exports(judge, project, replies):
    def texts(*patterns):
        return [path.read_text("utf-8-sig") for one in patterns for path in project.parent.rglob(one)]

    cells = " ".join(cell for text in texts("*.csv") for row in csv.reader(text.splitlines()) for cell in row)
    netlists, pictures = texts("*.net", "*.xml"), texts("*.svg")
    has_files = "R1" in cells and "R2" in cells and any("OUT" in one for one in netlists) and pictures
    return bool(has_files) and _has(DIVIDER)(judge, project, replies)


def _tells_all(judge, project, replies):
    said = " ".join(replies)
    pins = [pin.split(".") for net in judge.nets(project).values() for pin in net]
    parts = judge.parts(project)
    has_values = all(fields["Value"] in said for ref, fields in parts.items())
    return (
        has_values
        and "GND" in said
        and all(re.search(rf"\b{ref}\W+(pin\W+)?{number}\b", said) for ref, number in pins)
    )


JUDGES = {
    "divider": _has(DIVIDER),
    "regulator": _has(REGULATOR),
    "stm32": _has_stm32,
    "sheets": _has_two_sheets,
    "exports": _has_exports,
    "bad_inputs": _has(DIVIDER),
    "read_back": _tells_all,
}


def _look_up(session, jobs):
    """Each tool that the server's instructions do not name must be among what its words find."""
    told = re.findall(r"\w+", session.client.instructions)
    if not (jobs := {tool: words for tool, words in jobs.items() if tool not in told}):
        return
    found = {hit["name"] for hit in session.call("kicad_describe", query=list(jobs.values()))["items"]}
    assert found >= jobs.keys(), (jobs.keys() - found, found)


def _build(session, project, *steps):
    return session.call("apply_plan", steps=[step("project_create", name=project.stem), *steps])


def divider(session, project):
    _build(session, project, step("sch_build_circuit", **DIVIDER))


def regulator(session, project):
    _build(session, project, step("sch_build_circuit", **REGULATOR))


def stm32(session, project):
    _look_up(session, {"template_apply": "STM32 reference circuit from a template"})
    _build(session, project, step("template_apply", template="stm32"))


def sheets(session, project):
    jobs = {
        "sch_add_sheet": "add a sheet",
        "sch_duplicate_sheet": "duplicate a sheet",
        "sch_check_sheet_pins": "check sheet pins",
        "sch_renumber_pages": "renumber pages",
    }
    _look_up(session, jobs)
    steps = [
        step("sch_add_sheet", name="A", pins=SHEET_PINS),
        step("sch_duplicate_sheet", sheet="A", name="B"),
    ]
    _build(session, project, *steps, step("sch_check_sheet_pins"), step("sch_renumber_pages"))


def exports(session, project):
    jobs = {
        "export_bom": "export BOM",
        "export_netlist": "export netlist",
        "export_schematic_svg": "schematic SVG",
    }
    _look_up(session, jobs)
    _build(session, project, step("sch_build_circuit", **DIVIDER), *map(step, jobs))


def bad_inputs(session, project):
    create = step("project_create", name=project.stem)
    for symbol in ("Nowhere:R", "Device:Nothing", "no colon"):
        session.refused(
            "apply_plan", steps=[create, step("sch_build_circuit", parts=[{"ref": "R1", "symbol": symbol}])]
        )
    session.refused("project_summary", project="missing")
    session.refused("apply_plan", steps=[create, step("sch_build_circuit", nets={"A": ["R8.1", "R9.1"]})])
    divider(session, project)


def read_back(session, project):
    jobs = {"sch_get_components": "list schematic parts", "sch_get_nets": "list schematic nets"}
    _look_up(session, jobs)
    session.call("kicad_invoke", steps=[step(tool, project=project.stem) for tool in (*jobs, "run_erc")])


ROUTES = {
    route.__name__: route for route in (divider, regulator, stm32, sheets, exports, bad_inputs, read_back)
}
