"""A copy in memory of a mesh that has sharp ground, in case the user applies our modifier.

That deletes the cut faces with the ground that they carried, and leaves holes under the paving.
"""

import numpy as np
from bpy.types import Mesh, Object

from ...data import meshes, patches
from .. import paintwork

#: Blender makes these itself, and they differ from version to version.
_LEFT_OUT = ".select", ".vs.", ".es.", ".pn.", "custom_normal"


def is_applied(mesh: Mesh) -> bool:
    return patches.SLOT in mesh.attributes


def disown_applied(mesh: Mesh) -> None:
    """The patch's vertices have no ground, so have such a mesh count as remeshed."""
    if is_applied(mesh):
        meshes.remove(mesh, meshes.GROUND, meshes.WRITTEN, meshes.PLAN, meshes.ANCHORED)


class Spare:
    def __init__(self, obj: Object) -> None:
        mesh = obj.data
        self._counts = len(mesh.vertices), len(mesh.edges), len(mesh.loops), len(mesh.polygons)
        self._starts = meshes.gather(mesh.polygons, "loop_start", dtype=np.int32)
        self._groups = meshes.read_groups(obj)
        kinds = {each.name: (each.data_type, each.domain) for each in mesh.attributes}
        self._attributes = {
            name: (meshes.read(mesh, name), *kind)
            for name, kind in kinds.items()
            if kind[0] != "STRING" and not name.startswith(_LEFT_OUT)
        }

    def put_back(self, obj: Object) -> None:
        """Into the object's mesh, which keeps its materials."""
        mesh, choices = obj.data, paintwork.choices_of(obj.data)
        mesh.clear_geometry()
        elements = mesh.vertices, mesh.edges, mesh.loops, mesh.polygons
        for each, count in zip(elements, self._counts, strict=True):
            each.add(count)
        mesh.polygons.foreach_set("loop_start", self._starts)
        meshes.remove(mesh, "sharp_face")
        for name, stored in self._attributes.items():
            meshes.write(mesh, name, *stored)
        for name, weights in self._groups.items():
            meshes.write_group(obj, name, weights)
        paintwork.choose(mesh, choices)
        mesh.update()
