"""A created terrain: stored ground, shown by tiles that can be laid out anew at any time."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Palette

from ....core.apply.masks import COLOUR, Masks
from ....core.apply.stack import Graded, Stack
from ....core.arrays import Flags, Floats, Heights, Indices, fingerprint
from ....core.errors import EarthworksError
from ....core.field.gathering import gathering
from ....core.field.grid import Grid, Ground, Window, heights_at
from ....core.field.tiling import Node, Tiling, batched
from ....core.geometry.rect import NOWHERE, Rect, merged
from ....core.geometry.region import Region
from ....core.meshing.grid_tiles import GridTile
from ....core.meshing.ground import Faces, SharpGround
from ....core.progress import Stage
from ....core.terrain.heightfield import Heightfield
from ....core.terrain.resample import Resampled, moved_to
from ....formats.scratch import scratch
from ...data import meshes, patches, undo_journal
from ...data.ground import StoredGround, WorldGround, store
from ...data.transforms import Upright, current
from ...data.undo_journal import UndoJournal
from ...data.units import stretch_of
from ...slicing import Steps, sliced
from .. import paintwork
from ..base import Tiles
from ..keeping import inherit_modifiers
from . import applied, detail, hand_work, layout
from .canvas import Canvas
from .hand_work import HandWork, changed_ground, put_back
from .layout import Place
from .paint_store import PaintStore
from .remodelled import keep_faces, set_aside

_UNSTITCHED = (1, 1, 1, 1)
#: A write of more tiles than this keeps none of their arrays, so that memory stays bounded.
_MOST_CANVASES = 64


class CreatedTiles(Tiles):
    ground: WorldGround
    created = True

    def __init__(self, root: Object, depsgraph: Depsgraph | None, journal: UndoJournal) -> None:
        super().__init__(root, depsgraph, journal)
        self.stored = StoredGround(root.earthworks_terrain.ground)
        self.map_position = self.stored.map_position
        self.places = [Place.of(obj.data, self.stored.grid.shape) for obj in self.objects]
        applied.take_back(self, self.places, self.stored)
        # A tile that has been pulled out of line must not take the ground along.
        transforms = self.transforms or [Upright.of(current(root, depsgraph))]
        ((transform, _),) = Counter(transforms).most_common(1)
        self._leader = [transforms.index(transform)] if self.objects else []
        self.frame, self.ground = self.stored.placed(transform, stretch_of(root))
        #: The tiles of the last write, most of which a drag will write again.
        self._canvases: dict[int, Canvas] = {}
        self._shown: detail.Request | None = None
        self._measure()
        #: The tiles to check for sideways moves, as one has been seen that is no transform.
        moved = self.objects and self._replaced(self._first_shown)
        self._suspect = set(range(len(self.objects))) if moved else set()

    def _measure(self) -> None:
        """Find each tile's bounds, and which of its sides meet coarser tiles."""
        nodes = {place.node for place in self.places if place}
        mixed = len({node.level for node in nodes}) > 1
        self.bounds = np.tile(NOWHERE, (len(self.places), 1))
        self._ratios: list[tuple[int, ...]] = [_UNSTITCHED] * len(self.places)
        for index, place in enumerate(self.places):
            if place and len(self.objects[index].data.vertices):
                # A normal depends on the samples beside its own.
                span = place.tiling.span(place.node).grown(1 << place.node.level)
                self.bounds[index] = self.grid.rect_of(span)
                if mixed:
                    self._ratios[index] = place.tiling.coarser_sides(place.node, nodes)
        self._first_shown = int(np.argmax(self.bounds[:, 0] <= self.bounds[:, 2])) if nodes else 0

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

    @property
    def layouts(self) -> Sequence[object]:
        return list(zip(self.places, self._ratios, strict=True))

    def finding_faces(
        self, index: int, ground: SharpGround, dirty: Region | None
    ) -> Steps[tuple[Flags, list[Faces]]]:
        place, mesh = self.places[index], self.objects[index].data
        assert place, "a tile with faces has one"
        tile = GridTile(*place, self._ratios[index], skirted=self.has_levels)
        concerned, found = yield from sliced(tile.finding, ground, dirty)
        if len(mesh.polygons) == len(concerned):
            return concerned, found
        # Cells with no ground have no face.
        row, col = np.divmod(meshes.read(mesh, ".corner_vert")[::4], place.window.shape[1])
        cells = row * (place.window.shape[1] - 1) + col

        def in_mesh(some: Faces) -> Faces:
            corners = 4 * cells.searchsorted(some.corners // 4) + some.corners % 4
            return some._replace(faces=cells.searchsorted(some.faces), corners=corners)

        return concerned[cells], list(map(in_mesh, found))

    def _anchor(self) -> Floats:
        return np.asarray(self.frame.from_world @ self.ground.transform.matrix)

    def _leaders(self) -> Iterable[int]:
        return self._leader

    def _replaced(self, index: int) -> bool:
        place = self.places[index]
        if place is None or index != self._first_shown:  # a transform of the root moves them all
            return False
        return applied.is_off_grid(self, index, place, self.stored)

    def _identity(self, index: int) -> Any:
        return self.places[index], self._ratios[index], undo_journal.date_of(self.stored.palette)

    def _placement(self, index: int) -> Any:
        return self.ground.transform

    @property
    def has_levels(self) -> bool:
        return detail.has_levels(self.root, self.grid.shape)

    @property
    def off_budget(self) -> bool:
        """Whether the vertex budget calls for another number of tiles."""
        return bool(
            self.root.earthworks_terrain.tile_count != detail.tile_count(self.root, self.stored)
        )

    def fit_budget(self) -> None:
        """Add or remove tiles, after which this no longer describes them. Take hand work first."""
        spare = self.objects[detail.tile_count(self.root, self.stored) :]
        paintwork.share_slots(self.objects)
        PaintStore(self.stored).put_away(spare)
        self.notes += keep_faces(spare)
        for obj in self.objects[: -len(spare)]:
            inherit_modifiers(obj, spare)
        detail.provide_tiles(self.root)

    def is_full_resolution(self, index: int) -> bool:
        place = self.places[index]
        return place is not None and not place.node.level

    def shown(
        self, rows: Indices, cols: Indices, painted: bool, behind: Collection[int]
    ) -> list[Heights] | None:
        bare = self.stored.heights[rows[:, None], cols]
        layers = {meshes.WRITTEN: bare.copy()}
        if painted:
            layers[COLOUR] = np.zeros((*bare.shape, 4), dtype=np.float32)
        window = Window(int(rows[0]), int(rows[-1]) + 1, int(cols[0]), int(cols[-1]) + 1)
        for index in self.meeting([self.grid.rect_of(window)]):
            place, mesh = self.places[index], self.objects[index].data
            if not place or place.node.level or index in behind or index in self.refused:
                return None
            own = place.window
            down, across = slice(*rows.searchsorted(own[:2])), slice(*cols.searchsorted(own[2:]))
            vertices = (
                (rows[down, None] - own.row_start) * own.shape[1] + cols[across] - own.col_start
            )
            for name, layer in layers.items() if vertices.size else ():
                if name not in mesh.attributes:
                    return None
                layer[down, across] = meshes.read(mesh, name).take(vertices, axis=0)
        heights, *colours = layers.values()
        return [self.ground.transform.to_world(np.where(np.isnan(bare), bare, heights)), *colours]

    def follow_focus(self, window: bpy.types.Window) -> bool:
        return detail.follow_focus(self, window)

    def show_detail(self, active: Rect, depsgraph: Depsgraph) -> list[Rect]:
        request = detail.request(self, self.stored, active, depsgraph)
        if request == self._shown or (self._shown and request.met_by(self.places)):
            return []
        painting = any(obj.mode.endswith("_PAINT") for obj in self.objects)
        if painting and self.has_levels and depsgraph.mode != "RENDER":
            return []  # or the tile would be taken from under the brush
        changed = self._show(request.tiling, request.nodes())
        self._shown = request
        return changed

    def _show(self, tiling: Tiling, nodes: Sequence[Node]) -> list[Rect]:
        """Have the tiles show `nodes`. Return where hand work was taken from those reused."""
        wanted, free = {Place(tiling, node) for node in nodes}, []
        for index, place in enumerate(self.places):
            if place in wanted:
                wanted.remove(place)
            else:
                free.append(index)
        changed = self.take_hand_work(free, thorough=True)
        for index in set(free) - self.refused.keys():
            mesh = self.objects[index].data
            if len(mesh.vertices) and not layout.has_own_faces(mesh):
                self.refuse(index, "has had its faces changed")
        free = [index for index in free if index not in self.refused]
        paintwork.share_slots(self.objects)
        paint = PaintStore(self.stored)
        paint.put_away(self.objects[index] for index in free)
        ordered = sorted(wanted, key=lambda place: place.node)[: len(free)]
        for index, place in zip_longest(free, ordered):
            mesh = self.objects[index].data
            if place and layout.lay_out(mesh, place, self.stored):
                self.unwritten.add(index)
            elif not place and (self.places[index] or len(mesh.vertices)):
                layout.clear(mesh)
            paint.lay_on(self.objects[index])
            self.places[index] = place
            self._canvases.pop(index, None)
        before = self._ratios
        self._measure()
        self.unwritten |= {i for i, ratios in enumerate(before) if ratios != self._ratios[i]}
        return changed

    def _write(self, indices: set[int], stack: Stack, dirty: Region, masks: Masks) -> None:
        levels: dict[tuple[Tiling, int], dict[int, Place]] = {}
        for index in sorted(indices):
            if (place := self.places[index]) and len(self.objects[index].data.vertices):
                levels.setdefault((place.tiling, place.node.level), {})[index] = place
        for (tiling, level), places in levels.items():
            windows = {}
            for index, place in places.items():
                changed = self.grid.window_of(dirty.within(Rect(*self.bounds[index].tolist())))
                if index in self.unwritten:
                    windows[index] = place.window
                elif not changed.empty:  # the normals beside it change too
                    windows[index] = tiling.at_level(changed, level).grown(1).clipped(place.window)
            windows = {index: window for index, window in windows.items() if not window.empty}
            self._paint(places, windows, stack, masks, keep=len(indices) <= _MOST_CANVASES)
        self._canvases = {i: each for i, each in self._canvases.items() if i in indices}

    def _paint(
        self,
        places: Mapping[int, Place],
        wanted: Mapping[int, Window],
        stack: Stack,
        masks: Masks,
        *,
        keep: bool,
    ) -> None:
        """Compute a window of each of some tiles of one level. Write each as soon as it is done."""
        batches = batched(wanted)
        last = {index: window for window, own in batches for index in own}
        tiling, node = next(iter(places.values()))
        windows = [window for window, _ in batches]
        patches = layout.computed(self.ground, stack, tiling, node.level, windows, masks)
        for (window, own), patch in zip(batches, patches, strict=True):
            for index in own:
                if index not in self._canvases:
                    self._canvases[index] = Canvas(self.objects[index].data, places[index])
                self._canvases[index].paint(patch, window.clipped(wanted[index]))
                if last[index] is window:
                    self._canvases[index].write(self._ratios[index])
                    if not keep:
                        del self._canvases[index]

    def shade(self, index: int, stack: Stack) -> None:
        if place := self.places[index]:
            layout.shade_border(self.objects[index].data, place, self.ground, stack)

    def bake(self, stack: Stack) -> Steps[None]:
        graded, grid = Graded(self.ground, stack), self.grid
        pieces = [piece for piece in grid.whole.pieces() if stack.meeting(grid.rect_of(piece))]
        with scratch() as baked:
            for done, part in enumerate(graded.read_each(pieces), 1):
                heights = self.ground.transform.to_local(part, self.stored.read(pieces[done - 1]))
                baked.add(heights.astype(np.float32).tobytes())
                yield Stage("Baking", done / len(pieces))
            for piece, block in zip(pieces, baked, strict=True):
                heights = np.frombuffer(block, np.float32).reshape(piece.shape)
                self.stored.heights[piece.slices] = heights
        undo_journal.redate(self.stored.palette)

    def resampled(self, grid: Grid) -> Steps[Palette]:
        stored, old = self.stored, self.grid
        scale = np.divide(stored.grid.cell_size, old.cell_size)
        origin = stored.grid.origin + np.subtract(grid.origin, old.origin) * scale
        cell_size = np.multiply(grid.cell_size, scale)
        own = Grid(grid.shape, tuple(cell_size.tolist()), tuple(origin.tolist()))
        heights = yield from sliced(gathering, Resampled(stored, own), own.whole, "Resampling")
        field = Heightfield(
            heights,
            own.cell_size,
            own.origin,
            map_position=moved_to(stored.map_position, stored.grid, own),
        )
        return store(field, stored.offset, stored.textured)

    def resample(self, palette: Palette, new: Sequence[Object]) -> list[str]:
        paintwork.share_slots(self.objects)
        paint = PaintStore(self.stored)
        paint.put_away(self.objects)
        paint.save_to(StoredGround(palette))
        paint, materials = PaintStore(StoredGround(palette)), paintwork.materials_of(self.objects)
        for obj in new:
            for material in materials:
                obj.data.materials.append(material)
            paint.lay_on(obj)
        notes = keep_faces(self.objects)
        self.root.earthworks_terrain.ground = palette
        for obj in self.objects:
            obj.earthworks_tile.ground = None
        if not self.stored.palette.users:
            bpy.data.palettes.remove(self.stored.palette)
        return notes

    def repair(self, index: int, stack: Stack) -> str:
        return set_aside(self.objects[index], self.places[index], self.ground, stack)

    def release(self, *, keep_result: bool) -> list[str]:
        if self.has_levels:
            raise EarthworksError(
                f"'{self.root.name}' shows only part of its ground. Raise its vertex budget first"
            )
        for obj in self.objects:
            if patches.patch_of(obj):
                patches.apply(obj)
                meshes.delete_vertices(obj.data, ~meshes.in_faces(obj.data))
            else:
                layout.drop_voids(obj.data)
            meshes.make_plain(obj.data)
            obj.lock_location = obj.lock_rotation = obj.lock_scale = False, False, False
            obj.property_unset("earthworks_tile")
            obj.property_unset("earthworks_member")
        return []

    def _has_own_colours(self, index: int) -> bool:
        return index in self._canvases and self._canvases[index].has_own_colours()

    def _hand_work(self, index: int, thorough: bool) -> HandWork | None:
        mesh, place = self.objects[index].data, self.places[index]
        canvas = self._canvases.pop(index, None)
        if index in self._suspect:
            thorough = True
            self._suspect.remove(index)
        if layout.shows_nothing(mesh):
            return None
        if place is None or place != Place.of(mesh, self.grid.shape):
            self.refuse(index, "has been given another mesh")
            return None
        rows, cols = place.window.shape
        if len(mesh.vertices) != rows * cols or meshes.WRITTEN not in mesh.attributes:
            self.refuse(index, "has had vertices added or removed")
            return None
        if canvas and not thorough and canvas.is_untouched():
            self._canvases[index] = canvas
            return None
        flat = meshes.read(mesh, "position")
        if not thorough and np.array_equal(flat[:, 2], meshes.read(mesh, meshes.WRITTEN)):
            return None
        work = hand_work.found_on(mesh, place, flat, self.stored)
        if isinstance(work, str):
            self.refuse(index, work)
            return None
        if work and work.sideways:
            self.notes.append("A created terrain keeps only heights, not sideways moves")
        return work

    def _take(self, found: Mapping[int, HandWork]) -> list[Rect]:
        self._canvases.clear()
        heights = self.stored.heights
        moved = [work for work in found.values() if (work.positions[..., 2] != work.written).any()]
        changes = [changed_ground(heights, work) for work in hand_work.stretched_alike(moved)]
        taken = [
            meshes.prepared(self.objects[index].data, meshes.WRITTEN, work.positions[..., 2])
            for index, work in found.items()
        ]
        for window, before, after in changes:
            np.copyto(heights[window.slices], after, where=after != before)
        for finish in taken:  # nothing may fail in between, or the work would count twice
            finish()
        reverse = partial(put_back, heights.shape, [change[:2] for change in changes])
        self.journal.record(
            self.stored.palette, (self.objects[index].data for index in found), reverse
        )
        for index, work in found.items():
            meshes.write_positions(self.objects[index].data, work.positions)
        return merged(self.grid.rect_of(window) for window, _, _ in changes)
