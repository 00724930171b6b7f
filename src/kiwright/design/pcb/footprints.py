"""Putting footprints on a board, exchanging them, and setting what they say."""

import re
from collections.abc import Iterable, Mapping
from itertools import count

from kiwright.base.errors import InvalidArgument, InvalidFile, NotFound, Unsupported
from kiwright.design.copper.writer import id_node
from kiwright.design.pcb.transform import move_footprint
from kiwright.geometry.plane import Box, Point, Pose
from kiwright.kicad.library_parts import load_footprint
from kiwright.kicad.tables import Libraries
from kiwright.model.board import HEADER
from kiwright.model.dialect import PCB_FIELDS, PCB_UUIDS
from kiwright.model.diff import spelled
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.items import Item, property_offset
from kiwright.model.nets import UNCONNECTED
from kiwright.model.respelling import set_switch
from kiwright.model.shapes import FOOTPRINT_SHAPES
from kiwright.sexpr import Bare, Node, node, parse

# In the order in which KiCad writes them.
OPENING = ("locked", "layer", "tedit", "uuid", "tstamp", "at", "descr", "tags", "property")
LINKS = ("component_classes", "path", "sheetname", "sheetfile", "units")
BEFORE_FOOTPRINTS = HEADER - {"embedded_fonts", "embedded_files"} | {"footprint"}
PAD_LINKS = ("net", "pinfunction", "pintype")
BEFORE_PAD_LINKS = ("layers", "remove_unused_layers", "keep_end_layers", "roundrect_rratio", "chamfer")
# Why one footprint cannot be had, which need not stop the rest. Logos often name no library.
UNAVAILABLE = (NotFound, InvalidArgument, InvalidFile, Unsupported)
_ATTRIBUTES = ("smd", "through_hole", "board_only", "exclude_from_pos_files", "exclude_from_bom")
_MANDATORY = ("Reference", "Value", "Datasheet", "Description")
_IDS = ("uuid", "tstamp", "id")
_UUID, _LINE = re.compile(rb"[0-9a-f]{8}-[0-9a-f-]{27}"), re.compile(rb"\n(\t*)")


class FootprintSource:
    """Fresh footprints for one board, from the libraries or else from a like part on the board."""

    def __init__(self, draft: Draft, libraries: Libraries) -> None:
        self._draft, self._libraries, self._board = draft, libraries, draft.board
        self._loaded: dict[str, Node | NotFound] = {}
        self._nowhere: set[str] = set()
        # The text of the first of a kind, and the ids that it was given.
        self._patterns: dict[tuple[str, frozenset[str]], tuple[bytes, list[str]]] = {}

    def from_library(self, lib_id: str, but_fields: Iterable[str] = ()) -> Footprint:
        """A part can have dozens of fields, and those that it keeps need not be copied for it."""
        key = lib_id, frozenset(but_fields).difference(_MANDATORY)
        if key in self._patterns:
            text, ids = self._patterns[key]
            fresh = {one.encode(): self._draft.new_id().encode() for one in ids}
            text = _UUID.sub(lambda found: fresh.get(found[0], found[0]), text)
        else:
            text, _ = self._patterns[key] = self._first(*key)
        # Read from text, most of it stays unparsed. A copy would build every list.
        holder = parse(text)
        holder.remove(held := holder.children()[0])
        return Footprint(held)

    def _first(self, lib_id: str, but_fields: frozenset[str]) -> tuple[bytes, list[str]]:
        version = self._board.version
        if lib_id not in self._loaded:
            try:
                self._loaded[lib_id] = load_footprint(self._libraries, lib_id, version)
            except NotFound as error:
                self._loaded[lib_id] = error
        if isinstance(loaded := self._loaded[lib_id], NotFound):
            raise loaded.with_traceback(None)
        # As KiCad saves it: what the board embeds, its footprints only name.
        on_board = _embedded(self._board.node)
        for key, file in _embedded(loaded).items():
            if key in on_board and on_board[key].child("data"):
                file.remove("data")
        unwanted = {one for name, one in Footprint(loaded).field_nodes().items() if name in but_fields}
        held = node(loaded.head, loaded.atom(), *map(Bare, loaded.atoms[1:]))
        held.extend(one.copy() for one in loaded.children() if one not in unwanted)
        ids = renew_ids(self._draft, [held])
        for item in (held, *held.children("pad", "property", "fp_text", "zone", *FOOTPRINT_SHAPES)):
            if not item.child(*_IDS) and item.child("layer", "layers"):
                after = ["layer"] if item is held else [*BEFORE_PAD_LINKS, "layer", "hide", "width", "fill"]
                ids.append(self._draft.new_id())
                item.add(id_node(version, ids[-1]), after=after)
        held.set("at", 0, 0, after=["layer", "uuid", "tstamp"])
        style = self._board.node.style
        return _LINE.sub(lambda line: style.line(len(line[1])), node("board", held).to_bytes()), ids

    def get(self, lib_id: str) -> Footprint:
        try:
            return self.from_library(lib_id)
        except NotFound:
            others = () if lib_id in self._nowhere else self._board.footprints
            if (twin := next((one for one in others if one.lib_id == lib_id), None)) is None:
                self._nowhere.add(lib_id)
                raise
        copy = Footprint(twin.node.copy())
        renew_ids(self._draft, [copy.node])
        unlink(copy)
        move_footprint(copy, Pose(), "front")
        set_attributes(copy, {"dnp": False, "board_only": False})
        copy.node.remove("locked", *(f for n, f in copy.field_nodes().items() if n not in _MANDATORY))
        for pad in copy.pads:
            pad.node.remove(*PAD_LINKS)
        return copy


