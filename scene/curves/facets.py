"""A smooth spline is graded as the straight edges that Blender draws. Each gives a bank a facet.

They show as ribs unless they turn by little, or are only a few cells long.
"""

import math

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.edits.options import in_effect
from ...core.errors import EarthworksError
from ..data import meshes
from ..data.members import CURVE_TYPES
from ..data.settings import read_options
from ..data.transforms import transformed, world_matrix
from .read import lines_at

#: The turn from one edge to the next that a low sun does not show.
_UNSEEN = math.radians(2)
#: Nor does it show an edge of a few cells, whatever it turns by: from the first number of them
#: under a wide bank to the second under a narrow one. A bank `_WIDE` cells wide would allow one.
_SHORT, _WIDE = (1.5, 3.0), 100
#: What is built counts as lying on cells of which at least so many span its width.
_ACROSS = 8
#: Gullies hide facets: a bank this rough or more may have edges so many times as long.
_ROUGH, _HIDDEN = 0.3, 2.2
#: Ribs are worth a note once the resolution is too low by this factor.
_PLAIN_TO_SEE = 1.5
#: The resolution at which bends are measured, and the highest that is ever asked for.
_PROBE, _FINEST = 24, 128
#: Blender's numbers for the kinds of spline in a Curves object, and its default resolution.
_POLY, _USUAL = 1, 12


def are_coarse(curve: Object, cell: float) -> bool:
    if curve.type not in CURVE_TYPES:
        return False
    return bool((_needed(curve, cell) > _PLAIN_TO_SEE * _resolutions(curve)).any())


def refine(curve: Object, cell: float) -> None:
    """Raise each spline's resolution as far as cells of that size need."""
    if curve.type not in CURVE_TYPES:
        raise EarthworksError(f"'{curve.name}' has no splines to refine")
    data, wanted = curve.data, np.maximum(_needed(curve, cell), _resolutions(curve))
    if curve.type == "CURVES":
        stored = data.attributes.get("resolution")
        stored = stored or data.attributes.new("resolution", "INT", "CURVE")
        stored.data.foreach_set("value", wanted.astype(np.int32))
        data.update_tag()
    else:
        for spline, resolution in zip(data.splines, wanted.tolist(), strict=True):
            spline.resolution_u = int(resolution)


def _of_splines(curve: Object, attribute: str, default: int) -> Floats:
    data = curve.data
    stored = attribute in data.attributes and len(data.curves)
    return meshes.read(data, attribute) if stored else np.full(len(data.curves), default)


def _resolutions(curve: Object) -> Floats:
    if curve.type == "CURVES":
        return _of_splines(curve, "resolution", _USUAL)
    return np.array([spline.resolution_u for spline in curve.data.splines])


def _needed(curve: Object, cell: float) -> Floats:
    """The resolution that each spline needs. A poly spline needs none."""
    if curve.type == "CURVES":
        smooth = _of_splines(curve, "curve_type", 0) != _POLY
    else:
        smooth = np.array([spline.type != "POLY" for spline in curve.data.splines], dtype=bool)
    needed, matrix = np.zeros(len(smooth)), world_matrix(curve)
    short = _short_edge(curve, cell)
    for index, line in enumerate(lines_at(curve, _PROBE) if smooth.any() else ()):
        # A NURBS spline with too few points is drawn as a polygon.
        if smooth[index] and len(line.points) >= _PROBE:
            needed[index] = _PROBE * _excess(transformed(matrix, line.points[:, :3]), short)
    hidden = np.interp(curve.earthworks.roughness, (0, _ROUGH), (1, _HIDDEN))
    return np.asarray(np.minimum(np.ceil(needed / hidden), _FINEST))


def _short_edge(curve: Object, cell: float) -> float:
    options = read_options(curve)
    if options["protect"] and options["width"]:  # it is cut into the cells, however large they are
        cell = min(cell, options["width"] / _ACROSS)
    bank = options["blend_width" if in_effect("blend_width", options) else "limit"] or math.inf
    return cell * float(np.clip(_WIDE * cell / bank, *_SHORT))


def _excess(points: Floats, short: float) -> float:
    """How many times too coarse a line is at its worst bend."""
    edges = np.diff(points[:, 0] + 1j * points[:, 1])
    turns = np.abs(np.angle(edges[1:] * edges[:-1].conj()))
    # A real corner turns at one point, or at two if the samples cut across it. A bend goes on.
    bends = np.minimum(np.minimum(turns[:-2], turns[2:]), turns[1:-1])
    return float(np.minimum(bends / _UNSEEN, np.abs(edges[2:-1]) / short).max())
