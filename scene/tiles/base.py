"""The interface to a terrain's tiles, whether Earthworks created them or adopted the user's.

An update calls `take_hand_work`, so that nothing the user did is overwritten, and then `write`.
Each written tile stores a fingerprint, by which a later update can tell what the tile shows.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from bpy.types import Depsgraph, Object, Palette, Window

from ...core.apply.masks import Baked, Masks
from ...core.apply.scheme import Scheme
from ...core.apply.stack import Stack
from ...core.arrays import Flags, Floats, Heights, Indices, fingerprint
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, MapPosition
from ...core.field.ground import Ground
from ...core.frozen import Frozen
from ...core.geometry.region import Rect, Region
from ...core.meshing.sharp_ground import SharpGround, TileFaces
from ...core.meshing.simplification import GridSource
from ...core.meshing.true_terrain import Precision, TrueTerrain
from ...core.resolve.edit import ResolvedEdit
from ...core.terrain.figures import Measurer
from ..data import members, meshes, paint_layers, paintwork, palettes, units
from ..data.settings import terrain_settings
from ..data.transforms import Frame, Upright, as_rendered
from ..recovery.undo_journal import UndoJournal
from ..slicing import Steps


class Tiles(ABC):
    """A terrain's tiles and ground. Tiles go by their index in `objects`; places are in `frame`.

    An instance holds Blender's objects, so it must not outlive an undo or a load.
    """

    #: Whether the ground is stored as a grid of heights, which the tiles only show.
    is_grid: ClassVar[bool]
    #: Whether the meshes are the user's, and can be given back without the edits.
    can_give_back: ClassVar[bool]
    frame: Frame
    ground: Ground
    #: The bounding box of the ground.
    extent: Rect
    #: (n, 4): for each tile, the rectangle in which a change of height concerns it.
    bounds: Floats
    #: For each tile, a value that stays equal while the tile has the same faces in the same place.
    layouts: Sequence[object]
    map_position: MapPosition | None = None
    #: The tiles whose transforms say where the ground lies.
    _leaders: Sequence[int]

    def __init__(self, root: Object, depsgraph: Depsgraph | None, journal: UndoJournal) -> None:
        members.require_local(root)
        self.root, self.objects, self.journal = root, members.tiles_of(root), journal
        self._listed = self._list_members()
        #: The tiles' indices, by their `session_uid`.
        self.index = {obj.session_uid: index for index, obj in enumerate(self.objects)}
        self.transforms = Upright.of_each([as_rendered(obj, depsgraph) for obj in self.objects])
        #: The tiles that are left as they are until they are repaired, each with the reason.
        self.refused: dict[int, str] = {}
        #: The tiles that must be written whole.
        self.unwritten: set[int] = set()
        #: The tiles that have been searched for Vertex Paint.
        self._searched: set[int] = set()
        #: What the user has yet to be told.
        self.notes = [
            f"'{obj.name}' is no longer a mesh, so it is no longer a tile. Undo that to keep it one"
            for obj in members.listed_objects(terrain_settings(root).tiles)
            if obj.type != "MESH"
        ]

    @property
    def grid(self) -> Grid:
        return self.ground.grid

    @property
    def precision(self) -> Precision:
        return Precision.for_grid(self.grid, round(terrain_settings(self.root).tolerance, 7))

    @property
    def scheme(self) -> Scheme:
        layers = paint_layers.read_layers(terrain_settings(self.root).paint)
        return Scheme.of(layers, self.grid, 1 / units.metres_of(self.root))

    @property
    def lies_on_scene_map(self) -> bool:
        """Whether the scene's map, if it has one, says where the terrain lies on the Earth."""
        return True

    def _list_members(self) -> list[int | None]:
        settings = terrain_settings(self.root)
        listed = [settings.ground, settings.baked_paint, *(each.object for each in settings.tiles)]
        return [block and block.session_uid for block in listed]

    def has_same_members(self) -> bool:
        """If not, `objects` may hold objects that are no longer in the file."""
        return self._list_members() == self._listed

    def is_outdated(self, depsgraph: Depsgraph | None, touched: Collection[int] = ()) -> bool:
        """Whether tiles have come, gone or moved, so that they must be opened again."""
        return not self.has_same_members() or any(
            self.objects[index].type != "MESH"
            or Upright.of(as_rendered(self.objects[index], depsgraph)) != self.transforms[index]
            or (index in touched and self._may_be_replaced(index))
            for index in {*self._leaders, *touched}
        )

    def find_concerned(self, rects: Iterable[Rect]) -> set[int]:
        """The tiles that a change in some rectangles concerns."""
        region = rects if isinstance(rects, Region) else Region.of(rects)
        found = region.find_meeting(self.bounds).tolist()
        return {index for index in found if self.bounds[index, 0] <= self.bounds[index, 2]}

    def take_hand_work(self, indices: Iterable[int], *, thorough: bool = False) -> list[Rect]:
        """Add the hand work on some tiles to the ground, and return where that changed.

        Without `thorough` only heights are compared, which is enough before overwriting them.
        """
        found, queue = {}, set(indices)
        seen = set(queue)
        while queue:
            index = queue.pop()
            members.require_out_of_hand(obj := self.objects[index])
            if index in self.refused and not thorough:
                continue
            self.refused.pop(index, None)
            if thorough:
                self._search_for_paint(index)
            if obj.data.shape_keys:
                self._refuse(index, "has been given shape keys")
            elif (work := self._find_hand_work(index, thorough)) is not None:
                found[index] = work
                # Work on a shared border is on both tiles, and must count once.
                beside = self.find_concerned([Rect(*self.bounds[index])]) - seen
                queue, seen = queue | beside, seen | beside
        return self._add_to_ground(found) if found else []

    def _search_for_paint(self, index: int) -> None:
        mesh = self.objects[index].data
        if self._may_be_painted(index):
            paintwork.mark_vertex_paint(mesh)
        if any(name not in mesh.attributes for name in meshes.owned_masks(mesh)):
            meshes.keep_masks(mesh, ())  # the user has deleted one, so all are written again
            self.unwritten.add(index)
        self._searched.add(index)

    def _may_be_painted(self, index: int) -> bool:
        return True

    def _refuse(self, index: int, cause: str) -> None:
        self.refused[index] = (
            f"'{self.objects[index].name}' {cause}, so it no longer follows the edits. "
            "Undo that, or use Repair Terrain"
        )

    def require_all_tiles(self) -> None:
        """Refuse a job that would lose what the user has done to a refused tile."""
        for reason in self.refused.values():
            raise EarthworksError(reason)

    @cached_property
    def _bakes(self) -> tuple[Baked | None, list[Frozen]]:
        palette = terrain_settings(self.root).baked_paint
        return palettes.load_bakes(palette, self._anchor()) if palette else (None, [])

    @property
    def baked(self) -> Baked | None:
        """The paint of the edits that were baked into the ground."""
        return self._bakes[0]

    @property
    def frozen(self) -> list[Frozen]:
        """The baked edits that the ground's samples could not hold."""
        return self._bakes[1]

    def keep_baked(self, baked: Baked | None, frozen: Sequence[Frozen]) -> None:
        """Store new values for those two properties."""
        palettes.store_bakes(self.root, baked, frozen, self._anchor())
        self.__dict__.pop("_bakes", None)

    def fingerprint(self, index: int, stack: Stack, masks: Masks) -> str:
        """The fingerprint that a tile has if it shows `stack` and `masks`."""
        graded = stack.fingerprint(Rect(*self.bounds[index].tolist()).grow(masks.reach))
        ground, placement = self._identify(index)
        edits: tuple[Any, ...] = (placement, graded, masks.brush) if graded else ()
        if masks.baked:
            edits = (*edits, masks.baked.identity, masks.brush)
        if masks.brush:  # rules go by the world's heights
            edits = (*edits, placement, masks.scheme.fingerprint)
        shading = meshes.LIVE_NORMALS, meshes.is_smooth(self.objects[index].data)
        return fingerprint(ground, shading, masks.names, *edits).hex()

    def shows(self, index: int, stack: Stack, masks: Masks) -> bool:
        stored = self.objects[index].data.get(meshes.FINGERPRINT)
        return bool(stored == self.fingerprint(index, stack, masks))

    @property
    def stored_fingerprints(self) -> list[str | None]:
        """The fingerprints that the tiles have stored."""
        return [obj.data.get(meshes.FINGERPRINT) for obj in self.objects]

    def store_fingerprints(self, indices: Iterable[int], stack: Stack, masks: Masks) -> None:
        for index in set(indices) - self.refused.keys():
            self.objects[index].data[meshes.FINGERPRINT] = self.fingerprint(index, stack, masks)

    def write(self, indices: Iterable[int], stack: Stack, dirty: Region, masks: Masks) -> None:
        """Bring some tiles up to date within `dirty`, and those of them in `unwritten` whole."""
        indices = set(indices)
        unwritten, indices = self.unwritten - indices, indices - self.refused.keys()
        for index in indices - self._searched:
            self._search_for_paint(index)
        for index in indices:  # a tile that a failure leaves half written has no fingerprint
            meshes.clear_fingerprint(self.objects[index].data)
            meshes.keep_masks(self.objects[index].data, masks.names)
            meshes.note_colours(self.objects[index].data, masks.colours)
        self._write(indices, stack, dirty, masks)
        self.unwritten = unwritten
        self.store_fingerprints(indices, stack, masks)

    def require_free(self, mask: str) -> None:
        paintwork.require_free_name(self.objects, mask)

    def find_unshaded(self) -> list[int]:
        """The tiles that wait for `shade`. With `LIVE_NORMALS` there are none."""
        return [
            index
            for index, obj in enumerate(() if meshes.LIVE_NORMALS else self.objects)
            if meshes.UNSHADED in obj.data and index not in self.refused and obj.mode == "OBJECT"
        ]

    @property
    def has_levels(self) -> bool:
        """Whether the tiles show only part of the ground at full resolution."""
        return False

    @property
    def lacks_tiles(self) -> bool:
        """Whether tiles that `relist` can make again have been removed from the file."""
        return False

    @property
    def is_off_budget(self) -> bool:
        """Whether the vertex budget calls for another number of tiles."""
        return False

    def fit_budget(self) -> None:  # noqa: B027
        """Add or remove tiles. Take all hand work first, and open the tiles again afterwards."""

    def show_detail(self, active: Rect, depsgraph: Depsgraph) -> list[Rect]:
        """Show the detail that the active edit's bounds call for. Return as `take_hand_work`."""
        return []

    def follow_focus(self, window: Window) -> bool:
        """Move the region of detail to the view, camera or selection. Return whether it moved."""
        return False

    def read_written(
        self, rows: Indices, cols: Indices, painted: bool, behind: Collection[int]
    ) -> list[Heights] | None:
        """The heights last written in some ascending rows and columns; if `painted`, colours too.

        It is None unless the tiles there have every sample, and none of them is `behind`.
        """
        return None

    def new_measurer(
        self, resolved: Sequence[ResolvedEdit], shown: TrueTerrain | None, start: int
    ) -> Measurer:
        return Measurer(self.ground, resolved, shown, start)

    def new_mesh_source(self, shown: TrueTerrain) -> GridSource:
        """The terrain as the mesh export takes it."""
        return GridSource(shown)

    @property
    @abstractmethod
    def version(self) -> bytes:
        """A hash that is equal for tiles with the same ground in the same place."""

    @abstractmethod
    def ground_on(self, grid: Grid) -> Ground:
        """The ground on another grid."""

    @abstractmethod
    def heights_at(self, points: Floats, stack: Stack) -> Floats:
        """The (n,) heights of the graded terrain at (n, 2+) points; NaN off the terrain."""

    @abstractmethod
    def find_faces(
        self, index: int, ground: SharpGround, dirty: Region | None
    ) -> Steps[tuple[Flags, list[TileFaces]]]:
        """Flag a tile's faces that `dirty` concerns, or all; and list those that may be cut."""

    @abstractmethod
    def shade(self, index: int, stack: Stack) -> None:
        """Bring the normals on a tile's border up to date with its heights."""

    @abstractmethod
    def bake(self, stack: Stack) -> Steps[None]:
        """Make the heights of `stack`, which the tiles show, the ground, in the last step."""

    @abstractmethod
    def store_resampled(self, grid: Grid) -> Steps[Palette]:
        """Store a copy of the ground on another grid, in the last step."""

    @abstractmethod
    def resample(self, palette: Palette, new: Sequence[Object]) -> list[str]:
        """Make that copy the ground. The `new` tiles show it, and get our look. Return notes."""

    @abstractmethod
    def repair(self, index: int, stack: Stack) -> str:
        """Put a refused tile right, which ought to show `stack`. Return a note."""

    @abstractmethod
    def relist(self) -> None:
        """After a repair, make the root's list of tiles right. They must then be opened again."""

    @abstractmethod
    def release(self, *, keep_result: bool) -> list[str]:
        """Make the tiles plain meshes. Return notes."""

    @abstractmethod
    def _anchor(self) -> Floats:
        """The 4 x 4 matrix to the frame from a space that goes along with the ground."""

    @abstractmethod
    def _may_be_replaced(self, index: int) -> bool:
        """Whether a change to a tile may be more than hand work. It must not read the mesh."""

    @abstractmethod
    def _identify(self, index: int) -> tuple[Any, Any]:
        """Plain values that tell which ground a tile shows, and where that lies under the edits."""

    @abstractmethod
    def _find_hand_work(self, index: int, thorough: bool) -> Any:
        """A tile's hand work in the form that `_add_to_ground` takes, or None. It may refuse."""

    @abstractmethod
    def _add_to_ground(self, found: Mapping[int, Any]) -> list[Rect]: ...

    @abstractmethod
    def _write(self, indices: set[int], stack: Stack, dirty: Region, masks: Masks) -> None: ...
