"""Lay paving on the terrain, and give it a skirt into the ground, or a deck over a gap."""

from dataclasses import replace

import numpy as np

from ..apply.stack import Graded
from ..arrays import Floats, Indices, flagged
from ..steps import Steps
from .clearing import gaps_under, graded_at
from .convex import NEXT, unit
from .mesh import Mesh
from .sheet import Sheet

#: In shares of its size: how far paving lies above the footprint, and at least above the grid.
_LIFT, _CLEAR = 1 / 80, 1 / 200
#: What is left between those two is for the terrain's own bends, and for a face that is astray.
EVEN = (_LIFT - _CLEAR) / 2
#: How far a skirt goes out, and how far into the ground; and the thickness of a deck.
_FLARE, _BURIED, _DECK = 1 / 16, 1 / 8, 1 / 4
#: A vertex's height depends on so many rings of faces around it.
RINGS = 3
_VERTICES_A_STEP = 512


def laid(sheet: Sheet, terrain: Graded) -> Steps[Sheet]:
    """Just above the terrain, and higher where its triangles would come through.

    Over a gap, and where there is no ground, a sheet keeps its own heights.
    """
    grounded = np.flatnonzero(flagged(sheet.faces[~sheet.aloft], len(sheet.places)))
    heights = sheet.heights.copy()
    for start in range(0, len(grounded), _VERTICES_A_STEP):
        some = grounded[start : start + _VERTICES_A_STEP]
        found = graded_at(terrain, sheet.places[some])
        heights[some] = np.where(np.isnan(found), heights[some], found)
        yield
    astray = np.abs(heights - sheet.heights)[sheet.faces.T].max(axis=0) > EVEN * sheet.sizes
    sheet = replace(sheet, heights=heights + _LIFT * sheet.greatest_around(sheet.sizes))
    doubtful = astray | ~sheet.even
    least, most = _LIFT * sheet.sizes, _LIFT * sheet.sizes
    least[doubtful], most[doubtful] = yield from gaps_under(sheet.taken(doubtful), terrain)
    short = np.maximum(_CLEAR * sheet.sizes - least, 0)
    short[sheet.aloft & (short > _DECK * sheet.sizes)] = 0  # a tunnel
    lifts = _eased(sheet, short)
    drops = np.maximum(most, 0) + lifts[sheet.faces.T].max(axis=0)
    return replace(sheet, heights=sheet.heights + lifts, drops=drops)


def _eased(sheet: Sheet, needed: Floats) -> Floats:
    """For each vertex, a lift that is what its faces need or more, and changes gently."""
    lifts, corners = sheet.greatest_around(needed), sheet.faces.T
    if not lifts.any():
        return lifts
    around = sheet.greatest_around(lifts[corners].max(axis=0))[corners].mean(axis=0)
    totals, counts = (
        np.bincount(corners.ravel(), each, len(lifts)) for each in (np.tile(around, 4), None)
    )
    return np.asarray(totals / np.maximum(counts, 1))


def sides_of(sheet: Sheet, edit: int) -> list[Mesh]:
    """One edit's skirt and deck. The faces of others say where its paving goes on."""
    face, corner = sheet.border()
    on_ground = ~sheet.aloft[face]
    depths = sheet.drops + _BURIED * sheet.sizes
    skirt = _hung(sheet, face[on_ground], corner[on_ground], depths, edit, flare=_FLARE)
    if not (own := sheet.aloft & (sheet.edits == edit)).any():
        return [skirt]
    deck = sheet.taken(sheet.aloft)
    under = sheet.only(own)
    heights = under.heights - _DECK * under.greatest_around(under.sizes)
    turned = np.where(under.is_triangle[:, None], [0, 2, 1, 1], [0, 3, 2, 1])
    return [
        skirt,
        _hung(deck, *deck.border(), _DECK * deck.sizes, edit, flare=0.0),
        replace(under, heights=heights).reordered(turned).mesh(side=True),
    ]


def _hung(
    sheet: Sheet, face: Indices, corner: Indices, depths: Floats, edit: int, *, flare: float
) -> Mesh:
    """A quad that hangs from each of some sides. Round a sharp corner they share no vertices."""
    corners = np.column_stack([corner, np.take(NEXT, corner)])
    ends, count = sheet.faces[face[:, None], corners], len(sheet.places)
    normals = -1j * unit(np.diff(sheet.places[ends], axis=1)).repeat(2, axis=1)
    out, down, wide = np.zeros(count, dtype=np.complex128), np.zeros(count), np.zeros(count)
    np.add.at(out, ends.ravel(), normals.ravel())
    np.maximum.at(down, ends.ravel(), depths[face].repeat(2))
    np.maximum.at(wide, ends.ravel(), flare * sheet.sizes[face].repeat(2))

    own = sheet.edits[face] == edit
    ends, normals, uvs = ends[own], normals[own], sheet.uvs[face[own, None], corners[own]]
    out = unit(out[ends])
    sharp = (out * normals.conj()).real < np.cos(np.radians(20))
    keys = np.where(sharp, count + np.arange(ends.size).reshape(-1, 2), ends)
    _, first, top = np.unique(keys.ravel(), return_index=True, return_inverse=True)
    vertex, top = ends.ravel()[first], top.reshape(-1, 2)
    places, heights = sheet.places[vertex], sheet.heights[vertex]
    places = np.append(places, places + out.ravel()[first] * wide[vertex])
    heights = np.append(heights, heights - down[vertex])
    quads = np.column_stack([top[:, ::-1], top + len(vertex)])
    # The UVs are those of the face above, unfolded.
    lower = uvs - 1j * unit(np.diff(uvs, axis=1)) * np.hypot(down, wide)[ends]
    uvs = np.column_stack([uvs[:, ::-1], lower])
    return replace(Sheet.of(places, heights, places, quads, 0.0, 0), uvs=uvs).mesh(side=True)
