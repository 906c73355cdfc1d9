"""Give a terrain its material, which shows the paint layers, and its surfaces.

The surfaces are the objects that follow the edits: roads, water, walls and centre lines. Only an
action makes them, since undo would break a pointer to a data-block that a handler had made.
"""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object

from ....core.apply.layers import NATURAL, STANDARD
from ....core.edits.presets import metre_for
from ....core.errors import EarthworksError
from ....core.meshing.colours import MATERIALS
from ....core.meshing.true_terrain import TOLERANCE
from ....formats.migration import imply_colour
from ...data import units
from ...data.members import (
    SURFACE_TYPES,
    add_member,
    collection_of,
    layer_of,
    require_out_of_hand,
    surfaces_of,
    tiles_of,
)
from ...data.node_trees import get_value, new_material
from ...data.settings import require_editable, surface_settings, terrain_settings
from ...materials import ground
from ...materials.surfaces import default_material, rescale_material
from ...outputs.surfaces import is_empty_surface, is_hand_edited, release_surface, write_surface
from ...slicing import Steps
from ...update import state
from ..updates import update_in_steps

#: The look of a terrain that does not show its paint layers.
_PLAIN_COLOUR, _PLAIN_ROUGHNESS = (0.36, 0.33, 0.26), 0.9


def create_plain_material(name: str) -> Material:
    return new_material(name, _PLAIN_COLOUR, _PLAIN_ROUGHNESS)[0]


def _is_plain(material: Material) -> bool:
    """Whether a material is as `create_plain_material` made it, so that nobody would miss it."""
    nodes = material.node_tree.nodes if material.node_tree else ()
    shader = next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)
    if len(nodes) != 2 or shader is None:
        return False
    colours = get_value(shader.inputs["Base Color"])[:3], material.diffuse_color[:3]
    roughness = get_value(shader.inputs["Roughness"])
    return np.allclose(colours, _PLAIN_COLOUR) and np.allclose(roughness, _PLAIN_ROUGHNESS)


def _find_materials(root: Object) -> list[Material]:
    slots = (slot for obj in tiles_of(root) for slot in obj.material_slots)
    return list(dict.fromkeys(slot.material for slot in slots if slot.material))


def find_user_materials(root: Object) -> list[Material]:
    """The materials on a terrain's tiles that the user has made or changed."""
    return [each for each in _find_materials(root) if not (ground.is_ours(each) or _is_plain(each))]


def find_outdated_materials(root: Object) -> list[Material]:
    return [each for each in _find_materials(root) if ground.is_ours(each) and ground.is_old(each)]


def _renew_paint(root: Object) -> None:
    """Drop the colours that the built-in layers had in format 1, and switch their rules on."""
    entries = terrain_settings(root).paint
    for entry in (each for each in entries if each.name in (*STANDARD, *NATURAL)):
        entry.property_unset("automatic")
        if np.allclose(entry.swatch, imply_colour(entry.name), atol=1e-4):
            entry.property_unset("colour")


def add_material(root: Object, *, replace: bool) -> Steps[Material]:
    """Put the layered material on all tiles. If the terrain has one already, that one is used.

    The user's own materials are refused, unless they are to be replaced. Then one of format 1 is
    put aside too, and the terrain gets the rules and colours that it has been doing without.
    """
    require_editable(root)
    if (theirs := find_user_materials(root)) and not replace:
        raise EarthworksError(
            f"'{root.name}' has a material of yours, '{theirs[0].name}'. Use replace=True to put "
            "it aside, or turn on Paint Layers and read them in your own"
        )
    terrain = state.live_terrain_of(root)
    with state.paused():
        terrain.mark_stale(curves=True)
        yield from update_in_steps(terrain)  # first, so that a refusal or Esc changes nothing
        tiles, before = terrain.placed(), _find_materials(root)
        if outdated := find_outdated_materials(root) if replace else []:
            _renew_paint(root)
        kept = [each for each in before if ground.is_ours(each) and each not in outdated]
        material = next(iter(kept), None)
        material = material or ground.new_ground(root.name, tiles.grid, 1 / units.metres_of(root))
        for obj in tiles.objects:
            if not obj.material_slots:
                obj.data.materials.append(material)
            for slot in obj.material_slots:
                if slot.material not in kept:
                    slot.material = material
        for old in (each for each in before if not each.users):
            if old in (*theirs, *outdated):
                old.use_fake_user = True  # or saving would lose it
            else:
                bpy.data.materials.remove(old)
        if material not in before:  # until now, the plain material had this name
            material.name = root.name
        terrain_settings(root).layers = True
        terrain.mark_stale()
        yield from update_in_steps(terrain, committed=True)
    return material


def resize_materials(root: Object, old_side: float, new_side: float) -> None:
    """Suit the patterns of our materials to a terrain whose longer side has changed."""
    metre = 1 / units.metres_of(root)
    for material in _find_materials(root):
        if ground.is_ours(material) and not material.library:
            ground.resize(material, old_side, new_side, metre)
    old, new = metre_for(old_side, metre), metre_for(new_side, metre)
    for obj in surfaces_of(root).values():
        for slot in obj.material_slots:
            slot.material = rescale_material(slot.material, old, new)


