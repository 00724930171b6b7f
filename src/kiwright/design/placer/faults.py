"""What is wrong with where footprints stand, judged on their exact shapes."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from kiwright.design.copper import shapes
from kiwright.design.copper.reach import largest_clearance
from kiwright.design.copper.rules import Rules
from kiwright.design.pcb.outline import find_outline
from kiwright.design.placer.bodies import SLACK, courtyards
from kiwright.design.placer.boxes import OUTWARDS
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.project import Design
from kiwright.sexpr import Node


class Fault(NamedTuple):
    # KiCad's name for the check.
    type: str
    owners: tuple[Node, ...]
    message: str


def find_faults(design: Design, among: Collection[Node]) -> list[Fault]:
    """Those that any of these footprints has a part in, less what the project's checks ignore."""
    found = [*_of_bodies(design, among), *_of_pads(design, among)]
    distinct = {(fault.type, frozenset(fault.owners)): fault for fault in reversed(found)}
    return [fault for fault in reversed(distinct.values()) if severity(design, fault) != "ignore"]


def severity(design: Design, fault: Fault) -> str:
    return str(design.setting("board", "design_settings", "rule_severities", fault.type, default="error"))


def _of_bodies(design: Design, among: Collection[Node]) -> Iterator[Fault]:
    board = design.board
    footprints, keep_outs = board.footprints, shapes.keep_outs(board)
    holes = [(pad, hole.area()) for one in footprints for pad in one.pads if (hole := shapes.hole_shape(pad))]
    drilled = shapely.STRtree([area for _, area in holes])
    for side, layer in enumerate(("F.Cu", "B.Cu")):
        areas = [courtyards(one)[side].buffer(-SLACK) for one in footprints]
        tree = shapely.STRtree(areas)
        for first, second in tree.query(areas, "intersects").T.tolist():
            a, b = footprints[first], footprints[second]
            if first < second and (a.node in among or b.node in among):
                yield Fault("courtyards_overlap", (a.node, b.node), f"{a.ref} and {b.ref} overlap")
        for first, second in drilled.query(areas, "intersects").T.tolist():
            a, pad = footprints[first], holes[second][0]
            b, kind = pad.footprint, "pth" if pad.type == "thru_hole" else "npth"
            if a.node is not b.node and (a.node in among or b.node in among):
                yield Fault(f"{kind}_inside_courtyard", (a.node, b.node), f"{a.ref} covers a hole of {b.ref}")
        for keep_out in (one for one in keep_outs if "footprints" in one.forbids and layer in one.layers):
            for index in tree.query(keep_out.area, "intersects").tolist():
                yield from _kept_out(footprints[index], keep_out, among)


def _kept_out(footprint: Footprint, keep_out: shapes.KeepOut, among: Collection[Node]) -> Iterator[Fault]:
    owner = keep_out.zone.node.parent
    if owner is not footprint.node and (footprint.node in among or owner in among):
        yield Fault("items_not_allowed", (footprint.node,), f"{footprint.ref} is in a keep-out")


def _of_pads(design: Design, among: Collection[Node]) -> Iterator[Fault]:
    board, rules = design.board, Rules(design)
    pieces, outline = shapes.copper_pieces(board), find_outline(board)
    bounds = shapely.bounds(np.array([piece.shape.core for piece in pieces], object))
    bounds += np.outer([piece.shape.radius + piece.subject.clearance for piece in pieces], OUTWARDS)
    tree = shapely.STRtree(np.asarray(shapely.box(*bounds.T)))
    reach = max(largest_clearance(design), rules.net_class("").clearance)
    clearance = cache(rules.clearance)
    keep_outs = [one for one in shapes.keep_outs(board) if "pads" in one.forbids]
    for piece, box in zip(pieces, bounds, strict=True):
        if not isinstance(piece.item, Pad) or piece.item.node.parent not in among:
            continue
        footprint, layers = piece.item.footprint, set(piece.layers)
        if outline is not None:
            yield from _at_edge(piece, footprint, outline, rules)
        for keep_out in keep_outs:
            if layers.intersection(keep_out.layers) and piece.shape.gap(shapes.Shape(keep_out.area)) < 0:
                yield from _kept_out(footprint, keep_out, among)
        for index in sorted(tree.query(shapely.box(*(box + reach * OUTWARDS).tolist())).tolist()):
            other = pieces[index]
            owner, shared = other.item.node.parent, sorted(layers.intersection(other.layers))
            is_joined = piece.subject.net and piece.subject.net == other.subject.net
            if (
                owner is None
                or owner is footprint.node
                or is_joined
                or not shared
                or other.subject.kind == "Text"
            ):
                continue
            if piece.shape.gap(other.shape) < clearance(piece.subject, other.subject, shared[0]) - SLACK:
                what = (
                    other.subject.ref or f"a {other.subject.kind.lower()} of {other.subject.net or 'no net'}"
                )
                owners = (footprint.node, owner) if owner.parent else (footprint.node,)
                yield Fault("clearance", owners, f"a pad of {footprint.ref} is too close to {what}")


def _at_edge(
    piece: shapes.Piece, footprint: Footprint, outline: BaseGeometry, rules: Rules
) -> Iterator[Fault]:
    if piece.shape.gap(shapes.Shape(outline)) > 0:
        yield Fault("off_board", (footprint.node,), f"a pad of {footprint.ref} is off the board")
    elif piece.item.node.value("property") != "pad_prop_castellated" and piece.subject.pad_type != "connect":
        least = rules.edge_clearance(piece.subject, piece.layers[0]) - SLACK
        if piece.shape.gap(shapes.Shape(outline.boundary)) < least:
            message = f"a pad of {footprint.ref} is too close to the edge"
            yield Fault("copper_edge_clearance", (footprint.node,), message)
