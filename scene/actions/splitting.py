"""Split into Tiles and Join Tiles, for a terrain."""

from bpy.types import Object

from ...core.errors import EarthworksError
from ..data import meshes, patches, pieces
from ..data.members import collection_of, set_members
from ..data.transforms import unparent
from ..tiles import joining
from ..tiles.adopted import handover
from ..tiles.keeping import inherit_modifiers
from ..update import state
from . import reshaping, sculpting


def require_faces(obj: Object) -> None:
    if len(obj.data.polygons) < 2 and not any(each.show_viewport for each in obj.modifiers):
        raise EarthworksError(f"'{obj.name}' has too few faces to split. Subdivide it first")


@state.paused()
def split(root: Object, across: int | None) -> list[str]:
    """Replace an adopted terrain's mesh with tiles. The mesh is given back, and hidden."""
    terrain, tiles = reshaping.whole(root)
    tiles.require_all_tiles()
    if tiles.created or len(tiles.objects) > 1:
        raise EarthworksError(f"'{root.name}' is in tiles already")
    (source,) = tiles.objects
    require_faces(source)
    patches.remove([source])
    masks = meshes.owned_masks(source.data)
    parts, objects = list(joining.parts_of(source.data, across)), []
    for number, mesh in enumerate(parts, 1):
        tile = source.copy()
        tile.data = mesh
        tile.name = mesh.name = f"{source.name[:48]} Tile {number:03}"
        pieces.make_piece(tile)
        meshes.claim_masks(mesh, masks)
        for collection in source.users_collection:
            collection.objects.link(tile)
        objects.append(tile)
    terrain.forget_objects()
    notes = handover.give_back(source, keep_result=False)
    if source.parent == root:
        unparent(source)
    source.hide_viewport = source.hide_render = True
    set_members(root.earthworks_terrain.tiles, objects)
    reshaping.refresh(root)
    return [f"Split into {len(objects)} tiles. '{source.name}' is kept, hidden", *notes]


def join(root: Object) -> Object:
    """A welded copy of the graded terrain, which is no part of it."""
    _, tiles = reshaping.whole(root)
    if tiles.has_levels:
        raise EarthworksError(
            f"'{root.name}' has levels of detail, which do not weld. Raise its vertex budget, "
            "resample it, or export a heightmap"
        )
    obj = joining.joined(
        tiles.objects, f"{root.name[:55]} Joined", sculpting.weld(tiles), sharp=True
    )
    if tiles.created:
        meshes.delete_vertices(obj.data, ~meshes.in_faces(obj.data))  # those of the voids
    collection_of(root).objects.link(obj)
    inherit_modifiers(obj, tiles.objects)
    return obj
