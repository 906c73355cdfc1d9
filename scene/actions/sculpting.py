"""Open tiles as one seamless mesh, since Blender sculpts one object at a time, and write it back.

The mesh remembers where each vertex began. What has moved since is put on the tiles as hand work,
which the next update takes into the ground like any other.
"""

import json
from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.geometry.rect import Rect
from ...core.geometry.triangles import coincident, heights_on
from ..data import meshes
from ..data.members import collection_of, make_tile_of, set_members
from ..data.transforms import transformed, world_matrix
from ..tiles import joining, paintwork
from ..tiles.base import Tiles
from ..tiles.created import detail
from ..update import state

_REST = ".earthworks_rest"
#: On the open mesh: its count of vertices and the checksums of its paintwork, when it was opened.
_COUNT, _PAINTWORK = "earthworks_vertices", "earthworks_paintwork"
#: On a tile: its heights when the sculpting began. Edits may change them meanwhile.
_BEGUN = ".earthworks_begun"


def open_mesh(root: Object) -> Object | None:
    """The mesh that is open for sculpting, if any. One that was deleted by hand still counts."""
    return root.earthworks_terrain.sculpt


def is_abandoned(root: Object) -> bool:
    """Whether the open mesh has been removed from the file, which leaves its tiles hidden."""
    return bool(root.earthworks_terrain.sculpted) and open_mesh(root) is None


def weld(tiles: Tiles) -> float:
    """The distance within which the border vertices of tiles are one."""
    return 4e-6 * float(np.abs(np.subtract(tiles.extent, tiles.frame.offset * 2)).max())


def begin(root: Object, chosen: Sequence[Object]) -> Object:
    """Hide some tiles, or all if none is chosen, and return one mesh in their place."""
    settings, terrain = root.earthworks_terrain, state.evaluation_of(root)
    if open_mesh(root):
        raise EarthworksError(f"'{root.name}' is open for sculpting already. Finish that first")
    if is_abandoned(root):
        finish(root)
    tiles = terrain.update_now()
    tiles.require_all_tiles()
    objects = [obj for obj in chosen if obj.session_uid in tiles.index]
    if tiles.has_levels:
        objects = _refined(tiles, objects)
    objects = objects or tiles.objects
    obj = joining.joined(objects, f"{root.name[:55]} Sculpt", weld(tiles))
    meshes.write(obj.data, _REST, meshes.read(obj.data, "position"), "FLOAT_VECTOR")
    meshes.claim_masks(obj.data, max((meshes.owned_masks(each.data) for each in objects), key=len))
    obj.data[_COUNT] = len(obj.data.vertices)
    obj.data[_PAINTWORK] = json.dumps(paintwork.checksums(paintwork.read(obj)))
    make_tile_of(root, obj)
    obj.lock_location = True, True, True
    collection_of(root).objects.link(obj)
    for tile in objects:
        tile.hide_viewport = True
        if len(tile.data.vertices):
            meshes.write(tile.data, _BEGUN, meshes.read(tile.data, "position")[:, 2])
    set_members(settings.sculpted, objects)
    settings.sculpt = obj
    return obj


def _refined(tiles: Tiles, objects: Sequence[Object]) -> list[Object]:
    """Show the ground under some tiles in full, as far as the budget goes, and return that part."""
    settings = tiles.root.earthworks_terrain
    region = detail.around(tiles, objects) if objects else None
    if region:
        settings.region = region
    terrain = state.evaluation_of(tiles.root)
    terrain.update_now()
    wanted = tiles.grid.rect_of(region.grown(-4)) if region else tiles.extent
    fine = (i for i in sorted(tiles.meeting([wanted])) if tiles.is_full_resolution(i))
    if found := [tiles.objects[index] for index in fine]:
        return found
    raise EarthworksError("Those tiles could not be refined. Select fewer")


@state.paused()
def finish(root: Object) -> None:
    """Put the sculpting on the tiles, show them again, and remove the mesh."""
    settings, obj = root.earthworks_terrain, open_mesh(root)
    terrain = state.evaluation_of(root)
    objects = [member.object for member in settings.sculpted if member.object]
    if obj and obj.mode != "OBJECT":
        raise EarthworksError(f"'{obj.name}' is being sculpted. Go back to Object Mode")
    if obj and obj.users_collection and meshes.has_faces(obj.data):
        tiles = terrain.update_now()
        if _is_intact(obj.data):
            _paint_back(obj, objects)
        _write_back(obj, objects, weld(tiles), heights_only=tiles.created)
    for tile in objects:
        tile.hide_viewport = False
        meshes.remove(tile.data, _BEGUN)
    settings.sculpted.clear()
    kept = _put_away(obj) if obj else []
    tiles = terrain.update_now()
    tiles.notes += kept
    terrain.update_now(within=tiles.extent)


