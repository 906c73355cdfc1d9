"""Average a grade line over a length, so that a change to one place stays near that place.

Smoothing is two passes of a moving average, each over half the length. Format 1 defines it on
evenly spaced heights, whose spacing, and with it the exact width of the average, depends on the
whole line: move one point, and every height changes a little. So the average is also taken over
a plain width, on the line's own points. That one is used wherever the two agree, which on all but
coarse ground they do. Its heights keep their bits when the line changes further away.
"""

import math

import numpy as np

from ..arrays import Floats
from ..geometry.edges import in_ticks
from ..geometry.lines import divided_stations

#: The two averages may differ by this share of the length, and by no more than this many metres.
#: A Road is smoothed twice, the second time over half the length: 13 mm in all.
_AGREE_SHARE, _AGREE = 1.1e-4, 0.009
#: The plain widths to try are the exact one rounded to so many bits. Fewer change more seldom.
_BITS = range(3, 10)
#: Sums are of whole multiples of this height, so that they are exact however long the line.
_UNIT = 2.0**-32


def smoothed(
    stations: Floats, heights: Floats, length: float, *, closed: bool, rough: bool = False
) -> tuple[Floats, Floats]:
    """Average heights over `length`, weighted towards the middle. A constant grade is kept.

    Return the heights to use, and the evenly spaced average. A `rough` line uses that one.
    """
    even, width = _evenly_averaged(stations, heights, length, closed=closed)
    if not rough and 0 < width < stations[-1] and np.abs(heights).max() < 1e6:
        power = 2.0 ** math.floor(math.log2(length))
        allowed, departure = min(_AGREE, _AGREE_SHARE * length), np.abs(even - heights).max()
        for plain in dict.fromkeys(round(width / power * 2**n) / 2**n * power for n in _BITS):
            # An average departs from its line about as the square of its width.
            by_width = 2 * departure * abs(plain / width - 1)
            if by_width > 1.5 * allowed:  # too far off to be worth trying
                continue
            local = _averaged(stations, heights, float(in_ticks(plain / 2)), closed=closed)
            apart = np.abs(local - even).max()
            if apart <= allowed:
                return local, even
            if apart > allowed + 2 * by_width:
                break  # the points are too coarse, which no closer width will mend
    return even, even


def _evenly_averaged(
    stations: Floats, heights: Floats, length: float, *, closed: bool
) -> tuple[Floats, float]:
    """The heights as format 1 defines them, and the width of each of its two passes."""
    total = stations[-1]
    count = int(np.clip(4 * len(stations), 64, 100_000))
    side = min(round(length / 4 / total * count), count // 2)
    if side < 1:
        return heights, 0.0
    even = np.linspace(0, total, count + 1)
    values = np.interp(even, stations, heights)
    if closed:
        values = np.pad(values[:-1], (2 * side, 2 * side + 1), mode="wrap")
    else:
        values = np.pad(values, 2 * side, mode="reflect", reflect_type="odd")
    for _ in range(2):
        sums = np.concatenate([[0.0], np.cumsum(values)])
        values = (sums[2 * side + 1 :] - sums[: -2 * side - 1]) / (2 * side + 1)
    return np.asarray(np.interp(stations, even, values)), float((2 * side + 1) * total / count)


def _averaged(stations: Floats, heights: Floats, half: float, *, closed: bool) -> Floats:
    """Two passes of the mean within `half` on either side. The line is over twice that long."""
    nodes = divided_stations(stations, half / 10)
    values, total = np.interp(nodes, stations, heights), stations[-1]
    for wanted in nodes, stations:
        # The line runs on past its ends: round again, or turned over about the end point.
        head, tail = nodes.searchsorted(half) + 1, nodes.searchsorted(total - half, "right") - 1
        if closed:
            longer = nodes[tail:-1] - total, nodes, nodes[1:head] + total
            more = values[tail:-1], values, values[1:head]
        else:
            longer = -nodes[1:head][::-1], nodes, 2 * total - nodes[tail:-1][::-1]
            more = (
                2 * values[0] - values[1:head][::-1],
                values,
                2 * values[-1] - values[tail:-1][::-1],
            )
        values = _moving_mean(np.concatenate(longer), np.concatenate(more), wanted, half)
    values[[0, -1]] = values[0] if closed else heights[[0, -1]]
    return values


def _moving_mean(nodes: Floats, values: Floats, wanted: Floats, half: float) -> Floats:
    """The mean of the line through some nodes, within `half` of each wanted station."""
    steps = np.diff(nodes)
    shares = (values[:-1] + values[1:]) * steps / (4 * half * _UNIT)
    sums = np.append(np.int64(0), np.cumsum(np.rint(shares).astype(np.int64)))
    places = wanted + np.array([[-half], [half]])
    node = (nodes.searchsorted(places, "right") - 1).clip(0, len(steps) - 1)
    run = places - nodes[node]
    rest = run * (values[node] + np.diff(values)[node] * run / (2 * steps[node]))
    return np.asarray((sums[node[1]] - sums[node[0]]) * _UNIT + (rest[1] - rest[0]) / (2 * half))
