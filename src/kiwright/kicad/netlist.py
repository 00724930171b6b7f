"""The schematic's nets, as KiCad traces them."""

from dataclasses import dataclass

from kiwright.base.errors import CheckFailedToRun
from kiwright.kicad.app import KiCad
from kiwright.kicad.scratch import Inputs
from kiwright.model.items import plain_net_name
from kiwright.model.nets import Connections, Net, Pin
from kiwright.model.project import Design
from kiwright.sexpr import Document, parse


@dataclass(frozen=True)
class Netlist(Connections):
    # KiCad's export itself, for what the nets do not hold. Parts that are not on the board are absent.
    document: Document


def read_netlist(kicad: KiCad, design: Design) -> Netlist:
    inputs = Inputs(kicad, design, schematic=True)

    def export() -> bytes:
        with inputs.scratch() as scratch:
            output = scratch.root / "netlist.net"
            scratch.cli("sch", "export", "netlist", "--output", output, scratch.schematic, makes=output)
            data = output.read_bytes()
        _check_complete(inputs.design, parse(data, "KiCad's netlist"))
        return data

    return kicad.cache.get_parsed(inputs.key("netlist"), export, lambda data: _parse(data, kicad.major))


def _check_complete(design: Design, netlist: Document) -> None:
    """KiCad exits 0 when it cannot load a sub-sheet, and leaves its parts out."""
    components = netlist.child("components")
    exported = {part.value("ref") for part in components.children()} if components else set()
    for part in design.schematic.parts:
        if part.ref not in exported and part.on_board and part.annotated and part.units[0].definition:
            raise CheckFailedToRun(
                f"KiCad could not load all of {part.sheet.file}: {part.ref} is missing from its netlist.",
                "Open that sheet in KiCad to see what it rejects.",
            )


def _parse(data: bytes, major: int) -> Netlist:
    document = parse(data, "KiCad's netlist")
    document.frozen = True
    listed = document.child("nets")
    nets = {}
    for net in listed.children("net") if listed else []:
        name = plain_net_name(net.value("name"))
        pins = []
        for held in net.children("node"):
            facts = {child.head: child.atom() for child in held.children()}
            number, function = facts.get("pin", ""), facts.get("pinfunction", "")
            # KiCad 10 appends the number to the name.
            function = function.removesuffix(f"_{number}") if major >= 10 else function
            pins.append(Pin(facts.get("ref", ""), number, function, facts.get("pintype", ""), name))
        nets[name] = Net(name, pins, net.value("class"))
    return Netlist(nets, document)
