"""Resolve an edit roughly and quickly, for a draft."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..apply.banks import Blend, Slopes
from ..apply.grading import Grading
from ..apply.measures import Measures
from ..apply.stack import Stack
from ..arrays import Floats
from ..edits.shapes import Area, Corridor, Edit
from ..field.grid import Ground, heights_at
from ..geometry.edges import stations_of
from ..geometry.lines import at_stations
from ..steps import Steps, finished
from .aim import Aim
from .balance import balanced
from .edit import Site, keeping_off, resolve_edit
from .finish import roughness_of, slopes_of
from .graded_blocks import GradedBlocks
from .meeting.loops import may_loop
from .survey import Survey

#: A bank's reach is probed from this many places along a line, at this many distances.
_PLACES, _DISTANCES = 48, 12
#: It is true this many times as far as it was found to go, and then fades over as much again.
_SPARE = 1.15
_FEWEST_POINTS = 8


def roughly(
    edit: Edit, ground: Ground, below: Stack, tolerance: float, aim: Aim | None = None
) -> tuple[Grading | None, Aim | None]:
    """A line may move by about `tolerance`. Sloped banks get one reach, found by a few probes.

    The aim that comes with the grading saves the next call work, as in `resolve_edit`.
    """
    slopes = slopes_of(edit, min(ground.grid.cell_size))
    if isinstance(edit, Area) and edit.inward:
        slopes = None
    plain = replace(edit, **_simpler(edit, below, tolerance, probed=slopes is not None))
    site = Site(GradedBlocks(ground), Measures(ground.grid))
    result = finished(resolve_edit(plain, site, below, (0.0, 0.0), aim=aim))
    if result.grading is None or slopes is None:
        return result.grading, result.aim
    longest = max(result.lines, key=lambda line: float(stations_of(line)[-1]))

    def sloped(grading: Grading, slopes: Slopes) -> Grading:
        true_to = _SPARE * _reach(grading, slopes, longest, ground, tolerance) + edit.rounding
        reach = min(_SPARE * true_to, edit.limit or math.inf)
        bank = replace(slopes, true_to=min(true_to, reach / _SPARE), reach=reach)
        return keeping_off(replace(grading, bank=bank), below)

    roughness = roughness_of(edit, result.grading.footprint, Blend(0.0), slopes.cell)
    grading = sloped(replace(result.grading, roughness=roughness), slopes)
    if edit.target == "balanced":
        smooth = replace(grading, roughness=None)
        lift = finished(balanced(smooth, edit.offset, _same_bank, Survey(ground, below))).lift
        grading = sloped(replace(grading, lift=lift), slopes)
    return grading, result.aim


def _simpler(edit: Edit, below: Stack, tolerance: float, *, probed: bool) -> dict[str, Any]:
    """The options that make an edit quick to resolve. A `probed` bank is put on afterwards."""
    changes: dict[str, Any] = {}
    if isinstance(edit, Corridor):
        changes |= _thinned(edit, tolerance)
        if not (below.gradings or may_loop(edit.points)):
            changes |= {"meet": False, "clearance": None}
    if probed:
        changes |= {"cut_angle": None, "fill_angle": None, "blend_width": tolerance, "detail": 0.0}
        if edit.target == "balanced":
            changes |= {"target": "mean", "offset": 0.0}
    return changes


def _same_bank(grading: Grading) -> Steps[Grading]:
    yield
    return grading


def _thinned(edit: Corridor, tolerance: float) -> dict[str, Any]:
    """A corridor's points, without those that its bends can do without."""
    steps = np.diff(np.column_stack([edit.points, edit.half_widths]), axis=0)
    lengths = np.maximum(np.linalg.norm(steps, axis=1), 1e-9)
    turns = np.linalg.norm(np.diff(steps / lengths[:, None], axis=0), axis=1)
    # A chord leaves its arc by an eighth of its length times its turn.
    chords = np.cumsum(np.sqrt(turns * (lengths[:-1] + lengths[1:]) / (16 * tolerance)))
    kept = np.concatenate([[True], np.diff(np.floor(chords), prepend=0) > 0, [True]])
    if kept.sum() < _FEWEST_POINTS:
        kept[:: max(len(kept) // _FEWEST_POINTS, 1)] = True
    return {name: np.asarray(getattr(edit, name))[kept] for name in ("line", "radius", "tilt")}


def _reach(grading: Grading, bank: Slopes, line: Floats, ground: Ground, least: float) -> float:
    """How far the slopes go before they first meet the ground, on either side of a line."""
    places = at_stations(line, np.linspace(0, stations_of(line)[-1], 2 * _PLACES + 1))
    places[:, 2] += grading.lift
    middles, (east, north) = places[1::2], np.diff(places[::2, :2], axis=0).T
    left = np.column_stack([-north, east]) / np.maximum(np.hypot(east, north), 1e-9)[:, None]
    rises = middles[:, 2] - (0 if grading.relative else heights_at(ground, middles))
    # As far as it would go on level ground, and then some for a hillside.
    level = np.nan_to_num(np.maximum(rises / bank.fill, -rises / bank.cut)).max()
    if grading.relative:
        return float(level) + least
    beside = grading.footprint.half_width
    distances = (level + beside + least) * np.geomspace(0.25, 6, _DISTANCES)[:, None, None]
    probes = middles[:, :2] + (beside + distances)[..., None] * np.array([left, -left])
    heights = heights_at(ground, probes.reshape(-1, 2)).reshape(probes.shape[:3])
    goes_on = np.abs(bank.clamp(heights, middles[:, 2], distances) - heights) > 0
    count = int(np.logical_and.accumulate(goes_on).sum(axis=0).max())
    return float(distances.ravel()[min(count, _DISTANCES - 1)])
