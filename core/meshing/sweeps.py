"""The two ways to build along a line: sweep a section along it, or repeat a block.

Both are methods of `Stretch`, which is a part of a corridor or any other line. A `slot` picks one
of the surface's materials, which `colours.MATERIALS` lists. Retaining walls are here too: they
follow break lines, which come as loose segments.
"""

from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Indices, Places, find_runs, to_points
from ..geometry import lines
from ..geometry.region import Rect
from ..resolve.edit import ResolvedEdit
from .breaklines import HEIGHTS, PLACE, WALL_ON_LEFT, BreakLines
from .colours import TOP
from .mesh import EMPTY, SurfaceMesh, compact, middles_of
from .outlines import cached_per_object
from .true_terrain import Precision

#: In tolerances: a wall's thickness, how far it stands above the ground behind it, how far its top
#: falls outward on an embankment, and how deep its foot lies.
_THICKNESS, _LIP, _FALL, _FOOT = 2.5, 1.5, 0.6, 6.0
#: A mitred corner juts out by no more than this many times the section's width.
_MITRE_LIMIT = 2.5
#: A line's point that is nearer than this to the end of a stretch is left out of it.
_NEAR = 1e-4
#: A block's corners, by which of its bounds each is at: across, along and up. Then its six faces.
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1)
_BLOCK_FACES = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)


def sweep(sections: Floats, slot: int = TOP) -> SurfaceMesh:
    """Join the cross-sections at the two ends of each of n segments with smooth quads.

    `sections` is (n, 2, points, 5), with the x, y, z, u and v of each point. Seen from outside with
    the segment heading up, the points go from left to right. For a crease, sweep each face apart.
    """
    start, end = sections[:, 0], sections[:, 1]
    halves = start[:, :-1], start[:, 1:], end[:, 1:], start[:, :-1], end[:, 1:], end[:, :-1]
    corners = np.stack(halves, axis=2).reshape(-1, 3, 5)
    return SurfaceMesh.of_corners(corners[..., :3], corners[..., 3:], slot)


def _stack_points(places: Places, heights: Floats, u: ArrayLike, v: ArrayLike) -> Floats:
    """Points as `sweep` takes them, on a new last axis."""
    return np.stack(np.broadcast_arrays(places.real, places.imag, heights, u, v), axis=-1)


def mitre(one: Places, two: Places) -> Places:
    """The step that goes one unit along each of two directions."""
    middle = (one + two) / 2
    size = np.maximum(np.abs(middle), 1e-9)
    return np.asarray(middle / size * np.minimum(1 / size, _MITRE_LIMIT))


