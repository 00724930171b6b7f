"""What a placement costs, in millimetres of airwire. Compiled, and free of allocation."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numba import njit

from kiwright.design.placer.tables import (
    ANY_PLANE,
    APART,
    FRONT_COPPER,
    FRONT_SHUNNED,
    IS_TOUCHED,
    NEAR,
    SAME_TURN,
    SAME_X,
    SAME_Y,
    SMALL_NET,
    WIRE_SIDE,
    X0,
    X1,
    Y0,
    Y1,
    Tables,
)

_F = TypeVar("_F", bound=Callable[..., Any])

CROSSING = 1.5
_VIA = 1.5
# For a square millimetre of one halo in another: on one side; through the board, or between the guests of
# one host; and between a guest and its host.
_CROWDING, _BEHIND, _CLINGING = 3.0, 1.0, 0.3
# For a square millimetre of a part on what it shuns, and for one of its pads.
_SHUNNING, _PAD_SHUNNING = 1.5, 6.0
# For each millimetre from the middle of the board, which decides when nothing else does.
_CENTRING = 0.05
# Won by small neighbours that lie parallel, and again when they are in line, for each `_SMALL` of length.
_PARALLEL, _IN_LINE, _SMALL = 0.35, 0.9, 4.0
_MOST_WON = 4 * (_PARALLEL + _IN_LINE)
# How far beyond their halos parts are still neighbours.
_NEIGHBOURLY = 0.5
# Any conflict costs this much, so that slivers do not survive.
_CONFLICT = 0.05
EPSILON = 1e-6
_ZERO = np.float32(0)
# Counting references to sixteen arrays on each call would cost more than the work.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_compile: Any = partial(njit, **_OPTIONS)


def kernel(function: _F) -> _F:
    compiled: _F = _compile(cache=True, nogil=True)(function)
    return compiled


def helper(function: _F) -> _F:
    """For what only kernels call, and is cached as a part of them."""
    compiled: _F = _compile(no_cpython_wrapper=True, forceinline=True)(function)
    return compiled


@helper
def settle(t: Tables, index: int) -> None:
    """Bring a part's pins and reach up to date with its pose."""
    part = t.parts[index]
    stance = t.stances[part.stance]
    for number in range(part.first_pin, part.end_pin):
        pin, offset = t.pins[number], t.offsets[stance.first_offset + number - part.first_pin]
        pin.x, pin.y, pin.sides = part.x + offset.x, part.y + offset.y, offset.sides
    t.reach[0, index] = part.x + stance.halo_left - _NEIGHBOURLY
    t.reach[1, index] = part.y + stance.halo_top - _NEIGHBOURLY
    t.reach[2, index] = part.x + stance.halo_right + _NEIGHBOURLY
    t.reach[3, index] = part.y + stance.halo_bottom + _NEIGHBOURLY


@helper
def _length(one: Any, other: Any) -> float:
    """Of a track with 45-degree bends, which rewards pads that face each other squarely."""
    across, down = abs(one.x - other.x), abs(one.y - other.y)
    length: float = max(across, down) + 0.4142 * min(across, down)
    return length if one.sides & other.sides else length + _VIA


@helper
def span(pins: Any, members: Any, net: Any) -> float:
    """Link a net's pins into the shortest tree, and give its length."""
    last = members[net.first]
    if net.end - net.first == 2:
        other = pins[members[net.first + 1]]
        pins[last].link = other.link = last
        return _length(other, pins[last])
    for place in range(net.first + 1, net.end):
        pins[members[place]].gap = 1e9
    pins[last].link = last
    total = 0.0
    for _ in range(net.first + 1, net.end):
        nearest, least = last, 2e9
        for place in range(net.first + 1, net.end):
            pin = pins[members[place]]
            if pin.gap >= 0:
                length = _length(pin, pins[last])
                if length < pin.gap:
                    pin.gap, pin.link = length, last
                if pin.gap < least:
                    nearest, least = members[place], pin.gap
        pins[nearest].gap = -1.0
        last = nearest
        total += least
    return total


@helper
def _wiring(t: Tables) -> float:
    state, total = t.state[0], 0.0
    state.touched = 0
    for row in range(state.moved):
        part = t.parts[t.moves[row].part]
        for number in range(part.first_pin, part.end_pin):
            pin = t.pins[number]
            if pin.net < 0:
                continue
            net = t.nets[pin.net]
            if net.end - net.first > SMALL_NET:
                total += net.weight * _length(pin, t.pins[pin.link])
                child = pin.child
                while child >= 0:
                    if t.parts[t.pins[child].part].move < 0:
                        total += net.weight * _length(pin, t.pins[child])
                    child = t.pins[child].sibling
            elif net.seen != state.stamp:
                net.seen = state.stamp
                total += net.weight * span(t.pins, t.members, net)
                if net.end_wire > net.first_wire:
                    t.touched[state.touched] = pin.net
                    state.touched += 1
    return total