def _embedded(owner: Node) -> dict[tuple[str, str], Node]:
    files = (file for listed in owner.children("embedded_files") for file in listed.children("file"))
    return {(file.value("name"), file.value("checksum")): file for file in files}


def renew_ids(draft: Draft, items: Iterable[Node]) -> list[str]:
    """Give copies ids of their own, and list those. Groups among them keep their members."""
    renamed: dict[str, str] = {}
    made = []
    inside = [held for item in items for held in item.walk(*_IDS, "members")]
    for held in inside:
        if held.head != "members":
            renamed[held.atom()] = fresh = draft.new_id()
            made.append(fresh)
            held.set_atoms(fresh if held.head == "uuid" else Bare(fresh))
    for held in inside:
        if held.head == "members":
            set_members(held, [renamed[one] for one in held.atoms if one in renamed], draft.board.version)
    return made


def set_members(members: Node, ids: Iterable[str], version: int) -> None:
    members.set_atoms(*(ids if version >= PCB_UUIDS else map(Bare, ids)))


def unlink(footprint: Footprint) -> None:
    """Cut its ties to a symbol."""
    footprint.node.remove(*LINKS, "variant")


class References:
    """Hands out references that neither board nor schematic uses."""

    def __init__(self, draft: Draft) -> None:
        self.taken = {one.ref for one in draft.board.footprints}
        self.taken |= {part.ref for part in draft.schematic.parts} if draft.has_schematic else set()
        self._last: dict[str, int] = {}

    def next(self, like: str) -> str:
        prefix = like.rstrip("0123456789?*") or "X"
        number = next(n for n in count(self._last.get(prefix, 0) + 1) if f"{prefix}{n}" not in self.taken)
        self._last[prefix] = number
        return f"{prefix}{number}"


def set_field(draft: Draft, footprint: Footprint, name: str, text: str) -> None:
    """A field that it lacks is added hidden."""
    held, version = footprint.node, draft.board.version
    if field := footprint.field_nodes().get(name):
        if footprint.fields[name] != text:
            is_old = field.head == "fp_text"
            field.set_atom(1 + (field.atom(1) == "locked" if is_old else property_offset(field)), text)
        return
    field = node("property", name, text)
    if version >= PCB_FIELDS:
        back = footprint.side == "back"
        font = node("font", node("size", 1, 1), node("thickness", 0.15))
        place = (
            node("at", 0, 0, float(footprint.pose.angle % 360)),
            node("layer", "B.Fab" if back else "F.Fab"),
        )
        effects = node("effects", font, node("justify", Bare("mirror")) if back else None)
        field.extend([*place, id_node(version, draft.new_id()), effects])
        set_hidden(field, True, version)
    held.add(field, after=OPENING)


def is_hidden(text: Node) -> bool:
    effects = text.child("effects")
    return text.flag("hide") or bool(effects and effects.flag("hide"))


def set_hidden(text: Node, hidden: bool, version: int) -> None:
    if is_hidden(text) != hidden:
        (text.child("effects") or text).remove("hide")
        set_switch(text, "hide", hidden, boolean=version >= PCB_UUIDS, before=("uuid", "tstamp", "effects"))