def add_surfaces(root: Object) -> Steps[list[str]]:
    """As `create_surfaces`, and fill them."""
    require_editable(root)
    for obj in surfaces_of(root).values():
        require_out_of_hand(obj)
    terrain = state.live_terrain_of(root)
    with state.paused():
        terrain.mark_stale(curves=True)
        yield from update_in_steps(terrain)  # first, so that a refusal or Esc changes nothing
        notes = create_surfaces(root)
        yield from update_in_steps(terrain, committed=True)
    return notes


@state.paused()
def create_surfaces(root: Object) -> list[str]:
    """Make the surfaces that are missing, and empty those that were edited by hand.

    The next update fills them. The hand's work is kept in a copy, which the notes name.
    """
    settings, surfaces, notes = terrain_settings(root), surfaces_of(root), []
    if not (surfaces or settings.is_property_set("tolerance")):
        settings.tolerance = TOLERANCE / units.metres_of(root)
    for kind in SURFACE_TYPES:
        if kind not in surfaces:
            surfaces[kind] = _create_surface(root, kind)
        elif is_hand_edited(surfaces[kind]):
            copy = _set_hand_work_aside(root, surfaces[kind])
            notes.append(f"What was edited by hand is kept as '{copy.name}'")
    settings.surfaces.clear()
    for kind in SURFACE_TYPES:
        add_member(settings.surfaces, kind, surfaces[kind])
    complete_slots(root)
    terrain = state.live_terrain_of(root)
    terrain.surfaces.invalidate()
    terrain.mark_stale()
    return notes


def complete_slots(root: Object) -> None:
    """Give the roads the material slots that they lack, as those of an older file do.

    The slots that are there keep their materials.
    """
    roads = surfaces_of(root).get("roads")
    if roads is None or roads.data.library or roads.data.override_library:
        return
    if looks := MATERIALS["roads"][len(roads.data.materials) :]:
        _add_materials(root, roads.data, looks)
        state.live_terrain_of(root).mark_stale()


def _add_materials(root: Object, mesh: Mesh, looks: Sequence[str]) -> None:
    side = max(state.live_terrain_of(root).placed().extent.size)
    metre = metre_for(side, 1 / units.metres_of(root))
    for look in looks:
        mesh.materials.append(default_material(look, metre))


def _create_surface(root: Object, kind: str) -> Object:
    name = f"{root.name[:48]} {kind.replace('_', ' ').title()}"
    if SURFACE_TYPES[kind] == "MESH":
        _add_materials(root, data := bpy.data.meshes.new(name), MATERIALS[kind])
    else:
        data = lines = bpy.data.curves.new(name, "CURVE")
        lines.dimensions, lines.twist_mode = "3D", "Z_UP"
    obj = bpy.data.objects.new(name, data)
    surface_settings(obj).terrain = root
    if obj.active_material:  # Solid view shows this, while it colours the ground by its layers
        obj.color = obj.active_material.diffuse_color
    obj.lock_location = obj.lock_rotation = obj.lock_scale = True, True, True
    write_surface(obj, [], np.eye(4))
    collection_of(root).objects.link(obj)
    layer = layer_of(root)
    layer.update()
    if obj.type == "CURVE" and obj.visible_get(view_layer=layer):
        obj.hide_set(True, view_layer=layer)  # or it would take the clicks meant for the edits
    return obj


def _set_hand_work_aside(root: Object, surface: Object) -> Object:
    """Return a plain copy of a surface, and empty the surface itself.

    The surface stays the same object, since the user's nodes and modifiers may point to it.
    """
    copy = surface.copy()
    copy.data = surface.data.copy()
    copy.name = copy.data.name = f"{surface.name[:52]} Edited"
    release_surface(copy)
    for collection in surface.users_collection:
        collection.objects.link(copy)
    if surface.hide_get(view_layer=(layer := layer_of(root))):
        layer.update()
        copy.hide_set(True, view_layer=layer)
    surface.shape_key_clear()
    if surface.type == "MESH":
        surface.vertex_groups.clear()
    write_surface(surface, [], np.eye(4))
    return copy


def remove_surfaces(root: Object, *, keep: bool) -> None:
    """Delete the surfaces, or `keep` them as plain objects. Those edited by hand always stay."""
    doomed = []
    for obj in surfaces_of(root).values():
        if is_hand_edited(obj) or (keep and not is_empty_surface(obj)):
            release_surface(obj)
        else:
            doomed.append(obj)
    terrain_settings(root).surfaces.clear()
    data = {obj.data for obj in doomed}
    materials = {material for block in data for material in block.materials if material}
    bpy.data.batch_remove(doomed)
    for blocks in data, materials:
        bpy.data.batch_remove([block for block in blocks if not block.users])
