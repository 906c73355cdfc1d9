"""Baked edits that the cells cannot hold. They are kept *frozen* beneath the stack.

They are resolved on a snapshot of the ground that they were baked on, so nothing moves them again.
Whatever has been done to the ground since is *hand work*. It is added to their heights, and so
comes out on top. Once that is done for where the terrain lies now, they are *settled*.
"""

import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .apply.stack import Stack
from .arrays import Floats
from .edits.shapes import Edit
from .edits.transforms import transform_edit
from .field.grid import Grid, Window
from .field.ground import Ground, HandWork, interpolate_points
from .geometry.affine import transform_points
from .geometry.region import Rect, Region
from .progress import checkpoint
from .resolve.edit import ResolvedEdit, resolve_edit
from .resolve.rivers.catchments import ALONE, find_catchments
from .resolve.stack import stack_of
from .terrain.heightfield import Heightfield

#: Returns the ground's heights at (n, 2+) points, and NaN where it has none.
ReadHeights = Callable[[Floats], Floats]

#: A snapshot goes this many cells past what its edits have read and changed.
_MARGIN = 8
#: This many samples a side tell whether the ground has been raised or stretched as a whole.
_TRIAL_SAMPLES = 32


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A copy of some ground, which moves with its terrain."""

    field: Heightfield
    #: The upright 4 x 4 matrix from its own space to the terrain's frame.
    placement: Floats

    @classmethod
    def of(cls, ground: Ground, rect: Rect) -> "Snapshot":
        """Copy the ground around `rect`. That is at least a cell, even if `rect` misses it."""
        grid = ground.grid
        corners = np.reshape(rect, (2, 2)).clip(grid.bounds[:2], grid.bounds[2:])
        window = grid.window_of(Rect.around(corners).grow(_MARGIN * grid.diagonal))
        field = Heightfield(ground.read(window), grid.cell_size, grid.rect_of(window)[:2])
        return cls(field, np.eye(4))

    def move(self, matrix: Floats) -> "Snapshot":
        return Snapshot(self.field, matrix @ self.placement)

    def points(self, rows: np.ndarray, cols: np.ndarray) -> Floats:
        """Return some of its samples, as (n, 3) in the frame."""
        plan = np.column_stack([cols, rows]) * self.field.cell_size + self.field.origin
        return transform_points(
            self.placement, np.column_stack([plan, self.field.heights[rows, cols]])
        )

    def heights_at(self, points: Floats) -> Floats:
        """Return its heights at (n, 2+) points of the frame."""
        own = transform_points(np.linalg.inv(self.placement), points[:, :2])
        return np.asarray(
            interpolate_points(self.field, own) * self.placement[2, 2] + self.placement[2, 3]
        )

    def resample_to_frame(self) -> Heightfield:
        """Return it on a grid along the frame's axes. Unless turned, it keeps its samples."""
        cell_size = self.field.cell_size * np.hypot(*self.placement[:2, :2])
        grid = Grid.cover(_map_rect(self.placement, self.field.grid.bounds), tuple(cell_size))
        heights = self.heights_at(grid.samples(grid.whole).points.reshape(-1, 2)).reshape(
            grid.shape
        )
        return Heightfield(heights, grid.cell_size, grid.origin)


@dataclass(frozen=True, eq=False)
class Frozen:
    """The edits that one bake has kept, and the ground that they were resolved on."""

    #: A random name, which tells this bake from any other.
    identity: str
    #: They are in the own space of `ground`, which is what they were resolved on.
    edits: Sequence[Edit]
    ground: Snapshot
    #: The ground that hand work is measured from. It differs from `ground` after a resampling.
    datum: Snapshot
    #: The datum that each earlier bake had at the time.
    datums_below: Sequence[Snapshot] = ()

    @classmethod
    def of(
        cls, resolved: Sequence[ResolvedEdit], ground: Ground, earlier: Sequence["Frozen"]
    ) -> "Frozen":
        snapshot = Snapshot.of(ground, _find_bounds(resolved))
        edits, below = [each.edit for each in resolved], [each.datum for each in earlier]
        return cls(uuid.uuid4().hex, edits, snapshot, snapshot, below)

    @property
    def key(self) -> tuple[str, bytes]:
        """It is equal for bakes that resolve alike."""
        return self.identity, self.ground.placement.tobytes()

    def move(self, matrix: Floats) -> "Frozen":
        below = [each.move(matrix) for each in self.datums_below]
        ground, datum = self.ground.move(matrix), self.datum.move(matrix)
        return replace(self, ground=ground, datum=datum, datums_below=below)


class _SettledBake(NamedTuple):
    """One bake, resolved where the terrain lies now."""

    frozen: Frozen
    results: list[ResolvedEdit]
    #: The hand work over it, if there is any, and its results with that added.
    work: HandWork | None
    worked: list[ResolvedEdit]


