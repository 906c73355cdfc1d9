"""Join several raster files into one ground, which has no data where no tile lies.

Tiles are placed by their map coordinates, by their sidecars or by their names. Tiles on other grids
are warped to the finest one. Tiles that cover the same ground must agree on it, since nothing says
which of them is meant.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Heights, Indices
from ...core.field.grid import Grid, MapPosition, Window
from ..crs import is_in_degrees, note_datum_shift
from ..files import FileError, label_errors, make_printable
from ..placement import WarpedGround, find_cover, find_middle_x, transfer_places
from .raster import Hints, split_into_spans
from .readers import measure_grid, open_raster
from .source import CachedGround, Source
from .tile_names import Corner, TileAddress, explain_misfit, place_by_names

#: How many cells a tile's samples may lie from the grid of its set.
_GRID_TOLERANCE = 0.05
#: How many metres overlapping tiles may differ, on top of the rounding to their own steps.
_HEIGHT_TOLERANCE = 0.02
#: Surveys are often cut with a collar of up to so many samples, in which neighbours may differ.
_WIDEST_COLLAR = 32
#: How many metres two surveys may differ, on top of a cell's length: one may have trees and houses.
_SURVEY_TOLERANCE = 20.0

Reader = Callable[[Window], Heights]


def join_tiles(tiles: Sequence[Source], hints: Hints) -> Source:
    first = tiles[0]
    for tile in tiles:
        if not tile.in_metres and tile.full_range != first.full_range:
            raise explain_misfit(tile, "has another bit depth than", first)
    if all(tile.map_position for tile in tiles):
        groups = _group_by_grid(_unwrap_longitudes(tiles))
        sets = [replace(_join_at(own, at, hints), path=own[0].path) for own, at in groups]
        return _merge_grids(sets, hints)
    if hints.cell_size is None and len({tile.grid.origin for tile in tiles}) > 1:
        return _join_at(tiles, [_place_by_origin(tile, first) for tile in tiles], hints)
    return _join_at(tiles, place_by_names(tiles), hints)


def open_pyramid(tiles: Mapping[TileAddress, Path], hints: Hints) -> Source:
    """Join the deepest level of a pyramid. A tile is opened only when its heights are read."""
    deepest = max(tiles).z
    level = {address: path for address, path in tiles.items() if address.z == deepest}
    start, path = next(iter(level.items()))
    if hints.encoding is None:
        raise FileError(f"{path}: A z/x/y pyramid needs its encoding, 'terrain-rgb' or 'terrarium'")
    first = open_raster(path, hints)
    rows, cols = first.grid.shape
    windows = [
        _shift(first.grid.whole, (start.y - y) * rows, (x - start.x) * cols) for _, x, y in level
    ]
    readers = [partial(_read_pyramid_tile, first, each, hints) for each in level.values()]
    return replace(_make_mosaic(first, windows, readers, hints), path=path.parents[1])


@dataclass(frozen=True)
class _Mosaic:
    #: (n, 4): each tile's window in the whole. Later tiles cover earlier ones, but for their voids.
    windows: Indices
    readers: Sequence[Reader]

    def read(self, window: Window) -> Heights:
        heights = np.full(window.shape, np.nan, np.float32)
        starts, stops = self.windows[:, ::2], self.windows[:, 1::2]
        meets = ((starts < window[1::2]) & (stops > window[::2])).all(axis=1)
        for index in np.flatnonzero(meets).tolist():
            tile = Window(*self.windows[index].tolist())
            part = tile.clip(window)
            own = self.readers[index](_relate(part, tile))
            np.copyto(heights[part.within(window)], own, where=~np.isnan(own))
        return heights


def _make_mosaic(
    first: Source,
    windows: Sequence[Window],
    readers: Sequence[Reader],
    hints: Hints,
    *,
    first_wins: bool = False,
) -> Source:
    """Return the ground that some windows make up. `first` is the tile in the first of them."""
    table = np.array(windows, dtype=np.intp)
    row_start, col_start = int(table[:, 0].min()), int(table[:, 2].min())
    table -= (row_start, row_start, col_start, col_start)
    shape = int(table[:, 1].max()), int(table[:, 3].max())
    col, row = col_start - windows[0].col_start, row_start - windows[0].row_start
    (dx, dy), (x, y) = first.grid.cell_size, first.grid.origin
    grid = Grid(shape, (dx, dy), (x + col * dx, y + row * dy) if first.has_sidecar else (0.0, 0.0))
    position = first.map_position and first.map_position.regrid((col, row), (1, 1))
    if position and position.crs and not first.has_sidecar and hints.cell_size is None:
        with label_errors(first.path.parent):  # the middle of the whole is at another latitude
            grid = replace(grid, cell_size=measure_grid(position, shape)[1])
    order = slice(None, None, -1 if first_wins else 1)
    heights, folder = _Mosaic(table[order], readers[order]).read, first.path.parent
    return replace(
        first, path=folder, grid=grid, map_position=position, heights=heights, seekable=True
    )


def _join_at(tiles: Sequence[Source], corners: Sequence[Corner], hints: Hints) -> Source:
    """Join tiles that share a grid, given the south-west sample of each on that grid."""
    pairs = zip(tiles, corners, strict=True)
    windows = [_shift(tile.grid.whole, row, col) for tile, (col, row) in pairs]
    whole = _make_mosaic(tiles[0], windows, [tile.read for tile in tiles], hints)
    notes = whole.notes + _check_overlaps(tiles, windows)
    return replace(whole, notes=notes, seekable=len(tiles) > 1 or tiles[0].seekable)


def _merge_grids(sets: Sequence[Source], hints: Hints) -> Source:
    """Warp sets of tiles to the grid of the finest set, which wins wherever they overlap."""
    # Areas are rounded, so that of two grids that are as good as equal the first is kept.
    finest, *others = sorted(sets, key=lambda each: float(f"{np.prod(each.grid.cell_size):.3g}"))
    if not others:
        return replace(finest, path=finest.path.parent)
    target, windows, readers = _get_position(finest), [finest.grid.whole], [finest.read]
    notes: list[str] = []
    near = find_middle_x(target, finest.grid.shape)
    for other in others:
        source = _get_position(other)
        window = find_cover(other.grid.shape, source, target, near)
        if window is None or bool(source.crs) != bool(target.crs):
            raise explain_misfit(other, "has another CRS than", finest)
        warped = WarpedGround(CachedGround(other), source, target, finest.grid)
        _require_same_ground(finest, other, warped, window)
        windows.append(window)
        readers.append(partial(_read_warped_tile, warped, window))
        shifted = note_datum_shift(source.crs, target.crs, source.at(0, 0))
        notes += [each for each in (*other.notes, *shifted) if each not in (*finest.notes, *notes)]
    for other, window in zip(others, windows[1:], strict=True):
        # A tile that touches no other probably has a wrong CRS, which put it far away.
        is_alone = sum(window.grow(2).meets(each) for each in windows) < 2
        if is_alone and _get_position(other).crs != target.crs:
            raise explain_misfit(other, "has another CRS than, and lies apart from,", finest)
    note = f"The tiles lie on {len(sets)} grids. All are resampled to that of {finest.path.name}"
    whole = _make_mosaic(finest, windows, readers, hints, first_wins=True)
    return replace(whole, notes=(*whole.notes, *notes, make_printable(note)))


def _read_pyramid_tile(first: Source, path: Path, hints: Hints, window: Window) -> Heights:
    tile = open_raster(path, hints)
    if tile.grid.shape != first.grid.shape:
        raise explain_misfit(tile, "has another size than", first)
    return tile.read(window)


def _read_warped_tile(warped: WarpedGround, tile: Window, window: Window) -> Heights:
    return warped.read(_shift(window, tile.row_start, tile.col_start))


def _shift(window: Window, rows: int, cols: int) -> Window:
    south, north, west, east = window
    return Window(south + rows, north + rows, west + cols, east + cols)


def _relate(window: Window, tile: Window) -> Window:
    """Return a window of the whole in the rows and columns of one tile."""
    return _shift(window, -tile.row_start, -tile.col_start)


def _get_position(tile: Source) -> MapPosition:
    assert tile.map_position is not None
    return tile.map_position


def _unwrap_longitudes(tiles: Sequence[Source]) -> list[Source]:
    """Move tiles in degrees by whole turns if that brings them closer together, as across 180°."""
    result = list(tiles)
    positions = {at: _get_position(tile) for at, tile in enumerate(tiles)}
    positions = {at: each for at, each in positions.items() if is_in_degrees(each.crs)}
    if not positions:
        return result
    ends = [
        [p.at(col, 0)[0] for col in (0, tiles[at].grid.shape[1])] for at, p in positions.items()
    ]
    west, east = np.sort(ends).T
    # Each row of `turns` lets the set start at another tile. The first row moves no tile.
    turns = np.vstack([0 * west, np.ceil((np.unique(west)[:, None] - west) / 360)]) * 360
    spans = (east + turns).max(axis=1) - (west + turns).min(axis=1)
    best = turns[np.argmax(spans < spans.min() + 1)].tolist()
    for (at, position), turn in zip(positions.items(), best, strict=True):
        a, b, c, d, e, f = position.transform
        moved = replace(position, transform=(a, b, c + turn, d, e, f))
        result[at] = replace(tiles[at], map_position=moved)
    return result


def _group_by_grid(tiles: Sequence[Source]) -> list[tuple[list[Source], list[Corner]]]:
    """Return the tiles that share each grid of a map, with their corners on that grid."""
    groups: list[tuple[list[Source], list[Corner]]] = []
    for tile in tiles:
        for members, corners in groups:
            if (corner := _place_by_map(tile, members[0])) is not None:
                members.append(tile)
                corners.append(corner)
                break
        else:
            groups.append(([tile], [(0, 0)]))
    return groups


def _place_by_map(tile: Source, first: Source) -> Corner | None:
    own, theirs, (rows, cols) = _get_position(tile), _get_position(first), tile.grid.shape
    if own.crs != theirs.crs:
        return None
    return _snap_corner(tile, *transfer_places([(0, cols), (0, rows)], own, theirs).T)


def _place_by_origin(tile: Source, first: Source) -> Corner:
    near = np.subtract(tile.grid.origin, first.grid.origin)
    far = near + np.multiply(tile.grid.shape[::-1], tile.grid.cell_size)
    corner = _snap_corner(tile, near / first.grid.cell_size, far / first.grid.cell_size)
    if corner is None:
        raise explain_misfit(tile, "is not on the same grid as", first)
    return corner


def _snap_corner(tile: Source, near: ArrayLike, far: ArrayLike) -> Corner | None:
    """Round a tile's `near` corner, if that and its `far` corner lie on the grid of the set."""
    corner = np.rint(near)
    off = np.array([near, far]) - [corner, corner + tile.grid.shape[::-1]]
    if not (np.abs(off).max() <= _GRID_TOLERANCE and np.abs(corner).max() < 2**40):
        return None
    return int(corner[0]), int(corner[1])


