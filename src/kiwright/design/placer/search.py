"""The annealing schedule. It is budgeted in moves, so a result never depends on the machine."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from kiwright.design.placer.anneal import anneal, review
from kiwright.design.placer.tables import NO_MAP, Table, Tables, assemble

# Rounds of cooling, of driving out the conflicts that remain, and of polishing.
_COOLING, _REPAIR, _POLISH = 60, 150, 12
_ROUNDS = _COOLING + _POLISH
_FREEZING = 0.6
# What conflicts cost when cooling starts and when it ends, and once none is allowed.
_FIRST_PRESSURE, _LAST_PRESSURE, _FULL_PRESSURE = 0.25, 10.0, 1e5


class Candidate(NamedTuple):
    # 0 when every part has room and every bond holds.
    strain: float
    cost: float
    tables: Tables


def search(tables: Tables, seeds: range, moves: int, progress: Callable[[float], None]) -> list[Candidate]:
    """One candidate for each seed, the best first. `progress` gets the share that is done, and may raise."""
    copies = [tables.copy() for _ in seeds]
    runs = [_run(copy, seed, moves) for copy, seed in zip(copies, seeds, strict=True)]
    with ThreadPoolExecutor(min(len(runs), os.cpu_count() or 1)) as pool:
        reported = 0
        while done := [one for one in pool.map(lambda run: next(run, None), runs) if one is not None]:
            # Progress must grow with each report, even while conflicts are being repaired.
            reported += 1
            progress(reported / (reported + _ROUNDS - min(done)))
    costs = [review(copy) for copy in copies]
    found = [
        Candidate(float(c.parts["strain"].sum()), cost, c) for c, cost in zip(copies, costs, strict=True)
    ]
    return sorted(found, key=lambda one: one[:2])


def _run(t: Tables, seed: int, moves: int) -> Iterator[int]:
    """Yields how many rounds are done."""
    state, parts, random = t.state[0], t.parts, np.random.default_rng(seed)
    movers = np.flatnonzero(parts["movable"])
    state["random"] = random.integers(2**63)
    for axis, low, high in (("x", "left", "right"), ("y", "top", "bottom")):
        parts[axis][movers] = random.uniform(state[low], state[high], len(movers))
    size = math.hypot(state["right"] - state["left"], state["bottom"] - state["top"])
    hottest, batch = max(0.4 * size, 2.0), moves // _ROUNDS
    bulk = np.maximum((parts["end_pin"] - parts["first_pin"]) / 3, 1)
    review(t)
    for done in range(_COOLING):
        share = done / (_COOLING - 1)
        temperature = hottest * (_FREEZING / hottest) ** share
        state["pressure"] = _FIRST_PRESSURE * (_LAST_PRESSURE / _FIRST_PRESSURE) ** share
        state["comfort"] = min(1.0, 2 * share**2)
        # Parts with many pins would freeze long before the rest, so at first they get more heat and turns.
        parts["heat"] = bulk ** (0.5 * (1 - share))
        turns = np.repeat(movers, np.round(bulk[movers] ** (0.3 * (1 - share))).astype(int))
        anneal(t, turns, batch, temperature, min(size, 2 + 4 * temperature))
        strained = _reweigh(t, 1.15 if share > 0.5 else 1)
        yield done
    for done in range(_REPAIR):
        if not len(strained):
            break
        anneal(t, strained, batch // 8, _FREEZING, size / 2)
        anneal(t, movers, batch // 8, _FREEZING, 3.0)
        strained = _reweigh(t, 1.3)
        if done % 8 == 7:
            yield _COOLING
    if len(strained):
        return
    state["pressure"], parts["weight"] = _FULL_PRESSURE, 1
    for done in range(_POLISH):
        anneal(t, movers, batch, _FREEZING * 0.7**done, 4.0)
        review(t)
        yield _COOLING + done


def _reweigh(t: Tables, growth: float) -> Table:
    """A conflict that lasts grows dearer, until it is some other part that must give way."""
    review(t)
    parts = t.parts
    is_strained = (parts["strain"] > 0) & (parts["movable"] > 0)
    grown = np.minimum(parts["weight"] * growth, 1e4)
    parts["weight"] = np.where(is_strained, grown, np.maximum(parts["weight"] * 0.95, 1))
    return np.flatnonzero(is_strained)


def misses(tables: Tables) -> Table:
    """By how far each relation fails as things stand."""
    review(tables)
    return tables.relations["miss"]


def compile_kernels() -> None:
    tables = assemble({"parts": [], "state": [{}]}, [], 0, NO_MAP)
    review(tables)
    anneal(tables, np.flatnonzero([]), 0, 1.0, 1.0)
