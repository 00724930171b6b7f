"""One finding in full: what KiCad's kinds mean, and a picture of the place."""

from collections.abc import Sequence

from kiwright.base.findings import Finding
from kiwright.base.jsonio import Json
from kiwright.base.units import nm
from kiwright.design.pcb.picture import View, board_picture
from kiwright.design.review.issues import Issue
from kiwright.design.sch import views
from kiwright.geometry.plane import Box, Point
from kiwright.kicad.app import KiCad
from kiwright.kicad.pictures import highlight
from kiwright.model.items import Item
from kiwright.model.project import Design
from kiwright.model.sheets import Sheet

_AROUND = nm(20)
_MOST_SHOWN = 12
# By the kinds of KiCad's findings that share a cause.
_ADVICE = {
    "pin_not_connected": "Join the pin with sch_connect_pins, or mark it unused with sch_add_no_connect.",
    "pin_not_driven": "No output is on this input's net. Join its driver, or correct a pin's type.",
    "power_pin_not_driven": "No power output is on this net. If a connector or a passive part feeds it, "
    "say so with sch_add_power_flag.",
    "pin_to_pin": "These pins' types conflict. Part them, or correct the symbol if a type is wrong.",
    "label_dangling global_label_dangling wire_dangling unconnected_wire_endpoint no_connect_dangling": (
        "It touches nothing. Join it with sch_connect_pins, or remove it with sch_delete_items."
    ),
    "no_connect_connected": "The pin is marked unused, yet joined. Use sch_remove_no_connect.",
    "multiple_net_names": "One net has two names, and KiCad uses the first. Keep one with sch_rename_net.",
    "hier_label_mismatch": "A sheet's pins and its labels differ. Use sch_import_sheet_pins.",
    "unannotated duplicate_reference": "Give each part its own reference with sch_annotate.",
    "endpoint_off_grid": "Wires may miss it. Use sch_snap_to_grid.",
    "lib_symbol_issues lib_footprint_issues footprint_link_issues": (
        "Its library is not in the tables. The design's own copy still works; lib_check_libraries says more, "
        "and lib_gather_parts makes a library of those copies."
    ),
    "lib_symbol_mismatch": "The library's symbol has changed. sch_update_symbols takes the new one.",
    "lib_footprint_mismatch": "The footprint differs from the library's. pcb_update_footprints takes the "
    "library's, unless the change was meant.",
    "footprint_type_mismatch": "Its type does not suit its pads. Set it with pcb_edit_footprint. "
    "If it is a surface part with vias drawn as pads, keep smd and use rules_add_exclusion.",
    "footprint_filters_mismatch": "The symbol was not meant for this footprint. Check its pins, and if it is "
    "wrong use pcb_replace_footprint.",
    "padstack padstack_invalid through_hole_pad_without_hole": "Correct the pad with pcb_edit_pads.",
    "duplicate_footprints": "Two footprints have one reference. Remove one with pcb_delete_items.",
    "holes_co_located": "Two holes share a place. pcb_clean_tracks removes a duplicate via.",
    "text_height text_thickness mirrored_text_on_front_layer nonmirrored_text_on_back_layer": (
        "Change the text with pcb_edit_text."
    ),
    "zones_intersect": "Give the zones different priorities with pcb_edit_zone.",
    "unconnected_items": "No copper joins these. Use pcb_route on the net.",
    "missing_footprint extra_footprint net_conflict footprint_symbol_mismatch "
    "footprint_symbol_field_mismatch": ("Board and schematic differ. Use pcb_sync_from_schematic."),
    "clearance shorting_items tracks_crossing hole_clearance "
    "solder_mask_bridge copper_edge_clearance creepage": (
        "Move one of them: for a track, pcb_rip_up its net and pcb_route it again. "
        "rules_resolve_net shows the rule that applies."
    ),
    "track_width connection_width": "Widen it with pcb_set_track_width.",
    "annular_width via_diameter drill_out_of_range hole_to_hole": (
        "The hole or its ring is outside the board's limits. For a via, use pcb_set_via_size; for a pad, "
        "pcb_edit_pads."
    ),
    "courtyards_overlap pth_inside_courtyard "
    "npth_inside_courtyard": "The parts collide. Move one with pcb_place.",
    "track_dangling via_dangling": "It leads nowhere. Use pcb_clean_tracks.",
    "starved_thermal": "Too few spokes reach the pad. If they end on an isolated island, tie that to "
    "the plane with pcb_add_via or pcb_stitch_zones. Otherwise join the pad with pcb_add_track, or narrow "
    "thermal_gap or make pads solid with pcb_edit_zone. Then pcb_fill_zones.",
    "isolated_copper copper_sliver": "Stitch it with pcb_stitch_zones, or have pcb_edit_zone remove islands.",
    "silk_overlap silk_over_copper silk_edge_clearance": "Use pcb_tidy_silkscreen, or move the text.",
    "invalid_outline": "The outline must be closed, and must not cross itself. Use pcb_set_outline.",
    "skew_out_of_range length_out_of_range": "Use pcb_tune_skew or pcb_tune_length.",
    "items_not_allowed": "It lies in a keep-out. Move it, or change that with pcb_edit_keepout.",
}


def advice_for(finding: Finding) -> str:
    known = (text for kinds, text in _ADVICE.items() if finding.type in kinds.split())
    return next(known, "Change the items, or accept this with rules_add_exclusion.")


def picture_of_finding(kicad: KiCad, design: Design, check: str, finding: Finding) -> tuple[bytes, Json]:
    marks = [Point(nm(item["x"]), nm(item["y"])) for item in finding.items]
    if check == "erc":
        return _of_sheet(kicad, design, design.schematic.sheet(finding.sheet or None), marks)
    ids = {item["uuid"] for item in finding.items}
    board = design.board
    pads = (pad for footprint in board.footprints for pad in footprint.pads)
    items = [one for one in (*board.items, *pads) if one.id in ids and one.node.head != "zone"]
    is_back = any(" B." in item["description"] for item in finding.items)
    region = Box.around(marks).grown(nm(6)) if marks else None
    return board_picture(kicad, design, View("back" if is_back else "front", (), region, items, (), marks))


def picture_of_issue(kicad: KiCad, design: Design, issue: Issue) -> tuple[bytes, Json]:
    refs = issue.refs[:_MOST_SHOWN]
    if issue.rule.on_board or not design.has_schematic:
        board = design.board
        items: list[Item] = [one for one in board.footprints if one.ref in refs]
        # A rail reaches the whole board, and would hide the parts that matter.
        nets = [
            net for net in issue.nets if net in board.net_names and (not items or "return" in issue.rule.name)
        ]
        return board_picture(kicad, design, View(items=items, nets=nets, marks=issue.at[:_MOST_SHOWN]))
    parts = [part for ref in refs for part in design.schematic.parts_by_ref.get(ref, ())]
    if not parts:
        return _of_sheet(kicad, design, design.schematic.sheet(issue.sheet or None), issue.at)
    sheet = parts[0].sheet
    units = [unit for part in parts for unit in part.units if unit.sheet is sheet]
    return views.picture(kicad, design, sheet, *views.marked_parts(sheet, units, _AROUND))


def _of_sheet(kicad: KiCad, design: Design, sheet: Sheet, marks: Sequence[Point]) -> tuple[bytes, Json]:
    crop = Box.around(marks).grown(_AROUND) if marks else None
    return views.picture(kicad, design, sheet, crop, [highlight([at], nm(3)) for at in marks])