class Stretch(NamedTuple):
    """Part of a line. The arrays are (n, 1), to broadcast against the k points of a section.

    A section's points lie `across` to the right of the line, and `up` from the plane of the paving.
    Each of those is (k,), or (n, k) if the section changes along the way.
    """

    centres: Places
    #: The step on the plan that leads one unit to the right.
    rights: Places
    heights: Floats
    half_widths: Floats
    cross_falls: Floats
    #: Distances along the line, on the plan. They are the v of the UVs.
    along: Floats
    #: (n - 1,): whether each segment is built.
    is_built: Flags

    @classmethod
    def of_line(cls, points: Floats, start: float = 0.0) -> "Stretch":
        """Follow (n, 3) points, or (n, 5) with half-widths and cross falls. Two must differ."""
        points = np.hstack([points, np.zeros((len(points), 5 - points.shape[1]))])
        points = points[np.append(True, np.diff(points[:, :2], axis=0).any(axis=1))]
        x, y, z, half_widths, cross_falls = points.T[..., None]
        steps = np.diff(centres := x + 1j * y, axis=0)
        rights = -1j * steps / np.abs(steps)
        first, last = rights[[-1, 0] if centres[0] == centres[-1] else [0, -1]]
        rights = mitre(np.vstack([first, rights]), np.vstack([rights, last]))
        along = start + lines.measure_stations(points)[:, None]
        return cls(centres, rights, z, half_widths, cross_falls, along, np.ones(len(steps), bool))

    @classmethod
    def of_corridor(
        cls, result: ResolvedEdit, start: float, end: float, bounds: Rect, longest: float
    ) -> "Stretch | None":
        """Follow a corridor between two stations, and build only within the terrain's `bounds`.

        No segment is longer than `longest`. Return None if the stretch has no length.
        """
        if result.sections is None:
            return None
        table, stations = tabulate_corridor(result)
        ends = np.clip((start, end), 0, stations[-1])
        inner = table[slice(*stations.searchsorted(np.add(ends, (_NEAR, -_NEAR))))]
        first, last = locate_stations(result, ends)
        rows = np.vstack([first, inner, last])
        if ends[1] - ends[0] < _NEAR:
            return None
        stretch = cls.of_line(lines.divide_line(rows, longest), max(start, 0.0))
        middles = to_points(stretch.centres[:-1, 0] + stretch.centres[1:, 0]) / 2
        return stretch.keep(((middles >= bounds[:2]) & (middles <= bounds[2:])).all(axis=1))

    @property
    def span(self) -> tuple[float, float]:
        """The stations of its two ends."""
        return float(self.along[0, 0]), float(self.along[-1, 0])

    def keep(self, chosen: Flags) -> "Stretch":
        """Build only some of the segments, which are flagged in an (n - 1,) array."""
        return self._replace(is_built=self.is_built & chosen)

    def at(self, stations: ArrayLike) -> "Stretch":
        """The stretch with a point at each of some rising stations, and no others."""
        own, wanted = self.along[:, 0], np.asarray(stations, np.float64)
        columns: list[Any] = [np.interp(wanted, own, each[:, 0])[:, None] for each in self[:5]]
        is_built = self._is_built_at((wanted[:-1] + wanted[1:]) / 2)
        return Stretch._make([*columns, wanted[:, None], is_built])

    def between(self, start: float, end: float) -> "Stretch":
        """The part between two stations."""
        own = self.along[:, 0]
        return self.at(np.r_[start, own[(own > start + _NEAR) & (own < end - _NEAR)], end])

    def shift(self, ahead: ArrayLike) -> "Stretch":
        """Move each point straight ahead on the level, as to look past an end."""
        ahead = np.asarray(ahead)
        centres = self.centres + 1j * self.rights * ahead
        return self._replace(centres=centres, along=self.along + ahead)

    def _is_built_at(self, stations: Floats) -> Flags:
        return np.asarray(self.is_built[self.along[1:-1, 0].searchsorted(stations)])

    def locate(self, across: ArrayLike, up: ArrayLike = 0.0) -> Floats:
        """The (n, k, 3) points of a section, at each point of the stretch."""
        across, up = np.asarray(across), np.asarray(up)
        places = self.centres + self.rights * across
        heights = self.heights - self.cross_falls * across + up
        points = np.empty((*np.broadcast(places, heights).shape, 3))
        points[..., 0], points[..., 1], points[..., 2] = places.real, places.imag, heights
        return points

    def sweep(self, across: ArrayLike, up: ArrayLike, u: ArrayLike, slot: int = TOP) -> SurfaceMesh:
        """Sweep a smooth section. It faces up if its points go from left to right."""
        points = self.locate(across, up)
        return self._join_sections(points, u, np.arange(points.shape[1] - 1), slot)

    def extrude(
        self, across: ArrayLike, up: ArrayLike, slot: int, *, capped: bool = True
    ) -> SurfaceMesh:
        """Sweep a section that has a crease at each point, such as a kerb's or a girder's.

        Seen along the stretch, the points go clockwise round the solid. If it is `capped`, each run
        of segments gets a face at both ends, for which all points must be in sight of the first.
        """
        points = self.locate(across, up)
        count = points.shape[1]
        sides = np.linalg.norm(np.diff(points[0], axis=0), axis=1)
        twice = np.arange(count).repeat(2)[1:-1]
        u = np.append(0, sides.cumsum())[twice]
        mesh = self._join_sections(points[:, twice], u, np.arange(0, len(twice), 2), slot)
        if not capped:
            return mesh
        starts, ends = find_runs(self.is_built).T
        fan = np.array([(0, at + 1, at) for at in range(1, count - 1)], np.intp).reshape(-1, 3)
        caps = np.concatenate([points[starts][:, fan], points[ends][:, fan[:, ::-1]]])
        return SurfaceMesh.join([mesh, make_facets(caps.reshape(-1, 3, 3), slot)])

    def _join_sections(
        self, points: Floats, u: ArrayLike, lefts: Indices, slot: int
    ) -> SurfaceMesh:
        """Lay a strip from each of the `lefts` among the (n, k, 3) points to the point after it."""
        count = points.shape[1]
        firsts = np.flatnonzero(self.is_built)[:, None] * count + lefts
        halves = np.array([0, 1, count + 1, 0, count + 1, count])
        triangles = (firsts[..., None] + halves).reshape(-1, 3)
        uvs = np.empty((*points.shape[:2], 2))
        uvs[..., 0], uvs[..., 1] = u, self.along
        used, own = compact(triangles, len(points) * count)
        slots = np.full(len(own), slot)
        return SurfaceMesh(points.reshape(-1, 3)[used], own, uvs.reshape(-1, 2)[triangles], slots)

    def repeat(
        self, stations: ArrayLike, across: ArrayLike, along: ArrayLike, up: ArrayLike, slot: int
    ) -> SurfaceMesh:
        """Stand an upright block, such as a post or a pier, at each of m stations that is built.

        `across`, `along` and `up` each give the block's lesser and greater bound, as (2,) or
        (m, 2). Its top and its foot lean with the cross fall.
        """
        stations = np.asarray(stations, np.float64)
        frames, shape = self.at(stations), (len(stations), 2)
        across, along, up = (
            np.broadcast_to(np.asarray(bounds), shape)[:, corners]
            for bounds, corners in zip((across, along, up), _CORNERS, strict=True)
        )
        corners = frames.locate(across, up)
        corners[..., :2] += to_points(1j * frames.rights * along)
        faces = corners[self._is_built_at(stations)][:, _BLOCK_FACES]
        return make_facets(faces[:, :, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3), slot)


