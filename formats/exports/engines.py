"""What game engines want of a heightmap: its size and its tiles, and the values to type in."""

import math
from abc import ABC, abstractmethod

from ...core.errors import EarthworksError
from ...core.field.grid import Grid, Window
from ...core.field.resampling import stretch_grid

Range = tuple[float, float]
#: The values to type into an engine, by the name of their field.
Settings = dict[str, str]
#: The steps between the lowest and the highest value of a 16-bit file.
STEPS = 65535


class Engine(ABC):
    label: str
    #: The formats that the engine reads. The first is the usual one.
    suffixes: tuple[str, ...]
    #: The numbers of samples that a side may have, if there is such a list.
    sides: tuple[int, ...] = ()
    #: The shortest and the longest cell, in metres.
    cell_range: Range = (0.0, math.inf)
    #: The steps that the engine keeps of a 16-bit file's.
    steps = STEPS
    south_first = False
    #: Whether tiles count from the south, and are taken in the order of their names as text.
    sorts_tiles = False
    #: How many rows or columns two tiles share.
    overlap = 0

    def choose_grid(self, grid: Grid, tile_size: int | None = None, metres: float = 1.0) -> Grid:
        """Return `grid` itself if the engine allows it, or else the nearest grid that it does.

        Its unit of length is that many `metres`.
        """
        if min(grid.shape) < 2:
            raise EarthworksError(
                f"{self.label} needs at least 2 × 2 samples. Export a larger area"
            )
        return self._fit_grid(grid, tile_size, metres)

    def choose_side(self, samples: int) -> int:
        """Return the smallest side that loses next to no detail, or else the largest."""
        return next((side for side in self.sides if side >= 0.95 * samples), self.sides[-1])

    def choose_tile_size(self, grid: Grid, wanted: int) -> int:
        """Return the side of the tiles of a grid that the engine has chosen."""
        return wanted

    @abstractmethod
    def list_settings(self, grid: Grid, tile: Window, height_range: Range, suffix: str) -> Settings:
        """List the settings for the file that holds a `tile` of a grid, or all of it."""

    def list_notes(self, grid: Grid, tile_size: int | None, suffix: str) -> list[str]:
        """List what else the user must know to import a heightmap."""
        return []

    @abstractmethod
    def _fit_grid(self, grid: Grid, tile_size: int | None, metres: float) -> Grid: ...

    def _count_samples(self, grid: Grid, tile_size: int) -> tuple[int, int]:
        """Return the rows and columns of the whole tiles that lose next to no detail."""
        if tile_size not in self.sides:
            sides = ", ".join(map(str, self.sides))
            raise EarthworksError(f"For {self.label}, tile_size must be one of {sides}")
        block = tile_size - self.overlap
        counts = (math.ceil((side - self.overlap) / block - 0.05) for side in grid.shape)
        rows, cols = (max(count, 1) * block + self.overlap for count in counts)
        return rows, cols


class Unreal(Engine):
    """It takes all the tiles as one landscape."""

    label, suffixes = "Unreal", (".png", ".r16")
    sides = 127, 253, 505, 1009, 2017, 4033, 8129

    def list_settings(self, grid: Grid, tile: Window, height_range: Range, suffix: str) -> Settings:
        # In centimetres, z = location_z + (value - 32768) · scale_z / 128.
        low, high = height_range
        scale_z = (high - low) * 12800 / STEPS
        return {
            "Resolution": f"{grid.shape[1]} x {grid.shape[0]}",
            "Scale X": format_numbers(100 * grid.cell_size[0]),
            "Scale Y": format_numbers(100 * grid.cell_size[1]),
            "Scale Z": format_numbers(scale_z),
            "Location Z": format_numbers(100 * low + 256 * scale_z),
        }

    def _fit_grid(self, grid: Grid, tile_size: int | None, metres: float) -> Grid:
        if tile_size:
            shape, block, overlap = self._count_samples(grid, tile_size), tile_size, 0
        else:
            # Up to 4033 a side is a whole number of sections of 63 cells. 8129 needs those of 127.
            rows, cols = map(self.choose_side, grid.shape)
            is_largest = (longer := max(rows, cols)) == self.sides[-1]
            shape, block = ((longer, longer), 254) if is_largest else ((rows, cols), 126)
            overlap = 1
        if shape == grid.shape:
            return grid
        if math.isclose(*grid.cell_size, rel_tol=1e-6):
            return _extend_square_cells(grid, max(shape), block, overlap)
        return stretch_grid(grid, shape)


