"""Fill the samples that have no data.

The fill is a membrane stretched over each void: every sample is the mean of its neighbours
(Laplace's equation). That is smooth, continues a plane across a hole, and can hold no pit or peak.
Relaxing towards it directly takes as many steps as the void has samples across, so it is solved on
a coarser grid first, and conjugate gradients mend only what the finer grid adds.
"""

import numpy as np

from ..arrays import Floats, Heights, Indices

#: Each grid gets about this many updates of a sample. Small voids converge, and vast ones nearly.
_WORK = 30_000_000
_FEWEST_STEPS = 16
#: Stop when each sample is within this share of the heights' range of its neighbours' mean.
_TOLERANCE = 1e-8


def fill_membrane(heights: Heights, across: float = 0.5) -> Heights:
    """Return the heights with no NaN. At least one must be known.

    The neighbours in a row have the weight `across`, and those in a column the rest.
    """
    voids = np.flatnonzero(np.isnan(heights))
    if not len(voids):
        return heights
    coarse = fill_membrane(_halve(heights), across)
    result = heights.copy()
    flat = result.reshape(-1)
    flat[voids] = _double(coarse, heights.shape).reshape(-1)[voids]
    low, high = float(np.nanmin(heights)), float(np.nanmax(heights))
    flat[voids] = np.clip(_solve(result, voids, across, (high - low) * _TOLERANCE), low, high)
    return result


def _halve(heights: Heights) -> Heights:
    """Return the mean of the known samples in each block of 2 × 2."""
    rows, cols = heights.shape
    padded = np.pad(heights, ((0, rows % 2), (0, cols % 2)), mode="edge")
    blocks = np.stack([padded[row::2, col::2] for row in (0, 1) for col in (0, 1)])
    count = np.count_nonzero(~np.isnan(blocks), axis=0)
    return np.asarray(np.nansum(blocks, axis=0) / np.where(count, count, np.nan), np.float32)


def _double(coarse: Heights, shape: tuple[int, ...]) -> Heights:
    fine: Heights | Floats = np.pad(coarse, 1, mode="edge").repeat(2, axis=0).repeat(2, axis=1)
    fine = (fine[1:-3] + 2 * fine[2:-2] + fine[3:-1]) / 4
    fine = (fine[:, 1:-3] + 2 * fine[:, 2:-2] + fine[:, 3:-1]) / 4
    return np.asarray(fine[: shape[0], : shape[1]], np.float32)


def _solve(guess: Heights, voids: Indices, across: float, tolerance: float) -> Floats:
    """Return better heights for the samples at the flat indices `voids`, by conjugate gradients."""
    rows, cols = guess.shape
    row, col = np.divmod(voids, cols)
    # On the border a sample stands in for its missing neighbour, so the fill runs out level.
    around = [voids - (col > 0), voids + (col < cols - 1)]
    around += [voids - cols * (row > 0), voids + cols * (row < rows - 1)]

    def excess(values: Floats, own: Floats) -> Floats:
        west, east, south, north = (values.take(each) for each in around)
        return own - (west + east) * (across / 2) - (south + north) * ((1 - across) / 2)

    everywhere = guess.reshape(-1).astype(np.float64)
    solution = everywhere[voids]
    residual = -excess(everywhere, solution)
    direction, size = residual.copy(), np.square(residual).sum()
    everywhere[:] = 0
    for _ in range(min(max(_WORK // len(voids), _FEWEST_STEPS), 4 * (rows + cols))):
        if np.abs(residual).max() <= tolerance:
            break
        everywhere[voids] = direction
        effect = excess(everywhere, direction)
        step = size / (direction * effect).sum()
        solution += step * direction
        residual -= step * effect
        size, last = np.square(residual).sum(), size
        direction = residual + direction * (size / last)
    return solution