@cached_per_object
def tabulate_corridor(result: ResolvedEdit) -> tuple[Floats, Floats]:
    """A corridor's (n, 5) points with their half-widths and cross falls, and their stations."""
    assert result.sections is not None
    table = np.asfortranarray(np.column_stack([result.lines[0], result.sections]))
    return table, lines.measure_stations(result.lines[0])


def locate_stations(result: ResolvedEdit, wanted: Floats) -> Floats:
    """The rows that a corridor's table would have at some stations."""
    table, stations = tabulate_corridor(result)
    return np.array([np.interp(wanted, stations, column) for column in table.T]).T


def cross(one: Floats, two: Floats) -> Floats:
    """As `np.cross`, whose overhead is most of the cost of the many small shapes of a road."""
    after, before = [1, 2, 0], [2, 0, 1]
    return one[..., after] * two[..., before] - one[..., before] * two[..., after]


def make_facets(corners: Floats, slot: int) -> SurfaceMesh:
    """Flat triangles from (n, 3, 3) corners. The UVs run along the axes that each faces least."""
    normals = np.abs(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    has_area = normals.max(axis=1) > 0
    corners, axes = corners[has_area], np.array([(1, 2), (0, 2), (0, 1)])
    uvs = np.take_along_axis(corners, axes[normals[has_area].argmax(axis=1), None], axis=2)
    triangles = np.arange(3 * len(corners)).reshape(-1, 3)
    return SurfaceMesh(corners.reshape(-1, 3), triangles, uvs, np.full(len(corners), slot))


def flow_of(result: ResolvedEdit) -> float:
    """Return -1 for a river that was drawn from its mouth, and 1 for any other corridor."""
    heights = result.lines[0][:, 2]
    return -1.0 if result.edit.surface == "water" and heights[-1] > heights[0] else 1.0


def sweep_walls(walls: BreakLines, precision: Precision) -> SurfaceMesh:
    """A wall stands just outside its footprint: on the edge in cut, and against it in fill."""
    if not len(walls.ends):
        return EMPTY
    # Turn the segments so that they all have the footprint on their left.
    turned = walls.ends[:, ::-1][..., [0, 1, 3, 2]]
    ends = np.where((walls.roles == WALL_ON_LEFT)[:, None, None], turned, walls.ends[..., :4])
    ends, previous, following = _chain(ends)
    edge, (inner, outer) = ends[..., 0] + 1j * ends[..., 1], np.moveaxis(ends[..., HEIGHTS], 2, 0)
    lengths, unit = np.abs(edge[:, 1] - edge[:, 0]), precision.tolerance
    right = -1j * (edge[:, 1] - edge[:, 0]) / lengths
    before, after = (np.where(at >= 0, right[at], right) for at in (previous, following))
    outward = np.column_stack([mitre(before, right), mitre(right, after)])
    outside = edge + outward * _THICKNESS * unit
    along = np.cumsum(lengths)[:, None] - lengths[:, None] * (1, 0)

    rise, low = outer - inner, np.minimum(inner, outer)
    top = np.where(rise > 0, outer + np.minimum(rise, _LIP * unit), inner)
    brow, foot = top - (-rise).clip(0, _FALL * unit), low - _FOOT * unit
    # The section goes up from the footprint's edge, over and down. Each point is (place, z, v).
    faces = [
        np.stack([_stack_points(place, z, along, v) for place, z, v in face], axis=2)
        for face in (
            [(edge, low, low), (edge, top, top)],
            [(edge, top, top), (outside, brow, top + _THICKNESS * unit)],
            [(outside, brow, brow), (outside, foot, foot)],
        )
    ]
    # Where a wall ends, its end face is swept from the inside to the outside.
    across = np.abs((outside - edge).real + (outside - edge).imag)
    inside_post = np.stack([_stack_points(edge, z, 0, z) for z in (foot, top)], axis=2)
    outside_post = np.stack([_stack_points(outside, z, across, z) for z in (foot, brow)], axis=2)
    caps = np.stack([inside_post, outside_post], axis=2)
    faces += [caps[previous < 0, 0, :, ::-1], caps[following < 0, 1]]
    mesh = sweep(np.concatenate(faces))
    # No triangles share a vertex, so they are shaded flat and the wall's corners are sharp.
    apart = np.arange(mesh.triangles.size).reshape(-1, 3)
    return mesh._replace(vertices=mesh.vertices[mesh.triangles.ravel()], triangles=apart)


def _chain(ends: Floats) -> tuple[Floats, Indices, Indices]:
    """Sort segments into the lines that they make. Return also each one's neighbours, or -1."""
    merged = shapely.line_merge(shapely.multilinestrings(ends[..., PLACE]), directed=True)
    points, line = shapely.get_coordinates(shapely.get_parts(merged), return_index=True)
    starts = np.flatnonzero(line[:-1] == line[1:])
    # Shapely keeps only x and y, so each segment is found again by its middle.
    keys, wanted = middles_of(ends) @ (1, 1j), (points[starts] + points[starts + 1]) / 2 @ (1, 1j)
    order, line = np.argsort(keys), line[starts]
    ends, rows = ends[order[keys[order].searchsorted(wanted)]], np.arange(len(line))
    following = np.where(np.append(line[:-1] != line[1:], True), line.searchsorted(line), rows + 1)
    is_joined = (ends[:, 1, PLACE] == ends[following, 0, PLACE]).all(axis=1)
    previous = np.full(len(line), -1)
    previous[following[is_joined]] = rows[is_joined]
    return ends, previous, np.where(is_joined, following, -1)
