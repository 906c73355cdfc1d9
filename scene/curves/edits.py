"""Turn a curve's lines and options into the core's edits, and an edit back into lines.

The pattern of a rough bank is tied to an *anchor*, which a curve stores as a point and a direction
in its own space. So the pattern goes wherever the object does, and stays while a point is moved.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.arrays import Flags, Floats, find_runs
from ...core.edits.combinations import in_effect
from ...core.edits.options import options_of
from ...core.edits.shape_checks import Anchor
from ...core.edits.shapes import Area, Corridor, Edit
from ...core.errors import EarthworksError
from ...core.field.ground import Ground, interpolate_points
from ...core.geometry import joining
from ...core.geometry.lines import close_loop, insert_points, measure_stations
from ..data.members import CURVE_TYPES
from ..data.settings import edit_settings
from ..data.transforms import measure_z_scale, transform_points
from .marks import KINDS
from .splines import HELD, KIND, LEFT_OUT, RADIUS, TILT, Line, line_through

#: Ends meet if they are apart by this share of the size of all the lines.
_JOINING = 1e-4
#: A curve keeps these while another option overrules them, so that switching back restores them.
_OVERRULED = ("blend_width", "height")
_KEYWORDS = {kind: (*options_of(kind), "anchor", "metre") for kind in (Area, Corridor)}


def is_area(line: Line, options: Mapping[str, Any]) -> bool:
    return bool(options["footprint"] == "area" or (options["footprint"] == "auto" and line.closed))


def join_area_lines(lines: Sequence[Line], options: Mapping[str, Any]) -> Sequence[Line]:
    """An area's open lines as the outlines that they make end to end, as in a CAD file."""
    loose = [line.points for line in lines if not line.closed and len(line.points)]
    if options["footprint"] != "area" or len(loose) < 2:
        return lines
    tolerance = _JOINING * np.ptp(np.concatenate(loose)[:, :2], axis=0).max()
    rings, rest = joining.join_outlines(loose, tolerance)
    # What encloses nothing is closed across its ends, as any open spline is, unless it is a tail.
    corners = np.concatenate([np.empty((0, 2)), *(ring.points[:, :2] for ring in rings)])
    for chain in joining.join_chains([loose[index] for index in rest], tolerance):
        gaps = np.linalg.norm(corners[:, None] - chain.points[[0, -1], :2], axis=2)
        if len(chain.points) > 2 and not (gaps <= tolerance).any():
            rings.append(chain)
    closed = [line for line in lines if line.closed]
    return closed + [Line(ring.points, closed=True) for ring in rings] or lines


def edits_from(
    lines: Sequence[Line],
    matrix: Floats,
    options: Mapping[str, Any],
    unit_radius: float = 1.0,
    anchor: Anchor | None = None,
) -> list[Edit]:
    """One area for all the rings, and then a corridor for each other line.

    The 4 x 4 `matrix` leads from the lines' coordinates to the edits'. The `options` may
    include an edit's `metre`.
    """
    if not lines:
        raise EarthworksError("The curve has no points")
    # A flood ignores its bank, but a corridor of the same curve keeps its own.
    unflooded = {**options, "flood": False}
    given = {k: v for k, v in options.items() if k not in _OVERRULED or in_effect(k, unflooded)}
    given["anchor"] = anchor
    rings = [transform_points(matrix, it.points[:, :3]) for it in lines if is_area(it, options)]
    edits: list[Edit] = []
    if rings:
        edits.append(Area(rings if len(rings) > 1 else rings[0], **_keywords_for(Area, given)))
    # Blender's tilt turns about the tangent and so raises the left, which a mirror swaps.
    side = np.sign(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0])
    for points, closed in (line for line in lines if not is_area(line, options)):
        placed = transform_points(matrix, points[:, :3])
        edits.append(
            Corridor(
                placed,
                closed=closed,
                radius=points[:, RADIUS] / unit_radius,
                tilt=side * np.degrees(points[:, TILT]),
                spot_heights=np.where(points[:, HELD] > 0, placed[:, 2], np.nan),
                gaps=_find_gaps(placed, points[:, LEFT_OUT] > 0.999, closed=closed),
                structures=_find_structures(placed, points[:, KIND], closed=closed),
                **_keywords_for(Corridor, given),
            )
        )
    return edits


def _keywords_for(kind: type[Edit], options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in _KEYWORDS[kind] if name in options}


def _find_gaps(points: Floats, marked: Flags, *, closed: bool) -> list[tuple[float, float]]:
    """The stations at which each run of marked points starts and ends."""
    if not marked.any():
        return []
    if closed:
        points, marked = close_loop(points), np.append(marked, marked[0])
    ends = measure_stations(points)[find_runs(marked[:-1] & marked[1:])]
    return [(start, end) for start, end in ends.tolist()]


def _find_structures(
    points: Floats, kinds: Floats, *, closed: bool
) -> list[tuple[str, float, float]]:
    """Each run of edges that are forced to be of one kind, as (kind, from, to)."""
    if not kinds.any():
        return []
    stations = measure_stations(close_loop(points) if closed else points)
    return [
        (name, start, end)
        for kind, name in enumerate(KINDS)
        if name
        for start, end in stations[find_runs(kinds[: len(stations) - 1] == kind)].tolist()
        if start < end
    ]


