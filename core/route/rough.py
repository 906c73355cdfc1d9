"""From a roughly drawn line to the few places that a route should pass near."""

import numpy as np

from ..arrays import Floats
from ..geometry.edges import stations_of
from .road import Road

_MOST_PLACES = 24


def waypoints(line: Floats, road: Road) -> tuple[Floats, float]:
    """The ends and the main bends of a line, and by how much a route may miss the bends."""
    slack = max(stations_of(line)[-1] / 25, 2 * road.min_radius, 2 * road.width)
    places, stations = line[:, 0] + 1j * line[:, 1], stations_of(line)
    kept = [0, len(line) - 1]
    while len(kept) < _MOST_PLACES:
        # How far each point lies from the straight line between the kept ones on either side.
        after = np.searchsorted(stations[kept], stations).clip(1, len(kept) - 1)
        start, chord = places[kept][after - 1], np.diff(places[kept])[after - 1]
        share = ((places - start) * chord.conj()).real / np.maximum(np.abs(chord) ** 2, 1e-30)
        away = np.abs(places - start - share.clip(0, 1) * chord)
        if away.max() <= slack:
            break
        kept = sorted([*kept, int(away.argmax())])
    return line[kept], float(slack)
