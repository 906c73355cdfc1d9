"""Several files as one terrain: placed by their coordinates, or by names such as hills_x0_y0."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Heights, Indices
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, Window
from ...core.field.map_position import MapPosition
from ..files import FileError, naming, printable
from ..geo import maps
from ..geo.slippy import Address
from ..geo.warping import Warped, covered, places
from .overlaps import checked_overlaps, require_same_ground
from .source import Hints, Source, open_file
from .views import Cached

_NAME = re.compile(r"(.*?)_?x(\d{1,6})_?y(\d{1,6})", re.IGNORECASE)
#: How far a tile's samples may lie from the set's grid, in cells.
_SLACK = 0.05
_SEAMS_COMPARED = 8

Place = tuple[int, int]


@dataclass(frozen=True)
class _Mosaic:
    #: Each tile's window in the whole, as a row of four.
    windows: Indices
    readers: Sequence[Callable[[Window], Heights]]

    def read(self, window: Window) -> Heights:
        heights = np.full(window.shape, np.nan, np.float32)
        row_start, row_stop, col_start, col_stop = self.windows.T
        met = (row_start < window.row_stop) & (row_stop > window.row_start)
        for index in np.flatnonzero(
            met & (col_start < window.col_stop) & (col_stop > window.col_start)
        ).tolist():
            tile = Window(*self.windows[index].tolist())
            part = tile.clipped(window)
            rows, cols = part.within(tile)
            own = self.readers[index](Window(rows.start, rows.stop, cols.start, cols.stop))
            np.copyto(heights[part.within(window)], own, where=~np.isnan(own))
        return heights


def joined_tiles(tiles: Sequence[Source], hints: Hints) -> Source:
    """Join tiles, in any order. Where none lies there is no data."""
    first = tiles[0]
    for tile in tiles:
        if not tile.in_metres and tile.full_range != first.full_range:
            raise _misfit(tile, first, "has another bit depth than")
    if all(tile.map_position for tile in tiles):
        grids = _by_grid(_on_one_turn(tiles))
        sets = [replace(_placed(own, at, hints), path=own[0].path) for own, at in grids]
        return _merged(sets, hints)
    if hints.cell_size is None and len({tile.grid.origin for tile in tiles}) > 1:
        corners = [_corner_by_origin(tile, first) for tile in tiles]
    else:
        corners = _corners_by_name(tiles)
    return _placed(tiles, corners, hints)


def _placed(tiles: Sequence[Source], corners: Sequence[Place], hints: Hints) -> Source:
    windows = [
        Window(row, row + tile.grid.shape[0], col, col + tile.grid.shape[1])
        for (col, row), tile in zip(corners, tiles, strict=True)
    ]
    whole = _joined(tiles[0], windows, [tile.read for tile in tiles], hints)
    notes = whole.notes + checked_overlaps(tiles, windows)
    return replace(whole, notes=notes, seekable=len(tiles) > 1 or tiles[0].seekable)


def open_level(tiles: Mapping[Address, Path], hints: Hints) -> Source:
    """Join one level of a pyramid, opening only the tiles that are read."""
    start, path = next(iter(tiles.items()))
    if hints.encoding is None:
        raise FileError(f"{path}: A z/x/y pyramid needs its encoding, 'terrain-rgb' or 'terrarium'")
    first = open_file(path, hints)
    rows, cols = first.grid.shape
    corners = (((x - start.x) * cols, (start.y - y) * rows) for _, x, y in tiles)
    windows = [Window(row, row + rows, col, col + cols) for col, row in corners]
    readers = [partial(_read_like, first, path, hints) for path in tiles.values()]
    return replace(_joined(first, windows, readers, hints), path=path.parents[1])


def _read_like(first: Source, path: Path, hints: Hints, window: Window) -> Heights:
    tile = open_file(path, hints)
    if tile.grid.shape != first.grid.shape:
        raise _misfit(tile, first, "has another size than")
    return tile.read(window)


def _joined(
    first: Source,
    windows: Sequence[Window],
    readers: Sequence[Callable[[Window], Heights]],
    hints: Hints,
    *,
    first_wins: bool = False,
) -> Source:
    """The whole, given the tiles' windows. `first` is the tile in the first of them."""
    table = np.array(windows, dtype=np.intp)
    row_start, col_start = int(table[:, 0].min()), int(table[:, 2].min())
    table -= (row_start, row_start, col_start, col_start)
    shape = int(table[:, 1].max()), int(table[:, 3].max())
    col, row = col_start - windows[0].col_start, row_start - windows[0].row_start
    (dx, dy), (x, y) = first.grid.cell_size, first.grid.origin
    grid = Grid(shape, (dx, dy), (x + col * dx, y + row * dy) if first.exported else (0.0, 0.0))
    position = first.map_position and first.map_position.regridded((col, row), (1, 1))
    if position and position.crs and not first.exported and hints.cell_size is None:
        with naming(first.path.parent):  # the middle of the whole is at another latitude
            grid = replace(grid, cell_size=maps.measured(position, shape, None).cell_size)
    order = slice(None, None, -1 if first_wins else 1)
    return replace(
        first,
        path=first.path.parent,
        grid=grid,
        map_position=position,
        heights=_Mosaic(table[order], readers[order]).read,
        seekable=True,
    )


