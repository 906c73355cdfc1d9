"""Remember how a tile's object stands, to tell an applied transform from hand work."""

from bpy.types import Mesh

from ..data.meshes import WRITTEN
from ..data.transforms import Upright

#: On a mesh: how its object stood when it was last looked at.
_TRANSFORM = "earthworks_stance"


def earlier_transform(mesh: Mesh, transform: Upright) -> Upright | None:
    """Note how a mesh's object stands. Return how it stood before, if that was otherwise."""
    now = [*transform.plan[0], *transform.plan[1], transform.scale, transform.lift]
    before = list(mesh.get(_TRANSFORM, ()))
    if before == now or mesh.is_editmode:
        return None
    mesh[_TRANSFORM] = now
    if not before or WRITTEN not in mesh.attributes or not len(mesh.vertices):
        return None
    return Upright((tuple(before[:3]), tuple(before[3:6])), *before[6:])
