"""An edit while it is being drawn: a real curve in the stack, which can vanish without trace."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object

from ...core.apply.area import AreaFootprint
from ...core.arrays import Floats
from ...core.edits.presets import LANDFORMS, PRESETS
from ...core.errors import EarthworksError
from ...core.field.samples import Lattice
from ...core.geometry.rect import Rect
from ..curves import build, facets
from ..data.members import collection_of, curves_of
from ..data.settings import write_options
from ..data.transforms import transformed
from ..update import state
from . import furnishing, snapping, stacking
from .ordering import Order


def shape_for(shape: str, preset: str | None) -> str:
    """AUTO is the shape that suits the preset. A mountain needs an outline."""
    if shape == "AUTO":
        along = preset and PRESETS[preset].footprint == "corridor"
        return "LINE" if along else "RECTANGLE" if preset == "pad" else "POLYGON"
    return "POLYGON" if (shape, preset) == ("LINE", "mountain") else shape


class Drawing:
    """It reads the terrain as it was before, so that the pen does not chase its own effect."""

    def __init__(
        self, root: Object, shape: str, preset: str | None, *, natural: bool = False
    ) -> None:
        """`shape` is POLYGON, LINE, or RECTANGLE or CIRCLE, which are pulled between two points."""
        terrain, shape, self._natural = state.evaluation_of(root), shape_for(shape, preset), natural
        self.root, self._shape, self._preset, self._closed = root, shape, preset, shape != "LINE"
        self._tiles = terrain.update_now()
        self._scenery, self._order = snapping.Scenery(self._tiles, terrain.outcome), Order(root)
        self._stack, self._active = curves_of(root), root.earthworks_terrain.active
        self.curve: Object | None = None

    def hit(self, origin: Floats, direction: Floats, beyond: float | None) -> Floats | None:
        """Where a ray of the world meets the terrain or, past its edge, the level `beyond`."""
        return self._scenery.hit(origin, direction, beyond)

    def snap(self, sight: snapping.Sight) -> state.Snap | None:
        return self._scenery.snap(sight, self._shape, self._preset)

    def _outline(self, drawn: Sequence[Floats]) -> Floats:
        if self._shape in ("POLYGON", "LINE") or len(drawn) < 2:
            return np.array(drawn).reshape(-1, 3)
        first, last = drawn[0], drawn[-1]
        if self._shape == "RECTANGLE":
            return np.where([(1, 1, 1), (0, 1, 1), (0, 0, 1), (1, 0, 1)], first, last)
        angles = np.arange(8) * np.pi / 4
        ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        return np.asarray(first + ring * np.hypot(*(last - first)[:2]))

    def show(self, drawn: Sequence[Floats]) -> None:
        """Make the edit follow points of the world. With too few, there is none."""
        points = self._outline(drawn)
        if len(np.unique(points[:, :2].astype(np.float32), axis=0)) < 2 + self._closed:
            self.discard()
            return
        lake = self._preset == "lake"
        if self._closed and self._preset not in LANDFORMS:
            # Higher water would stand behind a dam, with its rivers on embankments.
            within = self._heights_within(points)
            points[:, 2] = np.percentile(within, 10) if lake else within.mean()
        lines = [build.line_through(points, closed=self._closed)]
        if self.curve is None:
            name = (self._preset or ("area" if self._closed else "corridor")).title()
            self.curve = build.new_curve(name, lines, np.eye(4))
            collection_of(self.root).objects.link(self.curve)
            stacking.enlist(self.root, self.curve, {})
            self.curve.earthworks.owned = True
        build.set_lines(self.curve, lines, np.eye(4))
        stacking.tie(self._tiles, self.curve, drawn[0])
        if (
            self._shape in ("LINE", "CIRCLE")
            or self._preset in LANDFORMS
            or (lake and self._natural)
        ):
            build.round_off(self.curve)
        footprint = {"footprint": "auto"} if not self._closed else {}
        write_options(
            self.curve,
            stacking.options_for(
                self._tiles, self.curve, self._preset, footprint, natural=self._natural
            ),
        )
        if self._natural or self._preset in LANDFORMS:
            facets.refine(self.curve, max(self._tiles.grid.cell_size))
        self._order.settle(self.curve, onto=self._stack)

    def _heights_within(self, ring: Floats) -> Floats:
        """A few hundred samples of the ground within a ring."""
        points = transformed(self._tiles.frame.from_world, ring)
        west, south, east, north = Rect.around(points)
        lattice = Lattice(np.linspace(west, east, 26)[1:-1], np.linspace(south, north, 26)[1:-1])
        x, y = lattice.positions(np.flatnonzero(AreaFootprint([points]).covers(lattice)))
        heights = self._scenery.survey.heights_along(np.column_stack([x, y]) if len(x) else points)
        known = heights[~np.isnan(heights)]
        return known if len(known) else ring[:, 2]

    def finish(self) -> Object:
        """Leave the curve selected."""
        if self.curve is None:
            least = "An area needs three points" if self._closed else "A corridor needs two points"
            raise EarthworksError(f"{least} that differ as seen from above")
        furnishing.provide_surfaces(self.root, [self.curve])
        bpy.context.view_layer.update()
        self.root.earthworks_terrain.picked = self.root.earthworks_terrain.active
        return self.curve

    def discard(self) -> None:
        if self.curve is not None:
            stacking.remove(self.root, [self.curve])
            self._order.store(self._stack)
            self.root.earthworks_terrain.active = self._active
            self.curve = None
