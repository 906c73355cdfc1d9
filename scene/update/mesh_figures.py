"""Measure edits on a user's own meshes, whose vertices need not be the samples of a grid."""

from collections.abc import Sequence

import numpy as np

from ...core.apply.grading import Grading
from ...core.apply.stack import Stack
from ...core.arrays import Heights
from ...core.field.samples import Cloud
from ...core.geometry.rect import Rect
from ...core.meshing.shown import Shown
from ...core.progress import checkpoint
from ...core.resolve.edit import ResolvedEdit
from ...core.terrain.figures import Measurer
from ...core.terrain.volumes import Volumes, summed
from ..tiles.adopted.tiles import AdoptedTiles


class MeshMeasurer(Measurer):
    def __init__(
        self,
        tiles: AdoptedTiles,
        resolved: Sequence[ResolvedEdit],
        shown: Shown | None,
        start: int = 0,
    ) -> None:
        super().__init__(tiles.ground, resolved, shown, start)
        self._tiles = tiles

    def _soft_heights(self, shown: Shown, probes: Cloud) -> Heights:
        return self._tiles.heights_at(np.column_stack(probes.axes), shown.soft).astype(np.float32)

    def _moved_by(self, grading: Grading, below: Stack) -> Volumes:
        return self._moved_within(below, below.topped(grading), grading.bounds)

    def _moved_between(self, below: Stack, above: Stack) -> Volumes:
        bounds = Rect.enclosing(each.bounds for each in above.gradings)
        return self._moved_within(below, above, bounds)

    def _moved_within(self, below: Stack, above: Stack, bounds: Rect) -> Volumes:
        tiles, moved = self._tiles, Volumes()
        for sheet in (tiles.sheets[index] for index in tiles.meeting([bounds])):
            ground = sheet.transform.to_world(sheet.ground())
            for cloud, key in sheet.within(bounds):
                before, after = ground[key], ground[key]
                below.apply(cloud, before)
                above.apply(cloud, after)
                moved += summed(before, after, sheet.vertex_areas[key])
                checkpoint()
        return moved

    def _cell_under(self, result: ResolvedEdit) -> float:
        """On a survey it varies from place to place."""
        tiles = self._tiles
        long, short = max(tiles.grid.cell_size), min(tiles.grid.cell_size)
        if not result.grading:
            return long
        region, found = result.grading.footprint.region, [np.empty(0)]
        for sheet in (tiles.sheets[index] for index in tiles.meeting([region.bounds])):
            found.append(sheet.triangle_areas[region.among(sheet.triangle_bounds)])
        areas = np.sort(np.concatenate(found))
        if not areas.any():
            return long
        # The size of triangle that half of the ground lies in. Two of them make a cell.
        typical = areas[np.cumsum(areas).searchsorted(areas.sum() / 2)]
        return float(np.sqrt(2 * typical * long / short))
