"""The API for scripts in Blender."""

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack, cast

import bpy
import numpy as np
from bpy.types import Material, Object
from numpy.typing import ArrayLike

from ..core.apply.layer_options import Layer
from ..core.arrays import Floats
from ..core.checks import as_numbers, as_points
from ..core.edits.presets import AreaPreset, CorridorPreset
from ..core.edits.shapes import Area, Corridor
from ..core.errors import EarthworksError, warn
from ..core.terrain.heightfield import Heightfield
from ..formats.exports.heightmaps import Export
from ..formats.files import PathLike, as_path
from . import migration, registration
from .actions import queries, stack
from .actions.edits import new_edits, stamps, waters
from .actions.edits.options import EditRequest
from .actions.files import exports, mesh_export, sections
from .actions.queries import check_cell_size
from .actions.terrain import adopt, appearance, bake, creation, repair, size, split_join, traces
from .actions.terrain.paint import set_layers
from .data import paint_layers
from .data.members import (
    curves_of,
    edit_root,
    is_orphan,
    layer_of,
    require_found,
    root_of,
    surfaces_of,
    tile_root,
    tiles_of,
)
from .data.settings import terrain_settings
from .data.transforms import Frame
from .handles import CurveKeywords, Handle, TerrainEdit
from .slicing import finish
from .update import state


