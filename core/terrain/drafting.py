"""A quick likeness of a terrain while some of its edits are dragged.

It is the same edits, resolved and applied on every so many samples. The other edits are
applied once, as if they all lay below, so a step costs the same however many they are. But an edit
takes its heights only from those that do.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter

import numpy as np

from ..apply.baked import Baked
from ..apply.grading import Grading
from ..apply.layers import GROUND, LAYER, Brush, colour_of
from ..apply.masks import COLOUR, Masks, apply_with_masks
from ..apply.stack import Stack
from ..arrays import Heights, Indices
from ..edits.shapes import Corridor, Edit
from ..field.coarse import Coarse
from ..field.grid import Ground, Window
from ..geometry.lines import stations_of
from ..geometry.rect import NOWHERE, Rect
from ..geometry.region import Region
from ..resolve.edit import ResolvedEdit, resolve_edit
from .draft_mesh import Cells, DraftMesh

#: The side of a block in samples, and how many one `_Still` keeps: 16 MB, or 64 with colours.
_SIDE, _MOST_BLOCKS = 64, 1024
#: A block under more edits than this is quicker to copy from what is shown than to compute.
_CROWD = 8
#: The bounds of what is drawn may hold this many times the samples that are.
_SPARSE = 8
#: About how many samples an edit is resolved on: under an area, and along a corridor.
_UNDER, _ALONG = 8_000, 200
#: How many later corridors follow the edits that they meet, and how many earlier ones are met.
_MOST_FOLLOWERS, _MOST_MET = 4, 8

#: Gives some rows and columns of the terrain as it was last resolved, if those are at hand: the
#: heights, and then the colours if it is told to.
Shown = Callable[[Indices, Indices, bool], list[Heights] | None]


class _Still:
    """Coarse ground with the edits that do not move. Those that do were in `vacated`."""

    def __init__(
        self,
        ground: Coarse,
        others: Stack,
        shown: Shown,
        vacated: Region,
        brush: Brush | None,
        baked: Baked | None,
    ) -> None:
        self.grid, self._ground, self._others = ground.grid, ground, others
        self._shown, self._vacated, self._brush = shown, vacated, brush
        self._baked = baked
        self._block = lru_cache(_MOST_BLOCKS)(self._computed)

    def read(self, window: Window, layer: int = 0) -> Heights:
        return self.grid.stitched(window, _SIDE, lambda block: self._block(block)[layer])

    def under(self, stack: Stack, window: Window) -> list[Heights]:
        """The heights with more edits on top and, if it has a brush, the red, green and blue."""
        layers = [self.read(window, layer) for layer in range(4 if self._brush else 1)]
        return self._graded(stack, window, layers)

    def _graded(
        self, stack: Stack, window: Window, layers: list[Heights], baked: Baked | None = None
    ) -> list[Heights]:
        masks = Masks.of(stack, standard=False, brush=self._brush, baked=baked)
        found = apply_with_masks(stack, self.grid.samples(window), layers[0], masks)
        for channel, (old, bare) in enumerate(zip(layers[1:], colour_of(GROUND), strict=False)):
            # Where the stack leaves the ground as it is, the colour that was there shows.
            old[...] = found[COLOUR][..., channel] + found[LAYER + GROUND] * (
                old - np.float32(bare)
            )
        return layers

    def _afresh(self, window: Window) -> list[Heights]:
        layers = [self._ground.read(window)]
        if self._brush:
            layers += [np.full_like(layers[0], channel) for channel in colour_of(GROUND)]
        return self._graded(self._others, window, layers, self._baked)

    def _computed(self, window: Window) -> list[Heights]:
        rect = self.grid.rect_of(window)
        rows, cols = (np.arange(*ends) * self._ground.stride for ends in (window[:2], window[2:]))
        crowded = self._others.count_around(rect) > _CROWD
        if not (layers := crowded and self._shown(rows, cols, bool(self._brush))):
            return self._afresh(window)
        layers[1:] = [each[..., channel] for each in layers[1:] for channel in range(3)]
        if not (part := self.grid.window_of(self._vacated.within(rect)).clipped(window)).empty:
            for layer, values in zip(layers, self._afresh(part), strict=True):
                layer[part.within(window)] = values
        return layers


class Drafter:
    """Edits go by their place among those that were last `resolved`. A `brush` colours the mesh."""

    def __init__(
        self,
        ground: Ground,
        resolved: Sequence[ResolvedEdit],
        dragged: Collection[int],
        shown: Shown = lambda *_: None,
        brush: Brush | None = None,
        baked: Baked | None = None,
    ) -> None:
        self._ground, self._resolved, self._shown, self._brush = ground, resolved, shown, brush
        self._baked = baked if brush else None
        self._gradings = [each.grading for each in resolved]
        self._footprints = np.reshape(
            [each.footprint.bounds if each else NOWHERE for each in self._gradings], (-1, 4)
        )
        #: The place after the last edit that does not move.
        self._top = len(resolved)
        #: Where the edits were that are now drafted.
        self.vacated = Region.of([])
        self._stills: dict[tuple[int, int], _Still] = {}
        self._followers: list[int] = []
        #: What came of the dragged edits at the last step, each after its place.
        self.results: list[tuple[int, ResolvedEdit]] = []
        self._cells = lru_cache(1)(Cells)
        self._dragged, self._room = sorted(dragged), 0
        for place in self._dragged:
            self._take_out(place)

    def allow_follower(self) -> bool:
        """Make room for one more, and say if one has taken it. The others stay as they were."""
        count = len(self._followers)
        self._room = min(count + 1, _MOST_FOLLOWERS)
        for place in self._dragged:
            self._find_followers(place, self._resolved[place].grading)
        return len(self._followers) > count

    def resolve(
        self, dragged: Sequence[tuple[int, Edit]], tied: Mapping[int, Edit] | None = None
    ) -> Stack:
        """Resolve the dragged edits, and the later corridors that meet them.

        `tied` has the new shapes of those whose ends have gone along.
        """
        followers = [(at, (tied or {}).get(at, self._resolved[at].edit)) for at in self._followers]
        gradings: list[Grading | None] = []
        self.results = []
        for place, edit in sorted([*dragged, *followers], key=itemgetter(0)):
            below = Stack([*self._met_by(place, edit), *gradings])
            still = self._still(self._survey_stride(edit), place)
            result = resolve_edit(edit, still, below)
            gradings.append(result.grading)
            if (place, edit) in dragged:
                self.results.append((place, result))
                self._find_followers(place, gradings[-1])
        found_more = len(self._followers) > len(followers)
        return self.resolve(dragged, tied) if found_more else Stack(gradings)

    def mesh(self, stack: Stack, rects: Sequence[Rect], samples: float) -> DraftMesh:
        """The terrain over some rectangles, with at most about so many vertices."""
        area = sum(math.prod(rect.size) for rect in rects)
        area = max(area, math.prod(Rect.enclosing(rects).size) / _SPARSE)
        still = self._still(self._stride(math.sqrt(area / samples)), self._top)
        cells = self._cells(still.grid, tuple(rects))
        return cells.mesh(*still.under(stack, cells.window))

    def _take_out(self, place: int) -> None:
        if grading := self._gradings[place]:
            self.vacated = Region.joining([self.vacated, grading.region])
        self._gradings[place], self._footprints[place] = None, NOWHERE
        while self._top and self._gradings[self._top - 1] is None:
            self._top -= 1
        self._stills.clear()

    def _find_followers(self, place: int, grading: Grading | None) -> None:
        if grading and grading.protected and len(self._followers) < self._room:
            for later, _ in self._touching(grading.footprint.region):
                room = len(self._followers) < self._room
                if room and later > place and _meets(self._resolved[later].edit):
                    self._followers.append(later)
                    self._take_out(later)

    def _met_by(self, place: int, edit: Edit) -> list[Grading]:
        """The earlier footprints that a corridor may meet. Their banks are in the ground."""
        line, reach = edit.lines[0], 2 * edit.breadth + edit.margin
        around = Rect.around(line).grown(reach)
        if not (_meets(edit) and len(around.among(self._footprints[:place]))):
            return []
        near = self._touching(Region.along(line, reach))
        met = [each for at, each in near if at < place and each.protected and not each.relative]
        return [each.unbanked for each in met[:_MOST_MET]]

    def _touching(self, region: Region) -> list[tuple[int, Grading]]:
        """The edits that do not move whose footprints may meet a region."""
        near = ((at, self._gradings[at]) for at in region.among(self._footprints).tolist())
        return [(at, each) for at, each in near if each and each.footprint.region.meets(region)]

    def _still(self, stride: int, place: int) -> _Still:
        """With the edits before a place."""
        if (key := (stride, min(place, self._top))) not in self._stills:
            coarse, others = Coarse(self._ground, stride), Stack(self._gradings[:place])
            self._stills[key] = _Still(
                coarse, others, self._shown, self.vacated, self._brush, self._baked
            )
        return self._stills[key]

    def _survey_stride(self, edit: Edit) -> int:
        if edit.is_corridor and edit.target != "balanced":
            return self._stride(float(stations_of(edit.lines[0])[-1]) / _ALONG)
        rect = Rect.enclosing(map(Rect.around, edit.lines)).clipped(self._ground.grid.bounds)
        return 1 if rect == NOWHERE else self._stride(math.sqrt(math.prod(rect.size) / _UNDER))

    def _stride(self, spacing: float) -> int:
        """The power of two that leaves samples at least so far apart, and the grid a few."""
        grid = self._ground.grid
        wanted = spacing / math.sqrt(math.prod(grid.cell_size))
        most = int(math.log2(max((min(grid.shape) - 1) // 8, 1)))
        return 1 << min(math.ceil(math.log2(max(wanted, 1))), most)


def _meets(edit: Edit) -> bool:
    return isinstance(edit, Corridor) and (edit.meet or edit.clearance is not None)
