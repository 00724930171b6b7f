"""KiCad's zone fill, spliced into a board so that the file keeps its format and its other bytes."""

from kiwright.base.errors import CheckFailedToRun
from kiwright.design.copper.zones import new_zone
from kiwright.kicad.app import KiCad
from kiwright.kicad.checks import filled_zones, note_refilled
from kiwright.kicad.fill import FillCache
from kiwright.kicad.scratch import Inputs
from kiwright.model.board import Board, Zone
from kiwright.model.dialect import PCB_ISLAND_BOOLEANS, PCB_NO_STROKED_FILLS
from kiwright.model.draft import Draft
from kiwright.sexpr import Bare, Node, parse
from kiwright.sexpr.node import Style

_FILL = ("filled_polygon", "fill_segments")


def refill_zones(kicad: KiCad, draft: Draft) -> None:
    """Fill every pour now. It costs no run of KiCad when this content has been filled before.

    A tool that only needs the fill to be there in the end sets `draft.fill_wanted` instead.
    """
    if not draft.board.pours:
        return
    before = draft.frozen()
    if not FillCache(Inputs(kicad, before, board=True)).is_current:
        _splice(draft, filled_zones(kicad, before))
        note_refilled(kicad, before, draft.frozen())
    draft.last_filled = draft.frozen()


def drop_fill(zone: Zone) -> bool:
    """Whether it had one."""
    if not zone.node.child(*_FILL):
        return False
    zone.node.remove(*_FILL)
    if settings := zone.node.child("fill"):
        settings.set_atoms()
    return True


def _splice(draft: Draft, saved: bytes) -> None:
    board = draft.board
    filled = [Zone(one) for one in parse(_in_dialect(saved, board), "KiCad's fill").children()]
    by_id = {zone.id.lower(): zone for zone in filled}
    by_shape: dict[object, list[Zone]] = {}
    for zone in filled:
        by_shape.setdefault(_shape(zone), []).append(zone)
    pours = board.pours
    # KiCad 10 gives teardrops no id, and renames an item whose id is taken or missing.
    unmatched = dict.fromkeys(zone.node for zone in filled)
    for zone in pours:
        alike = by_shape.get(_shape(zone), [])
        twins = [by_id.get(zone.id.lower())] * (len(alike) != 1) + alike
        twin = next((one for one in twins if one and one.node in unmatched), None)
        if twin:
            del unmatched[twin.node]
            _take_fill(zone, twin, board.version)
        elif zone.is_teardrop and zone.node.parent:
            zone.node.parent.remove(zone.node)
        elif len(zone.outline) > 2:
            raise CheckFailedToRun(
                f"KiCad's fill lacks the zone {zone.id}.", "Open the board in KiCad to see what it rejects."
            )
    for made in map(Zone, unmatched):
        if made.is_teardrop:
            _add_teardrop(draft, board, made)


def _shape(zone: Zone) -> object:
    return zone.priority * (not zone.is_teardrop), frozenset(zone.outline), zone.node.value("layer")


def _in_dialect(saved: bytes, board: Board) -> bytes:
    if board.version < PCB_ISLAND_BOOLEANS:
        saved = b"".join(map(bytes.rstrip, saved.split(b"(island no)"))).replace(b"(island yes)", b"(island)")
    if (style := board.node.style) == Style() and b"\r" not in saved:
        return saved
    return saved.replace(b"\r\n", b"\n").replace(b"\t", style.indent).replace(b"\n", style.newline)


def _take_fill(zone: Zone, filled: Zone, version: int) -> None:
    polygons = filled.node.children("filled_polygon")
    if _digits(polygons) == _digits(zone.node.children(*_FILL)):
        return
    drop_fill(zone)
    filled.node.remove(*polygons)
    zone.node.extend(polygons)
    if polygons:
        zone.node.set("fill", Bare("yes"), after=["min_thickness", "filled_areas_thickness"])
        # Without this, KiCad takes the polygons for outlines drawn with a thick pen.
        if version < PCB_NO_STROKED_FILLS:
            zone.node.set("filled_areas_thickness", False, after=["min_thickness"])


def _digits(polygons: list[Node]) -> list[bytes]:
    return sorted(one.to_bytes().translate(None, b" \t\r\n") for one in polygons)


def _add_teardrop(draft: Draft, board: Board, made: Zone) -> None:
    """KiCad 10 rebuilds teardrops as it fills, and the pours keep clear of the new ones."""
    settings = [one.copy() for one in made.node.children("priority", "attr", "connect_pads", "min_thickness")]
    net = made.node.value("net_name") or made.node.value("net")
    zone = new_zone(draft, board, net, made.layers, made.outline, settings)
    _take_fill(zone, made, board.version)
