"""Lay a river's water in the ground: below both banks, never rising, and level with other water.

The ground is not smoothed first, as it is for any other line. That would cut a ramp through a
cliff, and lift the water over a hollow. Every thread here runs downstream.
"""

from typing import NamedTuple

import numpy as np

from ...apply.patterns import Pattern
from ...arrays import Flags, Floats, find_runs, ramp, to_points
from ...edits.shapes import Corridor
from ...field.samples import Cloud
from ...geometry.lines import flag_gaps, measure_stations
from ...geometry.region import Region
from ..grade_line import fall_through, measure_to_nearest, span_gaps
from ..junctions.neighbours import read_tops
from ..junctions.notes import Note
from ..survey import Survey
from .catchments import Branch
from .thread import Thread, drop_rounding

# These are in the river's usual width.
#: The banks are read at the water's edge, and again this much further out.
_LIP = 0.2
#: A fall lies this far back in its cliff, so that it has rock on both sides.
_NOTCH = 0.12
#: Beside other water, the freeboard comes in over this length.
_EASING = 2.0
#: The foot of a fall is found by the drop over this length.
_DROP = 0.5
#: The length of a pool, and the most that it is sunk into a slope.
_POOL, _SINKING = 1.6, 0.3
#: A pool starts where the slope lessens by the first of these, and has its full size at the second.
_FOOT = 0.3, 0.8
#: A pool is this much wider than its river, as a share.
_WIDENING = 0.75
#: A river that cuts down to meet a tributary is steeper by this on its way there.
_APPROACH = 0.06
#: Smoothing leaves out what is steeper than these slopes, first in part and then wholly.
_FALL = 0.2, 0.5
#: Between these slopes a river becomes rapids, which are narrower by this share.
_RAPIDS, _NARROWING = (0.04, 0.13), 0.35
#: The mean height of a step in rapids, and the length of a chute, in the usual width.
_STEP, _CHUTE = 0.12, 3.0
#: A step lies up to this many steps from its even place. Its number is scrambled by an irrational.
_SCATTER, _SCRAMBLE = 2.0, 0.7548776662466927


class Confluence(NamedTuple):
    branch: Branch
    station: float
    #: It falls from 1 to 0 as the branch's end is taken away from the river.
    weight: float
    #: The lowest ground that either has come through. It is NaN if the branch runs away.
    lowest: float

    @property
    def is_inflow(self) -> bool:
        return not np.isnan(self.lowest)


class Levels(NamedTuple):
    heights: Floats
    #: For each way in which it may fail: by how much it does at each point, and a note's wording.
    faults: list[tuple[Floats, str]]


def fit_widths(thread: Thread, ground: Floats, widths: Floats, usual: float) -> Floats:
    """Return the widths, narrowed in rapids and widened in the pool under each fall."""
    falling = np.minimum.accumulate(ground)
    pools = -thread.hold_down(-_find_feet(thread, falling, usual), 1 / (1.1 * usual))
    pools = ramp(thread.look(pools, -0.6 * np.maximum(widths, usual / 2)))
    rapids = thread.smooth(ramp(_measure_slopes(thread, falling, usual), *_RAPIDS), 2 * usual)
    return np.asarray(widths * (1 + _WIDENING * pools - _NARROWING * rapids * (1 - pools)))


def lay_water(
    edit: Corridor,
    thread: Thread,
    widths: Floats,
    gaps: list[tuple[float, float]],
    confluences: list[Confluence],
    survey: Survey,
) -> Levels | None:
    """Return the level of a river with those `widths`. It is None if there is no ground."""
    usual, stations = edit.breadth, thread.stations
    tops, wet = _read_tracks(thread, widths / 2 + edit.margin, usual, survey)
    # This is the level of other water under the centre, or else at an edge. Elsewhere it is NaN.
    met = np.where(wet[0], tops[0], np.fmin.reduce(np.where(wet[1:3], tops[1:3], np.nan)))
    met[flag_gaps(stations, gaps) | (not edit.meet)] = np.nan
    is_met = ~np.isnan(met)
    # A trickle has lower banks, but not in proportion.
    freeboard = (edit.freeboard or 0.0) * np.sqrt(widths / usual) - edit.offset
    freeboard *= ramp(measure_to_nearest(stations, is_met), 0, _EASING * usual)
    banks = span_gaps(stations, np.fmin.reduce(tops), gaps)
    if np.isnan(banks).any():
        return None
    if thread.closed:
        return Levels(np.full(len(banks), (banks - freeboard).min()), [])
    heights = np.minimum.accumulate(np.where(is_met, met, banks - freeboard))
    # A tributary cannot climb to its river, so the river cuts down to meet it.
    for _, station, weight, lowest in (each for each in confluences if each.is_inflow):
        ceiling = lowest - freeboard.max()
        excess = np.interp(station, stations, heights) - ceiling
        upstream = np.maximum(station - 2 * usual - stations, 0)
        heights -= weight * np.minimum(heights - ceiling, excess - _APPROACH * upstream).clip(0)
    heights = _smooth_under(thread, thread.look(heights, _NOTCH * usual), edit.smoothing)
    heights = _sink_pools(thread, heights, widths, usual, confluences)
    # Rapids have no steps near the water that they meet, or near a branch.
    calm = ramp(measure_to_nearest(stations, is_met), 1.5 * usual, 0)
    for _, station, weight, _ in confluences:
        calm = np.maximum(calm, weight * ramp(np.abs(stations - station), 2 * usual, usual))
    steps = _cut_steps(edit, thread, heights, widths)
    heights = np.minimum.accumulate(heights - (1 - calm) * steps)
    # Within a flood's outline, a river below the flood's level would lie under it.
    places = Cloud.of(to_points(thread.places))
    for flood in survey.find_floods(Region.around(*places.axes)):
        is_inside = flood.outline.covers(places)
        heights[is_inside] = np.maximum(heights[is_inside], flood.level)
    raised = "To reach higher water it is held {} above the ground, {} along. Lower that water"
    sunk = "It is {} below the water that it meets, {} along"
    heights = drop_rounding(fall_through(heights, met), usual / 16)
    above = np.where(is_met, 0, heights - banks - max(edit.offset, 0))
    return Levels(heights, [(above, raised), (np.where(wet[0], met - heights, 0), sunk)])


