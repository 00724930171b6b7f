"""Holes, and figures about a whole board."""

from collections import Counter
from typing import NamedTuple

from kiwright.base.jsonio import Json, present
from kiwright.base.units import mm, tidy
from kiwright.design.pcb.outline import find_outline
from kiwright.geometry.plane import Point
from kiwright.model.board import Board, Via
from kiwright.model.footprint import Pad
from kiwright.sexpr import memoized


class Hole(NamedTuple):
    owner: Pad | Via
    diameter: int
    # Of a slot; 0 for a round hole.
    length: int = 0

    @property
    def kind(self) -> str:
        if isinstance(self.owner, Via):
            return "via"
        return "unplated" if self.owner.type == "np_thru_hole" else "plated"

    @property
    def at(self) -> Point:
        return self.owner.position if isinstance(self.owner, Pad) else self.owner.pose.at


@memoized
def holes(board: Board) -> list[Hole]:
    found = []
    for footprint in (one for one in board.footprints if one.node.may_hold(b"thru_hole")):
        for pad in footprint.pads:
            if "thru_hole" in pad.type and (drill := pad.drill):
                found.append(Hole(pad, min(drill), max(drill) * (drill.x != drill.y)))
    return found + [Hole(via, via.length("drill")) for via in board.vias]


@memoized
def statistics(board: Board) -> Json:
    footprints, tracks, area = board.footprints, board.tracks, find_outline(board)
    by_layer: Counter[str] = Counter()
    for track in tracks:
        by_layer[track.layer] += round(track.run_length)
    parts: dict[str, Counter[str]] = {"front": Counter(), "back": Counter()}
    covered: Counter[str] = Counter()
    for one in footprints:
        parts[one.side][
            next((kind for kind in ("smd", "through_hole") if kind in one.attributes), "other")
        ] += 1
        if board.box and not board.box.gap(one.box):
            covered[one.side] += one.box.width * one.box.height
    drills = Counter((hole.kind, hole.diameter) for hole in holes(board))
    return present(
        area_mm2=area and tidy(area.area / 1e12, 1),
        footprints={side: dict(kinds) for side, kinds in parts.items() if kinds},
        covered_percent=area and {side: round(100 * size / area.area) for side, size in covered.items()},
        pads=dict(Counter(pad.type for one in footprints for pad in one.pads)),
        nets=len(board.net_names),
        track_length={layer: mm(length, 1) for layer, length in by_layer.items()},
        narrowest_track=mm(min(one.width for one in tracks)) if tracks else None,
        vias=dict(Counter(via.type for via in board.vias)),
        drills={
            kind: {str(mm(size)): count for (of, size), count in sorted(drills.items()) if of == kind}
            for kind in sorted({kind for kind, _ in drills})
        },
    )
