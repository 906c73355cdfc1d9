"""What game engines want of a heightmap, and the values to type into them."""

from collections.abc import Callable
from dataclasses import dataclass

from ...core.field.grid import Grid

Range = tuple[float, float]


@dataclass(frozen=True)
class Engine:
    label: str
    #: The first is the usual one.
    suffixes: tuple[str, ...]
    #: The values to type, given a file's grid, its range of heights and its suffix.
    settings: Callable[[Grid, Range, str], dict[str, str]] | None
    #: The numbers of samples that a side may have. Empty for any.
    sides: tuple[int, ...] = ()
    #: From this side on, the other must be the same.
    square_from: int | None = None
    square_cells: bool = False
    south_first: bool = False
    #: Whether tiles count from the south, in the order of their names as text.
    sorts_tiles: bool = False

    def side_for(self, samples: int) -> int:
        """The smallest side that loses next to no detail, or else the largest."""
        return next((side for side in self.sides if side >= 0.95 * samples), self.sides[-1])

    def shape_for(self, shape: tuple[int, int]) -> tuple[int, int]:
        if not self.sides:
            return shape
        rows, cols = map(self.side_for, shape)
        if self.square_from is not None and max(rows, cols) >= self.square_from:
            return max(rows, cols), max(rows, cols)
        return rows, cols


def _listed(*numbers: float) -> str:
    return ", ".join(f"{number:.10g}" for number in numbers)


def _unreal(grid: Grid, height_range: Range, suffix: str) -> dict[str, str]:
    # In centimetres, z = location_z + (value - 32768) · scale_z / 128.
    low, high = height_range
    scale_z = (high - low) * 12800 / 65535
    return {
        "Resolution": f"{grid.shape[1]} x {grid.shape[0]}",
        "Scale X": _listed(100 * grid.cell_size[0]),
        "Scale Y": _listed(100 * grid.cell_size[1]),
        "Scale Z": _listed(scale_z),
        "Location Z": _listed(100 * low + 256 * scale_z),
    }


def _unity(grid: Grid, height_range: Range, suffix: str) -> dict[str, str]:
    low, high = height_range
    width, length = grid.bounds.size
    return {
        "Depth": "16 bit",
        "Resolution": str(grid.shape[0]),
        "Byte Order": "Windows",
        "Flip Vertically": "off",
        "Terrain Size X": _listed(width),
        "Terrain Size Y": _listed(high - low),
        "Terrain Size Z": _listed(length),
        "Position Y": _listed(low),
    }


def _godot(grid: Grid, height_range: Range, suffix: str) -> dict[str, str]:
    settings = {"Vertex Spacing": _listed(grid.cell_size[0]), "Import Scale": "1"}
    if suffix != ".exr":
        settings |= {"R16 Range": _listed(*height_range), "R16 Size": _listed(*grid.shape[::-1])}
    return settings


ENGINES = {
    # Up to 4033 a side is a whole number of sections of 63 cells. 8129 needs sections of 127.
    "unreal": Engine(
        "Unreal",
        (".png", ".r16"),
        _unreal,
        sides=(127, 253, 505, 1009, 2017, 4033, 8129),
        square_from=8129,
    ),
    "unity": Engine(
        "Unity",
        (".raw", ".r16"),
        _unity,
        sides=tuple(2**power + 1 for power in range(5, 13)),
        square_from=0,
        south_first=True,
        sorts_tiles=True,
    ),
    "godot": Engine("Godot's Terrain3D", (".exr", ".r16", ".raw"), _godot, square_cells=True),
}
