"""Read edits from a vector file: polygons become areas, and lines corridors.

The features become shapes, in the terrain's metres. In another program's file, loose lines are
then joined and heights are judged. Each shape becomes an edit, and last the lines of a map are
made into whole roads. Whatever is left out on the way is counted, for the user to be told.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.apply.layer_options import Layer
from ...core.edits.shapes import Corridor, Edit, note_dropped_rings
from ...core.errors import EarthworksError, warn
from ...core.geometry.region import Rect
from ...core.progress import as_stage, report
from ...core.terrain.heightfield import Heightfield
from ..crs import is_in_degrees, reproject
from ..files import PathLike, as_path, label_errors
from ..migration import imply_options
from ..placement import Mapped, MappedGround, convert_to_map
from ..vectors.features import Feature, FeatureFile
from ..vectors.osm import OSM_SUFFIXES
from ..vectors.readers import read_features
from .chains import MapLine
from .heights import settle_heights, sort_buildings
from .network import build_network
from .options import (
    FEATURE_SETTINGS,
    NAMED_CHOICES,
    Choices,
    choose_options,
    has_heights,
    make_edit,
    parse_options,
)
from .paint import parse_paint
from .shapes import (
    OFF_TERRAIN,
    Shape,
    count_distinct,
    follow_tags,
    join_lines,
    make_shapes,
    place_shapes,
)
from .waters import close_outlines, settle_waters

#: Two of the reasons for leaving a feature out.
_OFF_GROUND, _NO_WIDTH = "on bridges or in tunnels", "with no width or class"
#: A corridor needs one of these.
_SIZES = "width", "margin", "blend_width", "cut_angle", "fill_angle", "road_type"
#: Features this many metres off the terrain are still read, for their banks may reach it.
_SURROUNDINGS = 1000.0


@dataclass(frozen=True)
class EditsFile:
    """The edits of a file, and the account of what became of its features."""

    edits: tuple[Edit, ...] = ()
    #: For each edit, its feature's name, or else that feature's layer and number.
    names: tuple[str, ...] = ()
    #: For each edit, the properties of its feature, other than `earthworks`.
    properties: tuple[Mapping[str, Any], ...] = ()
    #: How many features were left out, by the reason.
    skipped: Mapping[str, int] = field(default_factory=dict)
    #: How many lines were joined to another that they continue.
    joined: int = 0
    #: How many of the lines are on bridges or in tunnels.
    off_ground: int = 0
    #: The layers that the edits came from.
    layers: tuple[str, ...] = ()
    #: Where the file was not taken at its word, or perhaps should not have been.
    notes: tuple[str, ...] = ()
    #: The colours and rules of paint layers that the file's header has.
    paint: tuple[Layer, ...] = ()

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
        if (count := len(self.layers)) > 1:
            line += f" in {count} layers ({', '.join(self.layers[:8])}{', ...' * (count > 8)})"
        if self.off_ground:
            line += f", with {self.off_ground} on bridges or in tunnels"
        return ". ".join([line + (left_out and f"; left out {left_out}"), *self.notes])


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
    another are joined, and larger roads come first. A map's roads get the type and width of their
    class, rounded corners, and their bridges and tunnels. Points and features off the terrain are
    left out.
    """
    how = {"layer": layer, "crs": crs, "heights": heights, "outlines": outlines}
    presets = {"line_preset": line_preset, "area_preset": area_preset, "natural": natural}
    file = read_edits_file(path, ground, **how, **presets, **defaults)
    left_out = (f"Left out {count} {reason}" for reason, count in file.skipped.items())
    warn(f"{Path(path).name}: {note}" for note in (*left_out, *file.notes))
    return list(file.edits)


def read_edits_file(path: PathLike, ground: Any, **given: Any) -> EditsFile:
    """`read_edits`, with the edits' names and the account in place of warnings."""
    if not all(hasattr(ground, name) for name in ("grid", "map_position", "read")):
        raise EarthworksError(f"The ground must be a Heightfield, not a {type(ground).__name__}")
    named = {name: given[name] for name in NAMED_CHOICES if given.get(name) is not None}
    defaults = {name: value for name, value in given.items() if name not in NAMED_CHOICES}
    return load_edits(as_path(path), ground, Choices(**named, defaults=defaults))


