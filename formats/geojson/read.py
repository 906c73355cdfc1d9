"""Read edits from GeoJSON: polygons become areas, and lines corridors."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.edits.options import OPTIONS, options_of, overridden, require_known
from ...core.edits.shapes import Area, Corridor, Edit, dropped_notes
from ...core.errors import EarthworksError
from ...core.geometry.rect import Rect
from ...core.jobs import Job, Stage
from ...core.steps import finished
from ..files import PathLike, naming, parse_json, printable, require_true_suffix, require_version
from ..geo.placing import Mapped, placer
from .features import Geometry, crs_in, distinct, features_in, shapes_in, without_repeat

VERSION = 1
EDITS_SUFFIXES = (".geojson", ".json")
#: What a corridor has beside its options.
LINE_SETTINGS = ("closed", "radius", "tilt", "gaps")

_LARGEST_FILE = 256 << 20
_OFF = "off the terrain"
#: OpenStreetMap's words for no, and those of the shapefiles made from it.
_NO = ("", "no", "none", "false", "f", "0", "0.0")


@dataclass(frozen=True)
class EditsFile:
    edits: tuple[Edit, ...]
    #: For each edit, its feature's name, or else its number.
    names: tuple[str, ...]
    #: How many features were left out, by the reason.
    skipped: Mapping[str, int]
    #: How many rings of the areas were dropped for having under three points.
    dropped: int = 0

    @property
    def notes(self) -> tuple[str, ...]:
        return dropped_notes(self.dropped)

    @property
    def summary(self) -> str:
        """One line for the user."""
        areas = sum(not edit.is_corridor for edit in self.edits)
        kinds = {"area": areas, "corridor": len(self.edits) - areas}
        read = [f"{count} {kind}{'s' * (count != 1)}" for kind, count in kinds.items() if count]
        left_out = ", ".join(f"{count} {reason}" for reason, count in self.skipped.items())
        line = f"Read {' and '.join(read) or 'no edits'}" + (left_out and f"; left out {left_out}")
        return ". ".join([line, *self.notes])


def read_edits(path: PathLike, ground: Mapped, **defaults: Any) -> list[Edit]:
    """Read a GeoJSON file's polygons and lines as edits, in the frame of `ground`.

    `defaults` are options of `Area` and `Corridor`, which a feature's `earthworks` property
    overrides. With no heights, an area is `independent` and levelled at the ground's mean, and a
    corridor follows the ground. Points, bridges, tunnels and features off the terrain are left out.
    """
    return list(read_edits_file(path, ground, **defaults).edits)


def read_edits_file(path: PathLike, ground: Mapped, **defaults: Any) -> EditsFile:
    """`read_edits`, with the edits' names and what was left out."""
    return finished(reading_edits(path, ground, **defaults))


def reading_edits(path: PathLike, ground: Mapped, **defaults: Any) -> Job[EditsFile]:
    path = Path(path)
    require_known(defaults, LINE_SETTINGS)
    defaults = {
        name: OPTIONS[name].checked(name, value) if name in OPTIONS else value
        for name, value in defaults.items()
        if value is not None
    }
    with naming(path):
        if path.suffix.lower() not in EDITS_SUFFIXES:
            raise EarthworksError("Edits are read from GeoJSON. Export them as .geojson or .json")
        require_true_suffix(path)
        if path.stat().st_size > _LARGEST_FILE:
            raise EarthworksError("It is over the limit of 256 MB. Clip it to the terrain in a GIS")
        content = parse_json(path.read_bytes())
        features = features_in(content)
        header = _header(content)
        skipped: Counter[str] = Counter()
        found = list(_shapes(features, skipped))
        points = [part for _, shape in found for part in shape.parts] or [np.empty((0, 2))]
        everything = np.concatenate([each[:, :2] for each in points])
        place = placer(everything, crs_in(content), header, ground)
        edits, names, dropped = [], [], 0
        for index, shape in found:
            yield Stage("Reading", index / len(features))
            with _naming_feature(index, features[index]):
                edit = _edit(shape, place, defaults, _own_options(features[index]))
            if isinstance(edit, str):
                skipped[edit] += 1
            elif not header and not _reach(edit).meets(ground.grid.bounds):
                skipped[_OFF] += 1
            else:
                edits.append(edit)
                dropped += shape.dropped
                names.append(_name(features[index]) or f"Feature {index + 1}")
        result = EditsFile(tuple(edits), tuple(names), dict(skipped), dropped)
        if skipped and not edits:
            raise EarthworksError(f"{result.summary}. {_advice(skipped, ground)}")
        return result


def _advice(skipped: Mapping[str, int], ground: Mapped) -> str:
    if _OFF not in skipped:
        return "Give a file with lines or polygons"
    if ground.map_position is None:
        return "The terrain has no map position, so give coordinates in its own metres"
    if ground.map_position.crs is None:
        return "The terrain's CRS is unknown: read it again with its crs"
    return "Check that both show the same place, and that longitude comes before latitude"


