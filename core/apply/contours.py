"""Trace the edge of a footprint, and the line where its bank ends."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, counted_off
from ..field.samples import Cloud
from ..geometry.lines import divided, looped
from ..steps import Steps
from .footprints import Footprint
from .grading import Grading

POINTS_A_STEP = 400


def traced(grading: Grading, line: Floats, *, of_bank: bool) -> Steps[Floats]:
    """Segments, as (n, 2, 2), along a footprint's edge or its bank's, beside one of its lines.

    They go straight on past the rounded corners of a junction.
    """
    footprint, reach = grading.footprint.plain, grading.bank.reach * of_bank
    plan = line[np.append(True, np.diff(line[:, :2], axis=0).any(axis=1)), :2]
    length = float(np.hypot(*np.diff(plan, axis=0).T).sum())
    plan = divided(plan, max((footprint.half_width + reach) / 4, length / 400))
    laps = [plan, plan[::-1]] if (plan[0] == plan[-1]).all() else [np.vstack([plan, plan[-2::-1]])]
    slack = 1e-2 * (footprint.half_width + reach) + 1e-4 * length
    segments = [np.empty((0, 2, 2))]
    for bases, normals in (part for lap in laps for part in _in_parts(*_fanned(lap))):
        distance = np.full(len(bases), reach)
        if of_bank and grading.reaches:
            distance = grading.reaches.at(*bases.T)[1]
        out = footprint.half_width + distance + slack
        # Step out too far, then back by what is over: the footprint may be narrower here.
        over = np.minimum(_distances(footprint, bases + normals * out[:, None], out), out)
        points = bases + normals * (out - np.maximum(over - distance - slack, 0))[:, None]
        off = np.abs(_distances(footprint, points, out) - distance - slack)
        sound = off < slack / 2 + 0.02 * distance
        segments.append(np.stack([points[:-1], points[1:]], axis=1)[sound[:-1] & sound[1:]])
        yield
    return np.concatenate(segments)


def _distances(footprint: Footprint, points: Floats, about: Floats) -> Floats:
    return footprint.distances(Cloud(*points.T.copy()), None, 2 * float(about.max()))


def _in_parts(bases: Floats, normals: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Each part starts with the point that the last one ended with."""
    for start in range(0, len(bases) - 1, POINTS_A_STEP):
        part = slice(start, start + POINTS_A_STEP + 1)
        yield bases[part], normals[part]


def _fanned(lap: Floats) -> tuple[Floats, Floats]:
    """Points around a closed line with their normals to the left, fanned out at each corner."""
    east, north = np.diff(lap, axis=0).T
    heading = np.arctan2(north, east)
    arriving = np.roll(heading, 1)
    turn = (heading - arriving + np.pi + 1e-6) % (2 * np.pi) - np.pi  # a U-turn goes clockwise
    counts = (np.abs(turn) / 0.15).astype(np.intp) + 1
    point, rank = counted_off(counts)
    part = (rank + 0.5) / counts[point]
    angle = arriving[point] + turn[point] * part
    return looped(lap[point]), looped(np.column_stack([-np.sin(angle), np.cos(angle)]))
