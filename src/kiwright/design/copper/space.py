"""Whether new copper fits: the board's obstacles, and the distance that each one demands.

Pours are no obstacle, since their fill gives way.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from kiwright.base.errors import Conflict
from kiwright.base.jsonio import Json
from kiwright.base.units import mm
from kiwright.design.copper import shapes
from kiwright.design.copper.obstacles import Copper, Obstacle, obstacles_of
from kiwright.design.copper.reach import largest_clearance
from kiwright.design.copper.rules import Rules, Subject
from kiwright.design.copper.shapes import Shape
from kiwright.design.pcb.outline import find_outline
from kiwright.design.pcb.rough import copper_box
from kiwright.geometry.curves import TOLERANCE
from kiwright.geometry.plane import ORIGIN, Point
from kiwright.model.board import HEADER
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.items import Item
from kiwright.model.project import Design
from kiwright.sexpr import Node

# KiCad's DRC forgives this much.
EPSILON = 500
_Bounds = tuple[float, float, float, float]
_NOWHERE = (math.inf, math.inf, -math.inf, -math.inf)
# Of a part with more obstacles than this, only the near ones are given.
_FEW = 6


class Hit(NamedTuple):
    obstacle: Obstacle
    gap: float
    needed: float
    at: Point

    @property
    def is_short(self) -> bool:
        return self.obstacle.role == "copper" and self.gap <= 0

    def rules_out(self, points: np.ndarray, tried: shapely.Point) -> np.ndarray:
        """For a via that was tried at one point: at which of these the same obstacle is in its way."""
        if self.gap == -math.inf:
            return np.zeros(len(points), bool)
        core = self.obstacle.shape.core
        return np.asarray(
            shapely.distance(points, core) - core.distance(tried) + self.gap < self.needed - EPSILON
        )

    def __str__(self) -> str:
        where = f"at [{mm(self.at.x, 3)}, {mm(self.at.y, 3)}]"
        if self.gap == -math.inf:
            return f"lie outside the board at {self.at.in_mm()}"
        if self.gap <= 0:
            return f"{'short to' if self.is_short else 'run into'} {self.obstacle} {where}"
        return f"pass {mm(self.gap, 3)} mm from {self.obstacle} {where}; {mm(self.needed, 3)} mm is needed"


class Space:
    """The board as it was when this was made, with whatever has been added and taken since."""

    def __init__(self, design: Design) -> None:
        self.board, self.rules = design.board, Rules(design)
        self.layers = self.board.copper_layers
        self._mask_gap = self.rules.limit("solder_mask_to_copper_clearance")
        self._mask_margin = Item(self.board.node.child("setup") or self.board.node).length(
            "pad_to_mask_clearance"
        )
        # With room for a mask opening.
        self._reach = largest_clearance(design) + 500_000
        self._held: list[Node | None] = [one for one in self.board.node.children() if one.head not in HEADER]
        self._obstacles: dict[int, list[Obstacle]] = {}
        self._taken: set[Node] = set()
        self._needs: dict[object, tuple[float, float]] = {}
        self._boxes: dict[int, np.ndarray] = {}
        self._bounds = np.array([*map(self._bounds_of, range(len(self._held))), _NOWHERE], float).T.copy()

    def add(self, *added: Copper) -> None:
        for copper in added:
            index = len(self._held)
            if index >= self._bounds.shape[1]:
                self._bounds = np.hstack([self._bounds, np.array([_NOWHERE] * (index // 2 + 8)).T])
            self._held.append(None)
            self._obstacles[index] = [Obstacle("copper", None, copper.subject, copper.layers, copper.shape)]
            if copper.hole:
                self._obstacles[index].append(
                    Obstacle("hole", None, copper.subject, copper.layers, copper.hole)
                )
            self._bounds[:, index] = _around(self._obstacles[index])

    @contextmanager
    def trial(self) -> Iterator[None]:
        """What is added inside is forgotten afterwards."""
        count = len(self._held)
        try:
            yield
        finally:
            del self._held[count:]
            self._bounds[:, count:] = np.array([_NOWHERE]).T

    def take(self, *items: Item) -> None:
        self._taken.update(item.node for item in items)

    def near(self, bounds: _Bounds, reach: float | None = None) -> Iterator[Obstacle]:
        """All that may matter to copper within these bounds, and perhaps more."""
        reach = self._reach if reach is None else reach
        window = bounds[0] - reach, bounds[1] - reach, bounds[2] + reach, bounds[3] + reach
        for index in _meeting(self._bounds, window):
            if self._held[index] not in self._taken:
                found = self._obstacles_of(index)
                if len(found) > _FEW and index not in self._boxes:
                    self._boxes[index] = np.array([_around([one]) for one in found]).T
                is_many = index in self._boxes
                yield from (found[one] for one in _meeting(self._boxes[index], window)) if is_many else found

    def hit(
        self, copper: Copper, *, tidy: bool = False, apart: bool = False, instead_of: Collection[Node] = ()
    ) -> Hit | None:
        """The worst thing in its way: a short before anything else.

        `tidy` also keeps it out of mask openings and small pours, and a via off its own net's pads.
        With `apart`, its own net counts as foreign too. Items in `instead_of` are passed over.
        """
        found = list(self.near(_around([copper])))
        gaps = shapely.distance(
            np.array([one.shape.core for one in found], object), copper.shape.core
        ).tolist()
        hits = []
        for obstacle, distance in zip(found, gaps, strict=True):
            gap = distance - obstacle.shape.radius - copper.shape.radius
            if gap > self._reach + obstacle.subject.clearance or (
                obstacle.item and obstacle.item.node in instead_of
            ):
                continue
            to_copper, to_hole = self.needs(copper, obstacle, tidy, apart)
            for actual, needed in ((gap, to_copper), (gap + copper.ring, to_hole)):
                if actual < needed - EPSILON:
                    hits.append(Hit(obstacle, actual, needed, ORIGIN))
                    break
        if worst := min(hits, key=lambda one: (not one.is_short, one.gap - one.needed), default=None):
            x, y = shapely.shortest_line(copper.shape.core, worst.obstacle.shape.core).coords[0]
            return worst._replace(at=Point(round(x), round(y)))
        if not self._is_inside(copper.shape):
            edge = Obstacle("edge", None, Subject("Graphic"), (), copper.shape)
            return Hit(edge, -math.inf, 0, Point(*map(round, shapely.get_coordinates(copper.shape.core)[0])))
        return None

    def fits(self, *coppers: Copper) -> bool:
        return not any(self.hit(copper, tidy=True) for copper in coppers)

    def admit(self, coppers: Iterable[Copper], ignore_clearance: bool = False) -> list[str]:
        """Adds them in turn, or refuses. Returns the violations that were let through; a short never is."""
        violations = []
        for copper in coppers:
            kind, net = copper.subject.kind.lower(), copper.subject.net
            if (
                not all(self.rules.allows(copper.subject, layer) for layer in copper.layers)
                and copper.via_type == "through"
            ):
                raise Conflict(f"A custom rule forbids this {kind}.", "See rules_list_custom.")
            if hit := self.hit(copper):
                violations.append(f"The {net} {kind} would {hit}.")
                if hit.is_short or not ignore_clearance:
                    raise Conflict(f"{violations[-1]} Nothing was written.", self._remedy(hit), **_named(hit))
            self.add(copper)
        return violations

    def needs(
        self, copper: Copper, obstacle: Obstacle, tidy: bool, apart: bool = False
    ) -> tuple[float, float]:
        """The distance from the obstacle to its copper and to its hole. -inf where any will do."""
        item = obstacle.item
        own = item.node if item and (obstacle.subject.kind not in ("Track", "Via")) else None
        key = (
            copper.subject,
            copper.layers,
            obstacle.role,
            obstacle.subject,
            obstacle.layers,
            own,
            tidy,
            apart,
        )
        if key not in self._needs:
            shared = [layer for layer in copper.layers if layer in obstacle.layers]
            each = [self._needs_on(copper.subject, obstacle, layer, tidy, apart) for layer in shared]
            to_copper, to_hole = (max((pair[i] for pair in each), default=-math.inf) for i in (0, 1))
            self._needs[key] = to_copper, to_hole if copper.hole else -math.inf
        return self._needs[key]

    def _needs_on(
        self, a: Subject, obstacle: Obstacle, layer: str, tidy: bool, apart: bool
    ) -> tuple[float, float]:
        rules, b, item, free, touch = self.rules, obstacle.subject, obstacle.item, -math.inf, 2 * EPSILON
        is_foreign = apart or not a.net or a.net != b.net
        if obstacle.role == "edge":
            return max(rules.edge_clearance(a, layer), touch), free
        if obstacle.role == "keep-out":
            assert item
            rule = item.node.find("keepout", f"{a.kind.lower()}s")
            return touch if rule and rule.atom() == "not_allowed" else free, free
        if obstacle.role == "pour":
            return rules.clearance(a, b, layer) if tidy and a.net != b.net else free, free
        if obstacle.role == "mask opening":
            return self._mask_gap + touch if tidy else free, free
        if obstacle.role == "hole":
            is_slot = b.pad_type == "np_thru_hole" and obstacle.shape.core.length > 0
            least = max(rules.edge_clearance(a, layer) * is_slot, rules.hole_clearance(b, a, layer), touch)
            return least if is_foreign else free, max(rules.hole_to_hole(a, b), touch)
        if not is_foreign:
            return self._mask_reach(item, layer) + 50_000 if tidy and (a.kind, b.kind) == (
                "Via",
                "Pad",
            ) else free, free
        if item and _ties(item, a.net):
            return free, free
        least = max(self.clearance(a, b, layer), self._mask_reach(item, layer), touch)
        return least, rules.hole_clearance(a, b, layer)

    def clearance(self, a: Subject, b: Subject, layer: str) -> int:
        """The two nets of a pair may come as close as their class's gap."""
        rules, usual = self.rules, self.rules.clearance(a, b, layer)
        if a.net and rules.pair_partner(a.net) == b.net != "" and not (a.clearance or b.clearance):
            ruled = rules.custom("clearance", a, b, layer).min or rules.net_class(a.net).diff_pair_gap
            return min(usual, max(ruled, rules.limit("min_clearance")))
        return usual

    def _mask_reach(self, item: Item | None, layer: str) -> int:
        """Copper inside a pad's mask opening would be bridged to it."""
        if not isinstance(item, Pad) or not shapes.layers_among(item.layers, [layer.replace("Cu", "Mask")]):
            return 0
        margin = item.margin("solder_mask_margin") or self._mask_margin
        return (margin + self._mask_gap) * (layer in ("F.Cu", "B.Cu"))

    @cached_property
    def outline(self) -> shapely.Polygon | shapely.MultiPolygon | None:
        area = find_outline(self.board)
        shapely.prepare(area)
        return area

    def _is_inside(self, shape: Shape) -> bool:
        return self.outline is None or self.outline.intersects(shape.core)

    def _remedy(self, hit: Hit) -> str:
        remedy = "Go around it, use another layer, or let pcb_route find a way."
        if self.rules.unmodelled and not hit.is_short:
            remedy += f" If the rule {self.rules.unmodelled[0]} allows it, pass ignore_clearance: true."
        return remedy

    def _bounds_of(self, index: int) -> _Bounds:
        held = self._held[index]
        assert held
        if held.memo is None or "bounds" not in held.memo:
            box = copper_box(held) or _around(self._obstacles_of(index))
            held.memo = (held.memo or {}) | {"bounds": box}
        bounds: _Bounds = held.memo["bounds"]
        return bounds

    def _obstacles_of(self, index: int) -> list[Obstacle]:
        if index not in self._obstacles:
            held = self._held[index]
            assert held
            self._obstacles[index] = obstacles_of(self.board, held, self.layers)
        return self._obstacles[index]


