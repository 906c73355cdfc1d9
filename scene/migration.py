"""Bring the objects of a .blend file of format 1 up to date, when it is opened, linked or appended.

Linked objects change too, but only in memory. `formats/migration.py` has the rest of the old forms.
"""

import json
import logging

import bpy
import numpy as np
from bpy.types import Mesh, Object, Palette, Spline

from ..core.apply.layer_options import Colour, Layer
from ..core.apply.layers import LAYER, NATURAL
from ..core.arrays import Floats
from ..core.errors import EarthworksError
from ..core.geometry import affine
from ..formats import migration
from ..formats.migration import FORMAT_VERSION
from .curves import points
from .data import grid_meshes, meshes
from .data.members import has_options, is_root, listed_objects
from .data.paint_layers import write_layers
from .data.settings import edit_settings, terrain_settings, tile_settings, write_options
from .data.transforms import world_matrix
from .recovery.applied_transforms import last_transform

log = logging.getLogger("earthworks")


def migrate() -> None:
    """Migrate each old object by itself, since a curve or a tile can come without its root."""
    for obj in bpy.data.objects:
        if not is_old(obj):
            continue
        if is_root(obj):
            _migrate_root(obj)
        elif has_options(obj):
            _migrate_curve(obj)
        else:
            _migrate_tile(obj)


def is_old(obj: Object) -> bool:
    if is_root(obj):
        return bool(terrain_settings(obj).version < FORMAT_VERSION)
    if has_options(obj):
        return bool(edit_settings(obj).enlisted and edit_settings(obj).version < FORMAT_VERSION)
    is_tile = obj.type == "MESH" and obj.is_property_set("earthworks_tile")
    return bool(is_tile and tile_settings(obj).version < FORMAT_VERSION)


def _migrate_root(root: Object) -> None:
    """Keep the paint layers that a terrain shows: in their colours, and with no rules.

    Its materials and its scattering count on `ground` being all that the edits have left.
    """
    settings = terrain_settings(root)
    if settings.layers:
        tiles = (each for each in listed_objects(settings.tiles) if each.type == "MESH")
        colours = {name: it for tile in tiles for name, it in _imply_colours(tile.data).items()}
        layers = [
            Layer(name, colour=colours.get(name), automatic=name not in NATURAL)
            for name in dict.fromkeys([*colours, *NATURAL])
        ]
        write_layers(settings.paint, layers)
    settings.version = FORMAT_VERSION


def _imply_colours(mesh: Mesh) -> dict[str, Colour]:
    layers = (
        name.removeprefix(LAYER) for name in meshes.owned_masks(mesh) if name.startswith(LAYER)
    )
    return {name: migration.imply_colour(name) for name in layers}


def _migrate_curve(curve: Object) -> None:
    """Write out the options that the curve left to a default that has since changed."""
    stored = edit_settings(curve)
    implied = migration.imply_options(1)
    write_options(curve, {k: v for k, v in implied.items() if not stored.is_property_set(k)})
    if not stored.added_as and stored.footprint == "AREA":
        _close_rings(curve)
    stored.added_as, stored.version = stored.added_as or curve.type, FORMAT_VERSION


def _close_rings(curve: Object) -> None:
    """Close an area's open splines. Each was a ring of its own, but would now be joined up."""
    if curve.type == "CURVES":
        if len(curve.data.curves) > 1:
            meshes.remove(curve.data, "cyclic")
            meshes.write(curve.data, "cyclic", np.ones(len(curve.data.curves)), "BOOLEAN", "CURVE")
        return
    loose = [spline for spline in curve.data.splines if not spline.use_cyclic_u]
    for spline in loose if len(loose) > 1 else ():
        if spline.type != "NURBS":  # closing a NURBS would change its shape
            _close_straight(spline)


def _close_straight(spline: Spline) -> None:
    """Close a spline with a straight segment, and leave the rest of it as it is."""
    places = points.places_of(spline)
    for point in spline.bezier_points[:1] + spline.bezier_points[-1:]:
        point.handle_left_type = point.handle_right_type = "FREE"
    spline.use_cyclic_u = True
    places[0, 0], places[-1, 2] = places[0, 1], places[-1, 1]
    points.set_places(spline, places)


def _migrate_tile(tile: Object) -> None:
    meshes.note_colours(mesh := tile.data, _imply_colours(mesh))
    if mesh.is_editmode:  # its vertices are out of reach until the user leaves it
        return
    if palette := tile_settings(tile).ground:
        _migrate_ground(palette)
        # A tile that was all void kept its vertices, which Blender draws as dots.
        if len(mesh.vertices) and not meshes.has_faces(mesh) and grid_meshes.has_own_faces(mesh):
            grid_meshes.remove_grid(mesh)
    elif meshes.WRITTEN in mesh.attributes and meshes.PLAN not in mesh.attributes:
        meshes.write(mesh, meshes.PLAN, _plan_of(mesh, tile), "FLOAT2")
    tile_settings(tile).version = FORMAT_VERSION


def _migrate_ground(palette: Palette) -> None:
    """Replace the GeoTIFF keys of a ground's map position with a CRS."""
    record = json.loads(palette["layout"])
    if "geo_keys" in (position := record["map_position"] or {}):
        try:
            record["map_position"] = migration.upgrade_map_position(position)
        except EarthworksError as error:  # the terrain still opens, with the CRS that it names
            log.warning("A terrain's GeoTIFF keys were not read: %s", error)
        else:
            palette["layout"] = json.dumps(record)


def _plan_of(mesh: Mesh, tile: Object) -> Floats:
    """Where an adopted mesh's vertices were when its heights were written.

    A transform may have been applied since, which only those heights can bear out.
    """
    now = meshes.read(mesh, "position").astype(np.float64)
    if before := last_transform(mesh):
        applied = np.linalg.pinv(world_matrix(tile)) @ before.matrix
        back = affine.transform_points(np.linalg.pinv(applied), now)
        back[:, 2] = meshes.read(mesh, meshes.WRITTEN)
        if (
            not np.array_equal(now[:, 2], back[:, 2])
            and affine.flag_explained(applied, back, now).all()
        ):
            return back[:, :2]
    return now[:, :2]
