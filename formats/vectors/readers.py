"""Read the features of a vector file of any format, and list its layers.

A layer is what the user sees as one. In most formats that is GDAL's layer. In a drawing it is the
drawing's own, and in an OpenStreetMap file a theme; those two are known only once all is read.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ..archives import list_members, unpack
from ..crs import WGS84, find_height_unit, reproject
from .dxf import read_drawing
from .features import Feature, FeatureFile
from .gdal import FORMATS, SHAPEFILE_COMPANIONS, Dataset, Wanted
from .geojson import GEOJSON_SUFFIXES, read_geojson
from .osm import OSM_SUFFIXES, THEMES, is_usual_layer, read_osm

_ARCHIVES = (".zip", ".kmz", ".gz")
#: Of an archive that has several of these formats, the first is read.
FEATURE_SUFFIXES = (*FORMATS, ".dxf", ".geojson")
VECTOR_SUFFIXES = (*GEOJSON_SUFFIXES, *FORMATS, ".dxf", *_ARCHIVES)

#: These layers only repeat the points of a GPX file's lines.
_REPEATS = ("route_points", "track_points")


def read_features(
    path: Path,
    layer: str | Iterable[str] | None = None,
    wanted: Wanted | None = None,
    *,
    spots: bool = False,
) -> FeatureFile:
    """Read one layer or several, in the CRS of the first. A large one is read only where `wanted`.

    With no `layer`, all are read but for a drawing's hidden ones, and OpenStreetMap's themes that
    do not shape the ground. `spots` is that of `read_drawing`.
    """
    chosen = parse_layer_names(layer)
    with _find_files(path) as files:
        if files[0].suffix.lower() == ".dxf":
            return _select_drawn_layers(_read_drawings(files, spots=spots), chosen)
        if files[0].suffix.lower() not in GEOJSON_SUFFIXES:
            with _open_datasets(files) as datasets:
                read = _read_themes if datasets[0].suffix in OSM_SUFFIXES else _read_layers
                file = read(datasets, chosen, wanted)
                warned = dict.fromkeys(note for each in datasets for note in each.notes)
                return replace(file, notes=(*file.notes, *list(warned)[:3]))
        if len(files) > 1:
            raise EarthworksError("It holds several GeoJSON files. Unpack it, and give one of them")
        if chosen:
            raise EarthworksError("GeoJSON has no layers. Leave the layer out")
        return read_geojson(files[0])


def list_layers(path: Path) -> dict[str, bool]:
    """Return the layers that may have lines or polygons, and whether each is read by default."""
    with _find_files(path) as files:
        suffix = files[0].suffix.lower()
        if suffix in (*OSM_SUFFIXES, *GEOJSON_SUFFIXES):
            return dict(THEMES) if suffix in OSM_SUFFIXES else {}
        if suffix == ".dxf":
            drawing = _read_drawings(files, spots=False)
            names = sorted({each.layer for each in drawing.features if each.parts})
            return {name: name not in drawing.hidden for name in names}
        with _open_datasets(files) as datasets:
            layers = (it for it in _list_gdal_layers(datasets) if "Point" not in it[2])
            titles = (file.name_layer(name) for file, name, _ in layers)
            return {title: is_usual_layer(title) for title in titles}


@contextmanager
def _find_files(path: Path) -> Iterator[list[Path]]:
    """Give the file itself, or the unpacked files of an archive, which are all of one format."""
    suffix = path.suffix.lower()
    if suffix in SHAPEFILE_COMPANIONS:
        raise EarthworksError("This is a part of a shapefile. Give the .shp that goes with it")
    if suffix not in VECTOR_SUFFIXES:
        raise EarthworksError(
            f"Features are read from {', '.join(FEATURE_SUFFIXES)}, .kmz or .zip. Convert it"
        )
    if suffix not in _ARCHIVES:
        yield [path]
        return
    if not (members := list_members(path, [(each,) for each in FEATURE_SUFFIXES])):
        raise EarthworksError(f"It holds no vector file. They end in {', '.join(FEATURE_SUFFIXES)}")
    with unpack(path, members, SHAPEFILE_COMPANIONS, gigabytes=4) as files:
        yield files


@contextmanager
def _open_datasets(files: Sequence[Path]) -> Iterator[list[Dataset]]:
    with TemporaryDirectory() as folder:
        yield [Dataset(file, Path(folder, f"copy{index}")) for index, file in enumerate(files)]


def _list_gdal_layers(datasets: Sequence[Dataset]) -> Iterator[tuple[Dataset, str, str]]:
    """Yield each layer's file, its name in GDAL, and its type of geometry."""
    for file in datasets:
        yield from ((file, name, kind) for name, kind in file.list_layers() if name not in _REPEATS)


