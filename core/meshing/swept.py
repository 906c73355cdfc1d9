"""What is swept along a line: retaining walls, and the decks that span a corridor's gaps."""

import numpy as np
import shapely

from ..arrays import Floats, Places
from ..geometry import lines
from ..geometry.rect import Rect
from ..resolve.edit import ResolvedEdit
from .breaklines import HEIGHTS, PLACE, WALL_ON_LEFT, BreakLines
from .mesh import EMPTY, Mesh
from .shown import Precision

#: In tolerances: a wall's thickness, how far it stands above the ground behind it, how far its top
#: falls outward on an embankment, and how deep its foot lies.
_THICK, _LIP, _FALL, _FOOT = 2.5, 1.5, 0.6, 6.0
#: A corner juts out by no more than so many times the thickness.
_MITRE = 2.5
#: A deck is this share of its width thick. A crowned one has so many lanes.
_DECK, _LANES = 1 / 8, 8


def walls_of(walled: BreakLines, precision: Precision) -> Mesh:
    """A wall stands just outside its footprint: on the edge in cut, and against it in fill."""
    if not len(walled.ends):
        return EMPTY
    # Turn them all so that the footprint is on the left.
    turned = walled.ends[:, ::-1][..., [0, 1, 3, 2]]
    ends = np.where((walled.roles == WALL_ON_LEFT)[:, None, None], turned, walled.ends[..., :4])
    ends, follows = _in_order(ends)
    places, (inner, outer) = ends[..., 0] + 1j * ends[..., 1], np.moveaxis(ends[..., HEIGHTS], 2, 0)
    lengths = np.abs(places[:, 1] - places[:, 0])
    out = -1j * (places[:, 1] - places[:, 0]) / lengths
    before, after = (np.where(at >= 0, out[at], out) for at in (_reversed(follows), follows))
    out_at_ends = np.column_stack([_mitred(before, out), _mitred(out, after)])
    outside, unit = places + out_at_ends * _THICK * precision.tolerance, precision.tolerance
    rise, low = outer - inner, np.minimum(inner, outer)
    foot = low - _FOOT * unit
    top = np.where(rise > 0, outer + np.minimum(rise, _LIP * unit), inner)
    brow = top - (-rise).clip(0, _FALL * unit)
    # From the footprint's edge up, over and down. Each is (n, 2 ends, 3).
    section = [_at(places, low), _at(places, top), _at(outside, brow), _at(outside, foot)]
    along = np.cumsum(lengths)[:, None] - lengths[:, None] * (1, 0)
    upward = low, top, top + _THICK * unit, brow, foot
    faces = [
        _band(section[0], section[1], along, upward[0], upward[1]),
        _band(section[1], section[2], along, upward[1], upward[2]),
        _band(section[2], section[3], along, upward[3], upward[4]),
    ]
    for end, is_open in (0, _reversed(follows) < 0), (1, follows < 0):
        cap = np.stack([_at(places, foot), *section[1:]], axis=2)[is_open, end, :: 1 - 2 * end]
        uvs = np.dstack(
            [np.abs(cap[..., 0] - cap[:, :1, 0] + cap[..., 1] - cap[:, :1, 1]), cap[..., 2]]
        )
        faces.append((cap[:, ::-1], uvs[:, ::-1]))
    # Each face is flat, so that a corner of the wall is one.
    corners, uvs = (np.concatenate(each) for each in zip(*faces, strict=True))
    mesh = Mesh.of_quads(corners, uvs)
    apart = np.arange(mesh.triangles.size).reshape(-1, 3)
    return mesh._replace(vertices=mesh.vertices[mesh.triangles.ravel()], triangles=apart)


def _in_order(ends: Floats) -> tuple[Floats, np.ndarray]:
    """Segments in the order of the lines that they make, and the row that follows each, or -1."""
    merged = shapely.line_merge(shapely.multilinestrings(ends[..., PLACE]), directed=True)
    points, line = shapely.get_coordinates(shapely.get_parts(merged), return_index=True)
    places, starts = points[:, 0] + 1j * points[:, 1], np.flatnonzero(line[:-1] == line[1:])
    keys = ends[..., 0].sum(axis=1) + 1j * ends[..., 1].sum(axis=1)
    order = np.argsort(keys)
    ends = ends[order[keys[order].searchsorted(places[starts] + places[starts + 1])]]
    line = line[starts]
    is_last = np.append(line[:-1] != line[1:], True)
    follows = np.where(is_last, line.searchsorted(line), np.arange(len(line)) + 1)
    return ends, np.where((ends[:, 1, PLACE] == ends[follows, 0, PLACE]).all(axis=1), follows, -1)


