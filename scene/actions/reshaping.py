"""Change a terrain as a whole: bake, resample, resize, release and delete."""

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.geometry.rect import Rect
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.resample import Resampled, moved_to
from ..data import ground, meshes
from ..data.members import curves_of, tiles_of
from ..data.settings import read_options, write_options
from ..data.transforms import world_matrix
from ..tiles.base import Surface
from ..tiles.created import detail, layout
from ..tiles.created.tiles import GridSurface
from ..update import evaluation
from ..update.evaluation import Evaluation
from . import adopting, creating, sculpting, stacking

EVERYWHERE = Rect(-np.inf, -np.inf, np.inf, np.inf)


def whole(root: Object) -> tuple[Evaluation, Surface]:
    """A terrain brought up to date, with all its hand work taken into the ground."""
    if sculpting.open_mesh(root):
        raise EarthworksError(f"'{root.name}' is open for sculpting. Finish that first")
    terrain = evaluation.of(root)
    return terrain, terrain.settle(within=EVERYWHERE)


def refresh(root: Object) -> None:
    """Update a terrain whose data has been changed behind its surface's back."""
    terrain = evaluation.of(root)
    terrain.forget_objects()
    terrain.settle()
    terrain.shade()


@evaluation.undisturbed()
def bake(root: Object) -> int:
    """Fold the edits into the ground, and return how many. Muted and broken ones stay."""
    terrain, surface = whole(root)
    surface.require_all_tiles()
    curves = [curve for curve in curves_of(root) if terrain.outcome.of(curve)]
    surface.bake(terrain.outcome.stack)
    stacking.remove(root, curves)
    refresh(root)
    return len(curves)


@evaluation.undisturbed()
def resample(root: Object, cell_size: tuple[float, float] | None, crop: Rect | None) -> list[str]:
    """Put the ground on another grid, given in the terrain's frame. Return what to tell."""
    terrain, surface = whole(root)
    surface.require_all_tiles()
    old = surface.grid
    window = old.window_of(crop or old.bounds)
    if min(window.shape) < 2:
        raise EarthworksError(f"The crop leaves not one cell of '{root.name}'. Move it over it")
    grid = Grid.covering(old.rect_of(window), cell_size or old.cell_size)
    ground.require_size(grid.shape)
    if isinstance(surface, GridSurface):
        notices = _regrid(surface, grid)
    else:
        notices = _replace_meshes(surface, grid)
    terrain.forget_objects()
    detail.provide_tiles(root)
    for obj in tiles_of(root):
        layout.clear(obj.data)
    root.earthworks_terrain.region = 0, 0, 0, 0
    refresh(root)
    return notices


def _regrid(surface: GridSurface, grid: Grid) -> list[str]:
    stored, old = surface.stored, surface.grid
    scale = np.divide(stored.grid.cell_size, old.cell_size)
    origin = stored.grid.origin + np.subtract(grid.origin, old.origin) * scale
    cell_size = np.multiply(grid.cell_size, scale)
    own = Grid(grid.shape, tuple(cell_size.tolist()), tuple(origin.tolist()))
    field = Heightfield(
        Resampled(stored, own).read(own.whole),
        own.cell_size,
        own.origin,
        map_position=moved_to(stored.map_position, stored.grid, own),
    )
    surface.root.earthworks_terrain.ground = ground.store(field, stored.offset)
    for obj in surface.tiles:
        obj.earthworks_tile.ground = None
    if not stored.palette.users:
        bpy.data.palettes.remove(stored.palette)
    lost = sorted({name for obj in surface.tiles for name in meshes.painted(obj)})
    shown = (obj.data for obj in surface.tiles if len(obj.data.vertices))
    if not all(map(layout.has_own_faces, shown)):
        lost.append("your changes to their faces")
    return [f"The new tiles do not have {', '.join(lost)}"] if lost else []