@kernel
def draw_wires(t: Tables) -> None:
    """Bring the airwires of the touched nets up to date with their pins."""
    for row in range(t.state[0].touched):
        net = t.nets[t.touched[row]]
        span(t.pins, t.members, net)
        for number in range(net.end_wire - net.first_wire):
            wire, pin = net.first_wire + number, t.pins[t.members[net.first + 1 + number]]
            link, wires = t.pins[pin.link], t.wires
            wires[X0, wire], wires[Y0, wire], wires[X1, wire], wires[Y1, wire] = pin.x, pin.y, link.x, link.y
            wires[WIRE_SIDE, wire] = (0, 1, -1, 0)[pin.sides | link.sides]


@helper
def _mark_touched(t: Tables, mark: float) -> None:
    for row in range(t.state[0].touched):
        net = t.nets[t.touched[row]]
        for wire in range(net.first_wire, net.end_wire):
            t.wires[IS_TOUCHED, wire] = mark


@kernel
def crossings(t: Tables) -> float:
    """Of the touched nets' airwires. Two of those that cross are found twice, so each time counts half."""
    wires, halves = t.wires, 0
    _mark_touched(t, 1.0)
    for row in range(t.state[0].touched):
        net = t.nets[t.touched[row]]
        for a in range(net.first_wire, net.end_wire):
            x, y, side = wires[X0, a], wires[Y0, a], wires[WIRE_SIDE, a]
            dx, dy = wires[X1, a] - x, wires[Y1, a] - y
            for b in range(wires.shape[1]):
                ux, uy, vx, vy = wires[X0, b] - x, wires[Y0, b] - y, wires[X1, b] - x, wires[Y1, b] - y
                turn, one, two = ux * vy - uy * vx, dx * uy - dy * ux, dx * vy - dy * vx
                cross = (one * two < _ZERO) & (turn * (turn + one - two) < _ZERO)
                cross &= side * wires[WIRE_SIDE, b] >= _ZERO
                halves += cross + (cross & (wires[IS_TOUCHED, b] == _ZERO))
    _mark_touched(t, 0.0)
    return halves / 2


@helper
def _taken(blocked: Any, state: Any, plane: int, left: float, top: float, right: float, bottom: float) -> Any:
    """The area of a rectangle that is blocked, or off the map."""
    x0 = math.floor((left - state.left) / state.cell + EPSILON)
    y0 = math.floor((top - state.top) / state.cell + EPSILON)
    x1 = math.ceil((right - state.left) / state.cell - EPSILON)
    y1 = math.ceil((bottom - state.top) / state.cell - EPSILON)
    cells = (x1 - x0) * (y1 - y0)
    x0, y0, x1, y1 = max(x0, 0), max(y0, 0), min(x1, blocked.shape[2] - 1), min(y1, blocked.shape[1] - 1)
    if x1 > x0 and y1 > y0:
        cells += blocked[plane, y1, x1] - blocked[plane, y0, x1] - blocked[plane, y1, x0]
        cells += blocked[plane, y0, x0] - (x1 - x0) * (y1 - y0)
    return cells * state.cell * state.cell


@helper
def _standing(t: Tables, part: Any) -> tuple[float, float]:
    """The discomfort and the conflict of a part with what never moves."""
    state, stance, x, y = t.state[0], t.stances[part.stance], part.x, part.y
    if part.end_slot > part.first_slot or not part.movable:
        return part.toll, 0.0
    across, down = x - (state.left + state.right) / 2, y - (state.top + state.bottom) / 2
    soft = stance.toll + _CENTRING * math.sqrt(across * across + down * down)
    left, top = x + stance.halo_left, y + stance.halo_top
    if not _taken(t.blocked, state, ANY_PLANE, left, top, x + stance.halo_right, y + stance.halo_bottom):
        return soft, 0.0
    area, marks = 0.0, FRONT_SHUNNED + stance.side
    shunned = _SHUNNING * _taken(
        t.blocked, state, marks, x + stance.left, y + stance.top, x + stance.right, y + stance.bottom
    )
    for number in range(stance.first_rect, stance.end_rect):
        r = t.rects[number]
        left, top, right, bottom = x + r.left, y + r.top, x + r.right, y + r.bottom
        for plane in range(FRONT_SHUNNED):
            if r.layers >> plane & 1:
                area += _taken(t.blocked, state, plane, left, top, right, bottom)
        if shunned and r.layers >> FRONT_COPPER + stance.side & 1:
            shunned += _PAD_SHUNNING * _taken(t.blocked, state, marks, left, top, right, bottom)
    return soft + state.comfort * shunned, 2 * (area + _CONFLICT) if area > 0 else 0.0


@helper
def _stature(stance: Any) -> float:
    """Long parts must go further to come into line, and look worse out of it."""
    stature: float = max(stance.right - stance.left, stance.bottom - stance.top, _SMALL) / _SMALL
    return min(stature, 3.0)


