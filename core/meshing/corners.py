"""Pave the rounded corners where a road's edge crosses another's.

The terrain's corners go round the margins, so these are rounded anew, and kept within those.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..apply.footprints import Footprint
from ..arrays import Floats, Places
from ..field.samples import Cloud
from ..geometry.region import Region
from ..resolve.meeting.corners import BLUNT, RADIUS, SHARPEST
from .convex import bounds_of, cross, near, unit
from .ribbons import STATION, Ribbon
from .sheet import CORNER, Sheet
from .triangulating import as_faces

#: An arc starts no further from its corner than so many half-widths.
LONGEST = 6
#: How many faces an arc has on either side of its middle, and how many lengths are tried for it.
_HALF, _TRIED = 5, 48
#: Where the terrain's corner is too tight for an arc, its legs are shortened to these shares.
_SHORTER = np.array([1, 0.8, 0.6, 0.4])


class _Leg(NamedTuple):
    """An edge, from a corner outward."""

    places: Places
    stations: Floats

    @classmethod
    def of(cls, corner: complex, onward: Places) -> "_Leg":
        places = np.append(corner, onward)
        return cls(places, np.append(0, np.cumsum(np.abs(np.diff(places)))))

    def at(self, runs: Floats) -> Places:
        return np.asarray(np.interp(runs, self.stations, self.places))

    def headings(self, runs: Floats, step: float) -> Places:
        return unit(self.at(runs + step) - self.at(runs - step))


def corners_of(
    ribbon: Ribbon, others: Sequence[Places], footprint: Footprint, margin: float
) -> list[Sheet]:
    """Those of a road, with itself and with the sides of `others`. `footprint` is its own."""
    patches, size = Region.of(each.bounds for each in footprint.patches), ribbon.size
    legs = list(_crossings(ribbon.sides, others, patches.grown(size + margin)))
    if not legs:
        return []
    tried = np.array([_arcs(*each, size, min(margin, size / 2)) for each in legs])
    off = footprint.distances(Cloud.at(tried[:, 0]), size).reshape(tried[:, 0].shape)
    # The ends of an arc are on the two edges, and may be on the other's footprint alone.
    fits = (off[..., _HALF - 1 : _HALF + 2] < size / 16).all(axis=-1)
    return [
        _paved(arcs[:, some.argmax()], ribbon)
        for arcs, some in zip(tried, fits, strict=True)
        if some.any()
    ]


def _crossings(
    own: Sequence[Places], others: Sequence[Places], within: Region
) -> Iterator[tuple[_Leg, _Leg]]:
    """The legs of each corner. From the first round to the second, anticlockwise, is unpaved."""
    sides = [*own, *others]
    if not own:
        return
    places, stops = np.concatenate(sides), np.cumsum([len(side) for side in sides])
    side = np.repeat(np.arange(len(sides)), np.diff(stops, prepend=0))
    starts = np.flatnonzero(side[:-1] == side[1:])
    starts = starts[within.among(bounds_of(places[np.add.outer(starts, [0, 1])], 0.0).T)]
    ends = places[np.add.outer(starts, [0, 1])]
    one, two = (starts[each] for each in near(ends[side[starts] < len(own)], ends, 0.0))
    one, two = one[two > one + 1], two[two > one + 1]
    a, b, link = (
        places[one + 1] - places[one],
        places[two + 1] - places[two],
        places[two] - places[one],
    )
    turn = cross(a, b)
    ours, theirs = (cross(link, each) / np.where(turn, turn, np.nan) for each in (b, a))
    crosses = (ours >= 0) & (ours < 1) & (theirs >= 0) & (theirs < 1)
    for pair in np.flatnonzero(crosses & (np.abs(np.angle(b * a.conj())) > np.pi - BLUNT)):
        corner = places[one[pair]] + ours[pair] * a[pair]
        # Going round the paving, one turns right at a corner.
        arrives, leaves = (one[pair], two[pair]) if turn[pair] < 0 else (two[pair], one[pair])
        back, on = (
            _onward(sides[side[each]], stops[side[each]] - each - 1, way)
            for each, way in ((arrives, -1), (leaves, 1))
        )
        yield _Leg.of(corner, back), _Leg.of(corner, on)


def _onward(side: Places, left: int, way: int) -> Places:
    """A side's places after the edge that has so many `left` after it, or back from that edge."""
    after, before = side[len(side) - left :], side[: len(side) - left]
    if abs(side[0] - side[-1]) < 1e-6 * abs(side[1] - side[0]):  # a loop
        after = before = np.append(after, before[1:])
    return after if way > 0 else before[::-1]


def _arcs(one: _Leg, two: _Leg, size: float, margin: float) -> Places:
    """(2, shorter, points): arcs from one leg to the other, and places under the paving by them."""
    longest = min(LONGEST * size, one.stations[-1], two.stations[-1])
    runs, step = np.linspace(longest / _TRIED, longest, _TRIED), size / 8

    def chords(runs: Floats) -> tuple[Places, Places, Places, Places, Floats]:
        ahead, onward = -one.headings(runs, step), two.headings(runs, step)
        return one.at(runs), two.at(runs), ahead, onward, np.abs(np.angle(onward * ahead.conj()))

    start, end, _, _, turns = chords(runs)
    radii = np.abs(end - start) / (2 * np.sin(turns / 2).clip(1e-6))
    share = np.clip(np.tan((np.pi - turns[0]) / 2), SHARPEST, 1)
    wanted = RADIUS * (size + margin) * share + margin
    runs = np.interp(wanted, np.maximum.accumulate(radii), runs) * _SHORTER

    # A cubic that is all but a circle between straight legs, and touches curved ones too.
    start, end, ahead, onward, turns = chords(runs[:, None])
    handle = np.abs(end - start) / (3 * np.cos(turns / 4) ** 2)
    t = np.linspace(0, 1, 2 * _HALF + 1)
    arcs = (1 - t) ** 2 * ((1 + 2 * t) * start + 3 * t * handle * ahead)
    arcs += t**2 * ((3 - 2 * t) * end - 3 * (1 - t) * handle * onward)

    along = runs[:, None] * np.linspace(0, 1, _HALF + 1)
    left, right = (
        leg.at(along) + way * leg.headings(along, step) * size / 8
        for leg, way in ((one, -1j), (two, 1j))
    )
    middle = (left[:, :1] + right[:, :1]) / 2
    return np.array([arcs, np.hstack([left[:, :0:-1], middle, right[:, 1:]])])


def _paved(lines: Places, ribbon: Ribbon) -> Sheet:
    """Triangles between an arc and the places by it. Their UVs go on from the road's."""
    rows, count = ribbon.rows, lines.shape[1]
    centres = rows[:, 0] + 1j * rows[:, 1]
    row = min(int(np.abs(centres - lines[1, _HALF]).argmin()), len(rows) - 2)
    offsets = (lines.ravel() - centres[row]) * unit(centres[row + 1] - centres[row]).conj()
    first = np.arange(count - 1)[:, None]
    early = np.array([0, 1, count, 1, count + 1, count])
    late = np.array([0, 1, count + 1, 0, count + 1, count])
    faces = as_faces((first + np.where(first < _HALF, late, early)).reshape(-1, 3))
    heights, uvs = np.full(lines.size, rows[row, 2]), 1j * (offsets + rows[row, STATION])
    return Sheet.of(lines.ravel(), heights, uvs, faces, ribbon.size, CORNER).without_specks()