def _check_overlaps(tiles: Sequence[Source], windows: Sequence[Window]) -> tuple[str, ...]:
    """Refuse tiles that disagree, or return a note if they do so only in their collars."""
    notes: tuple[str, ...] = ()
    for pair in _find_overlaps(windows):
        one, other = (tiles[at] for at in pair)
        own, others = (windows[at] for at in pair)
        widest = np.minimum(np.minimum(own.shape, others.shape) // 4, _WIDEST_COLLAR)
        is_collar = (own.clip(others).shape <= widest).any()
        if (is_collar and notes) or not (apart := _measure_disagreement(one, other, own, others)):
            continue
        if not is_collar:
            raise _explain_disagreement(one, other, apart)
        both = make_printable(f"{one.path.name} and {other.path.name}")
        notes = (f"{both} differ by {apart:.3g} m where they overlap. The second is used there",)
    return notes


def _find_overlaps(windows: Sequence[Window]) -> Iterator[tuple[int, int]]:
    """Yield the indices of each pair of windows that share more than a border."""
    table = np.array(windows, np.int64)
    starts, stops = table[:, ::2], table[:, 1::2]
    for later in range(len(table)):
        shapes = np.minimum(stops[:later], stops[later]) - np.maximum(starts[:later], starts[later])
        yield from ((int(each), later) for each in np.flatnonzero((shapes > 1).all(axis=1)))


def _measure_disagreement(one: Source, other: Source, own: Window, others: Window) -> float:
    """Return the largest difference in the first span where two tiles disagree, or else zero."""
    shared = own.clip(others)
    parts = [shared]
    if one.seekable and other.seekable:
        spans = split_into_spans(shared.shape)
        parts = [_shift(span, shared.row_start, shared.col_start) for span in spans]
    for part in parts:
        difference = one.read(_relate(part, own)) - other.read(_relate(part, others))
        apart = float(np.fmax.reduce(np.abs(difference), axis=None))
        if apart > _HEIGHT_TOLERANCE + max(one.step, other.step) / 2:
            return apart
    return 0.0


def _require_same_ground(
    finest: Source, other: Source, warped: WarpedGround, window: Window
) -> None:
    """Refuse a file that differs from the finest as a preview or a quality layer would."""
    if not window.meets(finest.grid.whole):
        return
    shared = window.clip(finest.grid.whole)
    row, col = (shared.row_start + shared.row_stop) // 2, (shared.col_start + shared.col_stop) // 2
    middle = Window(row, row, col, col).grow(128).clip(shared)
    apart = np.abs(finest.read(middle) - warped.read(middle))
    known = apart[~np.isnan(apart)]
    usual = float(np.median(known)) if known.size else 0.0
    if usual > _SURVEY_TOLERANCE + max(other.grid.cell_size):
        raise _explain_disagreement(finest, other, usual)


def _explain_disagreement(one: Source, other: Source, apart: float) -> FileError:
    return FileError(
        f"{one.path.parent}: {one.path.name} and {other.path.name} cover the same ground, and "
        f"differ by {apart:.3g} m. Give only the files that hold the heights you want"
    )
