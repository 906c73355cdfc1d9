"""Bank a road's bends for its design speed."""

import numpy as np

from ..arrays import Floats
from ..edits.shapes import Corridor
from ..geometry.headings import measure_headings
from ..geometry.lines import close_loop

#: A bend with a radius of R metres is banked by V² / 225 R at V km/h, up to the steepest bank.
_DIVISOR, _STEEPEST_BANK = 225.0, 0.07
#: A bank runs off over this many widths, or over so many seconds of travel if that is longer.
_RUN_OFF_WIDTHS, _RUN_OFF_SECONDS = 4.0, 2.0
#: A bend's radius is measured over this share of the run-off, which evens out a shaky line.
_GAUGE = 0.5
#: Banks are multiples of this. Sums along the line round differently after any point has moved,
#: and that must not count as a change to the whole road.
_GRAIN = 2.0**-16


def bank_bends(edit: Corridor, stations: Floats) -> Floats:
    """Return the cross fall that the bends add at some stations, which span the line closely.

    The bank that each place asks for is averaged over the length of the run-off. So it changes at
    an even rate into a bend, and from one side to the other in an S-bend.
    """
    speed, lap = edit.design_speed or 0.0, stations[-1]
    points = close_loop(edit.points) if edit.closed else edit.points
    run_off = max(_RUN_OFF_WIDTHS * edit.width, _RUN_OFF_SECONDS * speed / 3.6 * edit.metre)
    either_way = np.array([[-0.5], [0.5]])

    middles, gauge = (stations[:-1] + stations[1:]) / 2, _GAUGE * run_off
    back, ahead = measure_headings(
        points, middles + either_way * gauge, run_off, closed=edit.closed
    )
    # A cross fall rises to the left, which is the outside of a bend that turns clockwise.
    curvatures = (back - ahead) / gauge * edit.metre
    asked = (speed**2 / _DIVISOR * curvatures).clip(-_STEEPEST_BANK, _STEEPEST_BANK)

    sums = np.append(0.0, np.cumsum(asked * np.diff(stations)))
    around = stations + either_way * run_off
    laps, around = np.divmod(around, lap) if edit.closed else (np.zeros_like(around), around)
    back, ahead = np.interp(around, stations, sums) + laps * sums[-1]
    return np.asarray(np.trunc((ahead - back) / run_off / _GRAIN) * _GRAIN)
