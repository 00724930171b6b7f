"""Changing footprints that are on the board, and keeping their symbols in mind."""

from collections.abc import Iterable, Iterator, Mapping

from kiwright.base.errors import Conflict, InvalidArgument, Unsupported
from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.design.copper.writer import NetTable
from kiwright.design.pcb import footprints
from kiwright.design.pcb.courtyards import overlaps
from kiwright.design.pcb.landings import Landings
from kiwright.design.pcb.selection import name_of, refuse_any_locked
from kiwright.design.sch.fields import check_reference, field_name, set_fields
from kiwright.kicad.tables import Libraries
from kiwright.model.dialect import PCB_DNP
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.schematic import Part
from kiwright.sexpr import Node

_MOST_NAMED = 20


def _symbols(draft: Draft, parts: list[Footprint]) -> dict[Node, Part]:
    """The schematic's part for each footprint that has one, matched as a sync does."""
    if not draft.has_schematic:
        return {}
    schematic = draft.schematic
    by_ref = {part.ref: part for part in schematic.parts}
    by_path = {
        f"{unit.sheet.path_below_root.rstrip('/')}/{unit.symbol.id}".lower(): part
        for part in schematic.parts
        for unit in part.units
    }
    linked = (one for one in parts if "board_only" not in one.attributes)
    root = schematic.root.path.lower()
    found = {
        one.node: by_path.get(one.symbol_path.lower().removeprefix(root)) or by_ref.get(one.ref)
        for one in linked
    }
    return {held: part for held, part in found.items() if part}


def _exchange_all(
    draft: Draft, pairs: Iterable[tuple[Footprint, Footprint]], override_lock: bool, centred: bool = False
) -> Json:
    changed, lost = [], []
    for old, fresh in pairs:
        new = footprints.exchange(draft, old, fresh, centred)
        if new is not old:
            refuse_any_locked([old], override_lock)
            changed.append(new)
            lost += footprints.pins_without_pad(old, new)
    return present(pins_without_pad=list(dict.fromkeys(lost))[:_MOST_NAMED]) | overlaps(draft.board, changed)


def replace_footprints(
    draft: Draft,
    libraries: Libraries,
    parts: list[Footprint],
    lib_id: str,
    override_lock: bool,
    centred: bool,
) -> Json:
    source = footprints.FootprintSource(draft, libraries)
    pairs, symbols = [(one, source.get(lib_id)) for one in parts], _symbols(draft, parts)
    landings = Landings(draft, parts)
    reply = _exchange_all(draft, pairs, override_lock, centred)
    reply |= landings.report([old if old.node.parent else fresh for old, fresh in pairs])
    name = pairs[0][1].lib_id
    if symbols and (others := set_fields(draft.schematic, list(symbols.values()), {"Footprint": name})):
        raise Conflict(
            f"{', '.join(others[:_MOST_NAMED])} share a symbol with these, through a reused sheet.",
            "Name them too: they must have the same footprint.",
        )
    return reply


def update_footprints(
    draft: Draft, libraries: Libraries, parts: list[Footprint], override_lock: bool
) -> Json:
    source, missing = footprints.FootprintSource(draft, libraries), dict[str, None]()

    # One at a time, so that a copy which changes nothing is soon freed.
    def pairs() -> Iterator[tuple[Footprint, Footprint]]:
        for part in parts:
            try:
                yield part, source.from_library(part.lib_id, but_fields=part.field_nodes())
            except footprints.UNAVAILABLE:
                if len(parts) == 1:
                    raise
                missing[part.lib_id] = None

    reply = _exchange_all(draft, pairs(), override_lock)
    return reply | present(
        not_in_library=[*missing][:_MOST_NAMED], more_not_in_library=len([*missing][_MOST_NAMED:]) or None
    )


def edit_footprints(
    draft: Draft, parts: list[Footprint], fields: Mapping[str, str], switches: Mapping[str, bool]
) -> Json:
    if switches.get("dnp") and draft.board.version < PCB_DNP:
        raise Unsupported("This board's format has no do-not-populate flag.", "Run project_upgrade_format.")
    symbols = _symbols(draft, parts)
    for part in parts:
        for given, text in fields.items():
            name = field_name(given, list(part.fields))
            if name == "Footprint":
                raise InvalidArgument(
                    "That field does not change the footprint.", "Use pcb_replace_footprint."
                )
            if name == "Reference":
                check_reference(text := text.strip())
                if any(one.ref == text and one.node is not part.node for one in draft.board.footprints):
                    raise InvalidArgument(f"The reference {text} is taken.", "Give each part a free one.")
            footprints.set_field(draft, part, name, text)
        footprints.set_attributes(part, switches)
    if symbols and (fields or switches.keys() & {"dnp", "exclude_from_bom"}):
        refs = sorted((one.ref for one in symbols.values()), key=natural_key)
        return {"symbols_unchanged": refs[:_MOST_NAMED], "update_them_with": "pcb_sync_to_schematic"}
    return {}


def set_pad_nets(draft: Draft, pads: list[Pad], net: str) -> None:
    if linked := _symbols(draft, [pad.footprint for pad in pads]):
        raise Conflict(
            f"The nets of {next(iter(linked.values())).ref} come from the schematic.",
            "Connect its pins there, then run pcb_sync_from_schematic.",
        )
    table = NetTable(draft.board)
    wired = [pad for pad in pads if pad.type != "np_thru_hole" and any(".Cu" in one for one in pad.layers)]
    if not wired:
        raise InvalidArgument(
            f"{name_of(pads[0]) if pads else 'That part'} has no copper.", "Name another pad."
        )
    for pad in (one for one in wired if one.net != net):
        pad.node.remove("net")
        pad.node.extend([table.node(net, named=True)] if net else [], after=footprints.BEFORE_PAD_LINKS)
