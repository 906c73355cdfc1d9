"""Grade and write a terrain a span at a time, so that memory does not grow with its size."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...core.apply.stack import Stack
from ...core.arrays import Heights
from ...core.field.grid import Grid, Window
from ...core.field.ground import Ground
from ...core.parallel import map_on_cores
from ...core.terrain.figures import Volumes, volumes
from ...core.terrain.heightfield import Heightfield
from ..exports.heightmaps import Export, ExportOptions, describe_export, export_ground
from ..exports.ownership import GEOTIFF_SUFFIXES
from ..exports.writers import create_geotiff
from ..files import label_errors
from ..rasters.raster import split_into_spans
from ..rasters.raw import read_raw_pixels
from ..rasters.source import Source
from ..transaction import Transaction
from .workers import Workers


def write_graded(
    source: Source,
    stack: Stack,
    path: Path,
    options: ExportOptions,
    transaction: Transaction,
    workers: Workers,
) -> tuple[Export, Volumes]:
    """Write `source` as `stack` grades it. Return the export, and the earth that is moved."""
    spans, moved = split_into_spans(source.grid.shape), Volumes()

    def grade_spans() -> Iterator[tuple[Window, Heights]]:
        nonlocal moved
        stage = "Grading" if stack.gradings else "Converting"
        results = workers.run(stage, partial(_grade_span, source, stack), spans)
        for span, (heights, earth) in zip(spans, results, strict=True):
            moved += earth
            yield span, heights

    with label_errors(path):
        if path.suffix.lower() in GEOTIFF_SUFFIXES and options.tile_size is None:
            with create_geotiff(transaction.reserve(path), source) as write:
                for span, heights in grade_spans():
                    write(span, heights)
            return Export((path,), (describe_export(path.name, source, path.suffix),), {}), moved
        # Other formats need the range of heights first, or have tiles that cut across the spans.
        with TemporaryDirectory(".part", ".", path.parent) as folder:
            scratch, cols = Path(folder) / "heights", source.grid.shape[1]
            with scratch.open("wb") as file:
                for span, heights in grade_spans():
                    for row, values in enumerate(heights, start=span.row_start):
                        file.seek((row * cols + span.col_start) * values.itemsize)
                        file.write(values.tobytes())
            graded = replace(source, heights=partial(_read_scratch, scratch, cols), seekable=True)
            return export_ground(graded, path, options, transaction), moved


def measure_earth(ground: Ground, stack: Stack) -> Volumes:
    """Return the earth that a stack moves on the whole ground."""
    spans = split_into_spans(ground.grid.shape)
    return sum((_grade_span(ground, stack, span)[1] for span in spans), Volumes())


def measure_window(grid: Grid, window: Window, before: Heights, after: Heights) -> Volumes:
    """Return the earth moved in a window. Windows that cover the grid add up to the whole."""
    # A sample on a heightfield's border counts half, so a ring of unchanged ones is put around.
    outer = window.grow(1).clip(grid.whole)
    padded = np.zeros((2, *outer.shape), np.float32)
    padded[(slice(None), *window.within(outer))] = before, after
    return volumes(*(Heightfield(each, grid.cell_size) for each in padded))


def _grade_span(ground: Ground, stack: Stack, span: Window) -> tuple[Heights, Volumes]:
    grid, heights = ground.grid, ground.read(span)

    def grade(piece: Window) -> Volumes:
        after = heights[piece.within(span)]
        before = after.copy()
        stack.apply(grid.samples(piece), after)
        return measure_window(grid, piece, before, after)

    pieces = [piece for piece in span.pieces() if stack.find_reaching(grid.rect_of(piece))]
    return heights, sum(map_on_cores(grade, pieces), Volumes())


def _read_scratch(path: Path, cols: int, window: Window) -> Heights:
    return read_raw_pixels(path, np.dtype(np.float32), cols, window)[..., 0]