def _reversed(follows: np.ndarray) -> np.ndarray:
    before = np.full(len(follows), -1)
    before[follows[follows >= 0]] = np.flatnonzero(follows >= 0)
    return before


def _mitred(one: Places, two: Places) -> Places:
    """The step that goes one length along each of two directions."""
    middle = (one + two) / 2
    size = np.maximum(np.abs(middle), 1e-9)
    return np.asarray(middle / size * np.minimum(1 / size, _MITRE))


def _at(places: Places, heights: Floats) -> Floats:
    return np.stack([places.real, places.imag, heights], axis=-1)


def _band(
    left: Floats, right: Floats, u: Floats, v: Floats, far_v: Floats
) -> tuple[Floats, Floats]:
    """The quads between two rows of segments, as (n, 2, 3), and their UVs."""
    corners = np.concatenate([right, left[:, ::-1]], axis=1)
    return corners, np.concatenate([np.dstack([u, far_v]), np.dstack([u, v])[:, ::-1]], axis=1)


def decks_of(result: ResolvedEdit, bounds: Rect, precision: Precision) -> Mesh:
    """The paving or the water over a corridor's gaps, as far as the terrain goes."""
    if result.sections is None or not (result.gaps and result.half_width):
        return EMPTY
    edit, line = result.edit, result.lines[0]
    table = np.column_stack([line, result.sections, lines.stations_of(line)])
    crown = edit.depth if edit.options.get("section") == "crown" else 0.0
    shares, parts = np.linspace(-1, 1, _LANES + 1 if crown else 2), []
    for start, end in result.gaps:
        rows = lines.divided(lines.between(table, start, end), precision.longest)
        rows = rows[np.append(True, np.diff(rows[:, :2], axis=0).any(axis=1))]
        if len(rows) < 2:
            continue
        x, y, z, half, fall, station = rows.T[..., None]
        steps = np.diff(x + 1j * y, axis=0)
        right = np.pad(-1j * steps / np.abs(steps), [(1, 1), (0, 0)], "edge")
        places = x + 1j * y + _mitred(right[:-1], right[1:]) * half * shares
        tops = _at(places, z - fall * half * shares - crown * shares**2)
        uvs = np.dstack(np.broadcast_arrays(half * shares, station * flow_of(result)))
        middles = (rows[:-1, :2] + rows[1:, :2]) / 2
        on = ((middles >= bounds[:2]) & (middles <= bounds[2:])).all(axis=1)
        parts.append(_grid(tops, uvs, on))
        if edit.surface == "road":
            edges = tops[:, [-1, -1, 0, 0]]
            edges[:, 1:3, 2] -= 2 * _DECK * half
            around = (
                uvs[:, [-1, -1, 0, 0]]
                + np.array([(0, 0), (1, 0), (1, 0), (0, 0)]) * half[..., None]
            )
            parts += [
                _grid(edges[:, at : at + 2], around[:, at : at + 2], on, side=True)
                for at in range(3)
            ]
    return Mesh.joining(parts)


def flow_of(result: ResolvedEdit) -> float:
    """-1 for a river that was drawn from its mouth, and else 1."""
    heights = result.lines[0][:, 2]
    return -1.0 if result.edit.surface == "water" and heights[-1] > heights[0] else 1.0


def _grid(points: Floats, uvs: Floats, kept: np.ndarray, *, side: bool = False) -> Mesh:
    """Quads between (rows, columns, 3) points. Seen from outside, rows go up and columns right."""

    def quads(values: Floats) -> Floats:
        corners = values[:-1, :-1], values[:-1, 1:], values[1:, 1:], values[1:, :-1]
        return np.asarray(np.stack(corners, axis=2)[kept].reshape(-1, 4, values.shape[-1]))

    return Mesh.of_quads(quads(points), quads(uvs), side=side)
