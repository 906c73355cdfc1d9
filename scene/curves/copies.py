"""Copy a spline out of its curve, and put such a copy in a spline's place.

Blender can only add points at a spline's end, so any other change to their number goes this way.
"""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Curve, Spline
from numpy.typing import NDArray

from ...core.arrays import Indices
from ..data import meshes
from .splines import POINT_VALUES, points_of

_SETTINGS = (
    "use_cyclic_u", "use_endpoint_u", "use_bezier_u", "order_u", "resolution_u", "use_smooth",
    "tilt_interpolation", "radius_interpolation", "material_index", "hide",
)  # fmt: skip
#: Each property of a point, with how many numbers it has, and of which type.
_VALUES = [(name, 1, np.float32) for name in POINT_VALUES]
_BEZIER_COLUMNS: list[tuple[str, int, Any]] = [
    *((name, 3, np.float32) for name in ("handle_left", "co", "handle_right")),
    *((f"handle_{side}_type", 1, np.int32) for side in ("left", "right")),
]


class SplineCopy(NamedTuple):
    kind: str
    settings: dict[str, Any]
    #: Each property of the points, with a row for each point.
    columns: dict[str, NDArray[Any]]

    @classmethod
    def of(cls, spline: Spline) -> "SplineCopy":
        places = _BEZIER_COLUMNS if spline.type == "BEZIER" else [("co", 4, np.float32)]
        columns = {
            name: meshes.gather(points_of(spline), name, width, dtype)
            for name, width, dtype in [*_VALUES, *places]
        }
        return cls(spline.type, {name: getattr(spline, name) for name in _SETTINGS}, columns)

    def take(self, order: Indices) -> "SplineCopy":
        """Return a copy with those of the points that `order` lists, which may repeat them."""
        return self._replace(columns={name: rows[order] for name, rows in self.columns.items()})

    def add_to(self, data: Curve) -> Spline:
        """Add the copy to a curve, as its last spline."""
        spline = data.splines.new(self.kind)
        points_of(spline).add(len(self.columns["co"]) - 1)
        for name, value in self.settings.items():
            setattr(spline, name, value)
        for name, rows in self.columns.items():
            points_of(spline).foreach_set(name, rows.ravel())
        data.update_tag()
        return spline

    def replace_in(self, data: Curve, number: int) -> Spline:
        """Put the copy in a spline's place. Blender cannot insert one, so the later are remade."""
        for is_later, old in enumerate(data.splines[number:]):
            (SplineCopy.of(old) if is_later else self).add_to(data)
            data.splines.remove(old)
        return data.splines[number]
