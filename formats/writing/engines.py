"""What game engines want of a heightmap, and the values to type into them."""

import math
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
    #: How many rows or columns two tiles share. With none, the engine takes all as one terrain.
    shared: int = 1
    #: Given the longer side, the cells that the shorter may be any whole number of.
    block: Callable[[int], int] | None = None
    #: The shortest and the longest cell, in metres, and the most samples along a side.
    spacing: Range = (0.0, math.inf)
    most: float = math.inf
    #: The values that put a grid in its place. With none, its north-west corner is the origin.
    position: Callable[[Grid], dict[str, str]] | None = None
    #: glTF's x, y and z, chosen so that the importer agrees with the engine's terrain.
    gltf_axes: tuple[tuple[int, int, int], ...] = ((1, 0, 0), (0, 0, 1), (0, -1, 0))
    #: Whether layer maps have one sample less than the heights along each side.
    layers_between: bool = False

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


def magnified(grid: Grid, engine: Engine) -> float:
    """The power of ten by which a terrain has to be scaled for the engine to take its cells."""
    cell, (least, most) = grid.cell_size[0], engine.spacing
    if cell < least * (1 - 1e-9):
        return float(10 ** math.ceil(math.log10(least / cell) - 1e-9))
    return (
        float(10 ** -math.ceil(math.log10(cell / most) - 1e-9)) if cell > most * (1 + 1e-9) else 1.0
    )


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


def _unreal_position(grid: Grid) -> dict[str, str]:
    """A new landscape is centred on its location. Y runs south."""
    west, south, east, north = grid.bounds
    return {
        "Location X": _listed(50 * (west + east)),
        "Location Y": _listed(0 - 50 * (south + north)),
    }


def _unity_position(grid: Grid) -> dict[str, str]:
    return {"Position X": _listed(grid.origin[0]), "Position Z": _listed(grid.origin[1])}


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
    scale = magnified(grid, ENGINES["godot"])
    # From the origin there is room for 16 regions along each axis.
    region = max(256, 2 ** math.ceil(math.log2(max(grid.shape) / 16)))
    settings = {
        "Vertex Spacing": _listed(grid.cell_size[0] * scale),
        "Region Size": str(region),
        "Import Position": "0, 0",
        "Import Scale": _listed(scale),
    }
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
        shared=0,
        block=lambda longer: 254 if longer > 4033 else 126,
        position=_unreal_position,
    ),
    "unity": Engine(
        "Unity",
        (".raw", ".r16"),
        _unity,
        sides=tuple(2**power + 1 for power in range(5, 13)),
        square_from=0,
        south_first=True,
        sorts_tiles=True,
        position=_unity_position,
        gltf_axes=((-1, 0, 0), (0, 0, 1), (0, 1, 0)),  # its importers mirror x
        layers_between=True,
    ),
    "godot": Engine(
        "Godot's Terrain3D",
        (".exr", ".r16", ".raw"),
        _godot,
        square_cells=True,
        spacing=(0.25, 100.0),
        most=16384,
    ),
}
