"""Negotiated congestion: nets may overlap at a price, which rises until they no longer do."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise

import numpy as np

from kiwright.base.units import nm
from kiwright.design.router import raster, search
from kiwright.design.router.compiled import CLASS, LAYERS, NET, OTHER, STEP
from kiwright.design.router.grid import NECK_FEE, Grid, Routed
from kiwright.design.router.linking import Linker, Tariff
from kiwright.design.router.pitches import choose_grids
from kiwright.design.router.problem import Problem
from kiwright.design.router.terminals import Demand
from kiwright.design.router.tree import HUB, Edge, Tree, Vertex, chain_length, distance

# Told what is being done. It raises to cancel.
Progress = Callable[[str], None]
# What an overlap costs at first and at most, in sixteenths of its length, and its growth in each round.
_FIRST_PRESENT, _MAX_PRESENT, _PRESENT_GROWTH = 12.0, 150.0, 1.3
_HISTORY_STEP, _MAX_HISTORY = 8, 3000
# Added to a step along, aslant and across a layer's preferred axis.
_WRONG_WAY = [0, 2, 5, 2]
# The weight of the search's estimate, in sixteenths: more is faster and less exact.
_GREED, _FINAL_GREED = 22, 18
_VIA_LENGTH = nm(3.5)
# A grid is given up after this many rounds without gain, once they have also cost this share of the budget.
_PATIENCE, _PATIENCE_SHARE, _MAX_PATIENCE = 8, 0.02, 60
# A round gains when it leaves less than this share of the conflicts.
_GAIN = 0.85
_SEED = 0
# Once the budget is spent, the result is made legal and shortened up to this share of it.
_OVERDRAFT, _LEAST_SEARCH = 1.3, 20_000
# The smallest copper that a net in trouble may use.
_USUAL, _NARROW, _FINEST = range(3)
# A grid with fewer nodes than this is refined before any track is narrowed.
_CHEAP_TO_REFINE = 700_000
# A net with more terminals than this has only its detours routed again.
_LARGE_NET = 12
_CROWD = 8
# A supply's fee for each step at a signal's width, and the length of it that is not worth another search.
_POWER_NECK_FEE, _SHORT_NECK = 24, nm(1.5)


class Router:
    def __init__(self, problem: Problem, progress: Progress) -> None:
        self.problem, self.budget, self._progress = problem, problem.request.budget, progress
        self.routed = Routed(problem)
        self.demands: list[Demand] = []
        self.expanded = 0
        # What a via is worth in track.
        self.via_length = max(_VIA_LENGTH, 8 * problem.lane)
        self._pitches, self._origin = choose_grids(problem)
        self._random = random.Random(_SEED)
        self._present, self._necking = _FIRST_PRESENT, _USUAL
        self.grid = Grid(problem, self._pitches.pop(0), self._origin)

    @property
    def is_spent(self) -> bool:
        return self.expanded >= self.budget

    def route(self, demands: list[Demand]) -> None:
        """Join what is open in these nets. Afterwards no copper clashes, though some may stay open."""
        self.demands += [demand for demand in demands if demand not in self.demands]
        self._present, self._necking = _FIRST_PRESENT, _USUAL
        pitch = left = 0
        while True:
            for demand in sorted(demands, key=self._order):
                self._progress(f"Routing {demand.name}")
                self._connect(demand, [])
            demands = [demand for demand in self.demands if demand.apart]
            # What has no way at all needs its place before the rest settles.
            troubled = [] if demands and self._necking == _USUAL and not self.is_spent else self.negotiate()
            # Where a finer grid has not helped a crowd, room is what is lacking.
            is_hopeless = (
                self._necking == _FINEST and self.grid.pitch < pitch and _CROWD < left <= len(troubled)
            )
            pitch, left = self.grid.pitch, len(troubled)
            if not (troubled or demands) or self.is_spent or is_hopeless or not self._ease():
                break
            for demand in (*troubled, *demands):
                self._let_neck(demand)
                demand.apart = {}
        self._make_legal()

    def _ease(self) -> bool:
        """Give more room, by a finer grid or by smaller copper. False when there is none left to give."""
        is_coarse = self.problem.lane < 3 * self.grid.pitch
        is_cheap = self.grid.area * self.grid.layers < _CHEAP_TO_REFINE
        if self._pitches and is_coarse and (is_cheap or self._necking != _USUAL):
            self.redraw(self._pitches.pop(0))
        elif self._necking != _FINEST:
            self._necking += 1
        elif self._pitches:
            self.redraw(self._pitches.pop(0))
        else:
            return False
        return True

    def _let_neck(self, demand: Demand) -> None:
        demand.is_necking |= self._necking != _USUAL
        if self._necking == _FINEST:
            self.problem.kinds.allow_finest(demand.name)

    def sketch(self, demands: list[Demand]) -> int:
        """Route roughly, and return the number of pairs of nets that still overlap."""
        self.demands = demands
        for demand in sorted(demands, key=self._order):
            self._connect(demand, [])
        self.negotiate(is_hasty=True)
        return len(self._clashing())

    def negotiate(self, is_hasty: bool = False) -> list[Demand]:
        """Until nothing clashes, or many rounds bring no gain. Returns the nets that still clash."""
        by_net = {demand.net: demand for demand in self.demands}
        fewest, best, stale, gained_at = 1 << 30, dict[Demand, Tree](), 0, 0
        to_beat = fewest
        while True:
            pairs = self._clashing()
            if not pairs:
                return []
            if len(pairs) < fewest:
                if len(pairs) < _GAIN * to_beat:
                    to_beat, stale, gained_at = len(pairs), 0, self.expanded
                fewest = len(pairs)
                best = {demand: demand.tree.copy() for demand in self.demands}
            stale += 1
            share = _PATIENCE_SHARE * (1 if self._pitches else 10)
            is_costly = stale > _PATIENCE and self.expanded - gained_at > share * self.budget
            if is_costly or stale > (3 if is_hasty else _MAX_PATIENCE) or self.is_spent:
                break
            self._present = min(self._present * _PRESENT_GROWTH, _MAX_PRESENT)
            nets = sorted({net for pair in pairs for net in pair})
            self._random.shuffle(nets)
            nets.sort(key=lambda net: by_net[net].name not in self.problem.poured)
            for net in nets:
                self._progress(
                    f"{len(pairs)} conflicts left, {self.expanded / self.budget:.0%} of the effort spent"
                )
                if not self.is_spent and (edges := self._blame(by_net[net])):
                    self._let_neck(by_net[net])
                    self._connect(by_net[net], edges)
        for demand, tree in best.items():
            if tree.links != demand.tree.links:
                with self.lifted(demand):
                    demand.tree = tree
        return [by_net[net] for net in sorted({net for pair in self._clashing() for net in pair})]

    def shorten(self, demands: list[Demand]) -> None:
        """Route each detour again, now that everything else is in place."""
        self.grid.history[:] = 0
        tariff = self._tariff(is_strict=True)
        for demand in demands:
            self._progress("Shortening")
            self._improve(
                demand, [one for one in demand.tree.chains() if self._is_detour(demand, one)], tariff
            )

    def seek_room(self, demand: Demand) -> None:
        """Route a supply again wherever its wide track does not fit. No other net moves."""
        self._progress(f"Widening {demand.name}")
        tariff, links, kinds = self._tariff(is_strict=True), demand.tree.links, self.problem.kinds
        tariff.prices[search.NECK] = _POWER_NECK_FEE
        wide = kinds.wide[demand.name][0]
        tight = [
            chain
            for chain in demand.tree.chains()
            if sum(distance(a, b) for a, b in pairwise(chain) if links[a][b] not in wide) > _SHORT_NECK
        ]
        was_necking, demand.is_necking = demand.is_necking, True
        with kinds.widened(demand.name):
            self._improve(demand, tight, tariff)
        demand.is_necking = was_necking

    def _improve(self, demand: Demand, chains: list[list[Vertex]], tariff: Tariff) -> None:
        if chains and self.expanded <= _OVERDRAFT * self.budget:
            with self.lifted(demand):
                for chain in chains:
                    if all(b in demand.tree.links.get(a, ()) for a, b in pairwise(chain)):
                        self._try_again(demand, chain, tariff)

    @contextmanager
    def lifted(self, demand: Demand) -> Iterator[None]:
        """A net's copper is off the grid while its tree changes."""
        self.grid.stamp(self.routed.take(demand.net), -1)
        yield
        self.grid.stamp(self.routed.put(demand.net, demand.tree.edges()), 1)

    def redraw(self, pitch: int) -> None:
        self.grid = Grid(self.problem, pitch, self._origin, self.grid)

    def _order(self, demand: Demand) -> tuple[bool, int]:
        """Short nets first. A poured net can go anywhere, so it takes what is left."""
        points = np.concatenate([terminal.anchors[:, :2] for terminal in demand.terminals])
        return demand.name in self.problem.poured, int(np.ptp(points, axis=0).sum())

    def _tariff(self, is_strict: bool = False, gives_way: bool = False) -> Tariff:
        """Tracks that a pour will mostly replace give way to the others."""
        grid, lane = self.grid, self.problem.lane
        steps = np.tile([STEP, 23], (grid.layers, 4))
        if not is_strict:
            # Each layer prefers one axis, which leaves the other layers room to cross it.
            first = int(grid.height > grid.width)
            for layer in range(grid.layers):
                steps[layer] += np.roll(_WRONG_WAY * 2, 2 * ((layer + first) % 2))
        span = max(1, 2 * lane // grid.pitch)
        prices = np.zeros(8, np.int64)
        present = min(self._present * 4, 2 * _MAX_PRESENT) if gives_way else self._present
        prices[search.SMALL_VIA] = self.via_length * STEP // grid.pitch // 2
        prices[search.VIA] = prices[search.SMALL_VIA] * (1 if gives_way else 2)
        prices[search.BEND] = max(2, 4 * lane // grid.pitch)
        prices[search.PRESENT] = -1 if is_strict else int(present)
        prices[search.NECK], prices[search.VIA_SPAN] = NECK_FEE, span
        prices[search.GREED] = _FINAL_GREED if is_strict else _GREED
        return Tariff(steps, prices, -1 if is_strict else int(present * span * 1.5))

    def _connect(self, demand: Demand, ripped: list[Edge]) -> None:
        grid, kinds = self.grid, self.problem.kinds.of_net[demand.name]
        with self.lifted(demand):
            kept = demand.tree.copy()
            demand.tree.rip(edge[:2] for edge in ripped)
            if not ripped and not demand.is_necking:
                pads = (one for one in demand.terminals if one.is_required)
                demand.is_necking = any(not len(grid.stubs(one, demand.net, kinds, False)) for one in pads)
            parts = self._join(demand, self._tariff(gives_way=demand.name in self.problem.poured))
            if ripped and self.is_spent:
                # Its search may have been cut short.
                demand.tree = kept
                return
        required = [part for part in parts if any(demand.terminals[i].is_required for i in part)]
        if len(parts) > 1:
            for index in (i for part in parts if part not in required for i in part):
                demand.terminals[index].is_wanted = False
        demand.apart = (
            {i: number for number, part in enumerate(required) for i in part} if len(required) > 1 else {}
        )

    def _join(self, demand: Demand, tariff: Tariff) -> list[list[int]]:
        linker = Linker(self.grid, self.routed, demand, tariff)
        spare = self.budget // 20 if self.expanded < _OVERDRAFT * self.budget else 0
        parts = linker.join(max(self.budget - self.expanded, spare, _LEAST_SEARCH))
        self.expanded += linker.expanded + 3000
        return parts

    def _clashing(self) -> set[tuple[int, int]]:
        rows = self.routed.rows
        starts = np.flatnonzero(np.diff(rows[:, NET], prepend=-1, append=-1))
        pairs = set()
        for start, end in pairwise(starts.tolist()):
            net = int(rows[start, NET])
            others = rows[self.routed.clashes(rows[start:end])[:, 1], NET]
            pairs |= {(min(net, other), max(net, other)) for other in others.tolist()}
        return pairs

    def _blame(self, demand: Demand) -> list[Edge]:
        """The edges that clash. The places where they do become dearer for good."""
        grid, edges = self.grid, demand.tree.edges()
        rows = self.routed.rows_of(demand.net, edges)
        pairs = self.routed.clashes(rows).tolist()
        nodes = [np.zeros(0, np.int64)]
        for own, other in ((rows[i], self.routed.rows[j]) for i, j in pairs):
            reach = self.problem.obstacles.gaps[OTHER, other[CLASS], own[CLASS]]
            for one, beside in ((own, other), (other, own)):
                layer = grid.layers if grid.is_via[one[CLASS]] else int(one[LAYERS]).bit_length() - 1
                cells = raster.contested(grid.frame, one, beside, reach, self.problem.lane // 2)
                nodes.append(cells + layer * grid.area)
        hot = np.concatenate(nodes)
        grid.history[hot] = np.minimum(grid.history[hot] + _HISTORY_STEP, _MAX_HISTORY)
        return [edges[index] for index in dict.fromkeys(pair[0] for pair in pairs)]

    def _make_legal(self) -> None:
        """Open the connections that are most in the way, then route them again where there is room."""
        by_net, opened = {demand.net: demand for demand in self.demands}, []
        while pairs := self._clashing():
            self._progress("Opening what does not fit")
            counts = Counter(net for pair in sorted(pairs) for net in pair)
            demand = by_net[
                max(counts, key=lambda net: (by_net[net].name in self.problem.poured, counts[net]))
            ]
            demand.blockers |= {net for pair in pairs if demand.net in pair for net in pair} - {demand.net}
            edges = self._blame(demand)
            with self.lifted(demand):
                demand.tree.rip(edge[:2] for edge in edges)
            opened.append(demand)
        for demand in dict.fromkeys(reversed(opened)):
            demand.is_necking = True
            self.squeeze_in(demand)

    def squeeze_in(self, demand: Demand) -> bool:
        """Join what can be joined without moving another net. True when that is everything."""
        self.grid.history[:] = 0
        with self.lifted(demand):
            is_whole = len(self._join(demand, self._tariff(is_strict=True))) < 2
        while edges := self._blame(demand):
            is_whole = False
            with self.lifted(demand):
                demand.tree.rip(edge[:2] for edge in edges)
        return is_whole

    def _is_detour(self, demand: Demand, chain: list[Vertex]) -> bool:
        direct = distance(chain[0], chain[-1])
        if len(demand.terminals) > _LARGE_NET and chain_length(chain, 0) < 5 * self.problem.lane:
            return False
        is_simple = len(demand.terminals) > _LARGE_NET or (
            len(demand.terminals) == 2 and not demand.is_necking
        )
        slack = 1.09 * direct + self.problem.lane if is_simple else self.problem.lane
        return chain_length(chain, self.via_length) > slack

    def _worth(self, demand: Demand) -> float:
        """Its copper as a length, with vias and narrow track counted dearer."""
        tree, kinds = demand.tree, self.problem.kinds
        wanted = [kinds.all[kind].width if kind >= 0 else 0 for kind in kinds.of_net[demand.name][0].tolist()]

        @cache
        def price(layer: int, kind: int) -> float:
            is_neck = kinds.excess(demand.name, layer, kind) < 0
            return 4 if is_neck else max(1, wanted[layer] / kinds.all[kind].width)

        on_pads = sum(len(tree.links[at]) * demand.terminals[min(on)].radius for at, on in tree.pins.items())
        return -0.75 * on_pads + sum(
            (self.via_length / 2 if a[2] == HUB else distance(a, b)) * price(a[2], kind)
            for a, b, kind in tree.edges()
        )

    def _try_again(self, demand: Demand, chain: list[Vertex], tariff: Tariff) -> None:
        kept, worth, parts = demand.tree.copy(), self._worth(demand), len(demand.groups())
        demand.tree.rip(pairwise(chain))
        freed = worth - self._worth(demand)
        linker = Linker(self.grid, self.routed, demand, tariff)
        linker.join(300_000, int((1.5 * freed + 8 * self.problem.lane) * STEP / self.grid.pitch))
        self.expanded += linker.expanded
        is_better = self._worth(demand) < worth - 1000 and len(demand.groups()) <= parts
        if not (is_better and self._is_legal(demand, linker.added)):
            demand.tree = kept

    def _is_legal(self, demand: Demand, added: list[Edge]) -> bool:
        """Of edges added while the net is lifted. Its own vias must keep their holes apart too."""
        vias = [edge for edge in demand.tree.edges() if edge[0][2] == HUB]
        self.routed.put(demand.net, vias)
        clashes = self.routed.clashes(self.routed.rows_of(demand.net, added))
        self.routed.take(demand.net)
        return not len(clashes)