class Unity(Engine):
    """Each tile is a terrain of its own."""

    label, suffixes = "Unity", (".raw", ".r16")
    sides = tuple(2**power + 1 for power in range(5, 13))
    steps, south_first, sorts_tiles, overlap = 32766, True, True, 1

    def list_settings(self, grid: Grid, tile: Window, height_range: Range, suffix: str) -> Settings:
        (low, high), (width, length) = height_range, grid.rect_of(tile).size
        return {
            "Depth": "16 bit",
            "Resolution": str(tile.shape[0]),
            "Byte Order": "Windows",
            "Flip Vertically": "off",
            "Terrain Size X": format_numbers(width),
            # Import Raw divides by 65536, so the highest value lies one step below the top.
            "Terrain Size Y": format_numbers((high - low) * (STEPS + 1) / STEPS),
            "Terrain Size Z": format_numbers(length),
            "Position Y": format_numbers(low),
        }

    def list_notes(self, grid: Grid, tile_size: int | None, suffix: str) -> list[str]:
        return [] if suffix == ".raw" else ["Unity's dialog lists only files that end in .raw"]

    def _fit_grid(self, grid: Grid, tile_size: int | None, metres: float) -> Grid:
        side = self.choose_side(max(grid.shape))
        shape = self._count_samples(grid, tile_size) if tile_size else (side, side)
        return grid if shape == grid.shape else stretch_grid(grid, shape)


