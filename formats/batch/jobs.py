"""A batch job: a heightmap and a file of edits in; a heightmap or a mesh, and the volumes, out."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import EarthworksError
from ...core.geometry.rect import Rect
from ...core.resolve.stack import resolve_stack, stack_of
from ...core.terrain.figures import Figures, figures_of
from ...core.terrain.heightfield import regrid
from ...core.terrain.volumes import Volumes
from ..codecs.geotiff import GEOTIFF_SUFFIXES
from ..codecs.images import open_image, write_image
from ..codecs.raster import require_sides
from ..drafts import replacing, require_place
from ..edits.read import read_edits_file
from ..edits.result import EditsFile
from ..files import naming
from ..geo import maps
from ..geo.slippy import Address, address_of, levels_in
from ..reading.heightmaps import open_heightmap, reduced, true_in
from ..reading.source import Hints, Source
from ..reading.tile_sets import open_level
from ..reading.views import Cached, Regridded
from ..report import write_report
from ..writing.heightmaps import WRITTEN_SUFFIXES, Export, Format
from ..writing.meshes import GLB, require_mesh, writing_mesh
from ..writing.preview import before_and_after
from .progress import showing
from .pyramids import Pyramid, write_changed
from .streams import moved_by, write_graded
from .workers import Workers

#: The files that take the size of their cells from their place on the map.
_MAPPED_SUFFIXES = (*GEOTIFF_SUFFIXES, ".asc")


@dataclass(frozen=True, kw_only=True)
class Job:
    heightmap: Sequence[Path]
    hints: Hints = field(default_factory=Hints)
    crop: ArrayLike | None = None
    downsample: int = 1
    #: Of the output, if it is not to be the input's.
    cell_size: ArrayLike | None = None
    #: With none, the job is a conversion.
    edits: Path | None = None
    #: The keyword arguments of `read_edits`.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: A file; or for a pyramid a folder, which gets the tiles that change.
    output: Path
    form: Format = field(default_factory=Format)
    #: For a mesh.
    tolerance: float | None = None
    texture_size: int | None = None
    picture: Path | None = None
    #: A table of each edit's cut and fill.
    report: Path | None = None

    @property
    def is_mesh(self) -> bool:
        return self.output.suffix.lower() == GLB


@dataclass(frozen=True)
class Report:
    read: EditsFile
    export: Export
    volumes: Volumes
    #: For each of the edits that were read.
    figures: Sequence[Figures]
    #: What was assumed or could not be met.
    notes: tuple[str, ...]


def run(job: Job, workers: Workers) -> Report:
    """Do a job. If it fails, the files that were there are left as they were."""
    _require_options_for_output(job)
    tiles = _tiles_to_rewrite(job)
    if tiles:
        deepest = max(tiles).z
        whole = open_level({key: tiles[key] for key in tiles if key.z == deepest}, job.hints)
    else:
        whole = open_heightmap(job.heightmap, job.hints)
    _require_use_for_cell_size(job, whole)
    source = _to_write(whole, job)
    if job.is_mesh:
        require_mesh(source.grid, job.output, job.tolerance, job.texture_size)
    elif not tiles:
        with naming(source.path):
            require_sides(source.grid.shape)
        with naming(job.output):
            job.form.grid_for(source.grid, job.output)
    if job.report:
        _require_report_path(job.report, job)
    read = _read_edits(whole, job)
    if job.hints.cell_size is None and (true := true_in(whole, _focus(source, read))) is not whole:
        scale = np.divide(true.grid.cell_size, whole.grid.cell_size)
        crop = None if job.crop is None else np.multiply(job.crop, np.tile(scale, 2))
        whole, job = true, replace(job, crop=crop)
        source, read = _to_write(whole, job), _read_edits(whole, job)
    with replacing() as drafts:
        draft = job.picture and drafts.of(_picture_path(job.picture, job))
        ground = Cached(source)
        # As with `Heightfield.apply`, neither a crop nor other cells change the edits' heights.
        is_part = job.crop is not None or job.cell_size is not None
        surveyed = Cached(reduced(whole, None, job.downsample)) if is_part else ground
        resolved = resolve_stack(
            read.edits, surveyed, progress=partial(workers.progress, "Surveying")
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
        elif job.is_mesh:
            field, sizes = source.loaded(), (job.tolerance, job.texture_size)
            with showing(workers.progress):
                export = writing_mesh(field, list(resolved), job.output, drafts, *sizes)
            moved = moved_by(field, stack)
        else:
            spans = source if source.seekable else replace(source, heights=ground.read)
            export, moved = write_graded(spans, stack, job.output, job.form, drafts, workers)
        figures = figures_of(ground, resolved)
        notes = [*source.notes, *_ground_notes(whole), *_edit_notes(read, figures)]
        if job.report:
            rows = zip(read.names, (each.volumes for each in figures), strict=True)
            write_report(rows, job.report, total=moved)
    if read.edits and not (moved.area or job.is_mesh):
        notes.append("The edits change no sample. They may be narrower than a cell")
    return Report(read, export, moved, figures, tuple(notes))


def _require_options_for_output(job: Job) -> None:
    if job.is_mesh and job.form != Format():
        raise EarthworksError("--preset, --tile-size and --output-range are not for a mesh")
    if not job.is_mesh and (job.tolerance, job.texture_size) != (None, None):
        raise EarthworksError("--tolerance and --texture-size are for a mesh. Write a .glb")


def _to_write(whole: Source, job: Job) -> Source:
    """The ground on the grid of the output."""
    if job.cell_size is None:
        return reduced(whole, job.crop, job.downsample)
    with naming(whole.path):
        grid = regrid(whole.grid, job.cell_size, job.crop)
    part = Regridded(whole if whole.seekable else Cached(whole), grid)
    position = part.map_position
    return replace(whole, grid=grid, map_position=position, heights=part.read, seekable=True)


def _read_edits(ground: Source, job: Job) -> EditsFile:
    return read_edits_file(job.edits, Cached(ground), **job.defaults) if job.edits else EditsFile()


def _focus(source: Source, read: EditsFile) -> Rect:
    """Where lengths must be true on a map whose scale varies: at the edits, if there are any."""
    bounds = source.grid.bounds
    edits = Rect.enclosing(Rect.around(line) for edit in read.edits for line in edit.lines)
    return edits.clipped(bounds) if edits.meets(bounds) else bounds


def _require_use_for_cell_size(job: Job, source: Source) -> None:
    """Refuse a conversion on which the input's cell size would have no effect."""
    position, (rows, cols), given = source.map_position, source.grid.shape, source.grid.cell_size
    to_map = job.output.suffix.lower() in _MAPPED_SUFFIXES
    if job.hints.cell_size is None or job.edits or not (to_map and position):
        return
    dx, dy = maps.cell_at(position, cols / 2, rows / 2, maps.site_unit(position, given[0]))
    if not np.allclose((dx, dy), given, rtol=0.01):
        with naming(source.path):
            raise EarthworksError(
                f"Its place on the map gives it cells of {dx:.4g} x {dy:.4g} m, which --cell-size "
                "does not change. To resample it, use --output-cell-size"
            )


