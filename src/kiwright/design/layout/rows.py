"""Like parts that stand in a row: capacitors between two rails, and resistors at neighbouring pins."""

from collections.abc import Iterator, Mapping

from kiwright.base.units import nm
from kiwright.design.layout.canvas import Canvas, Port
from kiwright.design.layout.circuit import Net, Piece, Strand
from kiwright.design.layout.grid import EAST, NORTH, SOUTH, VECTORS, coordinates, distance, is_level, run
from kiwright.design.layout.looks import Look, put, small_looks
from kiwright.design.layout.marks import settle
from kiwright.design.layout.partition import Bank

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
                runs[port.spot] = runs.pop(port.spot + 2 * NORTH, {}) | {port: look}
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
        if len(wires) == len(row) and all(
            len(wires[port]) > 2
            and wires[port][-1] not in canvas.straight
            and canvas.fits(look.shape, offsets[port])
            and all(canvas.is_clear(spot, port.terminal.strand) for spot in wires[port][1:])
            for port, look in row.items()
        ):
            break
    else:
        return []
    ports, rails = [], dict[Strand, list[Port]]()
    for port, look in row.items():
        far = next(one for one in look.ports if one.out == port.out).terminal
        if (
            rails
            and (last := [*rails][-1]).net is far.net
            and far.net.pole
            and len(far.strand.terminals) == 1
        ):
            last.take(far)
        ports += put(canvas, look, offsets[port])
        canvas.add_wire(port.terminal.strand, wires[port])
        rails.setdefault(far.strand, []).extend(one for one in ports[-2:] if one.terminal is far)
    for strand, ends in rails.items():
        comb(canvas, strand, ends, 2)
    return ports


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
        reach = max(box.right for look in looks for box in look.shape.boxes)
        pitch = (reach - min(box.left for look in looks for box in look.shape.boxes)) // 4 + 1
        ports = [port for at, look in enumerate(looks) for port in put(row, look, at * pitch * 2 * EAST)]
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
