"""A draft: a quick likeness of a terrain while some of its edits are dragged.

The dragged edits are resolved and applied as usual, but on every so many samples. All the other
edits are applied once, to make a *backdrop*, as if they lay below. So a step costs the same however
many they are. A dragged edit still takes its heights only from the edits that do lie below it.

A *follower* is a later corridor that meets a dragged edit, and is drafted along with it.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .apply.floods import Flood
from .apply.grading import Grading
from .apply.layers import GROUND, LAYER
from .apply.masks import COLOUR, NO_MASKS, Masks, apply_with_masks
from .apply.stack import Stack
from .arrays import Heights, Indices
from .edits.shapes import Corridor, Edit
from .field.grid import Grid, Window, enclose_windows
from .field.ground import Coarse, Ground, compute_normals
from .field.samples import Lattice
from .geometry.lines import measure_stations
from .geometry.region import NOWHERE, Rect, Region
from .meshing.water import colour_depths
from .resolve.edit import ResolvedEdit, resolve_edit
from .resolve.junctions.joiner import has_junctions
from .resolve.rivers.catchments import ALONE
from .terrain.heightfield import Heightfield

#: The side of a block in samples, and how many one `_Backdrop` keeps: 16 MB, or 64 with colours.
_SIDE, _MOST_BLOCKS = 64, 1024
#: A block under more edits than this is quicker to copy from what is shown than to compute.
_CROWD = 8
#: The bounds of what is drawn may hold this many times the samples that are drawn.
_SPARSE = 8
#: About how many samples an edit is resolved on: under an area, and along a corridor.
_AREA_SAMPLES, _CORRIDOR_SAMPLES = 8_000, 200
#: The most followers, and the most earlier footprints that one drafted corridor meets.
_MOST_FOLLOWERS, _MOST_MET = 4, 8

#: Takes some rows and columns, and whether colours are wanted. It returns the heights there, and
#: then the colours, of the terrain as it was last resolved; or None if those are not at hand.
ReadShown = Callable[[Indices, Indices, bool], list[Heights] | None]


class DraftMesh(NamedTuple):
    #: (n, 3) each. Positions count from the origin of the grid, to suit float32.
    positions: Heights
    normals: Heights
    #: (m, 3). It is the same array for as long as the same cells are drawn.
    triangles: NDArray[np.int32]
    #: (n, 3), in linear RGB, if the terrain is painted.
    colours: Heights | None
    #: The same surface, to look heights up in.
    field: Heightfield


class _DraftMesher:
    """Makes meshes of the cells of a grid that meet some rectangles."""

    def __init__(self, grid: Grid, rects: tuple[Rect, ...]) -> None:
        windows = [grid.window_of(rect.grow(0.99 * max(grid.cell_size))) for rect in rects]
        #: The samples whose heights are needed, with a border for the normals.
        self.window = enclose_windows(windows).grow(1).clip(grid.whole)
        used = np.zeros(self.window.shape, dtype=bool)
        for window in windows:
            used[window.within(self.window)] = True
        self._samples = grid.samples(self.window)
        self._vertices: Indices = np.flatnonzero(used)
        x, y = self._samples.positions(self._vertices)
        plan = x - grid.origin[0], y - grid.origin[1], np.zeros(len(x))
        self._positions = np.stack(plan, axis=1, dtype=np.float32)
        number = np.empty(used.shape, dtype=np.int32)
        number[used] = np.arange(len(self._vertices))
        whole = used[:-1, :-1] & used[:-1, 1:] & used[1:, 1:] & used[1:, :-1]
        a, b = number[:-1, :-1][whole], number[1:, :-1][whole]
        self._triangles = np.column_stack([a, a + 1, b + 1, a, b + 1, b]).reshape(-1, 3)
        self._placing = grid.cell_size, grid.rect_of(self.window)[:2]

    def mesh(self, heights: Heights, *channels: Heights) -> DraftMesh:
        """Return the mesh, with the heights and any red, green and blue of `window`."""
        normals = compute_normals(heights, self._samples.xs, self._samples.ys).reshape(-1, 3)
        self._positions[:, 2] = heights.take(self._vertices)
        # The colours are lit channel by channel, so each channel is kept contiguous.
        colours = np.array([each.take(self._vertices) for each in channels]).T if channels else None
        normals, field = normals.take(self._vertices, axis=0), Heightfield(heights, *self._placing)
        return DraftMesh(self._positions, normals, self._triangles, colours, field)


class _Backdrop:
    """Coarse ground with the edits that do not move, cached in blocks.

    Its *layers* are the heights and, if the terrain's `masks` have paint, the red, green and blue.
    The edits that move were in `vacated`, so nothing there can be copied from what is `shown`.
    """

    def __init__(
        self, ground: Coarse, others: Stack, shown: ReadShown, vacated: Region, masks: Masks
    ) -> None:
        self.grid, self._ground, self._others = ground.grid, ground, others
        self._shown, self._vacated, self._masks = shown, vacated, masks
        self._block = lru_cache(_MOST_BLOCKS)(self._make_block)

    def read(self, window: Window, layer: int = 0) -> Heights:
        return self.grid.assemble(window, _SIDE, lambda block: self._block(block)[layer])

    def apply(self, stack: Stack, window: Window) -> list[Heights]:
        """Return the layers in a window, with more edits on top."""
        samples, heights = self.grid.samples(window), self.read(window)
        brush, scheme = self._masks.brush, self._masks.scheme
        if not brush:
            stack.apply(samples, heights)
            return [heights]
        before, masks = heights.copy(), Masks.of(stack, standard=False, brush=brush, scheme=scheme)
        shores = Stack([*self._waters, *stack.gradings])
        found = apply_with_masks(stack, samples, heights, masks, shores=shores)
        # Where the stack neither moves nor paints the ground, the colour that was there shows.
        inland = (each.name for each in scheme.rules if not each.from_water)
        kept = sum((found[LAYER + name] for name in inland), found[LAYER + GROUND])
        kept *= heights == before
        new = (found[COLOUR][..., channel] for channel in range(3))
        mixed = (it + kept * (self.read(window, at) - it) for at, it in enumerate(new, 1))
        return [heights, *mixed]

    @cached_property
    def _waters(self) -> list[Grading]:
        return [each for each in self._others.gradings if each.flood or each.surface == "water"]

    def _compute(self, window: Window) -> list[Heights]:
        around = window.grow(1).clip(self.grid.whole)  # for the slopes
        heights, inner = self._ground.read(around), window.within(around)
        masks = self._masks if self._masks.brush else NO_MASKS
        found = apply_with_masks(self._others, self.grid.samples(around), heights, masks)
        colours = np.moveaxis(found[COLOUR], 2, 0)[:3] if found else ()
        return [each[inner].copy() for each in (heights, *colours)]

    def _make_block(self, window: Window) -> list[Heights]:
        rect = self.grid.rect_of(window)
        rows, cols = (np.arange(*ends) * self._ground.stride for ends in (window[:2], window[2:]))
        crowded = self._others.count_around(rect) > _CROWD
        if not (layers := crowded and self._shown(rows, cols, bool(self._masks.brush))):
            return self._compute(window)
        # Split the colours into their channels, and compute again where the dragged edits were.
        layers[1:] = [each[..., channel] for each in layers[1:] for channel in range(3)]
        if not (part := self.grid.window_of(self._vacated.within(rect)).clip(window)).empty:
            for layer, values in zip(layers, self._compute(part), strict=True):
                layer[part.within(window)] = values
        return layers


class Drafter:
    """Drafts the steps of one drag. An edit is named by its place among those last `resolved`.

    The mesh is coloured if the terrain's `masks` have paint layers.
    """

    def __init__(
        self,
        ground: Ground,
        resolved: Sequence[ResolvedEdit],
        dragged: Collection[int],
        shown: ReadShown = lambda *_: None,
        masks: Masks = NO_MASKS,
    ) -> None:
        self._ground, self._resolved, self._shown, self._masks = ground, resolved, shown, masks
        self._gradings = [each.grading for each in resolved]
        self._floods = [(at, it) for at, it in enumerate(self._gradings) if it and it.flood]
        self._footprints = np.reshape(
            [each.occupied.bounds if each else NOWHERE for each in self._gradings], (-1, 4)
        )
        #: The place after the last edit that does not move.
        self._top = len(resolved)
        #: Where the edits were that are now drafted.
        self.vacated = Region.of([])
        self._backdrops: dict[tuple[int, int], _Backdrop] = {}
        self._followers: list[int] = []
        #: The place and the result of each dragged edit, at the last step.
        self.results: list[tuple[int, ResolvedEdit]] = []
        self._get_mesher = lru_cache(1)(_DraftMesher)
        self._dragged, self._allowed_followers = sorted(dragged), 0
        for place in self._dragged:
            self._take_out(place)

    def allow_follower(self) -> bool:
        """Allow one more follower, and return whether there was one to take."""
        count = len(self._followers)
        self._allowed_followers = min(count + 1, _MOST_FOLLOWERS)
        for place in self._dragged:
            self._find_followers(place, self._resolved[place].grading)
        return len(self._followers) > count

    def resolve(
        self, dragged: Sequence[tuple[int, Edit]], tied: Mapping[int, Edit] | None = None
    ) -> Stack:
        """Resolve the dragged edits, each given after its place, and their followers.

        `tied` has the new shapes of any followers whose ends have gone along with the drag.
        """
        followers = [(at, (tied or {}).get(at, self._resolved[at].edit)) for at in self._followers]
        gradings: list[Grading | None] = []
        self.results = []
        for place, edit in sorted([*dragged, *followers], key=itemgetter(0)):
            floods = (each.inert for at, each in self._floods if at < place and self._gradings[at])
            below = Stack([*floods, *self._find_met(place, edit), *gradings])
            backdrop = self._get_backdrop(self._choose_survey_stride(edit), place)
            # An edit that the pen has just begun has a place, but no earlier result.
            is_known = place in (*self._dragged, *self._followers)
            catchment = self._resolved[place].catchment if is_known else ALONE
            result = resolve_edit(edit, backdrop, below, catchment=catchment)
            gradings.append(result.grading)
            if (place, edit) in dragged:
                self.results.append((place, result))
                self._find_followers(place, gradings[-1])
        found_more = len(self._followers) > len(followers)
        return self.resolve(dragged, tied) if found_more else Stack(gradings)

    def mesh(self, stack: Stack, rects: Sequence[Rect], samples: float) -> DraftMesh:
        """Return the terrain over some rectangles, with at most about `samples` vertices."""
        area = sum(math.prod(rect.size) for rect in rects)
        area = max(area, math.prod(Rect.enclose(rects).size) / _SPARSE)
        backdrop = self._get_backdrop(self._choose_stride(math.sqrt(area / samples)), self._top)
        mesher = self._get_mesher(backdrop.grid, tuple(rects))
        layers = backdrop.apply(stack, mesher.window)
        if stack.floods:  # the water's own mesh is hidden while a flood is dragged
            for flood in *Stack(self._gradings).floods, *stack.floods:
                _show_flood(flood, backdrop.grid.samples(mesher.window), layers)
        return mesher.mesh(*layers)

    def _take_out(self, place: int) -> None:
        """Take an edit out of the backdrop, since it is now drafted."""
        if grading := self._gradings[place]:
            self.vacated = Region.join([self.vacated, grading.region])
        self._gradings[place], self._footprints[place] = None, NOWHERE
        while self._top and self._gradings[self._top - 1] is None:
            self._top -= 1
        self._backdrops.clear()

    def _find_followers(self, place: int, grading: Grading | None) -> None:
        """Take as many as are allowed of the later corridors that meet a dragged edit."""
        vacancies = self._allowed_followers - len(self._followers)
        if grading and _can_be_met(grading) and vacancies > 0:
            later = (at for at, _ in self._find_touching(grading.occupied) if at > place)
            for at in [at for at in later if _meets_others(self._resolved[at].edit)][:vacancies]:
                self._followers.append(at)
                self._take_out(at)

    def _find_met(self, place: int, edit: Edit) -> list[Grading]:
        """Return the footprints that a corridor may meet. Their banks are in the backdrop."""
        line, reach = edit.lines[0], 2 * edit.breadth + edit.margin
        around = Rect.around(line).grow(reach)
        if not (_meets_others(edit) and len(around.find_meeting(self._footprints[:place]))):
            return []
        near = self._find_touching(Region.along(line, reach))
        met = [each for at, each in near if at < place and _can_be_met(each) and not each.relative]
        return [each.unbanked for each in met[:_MOST_MET]]

    def _find_touching(self, region: Region) -> list[tuple[int, Grading]]:
        """Return the edits of the backdrop whose footprints may meet a region, by place."""
        near = ((at, self._gradings[at]) for at in region.find_meeting(self._footprints).tolist())
        return [(at, each) for at, each in near if each and each.occupied.meets(region)]

    def _get_backdrop(self, stride: int, place: int) -> _Backdrop:
        """Return the backdrop of the edits before a place."""
        if (key := (stride, min(place, self._top))) not in self._backdrops:
            coarse, others = Coarse(self._ground, stride), Stack(self._gradings[:place])
            self._backdrops[key] = _Backdrop(coarse, others, self._shown, self.vacated, self._masks)
        return self._backdrops[key]

    def _choose_survey_stride(self, edit: Edit) -> int:
        if edit.is_corridor and edit.target != "balanced":
            return self._choose_stride(
                float(measure_stations(edit.lines[0])[-1]) / _CORRIDOR_SAMPLES
            )
        rect = Rect.enclose(map(Rect.around, edit.lines)).clip(self._ground.grid.bounds)
        area = 0.0 if rect == NOWHERE else math.prod(rect.size)
        return self._choose_stride(math.sqrt(area / _AREA_SAMPLES))

    def _choose_stride(self, spacing: float) -> int:
        """Return the power of two that spaces samples so far apart, but leaves a few."""
        grid = self._ground.grid
        wanted = spacing / math.sqrt(math.prod(grid.cell_size))
        most = int(math.log2(max((min(grid.shape) - 1) // 8, 1)))
        return 1 << min(math.ceil(math.log2(max(wanted, 1))), most)


def _show_flood(flood: Flood, samples: Lattice, layers: list[Heights]) -> None:
    """Raise the flooded heights among some layers to the water, and give them its colour."""
    heights, *channels = layers
    is_wet = (heights < flood.level) & flood.outline.covers(samples).reshape(heights.shape)
    colours = colour_depths(flood.level - heights[is_wet])
    for channel, colour in zip(channels, colours, strict=False):  # a draft may have no colours
        channel[is_wet] = colour
    heights[is_wet] = flood.level


def _meets_others(edit: Edit) -> bool:
    return isinstance(edit, Corridor) and has_junctions(edit)


def _can_be_met(grading: Grading) -> bool:
    return bool(grading.protected or grading.spans)
