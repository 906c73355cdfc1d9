"""The meshes of whatever carries a corridor across its gaps."""

from collections.abc import Sequence

from ..geometry.region import Region
from ..resolve.edit import ResolvedEdit
from .mesh import SurfaceMesh
from .sweeps import sweep_structures
from .true_terrain import TrueTerrain


class Structures:
    """The structures of a stack's corridors."""

    def __init__(self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit]) -> None:
        self._terrain, self._resolved = terrain, resolved

    def follow(
        self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit], changed: Region
    ) -> None:
        """Take a new stack on the same grid, whose terrain differs only where it has `changed`."""
        self._terrain, self._resolved = terrain, resolved

    def mesh_of(self, result: ResolvedEdit) -> SurfaceMesh:
        """All that is built in a corridor's gaps. The roadway, and only that, has the slot TOP."""
        return sweep_structures(result, self._terrain.ground.grid.bounds, self._terrain.precision)
