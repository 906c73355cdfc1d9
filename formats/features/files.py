"""Read a vector file of any format, and list its layers."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ..geo import maps
from . import drawings, osm
from .gdal import FORMATS, Dataset, Table, Wanted
from .geojson import GEOJSON_SUFFIXES, read_geojson
from .opening import ARCHIVES, SHAPEFILE, opened
from .plain import Feature, FeatureFile

VECTOR_SUFFIXES = (*GEOJSON_SUFFIXES, *FORMATS, *ARCHIVES)

_OSM = (".osm", ".pbf")
#: These hold the points of a GPX file's lines over again.
_REPEATS = ("route_points", "track_points")


def read_features(
    path: Path, layer: str | Iterable[str] | None = None, wanted: Wanted | None = None
) -> FeatureFile:
    """The features of one layer or several. With none named, all but OpenStreetMap's unusual ones.

    A large layer is read only where it is `wanted`.
    """
    chosen = _names(layer)
    if _suffix(path) in GEOJSON_SUFFIXES:
        if chosen:
            raise EarthworksError("GeoJSON has no layers. Leave the layer out")
        return read_geojson(path)
    with opened(path) as files:
        kind, tables = files[0][1].suffix.lower(), []
        if kind in GEOJSON_SUFFIXES:
            return read_features(_only(files), layer)
        datasets = [(title, Dataset(file)) for title, file in files]
        sources = list(_sources(datasets))
        if kind not in (".dxf", *_OSM):
            _require_among(chosen, [name for name, *_ in sources])
            sources = [each for each in sources if not chosen or each[0].casefold() in chosen]
        first = 1
        for name, source, own, _ in sources:
            tables.append(_table(name, source, own, first, wanted))
            first = max((feature.number + 1 for feature in tables[-1].features), default=first)
        notes = [note for _, dataset in datasets for note in dataset.notes]
        unit = drawings.unit_of(files[0][1]) if kind == ".dxf" else None
    crs = next((table.crs for table in tables if table.crs), None)
    features = [_moved(each, table.crs, crs) for table in tables for each in table.features]
    if kind in _OSM:
        _require_among(chosen, osm.THEMES)
        chosen = chosen or {name: name for name, usual in osm.THEMES.items() if usual}
        features = [each for name in osm.THEMES for each in features if each.layer == name]
    elif kind == ".dxf":
        _require_among(chosen, {feature.layer: None for feature in features})
    features = [each for each in features if not chosen or each.layer.casefold() in chosen]
    told = tuple(dict.fromkeys(notes))[:3]
    beyond = sum(table.beyond for table in tables)
    return FeatureFile(features, crs, kind, unit, beyond=beyond, notes=told)


def layers_in(path: Path) -> dict[str, bool]:
    """The layers that may have lines or polygons, and whether each is read when none is named."""
    if _suffix(path) in GEOJSON_SUFFIXES:
        return {}
    if path.suffix.lower() in _OSM:
        return dict(osm.THEMES)
    with opened(path) as files:
        kind = files[0][1].suffix.lower()
        if kind in (*_OSM, *GEOJSON_SUFFIXES):
            return dict(osm.THEMES) if kind in _OSM else {}
        if kind != ".dxf":
            sources = _sources([(title, Dataset(file)) for title, file in files])
            return {name: True for name, *_, shape in sources if "Point" not in shape}
    return dict.fromkeys(sorted({f.layer for f in read_features(path).features if f.parts}), True)


def _suffix(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in SHAPEFILE[1:]:
        raise EarthworksError("This is a part of a shapefile. Give the .shp that goes with it")
    if suffix not in VECTOR_SUFFIXES:
        raise EarthworksError(
            f"Features are read from GeoJSON, {', '.join(FORMATS)}, .kmz or .zip. Convert it"
        )
    return suffix


def _only(files: list[tuple[str, Path]]) -> Path:
    if len(files) > 1:
        raise EarthworksError("It holds several GeoJSON files. Unpack it, and give one of them")
    return files[0][1]


def _names(layer: str | Iterable[str] | None) -> dict[str, str]:
    """The names as given, by their form without case."""
    given: Any = [] if layer is None else layer
    names = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in names):
        raise EarthworksError(f"layer must be a name, or a list of names, not {layer!r}")
    return {name.casefold(): name for name in names}


def _require_among(chosen: dict[str, str], names: Collection[str]) -> None:
    for key in chosen.keys() - {name.casefold() for name in names}:
        listed = ", ".join(map(repr, names)) or "none"
        raise EarthworksError(f"It has no layer {chosen[key]!r}. Its layers are {listed}")


def _sources(files: list[tuple[str, Dataset]]) -> Iterator[tuple[str, Dataset, str, str]]:
    """Each layer's name for the user, its file, its name there, and its type of geometry."""
    for title, dataset in files:
        listed = [(own, "") for own in osm.SOURCES] if dataset.kind in _OSM else dataset.layers()
        for own, shape in listed:
            if own not in _REPEATS:
                # A layer with no name of its own has that of its file, which may be a copy.
                yield title if own == dataset.stem else own, dataset, own, shape


def _table(name: str, source: Dataset, own: str, first: int, wanted: Wanted | None) -> Table:
    table = source.read(own, first, wanted)
    features: Iterable[Feature] = (replace(each, layer=name) for each in table.features)
    if source.kind == ".dxf":
        features = drawings.drawn(table.features)
    elif source.kind in _OSM:
        features = (replace(f, layer=osm.theme_of(f.properties, own)) for f in table.features)
    return table._replace(features=list(features))


def _moved(feature: Feature, source: str | None, target: str | None) -> Feature:
    """A feature on another map. Layers may each have their own."""
    if not source or not target or source == target:
        return feature
    scale = maps.height_unit_of(source) / maps.height_unit_of(target)

    def moved(part: Floats) -> Floats:
        return np.column_stack([maps.reprojected(part[:, :2], source, target), part[:, 2:] * scale])

    polygons = [list(map(moved, rings)) for rings in feature.polygons]
    lines, points = list(map(moved, feature.lines)), moved(feature.points)
    return replace(feature, lines=lines, polygons=polygons, points=points)
