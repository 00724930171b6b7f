"""Vias placed by pattern: fan-out, stitching and thermal vias."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from kiwright.base.errors import Conflict, InvalidArgument, LimitExceeded, NotFound
from kiwright.base.jsonio import Json, present
from kiwright.base.units import mm, nm
from kiwright.design.copper import shapes
from kiwright.design.copper.draw import checked_via, write_all
from kiwright.design.copper.network import networks
from kiwright.design.copper.obstacles import Copper
from kiwright.design.copper.rules import Subject, ViaSize
from kiwright.design.copper.space import Space
from kiwright.design.pcb.outline import outline
from kiwright.design.pcb.selection import name_of, pads_named
from kiwright.geometry.plane import Point, Pose
from kiwright.model.board import Board
from kiwright.model.draft import Draft
from kiwright.model.footprint import Pad

Progress = Callable[[float, float | None], None]
Sizes = tuple[int | None, int | None]
MOST_VIAS = 20_000
_STEP = nm(0.1)


def fan_out(
    draft: Draft,
    pads: list[Pad],
    nets: list[str],
    sizes: Sizes,
    reach: int,
    to_planes: bool,
    progress: Progress,
) -> Json:
    """A short track and a via for each surface pad that has no way to another layer yet.

    With `to_planes`, only where the via lands in a zone of its net.
    """
    found = networks(draft.board, nets)
    wanting = []
    for pad in pads:
        network = found.get(pad.net)
        if network and pad.node in network.items and pad.type == "smd":
            has_partner = len(network.pads) > 1 or any(held.head == "zone" for held in network.items)
            if has_partner and all(len(network.layers_of(held)) == 1 for held in network.reached(pad.node)):
                wanting.append((pad, list(network.reached(pad.node))))
    space, added, failed, served = Space(draft), list[Copper](), list[str](), set[object]()
    planes: dict[tuple[str, ...], BaseGeometry] = {}
    for index, (pad, joined) in enumerate(wanting):
        progress(index, len(wanting))
        key = (pad.net, *found[pad.net].layers_of(pad.node))
        if to_planes and key not in planes:
            planes[key] = _planes_of(space.board, *key)
        plane = planes.get(key)
        if pad.node in served or (
            plane is not None and not plane.dwithin(shapely.Point(pad.position), reach)
        ):
            continue
        if escape := _escape(space, pad, checked_via(space.rules, pad.net, *sizes), reach, plane):
            space.add(*escape)
            added += escape
            served.update(joined)
        else:
            failed.append(name_of(pad))
    write_all(draft, added)
    return {"vias": len(added) // 2} | present(
        no_room=failed[:20], more_without_room=len(failed[20:]) or None
    )


def _planes_of(board: Board, net: str, beside: str) -> BaseGeometry:
    """Where the net is poured on the other layers: by its fill or, lacking one, by its outline."""
    parts = []
    pours = [zone for zone in board.pours if not zone.is_teardrop]
    for zone in (zone for zone in pours if board.net_of(zone) == net):
        parts += [island for layer, island in shapes.zone_fills(zone) if layer != beside]
        for layer in (
            () if zone.is_filled else {*shapes.layers_among(zone.layers, board.copper_layers)} - {beside}
        ):
            above = (
                one
                for one in pours
                if one.priority > zone.priority and shapes.layers_among(one.layers, [layer])
            )
            parts.append(
                shapes.zone_area(zone).difference(shapely.union_all([*map(shapes.zone_area, above)]))
            )
    area = shapely.union_all(parts)
    shapely.prepare(area)
    return area


def _escape(
    space: Space, pad: Pad, size: ViaSize, reach: int, plane: BaseGeometry | None
) -> list[Copper] | None:
    piece = shapes.pad_pieces(pad, space.layers)[0]
    layer, core = piece.layers[0], piece.shape.core
    middle = core.centroid if core.intersects(core.centroid) else core.representative_point()
    start = Point(round(middle.x), round(middle.y))
    allowed = space.rules.track_width(pad.net, layer)
    widest = allowed.nearest(min(allowed.opt, *pad.size) if pad.shape != "custom" else allowed.opt)
    if not space.rules.allows(Subject("Via", pad.net), layer):
        return None
    spots = []
    for handicap, heading, exact in _headings(pad):
        ray = (start.plus(Point(step, 0).turned(heading)) for step in range(0, max(pad.size) + reach, _STEP))
        points = [*exact, *ray]
        gaps = shapely.distance(shapely.points(points), core) - piece.shape.radius - size.diameter / 2
        spots += [
            (gap + handicap, at, heading) for gap, at in zip(gaps, points, strict=True) if 0 < gap <= reach
        ]
        spots += [(handicap, at, heading) for at in exact]
    spots.sort()
    places = np.asarray(shapely.points(np.array([at for _, at, _ in spots]).reshape(-1, 2)))
    is_open = np.ones(len(spots), bool) if plane is None else shapely.intersects(plane, places)
    blocked = set[float]()
    for index, (_, at, heading) in enumerate(spots):
        if heading in blocked or not is_open[index]:
            continue
        via, stub = (
            Copper.via(pad.net, at, size, space.layers),
            Copper.track(pad.net, layer, widest, start, at),
        )
        if hit := space.hit(via, tidy=True):
            is_open &= ~hit.rules_out(places, places[index])
        elif space.fits(stub):
            return [stub, via]
        else:
            blocked.add(heading)
    return None


def _headings(pad: Pad) -> Iterator[tuple[float, float, list[Point]]]:
    """How much each direction is disliked, its angle, and any spot along it that must be tried exactly."""
    footprint = pad.footprint
    away = Point(*pad.position.minus(footprint.box.center)).turned(-footprint.pose.angle)
    places = np.array([one.pose.at for one in footprint.pads])
    across, down = np.abs(places - pad.pose.at).T
    pitch_x, pitch_y = across[(down < 1000) & (across > 0)], down[(across < 1000) & (down > 0)]
    is_ball = pad.size.x == pad.size.y and pad.shape == "circle" and len(pitch_x) > 1 and len(pitch_y) > 1
    long_side = (pad.pose.angle - footprint.pose.angle + 90 * (pad.size.y > pad.size.x)) % 180
    for angle in range(0, 360, 45):
        unit = Point(1000, 0).turned(angle)
        outward = (unit.x * (away.x or 1) + unit.y * (away.y or 1)) / (1000 * (math.hypot(*away) or 1))
        heading, handicap = angle + footprint.pose.angle, nm(0.5) * (1 - outward)
        if not is_ball:
            is_across = pad.size.x != pad.size.y and angle % 180 != round(long_side)
            yield handicap + nm(0.3) * is_across, heading, []
        elif angle % 90:
            # Between four balls, all of a quadrant leaning the same way so that none takes another's place.
            half = (math.copysign(pitch_x.min() / 2, unit.x), math.copysign(pitch_y.min() / 2, unit.y))
            yield (
                handicap,
                heading,
                [pad.position.plus(Point(*map(round, half)).turned(footprint.pose.angle))],
            )
        else:
            yield handicap + nm(2), heading, []


def stitch(
    draft: Draft,
    net: str,
    pitch: int,
    sizes: Sizes,
    along_edge: bool,
    area: BaseGeometry | None,
    progress: Progress,
) -> Json:
    """Vias wherever the net's fill lies on two layers or more. The fill must be current."""
    space = Space(draft)
    board, size = space.board, checked_via(space.rules, net, *sizes)
    if pitch < (least := size.drill + max(space.rules.limit("min_hole_to_hole"), size.diameter - size.drill)):
        raise InvalidArgument("The vias would overlap.", f"Give a pitch of {mm(least)} mm or more.")
    fills: dict[str, list[BaseGeometry]] = {}
    for zone in board.pours:
        for layer, island in (
            shapes.zone_fills(zone) if board.net_of(zone) == net and not zone.is_teardrop else ()
        ):
            fills.setdefault(layer, []).append(island)
    if len(fills) < 2:
        raise Conflict(f"{net} is not poured on two layers.", "Add zones with pcb_add_zone first.")
    inset = space.rules.edge_clearance(Subject("Via", net), "F.Cu") + size.diameter // 2 + nm(0.3)
    nominal = (
        _fence(board, pitch, inset)
        if along_edge
        else _lattice(shapely.total_bounds([*chain(*fills.values())]).tolist(), pitch)
    )
    there = shapely.multipoints(
        [via.pose.at for via in board.vias if board.net_of(via) == net] or np.empty((0, 2))
    )
    shapely.prepare(there)
    nudges = [(0, 0)] + [(x * pitch // 4, y * pitch // 4) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))] * (
        not along_edge
    )
    tried = np.array(nominal).reshape(-1, 1, 2) + np.array(nudges)
    good = (
        np.sum([_well_inside(islands, tried, size.diameter / 2) for islands in fills.values()], axis=0) >= 2
    )
    good &= ~shapely.dwithin(there, shapely.points(tried[:, :1]), pitch / 2)
    if area is not None:
        good &= shapely.contains_xy(area, tried[..., 0], tried[..., 1])
    added: list[Copper] = []
    for index in range(len(nominal)) if space.rules.allows(Subject("Via", net), "F.Cu") else ():
        if index % 200 == 0:
            progress(index, len(nominal))
        vias = (Copper.via(net, Point(*at), size, space.layers) for at in tried[index][good[index]].tolist())
        if via := next(filter(space.fits, vias), None):
            space.add(via)
            added.append(via)
    write_all(draft, added)
    return {"vias": len(added)}


def _well_inside(islands: list[BaseGeometry], spots: np.ndarray, radius: float) -> np.ndarray:
    """Where a via would be joined to one of these islands all round."""
    found = np.zeros(spots.shape[:-1], bool)
    for island in islands:
        shapely.prepare(island)
        if (inside := shapely.contains_xy(island, spots[..., 0], spots[..., 1])).any():
            shapely.prepare(edge := island.boundary)
            found[inside] |= ~shapely.dwithin(edge, shapely.points(spots[inside]), radius)
    return found


def _lattice(bounds: list[float], pitch: int) -> list[Point]:
    """On multiples of the pitch, so that a second run finds the first one's vias."""
    if math.isnan(bounds[0]):
        return []
    columns, rows = (
        range(math.ceil(bounds[i] / pitch), math.floor(bounds[i + 2] / pitch) + 1) for i in (0, 1)
    )
    _check_count(len(columns) * len(rows))
    return [Point(x * pitch, y * pitch) for y in rows for x in columns]


def _fence(board: Board, pitch: int, inset: int) -> list[Point]:
    rings = shapely.get_parts(outline(board).buffer(-inset, join_style="mitre").boundary)
    counts = [int(ring.length // pitch) for ring in rings]
    _check_count(sum(counts))
    spots = (
        ring.interpolate(i / n, normalized=True)
        for ring, n in zip(rings, counts, strict=True)
        for i in range(n)
    )
    return [Point(round(spot.x / 1000) * 1000, round(spot.y / 1000) * 1000) for spot in spots]


def _check_count(count: int) -> None:
    if count > MOST_VIAS:
        raise LimitExceeded(f"That would be {count:,} vias; the most is {MOST_VIAS:,}.", "Widen the pitch.")


def thermal_vias(draft: Draft, names: Iterable[str], pitch: int, sizes: Sizes) -> Json:
    """A centred grid inside each pad. A bare reference means its largest surface pad."""
    space = Space(draft)
    added, blocked, idle = list[Copper](), 0, list[str]()
    for name in names:
        pads = [
            pad
            for pad in pads_named(space.board, name)
            if "hole" not in pad.type and shapes.pad_pieces(pad, space.layers)
        ]
        if not pads:
            raise NotFound(f"{name} has no surface pad.", "Name an exposed pad, such as U1.9.")
        pad = max(pads, key=lambda one: shapes.pad_pieces(one, space.layers)[0].shape.area().area)
        if not pad.net:
            raise InvalidArgument(f"{name_of(pad)} is on no net.", "Connect it in the schematic, and sync.")
        size, count = checked_via(space.rules, pad.net, *sizes), len(added)
        spots, why = _grid_in(pad, space, size, pitch), "it is smaller than a via"
        for via in (Copper.via(pad.net, spot, size, space.layers) for spot in spots):
            if hit := space.hit(via):
                blocked, why = blocked + 1, f"one would {hit}"
            else:
                space.admit([via])
                added.append(via)
        if len(added) == count:
            raise Conflict(
                f"No via fits in {name_of(pad)}: {why}.", "Try a smaller via, or clear what is below."
            )
        layer = shapes.pad_pieces(pad, space.layers)[0].layers[0]
        zones = (
            zone
            for zone in space.board.pours
            if space.board.net_of(zone) == pad.net and zone.layers != [layer]
        )
        if not any(shapes.zone_area(zone).intersects(shapely.Point(pad.position)) for zone in zones):
            idle.append(name_of(pad))
    write_all(draft, added)
    return {"vias": len(added)} | present(blocked=blocked or None, no_zone_below=idle)


def _grid_in(pad: Pad, space: Space, size: ViaSize, pitch: int) -> list[Point]:
    room = shapes.pad_pieces(pad, space.layers)[0].shape.area(1000).buffer(-size.diameter / 2)
    if room.is_empty:
        return []
    pose = Pose(pad.position, pad.pose.angle)
    local = np.array([pose.to_local(Point(round(x), round(y))) for x, y in shapely.get_coordinates(room)])
    middle, counts = (local.max(0) + local.min(0)) / 2, np.ptp(local, axis=0) // pitch + 1
    _check_count(int(counts.prod()))
    xs, ys = ((middle[i] + (np.arange(counts[i]) - (counts[i] - 1) / 2) * pitch).round(-3) for i in (0, 1))
    spots = (pose.to_world(Point(int(x), int(y))) for y in ys for x in xs)
    return [spot for spot in spots if shapely.intersects_xy(room, *spot)]
