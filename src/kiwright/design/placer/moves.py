"""The changes that the annealer tries. A proposal fills `moves`, and leaves the parts where they are."""

import math
from typing import Any

import numpy as np

from kiwright.design.placer.cost import EPSILON, helper, kernel
from kiwright.design.placer.tables import NEAR, SAME_TURN, SAME_X, SAME_Y, Tables

_MOST_SHOVED = 10


@helper
def uniform(state: Any) -> float:
    """From 0 to 1. Each search has a generator of its own, so that threads cannot disturb it."""
    state.random = state.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(state.random >> np.uint64(11)) / 9007199254740992.0


@helper
def pick(state: Any, first: Any, end: Any) -> int:
    chosen: int = first + int(uniform(state) * (end - first))
    return chosen


@helper
def _snap(state: Any, value: float) -> float:
    snapped: float = math.floor(value / state.grid + 0.5) * state.grid
    return snapped


@kernel
def put(t: Tables, index: int, x: float, y: float, stance: int) -> None:
    """Propose the pose nearest to this one that the part may take."""
    part, state = t.parts[index], t.state[0]
    if part.move < 0:
        part.move = state.moved
        state.moved += 1
    move, allowed = t.moves[part.move], t.stances[stance]
    move.part, move.stance, move.toll = index, stance, 0.0
    move.x, move.y = min(max(x, allowed.min_x), allowed.max_x), min(max(y, allowed.min_y), allowed.max_y)
    least = 1e18
    for number in range(part.first_slot, part.end_slot):
        slot = t.slots[number]
        distance = abs(slot.x - x) + abs(slot.y - y) + (0.0 if slot.stance == stance else 2.0)
        if distance < least:
            least, move.x, move.y, move.stance, move.toll = distance, slot.x, slot.y, slot.stance, slot.toll


@helper
def _neighbour(t: Tables, index: int, distance: float) -> int:
    """Some other part within this distance, or the part itself."""
    reach, count = t.reach, len(t.parts)
    other = pick(t.state[0], 0, count)
    for _ in range(count):
        other = other + 1 if other + 1 < count else 0
        across = max(reach[0, other] - reach[2, index], reach[0, index] - reach[2, other])
        down = max(reach[1, other] - reach[3, index], reach[1, index] - reach[3, other])
        if other != index and max(across, down) < distance:
            return other
    return index


@helper
def _partner(t: Tables, part: Any) -> int:
    """A pin that the part wants to be near, or else one of its own."""
    state = t.state[0]
    if part.end_tie > part.first_tie and uniform(state) < 0.6:
        relation = t.relations[t.members[pick(state, part.first_tie, part.end_tie)]]
        if relation.kind == NEAR:
            return int(t.members[pick(state, relation.first, relation.end)])
    pin = t.pins[pick(state, part.first_pin, part.end_pin)]
    if pin.net < 0:
        return int(part.first_pin)
    return int(t.members[pick(state, t.nets[pin.net].first, t.nets[pin.net].end)])


@helper
def _beside(t: Tables, stance: int, other: Any, x: float, y: float) -> tuple[float, float]:
    """Against one side of another part, and level with a point."""
    state, mine, theirs = t.state[0], t.stances[stance], t.stances[other.stance]
    room = uniform(state) * 2 * (mine.halo_right - mine.right) + state.grid / 2
    side = pick(state, 0, 4)
    if side == 0:
        return _snap(state, other.x + theirs.left - mine.right - room), y
    if side == 1:
        return _snap(state, other.x + theirs.right - mine.left + room), y
    if side == 2:
        return x, _snap(state, other.y + theirs.top - mine.bottom - room)
    return x, _snap(state, other.y + theirs.bottom - mine.top + room)


@helper
def _carry_guests(t: Tables, index: int) -> None:
    """The parts that belong to one move and turn with it."""
    part, move, state = t.parts[index], t.moves[t.parts[index].move], t.state[0]
    turns, stance = 0, part.stance
    while stance != move.stance and turns < 4:
        turns, stance = turns + 1, t.stances[stance].turned
    for other in range(len(t.parts)):
        guest = t.parts[other]
        if guest.host == index and guest.movable and guest.move < 0:
            dx, dy, stance = guest.x - part.x, guest.y - part.y, guest.stance
            for _ in range(turns % 4):
                dx, dy, stance = dy, -dx, t.stances[stance].turned
            put(t, other, _snap(state, move.x + dx), _snap(state, move.y + dy), stance)


@helper
def _shove(t: Tables, index: int, onward: bool) -> None:
    """The parts in the way go onward, or to the place that is left free."""
    part, move, state = t.parts[index], t.moves[t.parts[index].move], t.state[0]
    mine = t.stances[move.stance]
    dx, dy = move.x - part.x, move.y - part.y
    if not onward:
        wide, high = mine.right - mine.left, mine.bottom - mine.top
        if abs(dx) >= wide or abs(dy) >= high:
            dx, dy = -dx, -dy
        elif abs(dx) > abs(dy):
            dx, dy = -math.copysign(wide + state.grid / 2, dx), 0.0
        else:
            dx, dy = 0.0, -math.copysign(high + state.grid / 2, dy)
    for number in range(len(t.parts)):
        other = t.parts[number]
        theirs = t.stances[other.stance]
        across = min(move.x + mine.right - other.x - theirs.left, other.x + theirs.right - move.x - mine.left)
        down = min(move.y + mine.bottom - other.y - theirs.top, other.y + theirs.bottom - move.y - mine.top)
        in_way = min(across, down) > 0 and theirs.side == mine.side
        if in_way and other.movable and other.move < 0 and state.moved <= _MOST_SHOVED:
            put(t, number, _snap(state, other.x + dx), _snap(state, other.y + dy), other.stance)


