"""What a light mesh is made from: a grid's samples or a mesh's vertices, and their voids."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Indices, flagged
from ..field.samples import Cloud
from ..geometry.rect import Rect
from ..geometry.triangles import heights_on
from ..kernels.hashes import hash_rows, number_alike
from ..progress import checkpoint
from .cells import finding_voids
from .mesh import number_edges
from .shown import Shown


class Plot(NamedTuple):
    """A rectangle of some land."""

    #: It is right within the rectangle.
    shown: Shown
    #: (n, 2): where the ground can bend, each near the one before it.
    samples: Floats
    #: Whether they are the corners of the grid's cells.
    is_grid: bool


@dataclass(frozen=True, eq=False)
class Land:
    """The ground of `shown`, on its grid."""

    shown: Shown

    def plot(self, rect: Rect) -> Plot:
        grid = self.shown.ground.grid
        samples = grid.samples(grid.window_of(rect))
        places = np.stack(np.meshgrid(samples.xs, samples.ys), axis=-1)
        places[1::2] = places[1::2, ::-1].copy()
        return Plot(self.shown, places.reshape(-1, 2), is_grid=True)

    def finding_voids(self) -> Any:
        """As one of Shapely's shapes."""
        return finding_voids(self.shown.ground, self.shown.ground.grid.whole)


@dataclass(frozen=True, eq=False)
class MeshLand(Land):
    """The top of any mesh. The grid of `shown` gives only its bounds and its fineness."""

    #: (n, 3), with no edits.
    vertices: Floats
    triangles: Indices
    #: How far outside a triangle a place may be, and count as on it.
    slack: float

    def plot(self, rect: Rect) -> Plot:
        shown, (x, y) = self.shown, self.vertices[:, :2].T
        west, south, east, north = rect
        sides = np.packbits([x < west, y < south, x > east, y > north], axis=0)[0]
        near = self.triangles[np.bitwise_and.reduce(sides[self.triangles], axis=1) == 0]
        used = flagged(near, len(x))
        vertices, soft = self.vertices[used], self.vertices[used, 2].astype(np.float32)
        shown.soft.apply(Cloud.of(vertices), soft)
        vertices[:, 2], near = soft, (np.cumsum(used) - 1)[near]
        on_mesh = _OnMesh(shown.stack, shown.ground, shown.precision, vertices, near, self.slack)
        rows = vertices[:, 1] // (4 * shown.ground.grid.diagonal)
        order = np.lexsort((vertices[:, 0] * (-1) ** (rows % 2), rows))
        return Plot(on_mesh, vertices[order, :2], is_grid=False)

    def finding_voids(self) -> Any:
        """The parts of its bounds that it does not cover."""
        plan = self.vertices[:, :2] + 0.0
        numbers, firsts = number_alike(hash_rows(plan))
        first, second, third = plan[self.triangles.T]
        (a, b), (c, d) = (second - first).T, (third - first).T
        checkpoint()
        # Its outline is where the triangles that face one way end.
        ways = (self.triangles[np.sign(a * d - b * c) == way] for way in (1, -1))
        rims = [plan[firsts[_rim_of(numbers[each])]] for each in ways]
        checkpoint()
        frame = shapely.box(*self.shown.ground.grid.bounds).exterior
        lines = shapely.union_all([frame, *shapely.linestrings(np.concatenate(rims))])
        faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(lines)))
        inside = shapely.get_coordinates(shapely.point_on_surface(faces))
        is_void = np.isnan(heights_on(self.vertices, self.triangles, inside, self.slack))
        return shapely.simplify(shapely.union_all(faces[is_void]), self.slack)


def _rim_of(triangles: Indices) -> Indices:
    """The (n, 2) edges that only one of them has."""
    edges, numbers = number_edges(triangles)
    return np.asarray(edges[np.bincount(numbers, minlength=len(edges)) == 1])


@dataclass(frozen=True, eq=False)
class _OnMesh(Shown):
    #: With the soft edits.
    vertices: Floats
    triangles: Indices
    slack: float

    def ground_under(self, x: Floats, y: Floats) -> Floats:
        west, south, east, north = self.ground.grid.bounds
        places = np.column_stack([x.clip(west, east), y.clip(south, north)])
        return np.nan_to_num(heights_on(self.vertices, self.triangles, places, self.slack))
