"""A batch job: a heightmap and a file of edits in; a heightmap or a mesh, and the volumes, out.

All that can be refused is refused first. The edits are then resolved once, and the ground is graded
piece by piece. The output, the picture and the table of volumes are written in one transaction.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.apply.layer_options import Layer, merge
from ...core.apply.scheme import Scheme
from ...core.errors import EarthworksError
from ...core.geometry.region import Rect
from ...core.progress import as_part, report
from ...core.resolve.stack import resolve_stack, stack_of
from ...core.terrain.figures import Figures, Volumes, list_figures
from ...core.terrain.heightfield import regrid
from ..crs import find_local_unit, measure_cell
from ..edits.reader import EditsFile, read_edits_file
from ..exports.heightmaps import Export, ExportOptions
from ..exports.meshes import GLB, require_mesh, write_resolved_mesh
from ..exports.quantities import write_report
from ..exports.writers import MAPPED_SUFFIXES, WRITERS
from ..files import label_errors
from ..heightmaps import open_heightmap
from ..levels.folder import provide_folder
from ..levels.level import Level, choose_grid, export_level, get_engine
from ..rasters.images import open_image, write_image
from ..rasters.mosaic import open_pyramid
from ..rasters.raster import Hints, require_sides
from ..rasters.source import CachedGround, Source
from ..rasters.tile_names import TileAddress, list_pyramid, parse_address
from ..transaction import follow_links, require_writable, write_atomically
from .preview import draw_before_and_after
from .pyramids import Pyramid, write_changed_tiles
from .streams import measure_earth, write_graded
from .workers import Workers

NO_CELL_SIZE = "It has no cell size, so cells are taken as 1 m"


@dataclass(frozen=True, kw_only=True)
class BatchJob:
    heightmap: Sequence[Path]
    hints: Hints = field(default_factory=Hints)
    crop: ArrayLike | None = None
    downsample: int = 1
    #: The cells of the output, if they are not to be those of the input.
    cell_size: ArrayLike | None = None
    #: With no edits, the job is a conversion.
    edits: Path | None = None
    #: The keyword arguments of `read_edits`.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: A file; or a folder, which gets a level, or those of a pyramid's tiles that change.
    output: Path
    is_level: bool = False
    options: ExportOptions = field(default_factory=ExportOptions)
    #: These two are for a mesh.
    tolerance: float | None = None
    texture_size: int | None = None
    #: Layers that go with those of the edits' file, or in their place.
    paint: Sequence[Layer] = ()
    picture: Path | None = None
    #: A table of each edit's cut and fill.
    report: Path | None = None

    @property
    def is_mesh(self) -> bool:
        return self.output.suffix.lower() == GLB and not self.is_level


@dataclass(frozen=True)
class BatchResult:
    read: EditsFile
    export: Export
    volumes: Volumes
    #: The figures of each edit that was read.
    figures: Sequence[Figures]
    #: What was assumed or could not be met.
    notes: tuple[str, ...]


def run_job(job: BatchJob, workers: Workers) -> BatchResult:
    """If the job fails, the files that were there are left as they were."""
    _require_options_for_output(job)
    tiles = _list_tiles_to_rewrite(job)
    whole = open_pyramid(tiles, job.hints) if tiles else open_heightmap(job.heightmap, job.hints)
    _require_use_for_cell_size(job, whole)
    source = _resample_for_output(whole, job)
    if not tiles:
        _require_output(job, source)
    if job.report:
        _require_report_path(job.report, job)
    read = _read_edits(whole, job)
    # On a map whose scale varies, lengths must be true where the edits are.
    rescaled = (
        whole.rescale_for(_find_focus(source, read)) if job.hints.cell_size is None else whole
    )
    if rescaled is not whole:
        scale = np.divide(rescaled.grid.cell_size, whole.grid.cell_size)
        crop = None if job.crop is None else np.multiply(job.crop, np.tile(scale, 2))
        whole, job = rescaled, replace(job, crop=crop)
        source, read = _resample_for_output(whole, job), _read_edits(whole, job)
    if job.picture:
        _require_picture_path(job.picture, job)

    ground = CachedGround(source)
    # As with `Heightfield.apply`, neither a crop nor other cells change the edits' heights.
    is_part = job.crop is not None or job.cell_size is not None
    surveyed = CachedGround(whole.reduce(None, job.downsample)) if is_part else ground
    resolved = resolve_stack(
        read.edits, surveyed, progress=lambda done, count: report("Surveying", done / count)
    )
    stack, scheme = stack_of(resolved), Scheme.of(merge(read.paint, job.paint), whole.grid)
    folder = provide_folder(job.output) if job.is_level else nullcontext()
    with folder, write_atomically() as transaction:
        if job.picture:
            report("Drawing")
            with label_errors(job.picture), as_part("Drawing", 0, 1):
                pixels = draw_before_and_after(ground, stack)
                write_image(transaction.reserve(job.picture), pixels, "RGB")
        if tiles:
            assert source.map_position and job.hints.encoding
            shape, deepest = open_image(tiles[max(tiles)]).shape, max(tiles).z
            pyramid = Pyramid(source.grid, source.map_position, deepest, shape, job.hints.encoding)
            export, moved = write_changed_tiles(
                pyramid, tiles, stack, job.output, transaction, workers
            )
        elif job.is_level:
            loaded = source.load()
            level = replace(Level.of(loaded, list(resolved), scheme), names=read.names)
            export = export_level(level, job.output, str(job.options.preset), transaction)
            moved = measure_earth(loaded, stack)
        elif job.is_mesh:
            loaded, sizes = source.load(), (job.tolerance, job.texture_size)
            export = write_resolved_mesh(
                loaded, list(resolved), job.output, transaction, *sizes, scheme
            )
            moved = measure_earth(loaded, stack)
        else:
            cached = source if source.seekable else replace(source, heights=ground.read)
            export, moved = write_graded(
                cached, stack, job.output, job.options, transaction, workers
            )
        figures = list_figures(ground, resolved)
        if job.report:
            rows = zip(read.names, (each.volumes for each in figures), strict=True)
            write_report(rows, job.report, transaction, total=moved)
    notes = [*_list_ground_notes(source), *_list_edit_notes(read, figures)]
    if read.edits and not (moved.area or job.is_mesh):
        notes.append("The edits change no sample. They may be narrower than a cell")
    return BatchResult(read, export, moved, figures, tuple(notes))


def _list_tiles_to_rewrite(job: BatchJob) -> dict[TileAddress, Path]:
    """Return the tiles of the pyramid, if the job is to write some of them to a folder."""
    is_to_file = job.is_mesh or job.output.suffix.lower() in WRITERS
    if is_to_file or job.is_level or not job.edits or len(job.heightmap) != 1:
        return {}
    with label_errors(job.heightmap[0]):
        tiles = list_pyramid(job.heightmap[0])
        is_resampled = job.downsample != 1 or job.cell_size is not None
        if tiles and (job.crop is not None or is_resampled or job.options != ExportOptions()):
            raise EarthworksError(
                "A pyramid's tiles are rewritten as they are. To crop, resample, retile or use "
                "a preset, write a file such as out.tif"
            )
    return tiles


def _resample_for_output(whole: Source, job: BatchJob) -> Source:
    if job.cell_size is None:
        return whole.reduce(job.crop, job.downsample)
    with label_errors(whole.path):
        return whole.resample(regrid(whole.grid, job.cell_size, job.crop))


def _read_edits(ground: Source, job: BatchJob) -> EditsFile:
    if not job.edits:
        return EditsFile()
    return read_edits_file(job.edits, CachedGround(ground), **job.defaults)


def _find_focus(source: Source, read: EditsFile) -> Rect:
    """Return the bounds of the edits on the ground, or if none lies there, those of the ground."""
    bounds = source.grid.bounds
    edits = Rect.enclose(Rect.around(line) for edit in read.edits for line in edit.lines)
    return edits.clip(bounds) if edits.meets(bounds) else bounds


def _require_options_for_output(job: BatchJob) -> None:
    if job.is_mesh and job.options != ExportOptions():
        raise EarthworksError("--preset, --tile-size and --output-range are not for a mesh")
    if not job.is_mesh and (job.tolerance, job.texture_size) != (None, None):
        raise EarthworksError("--tolerance and --texture-size are for a mesh. Write a .glb")
    if job.paint and not (job.is_mesh or job.is_level):
        raise EarthworksError(
            "A heightmap has no paint. For --paint-layer, write a .glb or a level"
        )


def _require_output(job: BatchJob, source: Source) -> None:
    if job.is_level:
        choose_grid(source.grid, None, get_engine(job.options.preset))
        return
    if job.is_mesh:
        require_mesh(source.grid, job.output, job.tolerance, job.texture_size)
        return
    with label_errors(source.path):
        require_sides(source.grid.shape)
    with label_errors(job.output):
        job.options.choose_grid(source.grid, job.output)


def _require_use_for_cell_size(job: BatchJob, source: Source) -> None:
    """Refuse a conversion on which the input's cell size would have no effect."""
    position, (rows, cols), given = source.map_position, source.grid.shape, source.grid.cell_size
    is_to_map = job.output.suffix.lower() in MAPPED_SUFFIXES
    if job.hints.cell_size is None or job.edits or not (is_to_map and position):
        return
    dx, dy = measure_cell(position, cols / 2, rows / 2, find_local_unit(position, given[0]))
    if not np.allclose((dx, dy), given, rtol=0.01):
        with label_errors(source.path):
            raise EarthworksError(
                f"Its place on the map gives it cells of {dx:.4g} x {dy:.4g} m, which --cell-size "
                "does not change. To resample it, use --output-cell-size"
            )