def _misfit(tile: Source, first: Source, how: str) -> EarthworksError:
    return FileError(f"{tile.path}: It {how} {first.path.name}. Give the tiles of one set only")


def _on_one_turn(tiles: Sequence[Source]) -> list[Source]:
    """Move tiles in degrees by whole turns, where that brings them closer: as across 180°."""
    turned = list(tiles)
    if not (some := [i for i, each in enumerate(tiles) if maps.in_degrees(_position(each).crs)]):
        return turned
    ends = [
        [_position(tiles[i]).at(col, 0)[0] for col in (0, tiles[i].grid.shape[1])] for i in some
    ]
    west, east = np.sort(ends).T
    # Each row starts the set at another tile. The first leaves all where they are.
    turns = np.vstack([0 * west, np.ceil((np.unique(west)[:, None] - west) / 360)]) * 360
    spans = (east + turns).max(axis=1) - (west + turns).min(axis=1)
    for index, turn in zip(some, turns[np.argmax(spans < spans.min() + 1)].tolist(), strict=True):
        a, b, c, d, e, f = (position := _position(tiles[index])).transform
        moved = replace(position, transform=(a, b, c + turn, d, e, f))
        turned[index] = replace(tiles[index], map_position=moved)
    return turned


def _by_grid(tiles: Sequence[Source]) -> list[tuple[list[Source], list[Place]]]:
    """The tiles that share each grid of a map, and their corners on it."""
    grids: list[tuple[list[Source], list[Place]]] = []
    for tile in tiles:
        for own, corners in grids:
            if (corner := _corner_on_map(tile, own[0])) is not None:
                own.append(tile)
                corners.append(corner)
                break
        else:
            grids.append(([tile], [(0, 0)]))
    return grids


def _merged(sets: Sequence[Source], hints: Hints) -> Source:
    """Sets of tiles on the grid of the finest, which is also used wherever they overlap."""
    finest, *others = sorted(sets, key=_cell_area)
    if not others:
        return replace(finest, path=finest.path.parent)
    target, windows, readers, notes = _position(finest), [finest.grid.whole], [finest.read], []
    for other in others:
        source = _position(other)
        window = covered(other.grid.shape, source, target, maps.middle_x(target, finest.grid.shape))
        if window is None or bool(source.crs) != bool(target.crs):
            raise _misfit(other, finest, "has another CRS than")
        warped = Warped(Cached(other), source, target, finest.grid)
        require_same_ground(finest, other, warped, window)
        windows.append(window)
        readers.append(partial(_read_from, warped, window))
        notes += [each for each in other.notes if each not in finest.notes]
    for other, window in zip(others, windows[1:], strict=True):
        # A wrong CRS would put a tile hundreds of kilometres away.
        met = sum(window.grown(2).meets(each) for each in windows)
        if met < 2 and _position(other).crs != target.crs:
            raise _misfit(other, finest, "has another CRS than, and lies apart from,")
    note = f"The tiles lie on {len(sets)} grids. All are resampled to that of {finest.path.name}"
    whole = _joined(finest, windows, readers, hints, first_wins=True)
    return replace(whole, notes=(*whole.notes, *notes, printable(note)))


def _cell_area(tiles: Source) -> float:
    """To three digits, so that the first of equal grids is the one that is kept."""
    return float(f"{tiles.grid.cell_size[0] * tiles.grid.cell_size[1]:.3g}")


def _read_from(warped: Warped, tile: Window, window: Window) -> Heights:
    up, right = tile.row_start, tile.col_start
    return warped.read(Window(*np.add(window, (up, up, right, right)).tolist()))


