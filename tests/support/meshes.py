"""All the triangles that a terrain with surfaces shows, to judge by rays and by Shapely."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import shapely

import earthworks as ew
from earthworks.core.apply.layers import Brush
from earthworks.core.apply.masks import Masks
from earthworks.core.field.tiling import Tiling
from earthworks.core.meshing.sharp_ground import SharpGround
from earthworks.core.meshing.structures import Structures
from earthworks.core.meshing.surfaces import Surfaces
from earthworks.core.meshing.tile_faces import GridTile
from earthworks.core.meshing.true_terrain import Precision, TrueTerrain
from earthworks.core.resolve.stack import resolve_stack
from support import positions

KINDS = frozenset({"roads", "water", "walls"})
NONE = np.empty((0, 3, 3))


def sharp_ground(ground, edits, tolerance=0.1, surfaces=KINDS, previous=()):
    resolved = resolve_stack(edits, ground, previous=previous)
    precision = Precision.for_grid(ground.grid, tolerance)
    brush = Brush.for_grid(ground.grid).narrow_to(precision.brush)
    masks = Masks.of(resolved.stack, standard=False, brush=brush)
    terrain = TrueTerrain(resolved.stack, ground, precision)
    return resolved, SharpGround(terrain, masks, surfaces, resolved)


class Meshed:
    """Each kind of triangle is an (n, 3, 3) array. The ground is cut in tiles of `side` cells.

    Unless they are `typed`, roads lose their types, so that their paving is all in one slot.
    """

    def __init__(self, ground, *edits, side=64, typed=False, **settings):
        edits = [it if typed or not it.road_type else replace(it, road_type="") for it in edits]
        self.bare, self.edits = ground, edits
        self.resolved, self.sharp = sharp_ground(ground, edits, **settings)
        tiling, cut = (
            Tiling(ground.grid.shape, side),
            np.zeros(np.array(ground.grid.shape) - 1, bool),
        )
        self.patches = []
        for node in tiling.nodes(0):
            window = tiling.window(node)
            _, faces = GridTile(tiling, node).find_faces(self.sharp, None)
            for patch in self.sharp.cut(faces, 50_000):
                row, col = np.divmod(patch.replaced, window.shape[1] - 1)
                cut[row + window.row_start, col + window.col_start] = True
                self.patches.append(patch)
        self.cut, self.surfaces = cut, Surfaces(self.sharp.terrain, self.resolved)
        self.surfaces.update()

    @cached_property
    def patched(self):
        return np.concatenate([NONE, *(each.points[each.triangles] for each in self.patches)])

    @cached_property
    def ground(self):
        """The patches, and the cells that are left, as the array API grades them."""
        points = np.dstack([*positions(self.bare), self.bare.apply(self.edits).heights])
        corners = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
        cells = np.stack(corners, axis=2)[~self.cut]
        cells = cells[~np.isnan(cells).any(axis=(1, 2))]
        return np.concatenate([self.patched, cells[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)])

    def of(self, kind, sides=False):
        mesh = self.surfaces.mesh(kind)
        return mesh.vertices[mesh.triangles[mesh.slots == sides]]

    @cached_property
    def paving(self):
        """Without the decks, which come last."""
        structures, tops = Structures(self.sharp.terrain, self.resolved), self.of("roads")
        roads = (each for each in self.resolved if each.edit.surface == "road")
        decks = sum(np.count_nonzero(structures.mesh_of(each).slots == 0) for each in roads)
        return tops[: len(tops) - decks]

    @property
    def solid(self):
        return np.concatenate([self.ground, self.paving])

    def true_heights(self, places):
        points = np.column_stack([places, self.bare.height_at(places)])
        return ew.apply_to_points(points, self.edits, ground=self.bare)


def normals(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def plan_of(triangles):
    return shapely.union_all(shapely.polygons(triangles[..., :2]), grid_size=1e-5)


def scattered(triangles, count, seed=0):
    """Points spread evenly over some triangles, as seen from above."""
    rng, areas = np.random.default_rng(seed), normals(triangles)[:, 2].clip(0)
    chosen = triangles[rng.choice(len(areas), count, p=areas / areas.sum())]
    return np.einsum("nc,ncx->nx", rng.dirichlet([1, 1, 1], count), chosen)


def cast(triangles, places):
    """Rays straight down: for each hit, which place it is at and its height."""
    triangles = triangles[normals(triangles)[:, 2] > 1e-12]
    boxes = shapely.box(*triangles[..., :2].min(axis=1).T, *triangles[..., :2].max(axis=1).T)
    place, hit = shapely.STRtree(boxes).query(shapely.points(places))
    x, y = np.moveaxis(triangles[hit, :, :2] - np.asarray(places)[place, None, :2], 2, 0)
    shares = np.roll(x, -1, 1) * np.roll(y, -2, 1) - np.roll(x, -2, 1) * np.roll(y, -1, 1)
    within = (shares >= 0).all(axis=1)
    heights = (shares * triangles[hit, :, 2]).sum(axis=1) / shares.sum(axis=1)
    return place[within], heights[within]


def top(triangles, places):
    """The height of the highest triangle at each place; NaN where there is none."""
    found = np.full(len(places), np.nan)
    np.fmax.at(found, *cast(triangles, places))
    return found


def free_edges(triangles):
    """(n, 2, 3): those that no other triangle has, to a tenth of a millimetre."""
    edges = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2).reshape(-1, 2, 3)
    keys = np.rint(edges.sum(axis=1) * 1e4 + 0.137) @ (1, 1e-7**0.5, 1e7**0.5)
    _, index, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return edges[counts[index] == 1]


def cracks(triangles, bounds):
    """The middles of free edges that lie on no other free edge."""
    edges = free_edges(triangles)
    middles = edges.mean(axis=1)
    inner = (np.abs(middles[:, [0, 1, 0, 1]] - bounds) > 1e-6).all(axis=1)
    inner &= np.hypot(*(edges[:, 1, :2] - edges[:, 0, :2]).T) > 0.02
    tree = shapely.STRtree(shapely.linestrings(edges[..., :2]))
    own, other = tree.query(shapely.points(middles), "dwithin", 1e-3)
    start, step = edges[other, 0], edges[other, 1] - edges[other, 0]
    share = ((middles[own] - start) * step).sum(axis=1) / np.square(step).sum(axis=1).clip(1e-30)
    gaps = np.linalg.norm(start + share.clip(0, 1)[:, None] * step - middles[own], axis=1)
    inner[own[(gaps < 2e-3) & (own != other)]] = False
    return middles[inner]


def random_level(seed, size=240.0):
    """Water, pads and roads that cross and join, of which some are walled and some natural."""
    rng = np.random.default_rng(seed)

    def options(preset):
        wall = {"wall_height": rng.uniform(0.5, 3)} if rng.random() < 0.35 else {}
        return {"preset": preset, "natural": bool(rng.random() < 0.4), **wall}

    def winding(start, end):
        along, (x, y) = np.linspace(0, 1, 40)[:, None], np.subtract(end, start)
        sway = np.sin(along * np.pi * rng.integers(1, 4)) * rng.uniform(-0.12, 0.12)
        return start + along * (x, y) + sway * (-y, x)

    def pad():
        turn = np.array([[cos := np.cos(a := rng.uniform(0, 3)), np.sin(a)], [-np.sin(a), cos]])
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * rng.uniform(5, 18, 2)
        ring = corners @ turn + rng.uniform(0.15, 0.85, 2) * size
        return ew.Area(ring, surface=rng.choice(["ground", "road"]), **options("pad"))

    river = winding((rng.uniform(0.6, 0.8) * size, size - 9), (rng.uniform(0.6, 0.8) * size, -20))
    main = winding((-20, rng.uniform(0.3, 0.7) * size), (size - 9, rng.uniform(0.3, 0.7) * size))
    edits = [ew.Corridor(river, width=rng.uniform(3, 12), preset="river")] * (rng.random() < 0.6)
    edits += [pad(), ew.Corridor(main, **options("road"))]
    for end in rng.permutation([9.0, size - 9])[: rng.integers(1, 3)]:
        side = winding(main[rng.integers(8, 22)], (rng.uniform(0.1, 0.5) * size, end))
        edits.append(ew.Corridor(side, width=rng.uniform(3, 7), **options("road")))
    return edits + [pad()] * (rng.random() < 0.5)