def note_faults(levels: Levels, line: Floats, order: slice, usual: float) -> list[Note]:
    """Tell where a river could not lie in the ground. `order` puts its `line` downstream."""
    stations, notes = measure_stations(line), []
    for misses, wording in levels.faults:
        if len(runs := find_runs(misses[order] > usual / 12)):
            worst = int(np.nanargmax(misses[order]))
            stretch = stations[runs[0, 0]], stations[min(runs[-1, 1], len(line) - 1)]
            notes.append(Note(stretch, wording, misses[order][worst], stations[worst]))
    return notes


def _read_tracks(
    thread: Thread, halves: Floats, usual: float, survey: Survey
) -> tuple[Floats, Flags]:
    """Do as `read_tops`, in a row for the centre, each edge, each bank, and beyond the ends."""
    ways, lips, stations = thread.find_ways(usual / 8), halves + _LIP * usual, thread.stations
    beyond = np.maximum(lips - (stations[-1] - stations), 0) - np.maximum(lips - stations, 0)
    runs = np.array([0 * halves, 1j * halves, -1j * halves, 1j * lips, -1j * lips, beyond])
    tops, wet = read_tops(to_points((thread.places + runs * ways).ravel()), survey)
    return tops.reshape(runs.shape), wet.reshape(runs.shape)


def _smooth_under(thread: Thread, heights: Floats, length: float) -> Floats:
    """Round off the crests of some falling heights, but not the lips of falls. Raise nothing."""
    drops = -np.diff(heights, prepend=heights[0])
    slopes = drops / np.diff(thread.stations, prepend=-1)
    gentle = heights + np.cumsum(drops * ramp(slopes, *_FALL))
    return np.minimum.accumulate(heights + np.minimum(thread.smooth(gentle, length) - gentle, 0))


def _find_feet(thread: Thread, heights: Floats, usual: float) -> Floats:
    """Return how surely each point lies at the foot of a fall."""
    run = _DROP * usual
    above, below = thread.look(heights, -run) - heights, heights - thread.look(heights, run)
    return ramp((above - below) / run, *_FOOT)


def _sink_pools(
    thread: Thread, heights: Floats, widths: Floats, usual: float, confluences: list[Confluence]
) -> Floats:
    """Sink the start of each pool to the level a little further on, so that the pool is level.

    There is one at the foot of each fall, and one at each confluence.
    """
    starts = _find_feet(thread, heights, usual)
    for each in confluences:
        above = np.abs(each.station - _POOL * usual / 2 - thread.stations) / usual
        starts = np.maximum(starts, each.weight * ramp(above, 0.4, 0.1))
    drops = np.minimum(heights - thread.look(heights, _POOL * usual), _SINKING * widths)
    return np.minimum.accumulate(heights - starts * drops)


def _cut_steps(edit: Corridor, thread: Thread, heights: Floats, widths: Floats) -> Floats:
    """Return how far to sink rapids, to make level pools with short drops between them.

    The steps go by height, so none slides along when the line grows somewhere else.
    """
    usual, slopes = edit.breadth, _measure_slopes(thread, heights, edit.breadth / 4)
    cuts = []
    for rise in _STEP * usual, _STEP * usual / 2.5:
        foot, lip = _find_steps(heights / rise, edit.seed)
        riser = (slopes * usual / 8 / rise / (lip - foot)).clip(0.1, 0.9)
        cuts.append(np.minimum(heights - rise * foot, (rise * lip - heights) * (1 / riser - 1)))
    share = ramp(slopes, *_RAPIDS) * ramp(slopes, 1.2, 0.7) * min(2 * edit.edge_roughness, 1)
    # Here and there the river runs down a chute, with no steps.
    share *= ramp(Pattern.of(edit).sample(thread.places, _CHUTE * usual, 5), -0.3, 0.05)
    cut = cuts[1] + (cuts[0] - cuts[1]) * ramp(widths / usual, 0.25, 0.45)
    return np.asarray(share * np.minimum(cut, heights - thread.look(heights, usual)))


def _find_steps(heights: Floats, seed: int) -> tuple[Floats, Floats]:
    """Return the levels of the pools below and above some heights, all counted in steps.

    Each pool is lifted by a scrambled share of `_SCATTER`, so that steps come singly and in runs.
    """
    numbers = np.floor(heights) + np.arange(-3, 3)[:, None]
    turns = (numbers + seed % 1009) * _SCRAMBLE
    turns = (97 * (turns - np.floor(turns))) ** 2
    pools = numbers + _SCATTER * (turns - np.floor(turns))
    is_below = pools <= heights
    return np.where(is_below, pools, -np.inf).max(0), np.where(is_below, np.inf, pools).min(0)


def _measure_slopes(thread: Thread, heights: Floats, reach: float) -> Floats:
    return (thread.look(heights, -reach) - thread.look(heights, reach)) / (2 * reach)
