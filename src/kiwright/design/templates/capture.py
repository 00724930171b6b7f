"""Making a template of parts that are drawn."""

import re
from collections.abc import Collection, Mapping

from kiwright.base.errors import InvalidArgument, choose
from kiwright.base.jsonio import Json, present
from kiwright.design.layout.naming import pin_label, unique_name
from kiwright.design.rails import is_ground_name, leaf_name
from kiwright.design.templates.form import FORMAT
from kiwright.design.templates.formulas import literal
from kiwright.model.nets import UNNAMED, Connections, Net
from kiwright.model.schematic import Part
from kiwright.model.symbol_definition import embedded_definitions


def capture(
    parts: list[Part], netlist: Connections, ports: Collection[str], parameters: Mapping[str, str]
) -> Json:
    """The content of its file. `parameters` names, for each, the part whose value it sets."""
    by_ref = {part.ref: part for part in parts}
    if len(by_ref) < len(parts) or not all(part.annotated for part in parts):
        raise InvalidArgument("Some of these parts have no reference of their own.", "Annotate them first.")
    forced = {netlist.net(name).name for name in ports}
    own = {pin.net for ref in by_ref for pin in netlist.pins_by_ref.get(ref, ())}
    if stray := forced - own:
        raise InvalidArgument(f"None of these parts is on {min(stray)}.", "Leave it out of ports.")
    taken: set[str] = set()
    names, reaching = {}, {}
    for net in (one for one in netlist.nets.values() if one.name in own):
        is_named = not net.name.startswith(UNNAMED)
        if len(net.pins) > 1 or is_named or net.name in forced:
            name = names[net.name] = unique_name(_name(net, by_ref), taken)
            # Global names start without a sheet's path.
            is_shared = is_named and (len(net.pins) == 1 or not net.name.startswith("/"))
            if is_shared or net.name in forced or any(pin.ref not in by_ref for pin in net.pins):
                reaching[name] = present(optional=is_ground_name(name) or _is_driven(net, by_ref))
    varied = {choose("saved part", ref, by_ref): name for name, ref in parameters.items()}
    roles: set[str] = set()
    listed = {}
    # The part with the most pins is the one whose free pins a caller can name without its role.
    for part in sorted(parts, key=lambda part: -len(netlist.pins_by_ref.get(part.ref, ()))):
        pins = {
            pin.number: literal(names[pin.net])
            for pin in netlist.pins_by_ref.get(part.ref, ())
            if pin.net in names
        }
        role = unique_name(re.sub(r"\W|^(?=\d)", "_", part.ref, flags=re.ASCII), roles)
        listed[role] = _part(part, varied.get(part.ref)) | present(pins=pins)
    defaults = {
        name: {"default": by_ref[ref].value, "about": f"Value of {ref}"} for ref, name in varied.items()
    }
    return {"format": FORMAT} | present(parameters=defaults, ports=reaching, parts=listed)


def _is_driven(net: Net, refs: Collection[str]) -> bool:
    return any(pin.ref in refs and pin.type in ("output", "power_out") for pin in net.pins)


def _name(net: Net, refs: Collection[str]) -> str:
    if not net.name.startswith(UNNAMED):
        return leaf_name(net.name).replace("/", "_")
    pin = max((pin for pin in net.pins if pin.ref in refs), key=lambda pin: len(pin.name))
    return pin_label(pin.ref, pin.name, pin.number)


def _part(part: Part, parameter: str | None) -> Json:
    unit = part.units[0]
    definition = embedded_definitions(unit.sheet.document).get(unit.symbol.definition_name)
    usual = definition.fields if definition else {}
    fields = {name: literal(text) for name, text in part.fields.items() if name != "Reference"}
    value, footprint = fields.pop("Value", ""), fields.pop("Footprint", "")
    own = {name: text for name, text in fields.items() if text and text != usual.get(name)}
    value = f"{{{{ {parameter} }}}}" if parameter else value
    return {"symbol": literal(part.lib_id), "value": value, "footprint": footprint} | present(
        fields=own, dnp=part.dnp
    )
