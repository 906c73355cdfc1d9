"""A level's roads, rivers, pads and lakes as data, in an engine's own axes and units.

A point is an object with x, y and z, since Unity's JSON reader takes no list of lists.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from ...core.arrays import Floats, Indices
from ...core.geometry.lines import measure_stations
from ...core.meshing.clearance import Clearance
from ...core.meshing.sweeps import flow_of
from ...core.meshing.true_terrain import TrueTerrain
from ...core.resolve.edit import ResolvedEdit

Json = dict[str, Any]
#: In tolerances: how far a line may stray from the true one where points are left out.
_STRAY = 0.2


class Space(NamedTuple):
    """The way from a terrain's own frame to an engine's world."""

    #: The x and y that become the engine's origin.
    origin: tuple[float, float]
    #: The engine's x, y and z, each as a row of east, north and up.
    axes: Floats
    #: How many of the engine's units make one of the terrain's.
    scale: float

    def place(self, point: ArrayLike) -> Json:
        return self.turn(np.subtract(point, (*self.origin, 0)) * self.scale)

    def turn(self, vector: ArrayLike) -> Json:
        return dict(zip("xyz", (np.dot(self.axes, vector).round(4) + 0).tolist(), strict=True))

    def measure(self, length: float) -> float:
        return round(float(length * self.scale), 4)


def describe_layout(clearance: Clearance, names: Sequence[str], space: Space) -> Json:
    """`names` has one for each edit, or none. An edit whose name is empty gets a number."""
    terrain, found = clearance.terrain, dict[str, list[Json]]()
    bounds, stray = terrain.ground.grid.bounds, _STRAY * terrain.precision.tolerance
    for place, result in enumerate(clearance.resolved):
        edit, named = result.edit, names[place] if names else ""
        if not (result.lines and result.extent.meets(bounds)):
            continue
        if edit.is_corridor and edit.surface != "ground":
            kind = "road" if edit.surface == "road" else "river"
            facts = _describe_spline(result, space, stray)
        elif not edit.is_corridor and edit.surface == "water":
            kind = "sea" if edit.flood else "lake"
            facts = _describe_water(result, space, stray)
        elif not edit.is_corridor and edit.protect:
            kind, facts = "pad", _describe_pad(result, terrain, space, stray)
        else:
            continue
        alike = found.setdefault(kind, [])
        alike.append({"name": named or f"{kind.title()} {len(alike) + 1}", **facts})
    return {f"{kind}s": found.get(kind, []) for kind in ("road", "river", "pad", "lake", "sea")}


def _describe_spline(result: ResolvedEdit, space: Space, stray: float) -> Json:
    """A river's runs downstream, whichever way it was drawn."""
    assert result.sections is not None
    way, stations = int(flow_of(result)), measure_stations(line := result.lines[0])
    halves, banks = result.sections.T
    profiles = (np.column_stack([stations, each]) for each in (line[:, 2], halves, halves * banks))
    kept = _thin([line[:, :2], *profiles], stray)[::way]
    points = [
        space.place(line[at])
        | {"width": space.measure(2 * halves[at]), "bank": round(float(way * banks[at]), 4) + 0}
        for at in (kept[:-1] if result.edit.closed else kept)
    ]
    structures = [
        {"kind": kind, "start": space.measure(start), "end": space.measure(end)}
        for kind, start, end in (result.structures if result.edit.surface == "road" else ())
    ]
    return {
        "type": result.edit.road_type,
        "closed": bool(result.edit.closed),
        "length": space.measure(stations[-1]),
        "structures": structures,
        "points": points,
    }


def _describe_water(result: ResolvedEdit, space: Space, stray: float) -> Json:
    level = space.measure(result.lines[0][:, 2].max())
    return {"level": level, "outline": _describe_outline(result, space, stray)}


def _describe_pad(result: ResolvedEdit, terrain: TrueTerrain, space: Space, stray: float) -> Json:
    """Its position, direction and size are those of the smallest rectangle round it."""
    ring = result.lines[0]
    box = shapely.get_coordinates(shapely.oriented_envelope(shapely.linestrings(ring[:, :2])))
    if len(box) < 4:  # a ring with no area gives a line
        box = box[[0, -1, -1, 0]]
    short, long = sorted(np.diff(box[:3], axis=0), key=lambda side: float(np.hypot(*side)))
    long *= 1 if tuple(long.round(6)) > (0, 0) else -1
    middle = box[:4].mean(axis=0)
    found = terrain.probe(middle[None])
    is_on_it = terrain.stack.slots[found.owners[0]] is result.grading and found.owners[0] >= 0
    return {
        "position": space.place((*middle, found.heights[0] if is_on_it else ring[:-1, 2].mean())),
        "forward": space.turn((*long / np.hypot(*long), 0)),
        "length": space.measure(np.hypot(*long)),
        "width": space.measure(np.hypot(*short)),
        "outline": _describe_outline(result, space, stray),
    }


def _describe_outline(result: ResolvedEdit, space: Space, stray: float) -> list[Json]:
    ring = result.lines[0]
    profile = np.column_stack([measure_stations(ring), ring[:, 2]])
    return [space.place(ring[at]) for at in _thin([ring[:, :2], profile], stray)[:-1]]


def _thin(views: Sequence[Floats], stray: float) -> Indices:
    """Return the points that a line needs, if none of its (n, 2) views may change by `stray`."""
    # Shapely simplifies on the plan and carries z along, so z can hold each point's number.
    numbered = [np.column_stack([view, np.arange(len(view))]) for view in views]
    simple = shapely.simplify(shapely.linestrings(numbered), stray, preserve_topology=False)
    kept = shapely.get_coordinates(simple, include_z=True)[:, 2].astype(np.intp)
    return np.union1d(kept, [0, len(views[0]) - 1])
