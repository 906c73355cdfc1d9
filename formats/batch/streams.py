"""Grade and write a terrain a span at a time, so that memory does not grow with its size."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...core.apply.stack import Stack
from ...core.arrays import Heights
from ...core.field.grid import Grid, Ground, Window
from ...core.parallel import map_on_cores
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.volumes import Volumes, volumes
from ..codecs.geotiff import GEOTIFF_SUFFIXES, geotiff_writer, spans_of
from ..codecs.raw import raw_pixels
from ..drafts import Drafts
from ..files import naming
from ..reading.source import Source
from ..writing.heightmaps import Export, Format, writing_ground, wrote
from ..writing.one_file import position_of
from .workers import Workers


def write_graded(
    source: Source, stack: Stack, path: Path, form: Format, drafts: Drafts, workers: Workers
) -> tuple[Export, Volumes]:
    """Write `source` under `stack`, and add up the earth that is moved."""
    grid, spans, moved = source.grid, spans_of(source.grid.shape), [Volumes()]

    def results() -> Iterator[Heights]:
        stage = "Grading" if stack.gradings else "Converting"
        for result, earth in workers.run(stage, partial(_span, source, stack), spans):
            moved.append(earth)
            yield result

    with naming(path):
        if path.suffix.lower() in GEOTIFF_SUFFIXES and form.tile_size is None:
            position = position_of(grid, source.map_position)
            with geotiff_writer(drafts.of(path), grid, position) as write:
                for span, heights in zip(spans, results(), strict=True):
                    write(span, heights)
            return Export((path,), (wrote(path.name, grid, source.map_position),), {}), sum(
                moved, Volumes()
            )
        # Other formats need the range of heights first, or have tiles that cut across the spans.
        with TemporaryDirectory(".part", ".", path.parent) as folder:
            scratch, cols = Path(folder) / "heights", grid.shape[1]
            with scratch.open("wb") as file:
                for span, heights in zip(spans, results(), strict=True):
                    for row, values in enumerate(heights, start=span.row_start):
                        file.seek((row * cols + span.col_start) * values.itemsize)
                        file.write(values.tobytes())
            stored = replace(source, heights=partial(_stored, scratch, cols), seekable=True)
            export = writing_ground(stored, path, form, drafts, workers.progress)
            return export, sum(moved, Volumes())


def moved_by(ground: Ground, stack: Stack) -> Volumes:
    return sum((_span(ground, stack, span)[1] for span in spans_of(ground.grid.shape)), Volumes())


def moved_in(grid: Grid, window: Window, before: Heights, after: Heights) -> Volumes:
    """The earth moved in a window. Those of windows that cover the grid add up to the whole."""
    # A sample on a heightfield's border counts half, so an unchanged one goes round the window.
    outer = window.grown(1).clipped(grid.whole)
    padded = np.zeros((2, *outer.shape), np.float32)
    padded[(slice(None), *window.within(outer))] = before, after
    return volumes(*(Heightfield(each, grid.cell_size) for each in padded))


def _span(ground: Ground, stack: Stack, span: Window) -> tuple[Heights, Volumes]:
    grid, heights = ground.grid, ground.read(span)

    def grade(piece: Window) -> Volumes:
        after = heights[piece.within(span)]
        before = after.copy()
        stack.apply(grid.samples(piece), after)
        return moved_in(grid, piece, before, after)

    pieces = [piece for piece in span.pieces() if stack.meeting(grid.rect_of(piece))]
    return heights, sum(map_on_cores(grade, pieces), Volumes())


def _stored(path: Path, cols: int, window: Window) -> Heights:
    return raw_pixels(path, np.dtype(np.float32), cols, window)[..., 0]