def load_edits(path: Path, ground: MappedGround, choices: Choices) -> EditsFile:
    """`read_edits_file`, for a caller that has its `Choices` made."""
    with label_errors(path):
        report("Reading")
        file = read_features(
            path, choices.layer, lambda crs: _find_surroundings(ground, choices.crs or crs)
        )
        file, ours = replace(file, crs=choices.crs or file.crs), bool(file.header)
        if ours:
            implied = imply_options(file.header.get("version"))
            choices = replace(choices, plain={**choices.plain, **implied})
        skipped = +Counter({OFF_TERRAIN: file.unread})
        shapes, notes = place_shapes(_list_shapes(file.features, path, skipped), file, ground)
        shapes = _drop_unusable(shapes, skipped)
        if not ours:
            shapes, more = _interpret(shapes, file.suffix, ground, choices, skipped)
            notes += more
        result = _make_edits(shapes, ground, choices, skipped, ours=ours)
        notes = [*result.notes, *file.notes, *notes]
        result = replace(result, notes=tuple(notes), paint=parse_paint(file.paint))
        if (result.skipped or result.notes) and not result.edits:
            raise EarthworksError(f"{result.summary}. {_advise(result.skipped, file, ground)}")
        return result


def _find_surroundings(ground: Mapped, crs: str) -> Rect | None:
    """Return bounds in `crs` that hold the ground with room to spare, if a rectangle can."""
    grid, position = ground.grid, ground.map_position
    if not (position and position.crs):
        return None
    west, south, east, north = grid.bounds.grow(_SURROUNDINGS + 0.1 * max(grid.bounds.size))
    places = np.mgrid[west:east:9j, south:north:9j].reshape(2, -1).T
    points = reproject(convert_to_map(places, grid, position), position.crs, crs)
    limits = (179, 85) if is_in_degrees(crs) else np.inf
    return Rect.around(points) if (np.abs(points) < limits).all() else None


def _list_shapes(features: Sequence[Feature], path: Path, skipped: Counter[str]) -> list[Shape]:
    shapes: list[Shape] = []
    for done, feature in enumerate(features):
        if feature.parts:
            report("Reading", done / len(features) / 2)
            with feature.label_errors():
                shapes += make_shapes(feature, parse_options(feature, path))
    without = {each.number for each in features} - {shape.feature.number for shape in shapes}
    skipped["with no line or polygon"] = len(without)
    return shapes


def _drop_unusable(shapes: Iterable[Shape], skipped: Counter[str]) -> list[Shape]:
    kept = []
    for shape in shapes:
        if any(np.isnan(part).any() for part in shape.parts):
            skipped[OFF_TERRAIN] += 1
        elif not shape.is_area and count_distinct(shape.line) < 2:
            skipped["with too few points"] += 1
        else:
            kept.append(shape)
    return kept


def _interpret(
    shapes: list[Shape], suffix: str, ground: MappedGround, choices: Choices, skipped: Counter[str]
) -> tuple[list[Shape], list[str]]:
    """Return another program's shapes as they must be meant, and notes."""
    shapes = [it for each in shapes for it in ([each] if each.options else follow_tags(each))]
    if suffix in OSM_SUFFIXES:
        shapes = close_outlines(shapes, ground, skipped)
    if (is_drawing := suffix == ".dxf") or choices.outlines:
        shapes = join_lines(shapes, outlines=choices.outlines is not False, chains=is_drawing)
    shapes, notes = settle_heights(shapes, suffix, ground, choices)
    parts = []
    for shape in shapes:
        # Each polygon finds its own level, unless the feature says how they find a common one.
        is_whole = not shape.is_area or "target" in shape.options or has_heights(shape, choices)
        parts += [shape] if is_whole else shape.split_polygons()
    with as_stage("Levelling water", 100):
        shapes, more = settle_waters(parts, ground, choices, skipped)
    return sort_buildings(shapes, ground, choices), notes + more


