"""Choose a resolution for smooth splines at which their banks show no ribs.

A smooth spline is graded as the straight edges that Blender draws, and each edge gives the bank a
flat facet. The facets show as ribs unless the edges turn by little, or are only a few cells long.
"""

import math

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.edits.combinations import in_effect
from ...core.errors import EarthworksError
from ..data import meshes
from ..data.members import CURVE_TYPES
from ..data.settings import edit_settings, read_options
from ..data.transforms import transform_points, world_matrix
from .splines import read_resolutions, sample_splines

#: A turn from one edge to the next that even a low sun does not show.
_UNSEEN_TURN = math.radians(2)
#: An edge that is this many cells long does not show either: under a wide bank, and a narrow one.
_UNSEEN_CELLS = 1.5, 3.0
#: Between those limits, the length is this many cells divided by the bank's width in cells.
_WIDE_BANK = 100
#: A protected footprint is cut into the cells, so they count as at most this share of its width.
_CUT_CELL = 1 / 8
#: Gullies hide facets: a bank of this roughness or more may have edges this many times as long.
_ROUGH, _HIDDEN = 0.3, 2.2
#: Ribs are worth a note once the resolution is too low by this factor.
_PLAIN_TO_SEE = 1.5
#: The resolution at which bends are measured, and the highest that is ever asked for.
_PROBE, _FINEST = 24, 128


def are_coarse(curve: Object, cell: float) -> bool:
    """Whether some spline's resolution is plainly too low for cells of that size."""
    if curve.type not in CURVE_TYPES:
        return False
    return any(needed > _PLAIN_TO_SEE * own for own, needed in _compare_resolutions(curve, cell))


def refine(curve: Object, cell: float) -> None:
    """Raise each spline's resolution as far as cells of that size need."""
    if curve.type not in CURVE_TYPES:
        raise EarthworksError(f"'{curve.name}' has no splines to refine")
    data, wanted = curve.data, list(map(max, _compare_resolutions(curve, cell)))
    if curve.type == "CURVES":
        meshes.write(data, "resolution", np.array(wanted), "INT", "CURVE")
        data.update_tag()
    else:
        for spline, resolution in zip(data.splines, wanted, strict=True):
            spline.resolution_u = resolution


def _compare_resolutions(curve: Object, cell: float) -> list[tuple[int, int]]:
    """The resolution that each spline has, and the one that it needs."""
    splines = read_resolutions(curve.data)
    if not any(is_smooth for _, is_smooth in splines):
        return [(own, 0) for own, _ in splines]
    matrix, unseen = world_matrix(curve), _unseen_length(curve, cell)
    hidden = float(np.interp(edit_settings(curve).roughness, (0, _ROUGH), (1, _HIDDEN)))
    found = []
    lines = sample_splines(curve.data, curve.name, _PROBE, straight=False)
    for (own, is_smooth), line in zip(splines, lines, strict=True):
        needed = 0.0
        if is_smooth and len(line.points) >= _PROBE:  # a NURBS of too few points is a polygon
            needed = _PROBE * _coarseness(transform_points(matrix, line.points[:, :3]), unseen)
        found.append((own, min(math.ceil(needed / hidden), _FINEST)))
    return found


def _unseen_length(curve: Object, cell: float) -> float:
    """The length of an edge that shows no facet, whatever it turns by."""
    options = read_options(curve)
    if options["protect"] and options["width"]:
        cell = min(cell, options["width"] * _CUT_CELL)
    bank = options["blend_width" if in_effect("blend_width", options) else "limit"] or math.inf
    return cell * float(np.clip(_WIDE_BANK * cell / bank, *_UNSEEN_CELLS))


def _coarseness(points: Floats, unseen: float) -> float:
    """How many times too long the edges of a line of (n, 2+) points are at its worst bend."""
    edges = np.diff(points[:, 0] + 1j * points[:, 1])
    turns = np.abs(np.angle(edges[1:] * edges[:-1].conj()))
    # A real corner turns at one point, or at two if the samples cut across it. A bend goes on.
    bends = np.minimum(np.minimum(turns[:-2], turns[2:]), turns[1:-1])
    return float(np.minimum(bends / _UNSEEN_TURN, np.abs(edges[2:-1]) / unseen).max())
