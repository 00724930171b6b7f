"""Takes a real board back to before its placement, and measures a placement with KiCad's own reading."""

import math
import re
from collections import Counter
from itertools import product
from typing import NamedTuple

from kiwright.design.pcb.transform import move_footprint
from kiwright.design.values import read_value
from kiwright.geometry.plane import Point, Pose
from kiwright.model.board import Board
from kiwright.sexpr import parse
from support.judge import tally

# What KiCad reports of a bad placement.
PLACEMENT_ERRORS = {
    *("courtyards_overlap", "pth_inside_courtyard", "npth_inside_courtyard", "copper_edge_clearance"),
    *("clearance", "shorting_items", "hole_clearance", "hole_to_hole", "items_not_allowed"),
    "solder_mask_bridge",
}
_STAYS = re.compile(r"(J|P|CN|CON|CONN|USB|BUS|H|MH|HOLE|FID)\d+")
_PADS = (
    "[[f.GetReference(), f.GetValue(), p.GetNetname(), p.GetPinType() + p.GetPinFunction(),"
    " pcbnew.ToMM(p.GetPosition())]"
    " for f in board.GetFootprints() for p in f.Pads() if p.GetNetname()]"
)
_GROUND = re.compile(r".*(GND|VSS).*|/?(0V|COM|RTN)", re.IGNORECASE)


class Pad(NamedTuple):
    ref: str
    value: str
    net: str
    # Its type and name.
    pin: str
    at: list


def is_mechanical(footprint):
    return _STAYS.fullmatch(footprint.ref) or re.search("Conn|Mounting", footprint.lib_id)


def unplace(project, keep=is_mechanical):
    """Strips the copper and piles the wired parts beside the board, but for those to keep. Gives how many."""
    file = project.with_suffix(".kicad_pcb")
    board = Board(parse(file.read_bytes()))
    pours = [zone.node for zone in board.zones if not zone.is_rule_area]
    board.node.remove("segment", "arc", "via", "generated", "group", *pours)
    box, count = board.box, 0
    for footprint in board.footprints:
        is_wired = any(pad.net for pad in footprint.pads)
        if is_wired and not keep(footprint) and not footprint.drawn_on("Edge.Cuts"):
            footprint.node.remove("locked")
            move_footprint(footprint, Pose(Point(box.right + 150_000_000, box.top)))
            count += 1
    file.write_bytes(board.node.to_bytes())
    return count


def measure(judge, project):
    """The pads that have a net, and the placement errors that DRC finds."""
    errors = tally(judge.drc(project, fill=False), "error")
    faults = Counter({kind: errors[kind] for kind in sorted(PLACEMENT_ERRORS & errors.keys())})
    return pads_of(judge, project), faults


def pads_of(judge, project):
    return [Pad(*row) for row in judge.on_board(project, _PADS)]


def decoupling(pads):
    """Two sets of distances between pad centres, on each net that has capacitors to ground and supply pins.

    From each capacitor of up to 2.5 uF to the nearest such pin, and from each chip to the nearest capacitor.
    """
    grounded = {pad.ref for pad in pads if _GROUND.fullmatch(pad.net)}
    live = [pad for pad in pads if not _GROUND.fullmatch(pad.net)]
    capacitors = [pad for pad in live if re.fullmatch(r"C\d+", pad.ref) and pad.ref in grounded]
    pins = [
        pad for pad in live if re.search("^power_|VCC|VDD|VBUS", pad.pin) and not _STAYS.fullmatch(pad.ref)
    ]
    to_pin, to_capacitor = {}, {}
    for capacitor, pin in product(capacitors, pins):
        if capacitor.net == pin.net:
            gap, chip = math.dist(capacitor.at, pin.at), f"{pin.ref} {pin.net}"
            to_capacitor[chip] = min(gap, to_capacitor.get(chip, gap))
            if (read_value(capacitor.value, "F") or 1) <= 2.5e-6:
                to_pin[capacitor.ref] = min(gap, to_pin.get(capacitor.ref, gap))
    return to_pin, to_capacitor


def airwire_length(pads):
    """Of the shortest tree over each net."""
    nets = {}
    for pad in pads:
        nets.setdefault(pad.net, []).append(tuple(pad.at))
    total = 0.0
    for first, *rest in nets.values():
        gaps = {point: math.dist(first, point) for point in rest}
        while gaps:
            nearest = min(gaps, key=gaps.get)
            total += gaps.pop(nearest)
            gaps = {point: min(gap, math.dist(nearest, point)) for point, gap in gaps.items()}
    return total
