"""The meshes of all that carries a stack's corridors across their gaps, kept up to date.

`roadways` has the paving, `bridges` and `tunnels` build round it, and `sites` tells them what is
near. A structure is built again only if its road, a way near it or the ground under it changes.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.region import Region
from ..progress import checkpoint
from ..resolve.edit import ResolvedEdit
from .bores import gather_bores
from .bridges import build_bridge
from .mesh import EMPTY, SurfaceMesh
from .prisms import Prisms
from .roadways import follow_gaps, kind_of, sweep_plain_deck, sweep_roadways
from .sites import Site, is_way, surround
from .sweeps import Stretch
from .true_terrain import TrueTerrain
from .tunnels import build_tunnel

#: In metres: a roadway that is within this height of an earlier one gives way to it.
_SAME_LEVEL = 0.3


class _Built(NamedTuple):
    mesh: SurfaceMesh
    #: Where it depends on the ground, and the ways that came near, in the order of the stack.
    region: Region
    near: list[ResolvedEdit]


class Structures:
    def __init__(self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit]) -> None:
        self._built: dict[ResolvedEdit, _Built] = {}
        self._take(terrain, resolved)

    def follow(
        self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit], changed: Region
    ) -> None:
        """Take a new stack on the same grid, whose terrain differs only where it has `changed`."""
        self._take(terrain, resolved)
        self._built = {
            result: built
            for result in resolved
            if (built := self._built.get(result))
            and not built.region.meets(changed)
            and built.near == self._find_near(built.region)
        }

    def _take(self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit]) -> None:
        self._terrain, self._ways = terrain, list(filter(is_way, resolved))
        self._extents = np.array([each.extent for each in self._ways]).reshape(-1, 4)
        self._settings = terrain.ground.grid.bounds, terrain.precision

    def _find_near(self, region: Region) -> list[ResolvedEdit]:
        return [self._ways[at] for at in region.find_meeting(self._extents)]

    def mesh_of(self, result: ResolvedEdit) -> SurfaceMesh:
        """All that is built in a corridor's gaps. The roadway, and only that, has the slot TOP."""
        if result not in self._built:
            self._built[result] = self._build(result)
        return self._built[result].mesh

    def open(self, mesh: SurfaceMesh) -> SurfaceMesh:
        """Take the tunnels' bores out of another mesh, such as a cutting's retaining walls."""
        return gather_bores(self._ways, *self._settings).open(mesh)

    def _build(self, result: ResolvedEdit) -> _Built:
        roadway, parts, regions = sweep_roadways(result, *self._settings), [], []
        for stretch in follow_gaps(result, *self._settings):
            checkpoint()
            if not (kind := kind_of(stretch, result)):
                is_road = result.edit.surface == "road"
                parts.append(sweep_plain_deck(stretch, result) if is_road else EMPTY)
                continue
            regions.append(region := surround(stretch, result))
            site = Site(stretch, result, self._terrain, self._find_near(region))
            mesh = build_bridge(site) if kind == "bridge" else build_tunnel(site)
            others = [way.result for way in site.ways if way.result is not result]
            if kind == "tunnel":  # so that tunnels which meet open into one another
                mesh = gather_bores(others, *self._settings).near(region).open(mesh)
            parts.append(mesh)
            roadway = Prisms.join(self._trace_earlier(site)).open(roadway)
        region = Region.join(regions)
        return _Built(SurfaceMesh.join([roadway, *parts]), region, self._find_near(region))

    def _trace_earlier(self, site: Site) -> Iterator[Prisms]:
        """Thin slabs round the paving of the earlier roads that are near a site."""
        bounds, earlier = self._settings[0], self._ways[: self._ways.index(site.result)]
        for way in (each for each in site.ways if each.result in earlier):
            stretch = Stretch.of_corridor(way.result, *way.span, bounds, np.inf)
            if stretch and way.result.edit.surface == "road":
                up = np.array([-1, 1, 1, -1]) * _SAME_LEVEL * site.metre
                yield Prisms.between(stretch.locate(stretch.half_widths * (-1, -1, 1, 1), up))
