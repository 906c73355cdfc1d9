"""What game engines want of a heightmap: its size and its tiles, and the values to type in."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.field.resampling import stretch_grid

Range = tuple[float, float]
#: The values to type into an engine, by the name of their field.
Settings = dict[str, str]


@dataclass(frozen=True)
class Engine:
    label: str
    #: The formats that the engine reads. The first is the usual one.
    suffixes: tuple[str, ...]
    #: Lists the settings for a file, given its grid, its range of heights and its suffix.
    list_settings: Callable[[Grid, Range, str], Settings]
    #: Lists the settings that put a grid in its place. With none, its north-west is the origin.
    list_position: Callable[[Grid], Settings] | None = None
    #: The numbers of samples that a side may have. If there are none, any number will do.
    sides: tuple[int, ...] = ()
    #: If one side is at least this long, the other must be the same.
    square_from: int | None = None
    #: Given the longer side, returns a number of cells of which the shorter may be any multiple.
    block: Callable[[int], int] | None = None
    most_samples: float = math.inf
    #: The shortest and the longest cell, in metres.
    cell_range: Range = (0.0, math.inf)
    square_cells: bool = False
    south_first: bool = False
    #: Whether tiles count from the south, and are taken in the order of their names as text.
    sorts_tiles: bool = False
    #: How many rows or columns two tiles share. With none, the engine takes all as one terrain.
    overlap: int = 1
    #: glTF's x, y and z, chosen so that the engine's importer agrees with its terrain.
    gltf_axes: tuple[tuple[int, int, int], ...] = ((1, 0, 0), (0, 0, 1), (0, -1, 0))
    #: Whether layer maps have one sample less than the heights along each side.
    layers_between: bool = False

    def choose_side(self, samples: int) -> int:
        """Return the smallest side that loses next to no detail, or else the largest."""
        return next((side for side in self.sides if side >= 0.95 * samples), self.sides[-1])

    def choose_grid(self, grid: Grid, tile_size: int | None = None) -> Grid:
        """Return `grid` itself if the engine allows it, or else the nearest grid that it does."""
        if min(grid.shape) < 2:
            raise EarthworksError(
                f"{self.label} needs at least 2 × 2 samples. Export a larger area"
            )
        if self.square_cells and not math.isclose(*grid.cell_size, rel_tol=1e-6):
            grid = Grid.cover(grid.bounds, (min(grid.cell_size),) * 2)
        if min(max(grid.shape), tile_size or math.inf) > self.most_samples:
            raise EarthworksError(
                f"{self.label} takes {self.most_samples:,} samples along a side at most. "
                "Use larger cells"
            )
        if not self.sides:
            return grid
        if tile_size:
            if tile_size not in self.sides:
                sides = ", ".join(map(str, self.sides))
                raise EarthworksError(f"For {self.label}, tile_size must be one of {sides}")
            block, overlap = tile_size - self.overlap, self.overlap
            counts = (math.ceil((side - overlap) / block - 0.05) for side in grid.shape)
            rows, cols = (max(count, 1) * block + overlap for count in counts)
        else:
            rows, cols = map(self.choose_side, grid.shape)
            if self.square_from is not None and max(rows, cols) >= self.square_from:
                rows = cols = max(rows, cols)
            block, overlap = self.block(max(rows, cols)) if self.block else 0, 1
        if (rows, cols) == grid.shape:
            return grid
        if self.block and math.isclose(*grid.cell_size, rel_tol=1e-6):
            return _extend_square_cells(grid, max(rows, cols), block, overlap)
        return stretch_grid(grid, (rows, cols))

    def choose_scale(self, grid: Grid) -> float:
        """Return the power of ten by which a terrain must be scaled for its cells to be allowed."""
        cell, (least, most) = grid.cell_size[0], self.cell_range
        if cell < least * (1 - 1e-9):
            return float(10 ** math.ceil(math.log10(least / cell) - 1e-9))
        if cell > most * (1 + 1e-9):
            return float(10 ** -math.ceil(math.log10(cell / most) - 1e-9))
        return 1.0


def format_size(grid: Grid) -> str:
    return f"{grid.shape[1]} x {grid.shape[0]} samples"


def describe_resampling(old: Grid, new: Grid, engine: Engine) -> list[str]:
    """Return notes on how the grid that was chosen for an engine differs from the ground's."""
    notes = []
    if not all(map(math.isclose, old.cell_size, new.cell_size)):
        notes.append(f"Resampled from {format_size(old)} for {engine.label}")
    for axis, side in enumerate(("east", "north")):
        more = round((new.bounds.size[axis] - old.bounds.size[axis]) / new.cell_size[axis])
        if more > 0:
            notes.append(f"Continued the {side} edge by {more:,} cell{'s' * (more > 1)} to fit")
    return notes


