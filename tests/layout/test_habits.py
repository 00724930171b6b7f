"""What makes a drawing look right, read from the sheet that sch_build_circuit writes."""

from kiwright.sexpr import parse
from support.client import step
from support.plots import overlaps
from support.redrawing import wired, wrong_nets


def draw(lab, symbols, nets, *before):
    parts = [{"ref": ref, "symbol": symbol} for ref, symbol in symbols.items()]
    circuit = step("sch_build_circuit", parts=parts, nets=nets, no_connect=[*symbols])
    lab.connect().call("apply_plan", steps=[step("project_create", name="p"), *before, circuit], verify=False)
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


def test_like_stages_stand_in_a_column_in_the_order_of_their_pins(lab, judge):
    symbols, nets = {"U1": "74xx:74HC595"}, {"GND": ["U1.8"]}
    for n in (3, 1, 4, 2):
        symbols |= {f"Q{n}": "Transistor_BJT:BC547", f"R{n}": "Device:R"}
        nets |= {
            f"ON{n}": [f"U1.{n}", f"R{n}.1"],
            f"Net-(b{n})": [f"R{n}.2", f"Q{n}.B"],
            f"LOAD{n}": [f"Q{n}.C"],
        }
        nets["GND"].append(f"Q{n}.E")
    project, places = draw(lab, symbols, nets)
    xs, ys, _ = zip(*(places[f"Q{n}"] for n in (1, 2, 3, 4)), strict=True)
    assert len(set(xs)) == 1 and [*ys] == sorted(ys)
    signals = {name: pins for name, pins in nets.items() if name.startswith("ON")}
    assert (wired(judge, project, signals), overlaps(judge, project)) == ([*signals], [])


def test_a_push_pull_stage_is_one_line_and_a_long_tailed_pair_is_level(lab, judge):
    symbols = {f"Q{n}": "Transistor_BJT:BC547" for n in (2, 3, 4)} | {"Q1": "Transistor_BJT:BC557"}
    symbols |= {f"R{n}": "Device:R" for n in (1, 2, 3)}
    # No rail says which half is the upper one.
    nets = {"TOP": ["Q2.C"], "BOTTOM": ["Q1.C"], "IN": ["Q1.B", "Q2.B"], "OUT": ["R1.2", "R2.1"]}
    nets |= {"Net-(n)": ["Q2.E", "R1.1"], "Net-(p)": ["Q1.E", "R2.2"]}
    nets |= {"+5V": ["Q3.C", "Q4.C"], "Net-(tail)": ["Q3.E", "Q4.E", "R3.1"], "GND": ["R3.2"]}
    project, places = draw(lab, symbols, nets | {"A": ["Q3.B"], "B": ["Q4.B"]})
    assert places["Q2"][1] < places["R1"][1] < places["R2"][1] < places["Q1"][1]
    assert places["Q1"][0] == places["Q2"][0] and places["R1"][0] == places["R2"][0]
    assert places["Q3"][1] == places["Q4"][1] < places["R3"][1] and overlaps(judge, project) == []


def test_filters_on_neighbouring_pins_are_spread_out_and_keep_their_capacitors_upright(lab, judge):
    symbols, nets = {"U1": "74xx:74HCT541"}, {"GND": ["U1.10"]}
    for n in (2, 3, 4, 5):
        symbols |= {f"R{n}": "Device:R", f"C{n}": "Device:C"}
        nets |= {f"IN{n}": [f"R{n}.1"], f"Net-(f{n})": [f"R{n}.2", f"C{n}.1", f"U1.{n}"]}
        nets["GND"].append(f"C{n}.2")
    project, places = draw(lab, symbols, nets)
    assert len({places[f"R{n}"][0] for n in (2, 3, 4, 5)}) == 1
    assert {places[f"C{n}"][2] for n in (2, 3, 4, 5)} == {0}
    filters = {name: pins for name, pins in nets.items() if name.startswith("Net-")}
    assert (wired(judge, project, filters), overlaps(judge, project)) == ([*filters], [])


def test_a_hidden_power_pin_is_tied_to_its_rail_by_a_symbol_of_its_own_name(lab, judge):
    pins = [{"number": 1, "name": "A"}, {"number": 2, "name": "VCC", "type": "power_in"}]
    nets = {"+5V": ["U1.2", "C1.1"], "GND": ["U1.1", "C1.2"]}
    made = step("lib_create_symbol", symbol="own:Old", pins=pins)
    hide = step("lib_edit_pins", symbol="own:Old", pins=[{"number": 2, "hidden": True}])
    project, _ = draw(lab, {"U1": "own:Old", "C1": "Device:C"}, nets, made, hide)
    assert wrong_nets(judge.nets(project), nets) == [] == overlaps(judge, project)
    assert '"Value" "VCC"' in project.with_suffix(".kicad_sch").read_text()
    lab.connect().call("sch_lay_out")
    assert wrong_nets(judge.nets(project), nets) == []


def test_a_part_whose_pin_is_off_the_grid_is_joined_by_a_label(lab, judge):
    session = lab.connect()
    copied = step("lib_copy_symbol", symbol="Device:R", to="own:Odd")
    session.call("apply_plan", steps=[step("project_create", name="p"), copied], verify=False)
    library = next(lab.workspace.rglob("own.kicad_sym"))
    library.write_text(library.read_text().replace("(at 0 3.81 270)", "(at 0 3.5 270)"))
    parts = [{"ref": "U1", "symbol": "74xx:74HC595"}, {"ref": "R1", "symbol": "own:Odd"}]
    nets = {"A": ["U1.1", "R1.2"], "GND": ["U1.8", "R1.1"]}
    session.call("sch_build_circuit", parts=parts, nets=nets)
    assert wrong_nets(judge.nets(lab.workspace / "p" / "p.kicad_pro"), nets) == []
