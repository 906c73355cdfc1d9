"""What a simplified mesh is made from: the samples of a grid, or the vertices of any mesh."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import shapely

from ..arrays import Floats, Indices
from ..field.samples import Cloud
from ..geometry.meshes import drop_onto
from ..geometry.region import Rect
from ..progress import checkpoint
from .cells import find_voids
from .mesh import compact, open_edges, signed_areas, weld
from .true_terrain import TrueTerrain


@dataclass(frozen=True, eq=False)
class GridSource:
    terrain: TrueTerrain
    is_grid: ClassVar[bool] = True

    def read(self, rect: Rect) -> tuple[TrueTerrain, Floats]:
        """Return a terrain that is right within `rect`, and the (n, 2) places where it can bend.

        The places snake from row to row, so that each lies near the one before it.
        """
        grid = self.terrain.ground.grid
        samples = grid.samples(grid.window_of(rect))
        places = np.stack(np.meshgrid(samples.xs, samples.ys), axis=-1)
        places[1::2] = places[1::2, ::-1].copy()
        return self.terrain, places.reshape(-1, 2)

    def find_voids(self) -> Any:
        """The parts of the terrain's bounds that have no ground, as one of Shapely's shapes."""
        return find_voids(self.terrain.ground, self.terrain.ground.grid.whole)


@dataclass(frozen=True, eq=False)
class MeshSource(GridSource):
    """The top of any mesh. The terrain's grid gives only the bounds and the size of a face."""

    #: (n, 3), with no edits.
    vertices: Floats
    triangles: Indices
    #: How far outside a triangle a place may be, and still count as on it.
    slack: float
    is_grid: ClassVar[bool] = False

    def read(self, rect: Rect) -> tuple[TrueTerrain, Floats]:
        (x, y), (west, south, east, north) = self.vertices[:, :2].T, rect
        # A triangle misses the rectangle if all its corners are beyond one of the four sides.
        beyond = np.packbits([x < west, y < south, x > east, y > north], axis=0)[0]
        is_near = np.bitwise_and.reduce(beyond[self.triangles], axis=1) == 0
        used, triangles = compact(self.triangles[is_near], len(x))
        vertices, soft = self.vertices[used], self.vertices[used, 2].astype(np.float32)
        self.terrain.soft.apply(Cloud.of(vertices), soft)
        vertices[:, 2], rows = soft, vertices[:, 1] // (4 * self.terrain.ground.grid.diagonal)
        order = np.lexsort((vertices[:, 0] * (-1) ** (rows % 2), rows))
        own = self.terrain.stack, self.terrain.ground, self.terrain.precision
        return _MeshTerrain(*own, vertices, triangles, self.slack), vertices[order, :2]

    def find_voids(self) -> Any:
        plan = self.vertices[:, :2]
        (numbers, firsts), ways = weld(plan), np.sign(signed_areas(plan[self.triangles.T]))
        checkpoint()
        # Seen from above, the mesh's outline is where the triangles that face one way end.
        rims = [plan[firsts[open_edges(numbers[self.triangles[ways == way]])]] for way in (1, -1)]
        checkpoint()
        frame = shapely.box(*self.terrain.ground.grid.bounds).exterior
        lines = shapely.union_all([frame, *shapely.linestrings(np.concatenate(rims))])
        faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(lines)))
        inside = shapely.get_coordinates(shapely.point_on_surface(faces))
        is_void = np.isnan(drop_onto(self.vertices, self.triangles, inside, self.slack))
        return shapely.simplify(shapely.union_all(faces[is_void]), self.slack)


@dataclass(frozen=True, eq=False)
class _MeshTerrain(TrueTerrain):
    """A terrain whose soft ground is some of a mesh's triangles."""

    vertices: Floats
    triangles: Indices
    slack: float

    def soft_heights(self, places: Floats) -> Floats:
        bounds = self.ground.grid.bounds
        places = places[:, :2].clip(bounds[:2], bounds[2:])
        return np.nan_to_num(drop_onto(self.vertices, self.triangles, places, self.slack))
