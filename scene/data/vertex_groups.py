"""Read and write an object's vertex groups as arrays of weights."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

import numpy as np
from bpy.types import Object

from ...core.arrays import Heights
from . import meshes


def read_groups(obj: Object) -> dict[str, Heights]:
    """The (n,) weights of each vertex group. Blender has no way to read them in bulk."""
    weights = np.zeros((len(obj.vertex_groups), len(obj.data.vertices)), np.float32)
    for index, vertex in enumerate(obj.data.vertices) if len(weights) else ():
        for each in vertex.groups:
            if each.group < len(weights):
                weights[each.group, index] = each.weight
    return dict(zip(obj.vertex_groups.keys(), weights, strict=True))


def write_group(obj: Object, name: str, weights: Heights) -> None:
    """Set a vertex group, which is made if it is missing. Vertices of weight zero are left out."""
    group = obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)
    group.remove(np.flatnonzero(weights == 0).tolist())
    members = zip(weights[weights != 0].tolist(), np.flatnonzero(weights).tolist(), strict=True)
    for weight, alike in groupby(sorted(members), key=itemgetter(0)):
        group.add([index for _, index in alike], weight, "REPLACE")


def restore_groups(obj: Object, names: Iterable[str]) -> None:
    """Turn attributes back into the vertex groups that they were before Blender 4.2 joined them."""
    for name in names:
        if meshes.has_point_attributes(obj.data, name):
            weights = meshes.read(obj.data, name)
            meshes.remove(obj.data, name)
            write_group(obj, name, weights)
