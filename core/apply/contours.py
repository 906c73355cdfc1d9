"""Trace the line that runs at a given distance from a footprint."""

import numpy as np

from ..arrays import Floats, spans
from ..field.samples import Cloud
from ..geometry.lines import divided, looped
from .footprints import Footprint


def traced(footprint: Footprint, line: Floats, half_width: float, distance: float) -> Floats:
    """Segments, as (n, 2, 2), that run at `distance` from a footprint, beside one of its lines.

    `half_width` is the furthest that the footprint extends from the line.
    """
    plan = line[np.append(True, np.diff(line[:, :2], axis=0).any(axis=1)), :2]
    length = float(np.hypot(*np.diff(plan, axis=0).T).sum())
    plan = divided(plan, max((half_width + distance) / 4, length / 400))
    laps = [plan, plan[::-1]] if (plan[0] == plan[-1]).all() else [np.vstack([plan, plan[-2::-1]])]
    slack = 1e-2 * (half_width + distance) + 1e-4 * length
    out = half_width + distance + slack

    def measured(points: Floats) -> Floats:
        return footprint.distances(Cloud(*points.T.copy()), None, 2 * out)

    segments = []
    for lap in laps:
        bases, normals = _fanned(lap)
        # Step out too far, then back by what is over: the footprint may be narrower here.
        over = np.minimum(measured(bases + normals * out), out) - distance - slack
        points = bases + normals * (out - np.maximum(over, 0))[:, None]
        sound = np.abs(measured(points) - distance - slack) < slack / 2 + 0.02 * distance
        pairs = np.stack([points[:-1], points[1:]], axis=1)
        segments.append(pairs[sound[:-1] & sound[1:]])
    return np.concatenate(segments)


def _fanned(lap: Floats) -> tuple[Floats, Floats]:
    """Points around a closed line with their normals to the left, fanned out at each corner."""
    east, north = np.diff(lap, axis=0).T
    heading = np.arctan2(north, east)
    arriving = np.roll(heading, 1)
    turn = (heading - arriving + np.pi + 1e-6) % (2 * np.pi) - np.pi  # a U-turn goes clockwise
    counts = (np.abs(turn) / 0.15).astype(np.intp) + 1
    point = np.repeat(np.arange(len(counts)), counts)
    part = (spans(np.zeros_like(counts), counts) + 0.5) / counts[point]
    angle = arriving[point] + turn[point] * part
    return looped(lap[point]), looped(np.column_stack([-np.sin(angle), np.cos(angle)]))
