"""The small parts at a chip's pin, which are drawn further out when they have no tidy place beside it."""

from typing import NamedTuple

from kiwright.design.layout.canvas import Canvas, Port, Room
from kiwright.design.layout.circuit import Piece, Strand
from kiwright.design.layout.cluster import Cluster, Drawn
from kiwright.design.layout.families import Family, pattern
from kiwright.design.layout.grid import EAST, Shape, distance, is_level, spot_at
from kiwright.design.layout.looks import Look
from kiwright.design.layout.moves import facing_away
from kiwright.geometry.plane import Box

# A chip with no more pins than this, or a connector with half as many, has room for all its parts.
_ROOMY = 8
# In steps, for each of their parts, between the pins of like branches that belong together.
_NEAR = 6
# In cells: the least height between two pins of a branch, and how far a wall behind them reaches.
_RUNG, _WALL = 20, 60


class _Branch(NamedTuple):
    pieces: list[Piece]
    ports: list[Port]

    def is_twin_of(self, other: "_Branch") -> bool:
        port, others = self.ports[0], other.ports[0]
        is_near = port.out == others.out and distance(port.spot, others.spot) <= _NEAR * len(self.pieces)
        return is_near and pattern(self.pieces) == pattern(other.pieces)


def draw_family(family: Family, look: Look) -> Drawn:
    """Branches that would stand askew are left over, whole and with their like."""
    members, left_over, branches = family.members, list[Piece](), _branches(family, look)
    whole = {piece: branch.pieces for branch in branches for piece in branch.pieces}
    while True:
        cluster = Cluster(members, whole)
        cluster.grow_around(look, family.frame)
        gone = [one for one in branches if one.pieces[0] in cluster.left_over]
        for branch in gone:
            gone += [one for one in branches if one not in gone and one.is_twin_of(branch)]
        left_over += dict.fromkeys([*cluster.left_over, *(piece for one in gone for piece in one.pieces)])
        is_clear = cluster.hindered.isdisjoint(port.terminal.strand for one in gone for port in one.ports)
        if is_clear and {one.piece for one in cluster.canvas.pieces}.isdisjoint(left_over):
            return Drawn(cluster.canvas, family.head, left_over, facing_away(look))
        members = [piece for piece in members if piece not in left_over]


def _branches(family: Family, look: Look) -> list[_Branch]:
    """Those that could stand further out."""
    is_crowded = family.head.tips > (_ROOMY // 2 if family.head.is_connector else _ROOMY)
    found, free = [], dict.fromkeys(family.members if is_crowded else ())
    while free:
        pieces = [next(iter(free))]
        for piece in pieces:
            del free[piece]
            near = (one.piece for strand in piece.strands for one in strand.terminals if not strand.net.pole)
            pieces += [one for one in dict.fromkeys(near) if one in free and one not in pieces]
        strands = {strand for piece in pieces for strand in piece.strands}
        ports = [port for port in look.ports if port.terminal.strand in strands]
        is_one_side = len({port.out for port in ports}) == 1 and is_level(ports[0].out)
        if (
            is_one_side
            and any(piece.tips > 1 for piece in pieces)
            and all(port.terminal.strand.leads_on for port in ports)
        ):
            found.append(_Branch(pieces, ports))
    return found


def add_branch(block: Canvas, family: Family, port: Port) -> Canvas | None:
    """The block with the branch right at its pin, if there is a tidy place now that the rest is drawn."""
    cluster = Cluster(family.pieces, dict.fromkeys(family.pieces, family.pieces))
    cluster.grow_on(block, port)
    return None if cluster.left_over else cluster.canvas


def draw_branch(family: Family, ports: list[Port]) -> Drawn:
    """As it would stand at these ports if they were alone, with wires that end where they are."""
    ordered, out, y = sorted(ports, key=lambda port: port.spot), ports[0].out, _RUNG * (len(ports) - 1)
    starts = [port._replace(spot=spot_at(0, _RUNG * index)) for index, port in enumerate(ordered)]
    cluster, wall = Cluster(family.pieces, {}), Strand(ports[0].terminal.net)
    canvas = cluster.canvas
    behind = Box(-4, -_WALL, 0, y + _WALL) if out == EAST else Box(0, -_WALL, 4, y + _WALL)
    canvas.keep(wall, Room(Shape.of([behind]), 0, ()))
    cluster.grow_from(starts)
    canvas.release(wall)
    for start in starts:
        strand = start.terminal.strand
        wired, (_, *own) = canvas.components(strand)[0], canvas.ports.pop(strand)
        canvas.release(strand)
        canvas.open.pop(start.spot, None)
        if first := next((one for one in own if one.spot in wired), None):
            # That pin is now reached at the end of its wire.
            canvas.add_port(Port(first.terminal, start.spot, -out))
        if own:
            canvas.ports.setdefault(strand, []).extend(one for one in own if one is not first)
        else:
            canvas.waiting.discard(strand)
    return Drawn(canvas, family.head, cluster.left_over, 0)
