"""A created terrain: stored ground, shown by tiles that can be laid out anew at any time."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Palette

from ....core.apply.stack import Graded, Stack
from ....core.arrays import Floats, Heights, fingerprint
from ....core.field.grid import Grid, Ground, Window, heights_at
from ....core.field.tiling import Node, Tiling, batched, enclosing
from ....core.geometry.rect import NOWHERE, Rect, merged
from ....core.terrain.resample import Resampled
from ...data import meshes, undo_journal
from ...data.ground import PlacedGround, StoredGround, heights_in
from ...data.transforms import Stance, current
from .. import applied_transforms
from ..base import Surface, unstamp, with_hand_work
from . import layout
from .canvas import Canvas
from .layout import Place

_UNSTITCHED = (1, 1, 1, 1)
#: A write of more tiles than this keeps none of their arrays, so that memory stays bounded.
_MOST_CANVASES = 64


class _Work(NamedTuple):
    place: Place
    #: (rows, cols, 3), with x and y back on the grid.
    positions: Heights
    written: Heights


class GridSurface(Surface):
    ground: PlacedGround

    def __init__(self, root: Object, depsgraph: Depsgraph | None) -> None:
        super().__init__(root, depsgraph)
        self.stored = StoredGround(root.earthworks_terrain.ground)
        self.map_position = self.stored.map_position
        self.places = [Place.of(obj.data, self.stored.grid.shape) for obj in self.tiles]
        self._take_back_applied_transforms()
        # A tile that has been pulled out of line must not take the ground along.
        stances = self.stances or [Stance.of(current(root, depsgraph))]
        ((stance, _),) = Counter(stances).most_common(1)
        self._leader = [stances.index(stance)] if self.tiles else []
        self.frame, self.ground = self.stored.placed(stance)
        self._ratios: list[tuple[int, ...]] = []
        #: The tiles of the last write, most of which a drag will write again.
        self._canvases: dict[int, Canvas] = {}
        self._measure()

    def _take_back_applied_transforms(self) -> None:
        for index, (obj, place) in enumerate(zip(self.tiles, self.places, strict=True)):
            stance = self.stances[index]
            before = applied_transforms.earlier_stance(obj.data, stance)
            if (
                place
                and before
                and applied_transforms.take_back(obj, place.axes(self.stored), before, stance)
            ):
                unstamp(obj.data)
                self.stances[index] = Stance.of(obj)
                self.notices.append("A created terrain's tiles keep their transform and origin")

    def _measure(self) -> None:
        """Find each tile's bounds, and which of its sides meet coarser tiles."""
        nodes = {place.node for place in self.places if place}
        mixed = len({node.level for node in nodes}) > 1
        self.bounds = np.tile(NOWHERE, (len(self.places), 1))
        self._ratios = [_UNSTITCHED] * len(self.places)
        for index, place in enumerate(self.places):
            if place and len(self.tiles[index].data.vertices):
                # A normal depends on the samples beside its own.
                span = place.tiling.span(place.node).grown(1 << place.node.level)
                self.bounds[index] = self.grid.rect_of(span)
                if mixed:
                    self._ratios[index] = place.tiling.coarser_sides(place.node, nodes)

    @property
    def extent(self) -> Rect:
        return self.grid.bounds

    @property
    def version(self) -> bytes:
        palette = self.stored.palette
        return fingerprint(palette.session_uid, undo_journal.date_of(palette), self._placement(0))

    def ground_on(self, grid: Grid) -> Ground:
        return Resampled(self.ground, grid)

    def heights_at(self, points: Floats, stack: Stack) -> Floats:
        return heights_at(Graded(self.ground, stack), points)

    def _leaders(self) -> Iterable[int]:
        return self._leader

    def _identity(self, index: int) -> Any:
        return self.places[index], self._ratios[index], undo_journal.date_of(self.stored.palette)

    def _placement(self, index: int) -> Any:
        return self.ground.stance

    def show(self, tiling: Tiling, nodes: Sequence[Node]) -> list[Rect]:
        """Have the tiles show `nodes`. Return where hand work was taken from those reused."""
        wanted, free = {Place(tiling, node) for node in nodes}, []
        for index, place in enumerate(self.places):
            if place in wanted:
                wanted.remove(place)
            else:
                free.append(index)
        changed = self.absorb(free, thorough=True)
        for index in set(free) - self.refused.keys():
            mesh = self.tiles[index].data
            if len(mesh.vertices) and not layout.has_own_faces(mesh):
                self.refuse(index, "has had its faces changed")
            elif painted := ", ".join(meshes.painted(self.tiles[index])):
                self.notices.append(f"{painted} will not stay in place as levels of detail change")
        free = [index for index in free if index not in self.refused]
        ordered = sorted(wanted, key=lambda place: place.node)[: len(free)]
        for index, place in zip_longest(free, ordered):
            mesh = self.tiles[index].data
            if place and layout.lay_out(mesh, place, self.stored):
                self.unwritten.add(index)
            elif not place and (self.places[index] or len(mesh.vertices)):
                layout.clear(mesh)
            self.places[index] = place
            self._canvases.pop(index, None)
        before = self._ratios
        self._measure()
        self.unwritten |= {i for i, ratios in enumerate(before) if ratios != self._ratios[i]}
        return changed

    def _write(
        self, indices: set[int], stack: Stack, rects: Sequence[Rect], masks: Sequence[str]
    ) -> None:
        dirty = [window for window in map(self.grid.window_of, rects) if not window.empty]
        levels: dict[tuple[Tiling, int], dict[int, Place]] = {}
        for index in sorted(indices):
            if (place := self.places[index]) and len(self.tiles[index].data.vertices):
                levels.setdefault((place.tiling, place.node.level), {})[index] = place
        for (tiling, level), places in levels.items():
            spans = {index: place.window for index, place in places.items()}
            windows = [spans[index] for index in spans if index in self.unwritten]
            for window in (tiling.at_level(each, level).grown(1) for each in dirty):
                parts = (window.clipped(spans[i]) for i in spans if i not in self.unwritten)
                if met := [part for part in parts if not part.empty]:
                    windows.append(enclosing(met))
            self._paint(places, batched(windows), stack, masks, keep=len(indices) <= _MOST_CANVASES)
        self._canvases = {i: each for i, each in self._canvases.items() if i in indices}

    def _paint(
        self,
        places: Mapping[int, Place],
        windows: Sequence[Window],
        stack: Stack,
        masks: Sequence[str],
        *,
        keep: bool,
    ) -> None:
        """Compute windows of one level, and write each tile when the last that it meets is done."""
        spans = {index: place.window for index, place in places.items()}
        met = [[i for i in spans if not window.clipped(spans[i]).empty] for window in windows]
        last = {index: window for window, own in zip(windows, met, strict=True) for index in own}
        tiling, node = next(iter(places.values()))
        for window, own in zip(windows, met, strict=True):
            where = tiling, node.level, window
            patch = layout.computed(
                self.ground, stack, *where, masks=masks, normals=meshes.LIVE_NORMALS
            )
            for index in own:
                if index not in self._canvases:
                    self._canvases[index] = Canvas(self.tiles[index].data, places[index])
                self._canvases[index].paint(patch)
                if last[index] is window:
                    self._canvases[index].write(self._ratios[index])
                    if not keep:
                        del self._canvases[index]

    def shade(self, index: int, stack: Stack) -> None:
        if place := self.places[index]:
            where = place.tiling, place.node.level, place.window
            patch = layout.computed(self.ground, stack, *where, normals=True)
            layout.write_border_normals(self.tiles[index].data, patch)

    def bake(self, stack: Stack) -> None:
        heights, graded = self.stored.heights, Graded(self.ground, stack)
        for piece in self.grid.whole.pieces():
            if stack.meeting(self.grid.rect_of(piece)):
                ground = heights[piece.slices]
                ground[:] = self.ground.stance.to_local(graded.read(piece), ground)
        undo_journal.redate(self.stored.palette)

    def _hand_work(self, index: int, thorough: bool) -> _Work | None:
        mesh, place = self.tiles[index].data, self.places[index]
        canvas = self._canvases.pop(index, None)
        if layout.shows_nothing(mesh):
            return None
        if place is None or place != Place.of(mesh, self.grid.shape):
            self.refuse(index, "has been given another mesh")
            return None
        rows, cols = place.window.shape
        if len(mesh.vertices) != rows * cols or meshes.WRITTEN not in mesh.attributes:
            self.refuse(index, "has had vertices added or removed")
            return None
        flat = meshes.read(mesh, "position")
        if canvas and not thorough and canvas.holds(flat):
            self._canvases[index] = canvas
            return None
        positions = flat.reshape(rows, cols, 3)
        written = meshes.read(mesh, meshes.WRITTEN).reshape(rows, cols)
        raised = not np.array_equal(positions[..., 2], written)
        if not (raised or thorough):
            return None
        xs, ys = (axis.astype(np.float32) for axis in place.axes(self.stored))
        shifted = (positions[..., 0] != xs) | (positions[..., 1] != ys[:, None])
        if not np.isfinite(positions).all():
            self.refuse(index, "has a vertex that is not at a finite position")
        elif shifted.all():
            self.refuse(index, "has been moved off its grid")
        elif shifted.any() and not layout.has_own_faces(mesh):
            self.refuse(index, "has had its vertices and faces rearranged")
        elif raised or shifted.any():
            if shifted.any():
                positions[..., 0], positions[..., 1] = xs, ys[:, None]
                self.notices.append("A created terrain keeps only heights, not sideways moves")
            return _Work(place, positions, written)
        return None

    def _take(self, found: Mapping[int, _Work]) -> list[Rect]:
        self._canvases.clear()
        heights = self.stored.heights
        moved = [work for work in found.values() if (work.positions[..., 2] != work.written).any()]
        changes = [_changed_ground(heights, work) for work in moved]
        taken = [
            meshes.prepared(self.tiles[index].data, meshes.WRITTEN, work.positions[..., 2])
            for index, work in found.items()
        ]
        for window, before, after in changes:
            np.copyto(heights[window.slices], after, where=after != before)
        for finish in taken:  # nothing may fail in between, or the work would count twice
            finish()
        reverse = partial(_put_back, heights.shape, [change[:2] for change in changes])
        undo_journal.record(
            self.stored.palette, (self.tiles[index].data for index in found), reverse
        )
        for index, work in found.items():
            meshes.write_positions(self.tiles[index].data, work.positions)
        return merged(self.grid.rect_of(window) for window, _, _ in changes)


