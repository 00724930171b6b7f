"""Drawing a sheet of a real design again from its bare netlist, and what KiCad says of the result."""

import re
from pathlib import Path

from kiwright.design.rails import is_ground_name, is_supply_name
from kiwright.model.symbol_definition import embedded_definitions
from kiwright.sexpr import node, parse
from support.plots import overlaps

UNNAMED = ("Net-(", "unconnected-(")
_LABELS = ("label", "global_label", "hierarchical_label")


def bare_netlist(judge, project, file):
    """The arguments of sch_build_circuit for the parts on the first use of a sheet's file."""
    netlist, sheet = judge.netlist(project), parse((project.parent / file).read_bytes())
    symbols = {
        one.value("uuid"): one.value("lib_name") or one.value("lib_id") for one in sheet.children("symbol")
    }
    defined, parts, path = embedded_definitions(sheet), {}, None
    for part in netlist.find("components"):
        symbol, use = symbols.get(part.findtext("tstamps").split()[0]), part.find("sheetpath").get("names")
        if symbol in defined and use == (path := path or use) and re.search(r"\d$", part.get("ref")):
            parts[part.get("ref")] = {
                "ref": part.get("ref"),
                "symbol": symbol,
                "value": part.findtext("value"),
            }
    nets, closed, local = {}, [], []
    for net in netlist.find("nets"):
        name = net.get("name")
        here = [pin for pin in net if pin.get("ref") in parts]
        pins = list(dict.fromkeys(f"{pin.get('ref')}.{pin.get('pin')}" for pin in here))
        if name.startswith("unconnected-("):
            closed += pins
        elif pins:
            # Pins elsewhere leave a net here with its last name alone.
            leaf = f"/{name.rpartition('/')[2]}" if name.startswith("/") else name
            nets[name := f"{leaf}_{len(nets)}" if leaf in nets else leaf] = pins
            if len(pins) == len(net) == 2 and not (is_ground_name(name) or is_supply_name(name)):
                local.append(name)
    return {"parts": list(parts.values()), "nets": nets, "no_connect": closed}, local


def emptied(project, file, folder):
    """A project whose one sheet has nothing but that file's symbol definitions, in that file's format."""
    old = parse((project.parent / file).read_bytes())
    kept = (old.child(head).copy() for head in ("version", "generator", "uuid"))
    sheet = node("kicad_sch", *kept, node("paper", "A4"), old.child("lib_symbols").copy())
    sheet.add(node("sheet_instances", node("path", "/", node("page", "1"))))
    folder.mkdir()
    (folder / f"{folder.name}.kicad_sch").write_bytes(sheet.to_bytes())
    (folder / f"{folder.name}.kicad_pro").write_text("{}")
    return folder / f"{folder.name}.kicad_pro"


def wrong_nets(drawn, wanted):
    """Those that KiCad's netlist has with other pins or under another name, and any that it adds."""
    by_pins = {frozenset(pins): name for name, pins in drawn.items()}
    wrong = []
    for name, pins in wanted.items():
        found = by_pins.pop(frozenset(pins), None)
        named = (name.replace("{slash}", "/"), f"/{name}")
        if found is None or not (name.startswith(UNNAMED) or found in named):
            wrong.append(name)
    return wrong + [name for name in by_pins.values() if not name.startswith(UNNAMED)]


def wired(judge, project, nets):
    """Those of these nets that KiCad still finds once every label is taken off the sheet."""
    with judge.copy_of(project, ".kicad_sch") as file:
        sheet = parse(file.read_bytes())
        sheet.remove(*_LABELS)
        file.write_bytes(sheet.to_bytes())
        found = {frozenset(pins) for pins in judge.nets(file).values()}
    return [name for name, pins in nets.items() if frozenset(pins) in found]


def off_grid(project):
    """The positions of wires, labels and junctions that are not on the 1.27 mm grid."""
    sheet = parse(project.with_suffix(".kicad_sch").read_bytes())
    items = sheet.children("wire", "junction", "no_connect", *_LABELS)
    points = [one.atoms[:2] for item in items for one in (*item.children("at"), *item.walk("xy"))]
    return [point for point in points if any(round(float(value) * 1e4) % 12700 for value in point)]


# Each design, with the sheet to take where that is not its root.
SHEETS = [
    ("pic_programmer", None),
    ("StickHub", None),
    ("carte_test", None),
    ("ecc83-pp", None),
    ("interf_u", None),
    ("sonde xilinx", None),
    ("complex_hierarchy", "ampli_ht.kicad_sch"),
    ("multichannel_mixer", "channel_strip.kicad_sch"),
    ("kit-dev-coldfire-xilinx_5213", None),
    ("rp2040-guide", None),
    ("ch32v003-promicro", None),
    ("rp2350-stamp", None),
    ("glasgow", None),
    ("video", "modul.kicad_sch"),
    ("tinytapeout-demo", "rp2040.kicad_sch"),
    ("RoyalBlue54L-Feather", "sch/Debugger.kicad_sch"),
    ("RoyalBlue54L-Feather", "sch/nPM1300.kicad_sch"),
    ("kit-dev-coldfire-xilinx_5213", "in_out_conn.kicad_sch"),
    ("laser_driver", None),
    ("glasgow", "io_buffer.kicad_sch"),
    ("video", "pal-ntsc.kicad_sch"),
    ("video", "graphic.kicad_sch"),
    ("vme-wren", "power-supply-2.kicad_sch"),
    ("Class-D", None),
    ("Q17ng", None),
]


def title(name, sheet):
    return f"{name} {Path(sheet).stem}" if sheet else name


def prepare(lab, judge, name, sheet=None):
    """An emptied project, the arguments that redraw the design in it, and its two-pin local nets."""
    original = lab.copy(name, title(name, sheet))
    file = sheet or f"{original.stem}.kicad_sch"
    arguments, local = bare_netlist(judge, original, file)
    project = emptied(original, file, lab.workspace / f"{title(name, sheet)} redrawn")
    return project, arguments | {"project": project.stem}, {net: arguments["nets"][net] for net in local}


def faults(judge, project, arguments):
    return wrong_nets(judge.nets(project), arguments["nets"]) + off_grid(project) + overlaps(judge, project)
