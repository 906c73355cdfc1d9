"""Span the narrow gaps between footprints, and within hairpins, with an even ramp.

Where two banks run into one another they leave a sharp rib of ground between them, or a notch.
"""

from collections.abc import Iterator

import numpy as np

from ...apply.area import AreaFootprint
from ...apply.banks import Blend
from ...apply.footprints import Footprint
from ...apply.junctions import Junction, Mouth, Surface
from ...arrays import Flags, Indices, Places, counted_off
from ...edits.shapes import Edit
from ...geometry.borders import Border, facing, may_face_itself
from ..survey import Survey
from .contacts import Other, watch

#: So many points along a border make up the widest gap.
_STEPS = 8
#: Beside a corridor, a ramp tapers from this share of the widest gap, if it opens out to that.
_TAPERS, _OPEN = 0.35, 0.75


def infill_of(edit: Edit, own: Footprint, survey: Survey) -> list[Junction]:
    """Water is left alone, and so is the inside of an area's own bays."""
    if not edit.infill or edit.target == "relative":
        return []
    width, step = edit.infill, edit.infill / _STEPS
    others = map(Other.of, survey.protected_in(own.region.grown(width)))
    surfaces = [each.surface for each in others if each.is_true and not each.is_water]
    turns_back = edit.is_corridor and may_face_itself(own.edges.points)
    around = [(each, border) for each in surfaces for border in each.plan.borders(step)]
    if not (around or turns_back):
        return []
    junctions = []
    for border in own.borders(step):
        faced: list[tuple[Surface | None, Border]] = [*around]
        if turns_back:
            faced.append((None, border))
        for surface, ours, theirs in _gaps(border, faced, width):
            if junction := _spanning(edit, own, surface, ours, theirs):
                junctions.append(junction)
                if surface:
                    watch(surface, junction.bounds, junction.reach, survey)
    return junctions


def _gaps(
    border: Border, faced: list[tuple[Surface | None, Border]], width: float
) -> Iterator[tuple[Surface | None, Places, Places]]:
    """For each gap along a border: what is across it, and the points of its two sides."""
    count, step = len(border.points), width / _STEPS
    found = [facing(border, other, width, step / 2) for _, other in faced]
    gaps = np.array([gap for gap, _ in found])
    owners, narrow = gaps.argmin(axis=0), np.isfinite(gaps).any(axis=0)
    across = np.zeros(count, dtype=complex)
    for owner in np.unique(owners[narrow]):
        (surface, other), index = faced[owner], found[owner][1]
        chosen = narrow & (owners == owner)
        across[chosen] = other.points[index[chosen]]
        if surface is None:  # it finds each of its own gaps from both sides
            narrow &= ~chosen | (index > np.arange(count))
    # Whether each link to the other side goes on from the one before. A loop has no first one.
    follows = narrow & np.roll(narrow, 1)
    for side, most in (border.points, 2 * step), (across, width):
        follows &= np.abs(side - np.roll(side, 1)) <= most
    for run in _runs(narrow, follows & (owners == np.roll(owners, 1))):
        owner = owners[run[-1]]
        links, far = _every_point(found[owner][1][run], len(faced[owner][1].points))
        ours, theirs = border.points[run[links]], faced[owner][1].points[far]
        if follows[first := run[0]]:  # between three footprints, leave no hole between two ramps
            ours = np.append(border.points[first - 1], ours)
            theirs = np.append(across[first - 1], theirs)
        if faced[owner][0] is None:  # take in the bend that closes a hairpin
            bend = border.points[run[-1] + 1 : found[owner][1][run[-1]]]
            if (np.abs(bend - ours[-1]) <= width).all():
                ours, theirs = np.append(ours, bend), np.append(theirs, 0 * bend + theirs[-1])
        yield faced[owner][0], ours, theirs


def _every_point(faced: Indices, count: int) -> tuple[Indices, Indices]:
    """Links skip points in a bay of the far side. Return a link, and a far point, for each one."""
    steps = np.append((np.diff(faced) + count // 2) % count - count // 2, 0)
    counts = np.where(np.abs(steps) <= 2 * _STEPS, np.maximum(np.abs(steps), 1), 1)
    links, rank = counted_off(counts)
    far = faced[links] + np.sign(steps[links]) * rank
    return links, np.asarray(far % count, dtype=np.intp)


def _runs(marked: Flags, follows: Flags) -> list[Indices]:
    index = np.flatnonzero(marked)
    starts = np.flatnonzero(~follows[index])
    if not len(starts):
        return [index] if len(index) else []
    return np.split(np.roll(index, -starts[0]), starts[1:] - starts[0])


def _spanning(
    edit: Edit, own: Footprint, surface: Surface | None, ours: Places, theirs: Places
) -> Junction | None:
    ring = np.concatenate([ours, theirs[::-1]])
    ring = ring[ring != np.roll(ring, 1)]
    if len(ring) < 3:
        return None
    area = AreaFootprint([np.column_stack([ring.real, ring.imag, np.zeros(len(ring))])])
    if not edit.is_corridor:  # whose banks go over into its neighbour's well beyond the gap
        return Junction(surface, area.bounds, area, 2 * edit.infill, infill=True)
    ends = (_mouth(ours[::way], theirs[::way], edit.infill) for way in (1, -1))
    # Between two stretches of one line, the smooth joins of a wide blend make an even ramp.
    surface = surface or Surface(area, own, Blend(2 * edit.infill))
    radius = edit.infill / 2 if surface.shape is own else float(np.abs(ours - theirs).max())
    return Junction(surface, area.bounds, area, radius, infill=True, mouths=(*filter(None, ends),))


def _mouth(ours: Places, theirs: Places, width: float) -> Mouth | None:
    """A gap that opens out at its first end would have a scarp there, if the ramp did not taper."""
    gaps, middles = np.abs(ours - theirs), (ours + theirs) / 2
    if gaps[0] < _OPEN * width:
        return None
    runs = np.abs(middles - middles[0])
    length = runs[gaps <= _TAPERS * width].min(initial=min(runs.max(), 3 * width))
    return Mouth(complex(ours[0]), complex(theirs[0]), max(float(length), width / _STEPS))
