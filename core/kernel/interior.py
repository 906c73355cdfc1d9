"""Heights inside an outline whose points differ in height.

The surface is the outline's best plane, plus what the outline departs from that plane, spread
inward with weight 1 / distance³ along the edges. So it is continuous, meets the outline, and is
the plane itself when the outline is planar. Unlike a triangulation it has no creases and does not
flip as points move; unlike mean value coordinates it stays finite where rings cross.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..geometry.edges import Edges

#: An outline that departs from its plane by less than this, in metres, is planar.
_PLANAR = 1e-4
_SAMPLES_AT_ONCE = 1 << 13


class Plane(NamedTuple):
    x: float
    y: float
    z: float
    east_grade: float
    north_grade: float

    @classmethod
    def fitted(cls, x: Floats, y: Floats, z: Floats) -> "Plane":
        """The least-squares plane. It is level across points that lie in a line."""
        x0, y0, z0 = float(x.mean()), float(y.mean()), float(z.mean())
        grades = np.linalg.lstsq(np.column_stack([x - x0, y - y0]), z - z0, rcond=1e-6)[0]
        return cls(x0, y0, z0, float(grades[0]), float(grades[1]))

    def at(self, x: Floats, y: Floats) -> Floats:
        return self.z + (x - self.x) * self.east_grade + (y - self.y) * self.north_grade


class Interior:
    def __init__(self, edges: Edges) -> None:
        self._edges = edges
        x, y, z = edges.points.T
        self._plane = Plane.fitted(x, y, z)
        self._rest = z - self._plane.at(x, y)

    def at(self, x: Floats, y: Floats) -> Floats:
        heights = self._plane.at(x, y)
        if np.abs(self._rest).max() > _PLANAR:
            for start in range(0, len(x), _SAMPLES_AT_ONCE):
                part = slice(start, start + _SAMPLES_AT_ONCE)
                heights[part] += self._spread(x[part], y[part])
        return heights

    def _spread(self, x: Floats, y: Floats) -> Floats:
        points, rest = self._edges.points, self._rest

        def distance_to(point: int) -> Floats:
            dx, dy = x - points[point, 0], y - points[point, 1]
            return np.asarray(np.sqrt(dx * dx + dy * dy + 1e-24))

        total, weights = np.zeros(len(x)), np.zeros(len(x))
        reached, far = -1, x
        for first, length in zip(self._edges.first.tolist(), self._edges.length, strict=True):
            near = far if first == reached else distance_to(first)
            reached, far = first + 1, distance_to(first + 1)
            both = near + far
            # Times `both`, this is half the integral of 1 / distance³ along the edge.
            weight = length / (near * far * np.maximum(both * both - length * length, 1e-20))
            weights += weight * both
            total += weight * (rest[first] * far + rest[reached] * near)
        return total / weights
