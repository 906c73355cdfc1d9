"""Take a swept volume, such as a tunnel's bore, out of any triangles.

The volume is a chain of convex prisms. A triangle that reaches into one is split along the prism's
planes, and the parts that lie inside are dropped. What comes of a triangle depends only on the
prisms that it meets, so meshes can be opened piece by piece.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely

from ..apply.marks import Marks, mark_rows
from ..arrays import Flags, Floats, Indices, make_flags
from ..geometry.region import Region
from .mesh import SurfaceMesh, boxes_of
from .sweeps import cross

#: In units of length: a corner that is nearer than this to a plane counts as on it.
_ON_PLANE = 1e-6


class Prisms(NamedTuple):
    #: (n, planes, 4): each plane's outward unit normal, and its offset along that.
    planes: Floats
    #: (n, 4): their bounds on the plan.
    boxes: Floats

    @classmethod
    def between(cls, sections: Floats) -> "Prisms":
        """One between each two of some (n, k, 3) upright, convex sections, which go clockwise."""
        starts, ends = sections[:-1], sections[1:]
        middles = (starts + ends) / 2
        sides = np.roll(middles, -1, axis=1) - middles
        runs = ends - starts
        walls = cross(sides, runs + np.roll(runs, -1, axis=1))
        spokes = sections - sections[:, :1]
        backs = cross(np.roll(spokes, -1, axis=1), spokes).sum(axis=1, keepdims=True)
        normals = np.concatenate([walls, backs[:-1], -backs[1:]], axis=1)
        normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-300)
        points = np.concatenate([middles + sides / 2, starts[:, :1], ends[:, :1]], axis=1)
        offsets = (normals * points).sum(axis=2, keepdims=True)
        return cls(np.dstack([normals, offsets]), boxes_of(np.hstack([starts, ends])))

    @classmethod
    def join(cls, several: Iterable["Prisms"]) -> "Prisms":
        """They must all have the same number of planes."""
        listed = [each for each in several if len(each.boxes)] or [NO_PRISMS]
        return cls._make(map(np.concatenate, zip(*listed, strict=True)))

    @property
    def region(self) -> Region:
        return Region(self.boxes)

    @property
    def marks(self) -> Marks:
        count, planes, columns = self.planes.shape
        return mark_rows(self.boxes, self.planes.reshape(count, planes * columns))

    def near(self, region: Region) -> "Prisms":
        rows = region.find_meeting(self.boxes)
        return Prisms(self.planes[rows], self.boxes[rows])

    def flag_meeting(self, corners: Floats) -> Flags:
        """Flag those of (n, 3, 3) triangles that may reach inside."""
        return make_flags(self._pair(corners)[0], len(corners))

    def subtract(self, corners: Floats) -> tuple[Flags, Floats, Indices]:
        """Flag those of (n, 3, 3+) triangles that lose a part. Further columns are interpolated.

        Return also the triangles that are left of those, and the row that each came from.
        """
        owners, prisms = self._pair(corners)
        rows, turns, counts = np.unique(owners, return_index=True, return_counts=True)
        pieces, stops, is_opened = corners[rows], turns + counts, np.zeros(len(corners), bool)
        left, sources = [pieces[:0]], [rows[:0]]
        # In each round a piece is dropped, or is split, or goes on to the next of its prisms.
        while len(pieces):
            outside = self._measure(pieces, prisms[turns])
            is_clear, reaches = _flag_clear(outside), outside.max(axis=2)
            is_inside = ~is_clear & (reaches.max(axis=1) <= _ON_PLANE)
            is_opened[owners[turns[is_inside]]] = True
            is_done = is_clear & (turns + 1 == stops)
            left.append(pieces[is_done])
            sources.append(owners[turns[is_done]])
            passed, crossed = is_clear & ~is_done, np.flatnonzero(~is_clear & ~is_inside)
            parts, split = _split(
                pieces[crossed], outside[crossed, reaches[crossed].argmax(axis=1)]
            )
            pieces = np.concatenate([pieces[passed], parts])
            turns = np.append(turns[passed] + 1, turns[crossed[split]])
            stops = np.append(stops[passed], stops[crossed[split]])
        pieces, rows = np.concatenate(left), np.concatenate(sources)
        return is_opened, pieces[is_opened[rows]], rows[is_opened[rows]]

    def open(self, mesh: SurfaceMesh) -> SurfaceMesh:
        """What is left of a mesh outside the prisms. Its triangles must not have edits yet."""
        if not (len(self.boxes) and len(mesh.triangles)):
            return mesh
        is_opened, parts, rows = self.subtract(np.dstack([mesh.vertices[mesh.triangles], mesh.uvs]))
        apart = np.arange(3 * len(parts)).reshape(-1, 3)
        rest = SurfaceMesh(parts[..., :3].reshape(-1, 3), apart, parts[..., 3:], mesh.slots[rows])
        return SurfaceMesh.join([mesh.select(~is_opened), rest])

    def _pair(self, corners: Floats) -> tuple[Indices, Indices]:
        """The rows of the triangles and the prisms that no plane of the prism parts, in order."""
        boxes = boxes_of(corners)
        near = self.region.find_meeting(boxes)
        rows, prisms = pair_boxes(boxes[near], self.boxes)
        is_met = ~_flag_clear(self._measure(corners[near[rows]], prisms))
        return near[rows[is_met]], prisms[is_met]

    def _measure(self, corners: Floats, prisms: Indices) -> Floats:
        """(n, planes, 3): how far each triangle's corners are outside each plane of its prism."""
        planes = self.planes[prisms]
        return np.asarray(planes[..., :3] @ corners[..., :3].transpose(0, 2, 1) - planes[..., 3:])


NO_PRISMS = Prisms(np.empty((0, 1, 4)), np.empty((0, 4)))


def pair_boxes(boxes: Floats, others: Floats) -> tuple[Indices, Indices]:
    """The rows of each two rectangles that meet, one from each of two (n, 4) arrays, in order."""
    tree = shapely.STRtree(shapely.linestrings(others.reshape(-1, 2, 2)))
    rows, other_rows = tree.query(shapely.linestrings(boxes.reshape(-1, 2, 2)))
    order = np.lexsort((other_rows, rows))
    return rows[order], other_rows[order]


def _flag_clear(outside: Floats) -> Flags:
    """Flag the triangles that lie wholly outside one of their planes."""
    return np.asarray((outside >= -_ON_PLANE).all(axis=2).any(axis=1))


def _split(corners: Floats, outside: Floats) -> tuple[Floats, Indices]:
    """Split triangles where their corners' (n, 3) distances pass zero. Return each part's row."""
    is_outside = outside > 0
    # Turn each triangle so that its first corner is the one that is alone on its side.
    alone = (is_outside == (is_outside.sum(axis=1, keepdims=True) == 1)).argmax(axis=1)
    turned = np.arange(len(corners))[:, None], (alone[:, None] + (0, 1, 2)) % 3
    corners, outside = corners[turned], outside[turned]
    shares = (outside[:, :1] / (outside[:, :1] - outside[:, 1:]))[..., None]
    points = np.hstack([corners, corners[:, :1] * (1 - shares) + corners[:, 1:] * shares])
    parts = points[:, [(0, 3, 4), (3, 1, 2), (3, 2, 4)]]
    # A corner that is on the plane leaves a part with no area.
    sides = np.abs(parts - np.roll(parts, 1, axis=2))[..., :3].max(axis=3)
    has_area = sides.min(axis=2) > _ON_PLANE
    return parts[has_area], np.nonzero(has_area)[0]
