"""Write contours for CAD, as DXF, and for a GIS, as GeoJSON."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.progress import report
from ...core.terrain.contours import interval_for, require_some, tracing
from ...core.terrain.heightfield import Heightfield
from ..drafts import replacing, require_place
from ..files import PathLike, naming
from ..geo import maps
from ..geo.placing import described, in_file, on_map

CONTOUR_SUFFIXES = (".dxf", ".geojson", ".json")
#: Every so many contours is an index contour, which maps draw bolder.
_INDEX = 5
#: More than any national or polar grid stretches its own land, as Mercator does.
_OUT_OF_SCALE = 0.05


def write_contours(field: Heightfield, path: PathLike, *, interval: float | None = None) -> None:
    """Write the `contours` of a heightfield as .dxf, .geojson or .json.

    A DXF is in the coordinates and unit of the field's map, unless that is in degrees or far out of
    scale: then, as with no map, it is in the field's own metres.

    GeoJSON has the coordinates that `write_edits` gives.
    """
    writing_contours(field, Path(path), interval)


def writing_contours(
    field: Heightfield,
    path: Path,
    interval: float | None,
    trace: Callable[[], list[Floats]] | None = None,
) -> tuple[int, float]:
    """Return the number of lines, and the interval. `trace` gives others than the field's own."""
    interval = interval_for(field, interval)
    with naming(path):
        if path.suffix.lower() not in CONTOUR_SUFFIXES:
            raise EarthworksError("Contours are written as .dxf or .geojson. Change the suffix")
        require_place(path)
        lines = trace() if trace else tracing(field, interval)
        require_some(lines, interval)
        parts = _dxf if path.suffix.lower() == ".dxf" else _geojson
        with replacing() as drafts, drafts.of(path).open("w", encoding="ascii", newline="") as file:
            for done, part in enumerate(parts(field, lines, interval)):
                file.write(part)
                report("Writing", done / (len(lines) + 1))
    return len(lines), interval


def _is_index(line: Floats, interval: float) -> bool:
    return round(float(line[0, 2]) / interval) % _INDEX == 0


def _geojson(field: Heightfield, lines: Sequence[Floats], interval: float) -> Iterator[str]:
    header = json.dumps({"version": 1, **described(field)})
    yield f'{{"type": "FeatureCollection", "earthworks": {header}, "features": ['
    digits = 9 if field.map_position and field.map_position.crs else 6
    for number, line in enumerate(lines):
        placed = in_file(line, field).round(digits)
        feature = {
            "type": "Feature",
            "properties": {"elevation": float(line[0, 2]), "index": _is_index(line, interval)},
            "geometry": {"type": "LineString", "coordinates": placed.tolist()},
        }
        yield f"{',' * bool(number)}\n{json.dumps(feature)}"
    yield "\n]}\n"


def _is_to_scale(crs: str, place: tuple[float, float]) -> bool:
    """Whether a map will do for CAD, which knows no projections and measures what it is given."""
    return not maps.in_degrees(crs) and all(
        abs(each - 1) < _OUT_OF_SCALE for each in maps.scale_factors(crs, place)
    )


def _dxf(field: Heightfield, lines: Sequence[Floats], interval: float) -> Iterator[str]:
    """Release 12, which every CAD program reads: pairs of a group's code and its value."""
    position = field.map_position
    if position and position.crs and not _is_to_scale(position.crs, position.at(0, 0)):
        position = None
    unit = 1.0
    if position:
        unit = maps.linear_unit(position.crs) if position.crs else position.height_unit
        unit = maps.implied_height_unit(unit)
    units = {1.0: 6, maps.HEIGHT_UNITS["ft"]: 2}.get(unit, 21)
    header = f"9\n$ACADVER\n1\nAC1009\n9\n$INSUNITS\n70\n{units}\n"
    yield f"0\nSECTION\n2\nHEADER\n{header}0\nENDSEC\n0\nSECTION\n2\nENTITIES\n"
    for line in lines:
        plan, closed = line[:, :2], bool((line[0] == line[-1]).all())
        if position:
            plan = on_map(plan, field.grid, position)
        layer = "8\nCONTOURS-INDEX" if _is_index(line, interval) else "8\nCONTOURS"
        height = f"30\n{line[0, 2] / unit:.6f}"
        corners = "".join(
            f"0\nVERTEX\n{layer}\n10\n{x:.6f}\n20\n{y:.6f}\n{height}\n"
            for x, y in plan[: len(plan) - closed].tolist()
        )
        opening = f"0\nPOLYLINE\n{layer}\n66\n1\n10\n0.0\n20\n0.0\n{height}\n70\n{closed:d}\n"
        yield f"{opening}{corners}0\nSEQEND\n{layer}\n"
    yield "0\nENDSEC\n0\nEOF\n"
