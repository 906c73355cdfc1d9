"""Stand a draft in for the tiles that an edit is being dragged over.

A draft is no part of the file. The overlay draws it, and only the viewport's own evaluated copies
of those tiles are made to show as bounds. So undo, saving, renders and exports cannot see one.
"""

import time
from collections import deque
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ...core.apply.stack import Stack
from ...core.arrays import Flags, Floats, Heights
from ...core.edits.shapes import Edit
from ...core.geometry.lines import looped
from ...core.geometry.rect import Rect
from ...core.geometry.region import Region
from ...core.resolve.edit import ResolvedEdit
from ...core.terrain.draft_mesh import DraftMesh
from ...core.terrain.drafting import Drafter
from ..data.members import surfaces_of
from ..data.transforms import transformed
from ..outputs.surfaces import LiveSurfaces
from ..tiles.base import Tiles
from .curve_cache import CachedCurve
from .outcome import Outcome

#: The most vertices that are drawn: at first, and once there has been time for more, step by step.
_COARSE, _FINE = 25_000, 100_000
#: Making and drawing a fine mesh takes about so many times as long. A road that follows those that
#: it meets takes about so many times as long as a dragged edit.
_DEARER, _FOLLOWER = 4, 2
#: Either is taken on if a step would then take no more than so many seconds.
QUICK = 0.008
#: Neither is ever taken back, so both go by the slowest of so many steps.
STEADY = 3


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
        #: What came of each of those curves, and the edits that it shows.
        self.results: dict[int, list[ResolvedEdit]] = {}
        self.stack = Stack()
        #: When the last change came, by `time.monotonic`.
        self.changed = 0.0
        #: How long the exact work behind it has taken so far.
        self.seconds = 0.0
        #: For whoever draws it: the triangles that the graphics card has, and its handle on them.
        self.uploaded: tuple[object, object] = None, None
        #: How long they last took over it.
        self.drawing = 0.0
        #: With the outcome that it started from.
        self._drafter: tuple[Outcome, Drafter] | None = None
        self._vertices = _COARSE
        #: How long the last steps would have taken with a fine mesh, and with one more follower.
        self._foreseen: deque[tuple[float, float]] = deque(maxlen=STEADY)
        #: Which tiles can be seen, and the views that that holds for.
        self._seen: tuple[object, dict[int, bool]] = None, {}
        #: The tiles that it stands in for, by `session_uid`.
        self._hidden: set[int] = set()
        #: The surfaces that it would belie, which are hidden with them.
        self.surfaces: set[int] = set()

    def show(
        self,
        tiles: Tiles,
        outcome: Outcome,
        behind: set[int],
        read: Mapping[int, CachedCurve],
        moved: set[int],
        tied: set[int],
        surfaces: LiveSurfaces,
        depsgraph: Depsgraph,
    ) -> None:
        """Show the `moved` curves as they have been `read`. Tiles not `behind` show `outcome`.

        Those `tied` to them are shown too, if there is time.
        """
        fresh = not moved <= self.curves
        self.curves |= moved
        places = {uid: outcome.places_of(uid) for uid in self.curves}
        if fresh or self._drafter is None or self._drafter[0] is not outcome:
            dragged = [place for span in places.values() for place in span]
            at_hand = partial(tiles.shown, behind=set(behind))
            brush, baked = outcome.masks.brush, outcome.masks.baked
            self._drafter = (
                outcome,
                Drafter(tiles.ground, outcome.resolved, dragged, at_hand, brush, baked),
            )
        drafter = self._drafter[1]
        edits = [(places[u].start, edit) for u in places if u in read for edit in read[u].edits]
        lines = _segments(edit for _, edit in edits)
        self.lines = transformed(tiles.frame.to_world, lines).astype(np.float32)
        began = time.perf_counter()
        along = (zip(outcome.places_of(u), read[u].edits, strict=False) for u in tied & read.keys())
        stack = self.stack = drafter.resolve(edits, dict(chain.from_iterable(along)))
        self.results = {
            uid: [each for at, each in drafter.results if at == span.start]
            for uid, span in places.items()
        }
        changed = Region.joining([drafter.vacated, *(each.region for each in stack.gradings)])
        shown = self._in_view(
            tiles, sorted((behind | tiles.meeting(changed)) - tiles.refused.keys())
        )
        rects = [Rect(*tiles.bounds[index].tolist()).clipped(tiles.extent) for index in shown]
        started = time.perf_counter()
        self.mesh = drafter.mesh(stack, rects, self._vertices) if rects else None
        if rects:
            now = time.perf_counter()
            self._improve(drafter, now - began, now - started, len(stack.gradings))
        self.matrix = tiles.frame.to_world.copy()
        self.matrix[:, 3] = self.matrix @ (*tiles.grid.origin, 0, 1)
        objects = [tiles.objects[index] for index in shown]
        if objects and objects[0].active_material:
            self.colour = objects[0].active_material.diffuse_color[:3]
        uids = {obj.session_uid for obj in objects}
        _show_as_they_are((tiles.objects[tiles.index[u]] for u in self._hidden - uids), depsgraph)
        self._hidden = uids
        self.surfaces |= surfaces.meeting(changed)
        self.hide(tiles, depsgraph)
        self.changed = time.monotonic()

    def _improve(self, drafter: Drafter, seconds: float, meshing: float, edits: int) -> None:
        """Spend the time that steps leave: on the roads that meet the edits, or else the mesh."""
        with_fine = seconds - meshing + _DEARER * (meshing + self.drawing)
        with_follower = seconds * (1 + _FOLLOWER / max(edits, 1))
        self._foreseen.append((with_fine, with_follower))
        if len(self._foreseen) == STEADY:
            with_fine, with_follower = map(max, zip(*self._foreseen, strict=True))
            if with_follower < QUICK and drafter.allow_follower():
                self._foreseen.clear()
            elif with_fine < QUICK:
                self._vertices = _FINE

    def _in_view(self, tiles: Tiles, indices: list[int]) -> list[int]:
        if self._seen[0] != (views := _views()):
            self._seen = views, {}
        seen = self._seen[1]
        if new := [index for index in indices if index not in seen]:
            seen.update(zip(new, _are_seen(tiles, new, views).tolist(), strict=True))
        return [index for index in indices if seen[index] and tiles.objects[index].visible_get()]

    def hide(self, tiles: Tiles, depsgraph: Depsgraph) -> None:
        """Do this again after writing tiles, since Blender then makes new evaluated copies."""
        for uid in self._hidden:
            _display(tiles.objects[tiles.index[uid]], "BOUNDS", depsgraph)
        for obj in surfaces_of(tiles.root).values() if self.surfaces else ():
            if obj.session_uid in self.surfaces:
                _display(obj, "BOUNDS", depsgraph)

    def clear(self) -> None:
        """Show the tiles again. This is safe whatever has been deleted or undone."""
        hidden, self.surfaces = self._hidden | self.surfaces, set()
        objects = [obj for obj in (bpy.data.objects if hidden else ()) if obj.session_uid in hidden]
        for scene in bpy.data.scenes:
            for layer in scene.view_layers:
                if layer.depsgraph:
                    _show_as_they_are(objects, layer.depsgraph)
        self.mesh, self.lines, self._drafter, self._hidden = None, self.lines[:0], None, set()
        self._seen, self.results = (None, {}), {}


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


def _views() -> list[Matrix | None]:
    """From the world to each 3D view's clip space. One that has yet to be drawn has none."""
    screens = (window.screen for window in bpy.context.window_manager.windows)
    areas = (area for screen in screens for area in screen.areas if area.type == "VIEW_3D")
    views = (region.data for area in areas for region in area.regions if region.type == "WINDOW")
    return [view and view.perspective_matrix.copy() for view in views]


def _are_seen(tiles: Tiles, indices: list[int], views: list[Matrix | None]) -> Flags:
    """Which tiles have bounds that do not lie wholly off one side of every view."""
    corners = np.ones((len(indices), 8, 4))
    for own, index in zip(corners, indices, strict=True):
        own[:, :3] = [corner[:] for corner in tiles.objects[index].bound_box]
        own[:] = own @ tiles.transforms[index].matrix.T
    seen = np.full(len(indices), None in views)
    for view in filter(None, views):
        x, y, _, w = np.moveaxis(corners @ np.array(view).T, 2, 0)
        seen |= ~np.array([x > w, x < -w, y > w, y < -w]).all(axis=2).any(axis=0)
    return seen