def _require_report_path(path: Path, job: BatchJob) -> None:
    require_writable(path)
    with label_errors(path):
        if path.suffix.lower() != ".csv":
            raise EarthworksError("The report needs a .csv file. Change its name")
        if follow_links(path) in map(follow_links, filter(None, [*job.heightmap, job.edits])):
            raise EarthworksError("The report needs a file of its own, apart from the inputs")


def _require_picture_path(path: Path, job: BatchJob) -> None:
    require_writable(path)
    with label_errors(path):
        own, *ground = map(follow_links, (path, *job.heightmap))
        # Among a folder's tiles the picture would replace one, or be taken for one by the next job.
        is_among_tiles = own.parent in ground and not list_pyramid(own.parent)
        is_in_pyramid = parse_address(own) and own.parents[2] in ground
        if is_among_tiles or is_in_pyramid or own in (*ground, follow_links(job.output)):
            raise EarthworksError("The picture needs a file of its own, apart from the heightmaps")
        if path.suffix.lower() != ".png":
            raise EarthworksError("The picture needs a .png file. Change its name")


def _list_ground_notes(source: Source) -> list[str]:
    """Return the source's notes, and what would make lengths other than the user expects."""
    notes = list(source.notes)
    if not source.in_metres:
        notes.append("Its stored values are taken as metres. A height range changes that")
    if not source.has_cell_size:
        notes.append(NO_CELL_SIZE)
    return notes


def _list_edit_notes(read: EditsFile, figures: Sequence[Figures]) -> list[str]:
    """Return each note once, with the name of the first edit that it is about."""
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
