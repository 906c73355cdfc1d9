"""Trace a footprint's edge and its bank's toe, by joining places along their cross-sections."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..field.samples import Cloud, evaluate
from ..kernels.daylight import HEIGHT, LAP, OUT_X, OUT_Y
from .footprints import Footprint
from .grading import Grading

#: A line is drawn with at least this many segments.
_SEGMENTS = 200
#: How far a segment may stray from an offset, and from a daylight line, as a share of its run.
_GIVE, _DAYLIGHT_GIVE = 0.02, 0.15


class Outlines(NamedTuple):
    #: (n, 3). Each point has the footprint's height where its cross-section starts.
    points: Floats
    #: The points at the ends of segments, in pairs: round the footprint, and round its bank.
    edge: Indices
    toe: Indices


def trace_outlines(grading: Grading) -> Outlines:
    """Trace both lines for the viewport. They go straight on past a junction's rounded corners."""
    footprint, daylight = grading.footprint.plain, grading.daylight
    spacing = float(footprint.edges.table["length"].sum()) / _SEGMENTS
    sections = footprint.sections(spacing)
    starts = np.full(len(sections), -footprint.inset)
    edge, edge_ends = join_sections(footprint, sections, starts, spacing)
    if daylight:
        toe, toe_ends = join_sections(footprint, daylight.sections, daylight.toes, np.inf)
    else:
        runs = starts + grading.bank.width
        toe, toe_ends = join_sections(footprint, sections, runs, spacing)
    return Outlines(np.concatenate([edge, toe]), edge_ends, len(edge) + toe_ends)


def join_sections(
    footprint: Footprint, sections: Floats, runs: Floats, spacing: float
) -> tuple[Floats, Indices]:
    """Return the (n, 3) places some `runs` along the sections, and the flat pairs of them to join.

    The sections of a daylight line have no one `spacing`, which is then infinite.
    """
    give = _DAYLIGHT_GIVE if spacing == np.inf else _GIVE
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
        footprint.region.grow(reach),
        lambda blocks: footprint.measure(blocks, reach, inner=inner),
        np.inf,
    )
    start, middle = (np.abs(distances - meant) < slack + give * meant).reshape(2, -1)
    apart = np.hypot(*(sections[following, :2] - sections[:, :2]).T)
    near = apart < 1.5 * spacing + 2 * footprint.half_width
    kept = np.flatnonzero(start & middle & start[following] & near)
    ends = np.column_stack([kept, following[kept]]).ravel()
    return np.column_stack([points, sections[:, HEIGHT]]), ends
