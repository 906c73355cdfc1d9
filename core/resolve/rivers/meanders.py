"""Wind a line from side to side.

A wave that went by the distance along the line would slide along all of it when one point moved.
So the waves lie on the plan. They run in several directions, and each stretch of the line takes
those that run its own way. Where two overlap they beat, which makes the bends uneven.
"""

import math

import numpy as np
import shapely

from ...apply.patterns import Pattern
from ...arrays import Floats, Indices, Places, ramp, to_directions, to_points
from ..survey import Survey
from .thread import Thread

#: In widths: the wavelength, and the furthest that a line swings to either side.
WAVELENGTH, SWING = 11.5, 2.6
#: The waves run in this many directions round half a circle, and have this many sizes an octave.
_WAYS, _SIZES = 4, 2
#: The bends of a trickle are no smaller than this share of the usual ones.
SMALLEST = 0.25
#: How far the bends are fattened into loops. At 1 the line would cross the valley at a right angle.
_FATTENING = 0.75
#: The slackest bends lack this share of their swing.
_SLACK = 0.5
#: A valley is flat up to the first of these slopes, and has no bends from the second on.
_FLAT, _STEEP = 0.05, 0.16
#: The room to swing changes by no more than this for each metre along the line.
_TAPER = 0.3


def measure_room(drawn: Thread, width: float, valley: Survey | None) -> Floats:
    """Return how far each point may swing, with no bend meeting another or leaving the `valley`."""
    room = np.minimum(SWING * width, 0.8 * _measure_clearance(drawn, width) - 0.75 * width)
    if valley:
        room = np.minimum(room, _measure_floor(drawn, width, valley))
    room = drawn.hold_down(room.clip(0), _TAPER)
    return drawn.smooth(room, WAVELENGTH * width / 4)


def make_bends(
    drawn: Thread, width: float, sizes: Floats, swing: Floats, pattern: Pattern
) -> Places:
    """Return how far each point moves. `sizes` are its share of the `width`, and shrink the bends.

    `swing` is the furthest that a point may go to either side.
    """
    sizes = np.maximum(sizes, SMALLEST)
    ways = drawn.find_ways(WAVELENGTH * width / 8)
    wave = _add_waves(drawn, ways, width, sizes, pattern)
    wave /= np.sqrt(np.abs(wave) ** 2 + 0.1)
    # Some bends are full, and others are slack.
    slack = ramp(pattern.sample(drawn.places, 0.8 * WAVELENGTH * width, 4), 0.15, -0.35)
    swing = swing * (1 - _SLACK * slack)
    # A point on its way across the valley is held back, and one on the outside of a bend hurried.
    length = WAVELENGTH * width * sizes / (4 * math.pi)
    along = -_FATTENING * length * (wave * wave).imag * (swing / (SWING * width * sizes)) ** 2
    return np.asarray(ways * (along + 1j * swing * wave.imag))


def _add_waves(
    drawn: Thread, ways: Places, width: float, sizes: Floats, pattern: Pattern
) -> Places:
    """Return a complex wave for each point, whose angle grows along the line."""
    local = (drawn.places - complex(*pattern.frame[:2])) * pattern.turn.conjugate()
    headings = np.angle(ways / pattern.turn) / math.pi * _WAYS
    bands, wave = np.log2(sizes) * _SIZES, np.zeros(len(sizes), complex)
    for band in range(math.floor(bands.min()), math.ceil(bands.max()) + 1):
        length = WAVELENGTH * width * 2 ** (band / _SIZES)
        by_size = ramp(np.abs(bands - band), 1, 0)
        for way in np.unique(np.r_[np.floor(headings), np.ceil(headings)].astype(int) % _WAYS):
            turns = (headings - way + _WAYS / 2) % _WAYS - _WAYS / 2
            weights = by_size * ramp(np.abs(turns), 1, 0)
            if not len(at := np.flatnonzero(weights)):
                continue
            direction = to_directions(np.array(way * math.pi / _WAYS))
            angles = (local[at] / direction).real * (2 * math.pi / length)
            angles += 4.5 * pattern.sample(drawn.places[at], 1.5 * length, 3, band, way)
            # A line that runs the other way meets the same wave backwards.
            angles *= np.sign((ways[at] / pattern.turn / direction).real)
            wave[at] += weights[at] * to_directions(angles)
    return wave


def _measure_clearance(drawn: Thread, width: float) -> Floats:
    """Return the radius of the largest circle that can touch each point, and cross no other.

    Points that move sideways by less than that cannot meet.
    """
    kept = _thin(drawn, width)
    places, ways = drawn.places[kept], drawn.find_ways(width)[kept]
    points, furthest = shapely.points(to_points(places)), (SWING + 0.75) * width / 0.8
    one, two = shapely.STRtree(points).query(points, "dwithin", 2 * furthest)
    apart = (places[two] - places[one]) * ways[one].conj()
    radii = (np.abs(apart) ** 2 + width**2 / 4) / np.maximum(2 * np.abs(apart.imag), 1e-9 * width)
    clearance = np.full(len(kept), furthest)
    np.minimum.at(clearance, one, radii)
    return np.asarray(np.interp(drawn.stations, drawn.stations[kept], clearance))


def _measure_floor(drawn: Thread, width: float, survey: Survey) -> Floats:
    """Return how far the valley's floor is flat, to both sides of each point and along the line."""
    left = 1j * drawn.find_ways(width)
    runs = SWING * width * np.array([0.5, 1.0])
    kept = _thin(drawn, width / 2)
    places = drawn.places[kept] + np.r_[0, runs, -runs][:, None] * left[kept]
    heights = survey.heights_along(to_points(places.ravel())).reshape(5, -1)
    stations, centre = drawn.stations[kept], heights[0]
    back, ahead = (np.interp(stations + way * runs[0], stations, centre) for way in (-1, 1))
    slopes = np.abs(heights[1:] - centre).reshape(2, 2, -1).max(axis=0) / runs[:, None]
    slopes = np.maximum.accumulate(np.maximum(slopes, np.abs(ahead - back) / (2 * runs[0])))
    floor = (runs[:, None] * ramp(np.nan_to_num(slopes, nan=1.0), _STEEP, _FLAT)).max(axis=0)
    return np.asarray(np.interp(drawn.stations, stations, floor))


def _thin(drawn: Thread, spacing: float) -> Indices:
    """Choose points about that far apart, by where they lie. Every nth would slide along."""
    cells = np.floor(to_points(drawn.places) / spacing)
    return np.flatnonzero(np.r_[True, np.diff(cells[:-1], axis=0).any(axis=1), True])
