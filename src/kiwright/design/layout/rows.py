"""Like parts that stand in a row: capacitors between two rails, and resistors at neighbouring pins."""

from collections.abc import Iterator, Mapping

from kiwright.base.units import nm
from kiwright.design.layout.banks import Bank
from kiwright.design.layout.canvas import Canvas, Port
from kiwright.design.layout.circuit import Net, Piece, Strand
from kiwright.design.layout.grid import EAST, NORTH, SOUTH, VECTORS, coordinates, distance, is_level, run
from kiwright.design.layout.looks import Look, put, small_looks
from kiwright.design.layout.marks import settle

_BANK_ROW = 10
_LONGEST_LEAD = 40
# Any thicker, and parts on neighbouring pins would touch.
_SLIM = nm(2.2)


def neighbours(parts: Mapping[Port, Piece]) -> Iterator[dict[Port, Look]]:
    """Each run of adjacent pins whose parts can lie side by side, with their looks."""
    runs: dict[int, dict[Port, Look]] = {}
    for port, piece in sorted(parts.items(), key=lambda item: item[0].spot):
        for look in small_looks(piece):
            faces = any(
                one.terminal.strand is port.terminal.strand and one.out == -port.out for one in look.ports
            )
            if (
                look.is_slim
                and faces
                and len(look.ports) == 2
                and look.placement.box(piece.body).height <= _SLIM
            ):
                above = port.spot + 2 * NORTH
                is_alike = all(one.piece.body == piece.body for one in runs.get(above, {}).values())
                runs[port.spot] = (runs.pop(above, {}) if is_alike else {}) | {port: look}
                break
    return (one for one in runs.values() if len(one) > 1)


def draw_row(canvas: Canvas, row: dict[Port, Look]) -> list[Port]:
    """One above the other, each in line with its pin. Returns their ports, or none if there is no room."""
    for length in range(2, _LONGEST_LEAD):
        offsets = {port: port.spot + port.out * length for port in row}
        wires = {
            port: [port.spot, *run(port.spot, port.out, distance(port.spot, end))]
            for port, look in row.items()
            for near in look.ports
            if near.out == -port.out and ((end := offsets[port] + near.spot) - port.spot) * port.out > 0
        }
        places = {port: (row[port], offsets[port], wire) for port, wire in wires.items()}
        # One step further out, so that a label and a reference do not read as one.
        if len(wires) == len(row) and all(
            _has_room(canvas, port, *place)
            and canvas.fits(place[0].shape, place[1] - port.out)
            and not canvas.is_cramped(place[0].halo, place[1])
            for port, place in places.items()
        ):
            return _draw(canvas, places)
    return []


