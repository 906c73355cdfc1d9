"""What is built along a line: retaining walls, and the decks that span a corridor's gaps.

Each is a cross-section that `sweep` carries along some segments. A wall follows break lines. A deck
follows a `Stretch` of its corridor, and so should a kerb, a parapet or a lining: write a function
that gives its section to `Stretch.sweep`, as `_sweep_deck` does, and call it in `sweep_structures`.
Its `slot` picks one of the surface's materials, which `colours.MATERIALS` lists.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Indices, Places
from ..geometry import lines
from ..geometry.region import Rect
from ..resolve.edit import ResolvedEdit
from .breaklines import HEIGHTS, PLACE, WALL_ON_LEFT, BreakLines
from .colours import SIDE, TOP
from .mesh import EMPTY, SurfaceMesh, middles_of
from .outlines import cached_per_object
from .true_terrain import Precision

#: In tolerances: a wall's thickness, how far it stands above the ground behind it, how far its top
#: falls outward on an embankment, and how deep its foot lies.
_THICKNESS, _LIP, _FALL, _FOOT = 2.5, 1.5, 0.6, 6.0
#: A mitred corner juts out by no more than this many times the section's width.
_MITRE_LIMIT = 2.5
#: A deck's thickness, as a share of its width. A crowned deck is made of this many strips.
_DECK_THICKNESS, _CROWN_STRIPS = 1 / 8, 8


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


def _mitre(one: Places, two: Places) -> Places:
    """The step that goes one unit along each of two directions."""
    middle = (one + two) / 2
    size = np.maximum(np.abs(middle), 1e-9)
    return np.asarray(middle / size * np.minimum(1 / size, _MITRE_LIMIT))


class Stretch(NamedTuple):
    """Part of a corridor's centre line. The arrays are (n, 1), to broadcast against a section."""

    centres: Places
    #: The step on the plan that leads one unit to the right.
    rights: Places
    heights: Floats
    half_widths: Floats
    cross_falls: Floats
    #: The v of the UVs, which is the distance along the flow.
    along: Floats
    #: (n - 1,): whether each segment is over the terrain. The others are not swept.
    is_on_terrain: Flags

    def sweep(self, across: Floats, up: Floats, u: Floats, slot: int = TOP) -> SurfaceMesh:
        """Sweep a section whose points lie `across` to the right, and `up` from the paving."""
        heights = self.heights - self.cross_falls * across + up
        points = _stack_points(self.centres + self.rights * across, heights, u, self.along)
        return sweep(np.stack([points[:-1], points[1:]], axis=1)[self.is_on_terrain], slot)


def flow_of(result: ResolvedEdit) -> float:
    """Return -1 for a river that was drawn from its mouth, and 1 for any other corridor."""
    heights = result.lines[0][:, 2]
    return -1.0 if result.edit.surface == "water" and heights[-1] > heights[0] else 1.0


@cached_per_object
def sweep_structures(result: ResolvedEdit, bounds: Rect, precision: Precision) -> SurfaceMesh:
    """All that is swept along a road or a river, within the terrain's `bounds`."""
    if result.sections is None or not (result.gaps and result.half_width):
        return EMPTY
    line, parts = result.lines[0], []
    table = np.column_stack([line, result.sections, flow_of(result) * lines.measure_stations(line)])
    for start, end in result.gaps:
        rows = lines.divide_line(lines.cut_between(table, start, end), precision.longest)
        rows = rows[np.append(True, np.diff(rows[:, :2], axis=0).any(axis=1))]
        if len(rows) > 1:
            parts += _sweep_deck(_make_stretch(rows, bounds), result)
    return SurfaceMesh.join(parts)


def _make_stretch(rows: Floats, bounds: Rect) -> Stretch:
    """`rows` has the x, y, z, half-width, cross fall and distance along the flow of each point."""
    x, y, z, half_widths, cross_falls, along = rows.T[..., None]
    steps = np.diff(centres := x + 1j * y, axis=0)
    rights = np.pad(-1j * steps / np.abs(steps), [(1, 1), (0, 0)], "edge")
    rights, middles = _mitre(rights[:-1], rights[1:]), (rows[:-1, :2] + rows[1:, :2]) / 2
    is_on = ((middles >= bounds[:2]) & (middles <= bounds[2:])).all(axis=1)
    return Stretch(centres, rights, z, half_widths, cross_falls, along, is_on)


def _sweep_deck(stretch: Stretch, result: ResolvedEdit) -> list[SurfaceMesh]:
    """The paving or the water over a gap. Paving also has two sides and an underside."""
    edit, half = result.edit, stretch.half_widths
    crown = edit.depth if edit.options.get("section") == "crown" else 0.0
    shares = np.linspace(-1, 1, _CROWN_STRIPS + 1 if crown else 2)
    parts = [stretch.sweep(half * shares, -crown * shares**2, half * shares)]
    if edit.surface == "road":
        sides, is_low = np.array([1, 1, -1, -1]), np.array([0, 1, 1, 0])
        for face in slice(0, 2), slice(1, 3), slice(2, 4):
            up = -crown - 2 * _DECK_THICKNESS * half * is_low[face]
            parts.append(stretch.sweep(half * sides[face], up, half * (sides + is_low)[face], SIDE))
    return parts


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
    outward = np.column_stack([_mitre(before, right), _mitre(right, after)])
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
