"""Remember how a tile's object stands, to tell an applied transform from hand work."""

from bpy.types import Mesh

from ..data.meshes import WRITTEN
from ..data.transforms import Upright

#: On a mesh: how its object stood when it was last looked at.
_TRANSFORM = "earthworks_stance"


def stored_transform(mesh: Mesh) -> Upright | None:
    if not (stored := list(mesh.get(_TRANSFORM, ()))):
        return None
    return Upright((tuple(stored[:3]), tuple(stored[3:6])), *stored[6:])


def earlier_transform(mesh: Mesh, transform: Upright) -> Upright | None:
    """Note how a mesh's object stands. Return how it stood before, if that was otherwise."""
    before = stored_transform(mesh)
    if before == transform or mesh.is_editmode:
        return None
    mesh[_TRANSFORM] = [*transform.plan[0], *transform.plan[1], transform.scale, transform.lift]
    return before if WRITTEN in mesh.attributes and len(mesh.vertices) else None