def draw_stairs(canvas: Canvas, parts: Mapping[Port, Piece], pole: int) -> list[Port]:
    """Side by side, hanging from neighbouring ports to a rail. Returns their ports, or none for no room."""
    order = sorted(parts, key=lambda port: -port.spot * pole)
    out, looks = order[0].out, {}
    for port in order:
        standing = (
            (look, near)
            for look in small_looks(parts[port])
            for near in look.ports
            if near.terminal.strand is port.terminal.strand and near.out == -pole
        )
        if not (found := next(standing, None)):
            return []
        looks[port] = found
    pitch = _pitch([look for look, _ in looks.values()])
    for length in range(2, _LONGEST_LEAD):
        wires = {}
        for index, port in enumerate(order):
            end = order[0].spot + out * (length + index * pitch) + 3 * pole
            along, aside = (abs(part) // 2 for part in coordinates(end - port.spot))
            wires[port] = [port.spot, *run(port.spot, out, along), *run(port.spot + out * along, pole, aside)]
        offsets = {port: wires[port][-1] - near.spot for port, (_, near) in looks.items()}
        if all(
            _has_room(canvas, port, look, offsets[port], wires[port]) for port, (look, _) in looks.items()
        ):
            own = {port.terminal.strand for port in order}
            if any(canvas.lanes_hit(look.shape, offsets[port]) - own for port, (look, _) in looks.items()):
                return []
            return _draw(
                canvas, {port: (look, offsets[port], wires[port]) for port, (look, _) in looks.items()}
            )
    return []


def _has_room(canvas: Canvas, port: Port, look: Look, offset: int, wire: list[int]) -> bool:
    turns = (b for a, b, c in zip(wire, wire[1:], [*wire[2:], 0], strict=False) if b - a != c - b)
    return (
        len(wire) > 2
        and canvas.straight.isdisjoint(turns)
        and canvas.fits(look.shape, offset)
        and all(canvas.is_clear(spot, port.terminal.strand) for spot in wire[1:])
    )


def _draw(canvas: Canvas, places: Mapping[Port, tuple[Look, int, list[int]]]) -> list[Port]:
    """Neighbours that end on the same rail share its symbol."""
    ports, rails = [], dict[Strand, list[Port]]()
    for port, (look, offset, wire) in places.items():
        far = next(one for one in look.ports if one.terminal.strand is not port.terminal.strand).terminal
        if (
            rails
            and (last := [*rails][-1]).net is far.net
            and far.net.pole
            and len(far.strand.terminals) == 1
        ):
            last.take(far)
        ports += put(canvas, look, offset)
        canvas.add_wire(port.terminal.strand, wire)
        rails.setdefault(far.strand, []).extend(one for one in ports[-2:] if one.terminal is far)
    for strand, ends in rails.items():
        comb(canvas, strand, ends, 2)
    return ports


def _pitch(looks: list[Look]) -> int:
    """In steps, between parts that stand side by side."""
    boxes = [box for look in looks for box in look.shape.boxes]
    return 2 * ((max(box.right for box in boxes) - min(box.left for box in boxes)) // 4 + 1)


def draw_bank(bank: Bank) -> Canvas:
    """Capacitors side by side between two wires."""
    canvas, rows = Canvas(), -(-len(bank.capacitors) // _BANK_ROW)
    length = -(-len(bank.capacitors) // rows)
    for index in range(0, len(bank.capacitors), length):
        row, chosen = Canvas(), bank.capacitors[index : index + length]
        nets = sorted((terminal.net for terminal in chosen[0].terminals), key=lambda net: net.pole)
        strands = {net: Strand(net) for net in nets}
        looks = []
        for piece in chosen:
            for terminal in piece.terminals:
                strands[terminal.net].take(terminal)
            looks.append(_standing(piece, nets[0]))
        pitch = _pitch(looks)
        # Each hangs by its upper pin, wherever its symbol has its origin.
        tops = [min((port.spot for port in look.ports), default=0) for look in looks]
        ports = [
            port for at, look in enumerate(looks) for port in put(row, look, at * pitch * EAST - tops[at])
        ]
        for strand in strands.values():
            if own := [port for port in ports if port.terminal.strand is strand]:
                comb(row, strand, own, 1)
                settle(row, strand)
        canvas.absorb(row, (canvas.bounds.bottom - row.bounds.top + 4) // 2 * SOUTH if index else 0)
    return canvas


def _standing(piece: Piece, upper: Net) -> Look:
    def is_wrong(look: Look) -> bool:
        return not any(port.out == NORTH and port.terminal.net is upper for port in look.ports)

    return min(small_looks(piece), key=is_wrong)


def comb(canvas: Canvas, strand: Strand, ports: list[Port], length: int) -> None:
    """Join ports that point the same way by one straight wire, if there is room for it."""
    if len(ports) < 2 or len({port.out for port in ports}) > 1:
        return
    out, spots = ports[0].out, [port.spot for port in ports]
    x, y = VECTORS[out]
    depths = [(x * at[0] + y * at[1]) // 2 for at in map(coordinates, spots)]
    stubs = [
        [spot, *run(spot, out, max(depths) - depth + length)]
        for spot, depth in zip(spots, depths, strict=True)
    ]
    first, last = min(stub[-1] for stub in stubs), max(stub[-1] for stub in stubs)
    paths = [*stubs, [first, *run(first, SOUTH if is_level(out) else EAST, distance(first, last))]]
    if all(canvas.is_clear(spot, strand) for path in paths for spot in path[1:]):
        for path in paths:
            canvas.add_wire(strand, path)
