"""Geometry in the well-known binary form, as GDAL hands it over."""

import io
import struct
from dataclasses import replace

import numpy as np

from ...core.arrays import Floats
from ...core.checks import as_points
from ...core.errors import EarthworksError
from .plain import Feature, points_of

_POINT, _LINE, _POLYGONS, _COLLECTIONS = 1, 2, (3, 17), (4, 5, 6, 7, 15, 16)
#: One way to mark a type that has heights. The other adds 1000, or with measures 3000.
_HAS_Z = 1 << 31


def shaped(bare: Feature, binary: bytes) -> Feature:
    """The feature with that geometry."""
    stream = io.BytesIO(binary)
    points: list[list[float]] = []
    lines: list[Floats] = []
    polygons: list[list[Floats]] = []
    # A collection's members follow one another, each with its own heading.
    while first := stream.read(1):
        order = "<" if first[0] else ">"
        code = _count(stream, order)
        more, kind = divmod(code & ~_HAS_Z, 1000)
        size = 2 + (code >= _HAS_Z or more in (1, 3))
        layout = order, size, size + (more > 1)
        if kind == _POINT:
            point = struct.unpack(f"{order}{layout[2]}d", stream.read(8 * layout[2]))
            points += [list(point[:size])] * (point[0] == point[0])  # an empty one is NaN
        elif kind == _LINE:
            lines.append(_line(stream, *layout))
        elif kind in _POLYGONS:
            polygons.append([_line(stream, *layout) for _ in range(_count(stream, order))])
        elif kind in _COLLECTIONS:
            _count(stream, order)
        else:
            raise EarthworksError("Its geometry has curves. Convert them to lines in a GIS")
    lines, polygons = [line for line in lines if len(line)], list(filter(None, polygons))
    return replace(bare, points=points_of(points), lines=lines, polygons=polygons)


def _count(stream: io.BytesIO, order: str) -> int:
    return int(struct.unpack(f"{order}I", stream.read(4))[0])


def _line(stream: io.BytesIO, order: str, size: int, columns: int) -> Floats:
    values = np.frombuffer(stream.read(8 * columns * _count(stream, order)), f"{order}f8")
    points = values.reshape(-1, columns)[:, :size]
    # Shapefiles write a huge negative number for no height, and databases NaN.
    has_heights = (np.abs(points[:, 2:]) < 1e30).all()
    return as_points(points if has_heights else points[:, :2], "its line")