class Terrain3D(Engine):
    """It keeps heights in square regions, which share no border. Files start in the north-west."""

    label, suffixes, cell_range = "Godot's Terrain3D", (".exr", ".r16", ".raw"), (0.25, 100.0)
    #: A Vertex Spacing that is typed in is rounded to a multiple of this.
    _SPACING_STEP = 0.05
    #: The sides of its regions, and how many there are from the origin along each axis.
    _SMALLEST, _USUAL, _LARGEST, _REGIONS = 64, 256, 2048, 16
    #: The longest side of a file, and the greatest Import Position.
    _MOST_SAMPLES, _FARTHEST = 16384, 8192

    def choose_tile_size(self, grid: Grid, wanted: int) -> int:
        region = self._choose_region(grid)
        return max(wanted // region, 1) * region

    def list_settings(self, grid: Grid, tile: Window, height_range: Range, suffix: str) -> Settings:
        scale, position = self._choose_scale(grid.cell_size[0]), self._locate(grid, tile)
        settings = {
            "Vertex Spacing": format_numbers(self._measure_spacing(grid)),
            "Region Size": str(self._choose_region(grid)),
            "Import Position": format_numbers(*position),
            "Import Scale": format_numbers(scale),
        }
        if suffix != ".exr":
            settings["R16 Range"] = format_numbers(*height_range)
            settings["R16 Size"] = format_numbers(*tile.shape[::-1])
        return settings

    def list_notes(self, grid: Grid, tile_size: int | None, suffix: str) -> list[str]:
        notes, (least, most) = [], self.cell_range
        if (scale := self._choose_scale(grid.cell_size[0])) != 1:
            notes.append(
                f"{self.label} takes cells of {least:g} to {most:g} m, so these values scale the "
                f"terrain by {scale:g}. Resample it to keep its size"
            )
        if tile_size and (side := self.choose_tile_size(grid, tile_size)) < max(grid.shape):
            notes.append(
                f"Tiles are whole regions, {side} samples a side. Each one's .json has its Import "
                "Position, in metres as Terrain3D 1.0 takes it"
            )
            last = (max(grid.shape) - 1) // side * side
            if last * self._measure_spacing(grid) > self._FARTHEST:
                notes.append(
                    f"Its importer takes no position past {self._FARTHEST:,} m. Import the farther "
                    "tiles by script, or export one file"
                )
        return notes

    def _fit_grid(self, grid: Grid, tile_size: int | None, metres: float) -> Grid:
        cell = min(grid.cell_size)
        step = self._SPACING_STEP / self._choose_scale(cell * metres) / metres
        allowed = math.floor(cell / step * (1 + 1e-6)) * step
        cell = cell if math.isclose(cell, allowed, rel_tol=2e-6) else allowed
        # Terrain3D would fill the rest of a region with height 0. A lone last row or column is
        # left out, as in a side of 2ⁿ + 1, and otherwise the edge is continued.
        cells = [side - 1 for side in Grid.cover(grid.bounds, (cell, cell)).shape]
        most = self._LARGEST * self._REGIONS if tile_size else self._MOST_SAMPLES
        if max(cells) > most or min(max(cells), tile_size or 0) > self._MOST_SAMPLES + 1:
            raise EarthworksError(
                f"{self.label} takes {self._MOST_SAMPLES:,} samples along a side of a file at "
                f"most, and {self._LARGEST * self._REGIONS:,} in all. Use larger cells"
            )
        region = self._find_least_region(max(cells))
        rows, cols = (math.ceil(count / region) * region for count in cells)
        if (rows, cols) == grid.shape and math.isclose(cell, max(grid.cell_size), rel_tol=2e-6):
            return grid
        west, _, _, north = grid.bounds
        return Grid((rows, cols), (cell, cell), (west, north - (rows - 1) * cell))

    def _choose_scale(self, cell: float) -> float:
        """Return the power of ten by which a terrain must be scaled for its cells to be allowed."""
        least, most = self.cell_range
        if cell < least * (1 - 1e-6):
            return float(10 ** math.ceil(math.log10(least / cell) - 1e-6))
        if cell > most * (1 + 1e-6):
            return float(10 ** -math.ceil(math.log10(cell / most) - 1e-6))
        return 1.0

    def _measure_spacing(self, grid: Grid) -> float:
        return round(grid.cell_size[0] * self._choose_scale(grid.cell_size[0]), 2)

    def _find_least_region(self, samples: int) -> int:
        return max(self._SMALLEST, 1 << math.ceil(math.log2(max(samples / self._REGIONS, 1))))

    def _choose_region(self, grid: Grid) -> int:
        """Return the usual size of region, or the nearest that the grid is a whole number of."""
        return math.gcd(*grid.shape, max(self._USUAL, self._find_least_region(max(grid.shape))))

    def _locate(self, grid: Grid, tile: Window) -> list[int]:
        """Return a tile's Import Position: whole metres, which are rounded down to a region."""
        spacing = self._measure_spacing(grid)
        first = (tile.col_start, grid.shape[0] - tile.row_stop)
        # Unless float32 holds the spacing exactly, a region's very corner could count as outside.
        inward = 0 if (4 * spacing).is_integer() else 1
        return [math.floor(count * spacing + 1e-6) + inward if count else 0 for count in first]


ENGINES: dict[str, Engine] = {"unreal": Unreal(), "unity": Unity(), "godot": Terrain3D()}


def format_size(grid: Grid) -> str:
    return f"{grid.shape[1]} x {grid.shape[0]} samples"


def format_numbers(*numbers: float) -> str:
    return ", ".join(f"{number:.10g}" for number in numbers)


def describe_resampling(old: Grid, new: Grid, engine: Engine) -> list[str]:
    """Return notes on how the grid that was chosen for an engine differs from the ground's."""
    notes = []
    if not all(map(math.isclose, old.cell_size, new.cell_size)):
        notes.append(f"Resampled from {format_size(old)} for {engine.label}")
    for side, outward, axis in ("east", 1, 0), ("north", 1, 1), ("south", -1, 1):
        shift = getattr(new.bounds, side) - getattr(old.bounds, side)
        if more := round(outward * shift / new.cell_size[axis]):
            cells = f"{abs(more):,} cell{'s' * (abs(more) > 1)}"
            notes.append(f"{'Continued' if more > 0 else 'Cut'} the {side} edge by {cells} to fit")
    return notes


def _extend_square_cells(grid: Grid, longer: int, block: int, overlap: int) -> Grid:
    """Give the longer side `longer` samples, and continue the shorter one to whole blocks."""
    scale = (max(grid.shape) - 1) / (longer - 1)
    if not overlap and 0 <= longer - max(grid.shape) <= longer / block:
        scale = 1.0  # to gain one sample for each tile is not worth resampling for
    needed = ((side - 1) / scale + 1 - overlap for side in grid.shape)
    rows, cols = (math.ceil(each / block - 1e-9) * block + overlap for each in needed)
    return Grid((rows, cols), (grid.cell_size[0] * scale,) * 2, grid.origin)
