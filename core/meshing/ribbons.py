"""A strip of quads along a line.

Where the line turns gently, two strips share a row of vertices. Where that would fold a quad, each
ends square and a fan fills the outside of the turn. They then overlap on the inside, and are cut
like any other faces that do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..apply.corridor import CROSS_FALL, HALF_WIDTH, Z
from ..arrays import Flags, Floats, Indices, Places, directions, spans
from ..geometry import lines
from ..geometry.edges import stations_of
from .convex import unit
from .sheet import BODY, END, Sheet

#: After a corridor's first five columns: the distance along it.
STATION = CROSS_FALL + 1
#: No two strips share a row round a sharper turn, and no face of a fan is wider.
_TURN = np.radians(15.5)
#: Points within this share of the half-width are one.
_NEAR = 1 / 16
#: Edges lie this share of the half-width within the footprint, so that rounding leaves them on it.
_WITHIN = 1e-6


@dataclass(frozen=True, eq=False)
class Ribbon:
    #: Up to `STATION`. A closed line repeats its first point.
    line: Floats
    closed: bool
    size: float
    #: The stations between which it is aloft.
    gaps: Sequence[tuple[float, float]] = ()
    #: Whether its start and its end are round.
    caps: tuple[bool, bool] = (False, False)
    #: How many quads lie between the centre and each edge, and how far a crown falls over them.
    lanes: int = 1
    crown: float = 0.0
    #: The width of one more quad on each side, which gives way to other faces.
    tuck: float = 0.0

    @cached_property
    def rows(self) -> Floats:
        """Points of the line, no further apart than its size. Each depends only on those by it."""
        line, step = self.line, _NEAR * self.size
        cells = np.floor(line[:, :Z] / step)
        last = np.append((cells[:-1] != cells[1:]).any(axis=1), True)
        stations = line[:, STATION]
        fixed = np.clip([stations[0], stations[-1], *np.ravel(self.gaps)], *stations[[0, -1]])
        own = stations[last]
        wanted = np.union1d(own[np.abs(own[:, None] - fixed).min(axis=1) > step], fixed)
        rows = np.column_stack([np.interp(wanted, stations, column) for column in line.T])
        moves = np.abs(np.diff(rows[:, :Z], axis=0)).max(axis=1) > step / 1000
        return lines.divided(rows[np.append(True, moves)], self.size) if moves.any() else rows[:0]

    @cached_property
    def sheet(self) -> Sheet:
        if not len(self.rows):
            return Sheet.joining([])
        return Sheet.joining([self._strips(), *self._fans()]).without_specks()

    @cached_property
    def sides(self) -> list[Places]:
        """The unbroken stretches of its edges that are on the ground, each with it on the left."""
        if not len(self.rows):
            return []
        row, headings, first = self._sections
        out = 1j * headings * self._halves[row]
        first = first[~self._aloft]
        runs = np.split(first, np.flatnonzero(np.diff(first) > 1) + 1) if len(first) else []
        left, right, sides = self._centres[row] + out, self._centres[row] - out, []
        for run in runs:
            sides += [right[run[0] : run[-1] + 2], left[run[0] : run[-1] + 2][::-1]]
        return sides

    def even(self, diagonal: float, tolerance: float) -> Flags:
        """The faces over which a grid of cells with that diagonal would keep to `tolerance`."""
        rows, (_, turns, broken) = self.rows, self._joints
        stations, steps = rows[:, STATION], np.diff(rows, axis=0)
        rises = (steps[:, Z, None] + steps[:, [CROSS_FALL]] * [-self.size, self.size]).T
        grades = np.pad(rises / steps[:, STATION], [(0, 0), (1, 1)], "edge")
        slopes = np.abs(grades[:, 1:]).max(axis=0) + np.abs(rows[:, CROSS_FALL])
        bends = np.abs(np.diff(grades)).max(axis=0) + np.abs(turns) * slopes
        errors = bends * (diagonal + self.size) / 4 + self.crown / (2 * self.lanes) ** 2
        errors[1:] += np.abs(steps[:, CROSS_FALL]) * self.size / 4
        ends = np.pad(self._aloft, 1, constant_values=True)
        rough = stations[(errors > tolerance) | broken | ends[:-1] | ends[1:]]
        along = self.sheet.uvs.imag.T
        first = rough.searchsorted(along.min(axis=0) - diagonal)
        return np.asarray(first == rough.searchsorted(along.max(axis=0) + diagonal))

    @cached_property
    def _centres(self) -> Places:
        return np.asarray(self.rows[:, 0] + 1j * self.rows[:, 1])

    @cached_property
    def _halves(self) -> Floats:
        return np.maximum(self.rows[:, HALF_WIDTH] * (1 - _WITHIN), self.size / 200)

    @cached_property
    def _aloft(self) -> Flags:
        """For each strip."""
        middles = (self.rows[:-1, STATION] + self.rows[1:, STATION]) / 2
        starts, ends = np.reshape(self.gaps, (-1, 2)).T[:, :, None]
        return np.asarray(((middles > starts) & (middles < ends)).any(axis=0))

    @cached_property
    def _joints(self) -> tuple[Places, Floats, Flags]:
        """For each row: the heading up to it, the turn there, and whether that is too sharp."""
        steps = np.diff(self._centres)
        ends = [-1, 0] if self.closed else [0, -1]
        headings = unit(np.concatenate([steps[ends[:1]], steps, steps[ends[1:]]]))
        turns = np.angle(headings[1:] * headings[:-1].conj())
        taken = (self._halves + self.tuck) * np.sin(np.abs(turns) / 2)
        folds = taken[:-1] + taken[1:] > 0.8 * np.abs(steps)
        folds = np.concatenate([folds[ends[:1]], folds, folds[ends[1:]]])
        broken = (np.abs(turns) > _TURN) | ((folds[:-1] | folds[1:]) & (np.abs(turns) > 1e-6))
        return headings[:-1], turns, broken

    @cached_property
    def _sections(self) -> tuple[Indices, Places, Indices]:
        """The row and heading of each cross-section, and the one that each strip starts from."""
        before, turns, broken = self._joints
        row = np.repeat(np.arange(len(turns)), 1 + broken)
        second = np.diff(row, prepend=-1) == 0
        headings = before[row] * directions(turns[row] * np.where(broken[row], second, 0.5))
        return row, headings, np.flatnonzero(np.diff(row))

    def _across(self, row: Indices) -> Floats:
        """For some rows, how far each vertex from the centre outward lies from the line."""
        out = self._halves[row, None] * np.linspace(0, 1, self.lanes + 1)
        return np.column_stack([out, out[:, -1] + self.tuck]) if self.tuck else out

    def _heights(self, row: Indices, out: Floats, left: Floats) -> Floats:
        """At places so far `out` from the line, and so far to the `left` of it."""
        rows, half = self.rows[row], self._halves[row, None]
        crown = self.crown * (out / np.maximum(half, 2 * self.crown)) ** 2
        return np.asarray(rows[:, Z, None] + rows[:, CROSS_FALL, None] * left - crown)

    def _strips(self) -> Sheet:
        row, headings, first = self._sections
        out = self._across(row)
        right = np.column_stack([-out[:, :0:-1], out])
        places = self._centres[row, None] - 1j * headings[:, None] * right
        uvs = right + 1j * self.rows[row, STATION, None]
        heights, count = self._heights(row, right, -right), right.shape[1]
        faces = (first[:, None] * count + np.arange(count - 1)).reshape(-1, 1)
        faces = faces + np.array([0, 1, count + 1, count])
        sheet = Sheet.of(places.ravel(), heights.ravel(), uvs.ravel(), faces, self.size, BODY)
        if self.tuck:
            sheet.ranks.reshape(-1, count - 1)[:, [0, -1]] = END
        return replace(sheet, aloft=self._aloft.repeat(count - 1))

    def _fans(self) -> list[Sheet]:
        """Round the ends, and the outside of each sharp turn. They open anticlockwise."""
        before, turns, broken = self._joints
        joints = np.flatnonzero(broken[:-1])
        ends = np.array([0, len(turns) - 1])[list(self.caps)]
        if not len(row := np.concatenate([joints, ends])):
            return []
        # As angles from the heading up to the row.
        outer = np.where(turns[joints] > 0, -np.pi / 2, np.pi / 2 + turns[joints])
        starts = np.append(outer, np.where(ends, -np.pi / 2, np.pi / 2))
        sweeps = np.append(np.abs(turns[joints]), np.full(len(ends), np.pi))
        counts = np.ceil(sweeps / _TURN).astype(np.intp)
        fan = np.repeat(np.arange(len(row)), counts + 1)
        spoke = spans(0 * counts, counts + 1)
        out = self._across(row[fan])
        offsets = directions(starts[fan] + sweeps[fan] * spoke / counts[fan])[:, None] * out
        places = self._centres[row[fan], None] + before[row[fan], None] * offsets
        uvs = 1j * (offsets + self.rows[row[fan], STATION, None])
        heights, count = self._heights(row[fan], out, offsets.imag), out.shape[1]
        index = np.arange(out.size).reshape(out.shape)
        index[:, 0] = index[np.flatnonzero(spoke == 0)[fan], 0]
        one = np.flatnonzero(spoke < counts[fan])
        a, b = index[one], index[one + 1]
        faces = np.stack([a[:, 1:], b[:, 1:], b[:, :-1], a[:, :-1]], axis=-1).reshape(-1, 4)
        sheet = Sheet.of(places.ravel(), heights.ravel(), uvs.ravel(), faces, self.size, BODY)
        ranks = sheet.ranks.reshape(-1, count - 1)
        ranks[fan[one] >= len(joints)] = END
        if self.tuck:
            ranks[:, -1] = END
        strip = row[fan[one]].clip(max=len(self._aloft) - 1)
        aloft = self._aloft[strip] & self._aloft[(row[fan[one]] - 1).clip(0)]
        return [replace(sheet, aloft=aloft.repeat(count - 1))]


def stationed(points: Floats, sections: Floats) -> Floats:
    """A ribbon's line, from (x, y, z) points and the half-width and cross fall at each."""
    return np.column_stack([points, sections, stations_of(points)])
