"""The geometry of one of ezdxf's entities, in the world's coordinates. Curves become lines."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.geometry.lines import close_loop
from ..libraries import import_library

#: The most that a curve turns from one of its points to the next, in radians.
_TURN = math.radians(2)
#: ezdxf makes an arc of cubic pieces. Asked for this many, it is off by millionths of the radius.
_PIECES = 12
#: The flag of a vertex that only steers a smoothed polyline or mesh, and is not drawn.
_CONTROL_VERTEX = 16

#: Some fields of a `Feature`, by name.
Geometry = dict[str, Any]


def import_ezdxf(module: str = "") -> Any:
    ezdxf = import_library("ezdxf", "A DXF drawing")
    return import_library(f"ezdxf.{module}", "A DXF drawing") if module else ezdxf


def _read_point(entity: Any) -> Geometry:
    return {"points": _stack([entity.dxf.location])}


def _read_line(entity: Any) -> Geometry:
    return {"lines": [_stack([entity.dxf.start, entity.dxf.end])]}


def _read_curve(entity: Any) -> Geometry:
    path = import_ezdxf("path").make_path(entity, segments=_PIECES)
    return {"lines": [_flatten(path)] if len(path) else []}


def _read_multiline(entity: Any) -> Geometry:
    parts = (each for each in entity.virtual_entities() if each.dxftype() == "LINE")
    return {"lines": [line for each in parts for line in _read_line(each)["lines"]]}


def _read_polyline(entity: Any) -> Geometry:
    """The old POLYLINE is a line in a plane, a line in space, or one of two kinds of mesh."""
    if entity.is_poly_face_mesh:
        return {"faces": _triangulate(face.points() for face in entity.indexed_faces()[1])}
    drawn = [each for each in entity.vertices if not each.dxf.flags & _CONTROL_VERTEX]
    if entity.is_polygon_mesh:
        return {"faces": _triangulate_lattice(entity, _stack(it.dxf.location for it in drawn))}
    entity.vertices[:] = drawn
    # Some programs give a flat polyline's height to its vertices, and leave its own at zero.
    if entity.is_2d_polyline and not entity.dxf.elevation[2]:
        points = _stack(each.dxf.location for each in drawn)
        if len(points) and np.ptp(points[:, 2]):
            return {"lines": [close_loop(points) if entity.is_closed else points]}
        entity.dxf.discard("elevation")
    return _read_curve(entity)


def _read_fill(entity: Any) -> Geometry:
    paths = import_ezdxf("path")
    groups = paths.group_paths([each for each in paths.from_hatch(entity) if len(each)])
    return {"polygons": [[_close(_flatten(ring)) for ring in rings] for rings in groups]}


def _read_solid(entity: Any) -> Geometry:
    return {"polygons": [[_close(_stack(entity.wcs_vertices()))]]}


def _read_face(entity: Any) -> Geometry:
    return {"faces": _triangulate([entity.wcs_vertices()])}


def _read_mesh(entity: Any) -> Geometry:
    vertices = list(entity.vertices)
    return {"faces": _triangulate([vertices[index] for index in face] for face in entity.faces)}


#: The function that reads each type of entity.
READERS: dict[str, Callable[[Any], Geometry]] = {
    "POINT": _read_point,
    "LINE": _read_line,
    **dict.fromkeys(("ARC", "CIRCLE", "ELLIPSE", "HELIX", "LWPOLYLINE", "SPLINE"), _read_curve),
    "MLINE": _read_multiline,
    "POLYLINE": _read_polyline,
    **dict.fromkeys(("HATCH", "MPOLYGON"), _read_fill),
    **dict.fromkeys(("SOLID", "TRACE"), _read_solid),
    "3DFACE": _read_face,
    "MESH": _read_mesh,
}


def _stack(vectors: Iterable[Any]) -> Floats:
    return np.array([tuple(each) for each in vectors], np.float64).reshape(-1, 3)


def _close(ring: Floats) -> Floats:
    return ring if (ring[0] == ring[-1]).all() else close_loop(ring)


def _flatten(path: Any) -> Floats:
    """Return the (n, 3) points of a path of straight and cubic pieces.

    ezdxf's own way takes a tolerance in the drawing's unit, which the drawing may state wrongly.
    """
    points = [path.start]
    for piece in path:
        if hasattr(piece, "ctrl2"):
            controls = _stack([points[-1], piece.ctrl1, piece.ctrl2, piece.end])
            legs = np.diff(controls, axis=0)
            sines = np.linalg.norm(np.cross(legs[:-1], legs[1:]), axis=1)
            turn = np.arctan2(sines, (legs[:-1] * legs[1:]).sum(axis=1)).sum()
            t = np.linspace(0, 1, math.ceil(turn / _TURN) + 1)[1:-1, None]
            weights = (3, 3, 1) * t ** (1, 2, 3) * (1 - t) ** (2, 1, 0)
            # Measured from its start, a level curve stays exactly level.
            points += list(controls[0] + weights @ (controls[1:] - controls[0]))
        points.append(piece.end)
    return _stack(points)


def _triangulate(faces: Iterable[Iterable[Any]]) -> Floats:
    """Return the (n, 3, 3) triangles of faces with any number of corners."""
    triangles: list[Sequence[Any]] = []
    for face in faces:
        corners = list(dict.fromkeys(map(tuple, face)))
        if len(corners) > 3:
            triangles += import_ezdxf("math.triangulation").mapbox_earcut_3d(corners)
        elif len(corners) == 3:
            triangles.append(corners)
    return _stack(corner for each in triangles for corner in each).reshape(-1, 3, 3)


def _triangulate_lattice(entity: Any, vertices: Floats) -> Floats:
    """Return the (n, 3, 3) triangles of a polygon mesh, whose vertices come in rows."""
    is_smoothed = entity.dxf.flags & entity.SPLINE_FIT_VERTICES_ADDED
    rows = entity.dxf.m_smooth_density if is_smoothed else entity.dxf.m_count
    wrapped = (0, int(entity.is_m_closed)), (0, int(entity.is_n_closed)), (0, 0)
    lattice = np.pad(vertices.reshape(rows, -1, 3), wrapped, mode="wrap")
    first, last = lattice[:-1, :-1], lattice[1:, 1:]
    halves = [np.stack([first, each, last], 2) for each in (lattice[1:, :-1], lattice[:-1, 1:])]
    return np.reshape(halves, (-1, 3, 3))
