"""Stand a draft in for the tiles that an edit is being dragged over.

A draft is no part of the file. The overlay draws it, and only the viewport's own evaluated copies
of those tiles are made to show as bounds. So undo, saving, renders and exports cannot see one.
"""

import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ...core.arrays import Flags, Floats, Heights
from ...core.drafts import Drafter, DraftMesh
from ...core.edits.shapes import Edit
from ...core.geometry.lines import close_loop
from ...core.geometry.region import Rect, Region
from ...core.resolve.edit import ResolvedEdit
from ..data.members import surfaces_of
from ..data.transforms import transform_points
from ..slicing import Steps
from ..tiles.base import Tiles
from .curve_cache import CurveCache
from .outcome import Outcome

#: The most vertices that are drawn: at first, and once the steps have shown time for more.
_COARSE, _FINE = 25_000, 100_000
#: A fine mesh takes about this many times as long to make and draw as a coarse one.
_FINE_COST = 4
#: A side road that follows the drag takes about this many times as long as a dragged edit.
_FOLLOWER_COST = 2
#: A draft takes on either, if its steps would then take no more than this many seconds.
QUICK = 0.008
#: Neither is ever given up again, so the choice goes by the slowest of this many steps.
STEADY = 3


@dataclass
class DragRecord:
    """How a terrain's last drags went. `pacing` goes by it, to choose between exact and draft."""

    #: The curves, or the root, whose last change took too long to follow exactly.
    slow: set[int] = field(default_factory=set)
    #: How many exact steps in a row have taken a little longer than a frame.
    overruns: int = 0