def _extend_square_cells(grid: Grid, longer: int, block: int, overlap: int) -> Grid:
    """Give the longer side `longer` samples, and continue the shorter one to whole blocks."""
    scale = (max(grid.shape) - 1) / (longer - 1)
    if not overlap and 0 <= longer - max(grid.shape) <= longer / block:
        scale = 1.0  # to gain one sample for each tile is not worth resampling for
    needed = ((side - 1) / scale + 1 - overlap for side in grid.shape)
    rows, cols = (math.ceil(each / block - 1e-9) * block + overlap for each in needed)
    return Grid((rows, cols), (grid.cell_size[0] * scale,) * 2, grid.origin)


def _format(*numbers: float) -> str:
    return ", ".join(f"{number:.10g}" for number in numbers)


def _list_unreal_settings(grid: Grid, height_range: Range, suffix: str) -> Settings:
    # In centimetres, z = location_z + (value - 32768) · scale_z / 128.
    low, high = height_range
    scale_z = (high - low) * 12800 / 65535
    return {
        "Resolution": f"{grid.shape[1]} x {grid.shape[0]}",
        "Scale X": _format(100 * grid.cell_size[0]),
        "Scale Y": _format(100 * grid.cell_size[1]),
        "Scale Z": _format(scale_z),
        "Location Z": _format(100 * low + 256 * scale_z),
    }


def _list_unreal_position(grid: Grid) -> Settings:
    """Unreal centres a new landscape on its location, and its Y runs south."""
    west, south, east, north = grid.bounds
    return {
        "Location X": _format(50 * (west + east)),
        "Location Y": _format(0 - 50 * (south + north)),
    }


def _list_unity_position(grid: Grid) -> Settings:
    return {"Position X": _format(grid.origin[0]), "Position Z": _format(grid.origin[1])}


def _list_unity_settings(grid: Grid, height_range: Range, suffix: str) -> Settings:
    low, high = height_range
    width, length = grid.bounds.size
    return {
        "Depth": "16 bit",
        "Resolution": str(grid.shape[0]),
        "Byte Order": "Windows",
        "Flip Vertically": "off",
        "Terrain Size X": _format(width),
        "Terrain Size Y": _format(high - low),
        "Terrain Size Z": _format(length),
        "Position Y": _format(low),
    }


def _list_godot_settings(grid: Grid, height_range: Range, suffix: str) -> Settings:
    scale = ENGINES["godot"].choose_scale(grid)
    # From the origin, Terrain3D has room for 16 regions along each axis.
    region = max(256, 2 ** math.ceil(math.log2(max(grid.shape) / 16)))
    settings = {
        "Vertex Spacing": _format(grid.cell_size[0] * scale),
        "Region Size": str(region),
        "Import Position": "0, 0",
        "Import Scale": _format(scale),
    }
    if suffix != ".exr":
        settings |= {"R16 Range": _format(*height_range), "R16 Size": _format(*grid.shape[::-1])}
    return settings


ENGINES = {
    # Up to 4033 a side is a whole number of sections of 63 cells. 8129 needs sections of 127.
    "unreal": Engine(
        "Unreal",
        (".png", ".r16"),
        _list_unreal_settings,
        sides=(127, 253, 505, 1009, 2017, 4033, 8129),
        square_from=8129,
        overlap=0,
        block=lambda longer: 254 if longer > 4033 else 126,
        list_position=_list_unreal_position,
    ),
    "unity": Engine(
        "Unity",
        (".raw", ".r16"),
        _list_unity_settings,
        sides=tuple(2**power + 1 for power in range(5, 13)),
        square_from=0,
        south_first=True,
        sorts_tiles=True,
        list_position=_list_unity_position,
        gltf_axes=((-1, 0, 0), (0, 0, 1), (0, 1, 0)),  # its importers mirror x
        layers_between=True,
    ),
    "godot": Engine(
        "Godot's Terrain3D",
        (".exr", ".r16", ".raw"),
        _list_godot_settings,
        square_cells=True,
        cell_range=(0.25, 100.0),
        most_samples=16384,
    ),
}