def set_attributes(footprint: Footprint, switches: Mapping[str, bool]) -> None:
    old = footprint.attributes
    new = [name for name in dict.fromkeys([*old, *switches]) if switches.get(name, True)]
    if not new:
        footprint.node.remove("attr")
    elif new != old:
        new.sort(key=lambda name: _ATTRIBUTES.index(name) if name in _ATTRIBUTES else len(_ATTRIBUTES))
        footprint.node.set("attr", *map(Bare, new), after=[*OPENING, *LINKS])


def exchange(draft: Draft, old: Footprint, new: Footprint, centred: bool = False) -> Footprint:
    """Put a fresh footprint in the place of one on the board, with its id, links, fields and nets.

    One of the same name also keeps the layout of its fields. It keeps the origin, as KiCad does,
    or if `centred` the centre of the pads. Returns the one that is on the board.
    """
    board, held = draft.board, new.node
    # Which layers lie opposite depends on the board, so it is moved once it is there.
    board.node.replace(old.node, held)
    move_footprint(new, old.pose, old.side)
    if centred and old.pads and new.pads:
        shift = _centre_of_pads(old).minus(_centre_of_pads(new))
        move_footprint(new, Pose(old.pose.at.plus(shift), old.pose.angle))
    if (own := held.child(*_IDS)) and (former := old.node.child(*_IDS)):
        held.replace(own, former.copy())
    set_switch(held, "locked", old.locked, boolean=board.version >= PCB_UUIDS, before=("layer",))
    held.remove(*LINKS, "variant")
    held.extend((link.copy() for link in old.node.children(*LINKS)), after=OPENING)
    kept = ("board_only", "dnp", "exclude_from_bom", "exclude_from_pos_files")
    set_attributes(new, {name: name in old.attributes for name in kept})
    held.extend((one.copy() for one in old.node.children("variant")), after=[*OPENING, *LINKS, "attr"])
    carry_pads(old, new.pads)
    # Under one name the old fields stay as they are, so only a further one is a change.
    has_no_more_fields = new.field_nodes().keys() <= old.field_nodes().keys()
    if old.lib_id == new.lib_id and has_no_more_fields and _body(old) == _body(new):
        board.node.replace(held, old.node)
        return old
    _carry_fields(draft, old, new)
    return new


def _carry_fields(draft: Draft, old: Footprint, new: Footprint) -> None:
    fresh = new.field_nodes()
    for name, field in old.field_nodes().items():
        if name not in fresh:
            new.node.add(field.copy(), after=OPENING)
        elif old.lib_id == new.lib_id:
            new.node.replace(fresh[name], field.copy())
        else:
            set_field(draft, new, name, old.fields[name])
            if fresh[name].child("at"):
                set_hidden(fresh[name], is_hidden(field), draft.board.version)


def _centre_of_pads(footprint: Footprint) -> Point:
    """On the board. Pegs and paste, which have no number, count only where there is nothing else."""
    pads = [pad for pad in footprint.pads if pad.number] or footprint.pads
    return footprint.pose.to_world(Box.around(pad.pose.at for pad in pads).center)


def pins_without_pad(old: Footprint, new: Footprint) -> list[str]:
    numbers = {pad.number for pad in new.pads}
    wired = (pad for pad in old.pads if pad.net and not pad.net.startswith(UNCONNECTED))
    return [*dict.fromkeys(f"{old.ref}.{pad.number}" for pad in wired if pad.number not in numbers)]


def carry_pads(old: Footprint, pads: Iterable[Pad]) -> None:
    """Give pads the nets and pin names that their numbers had."""
    by_number: dict[str, list[Item]] = {}
    for pad in old.pads:
        by_number.setdefault(pad.number, []).append(pad)
    for pad in pads:
        if pad.number and (alike := by_number.get(pad.number)):
            former = alike.pop(0) if len(alike) > 1 else alike[0]
            if any(layer.endswith(".Cu") for layer in pad.layers):
                links = (link.copy() for link in former.node.children(*PAD_LINKS))
                pad.node.extend(links, after=BEFORE_PAD_LINKS)


def _body(footprint: Footprint) -> list[str]:
    """All but its fields, whatever the order."""
    fields = {*footprint.field_nodes().values()}
    return sorted(spelled(child) for child in footprint.node.children() if child not in fields)
