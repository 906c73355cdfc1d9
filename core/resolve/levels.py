"""The level or the plane that a target takes from the ground under a footprint."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..apply.footprints import Footprint
from ..apply.interior import Plane
from ..arrays import Floats
from ..edits.shapes import Edit, is_landform
from ..field.samples import Cloud
from ..geometry import lines
from ..kernels.blocks import list_places
from ..kernels.sections import OUT_X, OUT_Y
from .probes import probes_over
from .survey import Survey

#: A footprint gets about so many probes. A balance needs fewer, since it only starts from them.
_PROBES, _BALANCE_PROBES = 64**2, 16**2
#: Its edge is read at about so many places.
_EDGE_PLACES = 4096
#: With fewer heights than this from inside it, its lines are read too.
_FEWEST = 4


def plane_under(
    edit: Edit, footprint: Footprint | None, paths: Sequence[Floats], survey: Survey
) -> Plane:
    """Its height is NaN if there is no ground. A landform goes by the samples, which show it."""
    found = [np.empty((0, 3))]
    if footprint:
        is_extreme = edit.target in ("lowest", "highest")
        by_cells = goes_by_cells(edit, survey)
        # Triangles are highest and lowest at their corners, or where the footprint cuts them.
        if by_cells or is_extreme:
            found += _samples_on(footprint, survey)
        if not by_cells:
            count = _BALANCE_PROBES if edit.target == "balanced" else _PROBES
            found += (_read(places, survey) for places in _probes_on(footprint, count))
            found += [_read(_edge_of(footprint), survey)] if is_extreme else []
    if sum(map(len, found)) < _FEWEST:
        spacing = sum(lines.stations_of(path)[-1] for path in paths) / _EDGE_PLACES
        found += (_read(lines.divided(path[:, :2], spacing), survey) for path in paths)
    x, y, z = np.concatenate(found).T.copy()
    if not len(z):
        return Plane(0, 0, np.nan, 0, 0)
    if edit.target == "plane":
        return Plane.fitted(x, y, z)
    level = {"lowest": z.min, "highest": z.max}.get(edit.target, z.mean)()
    return Plane(0, 0, float(level), 0, 0)


def goes_by_cells(edit: Edit, survey: Survey) -> bool:
    """Whether it is a landform that is large enough for the cells to show."""
    cell = max(survey.ground.grid.cell_size)
    return is_landform(edit) and max(edit.breadth, edit.blend_width) >= 3 * cell


def _samples_on(footprint: Footprint, survey: Survey) -> Iterator[Floats]:
    for batch, areas in survey.batches(footprint.region):
        on = (footprint.measure(batch.blocks, 0.0) == 0) & (areas > 0)
        x, y, _ = list_places(batch.blocks, on.astype(np.float32).ravel())
        yield np.column_stack([x, y, batch.heights[on]])


def _probes_on(footprint: Footprint, count: int) -> Iterator[Floats]:
    for probes in probes_over(footprint.region, math.sqrt(footprint.region.area / count)):
        yield np.column_stack(probes.axes)[footprint.covers(probes)]


def _edge_of(footprint: Footprint) -> Floats:
    """Just inside it, since a neighbour's wall may stand on the edge itself."""
    spacing = float(footprint.edges.table["length"].sum()) / _EDGE_PLACES
    sections = footprint.sections(spacing)
    inside = sections[:, :2] - sections[:, OUT_X : OUT_Y + 1] * spacing / 16
    return np.asarray(inside[footprint.covers(Cloud.of(inside))])


def _read(places: Floats, survey: Survey) -> Floats:
    """Those that have ground, with its heights."""
    heights = survey.heights_along(places) if len(places) else np.empty(0)
    return np.asarray(np.column_stack([places, heights])[~np.isnan(heights)])