def _require_report_path(path: Path, job: Job) -> None:
    require_place(path)
    with naming(path):
        inputs = (*job.heightmap, *filter(None, [job.edits]))
        if path.suffix.lower() != ".csv":
            raise EarthworksError("The report needs a .csv file. Change its name")
        if os.path.realpath(path) in map(os.path.realpath, inputs):
            raise EarthworksError("The report needs a file of its own, apart from the inputs")


def _tiles_to_rewrite(job: Job) -> dict[Address, Path]:
    """The tiles of the pyramid, if the job is to write some of them to a folder."""
    if (
        not job.edits
        or len(job.heightmap) != 1
        or job.output.suffix.lower() in (*WRITTEN_SUFFIXES, GLB)
    ):
        return {}
    with naming(job.heightmap[0]):
        levels = levels_in(job.heightmap[0])
        resampled = job.downsample != 1 or job.cell_size is not None
        if levels and (job.crop is not None or resampled or job.form != Format()):
            raise EarthworksError(
                "A pyramid's tiles are rewritten as they are. To crop, resample, retile or use "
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


def _edit_notes(read: EditsFile, figures: Sequence[Figures]) -> list[str]:
    """Each note once, with the first edit that it is about."""
    counts: Counter[str] = Counter()
    first: dict[str, str] = {}
    for name, each in zip(read.names, figures, strict=True):
        for note in each.notes:
            counts[note] += 1
            first.setdefault(note, name)
    return [
        f"{first[note]}{f' and {count - 1} more' * (count > 1)}: {note}"
        for note, count in counts.items()
    ]


def _ground_notes(source: Source) -> list[str]:
    """What would make lengths and volumes other than the user expects."""
    notes = []
    if not source.in_metres:
        notes.append("Its stored values are taken as metres. A height range changes that")
    if not source.sized:
        notes.append("It has no cell size, so cells are taken as 1 m")
    return notes
