"""The names and places of the tiles in a z/x/y pyramid."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from ...core.errors import EarthworksError
from ...core.field.map_position import MapPosition
from ..files import naming
from .maps import WEB_MERCATOR

_EQUATOR = 2 * math.pi * 6378137
_DEEPEST = 30
_ADDRESS = re.compile(r"(?<![0-9a-z.])(\d{1,2})([/_-])(\d+)\2(\d+)(?:@2x)?\.png$", re.IGNORECASE)


class Address(NamedTuple):
    """A tile's level, and its column and row from the north-west of the world."""

    z: int
    x: int
    y: int

    def position(self, shape: tuple[int, int]) -> MapPosition:
        """Where the centres of the tile's pixels lie, top row first."""
        span = _EQUATOR / 2**self.z
        west, north = self.x * span - _EQUATOR / 2, _EQUATOR / 2 - self.y * span
        corner = MapPosition((span / shape[1], 0, west, 0, -span / shape[0], north), WEB_MERCATOR)
        return corner.regridded((0.5, 0.5), (1, 1))


def address_of(path: Path) -> Address | None:
    """The address in a path such as 11/385/803.png or canyon_11_385_803.png."""
    found = _ADDRESS.search(path.absolute().as_posix())
    if not found:
        return None
    z, x, y = int(found[1]), int(found[3]), int(found[4])
    return Address(z, x, y) if z <= _DEEPEST and max(x, y) < 2**z else None


def levels_in(folder: Path) -> dict[int, dict[Address, Path]]:
    """The tiles of the pyramid in a folder, by level. Empty if it holds none."""
    levels: dict[int, dict[Address, Path]] = {}
    columns = (column for level in _numbered(folder) for column in _numbered(level))
    for path in (path for column in columns for path in _numbered(column)):
        if address := address_of(path):
            first = levels.setdefault(address.z, {}).setdefault(address, path)
            if first != path:
                raise EarthworksError(f"{first} and {path.name} are the same tile. Keep only one")
    return levels


def _numbered(folder: Path) -> list[Path]:
    """Not by `glob`, which passes over a folder that may not be entered, and leaves a hole."""
    with naming(folder):
        entries = folder.iterdir() if folder.is_dir() else ()
        return sorted(each for each in entries if each.name[0].isdigit())
