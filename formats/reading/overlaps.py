"""Tiles that cover the same ground must agree on it, or nothing says which one is meant."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.field.grid import Window
from ..codecs.geotiff import spans_of
from ..files import FileError, printable
from ..geo.warping import Warped
from .source import Source

#: In metres, on top of the rounding to a file's own steps.
_TOLERANCE = 0.02
#: Surveys are often cut with a collar of a few samples, in which neighbours may differ.
_WIDEST_COLLAR = 32
#: In metres, on top of a cell's length: trees and houses may be in one survey and not in another.
_SURVEYS_APART = 20.0


def checked_overlaps(tiles: Sequence[Source], windows: Sequence[Window]) -> tuple[str, ...]:
    """Refuse tiles that disagree, or return a note if they do so only in their collars."""
    notes: tuple[str, ...] = ()
    for pair in _overlapping(windows):
        (one, other), places = (tiles[each] for each in pair), [windows[each] for each in pair]
        shared = places[0].clipped(places[1])
        smallest = np.minimum(places[0].shape, places[1].shape)
        collar = (shared.shape <= np.minimum(smallest // 4, _WIDEST_COLLAR)).any()
        if (collar and notes) or not (apart := _disagreement(one, other, *places)):
            continue
        both = printable(f"{one.path.name} and {other.path.name}")
        if not collar:
            raise _two_grounds(one, other, apart)
        notes = (f"{both} differ by {apart:.3g} m where they overlap. The second is used there",)
    return notes


def require_same_ground(finest: Source, other: Source, warped: Warped, window: Window) -> None:
    """Surveys on different grids differ, but not as a preview or a quality layer does."""
    if not window.meets(finest.grid.whole):
        return
    shared = window.clipped(finest.grid.whole)
    row, col = (shared.row_start + shared.row_stop) // 2, (shared.col_start + shared.col_stop) // 2
    middle = Window(row, row, col, col).grown(128).clipped(shared)
    apart = np.abs(finest.read(middle) - warped.read(middle))
    known = apart[~np.isnan(apart)]
    if known.size and (usual := float(np.median(known))) > _SURVEYS_APART + max(
        other.grid.cell_size
    ):
        raise _two_grounds(finest, other, usual)


def _two_grounds(one: Source, other: Source, apart: float) -> FileError:
    return FileError(
        f"{one.path.parent}: {one.path.name} and {other.path.name} cover the same ground, and "
        f"differ by {apart:.3g} m. Give only the files that hold the heights you want"
    )


def _overlapping(windows: Sequence[Window]) -> Iterator[tuple[int, int]]:
    """The pairs that share more than a border."""
    table = np.array(windows, np.int64)
    starts, stops = table[:, ::2], table[:, 1::2]
    for later in range(len(table)):
        shapes = np.minimum(stops[:later], stops[later]) - np.maximum(starts[:later], starts[later])
        yield from ((int(each), later) for each in np.flatnonzero((shapes > 1).all(axis=1)))


def _disagreement(one: Source, other: Source, own: Window, others: Window) -> float:
    """The largest difference in the first part where there is one, or else zero."""
    shared = own.clipped(others)
    rows, cols = shared.shape
    seekable = one.seekable and other.seekable
    for span in spans_of(shared.shape) if seekable else [Window(0, rows, 0, cols)]:
        first, second = (
            tile.read(_moved(span, shared, place)) for tile, place in ((one, own), (other, others))
        )
        apart = float(np.fmax.reduce(np.abs(first - second), axis=None))
        if apart > _TOLERANCE + max(one.step, other.step) / 2:
            return apart
    return 0.0


def _moved(span: Window, shared: Window, tile: Window) -> Window:
    """A part of `shared`, in the tile's own rows and columns."""
    up, right = shared.row_start - tile.row_start, shared.col_start - tile.col_start
    return Window(*np.add(span, (up, up, right, right)).tolist())
