"""Baked edits that cells cannot hold. They are kept beneath the stack, as a part of the ground.

They are resolved on a snapshot of the ground that they were baked on, so nothing moves them again.
What has been done to the ground since is added to their heights, and so comes out on top.
"""

import math
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..apply.hand_work import HandWork
from ..apply.stack import Stack
from ..arrays import Floats, fingerprint
from ..edits.options import OPTIONS
from ..edits.shapes import Area, Edit
from ..field.grid import Grid, Ground, Window, heights_at
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..progress import checkpoint
from ..resolve.edit import ResolvedEdit, resolve_edit
from ..resolve.stack import stack_of
from .heightfield import Heightfield

#: Gives the ground's heights at (n, 2+) points, and NaN where it has none.
Probe = Callable[[Floats], Floats]

#: A snapshot goes so many cells past what its edits have read and changed.
_MARGIN = 8
#: The lengths that go up and down. The others lie on the plan.
_UPRIGHT = "height", "depth", "offset", "wall_height", "clearance"
#: So many samples a side tell whether the ground has been raised or stretched as a whole.
_WITNESSES = 32


@dataclass(frozen=True, eq=False)
class Snapshot:
    field: Heightfield
    #: The upright 4 x 4 matrix from its own space to the terrain's frame.
    placement: Floats

    @classmethod
    def of(cls, ground: Ground, rect: Rect) -> "Snapshot":
        """It has at least a cell, even if `rect` misses the ground."""
        grid = ground.grid
        corners = np.reshape(rect, (2, 2)).clip(grid.bounds[:2], grid.bounds[2:])
        window = grid.window_of(Rect.around(corners).grown(_MARGIN * grid.diagonal))
        return cls(
            Heightfield(ground.read(window), grid.cell_size, grid.rect_of(window)[:2]), np.eye(4)
        )

    def moved(self, matrix: Floats) -> "Snapshot":
        return Snapshot(self.field, matrix @ self.placement)

    def points(self, rows: np.ndarray, cols: np.ndarray) -> Floats:
        """Some of its samples, as (n, 3) in the frame."""
        plan = np.column_stack([cols, rows]) * self.field.cell_size + self.field.origin
        return _mapped(self.placement, np.column_stack([plan, self.field.heights[rows, cols]]))

    def heights_at(self, points: Floats) -> Floats:
        own = _mapped(np.linalg.inv(self.placement), points[:, :2])
        return np.asarray(heights_at(self.field, own) * self.placement[2, 2] + self.placement[2, 3])

    def in_frame(self) -> Heightfield:
        """On a grid along the frame's axes. That has its very samples, unless it is turned."""
        cell_size = self.field.cell_size * np.hypot(*self.placement[:2, :2])
        grid = Grid.covering(_around(self.placement, self.field.grid.bounds), tuple(cell_size))
        heights = self.heights_at(_places_of(grid)).reshape(grid.shape)
        return Heightfield(heights, grid.cell_size, grid.origin)


@dataclass(frozen=True, eq=False)
class Frozen:
    """What one bake has kept."""

    #: Tells it from any other.
    identity: str
    #: In the space of `ground`, which is what they were resolved on.
    edits: Sequence[Edit]
    ground: Snapshot
    #: The ground with no hand work since. It differs from `ground` after a resampling.
    datum: Snapshot
    #: The datum that each earlier bake had at the time.
    datums_below: Sequence[Snapshot] = ()

    @classmethod
    def of(
        cls, resolved: Sequence[ResolvedEdit], ground: Ground, earlier: Sequence["Frozen"]
    ) -> "Frozen":
        snapshot = Snapshot.of(ground, _bounds_of(resolved))
        edits, below = [each.edit for each in resolved], [each.datum for each in earlier]
        return cls(uuid.uuid4().hex, edits, snapshot, snapshot, below)

    def moved(self, matrix: Floats) -> "Frozen":
        below = [each.moved(matrix) for each in self.datums_below]
        ground, datum = self.ground.moved(matrix), self.datum.moved(matrix)
        return replace(self, ground=ground, datum=datum, datums_below=below)


