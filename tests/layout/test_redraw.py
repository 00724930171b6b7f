"""Real designs: drawn from their bare netlists, and laid out again where they stand."""

import pytest

from kiwright.sexpr import parse
from support.client import step
from support.designs import corpus
from support.judge import tally
from support.plots import overlaps
from support.redrawing import SHEETS, UNNAMED, faults, off_grid, prepare, wired


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize("sheets", [[("sonde xilinx", None)], slow(SHEETS)], ids=["one", "all"])
def test_redrawn_from_the_bare_netlist(lab, judge, sheets):
    session, local, drawn = lab.connect(), 0, 0
    for name, sheet in (one for one in sheets if one[0] in corpus()):
        project, arguments, pairs = prepare(lab, judge, name, sheet)
        session.call("sch_build_circuit", **arguments)
        assert faults(judge, project, arguments) == [], name
        local, drawn = local + len(pairs), drawn + len(wired(judge, project, pairs))
    assert drawn >= 0.8 * local > 0


def identities(judge, project):
    """Each part's id and fields, and each net's pins, class and given name."""
    netlist = judge.netlist(project)
    parts = {
        one.get("ref"): (
            sorted(one.findtext("tstamps").split()),
            [(field.get("name"), field.text) for field in one.iter("field")],
        )
        for one in netlist.find("components")
    }
    nets = {
        frozenset((pin.get("ref"), pin.get("pin")) for pin in net): (net.get("name"), net.get("class"))
        for net in netlist.find("nets")
    }
    return parts, nets


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("pic_programmer", {}),
        ("sonde xilinx", {"refs": ["U1", "R6", "C3", "P1"]}),
        slow("complex_hierarchy", {"sheet": "ampli_ht_vertical"}),
        slow("multichannel_mixer", {}),
        slow("multichannel_mixer", {"sheet": "CH1"}),
        slow("StickHub", {}),
        slow("video", {"sheet": "modul.kicad_sch"}),
        slow("video", {"sheet": "esvideo.kicad_sch"}),
        slow("rp2040-guide", {}),
        slow("ch32v003-promicro", {}),
        slow("rp2350-stamp", {}),
    ],
)
def test_laying_out_again_changes_no_part_and_no_net(lab, judge, name, arguments):
    if name not in corpus():
        pytest.skip("needs KIWRIGHT_TEST_DATA")
    project = lab.copy(name)
    (parts, nets), found = identities(judge, project), tally(judge.erc(project), "error")
    reply = lab.connect().call("sch_lay_out", project=project.stem, **arguments)
    parts_now, nets_now = identities(judge, project)
    assert parts_now == parts and nets_now.keys() == nets.keys()
    for pins, (net, net_class) in nets.items():
        now, class_now = nets_now[pins]
        is_reported = now.rpartition("/")[2] in reply.get("newly_named", ())
        assert class_now == net_class and (now == net or is_reported or now.startswith(UNNAMED))
    assert not tally(judge.erc(project), "error") - found


def test_a_heap_of_parts_is_untangled(lab, judge):
    session = lab.connect()
    steps = [step("project_create", name="p"), step("template_apply", template="led")]
    steps += [step("template_apply", template="ldo"), step("sch_add_text", text="Far away", at=[200, 150])]
    session.call("apply_plan", steps=steps, verify=False)
    project = lab.workspace / "p" / "p.kicad_pro"
    file, nets = project.with_suffix(".kicad_sch"), judge.nets(project)
    sheet = parse(file.read_bytes())
    for symbol in sheet.children("symbol"):
        for field in symbol.children("property")[:2]:
            field.set("at", *map(float, symbol.child("at").atoms[:2]), 0)
    file.write_bytes(sheet.to_bytes())
    assert overlaps(judge, project)
    session.call("sch_lay_out")
    assert (overlaps(judge, project), off_grid(project), judge.erc(project)) == ([], [], [])
    assert judge.nets(project) == nets
    notes = {one.atom(): one.child("at").atoms[:2] for one in parse(file.read_bytes()).children("text")}
    assert notes.keys() == {"LED", "3.3V regulator", "Far away"} and notes["Far away"] == ["200", "150"]