class Terrain(Handle):
    """Ground and a stack of edits, shown by mesh objects. Get one by `create`, `adopt` or `of`.

    Coordinates are the world's. Ground that lies too far out for Blender keeps the coordinates
    that it came with here, and Blender shows it moved towards the origin by `offset`.
    """

    __slots__ = ()

    @classmethod
    def create(
        cls, ground: Heightfield, *, name: str = "Terrain", vertex_budget: int | None = None
    ) -> "Terrain":
        """Make tiles in the current scene, at the heightfield's own coordinates.

        Ground with more samples than `vertex_budget` (20 million) gets levels of detail.
        """
        registration.register()
        return cls(finish(creation.create_terrain(ground, name, vertex_budget)))

    @classmethod
    def adopt(cls, objects: Object | Iterable[Object], *, name: str | None = None) -> "Terrain":
        """Make a terrain of mesh objects, in place. Shaping modifiers go into the ground."""
        registration.register()
        root, notes = adopt.adopt(objects if np.iterable(objects) else [objects], name)
        warn(notes)
        return cls(root)

    @classmethod
    def fit(
        cls,
        objects: Object | Iterable[Object],
        *,
        cell_size: ArrayLike | None = None,
        name: str = "Terrain",
    ) -> "Terrain":
        """Make tiles that pass through contour curves and meshes' vertices, which stay as they are.

        With no `cell_size`, one is chosen that suits the objects.
        """
        registration.register()
        listed = list(objects) if np.iterable(objects) else [objects]
        root, _ = finish(creation.fit_terrain(listed, cell_size, name))
        return cls(root)

    @classmethod
    def of(cls, obj: Object) -> "Terrain":
        """The terrain that a tile, an edit's curve or a root belongs to."""
        registration.register()
        if isinstance(obj, Object):
            for part in filter(None, [obj, edit_root(obj), tile_root(obj)]):
                require_found(part)
                if migration.is_old(part):  # its file was opened before the add-on was enabled
                    migration.migrate()
            if root := root_of(obj):
                return cls(root)
            if is_orphan(obj):
                return cls(repair.restore_root(obj))
        name = getattr(obj, "name", obj)
        raise EarthworksError(f"{name!r} is not a tile, an edit or the root of a terrain")

    @property
    def root(self) -> Object:
        """The empty that holds the terrain's settings. Moving it moves the tiles."""
        return self._find_object()

    @property
    def tiles(self) -> list[Object]:
        """The mesh objects."""
        return tiles_of(self.root)

    @property
    def edits(self) -> list[TerrainEdit]:
        """The stack, from the first to the one on top."""
        state.current().copies.enlist(
            self.root, cast(bpy.types.Scene, layer_of(self.root).id_data).objects
        )
        return [TerrainEdit(curve) for curve in curves_of(self.root)]

    @property
    def surfaces(self) -> dict[str, Object]:
        """What `add_surfaces` made: the meshes "roads", "water" and "walls", and "centre_lines"."""
        return surfaces_of(self.root)

    @property
    def paint(self) -> tuple[Layer, ...]:
        """The colours and rules that have been given to paint layers. Set it to change them."""
        return tuple(paint_layers.read_layers(terrain_settings(self.root).paint))

    @paint.setter
    def paint(self, layers: Layer | Iterable[Layer]) -> None:
        set_layers(self.root, layers)

    @property
    def offset(self) -> tuple[float, float]:
        """What was taken off x and y to bring the ground near Blender's origin. Usually zero."""
        return self._frame.offset

    @property
    def stretch(self) -> float:
        """How many times too long the scene's map shows the plan: 1, unless it is like Mercator.

        The x and y of `heightfield`, and of an Area or a Corridor, are the scene's divided by this.
        """
        return self._frame.stretch

    @property
    def _frame(self) -> Frame:
        return state.live_terrain_of(self.root).placed().frame

    def add_edit(
        self,
        shape: Object | Area | Corridor,
        *,
        preset: AreaPreset | CorridorPreset | None = None,
        natural: bool = False,
        **options: Unpack[CurveKeywords],
    ) -> TerrainEdit:
        """Put a curve, text or mesh on top of the stack, or make a curve of an Area or Corridor.

        The options are those of Area and Corridor, and `footprint`, `evaluated` and `mute`. Only
        an object takes `preset` and `natural` here. It gets widths that suit it, unless given some.

        Some edits go lower in the stack: water below the first road, and a pad or a road below the
        corridors that end on it. The tiles follow at the next `update`, or at Blender's own.
        """
        if not isinstance(shape, Area | Corridor):
            new_edits.add_curve(self.root, shape, EditRequest(preset, options, natural))
            return TerrainEdit(shape)
        if preset is not None or natural:
            kind = type(shape).__name__
            raise EarthworksError(
                f"The {kind} has all its options already. Give preset and natural to {kind}()"
            )
        return TerrainEdit(new_edits.add_shape(self.root, shape, options))

    def add_sea(self, height: float | None = None) -> TerrainEdit:
        """Flood all that lies under a height, which suits the terrain unless it is given.

        A terrain has one sea. A second call returns that, and gives it any new height.
        """
        return TerrainEdit(waters.add_sea(self.root, height))

    def fill_lake(self, place: ArrayLike) -> TerrainEdit:
        """Add the lake that would fill the hollow at an (x, y), to just under its sill."""
        point = as_points(as_numbers(place, "the place")[None], "the place")[0, :2] - self.offset
        return TerrainEdit(waters.fill_lake(self.root, point))

    def lift_stamp(self, outline: Object | ArrayLike) -> Area:
        """An Area whose stamp is the relief inside a closed curve or a ring, for `add_edit`."""
        given = outline if isinstance(outline, Object) else Area(outline, height=0.0).rings
        return finish(stamps.lift_stamp(self.root, given))

    def remove_edit(self, edit: TerrainEdit | Object) -> None:
        """Take an edit off the stack. Its curve is deleted only if Earthworks made it."""
        stack.remove(self.root, [self._find_curve(edit)])

    def move_edit(self, edit: TerrainEdit | Object, index: int) -> None:
        """Give an edit another place in the stack: 0 is the first, and -1 on top."""
        stack.move(self.root, self._find_curve(edit), index)

    def _find_curve(self, edit: TerrainEdit | Object) -> Object:
        curve = edit.curve if isinstance(edit, TerrainEdit) else edit
        if curve not in curves_of(self.root):
            name = getattr(curve, "name", curve)
            raise EarthworksError(f"{name!r} is not an edit of '{self.root.name}'")
        return curve

    def add_material(self, *, replace: bool = False) -> Material:
        """Write the paint layers to the tiles, and give the tiles a material that shows them.

        A material of your own is taken off only with `replace`, and then stays in the file.
        """
        return finish(appearance.add_material(self.root, replace=replace))

    def add_surfaces(self) -> dict[str, Object]:
        """Make the objects that follow the edits, and return `surfaces`.

        A second call brings back any surface that was deleted. A surface that was edited by hand
        follows the edits again, and the hand's work is kept as a plain copy.
        """
        warn(finish(appearance.add_surfaces(self.root)))
        return self.surfaces

    def add_contours(self, *, interval: float | None = None, graded: bool = True) -> Object:
        """Make a curve of the contours as they are now, with the edits or without."""
        return finish(traces.add_contours(self.root, interval, graded=graded))[0]

    def update(self) -> None:
        """Bring the tiles up to date. A broken edit is left out, with a warning."""
        terrain = state.live_terrain_of(self.root)
        terrain.update_now()
        terrain.shade()
        for uid, cached in terrain.curve_cache.read.items():
            if cached.error:
                name = terrain.curve_cache.curves[uid].name
                warn([f"'{name}' is left out: {cached.error}"])

    def heightfield(
        self, *, cell_size: ArrayLike | None = None, graded: bool = True
    ) -> Heightfield:
        """The heights at full resolution or at `cell_size`, with the edits or without.

        Adopted meshes are sampled from above, and are NaN where there is none. A created terrain
        that has been turned answers along its own axes.
        """
        return finish(
            queries.read_heightfield(self.root, check_cell_size(cell_size), graded=graded)
        )

    def masks(self, *, cell_size: ArrayLike | None = None) -> dict[str, Heightfield]:
        """What the edits did at each sample of `heightfield`, by the name of the mask."""
        return finish(queries.read_masks(self.root, check_cell_size(cell_size)))

    def layers(self, *, cell_size: ArrayLike | None = None) -> dict[str, Heightfield]:
        """The paint layers at each sample of `heightfield`, by name, as weights that sum to 1.

        They are those of `Heightfield.layers`, with the terrain's own `paint`.
        """
        return finish(queries.read_layers(self.root, check_cell_size(cell_size)))

    def export_level(
        self, folder: PathLike, *, preset: str, cell_size: ArrayLike | None = None
    ) -> Export:
        """Write heights, paint layers and surfaces for "unreal", "unity" or "godot".

        The result prints as a report, and has the `paths` and the `settings` to type in.
        """
        return finish(
            exports.export_level(
                self.root, as_path(folder, "a folder"), preset, check_cell_size(cell_size)
            )
        )

    def export_mesh(
        self, path: PathLike, *, tolerance: float | None = None, texture_size: int | None = None
    ) -> Export:
        """Write ground, paving, water and walls as a light mesh, with the materials baked.

        The suffix chooses .glb, .obj, .fbx, .ply, .stl, .usd, .usda, .usdc or .usdz. The ground
        keeps within `tolerance`, which is the terrain's own unless told. Its texture has
        `texture_size` texels on its long side. The result prints as a report, and has the `paths`.
        """
        return finish(mesh_export.export_mesh(self.root, as_path(path), tolerance, texture_size))

    def export_sections(
        self, edit: TerrainEdit | Object, path: PathLike, *, interval: float | None = None
    ) -> list[Path]:
        """Write a corridor's sections as an .svg drawing or as .csv tables, and return the files.

        `interval` is the distance between stations. The files are in the scene's metres or feet.
        """
        curve = self._find_curve(edit)
        return finish(sections.export_sections(self.root, curve, as_path(path), interval))

    def height_at(self, points: ArrayLike) -> Floats:
        """The graded height at each (x, y); NaN off the terrain and where it has no data."""
        return queries.read_heights(self.root, as_points(points, "the points"), with_offset=True)

    def show_detail(self, region: ArrayLike) -> None:
        """Show (west, south, east, north) at full resolution, as far as the vertex budget goes."""
        settings, tiles = terrain_settings(self.root), state.live_terrain_of(self.root).placed()
        settings.region = tiles.grid.window_of(queries.as_region(self._frame, region))
        settings.focus = "REGION"
        self.update()

    def bake(self) -> None:
        """Fold the edits into the ground, and take them off the stack. Muted ones stay."""
        finish(bake.bake(self.root))

    def resample(
        self, *, cell_size: ArrayLike | None = None, crop: ArrayLike | None = None
    ) -> None:
        """Give the ground other cells, or keep only (west, south, east, north). The edits stay.

        Adopted meshes are given back and hidden, and new tiles stand in their place.
        """
        cell = check_cell_size(cell_size)
        rect = None if crop is None else queries.as_region(self._frame, crop)
        warn(finish(size.resample(self.root, cell, rect)))

    def split(self) -> None:
        """Replace one adopted mesh with tiles, which are faster to edit. The mesh is hidden."""
        warn(split_join.split(self.root, None))

    def join(self) -> Object:
        """Make one welded copy of the graded tiles, for export."""
        return split_join.join(self.root)

    def release(self, *, keep_result: bool = False) -> None:
        """End the terrain, and leave its meshes and curves.

        Adopted meshes get their ground and modifiers back, unless `keep_result`.
        """
        warn(bake.release(self.root, keep_result=keep_result))

    def delete(self) -> None:
        """Remove all that Earthworks made. The user's curves stay; their meshes are released."""
        warn(bake.delete(self.root))
