"""Find where tiles lie from their names: 11/385/803.png in a pyramid, or hills_x0_y0 in a set."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import Heights
from ...core.errors import EarthworksError
from ...core.field.grid import MapPosition
from ..crs import WEB_MERCATOR
from ..files import FileError, label_errors
from .source import Source

#: A column and a row.
Corner = tuple[int, int]

_EQUATOR = 2 * math.pi * 6378137
_DEEPEST_LEVEL = 30
_ADDRESS = re.compile(r"(?<![0-9a-z.])(\d{1,2})([/_-])(\d+)\2(\d+)(?:@2x)?\.png$", re.IGNORECASE)
_NUMBERED_NAME = re.compile(r"(.*?)_?x(\d{1,6})_?y(\d{1,6})", re.IGNORECASE)
_SEAMS_COMPARED = 8


class TileAddress(NamedTuple):
    """A tile's level in a pyramid, and its column and row from the north-west of the world."""

    z: int
    x: int
    y: int

    def locate(self, shape: tuple[int, int]) -> MapPosition:
        """Return where the centres of the tile's pixels lie, top row first."""
        span = _EQUATOR / 2**self.z
        west, north = self.x * span - _EQUATOR / 2, _EQUATOR / 2 - self.y * span
        corner = MapPosition((span / shape[1], 0, west, 0, -span / shape[0], north), WEB_MERCATOR)
        return corner.regrid((0.5, 0.5), (1, 1))


def parse_address(path: Path) -> TileAddress | None:
    """Return the address in a path such as 11/385/803.png or canyon_11_385_803.png, if any."""
    found = _ADDRESS.search(path.absolute().as_posix())
    if not found:
        return None
    z, x, y = int(found[1]), int(found[3]), int(found[4])
    return TileAddress(z, x, y) if z <= _DEEPEST_LEVEL and max(x, y) < 2**z else None


def list_pyramid(folder: Path) -> dict[TileAddress, Path]:
    """Return the tiles of every level of the pyramid in a folder. Any other folder has none."""
    tiles: dict[TileAddress, Path] = {}
    columns = (column for level in _list_numbered(folder) for column in _list_numbered(level))
    for path in (path for column in columns for path in _list_numbered(column)):
        if (address := parse_address(path)) and (first := tiles.setdefault(address, path)) != path:
            raise EarthworksError(f"{first} and {path.name} are the same tile. Keep only one")
    return tiles


def place_by_names(tiles: Sequence[Source]) -> list[Corner]:
    """Return each tile's south-west sample in the whole, for names such as hills_x0_y0.

    Programs disagree on which way y counts, and on whether neighbours share their border. Both
    are found by comparing the heights along the seams.
    """
    named: dict[Corner, Source] = {}
    stems = set()
    for tile in tiles:
        found = _NUMBERED_NAME.fullmatch(tile.path.stem)
        if not found:
            raise FileError(
                f"{tile.path}: Nothing says where this tile lies. Name the tiles as in "
                f"hills_x0_y0{tile.path.suffix}, or read one file at a time"
            )
        stems.add(found[1].lower())
        if len(stems) > 1 or named.setdefault((int(found[2]), int(found[3])), tile) is not tile:
            raise explain_misfit(tile, "is not of the same set as", tiles[0])
    widths = {x: tile.grid.shape[1] for (x, _), tile in named.items()}
    lengths = {y: tile.grid.shape[0] for (_, y), tile in named.items()}
    for (x, y), tile in named.items():
        if tile.grid.shape != (lengths[y], widths[x]):
            raise explain_misfit(tile, "does not fit the rows and columns of", tiles[0])
    across = _measure_seams(named, (1, 0), "east")
    down, up = _measure_seams(named, (0, 1), "south"), _measure_seams(named, (0, 1), "north")
    northward = down is not None and up is not None and up < down / 2
    steps = [step for step in (across, up if northward else down) if step is not None]
    # Where the seams do not tell, an odd side such as 513 is the sign of a shared border.
    shared = not any(steps) if steps else tiles[0].grid.shape[1] % 2 == 1
    lefts, tops = _find_starts(widths, shared), _find_starts(lengths, shared)
    return [(lefts[x], tops[y] if northward else -tops[y] - lengths[y]) for x, y in named]


def explain_misfit(tile: Source, how: str, first: Source) -> FileError:
    """Return the refusal of a tile that does not belong with the first one."""
    return FileError(f"{tile.path}: It {how} {first.path.name}. Give the tiles of one set only")


def _list_numbered(folder: Path) -> list[Path]:
    """`glob` would pass over a folder that may not be entered, and leave a hole in the ground."""
    with label_errors(folder):
        entries = folder.iterdir() if folder.is_dir() else ()
        return sorted(each for each in entries if each.name[0].isdigit())


def _find_starts(sizes: Mapping[int, int], shared: bool) -> dict[int, int]:
    """Return where each row or column of tiles begins. A missing one is as large as the largest."""
    starts, start, usual = {}, 0, max(sizes.values())
    for index in range(min(sizes), max(sizes) + 1):
        starts[index] = start
        start += sizes.get(index, usual) - shared
    return starts


def _measure_seams(named: Mapping[Corner, Source], step: Corner, side: str) -> float | None:
    """Return the mean jump in height, supposing that the tile one `step` on lies on that `side`.

    Return None if there are no such neighbours, or if their borders are flat.
    """
    facing = {"east": "west", "south": "north", "north": "south"}[side]
    pairs = (
        np.stack([_read_border(tile, side), _read_border(named[x + step[0], y + step[1]], facing)])
        for (x, y), tile in named.items()
        if (x + step[0], y + step[1]) in named
    )
    known = (pair[:, ~np.isnan(pair).any(axis=0)] for pair in pairs)
    uneven = islice((pair for pair in known if pair.size and np.ptp(pair)), _SEAMS_COMPARED)
    jumps = [np.abs(one - other).mean() for one, other in uneven]
    return float(np.mean(jumps)) if jumps else None


def _read_border(tile: Source, side: str) -> Heights:
    rows, cols = tile.grid.shape
    ends = {"west": {"col_stop": 1}, "east": {"col_start": cols - 1}}
    ends |= {"south": {"row_stop": 1}, "north": {"row_start": rows - 1}}
    return tile.read(tile.grid.whole._replace(**ends[side])).ravel()
