"""Resolve an edit roughly and quickly, for a draft."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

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


class Sketch(NamedTuple):
    """An edit, roughly resolved. It saves the next step of a drag some work."""

    grading: Grading | None = None
    #: As in `resolve_edit`.
    aim: Aim | None = None


def roughly(
    edit: Edit, ground: Ground, below: Stack, tolerance: float, last: Sketch, measures: Measures
) -> Sketch:
    """A line may move by about `tolerance`. Sloped banks get one reach, found by a few probes."""
    slopes = slopes_of(edit, min(ground.grid.cell_size))
    if isinstance(edit, Area) and edit.inward:
        slopes = None
    changes, banked = _simpler(edit, below, tolerance), last.grading and last.grading.bank
    if slopes:  # they are put on afterwards. An area is measured as far out as they will go
        likely = _SPARE * banked.reach if banked and isinstance(edit, Area) else tolerance
        width = 2.0 ** math.ceil(math.log2(max(likely, tolerance)))
        changes |= {"cut_angle": None, "fill_angle": None, "blend_width": width, "detail": 0.0}
        if edit.target == "balanced":
            changes |= {"target": "mean", "offset": 0.0}
    site = Site(GradedBlocks(ground), measures, rough=True)
    result = finished(resolve_edit(replace(edit, **changes), site, below, (0.0, 0.0), aim=last.aim))
    if (grading := result.grading) is None or slopes is None:
        return Sketch(grading, result.aim)
    longest = max(result.lines, key=lambda line: float(stations_of(line)[-1]))

    def sloped(grading: Grading, slopes: Slopes) -> Grading:
        true_to = _SPARE * _reach(grading, slopes, longest, ground, tolerance) + edit.rounding
        reach = min(_SPARE * true_to, edit.limit or math.inf)
        bank = replace(slopes, true_to=min(true_to, reach / _SPARE), reach=reach)
        return keeping_off(replace(grading, bank=bank), below)

    if edit.target == "balanced":
        if isinstance(banked, Slopes):
            bank = replace(slopes, true_to=banked.true_to, reach=banked.reach)
            grading = keeping_off(replace(grading, bank=bank), below)
        else:
            grading = sloped(grading, slopes)
        smooth = replace(grading, roughness=None)
        grading = finished(balanced(smooth, edit.offset, _same_bank, Survey(ground, below)))
    roughness = roughness_of(edit, grading.footprint, Blend(0.0), slopes.cell)
    return Sketch(sloped(replace(grading, roughness=roughness), slopes), result.aim)


def _simpler(edit: Edit, below: Stack, tolerance: float) -> dict[str, Any]:
    """The options that make a corridor quick to resolve."""
    if not isinstance(edit, Corridor):
        return {}
    changes = _thinned(edit, tolerance)
    if not (below.gradings or may_loop(changes["line"])):
        changes |= {"meet": False, "clearance": None, "infill": 0.0}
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