def _make_edits(
    shapes: Sequence[Shape],
    ground: MappedGround,
    choices: Choices,
    skipped: Counter[str],
    *,
    ours: bool,
) -> EditsFile:
    stack: dict[int, tuple[Edit, str, Mapping[str, Any]]] = {}
    used, map_lines = [], []
    is_map = not ours and any(it.tags.line_class or it.tags.building for it in shapes)
    for index, shape in enumerate(shapes):
        report("Reading", 0.5 + index / len(shapes) / 2)
        with shape.feature.label_errors():
            options = choose_options(shape, choices, ours=ours)
            in_network = (
                not (ours or shape.is_area or has_heights(shape, choices))
                and options["meet"] is True
                and options.keys().isdisjoint(FEATURE_SETTINGS)
            )
            is_built = in_network or (has_heights(shape, choices) and "structures" in options)
            if shape.tags.off_ground and not (ours or is_built):
                skipped[_OFF_GROUND] += 1
                continue
            # A map also has fences and borders, which must not have its roads refused.
            if is_map and not (shape.is_area or any(map(options.get, _SIZES))):
                skipped[_NO_WIDTH] += 1
                continue
            edit = make_edit(shape, options)
        if not (ours or _estimate_reach(edit).meets(ground.grid.bounds)):
            skipped[OFF_TERRAIN] += 1
            continue
        if in_network and isinstance(edit, Corridor):
            settings = edit.surface, shape.options, shape.feature.layer
            map_lines.append(MapLine(edit, shape.tags, index, settings))
        stack[index] = edit, _name_edit(shape.feature), shape.tags.properties
        used.append(shape)

    # Whole roads take the places of their lines in the stack. Every other edit keeps its own.
    with as_stage("Joining", 4 * len(map_lines) + 1):
        ways, added = build_network(map_lines, ground)
    named = [
        (edit, way.name or stack[way.first_index][1], way.properties) for way, edit in ways.items()
    ]
    for line in map_lines:
        del stack[line.index]
    stack |= zip(sorted(way.first_index for way in ways), named, strict=True)
    members = [line for way in ways for line in way.members]
    skipped[_OFF_GROUND] += len(map_lines) - len(members)
    return EditsFile(
        edits=tuple(stack[index][0] for index in sorted(stack)),
        names=tuple(stack[index][1] for index in sorted(stack)),
        properties=tuple(stack[index][2] for index in sorted(stack)),
        skipped=dict(+skipped),
        joined=len(members) - len(ways),
        off_ground=sum(line.tags.off_ground for line in members),
        layers=tuple({shape.feature.layer: None for shape in used}),
        notes=(*note_dropped_rings(sum(shape.dropped for shape in used)), *_note_added(added)),
    )


def _note_added(count: int) -> list[str]:
    places = f"{count} place{'s' * (count > 1)}"
    return [f"Added a bridge or tunnel at {places} where roads cross with no node"] * (count > 0)


def _name_edit(feature: Feature) -> str:
    return feature.name or f"{' '.join(feature.layer.split()) or 'Feature'} {feature.number}"


def _estimate_reach(edit: Edit) -> Rect:
    """Return where an edit may change the ground. An unlimited slope gets the edit's size."""
    bounds = Rect.enclose(map(Rect.around, edit.lines))
    half_width = float(np.max(edit.half_widths))
    bank = (edit.limit or max(bounds.size)) if edit.sloped else edit.blend_width
    return bounds.grow(half_width + edit.margin + bank)


def _advise(skipped: Mapping[str, int], file: FeatureFile, ground: Mapped) -> str:
    """Return the likeliest way out for a file that gave no edits."""
    if OFF_TERRAIN not in skipped:
        return "Give a file with lines or polygons"
    if ground.map_position is None:
        return "The terrain has no map position, so give coordinates in its own metres"
    if ground.map_position.crs is None:
        return "The terrain's CRS is unknown: read it again with its crs"
    if file.crs is None and file.suffix != ".geojson":
        return "It names no CRS, so it was taken to be on the terrain's map. Give its crs"
    return "Check that both show the same place, and that longitude comes before latitude"
