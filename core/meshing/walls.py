"""The meshes of retaining walls.

On a grid, the step at a footprint's edge is a zigzag of triangles that reach up to a cell's
diagonal to either side. A wall covers them all: its face stands that far toward the low side, and
behind its coping a strip of backfill lies on the ground that far toward the high side.

It stands wherever the finished terrain has the step. So it opens by itself where another footprint
meets, and runs out where a later bank takes the ground behind it away.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..apply.grading import Grading
from ..apply.masks import Masks, apply_with_masks
from ..apply.stack import Graded, Stack
from ..arrays import Flags, Floats, Heights, Indices, Places, flagged_runs, portions
from ..field.grid import Ground, heights_at
from ..field.samples import Cloud
from ..resolve.survey import Survey
from ..steps import Steps
from .clearing import on_triangles
from .mesh import Mesh
from .wall_plan import Band, bands_around

#: In cell diagonals: where the terrain is read, from within the footprint outward. The step is
#: between the middle two.
_PROBES = np.array([-1, -0.5, -0.02, 0.02, 0.5, 1])
#: In cell diagonals too: the least step that gets a wall, how far the top lies above the ground,
#: and how far from the footprint a change can matter, at a mitre.
_LEAST, _LIFT, FELT = 1 / 8, 1 / 80, 8
_STATIONS_A_STEP, _VERTICES_A_STEP = 300, 4000
#: The coping's width, as a share of the wall's greatest height.
_COPING = 1 / 6
#: The shading has a crease at a corner of more than this many radians.
_CREASE = 0.6


class Wall(NamedTuple):
    mesh: Mesh
    #: For each vertex, the place on the plan whose ground it should look like.
    places: Places

    @classmethod
    def joining(cls, walls: Sequence["Wall"]) -> "Wall":
        places = np.concatenate([np.empty(0, complex), *(each.places.ravel() for each in walls)])
        return cls(Mesh.joining(each.mesh for each in walls), places)


def meshing(grading: Grading, ground: Ground, stack: Stack) -> Steps[Wall]:
    """The walls of one of a stack's gradings. The backfill's faces count as `sides`."""
    survey, half, own = Survey(ground, stack), ground.grid.diagonal, grading.footprint.shallow
    walls: list[Wall] = []
    for band in (yield from bands_around(own, ground.grid)):
        heights = np.empty((len(_PROBES), len(band.middles)))
        for part in portions(np.ones(len(band.middles), dtype=np.intp), _STATIONS_A_STEP):
            probes = band.at(_PROBES, part).T.ravel()
            found = survey.heights_along(np.column_stack([probes.real, probes.imag]))
            heights[:, part] = found.reshape(-1, len(_PROBES)).T
            # On a rise the grid's faces lie lower than that, and the backfill must run into them.
            shown = on_triangles(Graded(ground, stack), band.at(_PROBES[[0, -1]], part))
            heights[[0, -1], part] -= np.nan_to_num(heights[[0, -1], part] - shown).clip(0, half)
            yield
        # A mitre is not on the edge, so it goes by the stations beside it.
        corners, edge = band.turns != 0, heights[2:4]
        edge[:, corners] = (np.roll(edge, 1, axis=1) + np.roll(edge, -1, axis=1))[:, corners] / 2
        known = ~np.isnan(heights).any(axis=0)
        for side, tallest in (1, grading.bank.cut_wall), (-1, grading.bank.fill_wall):
            across = heights[::side]  # from the low side to the high
            stands = band.own & (across[3] - across[2] > min(_LEAST * half, tallest / 2))
            # A station more at each end, where it runs into the ground or into the next wall.
            stands |= np.roll(stands, 1) | np.roll(stands, -1)
            coping = np.clip(_COPING * tallest / half, 0.1, 0.9)
            for run in _runs(stands & known) if tallest else ():
                walls += _strips(band, run[::-side], side, across, coping, half)
    return Wall.joining(walls)


def masks_at(
    places: Places, ground: Ground, stack: Stack, masks: Masks
) -> Steps[dict[str, Heights]]:
    """The terrain's masks at a wall's places."""
    found: dict[str, list[Heights]] = {}
    for part in portions(np.ones(len(places), dtype=np.intp), _VERTICES_A_STEP):
        distinct, which = np.unique(places[part], return_inverse=True)
        if masks and len(distinct):
            x, y = distinct.real.copy(), distinct.imag.copy()
            heights = heights_at(ground, np.column_stack([x, y])).astype(np.float32)
            for name, values in apply_with_masks(stack, Cloud(x, y), heights, masks).items():
                found.setdefault(name, []).append(values[which])
            yield
    return {name: np.concatenate(values) for name, values in found.items()}


def _runs(stands: Flags) -> list[Indices]:
    """The stations of each stretch of wall. One that goes all round ends with its first."""
    count = len(stands)
    if stands.all():
        return [np.arange(count + 1) % count]
    order = (np.arange(count) + stands.argmin()) % count
    return [order[start:stop] for start, stop in flagged_runs(stands[order]) if stop - start > 1]


def _strips(
    band: Band, run: Indices, side: int, across: Floats, coping: float, half: float
) -> Iterator[Wall]:
    """Seen from the low side, `run` goes from left to right. `side` is 1 in cut, -1 in fill."""
    # Its ends are drawn in a little, or it would flicker where it overlaps the next wall.
    ends = [0, -1] if run[0] != run[-1] else []
    lift = np.full(len(run), _LIFT * half)
    # Its border lies just under the ground. Above, it would cast a line of shadow, and a face that
    # lay exactly on level ground would render black.
    sunk = lift[ends] = -_LIFT * half / 8
    foot, _, low, top, behind, back = across[:, run] + lift
    back += sunk - lift
    base = np.minimum.reduce([foot, low, top, back]) - half
    # The section: up the face, over the coping and the backfill, and down into the ground.
    outs = np.array([-1, -1, coping - 1, 0, 0.5, 1, 1])
    heights = np.array([base, top, top, top, behind, back, base])
    plan = band.at(side * outs, run)
    plan[:2, ends] += _LIFT * side * band.outward[run[ends]]
    places = band.at(side * np.maximum(outs, 0.5 if side > 0 else -1), run)
    points = np.stack([plan.real, plan.imag, heights], axis=-1)
    along = np.append(0, np.cumsum(np.abs(np.diff(plan[0]))))
    # The courses of the face stay level, whatever its top does.
    upright, lying = _pairs(along, heights), _pairs(along, half * (outs[:, None] + 1))
    strips = (0, 2, upright), (1, 3, lying), (2, 6, points[..., :2]), (5, 7, upright)
    creases = np.flatnonzero(np.abs(band.turns[run[1:-1]]) > _CREASE) + 1
    for start, end in pairwise([0, *creases.tolist(), len(run) - 1]):
        for first, stop, uvs in strips:
            key = slice(first, stop), slice(start, end + 1)
            yield Wall(Mesh.grid(points[key], uvs[key], side=first > 1), places[key])
    for end, way in zip(ends, (-1, 1), strict=False):
        rim = np.arange(1, 6)[::way], end
        cap = np.array([points[rim], points[rim]])
        cap[0, :, 2] = base[end]
        uvs = _pairs(along[end] + way * np.abs(plan[rim] - plan[0, end]), cap[..., 2])
        yield Wall(Mesh.grid(cap, uvs), np.tile(places[rim], 2))


def _pairs(u: Floats, v: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(u, v), axis=-1)
