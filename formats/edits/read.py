"""Read edits from GeoJSON: polygons become areas, and lines corridors."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.edits.options import OPTIONS, require_known
from ...core.edits.shapes import Corridor, Edit, dropped_notes
from ...core.errors import EarthworksError
from ...core.geometry.rect import Rect
from ...core.jobs import Job, Stage, staged
from ...core.steps import finished
from ..files import PathLike, naming, parse_json, require_true_suffix, require_version
from ..geo.placing import Mapped, placer
from .chains import Piece
from .features import Geometry, crs_in, distinct, features_in, shapes_in
from .making import (
    LINE_SETTINGS,
    OWN_SETTINGS,
    edit_of,
    given_options,
    has_heights,
    map_options,
    own_options,
)
from .network import ways_of
from .tags import Tags, tags_of

VERSION = 1
EDITS_SUFFIXES = (".geojson", ".json")

_LARGEST_FILE = 256 << 20
_OFF, _OFF_GROUND = "off the terrain", "on bridges or in tunnels"


class _Given(NamedTuple):
    """What all of a file's features are read with."""

    defaults: Mapping[str, Any]
    usual_width: float | None
    #: Whether `write_edits` wrote the file, which is then taken as it is.
    ours: bool
    bounds: Rect


@dataclass(frozen=True)
class EditsFile:
    edits: tuple[Edit, ...]
    #: For each edit, its feature's name, or else its number.
    names: tuple[str, ...]
    #: How many features were left out, by the reason.
    skipped: Mapping[str, int]
    #: How many rings of the areas were dropped for having under three points.
    dropped: int = 0
    #: How many lines were joined to another that they continue.
    joined: int = 0
    #: How many bridges and tunnels became gaps.
    gaps: int = 0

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
        line = f"Read {' and '.join(read) or 'no edits'}"
        if self.joined:
            line += f" from {kinds['corridor'] + self.joined} lines"
        if self.gaps:
            line += f", with gaps for {self.gaps} on bridges or in tunnels"
        return ". ".join([line + (left_out and f"; left out {left_out}"), *self.notes])


def read_edits(path: PathLike, ground: Mapped, **defaults: Any) -> list[Edit]:
    """Read a GeoJSON file's polygons and lines as edits, in the frame of `ground`.

    `defaults` are options of `Area` and `Corridor`, which a feature's `earthworks` property
    overrides. With no heights, an area is `independent` and levelled at the ground's mean, and a
    corridor follows the ground and has `meet`: lines that continue one another are joined, with
    gaps for bridges and tunnels, and larger roads come first. Points and features off the terrain
    are left out.
    """
    return list(read_edits_file(path, ground, **defaults).edits)


def read_edits_file(path: PathLike, ground: Mapped, **defaults: Any) -> EditsFile:
    """`read_edits`, with the edits' names and what was left out."""
    return finished(reading_edits(path, ground, **defaults))


def reading_edits(
    path: PathLike, ground: Mapped, usual_width: float | None = None, /, **defaults: Any
) -> Job[EditsFile]:
    """`usual_width` is for lines whose width neither `defaults` nor the file gives."""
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
        given = _Given(defaults, usual_width, bool(header), ground.grid.bounds)
        edits: list[Edit] = []
        names, pieces, dropped = [], [], 0
        for index, shape in found:
            yield Stage("Reading", index / len(features))
            with _naming_feature(index, features[index]):
                tags, own = tags_of(features[index]), own_options(features[index])
                made = _edit(replace(shape, parts=list(map(place, shape.parts))), tags, own, given)
            if isinstance(made, str):
                skipped[made] += 1
                continue
            edit, in_network = made
            if in_network and isinstance(edit, Corridor):
                pieces.append(Piece(edit, tags, len(edits), (edit.surface, own)))
            edits.append(edit)
            dropped += shape.dropped
            names.append(tags.name or f"Feature {index + 1}")
        result = yield from _joined(EditsFile((*edits,), (*names,), skipped, dropped), pieces)
        if result.skipped and not result.edits:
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
        name = tags_of(feature).name
        raise EarthworksError(f"Feature {index + 1}{name and f' ({name!r})'}: {error}") from error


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
        with _naming_feature(index, feature):
            shapes = list(shapes_in(feature.get("geometry")))
        if not shapes:
            skipped["with no line or polygon"] += 1
        yield from ((index, shape) for shape in shapes)


def _edit(
    shape: Geometry, tags: Tags, own: Mapping[str, Any], given: _Given
) -> tuple[Edit, bool] | str:
    """The edit and whether it is a piece of a network, or the reason why the shape makes none."""
    if any(np.isnan(part).any() for part in shape.parts):
        return _OFF
    options = given_options(shape, given.defaults, own)
    mapped = not (given.ours or shape.is_area or has_heights(shape.parts, options))
    if mapped:
        options = map_options(tags, options["target"], given.usual_width) | options
    elif not shape.is_area:
        options.setdefault("width", given.usual_width)
    in_network = mapped and options["meet"] is True and options.keys().isdisjoint(OWN_SETTINGS)
    if tags.off_ground and not in_network:
        return _OFF_GROUND
    if not shape.parts or distinct(shape.parts[0]) < 2:
        return "with too few points"
    edit = edit_of(shape, options)
    return (edit, in_network) if given.ours or _reach(edit).meets(given.bounds) else _OFF


def _joined(file: EditsFile, pieces: Sequence[Piece]) -> Job[EditsFile]:
    """Put whole roads in the places of their pieces. Every other edit keeps its own."""
    ways = yield from staged(ways_of(pieces), Stage("Joining"), 2 * len(pieces) + 1)
    placed = dict(enumerate(zip(file.edits, file.names, strict=True)))
    named = [(way.edit, way.name or file.names[way.first.place]) for way in ways]
    for piece in pieces:
        del placed[piece.place]
    placed |= zip(sorted(way.first.place for way in ways), named, strict=True)
    used = [piece for way in ways for piece in way.pieces]
    return replace(
        file,
        edits=tuple(placed[place][0] for place in sorted(placed)),
        names=tuple(placed[place][1] for place in sorted(placed)),
        skipped=dict(Counter(file.skipped) + Counter({_OFF_GROUND: len(pieces) - len(used)})),
        joined=len(used) - len(ways),
        gaps=sum(piece.tags.off_ground for piece in used),
    )


def _reach(edit: Edit) -> Rect:
    """Where an edit may change the ground. A sloped bank with no limit is given its own size."""
    bounds = Rect.enclosing(map(Rect.around, edit.lines))
    half_width = float(np.max(edit.half_widths))
    bank = (edit.limit or max(bounds.size)) if edit.sloped else edit.blend_width
    return bounds.grown(half_width + edit.margin + bank)
