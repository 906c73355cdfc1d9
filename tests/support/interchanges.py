"""Generated maps of interchanges, and the room between roads where they cross."""

from itertools import combinations, pairwise

import numpy as np
import shapely

from .files import feature


def way(*points, **tags):
    return feature("LineString", np.array(points, float).round(3).tolist(), **tags)


def raised(points, first, last, layer, **tags):
    """A way in three pieces, of which that between two of its points is a bridge or a tunnel."""
    middle = {"bridge" if layer > 0 else "tunnel": "yes", "layer": str(layer)}
    pieces = pairwise((0, first, last, len(points) - 1))
    return [
        way(*points[start : stop + 1], **tags, **own)
        for (start, stop), own in zip(pieces, ({}, middle, {}), strict=True)
    ]


def turn(points, quarters):
    """Points about (500, 500), from offsets that are turned anticlockwise."""
    places = np.array(points) @ (1, 1j) * 1j**quarters
    return np.column_stack([places.real, places.imag]) + 500


def cloverleaf():
    """A trunk road over a motorway, with four loops and four outer slip roads."""
    line = [(x, 0) for x in (-480, -300, -70, -25, 25, 70, 300, 480)]
    features = [way(*turn(line, 0), highway="motorway", name="A")]
    features += raised(turn(line, 1), 3, 4, 1, highway="trunk", name="B")
    angles = np.radians(np.arange(-90, 181, 30))
    loop = 70 + 70 * np.column_stack([np.cos(angles), np.sin(angles)])
    outer = [(300, 0), (230, 30), (160, 160), (30, 230), (0, 300)]
    for quarter in range(4):
        features += [way(*turn(it, quarter), highway="motorway_link") for it in (loop, outer)]
    return features


def stack(layers):
    """Two motorways and a slip road between them that all cross, on three `layers`."""
    line = [(x, 0) for x in (-490, -400, -120, 120, 400, 490)]
    slip = [(-400, 0), (-300, -50), (-120, -70), (0, -45), (45, 0), (70, 120), (50, 300), (0, 400)]
    features = []
    for points, span, layer, tags in (
        (turn(line, 0), (2, 3), layers[0], {"highway": "motorway", "name": "A"}),
        (turn(line, 1), (2, 3), layers[1], {"highway": "motorway", "name": "B"}),
        (turn(slip, 0), (2, 5), layers[2], {"highway": "motorway_link", "name": "C"}),
    ):
        features += raised(points, *span, layer, **tags) if layer else [way(*points, **tags)]
    return features


def measure_rises(one, other):
    """How far an alignment is above another, wherever they cross away from their ends."""
    plans = [shapely.LineString(each.points[:, :2]) for each in (one, other)]
    places = shapely.points(shapely.get_coordinates(shapely.intersection(*plans)))
    places = places[shapely.distance(places, shapely.union(*shapely.boundary(plans))) > 60]
    first, second = (shapely.line_locate_point(plan, places) for plan in plans)
    return one.at(first)[:, 2] - other.at(second)[:, 2]


def list_rises(names, figures):
    """The rises between each two roads that cross, by their names in alphabetical order."""
    roads = sorted(zip(names, figures, strict=True), key=lambda each: each[0])
    rises = {
        a + b: measure_rises(one.alignment, other.alignment)
        for (a, one), (b, other) in combinations(roads, 2)
    }
    return {names: found for names, found in rises.items() if len(found)}
