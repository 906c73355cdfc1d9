"""Give a road's bridges and tunnels their spans: a roadway for later roads to find, and a trim.

The road's own footprint ends square at each of them, and its bank wraps round that end: a cone of
fill at an abutment, and a face of cut at a portal. The trims then keep the ground under the decks
and over the bores.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..apply.footprints import CorridorFootprint
from ..apply.grading import Grading, Span, SpanKind
from ..arrays import Floats
from ..edits.shape_checks import Structure
from ..edits.shapes import Corridor
from ..geometry.lines import Run, insert_points, measure_stations, split_at_gaps
from ..kernels.banks import Bank
from ..kernels.edges import Z
from .banks import assume_daylight
from .sizes import measure_shell
from .structures import is_plain, select, subtract

#: In degrees: a trim's cut and fill slopes, if its road has no angles.
_CUT_ANGLE, _FILL_ANGLE = 50.0, 38.0
#: In half-widths: how much wider than the road a trim is on each side, and how far its slopes run.
_SHOULDER, _RUN = 0.4, 3
#: A trim's sides are this many times as steep as its road's banks, so that on a steep hillside they
#: soon meet the ground.
_STEEPER = 1.8
#: Its creases are no break lines, so they are rounded over this many half-widths.
_ROUNDING = 0.6
#: The ground stays this many of a deck's thicknesses below its paving.
_UNDER_DECK = 1.25


def make_spans(edit: Corridor, line: Floats, structures: Sequence[Structure]) -> list[Span]:
    """Return a span for all the tunnels of a finished line, and one for all its bridges."""
    spans: list[Span] = []
    kinds: tuple[SpanKind, ...] = () if is_plain(edit) else ("tunnel", "bridge")
    for kind in kinds:
        stretches = select(structures, kind)
        rest = subtract([(0.0, float(measure_stations(line)[-1]))], stretches)
        if stretches and (runs := split_at_gaps(Run(line, edit.closed, (True, True)), rest)):
            roadway, trim = _lay_runs(edit, runs, edit.margin), _make_trim(edit, kind, runs)
            spans.append(Span(kind, roadway, measure_shell(edit, kind), trim))
    return spans


def _lay_runs(edit: Corridor, runs: Sequence[Run], margin: float) -> CorridorFootprint:
    return CorridorFootprint(runs, margin=margin, section=edit.section, depth=edit.depth)


def _make_trim(edit: Corridor, kind: SpanKind, runs: Sequence[Run]) -> Grading:
    angles = edit.cut_angle or _CUT_ANGLE, edit.fill_angle or _FILL_ANGLE
    cut, fill = (math.tan(math.radians(angle)) for angle in angles)
    is_bridge = kind == "bridge"
    rise = measure_shell(edit, kind) * (-_UNDER_DECK if is_bridge else 1)
    half_width = edit.breadth / 2
    limit = _RUN * half_width + 2 * abs(rise)
    bank = Bank(
        cut=_STEEPER * cut,
        fill=_STEEPER * fill,
        limit=limit,
        rounding=_ROUNDING * half_width,
        cuts=is_bridge,
        fills=not is_bridge,
    )
    ramped = [_ramp_ends(run, rise, abs(rise) / (fill if is_bridge else cut)) for run in runs]
    footprint = _lay_runs(edit, ramped, edit.margin + _SHOULDER * half_width)
    daylight = assume_daylight(footprint, bank, (-math.inf, math.inf))
    return Grading(footprint, bank, daylight, strength=edit.strength, protect=False)


def _ramp_ends(run: Run, rise: float, ramp: float) -> Run:
    """Raise a run, except that it comes back to its own height over a `ramp` at each end."""
    length = float(measure_stations(run.points)[-1])
    inner = min(ramp, length / 2)
    points = insert_points(run.points, [inner, length - inner]).copy()
    stations = measure_stations(points)
    inward = np.inf if run.closed else np.minimum(stations, stations[-1] - stations)
    points[:, Z] += rise * np.minimum(inward / ramp, 1)
    return run._replace(points=points)