@helper
def _keep_ties(t: Tables) -> None:
    """Aligned parts follow those that move, and those follow parts that cannot."""
    row = 0
    while row < t.state[0].moved:
        index = t.moves[row].part
        for place in range(t.parts[index].first_tie, t.parts[index].end_tie):
            tie = t.relations[t.members[place]]
            leader, follower = index, tie.a + tie.b - index
            if tie.kind > SAME_TURN or 0 <= t.parts[follower].move < row:
                continue
            if not t.parts[follower].movable:
                leader, follower = follower, leader
            lead, part = t.parts[leader], t.parts[follower]
            to_x, to_y, to_stance = _proposed(t, lead)
            x, y, stance = _proposed(t, part)
            offset = tie.limit if leader == tie.a else -tie.limit
            new_x = to_x + offset if tie.kind == SAME_X else x
            new_y = to_y + offset if tie.kind == SAME_Y else y
            turned = to_stance - lead.first_stance + part.first_stance if tie.kind == SAME_TURN else stance
            if abs(new_x - x) + abs(new_y - y) > EPSILON or turned != stance:
                put(t, follower, new_x, new_y, turned)
        row += 1


@helper
def _proposed(t: Tables, part: Any) -> tuple[float, float, int]:
    if part.move < 0:
        return part.x, part.y, part.stance
    return t.moves[part.move].x, t.moves[part.move].y, t.moves[part.move].stance


@kernel
def propose(t: Tables, index: int, stride: float) -> None:
    state, part = t.state[0], t.parts[index]
    x, y, stance = part.x, part.y, part.stance
    any_stance = pick(state, part.first_stance, part.end_stance)
    # Short steps are as likely as long ones, scale for scale.
    step = state.grid * (max(stride / state.grid, 2.0) ** uniform(state))
    dx, dy = step * (2 * uniform(state) - 1), step * (2 * uniform(state) - 1)
    choice, company, swapped = uniform(state), uniform(state), index
    if choice < 0.2:
        x, y = _snap(state, x + dx), _snap(state, y + dy)
    elif choice < 0.3:
        x = _snap(state, x + math.copysign(step, dx))
    elif choice < 0.4:
        y = _snap(state, y + math.copysign(step, dy))
    elif choice < 0.47:
        stance = any_stance
    elif choice < 0.55:
        x, y, stance = _snap(state, x + dx), _snap(state, y + dy), any_stance
    elif choice < 0.7:
        pin, stance = t.pins[_partner(t, part)], any_stance
        x, y = _snap(state, pin.x + dx), _snap(state, pin.y + dy)
        if pin.part != index and t.stances[t.parts[pin.part].stance].side == t.stances[stance].side:
            x, y = _beside(t, stance, t.parts[pin.part], x, y)
    elif choice < 0.77:
        other, stance = t.parts[_neighbour(t, index, stride)], any_stance
        x, y = _beside(t, stance, other, _snap(state, other.x), _snap(state, other.y))
    elif choice < 0.83:
        other = t.parts[_neighbour(t, index, 0.5)]
        x, y = (
            (_snap(state, other.x), y) if abs(other.x - x) < abs(other.y - y) else (x, _snap(state, other.y))
        )
    elif choice < 0.95:
        swapped = _neighbour(t, index, 0.5 if choice < 0.9 else 4 * stride)
        x, y = _snap(state, t.parts[swapped].x), _snap(state, t.parts[swapped].y)
    else:
        x = _snap(state, state.left + uniform(state) * (state.right - state.left))
        y, stance = _snap(state, state.top + uniform(state) * (state.bottom - state.top)), any_stance
    other = t.parts[swapped]
    if swapped != index and other.movable:
        theirs = other.stance
        if t.stances[theirs].upright != t.stances[stance].upright:
            # Each lies as the other did, so that it fits the gap.
            stance, theirs = t.stances[stance].turned, t.stances[theirs].turned
        if dx > 0:
            stance = t.stances[t.stances[stance].turned].turned
        if dy > 0:
            theirs = t.stances[t.stances[theirs].turned].turned
        put(t, swapped, _snap(state, part.x), _snap(state, part.y), theirs)
    put(t, index, x, y, stance)
    if company < (0.15 if part.kind >= 0 else 0.45):
        for row in range(state.moved):
            _carry_guests(t, t.moves[row].part)
    elif company > 0.85 and swapped == index:
        _shove(t, index, choice < 0.4 and company > 0.9)
    _keep_ties(t)
