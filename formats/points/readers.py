"""The formats of surveys, and the reader of tables of points."""

import re
from collections.abc import Callable
from pathlib import Path

from ...core.errors import EarthworksError
from ...core.fitting.scatter import Scatter
from ..axes import settle_order
from ..crs import WGS84
from ..files import label_errors, require_true_suffix
from ..rasters.gdal import read_prj
from ..rasters.raster import Hints
from ..tables import LONGITUDE, TABLE_SUFFIXES, parse_heading_unit, read_table, strip_heading
from ..vectors.readers import VECTOR_SUFFIXES, read_features
from .features import gather_heights
from .landxml import LANDXML_SUFFIXES, read_landxml
from .lidar import LIDAR_SUFFIXES, read_lidar
from .survey import SurveyFile, flag_measured, settle_map
from .wkt import has_wkt, read_wkt_table


def _read_table_points(path: Path, hints: Hints) -> SurveyFile:
    require_true_suffix(path)
    if has_wkt(path, hints.columns):
        survey = gather_heights(read_wkt_table(path), hints)
        crs, unit = (survey.crs, None) if hints.crs or survey.crs else read_prj(path)
        return survey._replace(crs=crs, height_unit=survey.height_unit or unit)
    table = read_table(path, hints.columns)
    points = table.points[flag_measured(table.points[:, 2])]
    east, north, up = (index + 1 for index in table.columns)
    if not len(points):
        raise EarthworksError(f"No row has numbers in columns {east}, {north} and {up}. Check them")
    notes = []
    if missing := table.incomplete + len(table.points) - len(points):
        notes.append(f"Left out {missing:,} with a number missing")
    x, _, z = table.headings
    crs, height_unit = WGS84 if re.fullmatch(LONGITUDE, strip_heading(x)) else None, None
    if not (hints.crs or crs):
        crs, height_unit = read_prj(path)
    if not hints.columns:
        points, guessed = settle_order(table, points, hints.crs or crs)
        notes += guessed
    height_unit = parse_heading_unit(z) or height_unit
    return SurveyFile(Scatter(points), crs, parse_heading_unit(x), height_unit, tuple(notes))


def _read_vector_points(path: Path, hints: Hints) -> SurveyFile:
    return gather_heights(read_features(path, hints.layer, spots=True), hints)


#: The function that reads each format but lidar, by suffix.
READERS: dict[str, Callable[[Path, Hints], SurveyFile]] = {
    **dict.fromkeys(TABLE_SUFFIXES, _read_table_points),
    **dict.fromkeys(LANDXML_SUFFIXES, read_landxml),
    **dict.fromkeys(VECTOR_SUFFIXES, _read_vector_points),
}
SURVEY_SUFFIXES = (*LIDAR_SUFFIXES, *READERS)


def read_survey(path: Path, hints: Hints, tiles: int) -> SurveyFile:
    """Read one of so many `tiles`, of any format, and settle its CRS and both of its units."""
    with label_errors(path):
        suffix = path.suffix.lower()
        if suffix in LIDAR_SUFFIXES:
            survey = read_lidar(path, hints, tiles)
            return settle_map(survey, hints) if len(survey.scatter.points) else survey
        # A file of an unknown type goes to the reader of vectors, which lists those that it knows.
        return settle_map(READERS.get(suffix, _read_vector_points)(path, hints), hints)
