"""Plan steps for the fixes that are safe to hand over. Each gives none where it is not."""

from collections import Counter

from kiwright.base.jsonio import Json
from kiwright.design.bom import varied_fields
from kiwright.design.review.components import Component, Kind
from kiwright.design.review.issues import step
from kiwright.design.review.study import Study
from kiwright.design.sch.targets import find_pins
from kiwright.design.sch.wiring import sheet_map
from kiwright.model.nets import UNNAMED, Pin

_STOCK = {
    Kind.RESISTOR: ("R", "Device:R", "Resistor_SMD:R_0603_1608Metric"),
    Kind.CAPACITOR: ("C", "Device:C", "Capacitor_SMD:C_0603_1608Metric"),
}


def set_value(study: Study, part: Component, value: str) -> list[Json]:
    """Its order numbers go, since they would fetch the old part."""
    fields = varied_fields(part.fields, {"Value": value})
    is_plain = part.kind is not Kind.RESISTOR_PACK and _is_editable(study, part.ref)
    return [step("sch_set_fields", ref=part.ref, fields=fields)] if is_plain else []


def swap(study: Study, one: Pin, other: Pin) -> list[Json]:
    """Only for pins that are wired, since those that touch another pin cannot be redrawn."""
    if not _is_editable(study, one.ref):
        return []
    found = find_pins(study.design.schematic, [str(one), str(other)])
    is_wired = all(
        len(sheet_map(sheet).terminals_at[end.at]) == 1 and end.pin and not end.pin.is_implicit_power
        for sheet, end in found
    )
    is_single = len(found) == 2 and found[0].sheet is found[1].sheet
    return [step("sch_swap_pins", pins=[str(one), str(other)])] if is_wired and is_single else []


def add_part(study: Study, kind: Kind, value: str, pin: Pin, to_net: str) -> list[Json]:
    """A resistor or a capacitor from a pin to a net, in the package that the design uses most."""
    if not _is_editable(study, pin.ref) or to_net.startswith(UNNAMED):
        return []
    prefix, symbol, footprint = _STOCK[kind]
    alike = Counter(part.bom.footprint for part in study.circuit.of_kind(kind) if not part.is_polarized)
    footprint = next((name for name, _ in alike.most_common() if name), footprint)
    ref = study.references.next(prefix)
    return [
        step("sch_add_symbol", symbol=symbol, ref=ref, value=value, footprint=footprint, near=str(pin)),
        step("sch_connect_pins", pins=[f"{ref}.1", str(pin)]),
        step("sch_connect_pins", pins=[f"{ref}.2"], net=to_net),
    ]


def nearest_ground(study: Study, part: Component) -> str:
    """The part's own ground, or else the largest."""
    circuit = study.circuit
    own = [net for net in part.nets if net in circuit.grounds]
    return max(own or sorted(circuit.grounds), key=lambda net: len(circuit.pins(net)), default="")


def _is_editable(study: Study, ref: str) -> bool:
    """Not where an edit would also reach other uses of the sheet, or other variants."""
    if not study.design.has_schematic or study.variant:
        return False
    schematic = study.design.schematic
    parts = schematic.parts_by_ref.get(ref, [])
    files = {unit.sheet.file for part in parts for unit in part.units}
    uses = sum(sheet.file in files for sheet in schematic.sheets)
    return len(parts) == 1 and parts[0].annotated and uses == len(files)
