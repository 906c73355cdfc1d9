"""What every format of survey is read into, and the rules that they all share.

A reader only gathers the numbers and what the file says of them. `settle_map` then decides the map
and the units, in the same way for every format.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...core.arrays import Flags, Floats
from ...core.errors import EarthworksError
from ...core.field.grid import MapPosition
from ...core.fitting.scatter import Scatter
from ...core.fitting.triangles import choose_surfaces
from ...core.geometry.region import Rect
from ..crs import (
    DEGREES_NOTE,
    WGS84,
    UnknownCrsError,
    choose_height_unit,
    could_be_degrees,
    fits_globe,
    get_map_unit,
    is_in_degrees,
    measure_cell,
    parse_crs,
    shorten_crs,
)
from ..rasters.raster import FAR_OUT, FILLERS, Hints

#: What files and instruments write for a point that has no height.
_NO_HEIGHT = (*FILLERS, -999.0, -999.9, -999.99, -999.999, -9999.9, -9999.99, -9999.999)


class SurveyFile(NamedTuple):
    #: In the file's own coordinates and units.
    scatter: Scatter
    crs: str | None = None
    #: The metres in a unit of the plan, and in a unit of height, if the file says.
    map_unit: float | None = None
    height_unit: float | None = None
    #: What was assumed, for the user to check.
    notes: tuple[str, ...] = ()
    #: The layers or surfaces that gave heights.
    layers: tuple[str, ...] = ()
    #: Whether its points are known to be ground, so that none is a stray.
    is_filtered: bool = False

    def measure_scale(self) -> Floats:
        """Return the metres in a unit of east, north and height, in the middle of the site."""
        bounds = Rect.around(self.scatter.corners)
        x, y = (bounds.west + bounds.east) / 2, (bounds.south + bounds.north) / 2
        position = MapPosition((1.0, 0.0, x, 0.0, 1.0, y), self.crs)
        return np.array([*measure_cell(position, 0, 0, self.map_unit), self.height_unit or 1.0])


def settle_map(survey: SurveyFile, hints: Hints) -> SurveyFile:
    """Return a survey with its CRS and both of its units decided."""
    crs, notes, corners = hints.crs or survey.crs, survey.notes, survey.scatter.corners
    if crs is None and survey.map_unit is None and could_be_degrees(corners):
        crs, notes = WGS84, (*notes, DEGREES_NOTE)
    if is_in_degrees(crs) and not fits_globe(corners[:, :2], crs=crs):
        raise EarthworksError(
            "Its coordinates cannot be longitude and latitude. Check its columns and its CRS"
        )
    map_unit = get_map_unit(crs) if crs else survey.map_unit
    unit, more = choose_height_unit(hints.height_unit, survey.height_unit, crs, map_unit)
    if map_unit is None and unit != 1:
        more += ("Its plan is taken to be in the unit of its heights",)
    return survey._replace(crs=crs, map_unit=map_unit or unit, height_unit=unit, notes=notes + more)


def name_stated_crs(stated: str) -> tuple[str | None, tuple[str, ...]]:
    """Return the CRS that a file states. The ground can do without, so a bad one is a note."""
    try:
        crs = shorten_crs(stated)
    except UnknownCrsError:
        return None, ("Its CRS is not a known one, and is ignored. Give the crs to place it",)
    return None if parse_crs(crs).is_engineering else crs, ()


def measure_unit_ratio(survey: SurveyFile, hints: Hints) -> Floats:
    """Return the factors that bring a file's east, north and height into the unit of its CRS.

    Lidar and LandXML often name the CRS of a zone in metres, and then give their own unit as feet.
    """
    crs, ratio = hints.crs or survey.crs, 1.0
    if survey.map_unit and crs and not is_in_degrees(crs):
        ratio = survey.map_unit / get_map_unit(crs)
    # Programs mix up the two kinds of feet, and the CRS knows better.
    return np.ones(3) if abs(ratio - 1) < 1e-4 else np.array([ratio, ratio, 1.0])


def flag_measured(heights: Floats) -> Flags:
    """Flag the heights that do not merely stand for none."""
    return np.asarray((np.abs(heights) < FAR_OUT) & (heights[..., None] != _NO_HEIGHT).all(axis=-1))


def find_repeated_surfaces(surfaces: Mapping[str, Floats]) -> tuple[list[str], tuple[str, ...]]:
    """Return the names of the surfaces that cover the ground a second time, and a note on them."""
    chosen = choose_surfaces(surfaces) if len(surfaces) > 1 else list(surfaces)
    others = [name for name in surfaces if name not in chosen]
    taken, left = (", ".join(map(repr, names)) for names in (chosen, others))
    note = f"Took the surface {taken}, and not {left} on the same ground. To choose, give the layer"
    return others, (note,) * bool(others)