@contextmanager
def _naming_feature(index: int, feature: Mapping[str, Any]) -> Iterator[None]:
    try:
        yield
    except EarthworksError as error:
        name = _name(feature)
        raise EarthworksError(f"Feature {index + 1}{name and f' ({name!r})'}: {error}") from error


def _properties(feature: Mapping[str, Any]) -> dict[str, Any]:
    """By lower-case name: a trip through a shapefile or a database may have changed the case."""
    given = feature.get("properties")
    properties = dict(given) if isinstance(given, dict) else {}
    if isinstance(tags := properties.get("tags"), dict):  # as some OpenStreetMap tools nest them
        properties = tags | properties
    return {key.lower(): value for key, value in properties.items()}


def _name(feature: Mapping[str, Any]) -> str:
    """On one line, and without the NULs that pad a database's text. Blender refuses those."""
    name = str(_properties(feature).get("name") or "")
    return printable(" ".join(name.replace("\0", " ").split()))


def _header(content: Mapping[str, Any]) -> Mapping[str, Any]:
    """What `write_edits` says of a file. Empty for the files of other programs."""
    header = content.get("earthworks", {})
    if not isinstance(header, dict):
        raise EarthworksError("Its 'earthworks' member is not an object. Export it again")
    if header:
        require_version(header.get("version"), VERSION)
    return header


def _shapes(
    features: list[dict[str, Any]], skipped: Counter[str]
) -> Iterator[tuple[int, Geometry]]:
    for index, feature in enumerate(features):
        properties = _properties(feature)
        if any(str(properties.get(key)).strip().lower() not in _NO for key in ("bridge", "tunnel")):
            skipped["on bridges or in tunnels"] += 1
            continue
        with _naming_feature(index, feature):
            shapes = list(shapes_in(feature.get("geometry")))
        if not shapes:
            skipped["with no line or polygon"] += 1
        yield from ((index, shape) for shape in shapes)


def _own_options(feature: Mapping[str, Any]) -> dict[str, Any]:
    own = _properties(feature).get("earthworks") or {}
    if isinstance(own, str):  # a GIS keeps it in a text column
        own = parse_json(own)
    if not isinstance(own, dict):
        raise EarthworksError('Its earthworks property must be an object such as {"width": 8}')
    options = {name.lower(): value for name, value in own.items()}
    require_known(options, LINE_SETTINGS)
    # Null switches off an option that can be off. For any other it is a table's empty cell.
    return {
        name: value
        for name, value in options.items()
        if value is not None or (name in OPTIONS and OPTIONS[name].optional)
    }


def _edit(
    shape: Geometry,
    place: Callable[[Floats], Floats],
    defaults: Mapping[str, Any],
    own: Mapping[str, Any],
) -> Edit | str:
    """The edit, or the reason why the shape makes none."""
    kind = Area if shape.is_area else Corridor
    taken = {*options_of(kind), *(() if shape.is_area else LINE_SETTINGS)}
    options = {name: value for name, value in overridden(defaults, own).items() if name in taken}
    parts = [place(part) for part in shape.parts]
    if any(np.isnan(part).any() for part in parts):
        return _OFF
    # Converters write z = 0 for no height, which would dig down to the sea.
    has_heights = all(part.shape[1] == 3 for part in parts) and any(p[:, 2].any() for p in parts)
    chosen = own.get("target") or defaults.get("target")
    if not (has_heights or options.get("height") is not None):
        if not chosen:
            options["target"] = "mean" if shape.is_area else "follow"
        if shape.is_area and "target" not in own:
            # Or each building of a town would be pulled towards the level of those before it.
            options.setdefault("independent", True)
    if not parts or distinct(parts[0]) < 2:
        return "with too few points"
    if shape.is_area:
        rings = [without_repeat(part) for part in parts]
        outer = len(rings) - shape.holes
        return Area(rings[:outer], holes=rings[outer:], **options)
    line = without_repeat(parts[0])
    options.setdefault("closed", len(line) < len(parts[0]) and len(line) > 2)
    if not isinstance(options["closed"], bool):
        raise EarthworksError(f"closed must be true or false, not {options['closed']!r}")
    return Corridor(line if options["closed"] else parts[0], **options)


def _reach(edit: Edit) -> Rect:
    """Where an edit may change the ground. A sloped bank with no limit is given its own size."""
    bounds = Rect.enclosing(map(Rect.around, edit.lines))
    half_width = float(np.max(edit.half_widths))
    bank = (edit.limit or max(bounds.size)) if edit.sloped else edit.blend_width
    return bounds.grown(half_width + edit.margin + bank)
