"""Measure a route, with nothing of the product's."""

import numpy as np
import shapely


def steepest(line):
    steps = np.diff(line, axis=0)
    return (np.abs(steps[:, 2]) / np.hypot(*steps[:, :2].T)).max()


def least_radius(line):
    """Of the circles through three points in a row: the sides' product over four areas."""
    a, b, c = line[:-2, :2], line[1:-1, :2], line[2:, :2]
    sides = np.prod([np.hypot(*side.T) for side in (b - a, c - b, c - a)], axis=0)
    areas = np.abs((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]) / 2
    return (sides / np.maximum(4 * areas, 1e-30)).min(initial=np.inf)


def plan(line):
    return shapely.LineString(line[:, :2])


def depths(line, ground):
    """The height above the ground, every two metres."""
    stations = np.append(0, np.hypot(*np.diff(line[:, :2], axis=0).T).cumsum())
    wanted = np.arange(0, stations[-1], 2.0)
    points = np.column_stack([np.interp(wanted, stations, column) for column in line.T])
    return points[:, 2] - ground.height_at(points)


def assert_keeps_to(line, grade, radius, width):
    assert steepest(line) <= grade
    assert least_radius(line) >= radius
    # Legs that crossed or overlapped would cover less ground than their length and width.
    covered = plan(line).buffer(width / 2, cap_style="flat")
    assert not covered.interiors
    assert abs(covered.area / (plan(line).length * width) - 1) < 1e-3
