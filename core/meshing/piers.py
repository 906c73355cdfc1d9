"""Where a bridge's piers stand, and their shape.

Piers are spaced outward from the bridge's middle, so they slide as its ends move, and come and go
only beside the abutments. One that would stand on a road or in a channel slides to its edge.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..resolve.structures import find_positive
from .colours import CONCRETE
from .mesh import EMPTY, SurfaceMesh
from .sites import BELOW, FOOT, Site

#: The usual span is this many times the deck's depth, within these limits in metres.
_SLENDERNESS, _SPANS = 26, (14.0, 45.0)
#: No span is shorter than this share of the usual one.
_SHORTEST = 0.3
#: In metres: the room beside a road or a channel, and the step at which that is measured.
_ROOM, _STEP = 1.0, 2.0
#: As shares of the deck's half-width: the half-widths of a pier's head and of its column.
_HEAD, _COLUMN = 0.66, 0.42
#: A pier is meant to be no more than this many times as tall as it is thick.
_TALLNESS = 22
#: Where across a column the room and the ground are measured.
_SHARES = np.linspace(-1, 1, 3)


def build_piers(site: Site, depth: float, hanging: Sequence[float]) -> SurfaceMesh:
    """Piers under a deck of that `depth`. The stations of any `hanging` ends get one too."""
    metre, (start, end) = site.metre, site.stretch.span
    span = float(np.clip(_SLENDERNESS * depth, *np.multiply(_SPANS, metre)))
    half_length = max(0.6 * depth, 0.2 * metre)
    count = np.floor((end - start) / 2 / span - _SHORTEST + 0.5)
    wanted = (start + end) / 2 + (np.arange(-count, count) + 0.5) * span
    ends = np.clip(hanging, start + 1.5 * half_length, end - 1.5 * half_length)
    stations = _keep_clear(site, np.sort(np.append(wanted, ends)), span, half_length)
    stations = stations[np.diff(stations, prepend=-np.inf) > _SHORTEST * span / 2]
    if not len(stations):
        return EMPTY
    around = site.stretch.at((stations[:, None] + (-half_length, half_length)).ravel())
    ground = site.measure_ground(around, _COLUMN * around.half_widths * _SHARES)
    feet = np.fmin.reduce(ground.reshape(len(stations), -1), axis=1) - FOOT * metre
    stations, feet = stations[~np.isnan(feet)], feet[~np.isnan(feet), None]
    neck, sides = -2 * depth, np.array([-1, 1])
    across = site.stretch.at(stations).half_widths * sides
    # A tall pier is stouter, by up to the room that it is given.
    stout = (-feet / _TALLNESS / 2 - half_length).clip(0, _ROOM * metre / 2)
    along, up = (half_length + stout) * sides, np.minimum(feet, 1.1 * neck) * (1, 0) + (0, neck)
    head, column = (share * across + stout * sides for share in (_HEAD, _COLUMN))
    seat = along + 0.2 * depth * sides
    return SurfaceMesh.join(
        [
            site.stretch.repeat(stations, head, seat, (neck, -0.7 * depth), CONCRETE),
            site.stretch.repeat(stations, column, along, up, CONCRETE),
        ]
    )


def _keep_clear(site: Site, wanted: Floats, span: float, half_length: float) -> Floats:
    """Slide each station to the nearest clear place within a span, or else drop it.

    A pier stands in a channel that it cannot get out of, but never on a road.
    """
    if not (site.ways and len(wanted)):
        return wanted
    (start, end), step = site.stretch.span, _STEP * site.metre
    stations = np.append(np.arange(start, end, step), end)
    probes, spare = site.stretch.at(stations), half_length + _ROOM * site.metre
    roads, water = (
        site.measure_room(probes, _HEAD * probes.half_widths * _SHARES, levels, surface).min(axis=1)
        for levels, surface in ((BELOW, "road"), ((-np.inf, 0.0), "water"))
    )
    dry, any_clear = (
        _slide(wanted, find_positive(stations, room - spare), span)
        for room in (np.minimum(roads, water), roads)
    )
    found = np.where(np.isnan(dry), any_clear, dry)
    return np.sort(found[~np.isnan(found)])


def _slide(wanted: Floats, spans: Sequence[tuple[float, float]], furthest: float) -> Floats:
    """The nearest station within some (from, to) `spans` to each, or NaN if that is too far."""
    if not spans:
        return np.full(len(wanted), np.nan)
    choices = wanted[:, None].clip(*np.transpose(spans))
    nearest = choices[np.arange(len(wanted)), np.abs(choices - wanted[:, None]).argmin(axis=1)]
    return np.where(np.abs(nearest - wanted) <= furthest, nearest, np.nan)
