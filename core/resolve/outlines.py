"""Trace the edge of a footprint, and the line where its bank ends."""

import numpy as np

from ..arrays import Floats
from ..field.samples import Cloud, evaluate
from ..kernels.sections import LAP, OUT_X, OUT_Y
from .footprints import Footprint
from .grading import Grading

#: A line is drawn with at least so many segments.
_SEGMENTS = 200


def trace_outlines(grading: Grading) -> tuple[Floats, Floats]:
    """Segments on the plan, as (n, 2, 2): round the footprint, and where its bank ends.

    They go straight on past the rounded corners of a junction. A sloped bank ends at its daylight
    line.
    """
    footprint = grading.footprint.plain
    spacing = float(footprint.edges.table["length"].sum()) / _SEGMENTS
    sections = footprint.sections(spacing)
    edge = _join(footprint, sections, np.full(len(sections), -footprint.inset), spacing)
    if daylight := grading.daylight:
        return edge, _join(footprint, daylight.sections, daylight.toes, np.inf, give=0.15)
    runs = np.full(len(sections), grading.bank.width - footprint.inset)
    return edge, _join(footprint, sections, runs, spacing)


def _join(
    footprint: Footprint, sections: Floats, runs: Floats, spacing: float, give: float = 0.02
) -> Floats:
    """Segments through the places that lie some `runs` along the sections, give or take a share."""
    points = sections[:, :2] + sections[:, OUT_X : OUT_Y + 1] * runs[:, None]
    starts = np.flatnonzero(np.diff(sections[:, LAP], prepend=-1))
    following = np.arange(1, len(points) + 1)
    following[np.append(starts, len(points))[1:] - 1] = starts

    # On the inside of a bend the sections cross, and so end nearer to the footprint than they go.
    # So each segment is checked at its start and at its middle.
    places = np.concatenate([points, (points + points[following]) / 2])
    meant = np.concatenate([runs, (runs + runs[following]) / 2]) + footprint.inset
    slack = 0.01 * (meant + footprint.half_width + footprint.inset) + 1e-3 * min(spacing, 1)
    reach, inner = float((meant + 2 * slack).max(initial=0)), 2 * float(slack.max(initial=0))
    distances = evaluate(
        Cloud.of(places),
        footprint.region.grown(reach),
        lambda blocks: footprint.measure(blocks, reach, inner=inner),
        np.inf,
    )
    start, middle = (np.abs(distances - meant) < slack + give * meant).reshape(2, -1)
    apart = np.hypot(*(sections[following, :2] - sections[:, :2]).T)
    kept = start & middle & start[following] & (apart < 1.5 * spacing + 2 * footprint.half_width)
    return np.stack([points[kept], points[following[kept]]], axis=1)
