"""Schematic layout: real sheets redrawn from their netlists, and small tasks beside mcp-server-kicad."""

import sys
from pathlib import Path

from harness import ROOT, new_judge, new_lab, record, timed
from kiwright.runtime.yaml_text import load_yaml
from kiwright.server.snapshot import token_counter
from peers import spawn_peer
from support.client import step
from support.designs import corpus
from support.plots import plot
from support.redrawing import SHEETS, faults, prepare, title, wired

# The layout was not tuned on these, though they led to three small corrections.
HELD_OUT = [
    ("RoyalBlue54L-Feather", "sch/nRF54L15.kicad_sch"),
    ("glasgow", "io_banks.kicad_sch"),
    ("hv_converter", None),
    ("video", "esvideo.kicad_sch"),
    ("vme-wren", "sfp+.kicad_sch"),
]
REGULATOR = {
    "parts": [
        {"ref": "U1", "symbol": "Regulator_Linear:AMS1117-3.3"},
        {"ref": "C1", "symbol": "Device:C", "value": "10u"},
        {"ref": "C2", "symbol": "Device:C", "value": "22u"},
    ],
    "nets": {"+5V": ["U1.VI", "C1.1"], "+3V3": ["U1.VO", "C2.1"], "GND": ["U1.GND", "C1.2", "C2.2"]},
}


def redrawn(judge, sheets, pictures):
    from kiwright.kicad.pictures import svg_to_png

    results = {}
    with new_lab() as lab:
        session = lab.spawn(profile="build", mode="write")
        for design, sheet in (one for one in sheets if one[0] in corpus()):
            name = title(design, sheet)
            project, arguments, pairs = prepare(lab, judge, design, sheet)
            with timed() as taken:
                session.call("sch_build_circuit", **arguments)
            results[name] = {
                "parts": len(arguments["parts"]),
                "cpu_s": taken.cpu,
                "wall_s": taken.wall,
                "two_pin_nets": len(pairs),
                "wired": len(wired(judge, project, pairs)),
                "faults": faults(judge, project, arguments),
            }
            print(name, results[name], file=sys.stderr)
            if pictures:
                Path(pictures, f"{name}.png").write_bytes(svg_to_png(plot(judge, project), pixels=2000))
    return results


def first_symbol(judge):
    """Each in a new server with an empty state folder."""
    results = {}
    with new_lab() as lab:
        session = lab.spawn(profile="build", mode="write")
        session.call("project_create", name="p")
        with timed() as ours:
            session.call("sch_build_circuit", parts=[{"ref": "R1", "symbol": "Device:R", "value": "1k"}])
        assert "R1" in judge.parts(lab.workspace / "p" / "p.kicad_pro")
        results["kiwright"] = vars(ours)
    with new_lab() as lab:
        peer, file = spawn_peer(lab, "mcp-server-kicad"), lab.workspace / "p.kicad_sch"

        def call(tool, **arguments):
            result = peer.portal.call(peer.client.call_tool_mcp, tool, arguments)
            assert not result.is_error, result

        call("create_project", directory=str(lab.workspace), name="p")
        with timed() as theirs:
            placed = {"lib_id": "Device:R", "reference": "R1", "value": "1k", "x": 50.8, "y": 50.8}
            call("place_component", schematic_path=str(file), **placed)
        assert "R1" in judge.parts(file)
        results["mcp-server-kicad"] = vars(theirs)
    return results


def tasks():
    """One apply_plan each, with KiCad's ERC."""
    divider = load_yaml(ROOT / "examples" / "divider.plan.yaml")["steps"][1]
    drawn = {
        "divider": divider,
        "regulator": step("sch_build_circuit", **REGULATOR),
        "stm32": step("template_apply", template="stm32"),
    }
    results, tokens = {}, token_counter()
    with new_lab() as lab:
        session = lab.connect(profile="build", mode="write")
        for name, one in drawn.items():
            with timed() as taken:
                erc = session.call("apply_plan", steps=[step("project_create", name=name), one])["erc"]
            findings = erc["errors"] + erc["warnings"]
            results[name] = {
                "reply_tokens": tokens(session.text),
                "cpu_s": taken.cpu,
                "wall_s": taken.wall,
                "erc": findings,
            }
    return results


if __name__ == "__main__":
    # A folder may be named, for pictures of the redrawn sheets.
    judge, folder = new_judge(), next(iter(sys.argv[1:]), None)
    small = {"first_symbol": first_symbol(judge), "tasks": tasks()}
    record(
        "layout",
        small | {"held_out": redrawn(judge, HELD_OUT, folder), "redrawn": redrawn(judge, SHEETS, folder)},
    )
