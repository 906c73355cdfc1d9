"""One skin of water, from the tops of rivers and lakes and the sheets of floods.

Each vertex carries what a shader needs, in the columns of `SurfaceMesh.water`. Where two waters
overlap only the higher is kept, since clear water would show the other.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import shapely

from ..arrays import Floats, Heights, Indices, group_equal
from ..geometry.lines import divide_line, measure_stations
from ..geometry.region import Rect
from ..progress import allow_pause
from ..resolve.edit import ResolvedEdit
from .colours import TOP
from .mesh import EMPTY, SurfaceMesh
from .sheets import Sheet, clip_sheet
from .sounding import DEPTH as SOUNDED
from .sounding import LEVEL
from .sweeps import flow_of
from .true_terrain import TrueTerrain

#: The columns of `SurfaceMesh.water`. `DEPTH` is negative under the shore, and `FLOW` is in lengths
#: a second. `FOAM` is 1 on a fall. `BED` is 1 where there is ground to be seen through the water,
#: and 0 where there is none. `SALT` is 1 on a sea, which is clear and has waves. `HORIZON` is how
#: far the material moves a vertex out to the horizon.
DEPTH, FLOW, FOAM, BED, SALT, HORIZON, COLUMNS = 0, slice(1, 3), 3, 4, 5, slice(6, 9), 9
#: The names of those columns, as attributes of a mesh.
ATTRIBUTES: dict[str, int | slice] = {
    "earthworks_depth": DEPTH,
    "earthworks_flow": FLOW,
    "earthworks_foam": FOAM,
    "earthworks_bed": BED,
    "earthworks_salt": SALT,
    "earthworks_horizon": HORIZON,
}
#: In metres a second: the speed of a level river, and what it gains with the root of its grade.
_SLOWEST, _SPEED_GAIN = 0.3, 5.0
#: Water starts to foam at the first grade, and is white at the second.
_RAPIDS = 0.06, 0.5
#: Foam drifts this share of the river's width past a fall.
_DRIFT = 0.5
#: As shares of the terrain's size: the band along its border in which a sea's bed fades out, the
#: width of the sea's rim outside the border, the distance to the horizon, and the keel's depth.
_FADE, _RIM, _HORIZON, _KEEL = 1 / 12, 1 / 16, 100.0, 10.0
#: A flood is a sea if it has water on the terrain's border, and takes in this share of the border.
_LEAST_BORDER = 1 / 8
#: So many triangles are united between two pauses.
_UNITED_AT_ONCE = 500
#: The colours of water in Solid view, at some depths in metres.
_SOLID_DEPTHS = 0.0, 1.0, 6.0
_SOLID_COLOURS = (0.3, 0.46, 0.42), (0.09, 0.3, 0.33), (0.025, 0.11, 0.2)


def mesh_water(
    terrain: TrueTerrain,
    resolved: Sequence[ResolvedEdit],
    corners: Floats,
    edits: Indices,
    sheets: Mapping[int, Sheet],
    *,
    horizon: bool,
) -> SurfaceMesh:
    """Join tops and sheets. Both go by the positions of their edits in the stack.

    The tops' (n, 3, 7) `corners` have the columns of `sounding`, then u, v and `BED`.
    """
    parts, hair = [], terrain.precision.aside
    above: list[Any] = []
    for position in sorted(sheets, key=lambda at: (-sheets[at].flood.level, -at)):
        sheet = sheets[position]
        level = sheet.flood.level
        beds = (corners[..., LEVEL] - corners[..., SOUNDED]).min(axis=1)
        low = np.flatnonzero(beds < level + 3 * terrain.precision.tolerance)
        is_inside = shapely.intersects_xy(sheet.outline, corners[low, :, 0], corners[low, :, 1])
        low, is_inside = low[is_inside.any(axis=1)], is_inside[is_inside.any(axis=1)]
        # The sheet ends at its outline, so a top that lies across that must stay.
        is_drowned = is_inside.all(axis=1) & (corners[low, :, LEVEL].max(axis=1) <= level + hair)
        covered = shapely.union_all([*above, *_unite_batches(corners[low[~is_drowned], :, :2])])
        corners, edits = np.delete(corners, low[is_drowned], 0), np.delete(edits, low[is_drowned])
        own = sheet.corners
        allow_pause()
        if not shapely.is_empty(covered):
            own, _ = clip_sheet(terrain, own, shapely.simplify(covered, hair / 100), inside=False)
        allow_pause()
        parts.append(_mesh_sheet(terrain, sheet, own, horizon=horizon)._replace(edits=position))
        above.append(sheet.outline)
    return SurfaceMesh.join([_mesh_tops(resolved, corners, edits), *parts])


def _unite_batches(plan: Floats) -> Iterator[Any]:
    """Yield the unions of (n, 3, 2) triangles, some at a time, so that the work can be paused."""
    for start in range(0, len(plan), _UNITED_AT_ONCE):
        yield shapely.union_all(shapely.polygons(plan[start : start + _UNITED_AT_ONCE]))
        allow_pause()


def _mesh_tops(resolved: Sequence[ResolvedEdit], corners: Floats, edits: Indices) -> SurfaceMesh:
    uvs, water = corners[..., SOUNDED + 1 : SOUNDED + 3], np.zeros((len(corners), 3, COLUMNS))
    water[..., DEPTH], water[..., BED] = np.nan_to_num(corners[..., SOUNDED]), corners[..., -1]
    for rows in group_equal(edits):
        if edits[rows[0]] >= 0 and (river := resolved[edits[rows[0]]]).sections is not None:
            current = _read_current(river, river.sections[:, 0], uvs[rows, :, 1])
            water[rows, :, FLOW.start : FOAM + 1] = current
    return SurfaceMesh.of_corners(corners, uvs, TOP, edits, water)


def _read_current(river: ResolvedEdit, half_widths: Floats, downstream: Floats) -> Floats:
    """Return the flow's x and y and the foam, at some values of a river's v."""
    way, table = int(flow_of(river)), np.column_stack([river.lines[0], half_widths])
    line = divide_line(table, river.half_width / 3 or np.inf)
    stations, steps = (way * measure_stations(line))[::way], np.diff(line[::way], axis=0)
    runs = np.maximum(np.diff(stations), 1e-9)
    middles, grades = stations[:-1] + runs / 2, np.abs(steps[:, 2]) / runs
    speeds = river.edit.metre * (_SLOWEST + _SPEED_GAIN * np.sqrt(np.minimum(grades, 1)))
    # Foam made anywhere upstream lasts, less the fading that it has had on its way here.
    fading = np.cumsum(runs / (_DRIFT * np.maximum(2 * line[::way, 3][1:], 1e-6)))
    foam = np.maximum.accumulate(np.interp(grades, _RAPIDS, (0, 1)) + fading) - fading
    columns = *(steps[:, :2].T * speeds / runs), foam
    return np.stack([np.interp(downstream, middles, each) for each in columns], axis=-1)


def _mesh_sheet(
    terrain: TrueTerrain, sheet: Sheet, corners: Floats, *, horizon: bool
) -> SurfaceMesh:
    water, bounds = np.zeros((len(corners), 3, COLUMNS)), terrain.ground.grid.bounds
    depths = corners[..., SOUNDED]
    water[..., DEPTH], water[..., BED] = np.nan_to_num(depths), ~np.isnan(depths)
    water[..., SALT] = sheet.flood.bed is not None
    mesh = SurfaceMesh.of_corners(corners, corners[..., :2], TOP, water=water)
    plan = mesh.vertices[:, :2]
    inland = np.minimum(plan - bounds[:2], bounds[2:] - plan).min(axis=1)
    on_border = inland < terrain.precision.snap
    has_wet_border = ((mesh.water[:, DEPTH] > 0) | (mesh.water[:, BED] == 0))[on_border].any()
    border = shapely.box(*bounds).exterior
    taken = shapely.intersection(border, sheet.outline)
    if not has_wet_border or shapely.length(taken) < _LEAST_BORDER * border.length:
        return mesh
    # The bed ends at the border, which must not show through the water.
    mesh.water[:, BED] *= (inland / (_FADE * max(bounds.size))).clip(0, 1)
    rim = (
        _mesh_rim(bounds, sheet, taken, plan[on_border], terrain.precision.snap)
        if horizon
        else EMPTY
    )
    sea = SurfaceMesh.join([mesh, rim])
    sea.water[:, SALT] = 1
    return sea


def _mesh_rim(bounds: Rect, sheet: Sheet, taken: Any, points: Floats, hair: float) -> SurfaceMesh:
    """Two bands round the stretches of the border that are `taken`, with the sheet's `points`.

    The material moves the outer edge to the horizon. A mesh that really went so far would be all
    that Frame All, a ray or an exporter found. It also draws a hair under the inner edge down to a
    keel, so that no sky shows under the land where that stands high at the border.
    """
    middle = np.reshape(bounds, (2, 2)).mean(axis=0)
    ends = shapely.get_coordinates([taken, shapely.box(*bounds)])
    ring = np.unique(np.concatenate([points, ends]), axis=0)
    ring = ring[np.argsort(np.arctan2(*(ring - middle).T[::-1]))]
    pairs = np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)
    pairs = pairs[shapely.intersects_xy(sheet.outline, pairs.mean(axis=1))]
    outward = (pairs - middle) * 2
    bands = np.stack([pairs + outward * _RIM * part for part in (0, 0.5, 1)], axis=1)
    # Each row has the ends of a segment at three distances, and then the tip of its keel.
    plan = np.hstack([bands.reshape(-1, 6, 2), pairs.mean(axis=1, keepdims=True)])
    rows = np.insert(plan, LEVEL, sheet.flood.level, axis=2)
    rows[:, 6, LEVEL] -= hair
    water = np.zeros((len(pairs), 7, COLUMNS))
    moves = np.hstack([outward, outward * _HORIZON])
    water[:, 2:6, HORIZON] = np.insert(moves, LEVEL, 0, axis=2)
    water[:, 6, HORIZON] = np.insert(middle - plan[:, 6], LEVEL, -_KEEL * max(bounds.size), axis=1)
    parts = []
    # The keel has vertices of its own, or it would bend the normals of the bands.
    for triangles in [(0, 2, 3), (0, 3, 1), (2, 4, 5), (2, 5, 3)], [(0, 1, 6)]:
        corners, columns = (it[:, triangles].reshape(-1, 3, it.shape[2]) for it in (rows, water))
        parts.append(SurfaceMesh.of_corners(corners, corners[..., :2], TOP, water=columns))
    return SurfaceMesh.join(parts)


def colour_depths(depths: Floats | Heights) -> list[Floats]:
    """Return the red, the green and the blue of water with some depths in metres."""
    return [np.interp(depths, _SOLID_DEPTHS, each) for each in np.transpose(_SOLID_COLOURS)]


def colour_water(water: Floats, metre: float) -> Floats:
    """Return the linear RGBA of each vertex, for views that show no materials."""
    depths = water[:, DEPTH] / metre + _SOLID_DEPTHS[-1] * (1 - water[:, BED]) ** 2
    colours = np.column_stack([*colour_depths(depths), np.ones(len(water))])
    return np.asarray(colours + (1 - colours) * 0.7 * water[:, FOAM, None])