class _Solved(NamedTuple):
    """One bake, as it lies now."""

    frozen: Frozen
    results: list[ResolvedEdit]
    #: What has been done over it, if anything, and its results with that.
    work: HandWork | None
    worked: list[ResolvedEdit]


class Settled:
    """All of a terrain's frozen edits, resolved where the terrain lies now."""

    def __init__(self, source: Sequence[Frozen], bakes: Iterable[_Solved]) -> None:
        self.source, self._bakes = source, list(bakes)
        self.results = [result for bake in self._bakes for result in bake.worked]

    @cached_property
    def stack(self) -> Stack:
        return stack_of(self.results)

    @property
    def frozen(self) -> list[Frozen]:
        return [each.frozen for each in self._bakes]

    def following(self, bakes: Sequence[Frozen], probe: Probe, slack: float) -> "Settled":
        """On the ground that `probe` gives, in which differences up to `slack` are rounding."""
        solved: list[_Solved] = []
        known = {_key_of(each.frozen): each for each in self._bakes}
        for bake in bakes:
            frozen = bake.moved(_whole_rise(bake.datum, probe, slack))
            last = known.get(_key_of(frozen))
            results = last.results if last else (_resolving(frozen, solved, slack))
            work = _work_on(frozen.datum, probe, results, slack)
            if last and (work and work.fingerprint) == (last.work and last.work.fingerprint):
                solved.append(_Solved(frozen, results, last.work, last.worked))
            else:
                solved.append(_Solved(frozen, results, work, _with_work(results, work)))
        return Settled(bakes, solved)

    def resampled(self, ground: Ground) -> list[Frozen]:
        """The same, for when that is the ground. The change of cells is no hand work."""
        found = []
        for frozen, results, work, _ in self._bakes:
            datum = Snapshot.of(ground, _bounds_of(results))
            if work:
                heights = datum.field.heights
                heights -= work.at(*_places_of(datum.field.grid).T).reshape(heights.shape)
            found.append(replace(frozen, datum=datum))
        return found


NONE_SETTLED = Settled((), ())


def _bounds_of(results: Iterable[ResolvedEdit]) -> Rect:
    """Of all that they have read or changed."""
    rects = []
    for each in results:
        rects += [each.bounds, each.surveyed.bounds, each.surveyed_independently.bounds]
        rects += map(Rect.around, each.edit.lines)
    return Rect.enclosing(rects)


def _key_of(frozen: Frozen) -> bytes:
    """Equal for bakes that resolve alike."""
    return fingerprint(frozen.identity, frozen.ground.placement)


def _resolving(frozen: Frozen, earlier: Sequence[_Solved], slack: float) -> list[ResolvedEdit]:
    below: list[ResolvedEdit] = []
    for bake, datum in zip(earlier, frozen.datums_below, strict=True):
        work = _work_on(datum, frozen.ground.heights_at, bake.results, slack)
        below += _with_work(bake.results, work)
    ground, stack, results = frozen.ground.in_frame(), stack_of(below), []
    for edit in frozen.edits:
        checkpoint()
        results.append(resolve_edit(_moved(edit, frozen.ground.placement), ground, stack))
        stack = stack.topped(results[-1].grading)
    return results


def _whole_rise(datum: Snapshot, probe: Probe, slack: float) -> Floats:
    """The matrix that raises or stretches the datum as most of the ground has been, if it has.

    So water goes along with a mesh that the user has moved in Z, whether or not that was applied.
    """
    rows, cols = (
        np.linspace(0, each - 1, _WITNESSES).astype(np.intp) for each in datum.field.grid.shape
    )
    points, matrix = datum.points(rows.repeat(_WITNESSES), np.tile(cols, _WITNESSES)), np.eye(4)
    pairs = np.column_stack([points[:, 2], probe(points)])
    before, now = pairs[~np.isnan(pairs).any(axis=1)].T
    if not len(now) or np.median(np.abs(now - before)) <= slack:
        return matrix
    order, half = np.argsort(before), len(now) // 2
    spans, rises = (each[order[len(now) - half :]] - each[order[:half]] for each in (before, now))
    scale = np.median(rises[spans > slack] / spans[spans > slack]) if (spans > slack).any() else 1
    lift = np.median(now - scale * before)
    if scale > 0 and np.median(np.abs(now - scale * before - lift)) <= slack:
        matrix[2, 2:] = scale, lift
    return matrix