@helper
def _meeting(t: Tables, first: int, second: int) -> tuple[float, float]:
    """The discomfort and the conflict of two neighbours."""
    a, b = t.parts[first], t.parts[second]
    one, two = t.stances[a.stance], t.stances[b.stance]
    dx, dy = b.x - a.x, b.y - a.y
    soft = hard = 0.0
    across = min(one.halo_right, dx + two.halo_right) - max(one.halo_left, dx + two.halo_left)
    down = min(one.halo_bottom, dy + two.halo_bottom) - max(one.halo_top, dy + two.halo_top)
    if one.side == two.side and a.kind >= 0 and b.kind >= 0 and one.upright == two.upright:
        won = _PARALLEL
        if abs(dx) < EPSILON or abs(dy) < EPSILON:
            won += _IN_LINE if a.kind == b.kind else _IN_LINE / 2
        soft -= won * min(_stature(one), _stature(two))
    if across > 0 and down > 0:
        if one.sides & two.sides:
            is_guest = (a.host == second and a.clings) or (b.host == first and b.clings)
            is_fellow = a.clings and b.clings and a.host == b.host
            apart = _CROWDING if one.side == two.side and not is_fellow else _BEHIND
            soft += across * down * (_CLINGING if is_guest else apart)
        for mine in range(one.first_rect, one.end_rect):
            r = t.rects[mine]
            for theirs in range(two.first_rect, two.end_rect):
                s = t.rects[theirs]
                if r.layers & s.layers:
                    push_x = min(r.right - dx - s.left, dx + s.right - r.left)
                    push_y = min(r.bottom - dy - s.top, dy + s.bottom - r.top)
                    if push_x > EPSILON and push_y > EPSILON:
                        wide = min(push_x, r.right - r.left, s.right - s.left)
                        high = min(push_y, r.bottom - r.top, s.bottom - s.top)
                        hard += _CONFLICT + 0.5 * (min(push_x, push_y) + wide * high)
    return soft * t.state[0].comfort, hard * (a.weight + b.weight)


@helper
def _miss(t: Tables, relation: Any) -> Any:
    """By how far a relation fails."""
    a, b = t.parts[relation.a], t.parts[relation.b]
    if relation.kind == SAME_X:
        return abs(b.x - a.x - relation.limit)
    if relation.kind == SAME_Y:
        return abs(b.y - a.y - relation.limit)
    if relation.kind == SAME_TURN:
        return 0.0 if a.stance - a.first_stance == b.stance - b.first_stance else 1.0
    if relation.kind == APART:
        one, two = t.stances[a.stance], t.stances[b.stance]
        across = max(a.x + one.left - b.x - two.right, b.x + two.left - a.x - one.right)
        down = max(a.y + one.top - b.y - two.bottom, b.y + two.top - a.y - one.bottom)
        return relation.limit - (math.hypot(across, down) if min(across, down) > 0 else max(across, down))
    least, most = 1e18, 0.0
    for mine in range(relation.first, relation.middle):
        p = t.pins[t.members[mine]]
        for theirs in range(relation.middle, relation.end):
            q = t.pins[t.members[theirs]]
            squared = (p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y)
            least, most = min(least, squared), max(most, squared)
    return math.sqrt(least if relation.kind == NEAR else most) - relation.limit


@kernel
def cost(t: Tables, limit: float) -> tuple[float, float]:
    """The discomfort and the conflict that the parts of the move have a share in, crossings aside.

    It gives up once their sum is sure to pass the limit, so the cheapest terms come first.
    """
    state, reach = t.state[0], t.reach
    state.stamp += 1
    soft, hard = _wiring(t), 0.0
    for row in range(state.moved):
        part = t.parts[t.moves[row].part]
        for place in range(part.first_tie, part.end_tie):
            relation = t.relations[t.members[place]]
            if relation.seen != state.stamp:
                relation.seen, relation.miss = state.stamp, _miss(t, relation)
                if relation.miss > EPSILON and relation.hard:
                    weight = t.parts[relation.a].weight + t.parts[relation.b].weight
                    hard += (relation.miss + _CONFLICT) * weight
                elif relation.miss > EPSILON:
                    soft += relation.miss * relation.weight
    for row in range(state.moved):
        index = t.moves[row].part
        left, top, right, bottom = reach[0, index], reach[1, index], reach[2, index], reach[3, index]
        most_won = _MOST_WON * (state.moved - row) * _stature(t.stances[t.parts[index].stance])
        if soft + state.pressure * hard > limit + most_won:
            return math.inf, 0.0
        for other in range(len(t.parts)):
            beside = (reach[0, other] < right) & (reach[2, other] > left)
            t.beside[other] = beside & (reach[1, other] < bottom) & (reach[3, other] > top)
        for other in range(len(t.parts)):
            if t.beside[other] and t.parts[other].move < row:
                discomfort, conflict = _meeting(t, index, other)
                soft, hard = soft + discomfort, hard + conflict
                if soft + state.pressure * hard > limit + most_won:
                    return math.inf, 0.0
    for row in range(state.moved):
        if soft + state.pressure * hard > limit:
            return math.inf, 0.0
        part = t.parts[t.moves[row].part]
        discomfort, conflict = _standing(t, part)
        soft, hard = soft + discomfort, hard + conflict * part.weight
    return soft, hard
