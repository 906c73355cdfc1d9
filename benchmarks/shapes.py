"""The ground and the curves that are timed. Cells are one metre."""

import numpy as np


def height(x, y):
    return 100 + 30 * np.sin(x / 170) * np.cos(y / 130) + 4 * np.sin(x / 23 + y / 31)


def hills(side):
    """Computed a row at a time, so that the peak of memory is the array itself."""
    axis, heights = np.arange(side, dtype=np.float32), np.empty((side, side), np.float32)
    for row, y in zip(heights, axis, strict=True):
        row[:] = height(axis, y)
    return heights


def ring(points, across):
    """A wavy outline around the origin."""
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    radii = across / 2 * (8 + np.sin(5 * angles)) / 8.5
    return radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def winding(points, span):
    """A diagonal road that keeps to the large hills and cuts through the small ones."""
    along = np.linspace(0, span, points)
    x, y = 100 + along + 40 * np.sin(along / 90), 100 + along - 40 * np.sin(along / 90)
    return np.column_stack([x, y, 100 + 30 * np.sin(x / 170) * np.cos(y / 130)])


def crossing(place):
    """A side road 300 cells long, which ends just past a place on a `winding` road."""
    along = np.linspace(-270, 30, 40) / np.sqrt(2)
    x, y = place[0] + along, place[1] - along + 6 * np.sin(along / 30)
    return np.column_stack([x, y, height(x, y)])


#: The point of the `network`'s main road at which its third side road starts.
JUNCTION = 140
#: What the drawing tools give a road on these cells.
NATURAL = {"rounding": 3.2, "roughness": 0.3, "detail": 0.7}


def network():
    """A `winding` road of 2.5 km, and six side roads, of which every other one crosses it."""
    main = winding(330, 1680) + np.array([1100, 1100, 0])
    ways = (np.linspace((-60 * past, 60 * past, 0), (200, -200, 0), 12) for past in (0, 1) * 3)
    return main, [start + way for start, way in zip(main[40::50], ways, strict=True)]


def curve(points, *, closed):
    """A curve object through (n, 3) points, with its origin at their mean."""
    import bpy

    data = bpy.data.curves.new("Curve", "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    spline.use_cyclic_u = closed
    obj = bpy.data.objects.new("Curve", data)
    obj.location = np.mean(points, axis=0)
    for point, place in zip(spline.points, points - np.array(obj.location), strict=True):
        point.co = *place, 1
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = obj
    return obj
