"""Points along the borders of shapes, and the places where two borders face one another."""

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices, Places, counted_off, directions
from .chunks import SIZE, Chunks
from .lines import swing

#: A border gets a point for each so many radians that it turns.
_TURN = 0.35
#: Two borders face one another if they open out by no more than this angle.
_WEDGE = np.radians(60)


class Border(NamedTuple):
    """Points in order along one side of a line."""

    points: Places
    #: Of length one, and away from the shape.
    normals: Places

    def only(self, chosen: Flags | Indices) -> "Border":
        return Border(self.points[chosen], self.normals[chosen])


def borders_of(line: Floats, halves: Floats | float, step: float) -> tuple[Border, Border]:
    """The left and the right border of a line with half-widths, about `step` from point to point.

    Round the outside of a corner the normals fan out.
    """
    table = np.column_stack([line[:, :2], np.broadcast_to(halves, len(line))])
    edges = np.stack([table[:-1], table[1:]], axis=1)
    edges = edges[(edges[:, 0, :2] != edges[:, 1, :2]).any(axis=1)]
    along = (edges[:, 1, :2] - edges[:, 0, :2]) @ (1, 1j)
    left = 1j * along / np.abs(along)
    closed = (line[0, :2] == line[-1, :2]).all()
    turns = np.angle(np.roll(left, -1) / left)
    turns[-1] *= closed
    # Each edge is divided, and then the corner at its end, if that is sharp or the last.
    counts = np.column_stack([np.ceil(np.abs(along) / step), np.abs(turns) // _TURN]).astype(
        np.intp
    )
    counts[-1, 1] += 1
    piece, rank = counted_off(counts.ravel())
    part = rank / counts.ravel()[piece]
    edge, corner = np.divmod(piece, 2)
    start, end = edges[edge, 0], edges[edge, 1]
    x, y, half = (start + np.maximum(part, corner)[:, None] * (end - start)).T
    normals = left[edge] * directions(turns[edge] * part * corner)
    centres = x + 1j * y
    return Border(centres + half * normals, normals), Border(centres - half * normals, -normals)


def may_face_itself(line: Floats) -> bool:
    """Whether a line turns back far enough for one of its borders to."""
    return bool(swing(line) > 0.999 * (np.pi - _WEDGE))


def facing(border: Border, other: Border, width: float, slack: float) -> tuple[Floats, Indices]:
    """For each point, the gap to the `other` border and the point there that it faces.

    The gap is the diameter of the circle that touches both, so no two of these links cross. It is
    infinite past `width`. Borders may overlap by `slack`, and still face one another.
    """
    gaps, faced = np.full(len(border.points), np.inf), np.zeros(len(border.points), dtype=np.intp)
    if not len(gaps) or not len(other.points):
        return gaps, faced
    ours, theirs = (Chunks(each.points, np.arange(len(each.points))) for each in (border, other))
    first, second = ours.near(theirs, width)
    (usual, spread), (other_usual, other_spread) = _headings(border, ours), _headings(other, theirs)
    wedge = np.abs(np.angle(-usual[first] / other_usual[second]))
    may_face = wedge <= _WEDGE + spread[first] + other_spread[second]
    for one, two in ours.point_pairs(theirs, first[may_face], second[may_face]):
        normals, link = border.normals[one].conj(), other.points[two] - border.points[one]
        ahead = (link * normals).real
        gap = np.abs(link) ** 2 / np.maximum(ahead, slack)
        faces = (other.normals[two] * normals).real <= -np.cos(_WEDGE)
        faces &= (ahead >= -slack) & (gap <= width) & (gap < gaps[one])
        order = np.argsort(gap[faces], kind="stable")
        points, least = np.unique(one[faces][order], return_index=True)
        gaps[points], faced[points] = gap[faces][order[least]], two[faces][order[least]]
    return gaps, faced


def _headings(border: Border, chunks: Chunks) -> tuple[Places, Floats]:
    """A normal of each chunk, and the greatest angle between that and the rest."""
    normals = border.normals[chunks.members]
    usual = normals[:, SIZE // 2]
    return usual, np.abs(np.angle(normals / usual[:, None])).max(axis=1)
