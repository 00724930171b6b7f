"""The small parts at a chip's pin, which are drawn further out when they have no tidy place beside it."""

from kiwright.design.layout.canvas import Port, Room
from kiwright.design.layout.circuit import Piece, Strand
from kiwright.design.layout.cluster import Cluster, Drawn
from kiwright.design.layout.grid import EAST, Shape, is_level, spot_at
from kiwright.design.layout.looks import Look
from kiwright.design.layout.moves import facing_away
from kiwright.design.layout.partition import Family
from kiwright.geometry.plane import Box

# A chip with no more pins than this has room for all its parts.
_ROOMY = 8
# In cells: the least height between two pins of a branch, and how far a wall behind them reaches.
_RUNG, _WALL = 20, 60


def draw_family(family: Family, look: Look) -> Drawn:
    """Branches that would stand askew are left over, whole."""
    members, left_over, branches = family.members, list[Piece](), _branches(family, look)
    while True:
        cluster = Cluster(members, branches)
        cluster.grow_around(look)
        left_over += cluster.left_over
        placed = {one.piece for one in cluster.canvas.pieces}
        if placed.isdisjoint(cluster.left_over):
            return Drawn(cluster.canvas, family.head, left_over, facing_away(look))
        members = [piece for piece in members if piece not in left_over]


def _branches(family: Family, look: Look) -> dict[Piece, list[Piece]]:
    """For each part that could stand further out, all that would go with it."""
    found: dict[Piece, list[Piece]] = {}
    members, seen = set(family.members), set()
    for first in family.members if family.head.tips > _ROOMY else ():
        if first in seen:
            continue
        branch = [first]
        for piece in branch:
            near = (one.piece for strand in piece.strands for one in strand.terminals if not strand.net.pole)
            branch += [one for one in dict.fromkeys(near) if one in members and one not in branch]
        seen.update(branch)
        strands = {strand for piece in branch for strand in piece.strands}
        ports = [port for port in look.ports if port.terminal.strand in strands]
        is_one_side = len({port.out for port in ports}) == 1 and is_level(ports[0].out)
        if is_one_side and all(port.terminal.strand.leads_on for port in ports):
            found |= dict.fromkeys(branch, branch)
    return found


def draw_branch(family: Family, ports: list[Port]) -> Drawn:
    """As it would stand at these ports if they were alone, with wires that end where they are."""
    starts, out, y = [], ports[0].out, -_RUNG
    for port in sorted(ports, key=lambda port: port.spot):
        y += _RUNG
        starts.append(port._replace(spot=spot_at(0, y)))
    cluster, wall = Cluster(family.pieces, {}), Strand(ports[0].terminal.net)
    canvas = cluster.canvas
    behind = Box(-4, -_WALL, 0, y + _WALL) if out == EAST else Box(0, -_WALL, 4, y + _WALL)
    canvas.keep(wall, Room(Shape.of([behind]), 0, ()))
    cluster.grow_from(starts)
    canvas.release(wall)
    for start in starts:
        strand = start.terminal.strand
        _, *own = canvas.ports.pop(strand)
        canvas.release(strand)
        canvas.open.pop(start.spot, None)
        if own:
            # The first part's pin is now reached at the end of its wire.
            canvas.add_port(Port(own[0].terminal, start.spot, -out))
            canvas.ports[strand] += own[1:]
            canvas.waiting.add(strand)
        else:
            canvas.waiting.discard(strand)
    return Drawn(canvas, family.head, cluster.left_over, 0)
