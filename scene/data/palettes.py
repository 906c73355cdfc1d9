"""The large arrays that a .blend keeps apart from the tiles: a terrain's ground, and its bakes.

They are ID properties, which numpy can view without a copy. They sit on palettes because the
depsgraph never copies a palette, as it would an object. The leading dot in a palette's name keeps
it out of menus.

A created terrain has one palette for its ground at full resolution. Any terrain may have another
for what its bakes have kept: paint, and frozen edits. That one never changes, so copies of a
terrain share it. Its contents are in the terrain's *anchor space*, which goes along when the
terrain is moved or scaled.
"""

import json
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Palette

from ...core.apply.masks import Baked
from ...core.arrays import Floats, Heights
from ...core.edits.shapes import Area, Corridor, Edit
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, MapPosition, Window
from ...core.field.ground import InMemory
from ...core.field.swatches import Swatch
from ...core.field.tiling import Tiling
from ...core.frozen import Frozen, Snapshot
from ...core.geometry.region import Rect
from ...core.terrain.heightfield import Heightfield
from .members import require_found, tiles_of
from .settings import terrain_settings, tile_settings
from .stamps import find_stamp, store_stamp
from .transforms import Frame, Upright

#: An ID property holds less than 2 GB.
MOST_SAMPLES = 23_000**2
#: A terrain with cells of more metres than this gets small tiles. A large one would hold so much
#: road that cutting its sharp ground would take far longer than writing its grid.
_COARSE_CELL = 20.0
#: The rows and columns of a 4 x 4 matrix that concern the plan.
_PLAN = np.ix_([0, 1, 3], [0, 1, 3])


def _new_palette(name: str) -> Palette:
    palette = bpy.data.palettes.new(name)
    palette.use_fake_user = False
    return palette


def require_size(shape: tuple[int, int]) -> None:
    """Refuse a grid of (rows, cols) samples that is too small or too large for one terrain."""
    rows, cols = shape
    if min(shape) < 2:
        raise EarthworksError(f"A terrain needs at least 2 x 2 samples, not {cols} x {rows}")
    if rows * cols > MOST_SAMPLES:
        raise EarthworksError(
            f"{cols:,} x {rows:,} samples are over the limit of 23,000 x 23,000 for one terrain. "
            "Crop it, or use larger cells"
        )


def store_ground(
    field: Heightfield, offset: tuple[float, float] | None = None, textured: Rect | None = None
) -> Palette:
    """Put a copy of a heightfield in the file. `StoredGround` explains the other arguments."""
    grid = field.grid
    require_size(grid.shape)
    lowest = float(np.fmin.reduce(field.heights, axis=None))
    if np.isnan(lowest):
        raise EarthworksError("The heightfield has no data: every height is NaN")
    layout = {
        "offset": offset or grid.offset,
        "lowest": lowest,
        "map_position": field.map_position and asdict(field.map_position),
        "textured": textured,
        "small_tiles": max(grid.cell_size) > _COARSE_CELL,
    }
    palette = _new_palette(".Earthworks Ground")
    palette["heights"] = np.ascontiguousarray(field.heights).reshape(-1)
    palette["layout"] = json.dumps(asdict(grid) | layout)
    return palette


class StoredGround:
    """A created terrain's ground, with the tiles' own heights and before their transform."""

    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        layout = json.loads(palette["layout"])
        self.grid = Grid(*(tuple(layout[key]) for key in ("shape", "cell_size", "origin")))
        #: What is taken off the grid's coordinates to give the tiles', so that float32 will do.
        self.offset: tuple[float, float] = tuple(layout["offset"])
        #: The height of the vertices in a void. No face uses them.
        self.lowest: float = layout["lowest"]
        #: The rectangle that the UVs span. A crop leaves it as it was, so textures stay in place.
        self.textured = Rect(*layout.get("textured") or self.grid.bounds)
        #: Whether to use as many tiles as Blender handles well, since a change rewrites whole ones.
        self.small_tiles = bool(layout.get("small_tiles"))
        self.map_position: MapPosition | None = None
        if position := layout["map_position"]:
            self.map_position = MapPosition(
                tuple(position["transform"]),
                position["crs"],
                position["height_unit"],
                position["no_data"],
            )

    @property
    def heights(self) -> Heights:
        """A writable (rows, cols) view. It is Blender's memory, so use it and let it go."""
        return np.frombuffer(self.palette["heights"], np.float32).reshape(self.grid.shape)

    def read(self, window: Window) -> Heights:
        return self.heights[window.slices].copy()

    def heights_at(self, tiling: Tiling, level: int, window: Window) -> Heights:
        """The heights in a window of a level of detail. At level 0 they are a view."""
        return self.heights[np.ix_(*tiling.indices(level, window)) if level else window.slices]

    def axes_at(self, tiling: Tiling, level: int, window: Window) -> tuple[Floats, Floats]:
        """The x of such a window's columns and the y of its rows, in the tiles' coordinates."""
        rows, cols = tiling.indices(level, window)
        (x, y), (dx, dy) = np.subtract(self.grid.origin, self.offset), self.grid.cell_size
        return x + cols * dx, y + rows * dy

    def place(self, transform: Upright, stretch: float) -> tuple[Frame, "FramedGround"]:
        """The terrain's frame when its tiles have that transform, and the ground in that frame."""
        plan = np.array(transform.without_stretch(stretch).plan)
        scale, shift = np.hypot(*plan[:, :2]), plan[:, 2]
        first, second = (plan[:, :2] / scale).T.tolist()
        if abs(np.dot(first, second)) > 1e-4:
            raise EarthworksError("The terrain is sheared. Clear the uneven scale of its parent")
        origin = self.grid.origin + np.subtract(self.grid.origin, self.offset) * (scale - 1) + shift
        cell_size = self.grid.cell_size * scale
        grid = Grid(self.grid.shape, tuple(cell_size.tolist()), tuple(origin.tolist()))
        frame = Frame((tuple(first), tuple(second)), tuple(shift.tolist()), self.offset, stretch)
        return frame, FramedGround(self, transform, grid)


