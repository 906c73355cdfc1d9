"""Read edits from a vector file: polygons become areas, and lines corridors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.edits.shapes import Corridor, Edit
from ...core.errors import EarthworksError, warn
from ...core.geometry.rect import Rect
from ...core.progress import as_stage, report
from ...core.terrain.heightfield import Heightfield
from ..features.files import read_features
from ..features.plain import Feature, FeatureFile
from ..files import PathLike, naming
from ..migration import implied_options
from . import heights, making
from .chains import Piece
from .making import Choices
from .network import ways_of
from .result import EditsFile
from .shapes import Shape, apart, assembled, distinct, shapes_of
from .site import Site, placed
from .tags import tags_of

_OFF, _OFF_GROUND = "off the terrain", "on bridges or in tunnels"


def read_edits(
    path: PathLike,
    ground: Heightfield,
    *,
    layer: str | Iterable[str] | None = None,
    crs: str | None = None,
    heights: str = "auto",
    outlines: bool | None = None,
    line_preset: str | None = None,
    area_preset: str | None = None,
    natural: bool = False,
    **defaults: Any,
) -> list[Edit]:
    """Read a vector file's polygons and lines as edits, in the frame of `ground`.

    `layer` is one name or several, and `crs` overrides the file's. `heights` come from the "file"
    or the "ground"; "auto" takes the file's unless they are plainly wrong, and then warns. With
    `outlines`, which DXF has by default, lines that enclose an area become one. The presets are
    "auto" unless given, and "plain" is none. `natural` rounds and roughens their banks.

    `defaults` are options of `Area` and `Corridor`. They override the presets, and a feature's
    `earthworks` property overrides them. With no heights, an area is `independent` and levelled at
    the ground's mean, and a corridor follows the ground and has `meet`: lines that continue one
    another are joined, with gaps for bridges and tunnels, and larger roads come first. Points and
    features off the terrain are left out.
    """
    presets = {"line_preset": line_preset, "area_preset": area_preset, "natural": natural}
    file = read_edits_file(
        path,
        ground,
        layer=layer,
        crs=crs,
        heights=heights,
        outlines=outlines,
        **presets,
        **defaults,
    )
    warn(f"{Path(path).name}: {note}" for note in file.warnings)
    return list(file.edits)


def read_edits_file(path: PathLike, ground: Any, **given: Any) -> EditsFile:
    """`read_edits`, with the edits' names and what was left out."""
    if not all(hasattr(ground, name) for name in ("grid", "map_position", "read")):
        raise EarthworksError(f"The ground must be a Heightfield, not a {type(ground).__name__}")
    own = {name: given.pop(name) for name in making.ARGUMENTS if given.get(name) is not None}
    defaults = {name: value for name, value in given.items() if name not in making.ARGUMENTS}
    site = Site(ground.grid, ground.map_position, ground.read)
    return reading_edits(Path(path), site, Choices(**own, defaults=defaults))


def reading_edits(path: Path, site: Site, choices: Choices) -> EditsFile:
    with naming(path):
        report("Reading")
        file = read_features(path, choices.layer, lambda crs: site.surroundings(choices.crs or crs))
        if file.header:
            implied = implied_options(file.header.get("version"))
            choices = replace(choices, plain={**choices.plain, **implied})
        file = replace(file, crs=choices.crs or file.crs)
        skipped = +Counter({_OFF: file.beyond})
        shapes, doubts = placed((_shapes(file.features, skipped)), file, site)
        shapes = list(_sound(shapes, skipped))
        if not file.header:
            shapes, more = _as_meant(shapes, file.kind, site, choices)
            doubts = (*doubts, *more)
        found = EditsFile(skipped=skipped, doubts=(*file.notes, *doubts))
        result = _edits(shapes, found, site, choices, ours=bool(file.header))
        if (result.skipped or result.doubts) and not result.edits:
            raise EarthworksError(f"{result.summary}. {_advice(result.skipped, file, site)}")
        return result


def _shapes(features: Sequence[Feature], skipped: Counter[str]) -> list[Shape]:
    shapes: list[Shape] = []
    for done, feature in enumerate(features):
        if feature.parts:
            report("Reading", done / len(features) / 2)
            with feature.naming():
                shapes += shapes_of(Shape(feature, tags_of(feature), making.own_options(feature)))
    without = {each.number for each in features} - {shape.feature.number for shape in shapes}
    skipped["with no line or polygon"] = len(without)
    return shapes


