"""Symbols drawn at random from KiCad's libraries: derived, multi-unit, with stacked and hidden pins."""

import gc
import random
import re
from functools import cache

import pytest

from kiwright.design.layout.request import NewPart, hidden_power_names
from kiwright.kicad.library_parts import load_symbol
from kiwright.kicad.tables import Libraries
from kiwright.model.dialect import stamp
from kiwright.model.project import Design
from kiwright.model.symbol_definition import Definition

_TOP_LEVEL = re.compile(r'^\t\(symbol "([^"]+)"', re.MULTILINE)


@cache
def sample(judge, count, seed):
    folder = judge.stock / "symbols"
    files = sorted([*folder.glob("*.kicad_sym"), *folder.glob("*.kicad_symdir/*.kicad_sym")])
    names = [
        f"{(file if file.parent == folder else file.parent).stem}:{name}"
        for file in files
        for name in _TOP_LEVEL.findall(file.read_text("utf-8"))
    ]
    assert len(names) > 15_000
    return random.Random(seed).sample([one for one in names if not one.startswith("power:")], count)


def nets_for(libraries, version, parts):
    """A net for each pin, or for all that a symbol joins itself. Some are shared, and some are rails."""
    wanted, chance = {}, random.Random(0)
    for ref, symbol in parts.items():
        part = NewPart(ref, Definition(load_symbol(libraries, symbol, version)), {}, False, "")
        groups = {frozenset(part.joined[pin.number]): None for pin in part.pins if pin.type != "no_connect"}
        for numbers in groups:
            pins, count = [pin for pin in part.pins if pin.number in numbers], len(wanted)
            names = chance.choices([f"S{count}", f"S{count - 1}", "GNDPWR", "+7.5V"], (16, 2, 1, 1))
            held = wanted.setdefault((hidden_power_names(pins) or names)[0], set())
            held.update(f"{ref}.{number}" for pin in pins for number in pin.numbers)
    return wanted


def check_batch(lab, judge, symbols):
    session, host = lab.connect(), lab.host()
    session.call("project_create", name="p")
    design, parts = Design(host.workspace.open("p")), {f"X{n}": one for n, one in enumerate(symbols, 1)}
    wanted = nets_for(Libraries(host.kicad, design), stamp(design.schematic.root.document), parts)
    listed = [{"ref": ref, "symbol": symbol} for ref, symbol in parts.items()]
    session.call(
        "sch_build_circuit", parts=listed, nets={name: sorted(pins) for name, pins in wanted.items()}
    )
    netlist = judge.netlist(lab.workspace / "p" / "p.kicad_pro")
    # KiCad lists only what goes on the board.
    on_board = {one.get("ref") for one in netlist.find("components")}
    assert len(on_board) >= 0.9 * len(parts)
    wanted = {
        name: {pin for pin in pins if pin.partition(".")[0] in on_board} for name, pins in wanted.items()
    }
    # Any pin that the request had missed would show here, in a net of its own.
    found = {
        net.get("name").lstrip("/"): {f"{pin.get('ref')}.{pin.get('pin')}" for pin in net}
        for net in netlist.find("nets")
        if not all(pin.get("pintype").startswith("no_connect") for pin in net)
    }
    assert found == {name: pins for name, pins in wanted.items() if pins}


def test_kicad_finds_exactly_the_pins_asked_for(lab, judge):
    check_batch(lab, judge, sample(judge, 6, seed=0))


@pytest.mark.slow
@pytest.mark.parametrize("start", range(0, 1000, 25))
def test_a_thousand_symbols(lab, judge, start):
    # Else the collector walks the parsed libraries of all earlier batches, again and again.
    gc.disable()
    try:
        check_batch(lab, judge, sample(judge, 1000, seed=1)[start : start + 25])
    finally:
        gc.enable()
