"""Have Blender's glTF exporter see sharp ground.

That comes from a modifier, and the exporter applies none unless it is told to. It calls the hooks
of this class, which it finds on each enabled add-on, for one object after another.
"""

from typing import Any

from bpy.types import Object

from .data import patches

_APPLY = "gltf_apply"


class SharpGroundHooks:
    def __init__(self) -> None:
        self._applies: bool | None = None

    def gather_node_mesh_hook(self, _: Any, obj: Object | None, settings: dict[str, Any]) -> None:
        """This comes just before an object's mesh is read."""
        if self._applies is None:
            self._applies = settings[_APPLY]
        settings[_APPLY] = self._applies or bool(obj and patches.patch_of(obj))

    def gather_node_hook(self, _: Any, obj: Object | None, settings: dict[str, Any]) -> None:
        """And this after."""
        if self._applies is not None:
            settings[_APPLY] = self._applies