def _put_away(obj: Object) -> list[str]:
    """Remove the sculpting object. Its mesh stays if it has what the tiles cannot take."""
    mesh = obj.data
    plain = _is_intact(mesh)
    bpy.data.batch_remove([obj, mesh] if plain else [obj])
    if plain:
        return []
    meshes.remove(mesh, _REST)
    meshes.make_plain(mesh)
    mesh.use_fake_user = True
    return [f"The tiles take only its shape. Its new faces are kept in the mesh '{mesh.name}'"]


def _is_intact(mesh: Mesh) -> bool:
    """Whether the mesh has the vertices that it was opened with."""
    return bool(_REST in mesh.attributes and mesh.get(_COUNT) == len(mesh.vertices))


def _paint_back(obj: Object, tiles: Sequence[Object]) -> None:
    """Give the tiles the channels that have been painted, and the materials assigned."""
    mesh, paint = obj.data, paintwork.read(obj)
    before, now = json.loads(mesh.get(_PAINTWORK, "{}")), paintwork.checksums(paint)
    paint = {it: values for it, values in paint.items() if now[it.key] != before.get(it.key)}
    rest = transformed(world_matrix(obj), meshes.read(mesh, _REST))
    for tile in (tile for tile in tiles if meshes.has_faces(tile.data)):
        own, materials = dict(paint), [slot.material for slot in tile.material_slots]
        if paintwork.SLOT in paint:
            for material in paintwork.materials_of([obj]):
                if material not in materials:
                    tile.data.materials.append(material)
                    materials.append(material)
            own |= paintwork.slots_among(obj, materials)
        points = transformed(world_matrix(tile), meshes.read(tile.data, "position"))
        paintwork.transfer(own, mesh, rest, [(tile, points)])
        if paint:
            paintwork.choose(tile.data, paintwork.choices_of(mesh))


def _write_back(obj: Object, tiles: Sequence[Object], near: float, *, heights_only: bool) -> None:
    mesh, matrix = obj.data, world_matrix(obj)
    now = transformed(matrix, meshes.read(mesh, "position"))
    if not np.isfinite(now).all():
        raise EarthworksError(f"'{obj.name}' has a vertex that is not at a finite position")
    intact = _is_intact(mesh)
    rest = transformed(matrix, meshes.read(mesh, _REST)) if intact else now
    moved = np.flatnonzero((now != rest).any(axis=1))
    triangles = None
    for tile in (tile for tile in tiles if _BEGUN in tile.data.attributes):
        placed, positions = world_matrix(tile), meshes.read(tile.data, "position")
        points = transformed(
            placed, np.column_stack([positions[:, :2], meshes.read(tile.data, _BEGUN)])
        )
        moves = _matched(points, rest[moved], (now - rest)[moved], near)
        # Where vertices have slid or been remeshed, the height of the new surface keeps its look.
        lost = moves[:, :2].any(axis=1) & heights_only if intact else np.ones(len(points), bool)
        if lost.any():
            triangles = meshes.triangles(mesh) if triangles is None else triangles
            change = heights_on(now, triangles, points[lost], near) - points[lost, 2]
            moves[lost] = 0
            moves[lost, 2] = np.where(np.abs(change) > near, change, 0)
        if moves.any():
            positions += moves @ np.linalg.inv(placed[:3, :3]).T
            meshes.write_positions(tile.data, positions)


def _matched(points: Floats, starts: Floats, moves: Floats, near: float) -> Floats:
    """For each point, the move that began at its place on the plan, or else none."""
    within = Rect.around(points).grown(near).among(starts[:, [0, 1, 0, 1]])
    if not len(within):
        return np.zeros_like(points)
    labels = coincident(np.concatenate([points[:, :2], starts[within, :2]]), near)
    by_label = np.zeros((labels.max() + 1, 3))
    by_label[labels[len(points) :]] = moves[within]
    return by_label[labels[: len(points)]]