def _ties(item: Item, net: str) -> bool:
    """Whether this is the copper by which a net tie joins that net to another."""
    owner = item.node.parent
    if isinstance(item, Pad) or owner is None or owner.head != "footprint":
        return False
    is_tie = owner.child("net_tie_pad_groups") or owner.value("tags").startswith("net tie")
    return bool(is_tie) and any(pad.net == net for pad in Footprint(owner).pads)


def _meeting(boxes: np.ndarray, window: _Bounds) -> list[int]:
    (lefts, tops, rights, bottoms), (left, top, right, bottom) = boxes, window
    found: list[int] = np.flatnonzero(
        (lefts <= right) & (rights >= left) & (tops <= bottom) & (bottoms >= top)
    ).tolist()
    return found


def _around(things: Iterable[Obstacle | Copper]) -> _Bounds:
    left, top, right, bottom = _NOWHERE
    for thing in things:
        reach = thing.shape.radius + thing.subject.clearance + TOLERANCE
        x1, y1, x2, y2 = thing.shape.core.bounds
        left, top = min(left, x1 - reach), min(top, y1 - reach)
        right, bottom = max(right, x2 + reach), max(bottom, y2 + reach)
    return left, top, right, bottom


def _named(hit: Hit) -> Json:
    return {"hit": hit.obstacle.item.id} if hit.obstacle.item else {}
