"""One round of annealing at one temperature."""

import math

from kiwright.design.placer.cost import CROSSING, cost, crossings, draw_wires, helper, kernel, settle, span
from kiwright.design.placer.moves import pick, propose, put, uniform
from kiwright.design.placer.tables import Table, Tables

# Tries in a row for one part, which share the cost of its present pose.
_TRIES = 8
_MOST_UNCROSSED = 4
# Crossings are left out while one on each net would cost less than this share of the temperature.
_NOTICEABLE = 0.4


@helper
def _exchange(t: Tables) -> None:
    """Make the proposed move. A second call takes it back."""
    for row in range(t.state[0].moved):
        move = t.moves[row]
        part = t.parts[move.part]
        part.x, move.x, part.y, move.y = move.x, part.x, move.y, part.y
        part.stance, move.stance, part.toll, move.toll = move.stance, part.stance, move.toll, part.toll
        settle(t, move.part)


@helper
def _forget(t: Tables) -> None:
    for row in range(t.state[0].moved):
        t.parts[t.moves[row].part].move = -1
    t.state[0].moved = 0


@kernel
def review(t: Tables) -> float:
    """Bring all that derives from the poses up to date, note each part's strain, and give the discomfort."""
    state = t.state[0]
    for index in range(len(t.parts)):
        part = t.parts[index]
        if part.movable:
            put(t, index, part.x, part.y, part.stance)
            move = t.moves[0]
            part.x, part.y, part.stance, part.toll = move.x, move.y, move.stance, move.toll
            _forget(t)
        settle(t, index)
    for number in range(len(t.pins)):
        t.pins[number].child = -1
    for number in range(len(t.nets)):
        net = t.nets[number]
        span(t.pins, t.members, net)
        for place in range(net.first + 1, net.end):
            pin = t.pins[t.members[place]]
            pin.sibling, t.pins[pin.link].child = t.pins[pin.link].child, t.members[place]
        t.touched[number] = number
    state.touched = len(t.nets)
    draw_wires(t)
    for index in range(len(t.parts)):
        # A part that stays has no shapes here, so only a bond can strain it.
        if t.parts[index].movable or t.parts[index].end_tie > t.parts[index].first_tie:
            t.moves[0].part, t.parts[index].move, state.moved = index, 0, 1
            t.parts[index].strain = cost(t, math.inf)[1]
            _forget(t)
    for index in range(len(t.parts)):
        if t.parts[index].movable:
            t.moves[state.moved].part, t.parts[index].move = index, state.moved
            state.moved += 1
    total = cost(t, math.inf)[0] + CROSSING * crossings(t)
    _forget(t)
    return total


@kernel
def anneal(t: Tables, movers: Table, moves: int, temperature: float, stride: float) -> None:
    state = t.state[0]
    for _ in range(moves // _TRIES):
        index = movers[pick(state, 0, len(movers))]
        # The cost of this part alone where it stands, once known.
        alone = math.inf
        for _ in range(_TRIES):
            propose(t, index, stride)
            move, part = t.moves[0], t.parts[index]
            if state.moved == 1 and move.x == part.x and move.y == part.y and move.stance == part.stance:
                _forget(t)
                continue
            before = alone
            if state.moved > 1 or alone == math.inf:
                soft, hard = cost(t, math.inf)
                before = soft + state.pressure * hard
            if state.moved == 1:
                alone = before
            _exchange(t)
            heat = temperature * part.heat
            limit = before - heat * math.log(uniform(state) + 1e-300)
            soft, hard = cost(t, limit + CROSSING * _MOST_UNCROSSED)
            after = soft + state.pressure * hard
            # Crossings are dear to count, so only moves that they could decide get that far.
            counts = CROSSING * state.touched > _NOTICEABLE * heat
            is_close = counts and after < limit + CROSSING * min(state.touched, _MOST_UNCROSSED)
            if is_close:
                limit += CROSSING * crossings(t)
                draw_wires(t)
                limit -= CROSSING * crossings(t)
            if after <= limit:
                alone = after if state.moved == 1 else math.inf
                if not is_close:
                    draw_wires(t)
            else:
                _exchange(t)
                if is_close:
                    draw_wires(t)
            _forget(t)
