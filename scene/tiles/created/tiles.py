"""A created terrain: stored ground, shown by tiles that can be laid out anew at any time."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Palette

from ....core.apply.masks import COLOUR, Masks
from ....core.apply.stack import Graded, Stack
from ....core.arrays import Flags, Floats, Heights, Indices, fingerprint
from ....core.errors import EarthworksError
from ....core.field.grid import Grid, Window
from ....core.field.ground import Ground, interpolate_points, read_in_pieces
from ....core.field.resampling import Resampled, move_position
from ....core.geometry.region import NOWHERE, Rect, Region, merge_rects
from ....core.meshing.sharp_ground import SharpGround, TileFaces
from ....core.meshing.tile_faces import GridTile
from ....core.progress import Stage
from ....core.terrain.heightfield import Heightfield
from ....formats.scratch import open_scratch
from ...data import grid_meshes, members, meshes, paintwork, patches
from ...data.grid_meshes import Place
from ...data.palettes import FramedGround, StoredGround, store_ground
from ...data.settings import terrain_settings, tile_settings
from ...data.transforms import Upright, as_rendered
from ...data.units import STRETCH, stretch_of
from ...recovery import remodelled
from ...recovery.applied_transforms import restore_tiles
from ...recovery.undo_journal import UndoJournal, date_of, redate
from ...slicing import Steps, sliced
from ..base import Tiles
from . import canvas, detail, hand_work
from .paint_store import PaintStore

_UNSTITCHED = (1, 1, 1, 1)


class CreatedTiles(Tiles):
    is_grid, can_give_back = True, False
    ground: FramedGround

    def __init__(self, root: Object, depsgraph: Depsgraph | None, journal: UndoJournal) -> None:
        super().__init__(root, depsgraph, journal)
        self._stored = stored = StoredGround(terrain_settings(root).ground)
        for index in restore_tiles(self.objects, self.transforms, stored, journal):
            self.transforms[index] = Upright.of(self.objects[index])
            self.notes.append("A created terrain's tiles keep their transform and origin")
        # The ground lies where most tiles do, so one that is pulled out of line does not move it.
        transforms = self.transforms or [Upright.of(as_rendered(root, depsgraph))]
        ((transform, _),) = Counter(transforms).most_common(1)
        self._leaders = [transforms.index(transform)] if self.objects else []
        self.frame, self.ground = stored.place(transform, stretch_of(root))
        self.extent, self.map_position = self.grid.bounds, stored.map_position
        self._places = [Place.of(obj.data, stored.grid.shape) for obj in self.objects]
        self._canvases: dict[int, canvas.Canvas] = {}
        self._request: detail.DetailRequest | None = None
        self._measure()
        #: The tiles to check for sideways moves, since one has been seen that was no transform.
        is_off_grid = self.objects and self._may_be_replaced(self._first_shown)
        self._suspect = set(range(len(self.objects))) if is_off_grid else set()

    def _measure(self) -> None:
        """Find each tile's bounds, and which of its sides meet coarser tiles."""
        nodes = {place.node for place in self._places if place}
        is_mixed = len({node.level for node in nodes}) > 1
        self.bounds = np.tile(NOWHERE, (len(self._places), 1))
        self._ratios: list[tuple[int, ...]] = [_UNSTITCHED] * len(self._places)
        for index, place in enumerate(self._places):
            if place and len(self.objects[index].data.vertices):
                # A normal depends on the samples beside its own.
                span = place.tiling.span(place.node).grow(1 << place.node.level)
                self.bounds[index] = self.grid.rect_of(span)
                if is_mixed:
                    self._ratios[index] = place.tiling.coarser_sides(place.node, nodes)
        self.layouts = list(zip(self._places, self._ratios, strict=True))
        self._first_shown = int(np.argmax(self.bounds[:, 0] <= self.bounds[:, 2])) if nodes else 0

    @property
    def version(self) -> bytes:
        palette = self._stored.palette
        return fingerprint(palette.session_uid, date_of(palette), self.ground.transform)

    @property
    def lies_on_scene_map(self) -> bool:
        return STRETCH in self.root

    @property
    def has_levels(self) -> bool:
        return bool(math.prod(self.grid.shape) > terrain_settings(self.root).vertex_budget)

    @property
    def lacks_tiles(self) -> bool:
        return bool(len(self.objects) < terrain_settings(self.root).tile_count)

    def ground_on(self, grid: Grid) -> Ground:
        return Resampled(self.ground, grid)

    def heights_at(self, points: Floats, stack: Stack) -> Floats:
        return interpolate_points(Graded(self.ground, stack), points)

    def find_faces(
        self, index: int, ground: SharpGround, dirty: Region | None
    ) -> Steps[tuple[Flags, list[TileFaces]]]:
        place, mesh = self._places[index], self.objects[index].data
        assert place, "a tile with faces has a place"
        tile = GridTile(*place, self._ratios[index], skirted=self.has_levels)
        concerned, found = yield from sliced(tile.find_faces, ground, dirty)
        if len(mesh.polygons) == len(concerned):
            return concerned, found
        # The core numbers the cells, but those in a void have no face.
        row, col = np.divmod(meshes.read(mesh, ".corner_vert")[::4], place.window.shape[1])
        cells = row * (place.window.shape[1] - 1) + col

        def renumber(some: TileFaces) -> TileFaces:
            corners = 4 * cells.searchsorted(some.corners // 4) + some.corners % 4
            return some._replace(faces=cells.searchsorted(some.faces), corners=corners)

        return concerned[cells], list(map(renumber, found))

    def read_written(
        self, rows: Indices, cols: Indices, painted: bool, behind: Collection[int]
    ) -> list[Heights] | None:
        bare = self._stored.heights[rows[:, None], cols]
        layers = {meshes.WRITTEN: bare.copy()}
        if painted:
            layers[COLOUR] = np.zeros((*bare.shape, 4), dtype=np.float32)
        window = Window(int(rows[0]), int(rows[-1]) + 1, int(cols[0]), int(cols[-1]) + 1)
        for index in self.find_concerned([self.grid.rect_of(window)]):
            place, mesh = self._places[index], self.objects[index].data
            if not place or place.node.level or index in behind or index in self.refused:
                return None
            own = place.window
            down, across = slice(*rows.searchsorted(own[:2])), slice(*cols.searchsorted(own[2:]))
            row_starts = (rows[down, None] - own.row_start) * own.shape[1]
            vertices = row_starts + cols[across] - own.col_start
            for name, layer in layers.items() if vertices.size else ():
                if name not in mesh.attributes:
                    return None
                layer[down, across] = meshes.read(mesh, name).take(vertices, axis=0)
        heights, *colours = layers.values()
        return [self.ground.transform.to_world(np.where(np.isnan(bare), bare, heights)), *colours]

    @property
    def is_off_budget(self) -> bool:
        count = detail.request_for_budget(self.root, self._stored).most_tiles
        return bool(count != terrain_settings(self.root).tile_count)

    def fit_budget(self) -> None:
        count = detail.request_for_budget(self.root, self._stored).most_tiles
        surplus = self.objects[count:]
        self._put_paint_away(surplus)
        self.notes += remodelled.keep_changed_faces(surplus)
        for obj in self.objects[:count]:
            remodelled.inherit_modifiers(obj, surplus)
        detail.provide_tiles(self.root)

    def _put_paint_away(self, objects: Sequence[Object]) -> PaintStore:
        paintwork.share_slots(self.objects)
        store = PaintStore(self._stored)
        store.put_away(objects)
        return store

    def follow_focus(self, window: bpy.types.Window) -> bool:
        settings = terrain_settings(self.root)
        region = self.has_levels and not self.root.library and detail.find_focus(self, window)
        if not region or region.empty or region == Window(*settings.region):
            return False
        settings.region = region
        return True

    def show_detail(self, active: Rect, depsgraph: Depsgraph) -> list[Rect]:
        request = detail.request_for_focus(self, self._stored, active, depsgraph)
        if request == self._request or (self._request and request.is_met_by(self._places)):
            return []
        is_painting = any(obj.mode.endswith("_PAINT") for obj in self.objects)
        if is_painting and self.has_levels and depsgraph.mode != "RENDER":
            return []  # or the tile would be taken from under the brush
        changed = self._move_tiles(request.choose_places())
        self._request = request
        return changed

    def _move_tiles(self, places: Sequence[Place]) -> list[Rect]:
        """Have the tiles show `places`. Return where hand work was taken from those that moved."""
        missing, free = dict.fromkeys(places), []
        for index, place in enumerate(self._places):
            if place and place in missing:
                del missing[place]
            else:
                free.append(index)
        changed = self.take_hand_work(free, thorough=True)
        for index in set(free) - self.refused.keys():
            if grid_meshes.is_remodelled(self.objects[index].data):
                self._refuse(index, "has had its faces changed")
        free = [index for index in free if index not in self.refused]
        paint = self._put_paint_away([self.objects[index] for index in free])
        for index, place in zip_longest(free, list(missing)[: len(free)]):
            mesh = self.objects[index].data
            if place and grid_meshes.lay_out(mesh, place, self._stored):
                self.unwritten.add(index)
            elif not place and (self._places[index] or len(mesh.vertices)):
                grid_meshes.make_spare(mesh)
            paint.lay_on(self.objects[index])
            self._places[index] = place
            self._canvases.pop(index, None)
        before = self._ratios
        self._measure()
        self.unwritten |= {i for i, ratios in enumerate(before) if ratios != self._ratios[i]}
        return changed

    def _write(self, indices: set[int], stack: Stack, dirty: Region, masks: Masks) -> None:
        targets = {}
        for index in sorted(indices):
            if (place := self._places[index]) and len((mesh := self.objects[index].data).vertices):
                changed = self.grid.window_of(dirty.within(Rect(*self.bounds[index].tolist())))
                window = place.window if index in self.unwritten else place.around(changed)
                if not window.empty:
                    targets[index] = canvas.TileWrite(mesh, place, self._ratios[index], window)
        self._canvases = {i: each for i, each in self._canvases.items() if i in indices}
        canvas.write_tiles(targets, self._canvases, self.ground, stack, masks)

    def shade(self, index: int, stack: Stack) -> None:
        if place := self._places[index]:
            canvas.shade_border(self.objects[index].data, place, self.ground, stack)

    def bake(self, stack: Stack) -> Steps[None]:
        graded, grid, stored = Graded(self.ground, stack), self.grid, self._stored
        pieces = [
            piece for piece in grid.whole.pieces() if stack.find_reaching(grid.rect_of(piece))
        ]
        with open_scratch() as baked:
            for index, part in enumerate(graded.read_each(pieces)):
                heights = self.ground.transform.to_local(part, stored.read(pieces[index]))
                baked.add(heights.astype(np.float32).tobytes())
                yield Stage("Baking", (index + 1) / len(pieces))
            for piece, block in zip(pieces, baked, strict=True):
                stored.heights[piece.slices] = np.frombuffer(block, np.float32).reshape(piece.shape)
        redate(stored.palette)

    def store_resampled(self, grid: Grid) -> Steps[Palette]:
        stored, old = self._stored, self.grid
        scale = np.divide(stored.grid.cell_size, old.cell_size)
        origin = stored.grid.origin + np.subtract(grid.origin, old.origin) * scale
        cell_size = np.multiply(grid.cell_size, scale)
        own = Grid(grid.shape, tuple(cell_size.tolist()), tuple(origin.tolist()))
        heights = yield from sliced(read_in_pieces, Resampled(stored, own), own.whole, "Resampling")
        position = move_position(stored.map_position, stored.grid, own)
        field = Heightfield(heights, own.cell_size, own.origin, map_position=position)
        return store_ground(field, stored.offset, stored.textured)

    def resample(self, palette: Palette, new: Sequence[Object]) -> list[str]:
        self._put_paint_away(self.objects).save_to(StoredGround(palette))
        paint, materials = PaintStore(StoredGround(palette)), paintwork.materials_of(self.objects)
        for obj in new:
            paintwork.append_materials(obj.data, materials)
            paint.lay_on(obj)
        notes = remodelled.keep_changed_faces(self.objects)
        terrain_settings(self.root).ground = palette
        for obj in self.objects:
            tile_settings(obj).ground = None
        if not self._stored.palette.users:
            bpy.data.palettes.remove(self._stored.palette)
        return notes

    def repair(self, index: int, stack: Stack) -> str:
        def grade(place: Place) -> Heights:
            tiling, level, window = place.tiling, place.node.level, place.window
            (graded,) = canvas.grade_windows(self.ground, stack, tiling, level, [window])
            return graded.heights[window.within(graded.window)]

        obj = self.objects[index]
        return remodelled.renew_created(obj, self._places[index], self._stored, grade)

    def relist(self) -> None:
        detail.provide_tiles(self.root)

    def release(self, *, keep_result: bool) -> list[str]:
        if self.has_levels:
            raise EarthworksError(
                f"'{self.root.name}' shows only part of its ground. Raise its vertex budget first"
            )
        for obj in self.objects:
            if is_cut := patches.patch_of(obj) is not None:
                patches.apply(obj)
            if is_cut or grid_meshes.has_own_faces(obj.data):
                meshes.delete_loose_vertices(obj.data)  # those in voids, and under the patch
            meshes.make_plain(obj.data)
            members.set_locks(obj, locked=False)
            members.unmake_tile(obj)
        return []

    def _anchor(self) -> Floats:
        return np.asarray(self.frame.from_world @ self.ground.transform.matrix)

    def _may_be_replaced(self, index: int) -> bool:
        place = self._places[index]
        if place is None or index != self._first_shown:  # a transform of the root moves them all
            return False
        return grid_meshes.is_off_grid(self.objects[index].data, place, self._stored)

    def _identify(self, index: int) -> tuple[Any, Any]:
        ground = self._places[index], self._ratios[index], date_of(self._stored.palette)
        return ground, self.ground.transform

    def _may_be_painted(self, index: int) -> bool:
        return not (index in self._canvases and self._canvases[index].has_same_colours())

    def _find_hand_work(self, index: int, thorough: bool) -> hand_work.GridWork | None:
        mesh, place = self.objects[index].data, self._places[index]
        last = self._canvases.pop(index, None)
        thorough |= index in self._suspect
        self._suspect.discard(index)
        if grid_meshes.shows_nothing(mesh):
            return None
        if place is None or place != Place.of(mesh, self.grid.shape):
            self._refuse(index, "has been given another mesh")
        elif not grid_meshes.has_all_vertices(mesh, place):
            self._refuse(index, "has had vertices added or removed")
        elif last and not thorough and last.has_same_vertices():
            self._canvases[index] = last
        elif isinstance(work := hand_work.find(mesh, place, self._stored, thorough), str):
            self._refuse(index, work)
        elif work:
            if work.moved_sideways:
                self.notes.append("A created terrain keeps only heights, not sideways moves")
            return work
        return None

    def _add_to_ground(self, found: Mapping[int, hand_work.GridWork]) -> list[Rect]:
        self._canvases.clear()
        windows = hand_work.add_to_ground(found.values(), self._stored, self.journal)
        return merge_rects(map(self.grid.rect_of, windows))
