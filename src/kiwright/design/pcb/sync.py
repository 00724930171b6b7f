"""Updating a board from its schematic."""

from collections import Counter
from collections.abc import Iterable

from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.design.copper.writer import NetTable
from kiwright.design.pcb import footprints
from kiwright.design.pcb.components import Component, components_of, match_footprints, netlist_fields
from kiwright.design.pcb.delete import delete_items
from kiwright.design.pcb.footprints import LINKS, OPENING, FootprintSource, set_attributes, set_field
from kiwright.design.pcb.parking import park
from kiwright.design.pcb.renets import NetMoves
from kiwright.kicad.netlist import Netlist
from kiwright.kicad.tables import Libraries
from kiwright.model.dialect import PCB_DNP, PCB_FIELDS, PCB_NETS_BY_NAME
from kiwright.model.diff import spelled
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.nets import UNCONNECTED
from kiwright.sexpr import Bare, Node, node

# The stamps that brought these to footprints.
_CLASSES, _JUMPERS, _UNITS, _VARIANTS = 20240928, 20250324, 20250909, 20260101
_SWITCHES = ("dnp", "exclude_from_bom", "exclude_from_pos_files")


def sync_board(draft: Draft, netlist: Netlist, libraries: Libraries, delete_unused: bool | None) -> Json:
    """Returns what needs the caller's attention."""
    board, components = draft.board, components_of(netlist)
    matched, left = match_footprints(board, components, draft.schematic)
    source, sync = FootprintSource(draft, libraries), _Sync(draft)
    added: list[Footprint] = []
    unassigned: list[str] = []
    unavailable: dict[str, Json] = {}
    for component in sorted(components, key=lambda one: natural_key(one.ref)):
        footprint, wanted = matched.get(component.ref), component.footprint
        if not wanted:
            unassigned.append(component.ref)
        elif footprint is None or wanted not in (footprint.lib_id, footprint.lib_id.partition(":")[2]):
            try:
                fresh = source.get(wanted)
            except footprints.UNAVAILABLE as error:
                why = {"why": f"{error.message} {error.remedy}", "refs": []}
                unavailable.setdefault(wanted, why)["refs"].append(component.ref)
            else:
                added += [] if footprint else [fresh]
                footprint = footprints.exchange(draft, footprint, fresh) if footprint else fresh
        if footprint:
            sync.update(footprint, component)
    # KiCad's parity check goes by reference, so a board-only part gives its own up to a symbol.
    refs = {one.ref for one in components}
    if clashing := [one for one in left if "board_only" in one.attributes and one.ref in refs]:
        references = footprints.References(draft)
        for footprint in clashing:
            set_field(draft, footprint, "Reference", references.next(footprint.ref))
    left = [one for one in left if "board_only" not in one.attributes]
    # A schematic that shares nothing with the board is more likely the wrong one than a new start.
    deleting = bool(matched) if delete_unused is None else delete_unused
    unused = [one for one in left if deleting and one.symbol_path and not one.locked]
    if unused:
        delete_items(board, unused)
    park(board, added)
    board.node.extend((one.node for one in added), after=footprints.BEFORE_FOOTPRINTS)
    if board.version >= _VARIANTS:
        _list_variants(board.node, netlist.document.child("variants"))
    return present(
        no_footprint=unassigned,
        footprint_unavailable=unavailable,
        pins_without_pad=sync.padless,
        not_in_schematic=sorted({one.ref for one in left if one.node.parent}, key=natural_key),
        dnp_needs_newer_format=sync.dnp_lost,
        **sync.moves.follow(sync.nets),
    )


