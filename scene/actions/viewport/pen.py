"""An edit while it is being drawn: a real curve in the stack, which can vanish without trace."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ....core.apply.areas import AreaFootprint
from ....core.arrays import Floats
from ....core.edits.presets import LANDFORMS, PRESETS
from ....core.errors import EarthworksError
from ....core.field.samples import Lattice
from ....core.geometry.lines import close_loop, divide_line, measure_stations
from ....core.geometry.region import Rect
from ....core.resolve.junctions.neighbours import read_tops
from ...curves import facets, splines
from ...curves.points import new_curve, round_off, set_lines
from ...data.members import curves_of
from ...data.settings import edit_settings, terrain_settings, write_options
from ...data.transforms import transform_points
from ...slicing import finish
from ...update import state
from .. import stack
from ..edits.new_edits import set_anchor
from ..edits.options import EditRequest, choose_options, provide_surfaces
from ..edits.order import StackOrder
from ..terrain import appearance
from .dots import refine_drawn
from .extending import Extension, find_extension
from .scenery import Scenery, Sight


def choose_shape(shape: str, preset: str | None) -> str:
    """Turn "AUTO" into the shape that suits a preset. A mountain always needs an outline."""
    if shape != "AUTO":
        return "POLYGON" if (shape, preset) == ("LINE", "mountain") else shape
    if preset and PRESETS[preset].footprint == "corridor":
        return "LINE"
    return "RECTANGLE" if preset == "pad" else "POLYGON"


def snap_pen(scenery: Scenery, sight: Sight, shape: str, preset: str | None) -> state.Snap | None:
    """Where the pen snaps to while it draws some shape with some preset."""
    corridor = choose_shape(shape, preset) == "LINE" or preset in ("road", "river")
    return scenery.snap(sight, water=preset in ("river", "lake"), corridor=corridor)


class Drawing:
    """`shape` is "POLYGON" or "LINE"; or "RECTANGLE" or "CIRCLE", which two points span.

    The `given` options replace the preset's. A road that starts on the free end of another makes
    that one longer, unless it is given another type.
    """

    def __init__(
        self,
        root: Object,
        shape: str,
        preset: str | None,
        given: Mapping[str, Any],
        *,
        natural: bool = False,
    ) -> None:
        self.root, self._shape = root, choose_shape(shape, preset)
        self._preset, self._natural, self._closed = preset, natural, self._shape != "LINE"
        self._given = dict(given) if self._closed else {"footprint": "auto", **given}
        terrain = state.live_terrain_of(root)
        self._tiles = terrain.update_now()
        #: The terrain as it was before, so that the pen does not chase its own effect.
        self.scenery = Scenery(self._tiles, terrain.outcome)
        self._order = StackOrder(root)
        self._stack_before, self._active_before = curves_of(root), terrain_settings(root).active
        self._curve: Object | None = None
        self._extension: Extension | None = None
        #: The first point, once it is known whether a road goes on from there.
        self._start: Floats | None = None

    def snap(self, sight: Sight) -> state.Snap | None:
        return snap_pen(self.scenery, sight, self._shape, self._preset)

    def show(self, drawn: Sequence[Floats]) -> None:
        """Make the edit follow some points of the world. With too few, there is no edit."""
        if extension := self._find_extension(drawn):
            extension.show(drawn[1:])
            terrain_settings(self.root).active = self._stack_before.index(extension.curve)
            return
        points, preset = self._make_outline(drawn), self._preset
        if len(np.unique(points[:, :2].astype(np.float32), axis=0)) < 2 + self._closed:
            self.discard()
            return
        if self._closed and preset not in LANDFORMS:
            points[:, 2] = self._choose_level(points)
        lines = [splines.line_through(points, closed=self._closed)]
        if self._curve is None:
            name = (preset or ("area" if self._closed else "corridor")).title()
            self._curve = new_curve(name, lines, np.eye(4))
            edit_settings(self._curve).owned = True
            stack.push(self.root, self._curve, {})
        curve = self._curve
        set_lines(curve, lines, np.eye(4))
        set_anchor(self._tiles, curve, drawn[0])
        is_organic = preset in LANDFORMS or (preset == "lake" and self._natural)
        if is_organic or self._shape in ("LINE", "CIRCLE"):
            round_off(curve)
        request = EditRequest(preset, self._given, self._natural)
        write_options(curve, choose_options(self._tiles, curve, request))
        if self._natural or preset in LANDFORMS:
            facets.refine(curve, max(self._tiles.grid.cell_size))
        self._order.restore([*self._stack_before, curve])
        self._order.sort_in(curve)

    def _find_extension(self, drawn: Sequence[Floats]) -> Extension | None:
        start = drawn[0] if len(drawn) and (self._preset, self._shape) == ("road", "LINE") else None
        if start is not self._start:
            self.discard()
            terrain, self._start = state.live_terrain_of(self.root), start
            terrain.update_now()
            road_type = self._given.get("road_type")
            self._extension = None if start is None else find_extension(terrain, start, road_type)
        return self._extension

    def _make_outline(self, drawn: Sequence[Floats]) -> Floats:
        if self._shape in ("POLYGON", "LINE") or len(drawn) < 2:
            return np.array(drawn).reshape(-1, 3)
        first, last = drawn[0], drawn[-1]
        if self._shape == "RECTANGLE":
            return np.where([(1, 1, 1), (0, 1, 1), (0, 0, 1), (1, 0, 1)], first, last)
        angles = np.arange(8) * np.pi / 4
        ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        return np.asarray(first + ring * np.hypot(*(last - first)[:2]))

    def _choose_level(self, ring: Floats) -> float:
        """The height for a closed outline, from a few hundred samples of the terrain."""
        points = transform_points(self._tiles.frame.from_world, ring)
        if self._preset == "lake":
            shore = close_loop(points[:, :2])
            places = divide_line(shore, measure_stations(shore)[-1] / 256)
            heights = read_tops(places, self.scenery.survey)[0]
        else:
            west, south, east, north = Rect.around(points)
            xs, ys = np.linspace(west, east, 26)[1:-1], np.linspace(south, north, 26)[1:-1]
            lattice = Lattice(xs, ys)
            x, y = lattice.positions(np.flatnonzero(AreaFootprint([points]).covers(lattice)))
            places = np.column_stack([x, y]) if len(x) else points
            heights = self.scenery.survey.heights_along(places)
        heights = ring[:, 2] if np.isnan(heights).all() else heights[~np.isnan(heights)]
        # A lake lies where it would spill. Any higher, it would stand behind a dam.
        return float(np.percentile(heights, 2) if self._preset == "lake" else heights.mean())

    def finish(self) -> bool:
        """Keep the edit, and leave it selected. Return whether the terrain has got its material.

        Only the first edit with each kind of surface brings the material, so that it stays off
        once the user has turned it off.
        """
        if self._extension and self._extension.is_longer:
            refine_drawn(self.root, self._extension.curve)
            bpy.context.view_layer.update()
            terrain_settings(self.root).picked = terrain_settings(self.root).active
            return False
        if self._curve is None:
            least = "An area needs three points" if self._closed else "A corridor needs two points"
            self.discard()
            raise EarthworksError(f"{least} that differ as seen from above")
        root, settings = self.root, terrain_settings(self.root)
        provide_surfaces(root, [self._curve])
        bpy.context.view_layer.update()
        settings.picked = settings.active
        surfaces = [edit_settings(curve).surface for curve in curves_of(root)]
        is_first = surfaces.count(edit_settings(self._curve).surface) == 1
        if not is_first or settings.layers or appearance.find_user_materials(root):
            return False
        finish(appearance.add_material(root, replace=False))
        return True

    def discard(self) -> None:
        """Leave the stack as it was before the drawing began."""
        if self._extension:
            self._extension.discard()
            terrain_settings(self.root).active = self._active_before
        if self._curve is not None:
            stack.remove(self.root, [self._curve])
            self._order.restore(self._stack_before)
            terrain_settings(self.root).active = self._active_before
            self._curve = None