def _work_on(
    datum: Snapshot, probe: Probe, results: Sequence[ResolvedEdit], slack: float
) -> HandWork | None:
    """How far the ground lies above the datum, where some edits reach."""
    grid, to_own = datum.field.grid, np.linalg.inv(datum.placement)
    near, rises = np.zeros(grid.shape, bool), np.zeros(grid.shape, np.float32)
    for rect in Region.joining(each.grading.region for each in results if each.grading):
        near[grid.window_of(_around(to_own, rect).grown(grid.diagonal)).slices] = True
    if near.any():
        points = datum.points(*np.nonzero(near))
        found = probe(points) - points[:, 2]
        rises[near] = np.where(np.abs(found) > slack, found, 0)
    rows, cols = (np.flatnonzero(rises.any(axis=axis)).tolist() for axis in (1, 0))
    if not rows:
        return None
    window = Window(rows[0], rows[-1] + 1, cols[0], cols[-1] + 1).grown(1).clipped(grid.whole)
    field = Heightfield(rises[window.slices].copy(), grid.cell_size, grid.rect_of(window)[:2])
    return HandWork(field, to_own)


def _with_work(results: Sequence[ResolvedEdit], work: HandWork | None) -> list[ResolvedEdit]:
    if work is None:
        return list(results)
    worked = _around(np.linalg.inv(work.placement), work.rises.grid.bounds)
    return [
        replace(each, grading=replace(each.grading, hand_work=work))
        if each.grading and each.grading.region.reaches(worked)
        else each
        for each in results
    ]


def _places_of(grid: Grid) -> Floats:
    samples = grid.samples(grid.whole)
    return np.column_stack(samples.positions(np.arange(samples.size)))


def _around(matrix: Floats, rect: Rect) -> Rect:
    return Rect.around(_mapped(matrix, np.take(rect, [(0, 1), (2, 1), (2, 3), (0, 3)])))


def _mapped(matrix: Floats, points: Floats) -> Floats:
    """(n, 2) or (n, 3) points, by an upright matrix."""
    axes = points.shape[1]
    return np.asarray(points @ matrix[:axes, :axes].T + matrix[:axes, 3])


def _moved(edit: Edit, matrix: Floats) -> Edit:
    """As ground would go. Under a scale that differs from x to y, its widths take the mean."""
    area, upward = float(np.linalg.det(matrix[:2, :2])), float(matrix[2, 2])
    across, options = math.sqrt(abs(area)), dict(edit.options)

    def tilted(degrees: np.ndarray) -> np.ndarray:
        return np.asarray(np.degrees(np.arctan(np.tan(np.radians(degrees)) * upward / across)))

    for name, value in edit.options.items():
        if value and OPTIONS[name].kind == "length":
            options[name] = value * (upward if name in _UPRIGHT else across)
        elif value and upward != across and name in ("cut_angle", "fill_angle"):
            options[name] = min(max(float(tilted(value)), OPTIONS[name].low), OPTIONS[name].high)
        elif value and name == "max_grade":
            options[name] = min(value * upward / across, OPTIONS[name].high)
    if edit.height is not None:
        options["height"] += float(matrix[2, 3])
    if edit.anchor:
        (x, y), (east, north) = _mapped(matrix, np.array([edit.anchor[:2]]))[0], matrix[:2, 0]
        options["anchor"] = x, y, edit.anchor[2] + math.degrees(math.atan2(north, east))
    lines = [_mapped(matrix, line) for line in edit.lines]
    if isinstance(edit, Area):
        return Area(lines, **options)
    gaps = [(start * across, end * across) for start, end in edit.gaps]
    tilt = (np.sign(area) * tilted(np.asarray(edit.tilt))).clip(-85, 85)
    return replace(edit, line=lines[0], gaps=gaps, tilt=tilt, **options)