def _replace_meshes(surface: Surface, grid: Grid) -> list[str]:
    """An adopted terrain becomes a created one. The user's meshes are given back, and hidden."""
    root, heights = surface.root, surface.ground_on(grid).read(grid.whole)
    palette = ground.store(Heightfield(heights, grid.cell_size, grid.origin), (0.0, 0.0))
    materials = [slot.material for slot in surface.tiles[0].material_slots][:1]
    notices = ["Your meshes are hidden, and new tiles stand in their place"]
    for obj in surface.tiles:
        notices += adopting.give_back(obj, keep_result=False)
        if obj.parent == root:
            creating.unparent(obj)
        obj.hide_viewport = obj.hide_render = True
    root.earthworks_terrain.ground = palette
    detail.provide_tiles(root)
    for obj in tiles_of(root):
        obj.matrix_parent_inverse = Matrix(world_matrix(root).tolist()).inverted()
        for material in materials:
            obj.data.materials.append(material)
    return notices


def height_range(surface: Surface) -> tuple[float, float]:
    """The ground's lowest and highest."""
    low = high = np.nan
    for heights in map(surface.ground.read, surface.grid.whole.pieces()):
        low = np.fmin(low, np.fmin.reduce(heights, axis=None))
        high = np.fmax(high, np.fmax.reduce(heights, axis=None))
    return float(low), float(high)


@evaluation.undisturbed()
def resize(
    root: Object, size: tuple[float, float] | None, heights: tuple[float, float] | None
) -> None:
    """Scale a terrain about its middle by its root, which loses nothing. Its curves go along."""
    _, surface = whole(root)
    extent, (low, high) = surface.extent, height_range(surface)
    if heights and (heights[0] >= heights[1] or low == high):
        raise EarthworksError("A height range runs from low to high, and level ground has none")
    stretch = np.eye(4)
    if size:
        middle = np.add(extent[:2], extent[2:]) / 2
        scale = np.divide(size, extent.size)
        stretch[[0, 1], [0, 1]], stretch[:2, 3] = scale, middle * (1 - scale)
    if heights:
        stretch[2, 2] = (heights[1] - heights[0]) / (high - low)
        stretch[2, 3] = heights[0] - low * stretch[2, 2]
    change = surface.frame.to_world @ stretch @ surface.frame.from_world
    curves = curves_of(root)
    moved = {root, *surface.tiles, *curves}
    for obj in moved:
        if not _has_ancestor(obj, moved):
            _transform(obj, change)
    for curve in curves:
        if (height := read_options(curve)["height"]) is not None:
            write_options(curve, {"height": height * stretch[2, 2] + stretch[2, 3]})
    refresh(root)


def _has_ancestor(obj: Object, among: set[Object]) -> bool:
    return obj.parent is not None and (obj.parent in among or _has_ancestor(obj.parent, among))


def _transform(obj: Object, change: np.typing.NDArray[np.float64]) -> None:
    above = world_matrix(obj) @ np.linalg.inv(obj.matrix_basis)
    obj.matrix_basis = Matrix((np.linalg.inv(above) @ change @ world_matrix(obj)).tolist())


@evaluation.undisturbed()
def release(root: Object, *, keep_result: bool) -> list[str]:
    """End a terrain, and leave its meshes. A created terrain's keep the edits."""
    terrain, surface = whole(root)
    terrain.shade()
    notices = []
    if isinstance(surface, GridSurface):
        if detail.has_levels(root, surface.grid.shape):
            raise EarthworksError(
                f"'{root.name}' shows only part of its ground. Raise its vertex budget first"
            )
        for obj in surface.tiles:
            meshes.make_plain(obj.data)
            obj.lock_location = obj.lock_rotation = obj.lock_scale = False, False, False
            obj.property_unset("earthworks_tile")
    else:
        for obj in surface.tiles:
            notices += adopting.give_back(obj, keep_result=keep_result)
    for curve in curves_of(root):
        curve.earthworks.owned = False
    _end(root, [])
    return notices


@evaluation.undisturbed()
def delete(root: Object) -> list[str]:
    """Remove what Earthworks made. The user's curves stay, and their meshes are given back."""
    tiles = tiles_of(root)
    if root.earthworks_terrain.ground:
        _end(root, [*tiles, *filter(None, [sculpting.open_mesh(root)])])
        return []
    if tiles:
        whole(root)
    notices = [notice for obj in tiles for notice in adopting.give_back(obj, keep_result=False)]
    _end(root, [])
    return notices


def _end(root: Object, doomed: list[Object]) -> None:
    stacking.remove(root, curves_of(root))
    creating.remove_root(root, doomed)
