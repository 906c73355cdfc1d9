"""A batch job: a heightmap and a file of edits in; a heightmap and its volumes out."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.apply.stack import Stack
from ...core.errors import EarthworksError
from ...core.geometry.rect import Rect
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.stack import resolve_stack, stack_of
from ...core.terrain.volumes import Volumes
from ..codecs.images import open_image, write_image
from ..codecs.raster import require_sides
from ..drafts import replacing, require_place
from ..edits.read import read_edits_file
from ..edits.result import EditsFile
from ..files import naming
from ..geo import maps
from ..geo.slippy import Address, address_of, levels_in
from ..reading.heightmaps import open_heightmap, reduced
from ..reading.source import Hints, Source
from ..reading.tile_sets import open_level
from ..reading.views import Cached
from ..writing.heightmaps import WRITTEN_SUFFIXES, Export, Format
from ..writing.preview import before_and_after
from .pyramids import Pyramid, write_changed
from .streams import write_graded
from .workers import Workers

#: The error in lengths, from the map's scale, that is worth a note.
_STRETCH = 0.01


@dataclass(frozen=True, kw_only=True)
class Job:
    heightmap: Sequence[Path]
    hints: Hints = field(default_factory=Hints)
    crop: ArrayLike | None = None
    downsample: int = 1
    #: With none, the job is a conversion.
    edits: Path | None = None
    #: The keyword arguments of `read_edits`.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: A file; or for a pyramid a folder, which gets the tiles that change.
    output: Path
    form: Format = field(default_factory=Format)
    picture: Path | None = None


@dataclass(frozen=True)
class Report:
    read: EditsFile
    export: Export
    volumes: Volumes
    #: What was assumed or could not be met.
    notes: tuple[str, ...]


def run(job: Job, workers: Workers) -> Report:
    """Do a job. If it fails, the files that were there are left as they were."""
    tiles = _tiles_to_rewrite(job)
    if tiles:
        deepest = max(tiles).z
        whole = open_level({key: tiles[key] for key in tiles if key.z == deepest}, job.hints)
        source = whole
    else:
        whole = open_heightmap(job.heightmap, job.hints)
        source = reduced(whole, job.crop, job.downsample)
        with naming(source.path):
            require_sides(source.grid.shape)
        with naming(job.output):
            job.form.grid_for(source.grid, job.output)
    read = read_edits_file(job.edits, Cached(whole), **job.defaults) if job.edits else EditsFile()
    with replacing() as drafts:
        draft = job.picture and drafts.of(_picture_path(job.picture, job))
        ground = Cached(source)
        resolved = resolve_stack(
            read.edits, ground, progress=partial(workers.progress, "Surveying")
        )
        stack = stack_of(resolved)
        if job.picture and draft:
            workers.progress("Drawing", 0, 1)
            with naming(job.picture):
                write_image(draft, "png", before_and_after(ground, stack), "RGB")
        if tiles:
            assert source.map_position and job.hints.encoding
            shape = open_image(tiles[max(tiles)]).shape
            pyramid = Pyramid(source.grid, source.map_position, deepest, shape, job.hints.encoding)
            export, moved = write_changed(pyramid, tiles, stack, job.output, drafts, workers)
        else:
            spans = source if source.seekable else replace(source, heights=ground.read)
            export, moved = write_graded(spans, stack, job.output, job.form, drafts, workers)
    notes = [*source.notes, *_ground_notes(job, whole, stack), *_edit_notes(read, resolved)]
    if read.edits and not moved.area:
        notes.append("The edits change no sample. They may be narrower than a cell")
    return Report(read, export, moved, tuple(notes))


def _tiles_to_rewrite(job: Job) -> dict[Address, Path]:
    """The tiles of the pyramid, if the job is to write some of them to a folder."""
    if not job.edits or len(job.heightmap) != 1 or job.output.suffix.lower() in WRITTEN_SUFFIXES:
        return {}
    with naming(job.heightmap[0]):
        levels = levels_in(job.heightmap[0])
        if levels and (job.crop is not None or job.downsample != 1 or job.form != Format()):
            raise EarthworksError(
                "A pyramid's tiles are rewritten as they are. To crop, downsample, retile or use "
                "a preset, write a file such as out.tif"
            )
    return {address: path for level in levels.values() for address, path in level.items()}


def _picture_path(path: Path, job: Job) -> Path:
    require_place(path)
    with naming(path):
        own, *ground = (Path(os.path.realpath(each)) for each in (path, *job.heightmap))
        # Among a folder's tiles it would replace one, or be taken for one by the next job.
        beside_tiles = own.parent in ground and not levels_in(own.parent)
        is_tile = beside_tiles or (address_of(own) and own.parents[2] in ground)
        if is_tile or own in (*ground, Path(os.path.realpath(job.output))):
            raise EarthworksError("The picture needs a file of its own, apart from the heightmaps")
        if path.suffix.lower() != ".png":
            raise EarthworksError("The picture needs a .png file. Change its name")
    return path


def _edit_notes(read: EditsFile, resolved: Sequence[ResolvedEdit]) -> list[str]:
    """Each note once, with the first edit that it is about."""
    counts: Counter[str] = Counter()
    first: dict[str, str] = {}
    for name, each in zip(read.names, resolved, strict=True):
        for note in each.notes:
            counts[note] += 1
            first.setdefault(note, name)
    return [
        f"{first[note]}{f' and {count - 1} more' * (count > 1)}: {note}"
        for note, count in counts.items()
    ]


def _ground_notes(job: Job, source: Source, stack: Stack) -> list[str]:
    """What would make lengths and volumes other than the user expects."""
    grid, position, notes = source.grid, source.map_position, []
    if not source.in_metres:
        notes.append("Its stored values are taken as metres. A height range changes that")
    if not source.sized:
        notes.append("It has no cell size, so cells are taken as 1 m")
    reach = Rect.enclosing(each.bounds for each in stack.gradings).clipped(grid.bounds)
    if position and position.crs and job.hints.cell_size is None and reach.meets(grid.bounds):
        middle = (np.add(reach[:2], reach[2:]) / 2 - grid.origin) / grid.cell_size
        there = maps.measured(position.regridded(tuple(middle), (1, 1)), (1, 1), None).cell_size
        if (stretch := np.abs(np.divide(grid.cell_size, there) - 1).max()) > _STRETCH:
            notes.append(
                f"Lengths are true in the middle of the terrain, and {stretch:.0%} off at the "
                f"edits. A cell size of {there[0]:g} x {there[1]:g} makes them true there"
            )
    return notes
