"""Cut overlapping faces into one surface, in which neighbours share their vertices.

Only faces that touch others are looked at, in clusters. All their sides go into one
triangulation, and each triangle goes to the first face that covers it. What each face is left with
is then triangulated again, without the sides of the faces that it hides. A face that is left whole
stays a quad.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Indices, Places, flagged, spans
from ..geometry.graphs import islands
from ..steps import Steps
from .convex import NEXT, covering, near, shares, touching
from .sheet import WELD, Sheet, among
from .triangulating import PRECISION, Triangulate, as_faces, solid, triangulated

#: A deck or water passes another face if they are this share of its size apart in height.
_PASSES = 1 / 4
#: Clusters are sorted by width, in steps of this factor. A batch is at most so many sizes across,
#: which keeps it precise enough.
_WIDER, _BATCH = 3, 220


def cut(sheet: Sheet, edit: int, triangulate: Triangulate, *, paving: bool) -> Steps[Sheet]:
    """Cut the clusters that one edit has a part in. Paving on the ground always makes one layer."""
    sheet = sheet.taken(np.lexsort((sheet.edits, sheet.ranks)))
    pairs = _pairs(sheet, paving=paving)
    crowded, faces = flagged(pairs, len(sheet)), sheet.faces
    links = [faces[pairs, 0], *(faces[crowded][:, [0, corner]] for corner in (1, 2, 3))]
    cluster = islands(len(sheet.places), np.concatenate(links))
    ours = flagged(cluster[faces[crowded & (sheet.edits == edit), 0]], len(cluster))[cluster]
    parts, welded = [sheet.taken(~crowded)], np.arange(len(cluster))
    for vertices, shifts in _batches(
        sheet.places, np.flatnonzero(ours), cluster, sheet.sizes.min()
    ):
        yield
        some = sheet.only(crowded & flagged(vertices, len(cluster))[faces[:, 0]])
        part, vertex = yield from _cut(some, shifts, triangulate, paving=paving)
        kept = flagged(part.faces, len(part.places))[vertex]
        welded[vertices[kept]] = sum(len(each.places) for each in parts) + vertex[kept]
        parts.append(part)
    joined = Sheet.joining(parts)
    joined.faces[: len(parts[0])] = welded[parts[0].faces]
    return joined


def _batches(
    places: Places, vertices: Indices, cluster: Indices, size: float
) -> Iterator[tuple[Indices, Places]]:
    """Rising vertices, and shifts that bring their clusters side by side, to be cut at one go."""
    names, which = np.unique(cluster[vertices], return_inverse=True)
    offsets = places[vertices] - places[names][which]
    radii = np.zeros(len(names))
    np.maximum.at(radii, which, np.abs(offsets) + size)
    grades = np.ceil(np.log(radii / size) / np.log(_WIDER)).clip(2).astype(np.intp)
    for grade in np.unique(grades):
        side = 2 * size * _WIDER**grade
        across = max(int(_BATCH * size / side), 1)
        place = (np.cumsum(grades == grade) - 1)[which]
        batch, slot = np.divmod(np.where(grades[which] == grade, place, -1), across**2)
        homes = side * (slot % across + 1j * (slot // across)) - places[names][which]
        for each in range(batch.max() + 1):
            yield vertices[batch == each], homes[batch == each]


def _pairs(sheet: Sheet, *, paving: bool) -> Indices:
    """The (n, 2) faces that touch, though they share no vertex."""
    slack, corners = WELD * float(sheet.sizes.max()), sheet.corners
    one, two = near(corners, corners, slack)
    one, two = one[one < two], two[one < two]
    ours, theirs = sheet.faces[one].T, sheet.faces[two].T
    apart = (ours[:, None] != theirs).all(axis=(0, 1))
    one, two = one[apart], two[apart]
    heights = sheet.heights[sheet.faces.T]
    low, high = heights.min(axis=0), heights.max(axis=0)
    gap = np.maximum(low[one] - high[two], low[two] - high[one])
    joins = gap < _PASSES * np.maximum(sheet.sizes[one], sheet.sizes[two])
    always = paving | (sheet.edits[one] == sheet.edits[two])
    joins |= always & ~(sheet.aloft[one] | sheet.aloft[two])
    pairs = np.column_stack([one, two])[joins]
    return np.asarray(pairs[touching(corners[pairs[:, 0]], corners[pairs[:, 1]], slack)])


def _cut(
    sheet: Sheet, shifts: Places, triangulate: Triangulate, *, paving: bool
) -> Steps[tuple[Sheet, Indices]]:
    """Cut some clusters. Also give the vertex that each of their own has become."""
    sheet = replace(sheet, places=sheet.places + shifts)
    extent = float(np.abs(sheet.places - sheet.places[0]).max())
    slack = max(WELD * float(sheet.sizes.min()), PRECISION * extent)
    sides = np.column_stack([sheet.faces.ravel(), sheet.faces[:, NEXT].ravel()])
    places, triangles, vertex = triangulated(sheet.places, sides, slack, triangulate)
    yield
    owner = np.full(len(triangles), len(sheet))
    np.minimum.at(owner, *covering(places[triangles].mean(axis=1), sheet.corners, slack))
    covered, corners = owner < len(sheet), vertex[sheet.faces]
    face, start, end = _outlines(triangles[covered], owner[covered], corners, len(places))
    if not len(face):
        return sheet.taken(face), np.arange(len(sheet.places))

    heights = np.full(len(places), -np.inf)
    found = _at(sheet, sheet.heights[sheet.faces], face, places[start]).real
    if paving:  # the highest face has its way, so that none dips towards the ground
        np.maximum.at(heights, start, found)
    else:  # the first does, so that a lake stays level
        vertices, first = np.unique(start, return_index=True)
        heights[vertices] = found[first]
    back = np.zeros(len(places), dtype=np.complex128)
    back[start] = places[start] - shifts[sheet.faces[face, 0]]
    counts = np.bincount(face, minlength=len(sheet))
    own = np.bincount(face, (corners[face] == start[:, None]).any(axis=1), len(sheet))
    whole = (counts == own) & (counts == 3 + (sheet.faces[:, 2] != sheet.faces[:, 3]))
    sheet_cut = replace(sheet, places=back, heights=heights, faces=corners)
    if (left := ~whole[face]).any():
        yield
        triangles, owner = _filled(places, face[left], start[left], end[left], slack, triangulate)
        faces = as_faces(triangles)
        uvs = _at(sheet, sheet.uvs, owner.repeat(4), places[faces].ravel()).reshape(-1, 4)
        sheet_cut = sheet_cut.taken(np.append(np.flatnonzero(whole), owner))
        sheet_cut.faces[whole.sum() :], sheet_cut.uvs[whole.sum() :] = faces, uvs
        return sheet_cut, vertex
    return sheet_cut.taken(whole), vertex


def _at(sheet: Sheet, values: Floats | Places, face: Indices, places: Places) -> Places:
    """Interpolate values that are given at the corners, at a place on each of some faces."""
    return np.asarray((shares(sheet.corners[face], places) * values[face]).sum(axis=1))


def _outlines(
    triangles: Indices, owner: Indices, corners: Indices, count: int
) -> tuple[Indices, Indices, Indices]:
    """The sides round each face's triangles, anticlockwise: the face, the start and the end.

    They run straight on through each vertex that only a hidden side has made.
    """
    face, start, end = owner.repeat(3), triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    # Sides are added up, so that outlines close even where welding has turned a sliver over.
    keys = (face * count + np.minimum(start, end)) * count + np.maximum(start, end)
    keys, which = np.unique(keys, return_inverse=True)
    sums = np.bincount(which, np.sign(end - start)).astype(np.intp)
    keys, forward = keys.repeat(np.abs(sums)), (sums > 0).repeat(np.abs(sums))
    links = np.unique(keys % count**2)
    face, low, high = keys // count**2, keys // count % count, keys % count
    start, end = np.where(forward, low, high), np.where(forward, high, low)
    order = np.argsort(face * count + start, kind="stable")
    face, start, end = face[order], start[order], end[order]
    needed = np.bincount(np.concatenate(np.divmod(links, count)), minlength=count) != 2
    needed[start[(corners[face] == start[:, None]).any(axis=1)]] = True
    onward = (face * count + start).searchsorted(face * count + end).clip(max=len(face) - 1)
    kept = last = np.flatnonzero(needed[start])
    for _ in face:
        if (done := needed[end[last]]).all():
            break
        last = np.where(done, last, onward[last])
    return face[kept], start[kept], end[last]


def _filled(
    places: Places,
    face: Indices,
    start: Indices,
    end: Indices,
    slack: float,
    triangulate: Triangulate,
) -> tuple[Indices, Indices]:
    """Triangles within the outlines of some faces, and the face of each."""
    used, sides = np.unique(np.concatenate([start, end]), return_inverse=True)
    found, triangles, vertex = triangulated(places[used], sides.reshape(2, -1).T, 0.0, triangulate)
    old = np.full(len(found), -1)
    old[vertex] = used
    for new in np.flatnonzero(old < 0):  # where rounding has made two sides cross
        old[new] = used[np.abs(places[used] - found[new]).argmin()]
    triangles = old[triangles]
    triangles = triangles[solid(places[triangles], slack)]
    owner = _enclosing(places[triangles].mean(axis=1), places[start], places[end], face + 1) - 1
    inside = among(owner + 1, face + 1)
    return triangles[inside], owner[inside]


def _enclosing(places: Places, starts: Places, ends: Places, labels: Indices) -> Indices:
    """For each place, the sum of the labels of the anticlockwise outlines that it lies in."""
    order = np.argsort(places.imag)
    low, high = (places.imag[order].searchsorted(each.imag) for each in (starts, ends))
    counts = np.abs(high - low)
    place, side = order[spans(np.minimum(low, high), counts)], np.arange(len(low)).repeat(counts)
    step = (ends - starts)[side]
    link = places[place] - starts[side]
    ahead = link.real < link.imag / step.imag * step.real
    weights = ahead * np.sign(step.imag) * labels[side]
    return np.bincount(place, weights, len(places)).astype(np.intp)
