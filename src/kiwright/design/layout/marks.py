"""Labels and power symbols: the room that is kept for them, and where they end up."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from kiwright.base.units import nm
from kiwright.design.layout.canvas import Canvas, Port, Room
from kiwright.design.layout.circuit import Mark, Net, Strand
from kiwright.design.layout.grid import (
    EAST,
    NORTH,
    NOTHING,
    SIDEWAYS,
    SOUTH,
    VECTORS,
    WEST,
    Shape,
    distance,
    in_cells,
    is_level,
    run,
    to_point,
)
from kiwright.design.layout.paths import Limits, Way, spread
from kiwright.design.sch.extents import label_box
from kiwright.geometry.plane import ORIGIN, Box

# What it costs to stand in another strand's way out.
IN_THE_WAY = 7
_SEARCH = Limits(cost=120, bends=3)
_STUB, _FLAG_STUB = 2, 4
# What speaks against a label that stands out from an upright wire.
_ASIDE = 6
_NAME_GAP = nm(0.3)


def mark_shape(net: Net, facing: int) -> Shape:
    """About its anchor. That of a plain label leaves out the wire that runs along its foot."""
    if facing not in net.rooms:
        if net.symbol_boxes:
            symbol, name = net.symbol_boxes(VECTORS[facing])
            wider = name._replace(left=name.left - _NAME_GAP, right=name.right + _NAME_GAP)
            # Beside a row of pins there is no room below it, and two names must not touch.
            taller = wider._replace(top=name.top - _NAME_GAP)
            boxes = [symbol, taller if is_level(facing) else wider.grown(_NAME_GAP // 2)]
            net.rooms[facing] = Shape.of(map(in_cells, boxes))
        else:
            net.rooms[facing] = _label_shape(net.name, net.kind, facing)
    return net.rooms[facing]


@lru_cache(maxsize=4096)
def _label_shape(name: str, kind: str, facing: int) -> Shape:
    box = in_cells(label_box(name, ORIGIN, VECTORS[facing], kind))
    if kind != "label":
        return Shape.of([box])
    end = max(*map(abs, box), 2) + 1
    strips = {
        EAST: (1, -3, end, -1),
        WEST: (-end, -3, -1, -1),
        NORTH: (-3, -end, -1, -1),
        SOUTH: (-3, 1, -1, end),
    }
    return Shape.of([Box(*strips[facing])])


def _name_halo(name: Box) -> frozenset[int]:
    return Shape.of([name]).halo(1)


def _foot(net: Net, anchor: int, facing: int) -> range:
    """The spots along a plain label's text."""
    box = mark_shape(net, facing).boxes[0]
    return run(anchor, facing, max(box.width, box.height) // 2 + 1)


def _awkwardness(net: Net, facing: int, on_hub: bool) -> float:
    if net.kind == "power":
        return 0 if facing == net.pole else 30 if not is_level(facing) else 11 if on_hub else 14
    return 0 if is_level(facing) else 4 if on_hub else 12


def rooms_at(port: Port, with_name: bool) -> Iterator[tuple[float, Room]]:
    """Ways to keep room for a port's mark, the best first, each with its cost."""
    net, out, spot = port.terminal.net, port.out, port.spot
    stub = tuple(run(spot, out, _FLAG_STUB if port.terminal.bears_flag and out == net.pole else _STUB))
    if not with_name:
        yield 0, Room(NOTHING, 0, stub)
        return
    on_hub = port.terminal.piece.is_hub
    turned = () if on_hub else (net.pole,) if net.kind == "power" else () if is_level(out) else (EAST, WEST)
    choices = [
        (_awkwardness(net, out, on_hub), out),
        *((9 if net.pole else 3, one) for one in turned if one in SIDEWAYS[out]),
    ]
    for cost, facing in sorted(choices, key=lambda choice: choice[0]):
        anchor = stub[-1] + (facing if facing != out and net.kind != "label" else 0)
        line = (*stub, *_foot(net, anchor, facing)) if net.kind == "label" else stub
        yield cost, Room(mark_shape(net, facing), anchor, tuple(one - anchor for one in line), facing == out)


def room_cost(canvas: Canvas, strand: Strand, room: Room, offset: int) -> float | None:
    """None where there is no such room."""
    offset += room.offset
    line = [spot + offset for spot in room.line]
    if not canvas.fits(room.shape, offset) or not all(canvas.is_clear(spot, strand) for spot in line):
        return None
    hit = canvas.lanes_hit(room.shape, offset) | {
        canvas.lanes[one].strand for one in line if one in canvas.lanes
    }
    return IN_THE_WAY * len(hit & canvas.waiting - {strand})


def keep_room(canvas: Canvas, port: Port, with_name: bool) -> None:
    strand = port.terminal.strand
    for _, room in (*rooms_at(port, with_name), *rooms_at(port, False)):
        if room_cost(canvas, strand, room, 0) is not None:
            canvas.keep(strand, room)
            return


def settle(canvas: Canvas, strand: Strand) -> None:
    """A strand gets no more wires: put its name on each part of it that needs one."""
    canvas.waiting.discard(strand)
    parts, rooms = canvas.components(strand), canvas.release(strand)
    is_whole = len(parts) == 1 and len(canvas.ports[strand]) == len(strand.net.terminals)
    if is_whole and not strand.net.named and len(strand.net.terminals) > 1:
        return
    for index, spots in enumerate(parts):
        # The later parts keep their room meanwhile.
        later = {spot for part in parts[index + 1 :] for spot in part}
        for room in rooms:
            if any(room.offset + room.line[0] - step in later for step in VECTORS):
                canvas.keep(strand, room)
        _mark(canvas, strand, spots, is_whole and len(strand.terminals) > 1)
        canvas.release(strand)


def _mark(canvas: Canvas, strand: Strand, spots: list[int], is_whole: bool) -> None:
    """The label of a net that is wired in one piece only names it, and needs no wire of its own."""
    net, links, own = strand.net, canvas.links[strand], set(spots)
    ports = [port for port in canvas.ports[strand] if port.spot in own]
    on_hub = all(port.terminal.piece.is_hub for port in ports)
    origins = []
    for spot, out in canvas.ends(strand, spots).items():
        if net.kind == "label":
            cost = 0.1 * distance(spot, ports[0].spot + _STUB * ports[0].out)
        else:
            is_straight = len(links[spot]) == 2 and sum(links[spot]) == 2 * spot
            cost = (
                1.5 * is_straight
                + 0.01 * sum(distance(spot, port.spot) ** 2 for port in ports) / len(ports) ** 2
            )
        origins.append(Way(0 if out else min(cost, 5), spot, out))
    best: tuple[float, Way, int] | None = None
    aside = _aside(canvas, strand, spots) if is_whole and net.kind == "label" else None
    for way in spread(canvas, strand, origins, _SEARCH):
        if way.cost >= (best[0] if best else _SEARCH.cost) or (aside and way.cost >= _ASIDE):
            break
        for facing, cost in _facings(canvas, strand, way):
            shape = mark_shape(net, facing)
            if canvas.fits(shape, way.spot) and shape.spots.isdisjoint(s - way.spot for s in way.path[:-1]):
                cost += way.cost + _awkwardness(net, facing, on_hub)
                cost += IN_THE_WAY * sum(1 + one.leads_on for one in canvas.lanes_hit(shape, way.spot))
                cost += 3 * (net.kind == "power" and canvas.is_cramped(_name_halo(shape.boxes[-1]), way.spot))
                best = (cost, way, facing) if not best or cost < best[0] else best
    if aside and (not best or best[0] > _ASIDE):
        anchor, facing = aside
        # No other wire may cross at its anchor, where it would be joined.
        canvas.add_wire(strand, [anchor])
        canvas.fill(_aside_shape(net, facing), anchor)
        canvas.marks.append(Mark(net, to_point(anchor), VECTORS[facing]))
        return
    is_walled_in = best is None
    if best is None:
        # Walled in. On the port itself the name may cover something, but it joins nothing else.
        best = (0, Way(0, ports[0].spot, 0), ports[0].out)
    _, way, facing = best
    canvas.add_wire(strand, way.path)
    canvas.fill(mark_shape(net, facing), way.spot)
    anchor = way.spot
    if net.kind == "power":
        canvas.tips.add(anchor)
    elif net.kind == "label" and not is_walled_in:
        # A label stands on its wire from end to end, so that nobody takes it for a neighbour's.
        foot = [anchor, *_foot(net, anchor, facing)]
        canvas.straight.update(foot[1:-1])
        if bare := [index for index, spot in enumerate(foot) if index and spot not in own]:
            canvas.add_wire(strand, foot[bare[0] - 1 :])
            anchor, facing = foot[-1], -facing
    canvas.marks.append(Mark(net, to_point(anchor), VECTORS[facing]))


def _aside_shape(net: Net, facing: int) -> Shape:
    """With the line under its text, where another wire would seem to bear the name."""
    return Shape.of([mark_shape(net, facing).boxes[0]._replace(bottom=1)])


def _aside(canvas: Canvas, strand: Strand, spots: list[int]) -> tuple[int, int] | None:
    """A place on an upright wire from which a level label can stand out, and the way in which it runs."""
    links, places = canvas.links[strand], list[tuple[bool, bool, int, int, int]]()
    # A supply's name stands at its top.
    for spot in sorted(spots) if strand.net.pole == NORTH else spots:
        if {spot + NORTH, spot + SOUTH} & links[spot] and canvas.is_clear(spot, strand):
            for facing in (EAST, WEST):
                if canvas.fits(shape := _aside_shape(strand.net, facing), spot):
                    is_cramped = canvas.is_cramped(_name_halo(shape.boxes[0]), spot)
                    places.append((is_cramped, facing == WEST, len(places), spot, facing))
    return min(places)[-2:] if places else None


def _facings(canvas: Canvas, strand: Strand, way: Way) -> Iterator[tuple[int, float]]:
    """The directions in which a mark could extend from the end of this way, with what speaks against each."""
    net = strand.net
    if not canvas.is_clear(way.spot, strand):
        return
    at_pin = way.length == 1 and way.before is not None and way.before.step != 0
    if net.kind != "label":
        if way.length:
            is_bare = way.length < _FLAG_STUB and not way.bends and way.path[0] in canvas.open
            is_short = is_bare and canvas.open[way.path[0]].terminal.bears_flag
            yield way.step, 2 * (at_pin and way.step != net.pole) + 8 * is_short
        return
    for facing in (way.step,) if way.length else VECTORS:
        foot = _foot(net, way.spot, facing)
        links = canvas.links[strand]
        on_wire = [end in links.get(start, ()) for start, end in pairwise([way.spot, *foot])]
        rest = foot[on_wire.index(False) :] if not all(on_wire) else ()
        if all(canvas.is_clear(spot, strand) for spot in foot) and links.keys().isdisjoint(rest):
            forks = sum(spot + side in links.get(spot, ()) for spot in foot for side in SIDEWAYS[facing])
            yield facing, 4 * forks + 2 * at_pin + 6 * bool(rest) + (facing == WEST and not way.length) / 2
