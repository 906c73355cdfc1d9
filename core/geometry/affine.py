"""Find the transform that has moved some points, from where they were and where they are.

A few of the points may have been moved otherwise too, so a plain least-squares fit will not do. The
fit is made on the half that agree best. The points are float32, which sets every tolerance.
"""

from collections.abc import Iterable

import numpy as np

from ..arrays import Flags, Floats, Indices

#: Any four points fit some transform, so a fit means nothing unless more agree with it.
FEWEST = 8
_MOST_FITTED = 1000
#: What a few roundings to float32 do to a coordinate, as a share of its size.
_ROUNDING = 1e-6
_HANDFULS = 64


def transform_points(matrix: Floats, points: Floats) -> Floats:
    """Apply a 4 x 4 matrix to (n, 3) points, or an upright one to (n, 2) points."""
    axes = points.shape[-1]
    return np.asarray(points @ matrix[:axes, :axes].T + matrix[:axes, 3])


def flag_explained(matrix: Floats, before: Floats, after: Floats) -> Flags:
    """Flag the (n, 3) points that a matrix takes from `before` to `after`, but for rounding."""
    if not len(before):
        return np.zeros(0, dtype=bool)
    low, high = np.percentile(after[:: len(after) // _MOST_FITTED + 1], [10, 90], axis=0)
    size = transform_points(np.abs(matrix), np.abs(before)) + (high - low).max()
    return np.asarray(
        (np.abs(transform_points(matrix, before) - after) <= _ROUNDING * size).all(axis=1)
    )


def keeps_plan(matrix: Floats) -> bool:
    """Whether a matrix from `fit_transform` changes nothing but heights."""
    return np.array_equal(matrix[:2], np.eye(4)[:2])


def fit_transform(before: Floats, after: Floats, guesses: Iterable[Floats] = ()) -> Floats | None:
    """Find the 4 x 4 matrix that explains the most of (n, 3) points, if that is over half of them.

    A tie goes to the identity, or else to the first of the `guesses`. Guesses matter for points in
    one plane, which do not show what became of the direction across that plane.

    >>> cube = np.indices((2, 2, 2), dtype=float).reshape(3, -1).T
    >>> fit_transform(cube, cube * (1, 1, 3))[2, 2].round(6).item()
    3.0
    """
    if not len(before):
        return None
    is_moved = (before != after).any(axis=1)
    moved, (before, after) = _sample(before[is_moved], after[is_moved]), _sample(before, after)
    candidates = [np.eye(4), *guesses]
    fit = _fit_most(before, after) if len(before) >= FEWEST and is_moved.sum() > 1 else None
    # Some matrix takes any one point anywhere and leaves a plane still. So on flat ground, a fit
    # can be trusted only if it also explains most of what has moved.
    if fit is not None and flag_explained(fit, *moved).mean() > 0.5:
        candidates.append(fit)
    counts = [flag_explained(each, before, after).sum() for each in candidates]
    return candidates[np.argmax(counts)] if 2 * max(counts) > len(before) else None


def _sample(before: Floats, after: Floats) -> tuple[Floats, Floats]:
    """Return few enough of the pairs to fit. A stride might pick one column of a grid."""
    if len(before) <= _MOST_FITTED:
        return before, after
    some = np.random.default_rng(0).integers(len(before), size=_MOST_FITTED)
    return before[some], after[some]


def is_flat(points: Floats) -> bool:
    """Whether (n, 3) points lie in one plane."""
    return _find_axes(points)[1] < 3


def _fit_most(before: Floats, after: Floats) -> Floats | None:
    """Fit all the points, or failing that, those that agree with the best half."""
    matrix = _fit(before, after)
    if matrix is None or flag_explained(matrix, before, after).all():
        return matrix
    best = _pick_best_half(before, after)
    if (matrix := _fit(before[best], after[best])) is None:
        return None
    explained = flag_explained(matrix, before, after)
    return _fit(before[explained], after[explained]) if explained.sum() >= FEWEST else None


def _pick_best_half(before: Floats, after: Floats) -> Indices:
    """Fit many handfuls of points. Return the half that suits the best of those fits best."""
    rows = np.column_stack([before - before.mean(axis=0), np.ones(len(before))])
    handfuls = np.random.default_rng(0).integers(len(before), size=(_HANDFULS, 5))
    fits = np.linalg.pinv(rows[handfuls], _ROUNDING) @ after[handfuls]
    errors = np.abs(rows @ fits - after).sum(axis=2)
    return np.argsort(errors[np.median(errors, axis=1).argmin()])[: len(before) // 2 + 1]


def _find_axes(points: Floats) -> tuple[Floats, int]:
    """Return the points' principal axes, widest first, and along how many they spread at all."""
    _, spreads, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    noise = _ROUNDING * np.abs(axes) @ (np.abs(points).max(axis=0) + np.ptp(points, axis=0).max())
    return axes, int((spreads > noise * len(points) ** 0.5).sum())


def _fit(before: Floats, after: Floats) -> Floats | None:
    """Fit by least squares. Return None if the points lie on a line, or have been flattened."""
    axes, count = _find_axes(before)
    if count < 2 or _find_axes(after)[1] < count:
        return None
    start, end = before.mean(axis=0), after.mean(axis=0)
    images = np.linalg.lstsq((before - start) @ axes[:count].T, after - end, rcond=None)[0]
    same_plan = np.array_equal(before[:, :2], after[:, :2])
    if count == 2:
        axes[2] = np.cross(*axes[:2])
        up = np.array([0, 0, 1.0])
        if same_plan and abs(axes[2, 2]) > _ROUNDING:
            axes[2], across = up, up
        else:
            across = _map_normal(images, axes[2])
        images = np.vstack([images, across])
    matrix = np.eye(4)
    matrix[:3, :3] = np.linalg.solve(axes, images).T
    matrix[:3, 3] = end - matrix[:3, :3] @ start
    if same_plan:
        matrix[:2] = np.eye(4)[:2]
    return matrix


def _map_normal(images: Floats, normal: Floats) -> Floats:
    """Guess what became of a plane's normal, from the `images` of the plane's two axes.

    The normal is turned and scaled with the plane. A plane that is turned over counts as mirrored.
    """
    turned = np.cross(*images)
    area = np.linalg.norm(turned)
    return np.asarray(turned / area**0.5 * (-1 if turned @ normal < -0.999 * area else 1))
