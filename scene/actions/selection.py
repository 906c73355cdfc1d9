"""Which terrain and which edit the interface is about. Safe to ask while drawing."""

from bpy.types import Context, Object

from ..data.members import active_curve, edit_root, is_root, root_of, roots_in
from ..update import state


def roots(context: Context) -> list[Object]:
    known = state.current().in_scene.get(context.scene.session_uid)
    return roots_in(context.scene.objects) if known is None else [each.root for each in known]


def root(context: Context) -> Object | None:
    """The terrain of the active object, or of the selection, or else the scene's last."""
    for obj in (context.view_layer.objects.active, *context.view_layer.objects.selected[:8]):
        if obj and (found := root_of(obj)) and is_root(found):
            return found
    return next(reversed(roots(context)), None)


def curve(context: Context) -> Object | None:
    found = root(context)
    return active_curve(found) if found else None


def other_curves(context: Context) -> list[Object]:
    """The selected edits, of any terrain, besides the active one."""
    active = curve(context)
    return [obj for obj in context.view_layer.objects.selected if obj != active and edit_root(obj)]


def is_excluded(context: Context, obj: Object) -> bool:
    return bool(context.view_layer.objects.get(obj.name) != obj)


def bring_out(context: Context, obj: Object) -> None:
    """Select one object of an excluded collection. The rest stay out of the view layer."""
    if is_excluded(context, obj):
        context.scene.collection.objects.link(obj)
    select_only(context, [obj])


def select_only(context: Context, objects: list[Object]) -> None:
    context.view_layer.update()
    for obj in context.view_layer.objects.selected[:]:
        obj.select_set(False)
    for obj in (obj for obj in objects if obj.visible_get()):
        obj.select_set(True)
        context.view_layer.objects.active = obj
