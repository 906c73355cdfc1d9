"""Write contours for CAD, as DXF, and for a GIS, as GeoJSON."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ...core.arrays import Floats
from ...core.contours import choose_interval, require_some, trace_grid
from ...core.errors import EarthworksError
from ...core.progress import report
from ...core.terrain.heightfield import Heightfield
from ..crs import get_map_unit, imply_height_unit, is_in_degrees, measure_scale
from ..files import PathLike, as_path, label_errors
from ..placement import convert_to_geojson, convert_to_map
from ..transaction import require_writable, write_atomically
from ..vectors.dxf import format_dxf
from ..vectors.geojson import GEOJSON_SUFFIXES, format_geojson

CONTOUR_SUFFIXES = (".dxf", *GEOJSON_SUFFIXES)

#: Every so many contours is an index contour, which maps draw bolder.
_INDEX = 5
#: No national or polar grid stretches its own land by this share, but Mercator does.
_OUT_OF_SCALE = 0.05


def write_contours(field: Heightfield, path: PathLike, *, interval: float | None = None) -> None:
    """Write the `contours` of a heightfield as .dxf, .geojson or .json.

    A DXF is in the coordinates and unit of the field's map, unless that is in degrees or far out of
    scale: then, as with no map, it is in the field's own metres.

    GeoJSON has the coordinates that `write_edits` gives.
    """
    export_contours(field, as_path(path), interval)


def export_contours(
    field: Heightfield,
    path: Path,
    interval: float | None,
    trace: Callable[[], list[Floats]] | None = None,
) -> tuple[int, float]:
    """Return the number of lines, and the interval. `trace` gives lines in place of the field's."""
    interval = choose_interval(field, interval)
    with label_errors(path):
        if path.suffix.lower() not in CONTOUR_SUFFIXES:
            raise EarthworksError("Contours are written as .dxf or .geojson. Change the suffix")
        require_writable(path)
        lines = trace() if trace else trace_grid(field, interval)
        require_some(lines, interval)
        format_parts = _format_for_cad if path.suffix.lower() == ".dxf" else _format_for_gis
        with (
            write_atomically() as transaction,
            transaction.reserve(path).open("w", encoding="ascii", newline="") as file,
        ):
            for done, part in enumerate(format_parts(field, lines, interval)):
                file.write(part)
                report("Writing", done / (len(lines) + 1))
    return len(lines), interval


def _is_index(line: Floats, interval: float) -> bool:
    return round(float(line[0, 2]) / interval) % _INDEX == 0


def _format_for_gis(field: Heightfield, lines: Sequence[Floats], interval: float) -> Iterator[str]:
    digits = 9 if field.map_position and field.map_position.crs else 6
    features = (
        (
            {"elevation": float(line[0, 2]), "index": _is_index(line, interval)},
            "LineString",
            convert_to_geojson(line, field).round(digits).tolist(),
        )
        for line in lines
    )
    return format_geojson(features, 1, field)


def _format_for_cad(field: Heightfield, lines: Sequence[Floats], interval: float) -> Iterator[str]:
    position, unit = field.map_position, 1.0
    if position and position.crs and not _is_to_scale(position.crs, position.at(0, 0)):
        position = None
    if position:
        unit = imply_height_unit(
            get_map_unit(position.crs) if position.crs else position.height_unit
        )
    polylines = (
        (
            "CONTOURS-INDEX" if _is_index(line, interval) else "CONTOURS",
            convert_to_map(line, field.grid, position) if position else line[:, :2],
            line[0, 2] / unit,
        )
        for line in lines
    )
    return format_dxf(polylines, unit)


def _is_to_scale(crs: str, place: tuple[float, float]) -> bool:
    """Whether a map will do for CAD, which knows no projections and measures what it is given."""
    return not is_in_degrees(crs) and all(
        abs(each - 1) < _OUT_OF_SCALE for each in measure_scale(crs, place)
    )