def _read_layers(
    datasets: Sequence[Dataset], chosen: dict[str, str], wanted: Wanted | None
) -> FeatureFile:
    layers = [(file, name, file.name_layer(name)) for file, name, _ in _list_gdal_layers(datasets)]
    titles = {title: is_usual_layer(title) for *_, title in layers}
    if not any(titles.values()):  # then the file was chosen for what it holds
        titles = dict.fromkeys(titles, True)
    kept, notes = _choose_layers(chosen, titles)
    features: list[Feature] = []
    crs, unread = None, 0
    for file, name, title in layers:
        if title in kept:
            part = file.read(name, len(features) + 1, wanted)
            crs, unread = crs or part.crs, unread + part.unread
            features += (_reproject_feature(each, part.crs, crs) for each in part.features)
    return FeatureFile(features, crs, datasets[0].suffix, unread=unread, notes=notes)


def _read_themes(
    datasets: Sequence[Dataset], chosen: dict[str, str], wanted: Wanted | None
) -> FeatureFile:
    require_layers(chosen, THEMES)
    features: list[Feature] = []
    for file in datasets:
        features += read_osm(file, features[-1].number + 1 if features else 1, wanted)
    if not features:
        raise EarthworksError("It has no ways near the terrain. Check that it is of that place")
    found = {each.layer for each in features}
    themes = {name: it for name, it in THEMES.items() if name in found or name in chosen}
    kept, notes = _choose_layers(chosen, themes)
    features = [each for name in kept for each in features if each.layer == name]
    return FeatureFile(features, WGS84, datasets[0].suffix, notes=notes)


def _choose_layers(
    chosen: dict[str, str], layers: Mapping[str, bool]
) -> tuple[list[str], tuple[str, ...]]:
    """Return the layers that are `chosen`, or else the usual ones and a note of the others."""
    require_layers(chosen, layers)
    if chosen:
        return [name for name in layers if name.casefold() in chosen], ()
    others = ", ".join(name for name, is_usual in layers.items() if not is_usual)
    notes = (f"Left out the layers that are read only if you name them: {others}",)
    return [name for name, is_usual in layers.items() if is_usual], notes if others else ()


def _read_drawings(files: Sequence[Path], *, spots: bool) -> FeatureFile:
    """Read an archive's drawings as one, in the unit of the first."""
    whole, *others = (read_drawing(file, spots=spots) for file in files)
    for other in others:
        scale = partial(np.multiply, other.unit / whole.unit if other.unit and whole.unit else 1.0)
        count = len(whole.features)
        more = (replace(it.transform(scale), number=count + it.number) for it in other.features)
        hidden, notes = whole.hidden | other.hidden, whole.notes + other.notes
        whole = replace(whole, features=[*whole.features, *more], hidden=hidden, notes=notes)
    return whole


def _select_drawn_layers(drawing: FeatureFile, chosen: dict[str, str]) -> FeatureFile:
    """Keep the layers that are named, or else those that CAD shows."""
    names = {each.layer: None for each in drawing.features}
    require_layers(chosen, names)
    if chosen:
        features = [each for each in drawing.features if each.layer.casefold() in chosen]
        return replace(drawing, features=features)
    features = [each for each in drawing.features if each.layer not in drawing.hidden]
    hidden = ", ".join(name for name in names if name in drawing.hidden)
    notes = [f"Left out the layers that are frozen or off: {hidden}"] * bool(hidden)
    return replace(drawing, features=features, notes=(*notes, *drawing.notes))


def parse_layer_names(layer: str | Iterable[str] | None) -> dict[str, str]:
    """Return the names as the user gave them, by their form without case."""
    given: Any = [] if layer is None else layer
    names = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in names):
        raise EarthworksError(f"layer must be a name, or a list of names, not {layer!r}")
    return {name.casefold(): name for name in names}


def require_layers(chosen: dict[str, str], names: Collection[str]) -> None:
    known = {name.casefold() for name in names}
    if missing := [name for key, name in chosen.items() if key not in known]:
        listed = ", ".join(map(repr, names)) or "none"
        raise EarthworksError(f"It has no layer {missing[0]!r}. Its layers are {listed}")


def _reproject_feature(feature: Feature, source: str | None, target: str | None) -> Feature:
    if not source or not target or source == target:
        return feature
    scale = find_height_unit(source) / find_height_unit(target)

    def move(part: Floats) -> Floats:
        return np.column_stack([reproject(part[:, :2], source, target), part[:, 2:] * scale])

    return feature.transform(move)