def _changed_ground(heights: Heights, work: _Work) -> tuple[Window, Heights, Heights]:
    """The window of the ground that hand work changes, with its heights before and after."""
    (tiling, node), now = work.place, work.positions[..., 2]
    rows, cols = tiling.indices(node.level, work.place.window)
    moved = now != work.written
    (top, *_, bottom), (left, *_, right) = (
        np.flatnonzero(moved.any(axis=axis))[[0, -1]].tolist() for axis in (1, 0)
    )
    around = Window(top, bottom + 1, left, right + 1).grown(1)
    key = around.clipped(Window(0, len(rows), 0, len(cols))).slices
    rows, cols = rows[key[0]], cols[key[1]]
    window = Window(int(rows[0]), int(rows[-1]) + 1, int(cols[0]), int(cols[-1]) + 1)
    before = heights[window.slices].copy()
    if not node.level:
        return window, before, with_hand_work(before, work.written[key], now[key])
    change = now[key] - work.written[key]
    for known in (cols, rows):  # work on a coarse tile is spread over the samples between its own
        every = np.arange(known[0], known[-1] + 1)
        change = np.stack([np.interp(every, known, line) for line in change], axis=1)
    return window, before, (before + change).astype(np.float32)


def _put_back(
    shape: tuple[int, ...], windows: Sequence[tuple[Window, Heights]], palette: Palette
) -> None:
    for window, before in windows:
        heights_in(palette).reshape(shape)[window.slices] = before
