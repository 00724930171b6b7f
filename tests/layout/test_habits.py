"""What makes a drawing look right, read from the sheet that sch_build_circuit writes."""

from kiwright.sexpr import parse
from support.client import step
from support.plots import overlaps
from support.redrawing import wired


def draw(lab, symbols, nets):
    parts = [{"ref": ref, "symbol": symbol} for ref, symbol in symbols.items()]
    circuit = step("sch_build_circuit", parts=parts, nets=nets, no_connect=[*symbols])
    lab.connect().call("apply_plan", steps=[step("project_create", name="p"), circuit], verify=False)
    project = lab.workspace / "p" / "p.kicad_pro"
    sheet = parse(project.with_suffix(".kicad_sch").read_bytes())
    places = {
        one.child("property").atom(1): tuple(map(float, one.child("at").atoms))
        for one in sheet.children("symbol")
    }
    return project, places


def test_rows_rungs_and_flags(lab, judge):
    symbols = {"U1": "74xx:74HC595", "U2": "Interface_CAN_LIN:MCP2551-I-SN", "R9": "Device:R"}
    symbols["J1"] = "Connector_Generic:Conn_01x02"
    nets = {"+5V": ["J1.1", "U1.16", "U2.VDD"], "GND": ["J1.2", "U1.8", "U2.VSS"]}
    nets |= {"CANH": ["U2.7", "R9.1"], "CANL": ["U2.6", "R9.2"]}
    for n in (1, 2, 3):
        symbols |= {f"R{n}": "Device:R", f"D{n}": "Device:LED"}
        nets |= {f"Q{n}": [f"U1.{n}", f"R{n}.1"], f"A{n}": [f"R{n}.2", f"D{n}.2"]}
        nets["GND"].append(f"D{n}.K")
    project, places = draw(lab, symbols, nets)
    assert len({places[f"R{n}"][0] for n in (1, 2, 3)}) == 1 == len({places[f"D{n}"][1] for n in (1, 2, 3)})
    assert places["R9"][2] % 180 == 0
    flags = [at for ref, at in places.items() if ref.startswith("#FLG")]
    assert len(flags) == 2 and all(
        abs(x - places["J1"][0]) + abs(y - places["J1"][1]) < 25 for x, y, _ in flags
    )
    signals = {name: pins for name, pins in nets.items() if len(pins) == 2}
    assert (wired(judge, project, signals), overlaps(judge, project)) == ([*signals], [])


def test_an_amplifier_runs_from_left_to_right_under_its_rail(lab, judge):
    symbols = {"Q1": "Transistor_BJT:2N3904", "U1": "Amplifier_Operational:MCP6001-OT"}
    symbols |= {"D1": "Device:D", "D2": "Device:D"} | {f"R{n}": "Device:R" for n in (1, 2, 3, 4)}
    nets = {"HT": ["D1.A", "R3.1", "R4.1"], "+5V": ["U1.V+"], "GND": ["U1.V-", "R1.2"]}
    nets |= {"IN": ["U1.3", "R4.2"], "Net-(b)": ["U1.1", "Q1.B"], "Net-(e)": ["Q1.E", "R1.1", "R2.1"]}
    nets |= {"Net-(fb)": ["R2.2", "U1.4"], "Net-(d)": ["D1.K", "D2.A"], "Net-(c)": ["D2.K", "R3.2", "Q1.C"]}
    project, places = draw(lab, symbols, nets)
    assert places["U1"][0] < places["R2"][0] < places["Q1"][0]
    assert places["D1"][1] < places["D2"][1] < places["Q1"][1]
    # A label would have made it /HT.
    assert "HT" in judge.nets(project) and overlaps(judge, project) == []


def test_lines_to_the_far_side_of_a_chip_are_labelled(lab, judge):
    symbols = {"U1": "74xx:74HCT574", "U2": "74xx:74HCT541"}
    facing = {f"Q{n}": [f"U1.{19 - n}", f"U2.{2 + n}"] for n in range(8)}
    far = {f"D{n}": [f"U1.{2 + n}", f"U2.{18 - n}"] for n in range(8)}
    project, _ = draw(lab, symbols, facing | far)
    assert wired(judge, project, facing | far) in ([*facing], [*far])
