"""From a curve's lines and options to the core's edits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.arrays import Flags, Floats, flagged_runs
from ...core.edits.options import in_effect, options_of
from ...core.edits.shapes import Anchor, Area, Corridor, Edit
from ...core.errors import EarthworksError
from ...core.geometry import lines as core_lines
from ...core.geometry.joining import chains, outlines
from ...core.geometry.lines import stations_of
from ..data.transforms import transformed
from .read import MARK, RADIUS, TILT, Line

#: Ends meet if they are apart by this share of the size of all the lines.
_JOINING = 1e-4


def is_area(line: Line, options: Mapping[str, Any]) -> bool:
    return bool(options["footprint"] == "area" or (options["footprint"] == "auto" and line.closed))


def joined(lines: Sequence[Line], options: Mapping[str, Any]) -> Sequence[Line]:
    """An area's open lines as the outlines that they make end to end, as in a CAD file."""
    loose = [line.points for line in lines if not line.closed and len(line.points)]
    if options["footprint"] != "area" or len(loose) < 2:
        return lines
    tolerance = _JOINING * np.ptp(np.concatenate(loose)[:, :2], axis=0).max()
    rings, rest = outlines(loose, tolerance)
    # What encloses nothing is closed across its ends, as any open spline is, unless it is a tail.
    corners = np.concatenate([np.empty((0, 2)), *(ring.points[:, :2] for ring in rings)])
    for chain in chains([loose[index] for index in rest], tolerance):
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
    """One area for all the closed lines, then a corridor for each open one, mapped by `matrix`."""
    if not lines:
        raise EarthworksError("The curve has no points")
    # A curve keeps a setting that another one overrules, so that switching back restores it.
    given = {k: v for k, v in options.items() if k not in _OVERRULED or in_effect(k, options)}
    given["anchor"] = anchor
    rings = [transformed(matrix, line.points[:, :3]) for line in lines if is_area(line, options)]
    edits: list[Edit] = []
    if rings:
        edits.append(Area(rings if len(rings) > 1 else rings[0], **_of_kind(Area, given)))
    # Blender's tilt turns about the tangent and so raises the left, which a mirror swaps.
    side = np.sign(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0])
    for points, closed in (line for line in lines if not is_area(line, options)):
        placed = transformed(matrix, points[:, :3])
        edits.append(
            Corridor(
                placed,
                closed=closed,
                radius=points[:, RADIUS] / unit_radius,
                tilt=side * np.degrees(points[:, TILT]),
                gaps=_gaps(placed, points[:, MARK] > 0.999, closed=closed),
                **_of_kind(Corridor, given),
            )
        )
    return edits


_OVERRULED = ("blend_width", "height")
_NAMES = {kind: (*options_of(kind), "anchor") for kind in (Area, Corridor)}


def _of_kind(kind: type[Edit], options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in _NAMES[kind] if name in options}


def _gaps(points: Floats, marked: Flags, *, closed: bool) -> list[tuple[float, float]]:
    """The stretches between marked points that follow one another."""
    if not marked.any():
        return []
    if closed:
        points, marked = core_lines.looped(points), np.append(marked, marked[0])
    ends = stations_of(points)[flagged_runs(marked[:-1] & marked[1:])]
    return [(start, end) for start, end in ends.tolist()]
