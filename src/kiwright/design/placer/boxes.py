"""Many upright rectangles at once. Each is a row that starts with left, top, right and bottom."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from kiwright.design.placer.tables import Table

OUTWARDS = np.array([-1, -1, 1, 1])


class Shapes:
    """Meets thousands of rectangles at once. Most shapes are rectangles too, and need no exact test."""

    def __init__(self, areas: Sequence[BaseGeometry]) -> None:
        self.tree = shapely.STRtree(areas)
        self.bounds = shapely.bounds(self.tree.geometries).reshape(-1, 4)
        self._is_box = shapely.area(self.tree.geometries) > 0.9 * np.ptp(
            self.bounds.reshape(-1, 2, 2), 1
        ).prod(1)

    def near(self, boxes: Table, margin: float = 0) -> Table:
        return self.tree.query(shapely.box(*around(boxes) + margin * OUTWARDS))

    def meet(self, boxes: Table, among: Table) -> Table:
        """Which of the boxes meet any of these shapes."""
        overlaps = overlap(boxes, self.bounds[among])
        met = np.asarray(overlaps[:, self._is_box[among]].any(axis=1))
        box, shape = np.nonzero(overlaps & ~met[:, None])
        areas = self.tree.geometries[among[shape]]
        met[box[shapely.intersects(shapely.box(*boxes[box, :4].T), areas)]] = True
        return met


def overlap(some: Table, others: Table) -> Table:
    left, top, right, bottom = some.T[:4, :, None]
    across = (left < others[:, 2]) & (right > others[:, 0])
    return np.asarray(across & (top < others[:, 3]) & (bottom > others[:, 1]))


def distances(some: Table, others: Table) -> Table:
    apart = np.maximum(some[:, None, :2] - others[:, 2:], others[:, :2] - some[:, None, 2:4])
    return np.asarray(np.linalg.norm(np.maximum(apart, 0), axis=2))


def around(boxes: Table) -> Table:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:4].max(axis=0)])