def _position(tile: Source) -> MapPosition:
    assert tile.map_position is not None
    return tile.map_position


def _corner_on_map(tile: Source, first: Source) -> Place | None:
    own, theirs, (rows, cols) = _position(tile), _position(first), tile.grid.shape
    if own.crs != theirs.crs:
        return None
    return _on_grid(tile, *places([(0, cols), (0, rows)], own, theirs).T)


def _corner_by_origin(tile: Source, first: Source) -> Place:
    near = np.subtract(tile.grid.origin, first.grid.origin)
    far = near + np.multiply(tile.grid.shape[::-1], tile.grid.cell_size)
    if (corner := _on_grid(tile, near / first.grid.cell_size, far / first.grid.cell_size)) is None:
        raise _misfit(tile, first, "is not on the same grid as")
    return corner


def _on_grid(tile: Source, near: ArrayLike, far: ArrayLike) -> Place | None:
    """The (col, row) of a tile's first sample, if it and the far corner lie on the set's grid."""
    corner = np.rint(near)
    off = np.array([near, far]) - [corner, corner + tile.grid.shape[::-1]]
    if not (np.abs(off).max() <= _SLACK and np.abs(corner).max() < 2**40):
        return None
    return int(corner[0]), int(corner[1])


def _corners_by_name(tiles: Sequence[Source]) -> list[Place]:
    named: dict[Place, Source] = {}
    stems = set()
    for tile in tiles:
        found = _NAME.fullmatch(tile.path.stem)
        if not found:
            raise FileError(
                f"{tile.path}: Nothing says where this tile lies. Name the tiles as in "
                f"hills_x0_y0{tile.path.suffix}, or read one file at a time"
            )
        stems.add(found[1].lower())
        if len(stems) > 1 or named.setdefault((int(found[2]), int(found[3])), tile) is not tile:
            raise _misfit(tile, tiles[0], "is not of the same set as")
    widths = {x: tile.grid.shape[1] for (x, _), tile in named.items()}
    lengths = {y: tile.grid.shape[0] for (_, y), tile in named.items()}
    for (x, y), tile in named.items():
        if tile.grid.shape != (lengths[y], widths[x]):
            raise _misfit(tile, tiles[0], "does not fit the rows and columns of")
    across = _seam(named, (1, 0), "east")
    down, up = _seam(named, (0, 1), "south"), _seam(named, (0, 1), "north")
    # Programs disagree on which way y counts. It is southward unless the seams show otherwise.
    northward = down is not None and up is not None and up < down / 2
    steps = [step for step in (across, up if northward else down) if step is not None]
    shared = not any(steps) if steps else tiles[0].grid.shape[1] % 2 == 1
    lefts, tops = _starts(widths, shared), _starts(lengths, shared)
    return [(lefts[x], tops[y] if northward else -tops[y] - lengths[y]) for x, y in named]


def _starts(sizes: Mapping[int, int], shared: bool) -> dict[int, int]:
    """Where each row or column of tiles begins. One that is missing is as large as the largest."""
    starts, start, usual = {}, 0, max(sizes.values())
    for index in range(min(sizes), max(sizes) + 1):
        starts[index] = start
        start += sizes.get(index, usual) - shared
    return starts


def _seam(named: Mapping[Place, Source], step: Place, side: str) -> float | None:
    """The mean step in height if the next tile lies on that side. None if flat borders hide it."""
    facing = {"east": "west", "south": "north", "north": "south"}[side]
    pairs = (
        np.stack([_border(tile, side), _border(named[x + step[0], y + step[1]], facing)])
        for (x, y), tile in named.items()
        if (x + step[0], y + step[1]) in named
    )
    known = (pair[:, ~np.isnan(pair).any(axis=0)] for pair in pairs)
    telling = islice((pair for pair in known if pair.size and np.ptp(pair)), _SEAMS_COMPARED)
    steps = [np.abs(one - other).mean() for one, other in telling]
    return float(np.mean(steps)) if steps else None


def _border(tile: Source, side: str) -> Heights:
    rows, cols = tile.grid.shape
    ends = {"west": {"col_stop": 1}, "east": {"col_start": cols - 1}}
    ends |= {"south": {"row_stop": 1}, "north": {"row_start": rows - 1}}
    return tile.read(tile.grid.whole._replace(**ends[side])).ravel()