def lines_of(edit: Edit, ground: Ground) -> list[Line]:
    """An edit's shape. Points without z lie at the edit's height, or else on the ground."""
    if isinstance(edit, Area):
        return [line_through(_with_heights(ring, edit, ground), closed=True) for ring in edit.rings]
    points = line_through(_with_heights(edit.points, edit, ground), closed=False).points
    points[:, RADIUS], points[:, TILT] = edit.radius, np.radians(edit.tilt)
    if edit.spot_heights is not None:
        spots = np.asarray(edit.spot_heights, dtype=np.float64)
        points[:, HELD] = ~np.isnan(spots)
        np.copyto(points[:, 2], spots, where=~np.isnan(spots))
    if edit.gaps or edit.structures:
        marked = _mark_stretches(close_loop(points) if edit.closed else points, edit)
        points = marked[:-1] if edit.closed else marked
    return [Line(points, edit.closed)]


def _mark_stretches(points: Floats, edit: Corridor) -> Floats:
    """Add points to a line at the ends of an edit's gaps and structures, and mark those."""
    held = measure_stations(points)[points[:, HELD] > 0]
    points = insert_points(points, [end for each in edit.structures for end in each[1:]])
    if edit.gaps:
        points = _mark_gaps(points, edit.gaps, closed=edit.closed)
    stations = measure_stations(points)
    # A new point between two held ones is free.
    points[:, HELD] *= np.abs(stations[:, None] - held).min(axis=1, initial=np.inf) < 1e-5
    middles = (stations[:-1] + stations[1:]) / 2
    for kind, start, end in edit.structures:
        points[:-1][(middles > start) & (middles < end), KIND] = KINDS.index(kind)
    return points


def _with_heights(points: Floats, edit: Edit, ground: Ground) -> Floats:
    if points.shape[1] == 3:
        return points
    heights = np.full(len(points), edit.height or 0.0)
    if edit.height is None and not np.isnan(found := interpolate_points(ground, points)).all():
        heights = np.nan_to_num(found, nan=np.nanmean(found))
        if not edit.is_corridor:
            heights[:] = heights.mean()
    return np.column_stack([points, heights])


def _mark_gaps(points: Floats, gaps: Sequence[tuple[float, float]], *, closed: bool) -> Floats:
    """Add points to a line at the ends of its gaps, and mark those and the ones between them."""

    def is_in_gap(stations: Floats) -> Flags:
        return np.any([(stations > a - 2e-4) & (stations < b + 2e-4) for a, b in gaps], axis=0)

    points = insert_points(points, [station for gap in gaps for station in gap])
    stations = measure_stations(points)
    marked, middles = is_in_gap(stations), (stations[:-1] + stations[1:]) / 2
    if closed:
        marked[[0, -1]] = marked[0] or marked[-1]
    points[:, LEFT_OUT] = marked
    # An edge that is kept between two gaps needs an unmarked point, or it would join them.
    kept = np.flatnonzero(marked[:-1] & marked[1:] & ~is_in_gap(middles))
    between = (points[kept] + points[kept + 1]) / 2
    between[:, LEFT_OUT] = 0
    return np.insert(points, kept + 1, between, axis=0)


def measure_stamp_scale(curve: Object) -> float:
    """How many times its offset a curve's stamp is high, since the curve has been scaled along z.

    It is 1 without a stamp. It is also 1 for text and meshes, which could not keep it through Apply
    Scale: they have no radii to tell that by.
    """
    stored = edit_settings(curve)
    if not (stored.use_stamp and stored.stamp and curve.type in CURVE_TYPES):
        return 1.0
    # The unit is float32, and a curve that has not been scaled must give just 1.
    return float(np.float32(measure_z_scale(curve)) / np.float32(stored.unit_height))


def read_anchor(curve: Object, matrix: Floats) -> Anchor:
    """A curve's anchor, after the 4 x 4 matrix that places its points."""
    stored = edit_settings(curve)
    x, y, _ = transform_points(matrix, np.array([stored.anchor[:]]))[0].tolist()
    east, north = (matrix[:2, :3] * stored.anchor_axis[:]).sum(axis=1).tolist()
    return x, y, math.degrees(math.atan2(north, east))


def is_mirrored(curve: Object, matrix: Floats) -> bool:
    """Whether a curve has been turned over since its anchor was written."""
    stored = edit_settings(curve)
    axes = matrix[:2, :3] @ np.transpose([stored.anchor_axis[:], stored.anchor_side[:]])
    return bool(np.linalg.det(axes) < 0)


def write_anchor(curve: Object, matrix: Floats, anchor: Anchor) -> None:
    """Have `read_anchor` give that anchor for that matrix."""
    back, turn = np.linalg.pinv(matrix[:3, :3]), math.radians(anchor[2])
    edit_settings(curve).anchor = back @ (*(anchor[:2] - matrix[:2, 3]), 0.0)
    edit_settings(curve).anchor_axis = back @ (math.cos(turn), math.sin(turn), 0.0)
    edit_settings(curve).anchor_side = back @ (-math.sin(turn), math.cos(turn), 0.0)
