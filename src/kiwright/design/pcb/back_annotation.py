"""Updating a schematic from its board."""

from collections import Counter

from kiwright.base.errors import Conflict
from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.design.pcb.components import Component, components_of, match_footprints
from kiwright.design.sch.fields import set_field, set_reference
from kiwright.kicad.netlist import Netlist
from kiwright.model.dialect import PCB_DNP, SCH_INSTANCES_IN_SYMBOLS, stamp
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint
from kiwright.model.items import plain_net_name
from kiwright.model.nets import UNNAMED
from kiwright.model.schematic import Part
from kiwright.sexpr import Node

_BOARDS_OWN = ("Reference", "Sheetname", "Sheetfile", "exclude_from_bom", "dnp")


def sync_schematic(draft: Draft, netlist: Netlist) -> Json:
    components = {one.ref: one for one in components_of(netlist)}
    matched, left = match_footprints(draft.board, list(components.values()), draft.schematic)
    parts = {part.ref: part for part in draft.schematic.parts}
    pairs = [(parts[ref], components[ref], footprint) for ref, footprint in matched.items() if ref in parts]
    refs = Counter(matched[ref].ref if ref in matched else ref for ref in parts)
    if unclear := [ref for ref, uses in refs.items() if uses > 1 or not ref]:
        raise Conflict(
            f"The board would give two parts the reference {unclear[0]!r}, or one none.",
            "Rename one with pcb_edit_footprint.",
        )
    # The uses of a sheet share their symbols, so their footprints must agree.
    said: dict[tuple[Node, str], set[str | bool]] = {}
    facts = {footprint.node: _facts(footprint, draft.board.version >= PCB_DNP) for _, _, footprint in pairs}
    for part, _, footprint in pairs:
        for name, value in facts[footprint.node].items():
            said.setdefault((part.units[0].symbol.node, name), set()).add(value)
    disputed, rewired = [], []
    for part, component, footprint in pairs:
        known = _known(component)
        for name, value in facts[footprint.node].items():
            if known.get(name) != value and len(said[part.units[0].symbol.node, name]) > 1:
                disputed.append(f"{footprint.ref}: {name}")
            elif known.get(name) != value:
                _apply(part, name, value)
        rewired += [
            f"{footprint.ref}.{pad.number}"
            for pad in footprint.pads
            if (link := component.links.get(pad.number))
            and not link.net.startswith(UNNAMED)
            and pad.net != plain_net_name(link.net)
        ]
    for part, _, footprint in pairs:
        if footprint.ref != part.ref:
            set_reference(part, footprint.ref)
    return present(
        differs_between_uses_of_a_sheet=disputed,
        nets_not_carried=sorted(set(rewired), key=natural_key),
        no_symbol=sorted({one.ref for one in left if "board_only" not in one.attributes}, key=natural_key),
    )


def _facts(footprint: Footprint, has_dnp: bool) -> dict[str, str | bool]:
    """An empty field says nothing: the library's footprint has several."""
    fields = footprint.fields | {"Footprint": footprint.lib_id}
    facts: dict[str, str | bool] = {
        name: text
        for name, text in fields.items()
        if text not in ("", "~") and name not in _BOARDS_OWN and not name.startswith(("ki_", "KiLib_"))
    }
    facts["in_bom"] = "exclude_from_bom" not in footprint.attributes
    return facts | ({"dnp": "dnp" in footprint.attributes} if has_dnp else {})


def _known(component: Component) -> dict[str, str | bool]:
    """With text variables expanded, as the board has them."""
    switches = {"in_bom": not component.has_flag("exclude_from_bom"), "dnp": component.has_flag("dnp")}
    return {**component.fields, "Footprint": component.footprint, **switches}


def _apply(part: Part, name: str, value: str | bool) -> None:
    for unit in part.units:
        if isinstance(value, str):
            set_field(unit, name, value)
        elif name != "dnp" or stamp(unit.sheet.document) >= SCH_INSTANCES_IN_SYMBOLS:
            unit.symbol.node.set(name, value, after=["unit", "in_bom", "on_board"])
