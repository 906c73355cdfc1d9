"""Find which terrain and which edit the interface is about, and change the selection.

The `find` functions change nothing and compute nothing, so a panel may call them while it draws.
"""

from bpy.types import Context, Object

from ..data.members import active_curve, edit_root, is_root, root_of, roots_in
from ..update import state
from ..update.live_terrain import LiveTerrain


def find_live_terrain(root: Object | None) -> LiveTerrain | None:
    """What the live update knows of a terrain. None if it has yet to meet the terrain."""
    return state.current().terrains.get(root.session_uid) if root else None


def find_live_terrains(context: Context) -> list[LiveTerrain]:
    """What the live update knows of the terrains in the scene."""
    return state.current().in_scene.get(context.scene.session_uid, [])


def find_roots(context: Context) -> list[Object]:
    """The roots of the terrains in the scene."""
    known = state.current().in_scene.get(context.scene.session_uid)
    return roots_in(context.scene.objects) if known is None else [each.root for each in known]


def find_root(context: Context) -> Object | None:
    """The terrain of the active object, or of the selection, or else the scene's last."""
    for obj in (context.view_layer.objects.active, *context.view_layer.objects.selected[:8]):
        if obj and (root := root_of(obj)) and is_root(root):
            return root
    return next(reversed(find_roots(context)), None)


def find_curve(context: Context) -> Object | None:
    """The active edit of the terrain that `find_root` gives."""
    root = find_root(context)
    return active_curve(root) if root else None


def find_other_curves(context: Context) -> list[Object]:
    """The selected edits, of any terrain, besides the active one."""
    active = find_curve(context)
    return [obj for obj in context.view_layer.objects.selected if obj != active and edit_root(obj)]


def is_excluded(context: Context, obj: Object) -> bool:
    """Whether an object is in no collection of the view layer, so that it cannot be selected."""
    return bool(context.view_layer.objects.get(obj.name) != obj)


def bring_out(context: Context, obj: Object) -> None:
    """Select one object of an excluded collection. The rest stay out of the view layer."""
    if is_excluded(context, obj):
        context.scene.collection.objects.link(obj)
    select_only(context, [obj])


def select_only(context: Context, objects: list[Object]) -> None:
    """Select those of some objects that are visible, and make the last of them active."""
    context.view_layer.update()
    for obj in context.view_layer.objects.selected[:]:
        obj.select_set(False)
    for obj in objects:
        if obj.visible_get():
            obj.select_set(True)
            context.view_layer.objects.active = obj
