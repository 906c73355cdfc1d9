"""Measure how rugged some ground is."""

import heapq

import numpy as np


def slopes(ground):
    """In degrees, where there is data."""
    rises = np.hypot(*np.gradient(ground.heights, *ground.cell_size[::-1]))
    return np.degrees(np.arctan(rises[np.isfinite(rises)]))


def flooded(heights):
    """The level to which each sample is under water, when every hollow is full."""
    levels = np.pad(np.full(np.subtract(heights.shape, 2), np.nan), 1) + heights
    shore = [(levels[row, col], row, col) for row, col in np.argwhere(~np.isnan(levels)).tolist()]
    heapq.heapify(shore)
    while shore:
        level, row, col = heapq.heappop(shore)
        for r in range(max(row - 1, 0), min(row + 2, len(heights))):
            for c in range(max(col - 1, 0), min(col + 2, heights.shape[1])):
                if np.isnan(levels[r, c]):
                    levels[r, c] = max(level, heights[r, c])
                    heapq.heappush(shore, (levels[r, c], r, c))
    return levels


def spectrum(ground, lengths):
    """The root mean square of the heights in the octave round each wavelength."""
    heights, (dx, dy) = ground.heights.astype(float), ground.cell_size
    rows, cols = heights.shape
    plane = np.column_stack([*np.indices(heights.shape).reshape(2, -1), np.ones(heights.size)])
    heights -= (plane @ np.linalg.lstsq(plane, heights.ravel(), rcond=None)[0]).reshape(rows, cols)
    taper = np.outer(np.hanning(rows), np.hanning(cols))
    power = np.abs(np.fft.fft2(heights * taper)) ** 2 / (heights.size * (taper**2).sum())
    waves = np.hypot(np.fft.fftfreq(cols, dx), np.fft.fftfreq(rows, dy)[:, None])
    bands = ((waves * each > 0.5**0.5) & (waves * each <= 2**0.5) for each in lengths)
    return np.sqrt([power[band].sum() for band in bands])