class Settled:
    """All of a terrain's frozen edits, resolved where the terrain lies now.

    `source` is the bakes as they are stored. `frozen` has them raised or stretched with the ground.
    """

    def __init__(self, source: Sequence[Frozen], bakes: Iterable[_SettledBake]) -> None:
        self.source, self._bakes = source, list(bakes)
        self.results = [result for bake in self._bakes for result in bake.worked]

    @cached_property
    def stack(self) -> Stack:
        return stack_of(self.results)

    @property
    def frozen(self) -> list[Frozen]:
        return [each.frozen for each in self._bakes]

    def follow(self, bakes: Sequence[Frozen], read_heights: ReadHeights, slack: float) -> "Settled":
        """Settle some bakes, reusing these results. Differences up to `slack` are rounding."""
        settled: list[_SettledBake] = []
        known = {each.frozen.key: each for each in self._bakes}
        for bake in bakes:
            frozen = bake.move(_find_uniform_rise(bake.datum, read_heights, slack))
            last = known.get(frozen.key)
            results = last.results if last else _resolve_bake(frozen, settled, slack)
            work = _find_hand_work(frozen.datum, read_heights, results, slack)
            if last and (work and work.fingerprint) == (last.work and last.work.fingerprint):
                settled.append(_SettledBake(frozen, results, last.work, last.worked))
            else:
                settled.append(_SettledBake(frozen, results, work, _add_hand_work(results, work)))
        return Settled(bakes, settled)

    def resample(self, ground: Ground) -> list[Frozen]:
        """Return the bakes for a resampled `ground`, so that its new cells are no hand work."""
        found = []
        for frozen, results, work, _ in self._bakes:
            datum = Snapshot.of(ground, _find_bounds(results))
            if work:
                heights = datum.field.heights
                places = datum.field.grid.samples(datum.field.grid.whole).points.reshape(-1, 2)
                heights -= work.at(*places.T).reshape(heights.shape)
            found.append(replace(frozen, datum=datum))
        return found


NONE_SETTLED = Settled((), ())


def _find_bounds(results: Iterable[ResolvedEdit]) -> Rect:
    """Return the bounds of all that some edits have read or changed."""
    rects = []
    for each in results:
        rects += [each.bounds, *(region.bounds for region in each.surveyed)]
        rects += map(Rect.around, each.edit.lines)
    return Rect.enclose(rects)


def _resolve_bake(
    frozen: Frozen, earlier: Sequence[_SettledBake], slack: float
) -> list[ResolvedEdit]:
    """Resolve a bake's edits on top of the earlier bakes, as those lay when it was made."""
    below: list[ResolvedEdit] = []
    for bake, datum in zip(earlier, frozen.datums_below, strict=True):
        work = _find_hand_work(datum, frozen.ground.heights_at, bake.results, slack)
        below += _add_hand_work(bake.results, work)
    ground, stack, results = frozen.ground.resample_to_frame(), stack_of(below), []
    edits = [transform_edit(each, frozen.ground.placement) for each in frozen.edits]
    catchments = find_catchments(edits, ground.grid.bounds)
    for at, edit in enumerate(edits):
        checkpoint()
        results.append(resolve_edit(edit, ground, stack, catchment=catchments.get(at, ALONE)))
        stack = stack.put_on_top(results[-1].grading)
    return results


def _find_uniform_rise(datum: Snapshot, read_heights: ReadHeights, slack: float) -> Floats:
    """Return the matrix that raises or stretches the datum as most of the ground has been.

    So water goes along with a mesh that the user has moved in Z, whether or not that was applied.
    """
    rows, cols = (
        np.linspace(0, each - 1, _TRIAL_SAMPLES).astype(np.intp) for each in datum.field.grid.shape
    )
    points, matrix = datum.points(rows.repeat(len(cols)), np.tile(cols, len(rows))), np.eye(4)
    pairs = np.column_stack([points[:, 2], read_heights(points)])
    before, now = pairs[~np.isnan(pairs).any(axis=1)].T
    if not len(now) or np.median(np.abs(now - before)) <= slack:
        return matrix
    # Fit a line to the pairs by medians, so that hand work on part of the ground does not sway it.
    order, half = np.argsort(before), len(now) // 2
    spans, rises = (each[order[len(now) - half :]] - each[order[:half]] for each in (before, now))
    scale = np.median(rises[spans > slack] / spans[spans > slack]) if (spans > slack).any() else 1
    lift = np.median(now - scale * before)
    if scale > 0 and np.median(np.abs(now - scale * before - lift)) <= slack:
        matrix[2, 2:] = scale, lift
    return matrix


def _find_hand_work(
    datum: Snapshot, read_heights: ReadHeights, results: Sequence[ResolvedEdit], slack: float
) -> HandWork | None:
    """Return how far the ground lies above the datum where some edits reach, if anywhere."""
    grid, to_own = datum.field.grid, np.linalg.inv(datum.placement)
    near, rises = np.zeros(grid.shape, bool), np.zeros(grid.shape, np.float32)
    for rect in Region.join(each.grading.region for each in results if each.grading):
        near[grid.window_of(_map_rect(to_own, rect).grow(grid.diagonal)).slices] = True
    if near.any():
        points = datum.points(*np.nonzero(near))
        found = read_heights(points) - points[:, 2]
        rises[near] = np.where(np.abs(found) > slack, found, 0)
    rows, cols = (np.flatnonzero(rises.any(axis=axis)).tolist() for axis in (1, 0))
    if not rows:
        return None
    window = Window(rows[0], rows[-1] + 1, cols[0], cols[-1] + 1).grow(1).clip(grid.whole)
    field = Heightfield(rises[window.slices].copy(), grid.cell_size, grid.rect_of(window)[:2])
    return HandWork(field, to_own)


def _add_hand_work(results: Sequence[ResolvedEdit], work: HandWork | None) -> list[ResolvedEdit]:
    if work is None:
        return list(results)
    worked = _map_rect(np.linalg.inv(work.placement), work.rises.grid.bounds)
    return [
        replace(each, grading=replace(each.grading, hand_work=work))
        if each.grading and each.grading.region.reaches(worked)
        else each
        for each in results
    ]


def _map_rect(matrix: Floats, rect: Rect) -> Rect:
    return Rect.around(transform_points(matrix, np.take(rect, [(0, 1), (2, 1), (2, 3), (0, 3)])))
