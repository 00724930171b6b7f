"""KiCad's netlist in terms of the drawing: each pin by its symbol and sheet, whatever its reference."""

from kiwright.design.sch.fields import set_reference
from kiwright.design.sch.references import References, split_reference
from kiwright.design.sch.wiring import Key
from kiwright.kicad.app import KiCad
from kiwright.kicad.netlist import read_netlist
from kiwright.model.blobs import Blob
from kiwright.model.draft import Draft
from kiwright.model.nets import Connections
from kiwright.model.project import Design
from kiwright.model.schematic import Schematic, Unit
from kiwright.model.sheets import Sheet
from kiwright.model.symbol_definition import SymbolPin

# KiCad's name for each net, and its pins.
Traced = list[tuple[str, list[Key]]]


def split_net_name(schematic: Schematic, name: str) -> tuple[Sheet | None, str]:
    """The sheet of a local net, or None for a global one, and the text of its label."""
    homes = (one for one in schematic.sheets if name.startswith(one.name) and name != one.name)
    home = max(homes, key=lambda one: len(one.name), default=None)
    return home, name.removeprefix(home.name) if home else name


def drawn_pins(unit: Unit) -> list[SymbolPin]:
    definition = unit.definition
    return definition.pins(unit.number, unit.symbol.body_style) if definition else []


def traced_by_kicad(kicad: KiCad, design: Design) -> Traced:
    keys = design.derive_from_sheets(_keys_by_pin)
    found = [
        (net.name, [key for pin in net.pins for key in keys.get((pin.ref, pin.number), ())])
        for net in all_connections(kicad, design).nets.values()
    ]
    return [net for net in found if net[1]]


def net_of_pins(traced: Traced) -> dict[Key, str]:
    """A pin that units share is listed with each of them, and belongs to the largest net."""
    return {key: name for name, keys in sorted(traced, key=lambda net: len(net[1])) for key in keys}


def all_connections(kicad: KiCad, design: Design) -> Connections:
    """Also of the parts that KiCad's export would omit or confuse."""
    return read_netlist(kicad, _with_every_part_listed(design)) if design.schematic.parts else Connections({})


def _keys_by_pin(design: Design) -> dict[tuple[str, str], list[Key]]:
    keys: dict[tuple[str, str], list[Key]] = {}
    for unit in _with_every_part_listed(design).schematic.part_units:
        path, symbol = unit.sheet.path, unit.symbol.id
        for pin in drawn_pins(unit):
            for number in {pin.number, *pin.numbers}:
                keys.setdefault((unit.ref, number), []).append(Key(path, symbol, pin.number))
    return keys


def _with_every_part_listed(design: Design) -> Design:
    design = design.frozen()
    sheets = design.derive_from_sheets(_sheets_listing_every_part)
    return design.with_files(sheets) if sheets else design


def _sheets_listing_every_part(design: Design) -> dict[str, Blob | None]:
    """KiCad's netlist cannot tell parts with one reference apart, and omits those not on the board."""
    parts = design.schematic.parts
    if len({part.ref for part in parts if part.annotated and part.on_board}) == len(parts):
        return {}
    probe = Draft(design, "")
    schematic = probe.schematic
    references, seen = References(unit.ref for unit in schematic.units), set()
    for part in schematic.parts:
        if part.ref in seen or not part.annotated:
            set_reference(part, references.next(split_reference(part.ref)[0]))
        seen.add(part.ref)
    for held in (one for sheet in schematic.sheets for one in sheet.document.children("symbol", "sheet")):
        if not held.flag("on_board", True):
            held.set("on_board", True)
    return {file: change.after for file, change in probe.changes().items()}
