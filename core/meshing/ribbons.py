"""A strip of quads along a line.

Round a turn, the inner edge is mitred and the outer one goes round in short steps. Where a mitre
would fold a quad, the strip ends square and starts again, and a fan fills the outside of the turn.
The two then overlap on the inside, and are cut like any other faces that do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Indices, Places, counted_off, directions
from ..geometry import lines
from ..geometry.lines import stations_of
from ..kernels.edges import CROSS_FALL, HALF_WIDTH, Z
from .convex import unit
from .sheet import BODY, END, Sheet

#: After a corridor's first five columns: the distance along it.
STATION = CROSS_FALL + 1
#: An outer edge turns by no more than the first at a vertex. No turn over the second is mitred.
_TURN, _MITRED = np.radians([15.5, 100])
_STRAIGHT = np.radians(0.1)
#: Mitres take no more than this share of an edge.
_TAKEN = 0.9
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
        close = np.diff(own, prepend=-np.inf) < step  # across the side of a cell
        own = own[~close | np.roll(close, 1)]
        wanted = np.union1d(own[np.abs(own[:, None] - fixed).min(axis=1) > step], fixed)
        rows = np.column_stack([np.interp(wanted, stations, column) for column in line.T])
        moves = np.abs(np.diff(rows[:, :Z], axis=0)).max(axis=1) > step / 1000
        if not moves.any():
            return rows[:0]
        rows = lines.divided(rows[np.append(True, moves)], self.size)
        # Points at which it runs straight on keep clear of the mitres.
        turns = np.abs(_turns(rows[:, 0] + 1j * rows[:, 1], closed=self.closed)[1])
        stations, room = rows[:, STATION], 2 * self._mitres(rows, turns) + step
        needed = (turns > _STRAIGHT) | np.isin(stations, fixed)
        needed[[0, -1]] = True
        after = np.maximum.accumulate(np.where(needed, stations + room, -np.inf))
        before = np.minimum.accumulate(np.where(needed, stations - room, np.inf)[::-1])[::-1]
        return np.asarray(rows[needed | ((stations > after) & (stations < before))])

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
        row, outward, _, first = self._sections
        left, right = self._centres[row] + outward * self._halves[row]
        first, sides = first[~self._aloft[row[first].clip(max=len(self._aloft) - 1)]], []
        for run in np.split(first, np.flatnonzero(np.diff(first) > 1) + 1) if len(first) else []:
            for side in right[run[0] : run[-1] + 2], left[run[0] : run[-1] + 2][::-1]:
                sides.append(side[np.append(True, side[1:] != side[:-1])])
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

    def reversed(self) -> "Ribbon":
        line, end = self.line[::-1].copy(), self.line[-1, STATION]
        line[:, CROSS_FALL], line[:, STATION] = -line[:, CROSS_FALL], end - line[:, STATION]
        gaps = [(end - stop, end - start) for start, stop in self.gaps]
        return replace(self, line=line, gaps=gaps, caps=self.caps[::-1])

    def _mitres(self, rows: Floats, turns: Floats) -> Floats:
        """How much each turn takes from the inner edge, on either side of it."""
        return np.asarray((rows[:, HALF_WIDTH] + self.tuck) * np.tan(turns.clip(0, _MITRED) / 2))

    @cached_property
    def _joints(self) -> tuple[Places, Floats, Flags]:
        """For each row: the heading up to it, the turn there, and whether that has no mitre."""
        before, turns = _turns(self._centres, closed=self.closed)
        taken = np.array([self._mitres(self.rows, way * turns) for way in (1, -1)])
        folds = taken[:, :-1] + taken[:, 1:] > _TAKEN * np.abs(np.diff(self._centres))
        folds = np.pad(folds, [(0, 0), (1, 1)], "wrap")
        folded = (folds[:, :-1] | folds[:, 1:]) & (taken > _WITHIN * self.size)
        return before, turns, folded.any(axis=0) | (np.abs(turns) > _MITRED)

    @cached_property
    def _sections(self) -> tuple[Indices, Places, Floats, Indices]:
        """The lines of vertices across it, of which a sharp turn has several.

        For each: its row, the steps from there to the left and to the right for each metre of
        width, and its angle from the middle of the turn. Then those that faces go on from.
        """
        before, turns, broken = self._joints
        steps = np.where(broken, 1, np.ceil(np.abs(turns) / _TURN) * (np.abs(turns) > _TURN))
        counts = steps.astype(np.intp) + 1
        # A closed line goes round its first turn when it comes back to it.
        row, spoke = counted_off(counts)
        row, spoke = row[counts[0] - 1 :], spoke[counts[0] - 1 :]
        turn, square = turns[row], broken[row]
        swing = turn * np.where(steps[row] > 0, spoke / steps[row].clip(1) - 0.5, 0)
        outer = 1j * before[row] * directions(turn / 2 + swing)
        mitre = 1j * before[row] * directions(turn / 2) / np.cos(turn * ~square / 2)
        inner = np.where(square, outer, mitre)
        outward = np.where(turn > 0, [inner, -outer], [outer, -inner])
        first = np.flatnonzero((np.diff(row) > 0) | ~square[:-1])
        return row, outward, swing * ~square, first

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
        row, outward, swing, first = self._sections
        out = self._across(row)
        right = np.column_stack([-out[:, :0:-1], out])
        places = np.abs(right) * np.where(right < 0, outward[0, :, None], outward[1, :, None])
        places += self._centres[row, None]
        _, turns, broken = self._joints
        outer, count = right * turns[row, None] > 0, right.shape[1]
        uvs = right + 1j * (self.rows[row, STATION, None] + outer * right * swing[:, None] / 2)
        faces = (first[:, None] * count + np.arange(count - 1)).reshape(-1, 1)
        faces = faces + np.array([0, 1, count + 1, count])
        heights = self._heights(row, right, -right).ravel()
        sheet = Sheet.of(places.ravel(), heights, uvs.ravel(), faces, self.size, BODY)
        if self.tuck:
            sheet.ranks.reshape(-1, count - 1)[:, [0, -1]] = END

        # Round a mitred turn only the outer vertices move on, so some quads are triangles.
        index = np.arange(right.size).reshape(right.shape)
        index = np.where(outer | broken[row, None], index, index[row.searchsorted(row)])
        if self.closed and not broken[0]:
            index = np.where(np.isin(index, index[-1]), index % count, index)
        faces = index.ravel()[faces]
        order = np.where((faces[:, 0] == faces[:, 3])[:, None], [0, 1, 2, 2], [0, 1, 2, 3])
        order[faces[:, 1] == faces[:, 2]] = 0, 1, 3, 3
        strips = np.append(self._aloft, self._aloft[0])
        aloft = strips[row[first]] & strips[(row[first + 1] - 1).clip(0)]
        return replace(sheet, faces=faces, aloft=aloft.repeat(count - 1)).reordered(order)

    def _fans(self) -> list[Sheet]:
        """Round the ends, and the outside of each turn with no mitre. They open anticlockwise."""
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
        fan, spoke = counted_off(counts + 1)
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


def _turns(centres: Places, *, closed: bool) -> tuple[Places, Floats]:
    """For each point of a line: the heading up to it, and the angle by which it turns left."""
    headings = np.pad(unit(np.diff(centres)), 1, "wrap" if closed else "edge")
    return headings[:-1], np.angle(headings[1:] * headings[:-1].conj())


def stationed(points: Floats, sections: Floats) -> Floats:
    """A ribbon's line, from (x, y, z) points and the half-width and cross fall at each."""
    return np.column_stack([points, sections, stations_of(points)])
