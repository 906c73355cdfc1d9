"""Write edits as GeoJSON, with every setting, so that `read_edits` gives them back."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...core.apply.layer_options import Layer, as_layers
from ...core.arrays import Floats
from ...core.edits.combinations import needs_anchor
from ...core.edits.shapes import Area, Corridor, Edit, anchor_of, as_edits
from ...core.errors import EarthworksError
from ...core.geometry.region import Rect
from ...core.progress import report
from ..files import PathLike, as_path, label_errors
from ..migration import FORMAT_VERSION
from ..placement import Mapped, convert_to_geojson
from ..stamps import name_stamp_file, write_stamps
from ..transaction import write_atomically
from ..vectors.geojson import GEOJSON_SUFFIXES, format_geojson


def write_edits(
    edits: Edit | Iterable[Edit],
    path: PathLike,
    ground: Mapped,
    *,
    names: Sequence[str] | None = None,
    properties: Sequence[Mapping[str, Any]] | None = None,
    paint: Layer | Iterable[Layer] = (),
) -> None:
    """Write edits that are in the frame of `ground`, in their order, one feature to a line.

    Coordinates are longitude and latitude if the ground's CRS is known; else those of its map,
    or with no map its own metres. Each edit may have one of the `names`, and a mapping of other
    `properties`. Stamps are written beside the file. A failure leaves the files that were there.

    The layers of `paint` go in the file's header, for `read_paint`.
    """
    listed, path = as_edits(edits), as_path(path)
    with label_errors(path):
        if path.suffix.lower() not in GEOJSON_SUFFIXES:
            raise EarthworksError("Edits are written as .geojson or .json. Change the suffix")
        for label, given in ("names", names), ("properties", properties):
            if given is not None and len(given) != len(listed):
                raise EarthworksError(f"There are {len(given)} {label} for {len(listed)} edits")
        labels = [_check_properties(each) for each in properties or [{}] * len(listed)]
        for own, name in zip(labels, names or (), strict=False):
            own |= {"name": str(name)} if str(name) else {}
        features = (_make_feature(*each, ground) for each in zip(listed, labels, strict=True))
        records = [each.record for each in as_layers(paint)]
        more = {"paint": records} if records else {}
        parts = []
        for done, part in enumerate(format_geojson(features, FORMAT_VERSION, ground, **more)):
            parts.append(part)
            report("Writing", done / (len(listed) + 1))
        with write_atomically() as transaction:
            transaction.reserve(path).write_text("".join(parts), encoding="utf-8")
            write_stamps((each.stamp for each in listed if each.stamp), path.parent, transaction)


def _check_properties(given: Any) -> dict[str, Any]:
    """Return a copy of a feature's properties, as JSON holds them. NaN and infinity are null."""
    if not isinstance(given, Mapping):
        raise EarthworksError(f"An edit's properties are a mapping, not {given!r}")
    return dict(
        json.loads(
            json.dumps(dict(given), default=_as_plain, skipkeys=True), parse_constant=lambda _: None
        )
    )


def _as_plain(value: object) -> Any:
    """Return what stands for a value that JSON has no form for, such as an array or a date."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _make_feature(
    edit: Edit, labels: dict[str, Any], ground: Mapped
) -> tuple[dict[str, Any], str, Any]:
    """Return the properties, the type of geometry and the coordinates of an edit's feature."""
    options = edit.options
    properties = labels | {"earthworks": options}
    # An anchor is counted from the first point, so that it holds wherever a GIS moves that.
    if needs_anchor(options):
        options["anchor"] = np.subtract(anchor_of(edit), (*edit.lines[0][0, :2], 0)).tolist()
    if edit.stamp:
        options["stamp"] = name_stamp_file(edit.stamp)
    if edit.metre != 1:
        options["metre"] = edit.metre
    if isinstance(edit, Corridor):
        options |= {"closed": edit.closed, "gaps": edit.gaps, "structures": edit.structures}
        if edit.spot_heights is not None:  # JSON has no NaN
            heights = np.asarray(edit.spot_heights).tolist()
            options["spot_heights"] = [None if np.isnan(each) else each for each in heights]
        options |= {"radius": _condense(edit.radius), "tilt": _condense(edit.tilt)}
        return properties, "LineString", _list_positions(edit.points, edit.closed, ground)
    polygons = [[_list_positions(r, True, ground) for r in rings] for rings in _group_rings(edit)]
    if len(polygons) == 1:
        return properties, "Polygon", polygons[0]
    return properties, "MultiPolygon", polygons


def _condense(per_point: Any) -> float | list[float]:
    """Return one number if all the points have the same."""
    values = np.asarray(per_point)
    return float(values[0]) if (values == values[0]).all() else list(map(float, values))


def _list_positions(points: Floats, closed: bool, ground: Mapped) -> list[Any]:
    positions = list(convert_to_geojson(points, ground).tolist())
    return positions + positions[:1] if closed else positions


def _group_rings(area: Area) -> list[list[Floats]]:
    """Return each outer ring with its holes. The even-odd rule does not care, but a GIS does."""
    count = len(area.rings) - len(area.holes)
    polygons = [[ring] for ring in area.rings[:count]]
    bounds = [Rect.around(ring) for ring in area.rings[:count]]
    for hole in area.rings[count:]:
        inner = Rect.around(hole)
        fits = [(inner.clip(outer) != inner, sum(outer.size)) for outer in bounds]
        polygons[fits.index(min(fits))].append(hole)  # the smallest ring whose box holds the hole
    return polygons