class Draft:
    """Objects go by their `session_uid`."""

    def __init__(self) -> None:
        #: The dragged curves, and what came of each.
        self.curves: set[int] = set()
        self.results: dict[int, list[ResolvedEdit]] = {}
        #: When the last change came, by `time.monotonic`.
        self.changed_at = 0.0
        #: The exact update that is to replace the draft, and the seconds that it has taken so far.
        self.exact_update: Steps[Tiles] | None = None
        self.exact_seconds = 0.0

        #: What the overlay draws: the mesh, its matrix to the world, and the tiles' Solid colour.
        self.mesh: DraftMesh | None = None
        self.matrix: Floats = np.eye(4)
        self.colour = 0.8, 0.8, 0.8
        #: The ends of the curves' segments in the world, as (2n, 3), since the mesh covers them.
        self.lines: Heights = np.empty((0, 3), dtype=np.float32)
        #: For the overlay: the triangles that the graphics card has, and its handle on them.
        self.uploaded: tuple[object, object] = None, None
        #: The seconds that the overlay last took to draw the mesh.
        self.drawing = 0.0

        #: The tiles that the draft stands in for, and the surfaces that would contradict it.
        self._hidden_tiles: set[int] = set()
        self.hidden_surfaces: set[int] = set()
        #: The drafter, and the outcome that it started from.
        self._drafter: tuple[Outcome, Drafter] | None = None
        self._vertices = _COARSE
        #: How long the last steps would have taken with a fine mesh, and with one more follower.
        self._estimates: deque[tuple[float, float]] = deque(maxlen=STEADY)
        #: The 3D views as last seen, and whether each tile shows in any of them.
        self._seen: tuple[object, dict[int, bool]] = None, {}

    def update(
        self,
        tiles: Tiles,
        outcome: Outcome,
        behind: set[int],
        curves: CurveCache,
        moved: set[int],
        depsgraph: Depsgraph,
    ) -> Region:
        """Draft the `moved` curves as they have now been read, and return where that has effect.

        The tiles show `outcome`, but for those that are `behind`. Side roads that are tied to the
        curves are drafted too, if there is time. Call `hide` afterwards.
        """
        has_new_curves = not moved <= self.curves
        self.curves |= moved
        places, read = {uid: outcome.places_of(uid) for uid in self.curves}, curves.read
        if has_new_curves or self._drafter is None or self._drafter[0] is not outcome:
            dragged = [place for span in places.values() for place in span]
            at_hand = partial(tiles.read_written, behind=set(behind))
            drafter = Drafter(tiles.ground, outcome.resolved, dragged, at_hand, outcome.masks)
            self._drafter = outcome, drafter
        drafter = self._drafter[1]
        edits = [(places[u].start, edit) for u in places if u in read for edit in read[u].edits]
        lines = _segments(edit for _, edit in edits)
        self.lines = transform_points(tiles.frame.to_world, lines).astype(np.float32)

        began = time.perf_counter()
        tied = {
            place: edit
            for uid in curves.tied & read.keys()
            for place, edit in zip(outcome.places_of(uid), read[uid].edits, strict=False)
        }
        stack = drafter.resolve(edits, tied)
        self.results = {
            uid: [each for at, each in drafter.results if at == span.start]
            for uid, span in places.items()
        }
        changed = Region.join([drafter.vacated, *(each.region for each in stack.gradings)])
        shown = self._in_view(
            tiles, (behind | tiles.find_concerned(changed)) - tiles.refused.keys()
        )
        rects = [Rect(*tiles.bounds[index].tolist()).clip(tiles.extent) for index in shown]
        resolved = time.perf_counter()
        self.mesh = drafter.mesh(stack, rects, self._vertices) if rects else None
        if rects:
            now = time.perf_counter()
            self._use_spare_time(drafter, now - began, now - resolved, len(stack.gradings))
        self._stand_in_for(tiles, shown, depsgraph)
        self.changed_at = time.monotonic()
        return changed

    def _stand_in_for(self, tiles: Tiles, shown: list[int], depsgraph: Depsgraph) -> None:
        self.matrix = tiles.frame.to_world.copy()
        self.matrix[:, 3] = self.matrix @ (*tiles.grid.origin, 0, 1)
        objects = [tiles.objects[index] for index in shown]
        if objects and objects[0].active_material:
            self.colour = objects[0].active_material.diffuse_color[:3]
        uids = {obj.session_uid for obj in objects}
        _show_as_they_are(
            (tiles.objects[tiles.index[u]] for u in self._hidden_tiles - uids), depsgraph
        )
        self._hidden_tiles = uids

    def _use_spare_time(self, drafter: Drafter, seconds: float, meshing: float, edits: int) -> None:
        """Draft one more side road if the steps leave time for it, or else a finer mesh."""
        with_fine = seconds - meshing + _FINE_COST * (meshing + self.drawing)
        with_follower = seconds * (1 + _FOLLOWER_COST / max(edits, 1))
        self._estimates.append((with_fine, with_follower))
        if len(self._estimates) == STEADY:
            with_fine, with_follower = map(max, zip(*self._estimates, strict=True))
            if with_follower < QUICK and drafter.allow_follower():
                self._estimates.clear()
            elif with_fine < QUICK:
                self._vertices = _FINE

    def _in_view(self, tiles: Tiles, indices: set[int]) -> list[int]:
        if self._seen[0] != (views := _views()):
            self._seen = views, {}
        seen = self._seen[1]
        if new := [index for index in indices if index not in seen]:
            seen.update(zip(new, _are_seen(tiles, new, views).tolist(), strict=True))
        return sorted(at for at in indices if seen[at] and tiles.objects[at].visible_get())

    def hide(self, tiles: Tiles, depsgraph: Depsgraph) -> None:
        """Have the viewport show the drafted tiles and surfaces as bounding boxes.

        Do so again after writing tiles, since Blender then makes new evaluated copies.
        """
        for uid in self._hidden_tiles:
            _display(tiles.objects[tiles.index[uid]], "BOUNDS", depsgraph)
        for obj in surfaces_of(tiles.root).values() if self.hidden_surfaces else ():
            if obj.session_uid in self.hidden_surfaces:
                _display(obj, "BOUNDS", depsgraph)

    def clear(self) -> None:
        """Show the tiles again. This is safe whatever has been deleted or undone."""
        hidden = self._hidden_tiles | self.hidden_surfaces
        self._hidden_tiles, self.hidden_surfaces = set(), set()
        objects = [obj for obj in (bpy.data.objects if hidden else ()) if obj.session_uid in hidden]
        for scene in bpy.data.scenes:
            for layer in scene.view_layers:
                if layer.depsgraph:
                    _show_as_they_are(objects, layer.depsgraph)
        self.mesh, self.lines, self.results = None, self.lines[:0], {}
        self._drafter, self._seen = None, (None, {})


def _segments(edits: Iterable[Edit]) -> Floats:
    lines = (close_loop(line) if edit.closed else line for edit in edits for line in edit.lines)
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
