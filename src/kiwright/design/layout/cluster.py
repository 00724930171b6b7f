"""Drawing a family: its head first, then each small part at the best place that a short wire reaches."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from kiwright.design.layout.canvas import Canvas, Port
from kiwright.design.layout.circuit import Piece, Strand
from kiwright.design.layout.families import is_pair
from kiwright.design.layout.frames import Frame, put_frame
from kiwright.design.layout.grid import (
    CELL,
    SOUTH,
    coordinates,
    distance,
    is_level,
    steps_to,
)
from kiwright.design.layout.habits import feeds_back, habit, hanging_pole, is_rung
from kiwright.design.layout.looks import Look, caption_hub, put, small_looks
from kiwright.design.layout.marks import IN_THE_WAY, keep_room, room_cost, rooms_at, settle
from kiwright.design.layout.paths import AT_THE_TIP, Limits, Way, spread
from kiwright.design.layout.routing import connect, nearest, route
from kiwright.design.layout.rows import comb, draw_row, draw_stairs, neighbours
from kiwright.geometry.plane import Box, Point

_TO_PART = Limits(cost=70, bends=2, crossing=14)
_WITHIN = Limits(cost=90, bends=4)
_BETWEEN_OWN_PINS = Limits(cost=110, bends=4)
_UNWIRED, _CRAMPED = 80, 10
_SHORTLIST = 5
# What a part of a branch may cost in all; and beyond its wire's length, when that bends twice.
_IN_A_CROWD, _ASKEW = 44, 18
# A look that costs more is a decoupling capacitor on its side, or the like.
_LYING = 13


class Choice(NamedTuple):
    cost: float
    look: Look
    offset: int
    way: Way
    port: Port
    # Those in whose way out it stands.
    hinders: set[Strand]


class Drawn(NamedTuple):
    canvas: Canvas
    head: Piece
    # Parts for which there was no room.
    left_over: list[Piece]
    facing_away: int


class Cluster:
    def __init__(self, members: list[Piece], branches: Mapping[Piece, list[Piece]]) -> None:
        """A part in `branches` is left over, with all its branch, unless it has a tidy place."""
        self.canvas, self._branches = Canvas(), branches
        self._pending = dict.fromkeys(members)
        self._awaited = Counter(one.strand for piece in members for one in piece.terminals)
        self.left_over: list[Piece] = []
        # Strands in whose way out a part stands.
        self.hindered: set[Strand] = set()
        self._is_crystal = False
        # Strands whose wires will come from elsewhere.
        self._fed: set[Strand] = set()
        # Strands that end with these parts.
        self._last: set[Strand] = set()
        # In cells: parts lie outwards from here.
        self._middle = 0

    def grow_around(self, look: Look, frame: Frame | None) -> None:
        self._is_crystal, self._middle = look.piece.is_crystal, look.piece.body.center.x // CELL
        ports = put_frame(self.canvas, frame, look) if frame else put(self.canvas, look, 0)
        self._open(ports, _BETWEEN_OWN_PINS)
        if look.piece.is_hub:
            caption_hub(self.canvas, look)
            self._place_rows()
        self._place_all()

    def grow_from(self, ports: list[Port]) -> None:
        """From pins whose own piece is not drawn here."""
        self._middle = -10 * ports[0].out
        for port in ports:
            self.canvas.add_port(port)
        self.canvas.lanes.clear()
        self._fed = {port.terminal.strand for port in ports}
        self.canvas.waiting |= self._fed
        self._place_all()

    def grow_on(self, block: Canvas, port: Port) -> None:
        """Beside a port of a block, whose other pins need no more wires."""
        self._last = set(self._awaited)
        self.canvas, self._middle = block.copy(self._last), coordinates(port.spot)[0] - 10 * port.out
        self._place_all()

    def _place_all(self) -> None:
        while piece := self._next():
            self._place(piece)
        self.left_over += self._pending
        self._awaited.clear()
        self._settle([one for one in self.canvas.ports if one in self._last or not self._last])

    def _place_rows(self) -> None:
        for row in neighbours(self._sole_parts(self.canvas.open.values())):
            ports = self._take_up(draw_row(self.canvas, row))
            beyond = self._sole_parts(port for port in ports if port.spot in self.canvas.open)
            poles = {hanging_pole(piece, port.terminal.strand) for port, piece in beyond.items()}
            if len(beyond) == len(row) and len(poles) == 1 and 0 not in poles:
                self._take_up(draw_stairs(self.canvas, beyond, *poles))

    def _sole_parts(self, ports: Iterable[Port]) -> dict[Port, Piece]:
        """For those ports that lead to one two-pin part and nothing else, that part."""
        parts: dict[Port, Piece] = {}
        for port in ports:
            strand = port.terminal.strand
            piece = next((one.piece for one in strand.terminals if one.piece in self._pending), None)
            is_pair = len(strand.terminals) == 2 and is_level(port.out) and not strand.net.pole
            if piece and is_pair and piece.tips == 2 == len(small_looks(piece)[0].ports):
                parts |= (
                    {port: piece} if sum(one in self.canvas.waiting for one in piece.strands) == 1 else {}
                )
        return parts

    def _take_up(self, ports: list[Port]) -> list[Port]:
        if ports:
            for port in ports:
                self._pending.pop(port.terminal.piece, None)
            self._awaited = Counter(one.strand for piece in self._pending for one in piece.terminals)
            self._open(ports, _WITHIN)
        return ports

    def _goes_on(self, strand: Strand) -> bool:
        """Whether it may yet be wired to another cluster."""
        here = len(self.canvas.ports.get(strand, ())) + self._awaited[strand]
        return strand.leads_on and here < len(strand.terminals) and strand not in self._last

    def _bears_name(self, port: Port) -> bool:
        """Whether room for the net's name should be kept at this port."""
        strand = port.terminal.strand
        if self._is_crystal and self._goes_on(strand):
            return False
        if strand.net.kind != "label":
            return (not self._awaited[strand] and len(strand.terminals) == 1) or not (
                self._awaited[strand] or port.terminal.piece.is_hub
            )
        if (
            not is_level(port.out)
            and len(strand.net.terminals) == len(strand.terminals) > 1
            and not self._goes_on(strand)
        ):
            # Its label can stand out from the upright wire.
            return False
        return strand.net.named or len(strand.terminals) < len(strand.net.terminals) or self._goes_on(strand)

    def _needs_room(self, port: Port) -> bool:
        """Whether its label's room is kept while the other pins of its piece are wired."""
        strand, piece = port.terminal.strand, port.terminal.piece
        if piece.is_stage and sum(one.strand is strand for one in piece.terminals) > 1:
            # A follower's loop closes tightly, and then has room for the name.
            return False
        is_first = piece.is_hub or self.canvas.ports[strand][0] == port
        return is_first and strand.net.kind == "label" and self._bears_name(port)

    def _open(self, ports: list[Port], limits: Limits) -> None:
        """Take up the ports of a piece that has just been drawn."""
        canvas = self.canvas
        strands = list(dict.fromkeys(port.terminal.strand for port in ports))
        canvas.waiting.update(strands)
        for strand in (one for one in strands if one.net.pole and ports[0].terminal.piece.is_hub):
            comb(canvas, strand, [port for port in ports if port.terminal.strand is strand], 2)
        for port in ports:
            if port.spot in canvas.open:
                keep_room(canvas, port, self._needs_room(port))
        for strand in strands:
            if len(canvas.components(strand)) > 1:
                rooms = canvas.release(strand) if strand.net.kind != "label" else []
                connect(canvas, strand, limits)
                for room in rooms:
                    canvas.keep(strand, room)
        self._settle(strands)

    def _settle(self, strands: list[Strand]) -> None:
        canvas = self.canvas
        done = [
            one
            for one in strands
            if one in canvas.waiting and not (self._awaited[one] or one in self._fed or self._goes_on(one))
        ]
        # Labels have no choice of place, and rails that already point the right way have little.
        for strand in sorted(
            done, key=lambda one: (bool(one.net.pole), canvas.ports[one][0].out != one.net.pole)
        ):
            settle(canvas, strand)

    def _next(self) -> Piece | None:
        """Parts between two pins go first, then those in line with a pin; the rest nest around them."""
        canvas, keys = self.canvas, {}
        hanging: dict[Strand, int] = {}
        for piece in self._pending:
            for strand in piece.strands:
                hanging[strand] = hanging.get(strand) or hanging_pole(piece, strand)
        for piece in self._pending:
            if reached := [strand for strand in piece.strands if strand in canvas.waiting]:
                strand = reached[0]
                y = coordinates(canvas.ports[strand][0].spot)[1]
                pole, own, is_bridge = hanging[strand], hanging_pole(piece, strand), len(reached) > 1
                order = -y if pole == SOUTH else y
                nests = bool(pole) and not (
                    strand.net.pole and canvas.ports[strand][0].terminal.piece.prefix == "L"
                )
                keys[piece] = (
                    not is_bridge,
                    feeds_back(canvas, piece, strand),
                    nests,
                    pole,
                    order,
                    not own,
                    own,
                    piece.tips,
                )
        return min(keys, key=keys.__getitem__, default=None)

    def _place(self, piece: Piece) -> None:
        canvas = self.canvas
        del self._pending[piece]
        reached = [strand for strand in piece.strands if strand in canvas.waiting]
        # Room that holds no name was only kept for this part's wire.
        spare = {
            strand: canvas.release(strand)
            for strand in reached
            if not any(room.shape.cells for room in canvas.rooms.get(strand, ()))
        }
        looks = small_looks(piece)
        if is_rung(canvas, piece, reached):
            looks = [look for look in looks if not any(is_level(port.out) for port in look.ports)] or looks
        choices = [one for strand in reached[:2] for one in self._choices(looks, strand, reached)]
        shortlist = sorted(choices, key=lambda choice: choice.cost)[: _SHORTLIST if len(reached) > 1 else 1]
        shortlist = [choice._replace(cost=self._true_cost(choice, reached)) for choice in shortlist]
        best = min(shortlist, key=lambda choice: choice.cost, default=None)
        if best is None or (piece in self._branches and self._is_askew(best, len(reached) > 1)):
            self.left_over += (branch := self._branches.get(piece, [piece]))
            for one in branch:
                if one is piece or one in self._pending:
                    self._pending.pop(one, None)
                    self._awaited.subtract(terminal.strand for terminal in one.terminals)
            for strand, rooms in spare.items():
                for room in rooms:
                    canvas.keep(strand, room)
            self._settle(reached)
            return
        self.hindered |= best.hinders
        ports = put(canvas, best.look, best.offset)
        self._awaited.subtract(terminal.strand for terminal in piece.terminals)
        canvas.add_wire(best.port.terminal.strand, best.way.path)
        self._open(ports, _WITHIN)
        self._settle(reached)

    def _leaves_easily(self, piece: Piece) -> bool:
        """One part that hangs on a nameless net would look lost at the end of a long wire."""
        branch = self._branches.get(piece, ())
        is_lost = len(branch) == 1 and piece.hangs and not all(one.net.named for one in piece.terminals)
        return bool(branch) and not is_lost

    def _is_askew(self, choice: Choice, is_bridge: bool) -> bool:
        if choice.look.cost > _LYING or not self._leaves_easily(choice.look.piece):
            return choice.look.cost > _LYING
        if any(self._goes_on(one) and is_pair(one) for one in choice.hinders):
            return True
        return choice.cost - choice.way.length > _ASKEW * (
            4 if is_bridge else 1 if choice.way.bends > 1 else 2
        )

    def _ends(self, strand: Strand) -> dict[int, int]:
        return self.canvas.ends(strand, self.canvas.links[strand])

    def _choices(self, looks: list[Look], strand: Strand, reached: list[Strand]) -> list[Choice]:
        canvas, piece = self.canvas, looks[0].piece
        is_across = is_rung(canvas, piece, reached)
        by_arrival: dict[int, list[tuple[Look, Port]]] = {}
        for look in looks:
            for port in look.ports:
                if port.terminal.strand is strand:
                    for step in (-port.out, *port.corners * is_across):
                        by_arrival.setdefault(step, []).append((look, port))
        goals = {one: self._ends(one) for one in reached if one is not strand}
        own = Counter(terminal.strand for terminal in piece.terminals)
        self._awaited.subtract(own)
        # The part may end the way out of each strand that needs nothing more.
        ended = {
            one
            for one in own
            if not self._awaited[one] and len(canvas.ports.get(one, ())) + own[one] >= len(one.terminals)
        }
        named = {
            port.terminal: port.terminal.strand not in reached and self._bears_name(port)
            for port in looks[0].ports
        }
        self._awaited.update(own)

        @cache
        def onward(port: Port) -> float:
            """What it takes to leave one of its other pins, if that stood here."""
            its = port.terminal.strand
            costs = (
                awkward + extra
                for awkward, room in rooms_at(port, named.get(port.terminal, True))
                if (extra := room_cost(canvas, its, room, 0)) is not None
            )
            exits = (
                (out, AT_THE_TIP * (out != port.out))
                for out in (port.out, *port.corners * is_across)
                if goals.get(its)
            )
            rest = min((nearest({port.spot: out}, goals[its])[0] + more for out, more in exits), default=0)
            return rest + min(costs, default=math.inf)

        found: list[Choice] = []
        # At a stage, the wire that goes on has room to branch off before the part.
        goes_on = self._goes_on(strand) and not canvas.ports[strand][0].terminal.piece.is_stage
        # Between pins on one side, a part that faced back at them would have its wires loop round it.
        out = canvas.ports[strand][0].out
        is_one_side = goals and is_level(out) and all(canvas.ports[one][0].out == out for one in goals)
        if is_one_side and piece.tips == 2:
            by_arrival.pop(-out, None)
        usual = habit(canvas.ports[strand][0], self._middle, piece, bool(goals), self._awaited[strand] < 2)
        ended |= {*reached} if is_across else {strand} if usual.ends_the_way else set()
        # No place can save a look from this.
        floors = {
            id(look): sum(
                next(rooms_at(one, named.get(one.terminal, True)))[0]
                for one in look.ports
                if one.terminal.strand is not strand
            )
            for look in looks
        }
        lowest = min(look.cost + floors[id(look)] for look in looks)
        bound = (_IN_A_CROWD if self._leaves_easily(piece) else _TO_PART.cost) + _UNWIRED * len(goals)
        span = max(
            (distance(a.spot, b.spot) for look in looks for a in look.ports for b in look.ports), default=0
        )
        targets = {
            one: Box.around(Point(*coordinates(spot)) for spot in ends) for one, ends in goals.items() if ends
        }
        onwards = {
            id(look): [
                (one.spot, targets[one.terminal.strand])
                for one in look.ports
                if one.terminal.strand in targets
            ]
            for look in looks
        }
        for way in spread(canvas, strand, [Way(0, *end) for end in self._ends(strand).items()], _TO_PART):
            if way.cost + lowest >= bound - 6 * len(goals):
                break
            at_pin = way.length < usual.lead and way.path[0] in canvas.open
            least = way.cost + sum(max(steps_to(way.spot, box) - span, 0) for box in targets.values())
            if least >= bound or not way.length or at_pin or way.spot in canvas.straight:
                continue
            for look, port in by_arrival.get(way.step, ()) if canvas.is_clear(way.spot, strand) else ():
                offset, cost = (
                    way.spot - port.spot,
                    way.cost + look.cost + AT_THE_TIP * (way.step != -port.out),
                )
                floor = floors[id(look)]
                for other, box in onwards[id(look)]:
                    floor += steps_to(other + offset, box)
                if cost + floor >= bound:
                    continue
                cost += usual.cost(way.spot, offset)
                if cost + floor >= bound or not canvas.fits(look.shape, offset):
                    continue
                hit = canvas.lanes_hit(look.shape, offset) - ended
                cost += IN_THE_WAY * (len(hit) + 3 * (strand in hit and goes_on))
                if cost + floor >= bound:
                    continue
                cost += sum(onward(other.moved(offset)) for other in look.ports if other is not port)
                cost += _CRAMPED * (cost < bound and canvas.is_cramped(look.halo, offset))
                if cost < bound and look.shape.spots.isdisjoint(spot - offset for spot in way.path[:-1]):
                    found.append(Choice(cost, look, offset, way, port, hit))
                    bound = min(bound, cost + 4 * bool(goals))
        return found

    def _true_cost(self, choice: Choice, reached: list[Strand]) -> float:
        """With its other wires found, not guessed."""
        cost = choice.cost
        for port in (one.moved(choice.offset) for one in choice.look.ports if one is not choice.port):
            strand, ends = port.terminal.strand, {port.spot: port.out}
            if (
                strand in reached
                and strand is not choice.port.terminal.strand
                and (goals := self._ends(strand))
            ):
                avoid = {*map(choice.offset.__add__, choice.look.shape.spots), *choice.way.path}
                way = route(self.canvas, strand, ends, goals, _WITHIN, avoid, port)
                cost += (way.cost if way else _UNWIRED) - nearest(ends, goals)[0]
        return cost