@dataclass(frozen=True)
class FramedGround(InMemory):
    """Stored ground as the core reads it: on a grid of the frame, with the world's heights."""

    stored: StoredGround
    transform: Upright
    grid: Grid

    def read(self, window: Window) -> Heights:
        return self.transform.to_world(self.stored.heights[window.slices])

    def view(self) -> tuple[Heights, float, float]:
        return self.stored.heights, self.transform.scale, self.transform.lift


def store_swatches(palette: Palette, swatches: Iterable[Swatch]) -> None:
    palette["swatches"] = [vars(it) | {"bounds": list(map(float, it.bounds))} for it in swatches]


def load_swatches(palette: Palette) -> list[Swatch]:
    return [
        Swatch(it["key"], Rect(*it["bounds"]), np.array(it["xs"]), np.array(it["ys"]), it["packed"])
        for it in palette.get("swatches", ())
    ]


def store_bakes(
    root: Object, paint: Baked | None, frozen: Sequence[Frozen], anchor: Floats
) -> None:
    """Replace what a terrain's bakes have kept, given in its frame.

    `anchor` is the 4 x 4 matrix from the anchor space to the frame.
    """
    old, palette = terrain_settings(root).baked_paint, _new_palette(".Earthworks Bake")
    _store_frozen(palette, [each.move(np.linalg.inv(anchor)) for each in frozen])
    if paint:
        store_swatches(palette, paint.swatches)
        placement = (np.array(paint.placement) @ anchor[_PLAN]).tolist()
        palette["layout"] = json.dumps([paint.layers, paint.masks, paint.reach, placement])
        palette["identity"] = paint.identity or uuid.uuid4().hex
    terrain_settings(root).baked_paint = palette
    for obj in tiles_of(root):
        tile_settings(obj).baked_paint = palette
    if old and not old.users:
        bpy.data.palettes.remove(old)


def load_bakes(palette: Palette, anchor: Floats) -> tuple[Baked | None, list[Frozen]]:
    """The paint and the frozen edits of `store_bakes`, in the frame that `anchor` leads to now."""
    require_found(palette)
    frozen = [each.move(anchor) for each in _load_frozen(palette)]
    if "layout" not in palette:
        return None, frozen
    layers, masks, reach, placement = json.loads(palette["layout"])
    placed = tuple(map(tuple, (placement @ np.linalg.inv(anchor[_PLAN])).tolist()))
    swatches = load_swatches(palette)
    return Baked(palette["identity"], tuple(layers), tuple(masks), reach, placed, swatches), frozen


def _store_frozen(palette: Palette, bakes: Sequence[Frozen]) -> None:
    numbers: dict[Heightfield, int] = {}  # so that snapshots which share heights store them once

    def store(snapshot: Snapshot) -> list[Any]:
        field = snapshot.field
        key = f"heights {numbers.setdefault(field, len(numbers))}"
        palette[key] = np.ascontiguousarray(field.heights).reshape(-1)
        return [key, field.grid.shape, field.cell_size, field.origin, snapshot.placement]

    records = [
        {
            "identity": each.identity,
            "edits": list(map(_keywords_of, each.edits)),
            "snapshots": list(map(store, (each.ground, each.datum, *each.datums_below))),
        }
        for each in bakes
    ]
    palette["frozen"] = json.dumps(records, default=np.ndarray.tolist)
    stamps = {edit.stamp for each in bakes for edit in each.edits if edit.stamp}
    palette["stamps"] = {stamp.key: store_stamp(stamp) for stamp in stamps}


def _keywords_of(edit: Edit) -> dict[str, Any]:
    """The arguments with which `Area` or `Corridor` makes the edit again."""
    shape: dict[str, Any] = {"outline": edit.lines}
    if edit.is_corridor:
        names = "line", "closed", "radius", "tilt", "spot_heights", "gaps", "structures"
        shape = {name: getattr(edit, name) for name in names}
    stamp = {"stamp": edit.stamp.key} if edit.stamp else {}
    return {**shape, "anchor": edit.anchor, "metre": edit.metre, **edit.options, **stamp}


def _load_frozen(palette: Palette) -> list[Frozen]:
    fields: dict[str, Heightfield] = {}

    def load(key: str, shape: Any, cell_size: Any, origin: Any, placement: Any) -> Snapshot:
        if key not in fields:
            heights = np.frombuffer(palette[key], np.float32).reshape(shape)
            fields[key] = Heightfield(heights.copy(), cell_size, origin)
        return Snapshot(fields[key], np.array(placement))

    bakes = []
    for record in json.loads(palette.get("frozen", "[]")):
        ground, datum, *below = (load(*each) for each in record["snapshots"])
        for each in (each for each in record["edits"] if each.get("stamp")):
            each["stamp"] = find_stamp(each["stamp"])
        edits = [(Area if "outline" in each else Corridor)(**each) for each in record["edits"]]
        bakes.append(Frozen(record["identity"], edits, ground, datum, below))
    return bakes