def _sound(shapes: Iterable[Shape], skipped: Counter[str]) -> Iterator[Shape]:
    for shape in shapes:
        if any(np.isnan(part).any() for part in shape.parts):
            skipped[_OFF] += 1
        elif not shape.is_area and distinct(shape.line) < 2:
            skipped["with too few points"] += 1
        else:
            yield shape


def _as_meant(
    shapes: list[Shape], kind: str, site: Site, choices: Choices
) -> tuple[list[Shape], list[str]]:
    """Another program's shapes, with loose lines joined and only the heights that count."""
    drawing = kind == ".dxf"
    if drawing or choices.outlines:
        shapes = assembled(shapes, outlines=choices.outlines is not False, chains=drawing)
    auto, doubtful = choices.heights == "auto", []
    for index, shape in enumerate(shapes):
        if (target := making.given_target(shape, choices)) == "curve":
            continue
        meant = heights.is_meant(shape, kind) if auto else choices.heights == "file"
        if not (meant and shape.has_heights):
            shapes[index] = heights.draped(shape)
        elif auto and not target and site.map_position:  # ground with no map has no datum to miss
            doubtful.append(index)
    checked, notes = heights.judged([shapes[index] for index in doubtful], site)
    for index, shape in zip(doubtful, checked, strict=True):
        shapes[index] = shape

    def parts(shape: Shape) -> list[Shape]:
        """Each polygon finds its own level, unless the feature says how they find one."""
        whole = "target" in shape.own or making.has_heights(shape, choices)
        return apart(shape) if shape.is_area and not whole else [shape]

    shapes = [part for shape in shapes for part in parts(shape)]
    houses = [
        index
        for index, shape in enumerate(shapes)
        if shape.is_area and shape.tags.building and not making.has_heights(shape, choices)
    ]
    return heights.from_the_bottom(shapes, houses, site), notes


def _edits(
    shapes: Sequence[Shape], found: EditsFile, site: Site, choices: Choices, *, ours: bool
) -> EditsFile:
    made: dict[Edit, Shape] = {}
    pieces, skipped = [], Counter(found.skipped)
    for done, shape in enumerate(shapes):
        report("Reading", 0.5 + done / len(shapes) / 2)
        with shape.feature.naming():
            options = making.options_for(shape, choices, ours=ours)
            mapped = not (ours or shape.is_area or making.has_heights(shape, choices))
            linked = mapped and options["meet"] is True
            linked = linked and options.keys().isdisjoint(making.OWN_SETTINGS)
            if shape.tags.off_ground and not linked:
                skipped[_OFF_GROUND] += 1
                continue
            edit = making.edit_of(shape, options)
        if not (ours or _reach(edit).meets(site.grid.bounds)):
            skipped[_OFF] += 1
            continue
        if linked and isinstance(edit, Corridor):
            settings = edit.surface, shape.own, shape.feature.layer
            pieces.append(Piece(edit, shape.tags, len(made), settings))
        made[edit] = shape
    file = replace(
        found,
        edits=tuple(made),
        names=tuple(_name(shape.feature) for shape in made.values()),
        skipped=skipped,
        dropped=sum(shape.dropped for shape in made.values()),
        layers=tuple({shape.feature.layer: None for shape in made.values()}),
    )
    return _joined(file, pieces)


def _name(feature: Feature) -> str:
    return feature.name or f"{' '.join(feature.layer.split()) or 'Feature'} {feature.number}"


def _advice(skipped: Mapping[str, int], file: FeatureFile, site: Site) -> str:
    if _OFF not in skipped:
        return "Give a file with lines or polygons"
    if site.map_position is None:
        return "The terrain has no map position, so give coordinates in its own metres"
    if site.map_position.crs is None:
        return "The terrain's CRS is unknown: read it again with its crs"
    if file.crs is None and file.kind != ".geojson":
        return "It names no CRS, so it was taken to be on the terrain's map. Give its crs"
    return "Check that both show the same place, and that longitude comes before latitude"


def _joined(file: EditsFile, pieces: Sequence[Piece]) -> EditsFile:
    """Put whole roads in the places of their pieces. Every other edit keeps its own."""
    with as_stage("Joining", 2 * len(pieces) + 1):
        ways = ways_of(pieces)
    stack = dict(enumerate(zip(file.edits, file.names, strict=True)))
    named = [(way.edit, way.name or file.names[way.first.place]) for way in ways]
    for piece in pieces:
        del stack[piece.place]
    stack |= zip(sorted(way.first.place for way in ways), named, strict=True)
    used = [piece for way in ways for piece in way.pieces]
    return replace(
        file,
        edits=tuple(stack[place][0] for place in sorted(stack)),
        names=tuple(stack[place][1] for place in sorted(stack)),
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
