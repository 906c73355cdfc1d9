"""The meshes of all that carries a stack's corridors across their gaps, kept up to date.

`roadways` has the paving, `bridges` and `tunnels` build round it, and `sites` tells them what is
near. A structure is built again only if its own stretch, a way near it or the ground changes.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..geometry.region import Region
from ..progress import checkpoint
from ..resolve.edit import ResolvedEdit
from .bores import gather_bores, insides_of
from .bridges import build_bridge
from .mesh import SurfaceMesh
from .roadways import follow_gaps, kind_of, sweep_plain_deck, sweep_roadways
from .sites import Site, is_way, surround
from .true_terrain import TrueTerrain
from .tunnels import build_tunnel

#: In metres: a roadway that is within these heights of an earlier one gives way to it.
_SAME_LEVEL = -0.3, 0.3


class _Built(NamedTuple):
    mesh: SurfaceMesh
    #: Where it depends on the ground.
    region: Region


class _Road(NamedTuple):
    """All that is built in one corridor's gaps."""

    mesh: SurfaceMesh
    #: The fingerprints of its sites, their regions, and the ways that came near those.
    sites: list[bytes]
    region: Region
    near: list[ResolvedEdit]


class Structures:
    def __init__(self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit]) -> None:
        self._roads: dict[ResolvedEdit, _Road] = {}
        #: Each bridge and tunnel, by its site's fingerprint.
        self._built: dict[bytes, _Built] = {}
        self._take(terrain, resolved)

    def follow(
        self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit], changed: Region
    ) -> None:
        """Take a new stack on the same grid, whose terrain differs only where it has `changed`."""
        self._take(terrain, resolved)
        used = ((key, self._built[key]) for road in self._roads.values() for key in road.sites)
        self._built = {key: built for key, built in used if not built.region.meets(changed)}
        self._roads = {
            result: road
            for result in resolved
            if (road := self._roads.get(result))
            and all(key in self._built for key in road.sites)
            and road.near == self._find_near(road.region)
        }

    def _take(self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit]) -> None:
        self._terrain, self._ways = terrain, list(filter(is_way, resolved))
        self._extents = np.array([each.extent for each in self._ways]).reshape(-1, 4)
        self._settings = terrain.ground.grid.bounds, terrain.precision

    def _find_near(self, region: Region) -> list[ResolvedEdit]:
        return [self._ways[at] for at in region.find_meeting(self._extents)]

    def mesh_of(self, result: ResolvedEdit) -> SurfaceMesh:
        """All that is built in a corridor's gaps. The roadway, and only that, has the slot TOP."""
        if result not in self._roads:
            self._roads[result] = self._build_road(result)
        return self._roads[result].mesh

    def open(self, mesh: SurfaceMesh) -> SurfaceMesh:
        """Take the tunnels' bores out of another mesh, such as a cutting's retaining walls."""
        return gather_bores(self._ways, *self._settings).open(mesh)

    def _build_road(self, result: ResolvedEdit) -> _Road:
        roadway, parts, regions = sweep_roadways(result, *self._settings), [], {}
        earlier = set(takewhile(lambda each: each is not result, self._ways))
        for stretch in follow_gaps(result, *self._settings):
            if kind_of(stretch, result):
                near = self._find_near(surround(stretch, result))
                site = Site(stretch, result, self._terrain, near)
                regions[key := site.fingerprint] = site.region
                parts.append(self._build_structure(site, key))
                roadway = site.enclose_roads(earlier, _SAME_LEVEL).open(roadway)
            elif result.edit.surface == "road":
                parts.append(sweep_plain_deck(stretch, result))
        mesh, region = SurfaceMesh.join([roadway, *parts]), Region.join(regions.values())
        return _Road(mesh, list(regions), region, self._find_near(region))

    def _build_structure(self, site: Site, key: bytes) -> SurfaceMesh:
        if key not in self._built:
            checkpoint()
            build = build_bridge if site.kind == "bridge" else build_tunnel
            self._built[key] = _Built(build(site), site.region)
        # Tunnels that meet open into one another, and none has another's shell or a pier in it.
        mesh = self._built[key].mesh
        for other in (way.result for way in site.ways if way.result is not site.result):
            for inside in insides_of(other, *self._settings):
                mesh = inside.near(site.region).open(mesh)
        return mesh
