"""Stand a draft in for the tiles that an edit is being dragged over.

A draft is no part of the file. The overlay draws it, and only the viewport's own evaluated copies
of those tiles are made to show as bounds. So undo, saving, renders and exports cannot see one.
"""

import time
from collections.abc import Iterable, Mapping

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...core.apply.stack import Stack
from ...core.arrays import Floats, Heights
from ...core.edits.shapes import Edit
from ...core.geometry.lines import looped
from ...core.geometry.rect import Rect
from ...core.terrain.drafting import Drafter, DraftMesh
from ..data.transforms import transformed
from ..tiles.base import Tiles
from .curve_cache import CachedCurve
from .outcome import Outcome

#: How many vertices are drawn, and how many samples are resolved on, at full effort.
_VERTICES, _SURVEYED = 70_000, 30_000
#: A draft that takes longer than this many seconds gets less effort, down to the least.
_SECONDS, _LEAST_EFFORT = 0.022, 1 / 16
#: Of more curves than this, the rest stay where they were until the hand is still.
_MOST_CURVES = 16


class Draft:
    def __init__(self) -> None:
        self.mesh: DraftMesh | None = None
        #: From the mesh's coordinates to the world.
        self.matrix: Floats = np.eye(4)
        #: The colour that the tiles have in Solid view.
        self.colour = 0.8, 0.8, 0.8
        self.curves: set[int] = set()
        #: The ends of their segments in the world, as (2n, 3). The mesh covers Blender's own lines.
        self.lines: Heights = np.empty((0, 3), dtype=np.float32)
        #: When the last change came, by `time.monotonic`.
        self.changed = 0.0
        #: How long the exact work behind it has taken so far.
        self.seconds = 0.0
        #: For whoever draws it: the triangles that the graphics card has, and its handle on them.
        self.uploaded: tuple[object, object] = None, None
        self._drafter: Drafter | None = None
        self._effort = 1.0
        #: The tiles that show what has since been moved, by index.
        self._outdated: set[int] = set()
        #: The tiles that it stands in for, by `session_uid`.
        self._hidden: set[int] = set()

    def show(
        self,
        tiles: Tiles,
        outcome: Outcome,
        behind: set[int],
        read: Mapping[int, CachedCurve],
        moved: set[int],
        depsgraph: Depsgraph,
    ) -> None:
        """Show the `moved` curves as they have been `read`. Tiles not `behind` show `outcome`."""
        started, fresh = time.perf_counter(), self._drafter is None or not moved <= self.curves
        self.curves |= moved
        drafted = sorted(self.curves)[:_MOST_CURVES]
        old = [each.grading for uid in drafted for each in outcome.of_uid(uid) if each.grading]
        self._outdated |= behind | tiles.meeting(rect for each in old for rect in each.region)
        if self._drafter is None or fresh:
            others = Stack(each for each in outcome.stack.gradings if each not in old)
            self._drafter = Drafter(tiles.ground, others)
        edits = [edit for uid in drafted if uid in read for edit in read[uid].edits]
        self.lines = transformed(tiles.frame.to_world, _segments(edits)).astype(np.float32)
        stack = self._drafter.resolve(edits, self._effort * _SURVEYED).stack
        under = tiles.meeting(rect for each in stack.gradings for rect in each.region)
        shown = _in_view(tiles, sorted((self._outdated | under) - tiles.refused.keys()))
        rects = [Rect(*tiles.bounds[index].tolist()).clipped(tiles.extent) for index in shown]
        self.mesh = self._drafter.mesh(stack, rects, self._effort * _VERTICES) if rects else None
        self.matrix = tiles.frame.to_world.copy()
        self.matrix[:, 3] = self.matrix @ (*tiles.grid.origin, 0, 1)
        objects = [tiles.objects[index] for index in shown]
        if objects and objects[0].active_material:
            self.colour = objects[0].active_material.diffuse_color[:3]
        uids = {obj.session_uid for obj in objects}
        _show_as_they_are((tiles.objects[tiles.index[u]] for u in self._hidden - uids), depsgraph)
        self._hidden = uids
        self.hide(tiles, depsgraph)
        if not fresh:
            self._pace(time.perf_counter() - started)
        self.changed = time.monotonic()

    def hide(self, tiles: Tiles, depsgraph: Depsgraph) -> None:
        """Do this again after writing tiles, since Blender then makes new evaluated copies."""
        for uid in self._hidden:
            _display(tiles.objects[tiles.index[uid]], "BOUNDS", depsgraph)

    def end(self) -> None:
        """It holds no object, so this is safe whatever has been deleted or undone."""
        objects = [obj for obj in bpy.data.objects if obj.session_uid in self._hidden]
        for scene in bpy.data.scenes:
            for layer in scene.view_layers:
                if layer.depsgraph:
                    _show_as_they_are(objects, layer.depsgraph)

    def _pace(self, seconds: float) -> None:
        if seconds > _SECONDS:
            self._effort = max(self._effort / 2, _LEAST_EFFORT)
        elif seconds < _SECONDS / 4:
            self._effort = min(self._effort * 2, 1.0)


def _segments(edits: Iterable[Edit]) -> Floats:
    lines = (looped(line) if edit.closed else line for edit in edits for line in edit.lines)
    return np.concatenate([np.empty((0, 3)), *(line.repeat(2, axis=0)[1:-1] for line in lines)])


def _display(obj: Object, display_type: str, depsgraph: Depsgraph) -> None:
    copy = obj.evaluated_get(depsgraph)
    if copy.is_evaluated and copy.display_type != display_type:
        copy.display_type = display_type


def _show_as_they_are(objects: Iterable[Object], depsgraph: Depsgraph) -> None:
    for obj in objects:
        _display(obj, obj.display_type, depsgraph)


def _in_view(tiles: Tiles, indices: list[int]) -> list[int]:
    """The visible tiles whose bounds do not lie wholly off one side of every 3D view."""
    indices = [index for index in indices if tiles.objects[index].visible_get()]
    corners = np.ones((len(indices), 8, 4))
    for own, index in zip(corners, indices, strict=True):
        own[:, :3] = tiles.objects[index].bound_box
        own[:] = own @ tiles.transforms[index].matrix.T
    seen = np.zeros(len(indices), dtype=bool)
    for window in bpy.context.window_manager.windows:
        for area in (each for each in window.screen.areas if each.type == "VIEW_3D"):
            for region in (each for each in area.regions if each.type == "WINDOW"):
                x, y, _, w = np.moveaxis(corners @ np.array(region.data.perspective_matrix).T, 2, 0)
                seen |= ~np.array([x > w, x < -w, y > w, y < -w]).all(axis=2).any(axis=0)
    return [index for index, is_seen in zip(indices, seen, strict=True) if is_seen]
