"""Give a terrain the material that shows its paint layers."""

import bpy
import numpy as np
from bpy.types import Material, Object

from ...core.errors import EarthworksError
from ..data import units
from ..data.members import surfaces_of, tiles_of
from ..data.settings import require_editable
from ..materials import ground
from ..materials.surfaces import with_metre
from ..slicing import Steps
from ..update import state
from . import waiting
from .creating import EARTH


def _materials(root: Object) -> list[Material]:
    slots = (slot for obj in tiles_of(root) for slot in obj.material_slots)
    return list(dict.fromkeys(slot.material for slot in slots if slot.material))


def _is_plain(material: Material) -> bool:
    """Whether it is the one that a created terrain starts with, and unchanged."""
    nodes = material.node_tree.nodes if material.node_tree else ()
    shader = next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)
    if len(nodes) != 2 or shader is None:
        return False
    colours = shader.inputs["Base Color"].default_value[:3], material.diffuse_color[:3]
    return np.allclose(colours, EARTH) and np.isclose(shader.inputs["Roughness"].default_value, 0.9)


def users_materials(root: Object) -> list[Material]:
    return [each for each in _materials(root) if not (ground.is_ours(each) or _is_plain(each))]


def add_material(root: Object, *, replace: bool) -> Steps[Material]:
    """A terrain that has it already keeps it as it is."""
    require_editable(root)
    if (theirs := users_materials(root)) and not replace:
        raise EarthworksError(
            f"'{root.name}' has a material of yours, '{theirs[0].name}'. Use replace=True to put "
            "it aside, or turn on Paint Layers and read them in your own"
        )
    terrain = state.evaluation_of(root)
    with state.paused():
        terrain.mark_stale(curves=True)
        yield from waiting.updating(terrain)  # a refusal, or Esc, changes nothing
        tiles = terrain.placed()
        before, metre = _materials(root), 1 / units.metres_of(root)
        material = next(filter(ground.is_ours, before), None)
        material = material or ground.new_ground(root.name, tiles.grid, metre)
        for obj in tiles.objects:
            if not obj.material_slots:
                obj.data.materials.append(material)
            for slot in (each for each in obj.material_slots if not ground.is_ours(each.material)):
                slot.material = material
        for old in (each for each in before if not each.users):
            if old in theirs:
                old.use_fake_user = True  # or saving would lose it
            else:
                bpy.data.materials.remove(old)
        if material not in before:  # the plain one had taken the name
            material.name = root.name
        root.earthworks_terrain.layers = True
        terrain.mark_stale()
        yield from waiting.updating(terrain, committed=True)
    return material


def resize_materials(root: Object, side: float, new_side: float) -> None:
    """Suit the patterns of our materials to a terrain whose longer side has changed."""
    metre = 1 / units.metres_of(root)
    for material in filter(ground.is_ours, _materials(root)):
        if not material.library:
            ground.resize(material, side, new_side, metre)
    old, new = (ground.metre_for(each, metre) for each in (side, new_side))
    for obj in surfaces_of(root).values():
        for slot in obj.material_slots:
            slot.material = with_metre(slot.material, old, new)
