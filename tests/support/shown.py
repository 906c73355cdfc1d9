"""All that a terrain shows, and what it would show if nothing were left of earlier updates."""

import bpy
import numpy as np

import earthworks as ew
from support import seams
from support.blender import attribute, live, local, select

#: The stored fingerprints, by which an update knows that a mesh need not be computed again.
_FINGERPRINTS = "earthworks_stamp", "earthworks_patch", "earthworks_source"
_WATER = "earthworks_depth", "earthworks_flow"


def patch_of(tile):
    """The hidden object with the triangles that replace some of a tile's faces, if it has one."""
    modifier = tile.modifiers.get("Sharp Ground")
    if modifier is None:
        return None
    socket = modifier.node_group.interface.items_tree["Patch"].identifier
    if bpy.app.version < (5, 2):
        return modifier.get(socket)
    return getattr(modifier.properties.inputs, socket).value


def shown(terrain):
    """The vertices of the surfaces, by kind, and of the tiles and their patches; with their paint.

    A created tile goes by the place that it shows, since any tile may show any level of detail.
    """
    live()
    held = {kind: local(obj) for kind, obj in terrain.surfaces.items() if obj.type == "MESH"}
    if (water := terrain.surfaces.get("water")) and len(water.data.vertices):
        held |= {
            name: attribute(water.data, name) for name in _WATER if name in water.data.attributes
        }
    for tile in terrain.tiles:
        key = tuple(tile.data.get("earthworks_place", [tile.name]))
        held[key, "tile"] = local(tile)
        listed = tile.data.get("earthworks_masks", "") if len(tile.data.vertices) else ""
        masks = sorted(filter(None, listed.split("\n")))
        if (patch := patch_of(tile)) and len(patch.data.vertices):
            paint = (attribute(patch.data, it) for it in masks if it in patch.data.attributes)
            held[key, "patch"] = np.unique(np.column_stack([local(patch), *paint]), axis=0)
        held |= {(key, name): attribute(tile.data, name) for name in masks}
    return held


def shown_afresh(terrain):
    """Have the add-on forget all it knows and compute every mesh again. Return what it shows."""
    objects = *terrain.tiles, *terrain.surfaces.values()
    ew.unregister()
    for obj in objects:
        for name in _FINGERPRINTS:
            if name in obj.data:
                obj.data[name] = "spoilt"
    ew.register()
    terrain.update()
    return shown(terrain)


def are_same(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[k], other[k]) for k in one)


def assert_same(found, wanted):
    assert found.keys() == wanted.keys(), found.keys() ^ wanted.keys()
    for name, values in wanted.items():
        np.testing.assert_array_equal(found[name], values, err_msg=str(name))


def _comparable(one, other):
    """Both whole or, if their tiles show different places, only their surfaces.

    The levels of detail lag behind the active edit, so a fresh start may choose other ones.
    """
    places = [{key[0] for key in each if isinstance(key, tuple)} for each in (one, other)]
    if places[0] == places[1]:
        return one, other
    return ({key: each[key] for key in each if isinstance(key, str)} for each in (one, other))


class Snapshots:
    """Moments of a terrain's life, each to be held against a fresh start once that life is over.

    A fresh start at the time would wipe the caches and disturb the undo steps that are under test.
    So each moment is written to a file, by a call that runs no handler.
    """

    def __init__(self, folder):
        self._folder, self._taken = folder, []

    def take(self, terrain, name):
        path = self._folder / f"{name}.blend"
        self._taken.append((path, terrain.root.name, shown(terrain)))
        bpy.data.libraries.write(str(path), {bpy.context.scene})

    def assert_as_afresh(self):
        for path, name, wanted in self._taken:
            bpy.ops.wm.open_mainfile(filepath=str(path))
            root = bpy.data.objects[name]
            bpy.context.window.scene = root.users_scene[0]
            assert_same(*_comparable(shown_afresh(ew.Terrain.of(root)), wanted))
            path.unlink()


def traced_guides(edit):
    """Select an edit, and keep the hand still until the overlay has its guides."""
    select(edit.curve)
    for _ in range(1000):
        seams.tick()
        if guides := seams.guides_of(edit.curve):
            return guides
    raise AssertionError("The guides were never traced")