class _Sync:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._version = draft, draft.board.version
        self.nets, self.moves = NetTable(draft.board), NetMoves(draft.board)
        self.padless: list[str] = []
        self.dnp_lost: list[str] = []

    def update(self, footprint: Footprint, component: Component) -> None:
        self._fields(footprint, component)
        self._links(footprint, component)
        self._switches(footprint, component)
        pads, uses = footprint.pads, Counter[str]()
        for pad in sorted(pads, key=lambda one: one.id):
            self._connect(pad, component, uses)
        missing = component.links.keys() - {pad.number for pad in pads}
        self.padless += [f"{component.ref}.{pin}" for pin in sorted(missing, key=natural_key)]

    def _fields(self, footprint: Footprint, component: Component) -> None:
        fields = component.fields
        if self._version < PCB_FIELDS:
            fields["ki_description"] = fields.pop("Description", "")
            fields |= {name: component.stated(name) or "" for name in ("Sheetfile", "Sheetname")}
        elif "Footprint" in footprint.fields:
            fields["Footprint"] = footprint.lib_id
        held = footprint.fields
        for name, text in fields.items():
            # KiCad supplies these where a file has none.
            if held.get(name, "" if name in ("Datasheet", "Description", "ki_description") else None) != text:
                set_field(self._draft, footprint, name, text)

    def _links(self, footprint: Footprint, component: Component) -> None:
        held, part, version = footprint.node, component.node, self._version
        if footprint.symbol_path not in component.paths:
            held.set("path", component.paths[0], after=[*OPENING, "component_classes"])
        if version >= PCB_FIELDS:
            filters = component.stated("ki_fp_filters") or ""
            if footprint.fields.get("ki_fp_filters", "") != filters:
                held.remove(*(one for one in held.children("property") if one.atom() == "ki_fp_filters"))
                held.extend([node("property", Bare("ki_fp_filters"), filters)] if filters else [], OPENING)
            held.set("sheetname", (part.child("sheetpath") or part).value("names"), after=["path"])
            held.set("sheetfile", component.stated("Sheetfile") or "", after=["sheetname"])
        if version >= _CLASSES:
            classes = (one.copy() for one in part.children("component_classes"))
            _put(held, "component_classes", classes, OPENING)
        if version >= _UNITS and (units := part.child("units")):
            listed = [
                node(
                    "unit",
                    node("name", unit.value("name")),
                    node("pins", *(n.atom() for n in unit.walk("num"))),
                )
                for unit in units.children("unit")
            ]
            _put(held, "units", [node("units", *listed)] if listed else [], LINKS)
        if version >= _JUMPERS:
            joined = part.value("duplicate_pin_numbers_are_jumpers") in ("1", "yes")
            if held.flag("duplicate_pad_numbers_are_jumpers") != joined:
                held.set("duplicate_pad_numbers_are_jumpers", joined, after=[*LINKS, "attr"])
            groups = [
                node("", *(pin.atom() for pin in group.children()))
                for holder in part.children("jumper_pin_groups")
                for group in holder.children()
            ]
            _put(
                held,
                "jumper_pad_groups",
                [node("jumper_pad_groups", *groups)] * bool(groups),
                [*LINKS, "attr"],
            )

    def _switches(self, footprint: Footprint, component: Component) -> None:
        switches = {name: component.has_flag(name) for name in _SWITCHES}
        # Before KiCad 10, only the footprint says whether it belongs in position files.
        if self._version < PCB_NETS_BY_NAME and not switches["exclude_from_pos_files"]:
            del switches["exclude_from_pos_files"]
        if self._version < PCB_DNP and switches.pop("dnp"):
            self.dnp_lost.append(component.ref)
        set_attributes(footprint, switches)
        if self._version >= _VARIANTS:
            variants = (component.node.child("variants") or node("")).children("variant")
            _put(footprint.node, "variant", (_variant(one, switches) for one in variants), [*LINKS, "attr"])

    def _connect(self, pad: Pad, component: Component, uses: Counter[str]) -> None:
        held, link = pad.node, component.links.get(pad.number)
        if not any(layer.endswith(".Cu") for layer in pad.layers) or pad.type == "np_thru_hole":
            link = None
        net, function, kind = link or ("", "", "")
        # Pads that share an unconnected pin need no track between them.
        if "no_connect" in kind and net.startswith(UNCONNECTED):
            uses[net] += 1
            net += f"_{uses[net] - 1}" if uses[net] > 1 else ""
        self.moves.note(pad, net)
        if not net:
            held.remove(*footprints.PAD_LINKS)
            return
        if held.values("net")[-1:] != [net]:
            _put(held, "net", [self.nets.node(net, named=True, respell=True)], footprints.BEFORE_PAD_LINKS)
        # KiCad 10 appends the pin's number to its name.
        plain = function.removesuffix(f"_{pad.number}")
        if function not in (old := held.value("pinfunction"), f"{old}_{pad.number}") and old != plain:
            _put(held, "pinfunction", [node("pinfunction", function)] * bool(function), ["net"])
        held.set("pintype", kind, after=["net", "pinfunction"])


def _variant(listed: Node, usual: dict[str, bool]) -> Node:
    own = {one.value("name"): one.value("value") == "1" for one in listed.children("property")}
    switches = (node(name, on) for name, on in own.items() if name in usual and on != usual[name])
    fields = (node("field", node("name", n), node("value", t)) for n, t in netlist_fields(listed).items())
    return node("variant", node("name", listed.value("name")), *switches, *fields)


def _list_variants(board: Node, listed: Node | None) -> None:
    known = {one.value("name") for held in board.children("variants") for one in held.children()}
    if new := [one.copy() for one in (listed.children() if listed else []) if one.value("name") not in known]:
        (board.child("variants") or board.add(node("variants"), after=["setup", "property"])).extend(new)


def _put(owner: Node, head: str, new: Iterable[Node], after: Iterable[str]) -> None:
    """Make these the owner's children of this head, unless it has their like."""
    old, wanted = owner.children(head), list(new)
    if [*map(spelled, old)] != [*map(spelled, wanted)]:
        if len(old) == len(wanted) == 1:
            owner.replace(old[0], wanted[0])
        else:
            owner.remove(*old)
            owner.extend(wanted, after)
