"""Keep what the user paints over the layers' colours.

Solid view shows one colour attribute, and Vertex Paint works on that one. So the layers and the
user share `COLOUR`, and `PAINTED` says which vertices are the user's.
"""

from collections.abc import Callable

import numpy as np
from bpy.types import Mesh

from ...core.apply.layers import LAYER, colours
from ...core.apply.masks import COLOUR, PAINTED
from ...core.arrays import Heights
from . import meshes

#: The layers' colours are rounded, so a smaller difference from them is not paint.
_FAINTEST = 0.01
#: Paint that differs by this much hides the material, so that a soft brush fades into that.
_OPAQUE = 0.15


def take(mesh: Mesh) -> None:
    """Mark the vertices whose colour is not that of their layers."""
    owned = meshes.owned_masks(mesh)
    if COLOUR not in owned:
        return
    if COLOUR not in mesh.attributes:  # deleting it is the way to erase the paint
        meshes.remove(mesh, PAINTED)
        return
    layers = [name for name in owned if name.startswith(LAYER)]
    if not len(mesh.vertices) or not all(map(meshes.on_points(mesh), [COLOUR, *layers])):
        return
    weights = {name.removeprefix(LAYER): meshes.read(mesh, name) for name in layers}
    differences = np.abs(meshes.read(mesh, COLOUR) - colours(weights))
    if differences.max() <= _FAINTEST and PAINTED not in mesh.attributes:
        return
    differences, before = differences.max(axis=1), cover_of(mesh)
    # Undo in Vertex Paint restores only the colours, so a mark goes when its colour does.
    cover = np.maximum(np.minimum(differences / _OPAQUE, 1), before) * (differences > _FAINTEST)
    # Vertices that came from another mesh have no layers yet.
    cover = np.where(sum(weights.values()) > 0.99, cover, before)
    if not np.array_equal(cover, before):
        meshes.write(mesh, PAINTED, cover)
        mesh.update()


def cover_of(mesh: Mesh) -> Heights:
    if PAINTED in mesh.attributes:
        return meshes.read(mesh, PAINTED)
    return np.zeros(len(mesh.vertices), np.float32)


def keeper(mesh: Mesh) -> Callable[[Heights], None]:
    """A function that puts the mesh's paint, as it is now, back into new colours for it."""
    if not all(map(meshes.on_points(mesh), [COLOUR, PAINTED])):
        return lambda new: None
    painted = np.flatnonzero(meshes.read(mesh, PAINTED))
    own = meshes.read(mesh, COLOUR)[painted]

    def put_back(new: Heights) -> None:
        new.reshape(-1, 4)[painted] = own

    return put_back
