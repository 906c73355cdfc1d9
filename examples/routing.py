"""Find a line for a mountain road, where an artist would draw one."""

import cmath
import heapq
import itertools

import numpy as np

_HEADINGS = [cmath.rect(1, turn * cmath.tau / 16) for turn in range(16)]
#: What one change of heading costs, in steps on level ground.
_TURN = 0.7


def route(ground, start, end, *, step, grade, lowest=-np.inf):
    """Return (n, 2) points from `start` to `end` that climb at about `grade`, with no sharp bend.

    This is a search for the cheapest path, in moves of `step` metres that turn by a sixteenth of
    a circle at most. Steep moves cost more, so the line winds, and doubles back where it must.
    It keeps to ground that is known, and above `lowest`.
    """
    origin, goal = complex(*ground.origin), complex(*end)
    rows, cols = ground.heights.shape
    dx, dy = ground.cell_size

    def height(place):
        row, col = round((place - origin).imag / dy), round((place - origin).real / dx)
        inside = 0.03 < row / rows < 0.97 and 0.03 < col / cols < 0.97
        return ground.heights.item(row, col) if inside else np.nan

    order, seen = itertools.count(), set()
    queue = [(0.0, next(order), heading, (complex(*start), None)) for heading in range(16)]
    while queue:
        cost, _, heading, trail = heapq.heappop(queue)
        place = trail[0]
        if abs(place - goal) < step:
            return _rounded(trail)
        key = round(place.real / step), round(place.imag / step), heading
        if key in seen:
            continue
        seen.add(key)
        here = height(place)
        for turn in (-1, 0, 1):
            onward = (heading + turn) % 16
            ahead = place + step * _HEADINGS[onward]
            if (there := height(ahead)) > lowest:
                effort = 1 + _TURN * abs(turn) + ((there - here) / step / grade) ** 2
                heapq.heappush(queue, (cost + effort, next(order), onward, (ahead, trail)))
    raise ValueError(f"No road leads from {start} to {end} over known, dry ground")


def _rounded(trail):
    places = []
    while trail:
        place, trail = trail
        places.append((place.real, place.imag))
    line = np.array(places[::-1])
    for _ in range(3):
        line[1:-1] = (line[:-2] + 2 * line[1:-1] + line[2:]) / 4
    for _ in range(2):  # Chaikin's corner cutting
        cut = np.stack([3 * line[:-1] + line[1:], line[:-1] + 3 * line[1:]], axis=1) / 4
        line = np.vstack([line[0], *cut, line[-1]])
    return line
