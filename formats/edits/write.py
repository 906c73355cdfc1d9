"""Write edits as GeoJSON, with every setting, so that `read_edits` gives them back."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.edits.shapes import Area, Corridor, Edit, anchor_of, as_edits
from ...core.errors import EarthworksError
from ...core.geometry.rect import Rect
from ...core.progress import report
from ..drafts import replacing
from ..features.geojson import GEOJSON_SUFFIXES
from ..files import PathLike, naming
from ..geo.placing import Mapped, described, in_file
from ..migration import FORMAT_VERSION


def write_edits(
    edits: Edit | Iterable[Edit],
    path: PathLike,
    ground: Mapped,
    *,
    names: Sequence[str] | None = None,
) -> None:
    """Write edits that are in the frame of `ground`, in their order, one feature to a line.

    Coordinates are longitude and latitude if the ground's CRS is known; else those of its map,
    or with no map its own metres. A failure leaves the file that was there.
    """
    writing_edits(as_edits(edits), Path(path), ground, names)


def writing_edits(
    listed: Sequence[Edit], path: Path, ground: Mapped, names: Sequence[str] | None
) -> None:
    with naming(path):
        if path.suffix.lower() not in GEOJSON_SUFFIXES:
            raise EarthworksError("Edits are written as .geojson or .json. Change the suffix")
        if names is not None and len(names) != len(listed):
            raise EarthworksError(f"There are {len(names)} names for {len(listed)} edits")
        header = json.dumps({"version": FORMAT_VERSION, **described(ground)})
        lines = []
        for index, edit in enumerate(listed):
            lines.append(json.dumps(_feature(edit, str(names[index]) if names else None, ground)))
            report("Writing", len(lines) / len(listed))
        features = ",\n".join(lines)
        opening = f'{{"type": "FeatureCollection", "earthworks": {header}, "features": ['
        with replacing() as drafts:
            drafts.of(path).write_text(f"{opening}\n{features}\n]}}\n", encoding="utf-8")


def _feature(edit: Edit, name: str | None, ground: Mapped) -> dict[str, Any]:
    options = edit.options
    if edit.roughness:  # from the first point, so that it holds wherever a GIS takes the shape
        options["anchor"] = np.subtract(anchor_of(edit), (*edit.lines[0][0, :2], 0)).tolist()
    if isinstance(edit, Corridor):
        options |= {"closed": edit.closed, "gaps": edit.gaps}
        options |= {"radius": _per_point(edit.radius), "tilt": _per_point(edit.tilt)}
        geometry = {"type": "LineString", "coordinates": _line(edit.points, edit.closed, ground)}
    else:
        polygons = [[_line(ring, True, ground) for ring in rings] for rings in _polygons(edit)]
        geometry = {"type": "MultiPolygon", "coordinates": polygons}
        if len(polygons) == 1:
            geometry = {"type": "Polygon", "coordinates": polygons[0]}
    properties = {"name": name} if name else {}
    return {
        "type": "Feature",
        "properties": {**properties, "earthworks": options},
        "geometry": geometry,
    }


def _per_point(given: Any) -> float | list[float]:
    values = np.asarray(given)
    return float(values[0]) if (values == values[0]).all() else list(map(float, values))


def _line(points: Floats, closed: bool, ground: Mapped) -> list[Any]:
    positions = list(in_file(points, ground).tolist())
    return positions + positions[:1] if closed else positions


def _polygons(area: Area) -> list[list[Floats]]:
    """Each outer ring with its holes. The even-odd rule does not care which, but a GIS does."""
    count = len(area.rings) - len(area.holes)
    polygons = [[ring] for ring in area.rings[:count]]
    bounds = [Rect.around(ring) for ring in area.rings[:count]]
    for hole in area.rings[count:]:
        inner = Rect.around(hole)
        fits = [(inner.clipped(outer) != inner, sum(outer.size)) for outer in bounds]
        polygons[fits.index(min(fits))].append(hole)
    return polygons
