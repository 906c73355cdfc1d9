"""A created terrain's full-resolution ground, kept in the .blend file apart from its tiles.

The heights are one float32 ID property, which numpy can view without a copy. It sits on a palette
because the depsgraph never copies palettes, as it would an object, and the leading dot in the
palette's name keeps it out of menus.
"""

import json
from dataclasses import asdict, dataclass

import bpy
import numpy as np
from bpy.types import Palette

from ...core.arrays import Heights
from ...core.errors import EarthworksError
from ...core.field.grid import AtHand, Grid, Window
from ...core.field.map_position import MapPosition
from ...core.geometry.rect import Rect
from ...core.terrain.heightfield import Heightfield
from .transforms import Frame, Upright

#: An ID property holds less than 2 GB.
MOST_SAMPLES = 23_000**2
#: On cells of more metres than this, a tile holds so much road that its sharp ground outweighs it.
_COARSE = 20.0


def store(
    field: Heightfield, offset: tuple[float, float] | None = None, textured: Rect | None = None
) -> Palette:
    """Put a copy of a heightfield in the file. The offset is taken off its coordinates."""
    grid = field.grid
    require_size(grid.shape)
    lowest = float(np.fmin.reduce(field.heights, axis=None))
    if np.isnan(lowest):
        raise EarthworksError("The heightfield has no data: every height is NaN")
    palette = bpy.data.palettes.new(".Earthworks Ground")
    palette.use_fake_user = False
    palette["heights"] = np.ascontiguousarray(field.heights).reshape(-1)
    position = field.map_position and asdict(field.map_position)
    record = {"offset": offset or grid.offset, "lowest": lowest, "map_position": position}
    looks = {"textured": textured, "small_tiles": max(grid.cell_size) > _COARSE}
    palette["layout"] = json.dumps(asdict(grid) | record | looks)
    return palette


def require_size(shape: tuple[int, int]) -> None:
    rows, cols = shape
    if min(shape) < 2:
        raise EarthworksError(f"A terrain needs at least 2 x 2 samples, not {cols} x {rows}")
    if rows * cols > MOST_SAMPLES:
        raise EarthworksError(
            f"{cols:,} x {rows:,} samples are over the limit of 23,000 x 23,000 for one terrain. "
            "Crop it, or use larger cells"
        )


def heights_in(palette: Palette) -> Heights:
    """A writable view of the flat heights. It is Blender's memory: use it and let it go."""
    return np.frombuffer(palette["heights"], dtype=np.float32)


class StoredGround:
    """The ground in the tiles' own coordinates, which are those of `grid` less the `offset`."""

    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        layout = json.loads(palette["layout"])
        self.grid = Grid(*(tuple(layout[key]) for key in ("shape", "cell_size", "origin")))
        self.offset: tuple[float, float] = tuple(layout["offset"])
        #: Where the vertices of a void lie. No face uses them.
        self.lowest: float = layout["lowest"]
        #: What the UVs span. A crop leaves it as it was, so that textures stay in place.
        self.textured = Rect(*layout.get("textured") or self.grid.bounds)
        #: Whether it is shown in as many tiles as Blender takes well, since a change rewrites one.
        self.small_tiles = bool(layout.get("small_tiles"))
        position = layout["map_position"]
        self.map_position: MapPosition | None = position and MapPosition(
            tuple(position["transform"]),
            position["crs"],
            position["height_unit"],
            position["no_data"],
        )

    @property
    def heights(self) -> Heights:
        """As `heights_in`, in rows."""
        return heights_in(self.palette).reshape(self.grid.shape)

    def read(self, window: Window) -> Heights:
        return self.heights[window.slices].copy()

    def placed(self, transform: Upright, stretch: float) -> tuple[Frame, "WorldGround"]:
        """The frame in which the grid runs along the axes, and the ground as it lies there."""
        plan = np.array(transform.unstretched(stretch).plan)
        scale, shift = np.hypot(*plan[:, :2]), plan[:, 2]
        first, second = (plan[:, :2] / scale).T.tolist()
        if abs(np.dot(first, second)) > 1e-4:
            raise EarthworksError("The terrain is sheared. Clear the uneven scale of its parent")
        origin = self.grid.origin + np.subtract(self.grid.origin, self.offset) * (scale - 1) + shift
        cell_size = self.grid.cell_size * scale
        grid = Grid(self.grid.shape, tuple(cell_size.tolist()), tuple(origin.tolist()))
        frame = Frame((tuple(first), tuple(second)), tuple(shift.tolist()), self.offset, stretch)
        return frame, WorldGround(self, transform, grid)


@dataclass(frozen=True)
class WorldGround(AtHand):
    """Stored ground with the world's lengths and heights."""

    stored: StoredGround
    transform: Upright
    grid: Grid

    def read(self, window: Window) -> Heights:
        return self.transform.to_world(self.stored.heights[window.slices])

    def view(self) -> tuple[Heights, float, float]:
        return self.stored.heights, self.transform.scale, self.transform.lift
