"""What the live update needs of a terrain's tiles, whether Earthworks made them or the user."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Palette

from ...core.apply.baked import Baked
from ...core.apply.layers import Brush
from ...core.apply.masks import Masks, is_paint
from ...core.apply.stack import Stack
from ...core.arrays import Flags, Floats, Heights, Indices, fingerprint
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, Ground
from ...core.field.map_position import MapPosition
from ...core.geometry.rect import Rect
from ...core.geometry.region import Region
from ...core.meshing.ground import Faces, SharpGround
from ...core.meshing.shown import Precision, Shown
from ...core.terrain.frozen import Frozen
from ..data import baked_paint, hand_colour, meshes
from ..data.members import converted, require_local, surfaces_of, tiles_of
from ..data.transforms import Frame, Upright, current
from ..data.undo_journal import UndoJournal
from ..slicing import Steps

#: On a mesh: a fingerprint of all that its heights were computed from. Undo restores it with them.
_FINGERPRINT = "earthworks_stamp"
#: On a mesh: set while its border normals are behind its heights.
UNSHADED = "earthworks_unshaded"

#: The hand work that is found on a tile, in whatever form its kind likes. A generic
#: class would sit in `typing`'s cache and keep bpy from shutting down cleanly.
Work = Any


class InHandError(EarthworksError):
    """A tile is open in a mode where Blender holds its vertices, so the update has to wait."""


class Tiles(ABC):
    """A terrain's tiles and ground. It holds objects, so it must not outlive an undo or a load.

    Tiles go by their index in `objects`."""

    frame: Frame
    ground: Ground
    map_position: MapPosition | None = None
    #: (n, 4): for each tile, the rectangle in which a change of height concerns it.
    bounds: Floats
    #: Whether Earthworks made the tiles. It then keeps only their heights, on a grid.
    created: bool

    def __init__(self, root: Object, depsgraph: Depsgraph | None, journal: UndoJournal) -> None:
        require_local(root)
        self.root, self.objects, self._listed = root, tiles_of(root), _members(root)
        self.journal = journal
        self.index = {obj.session_uid: index for index, obj in enumerate(self.objects)}
        self.transforms = Upright.of_each([current(obj, depsgraph) for obj in self.objects])
        #: The tiles that are left as they are, each with the reason.
        self.refused: dict[int, str] = {}
        #: The tiles that must be written whole.
        self.unwritten: set[int] = set()
        #: The tiles that have been searched for the user's paint, since it last may have changed.
        self._colours_taken: set[int] = set()
        #: What the user has yet to be told.
        self.notes = [
            f"'{obj.name}' is no longer a mesh, so it is no longer a tile. Undo that to keep it one"
            for obj in converted(root)
        ]

    def has_same_members(self) -> bool:
        """If not, `objects` may hold objects that are no longer in the file."""
        return _members(self.root) == self._listed

    def outdated(self, depsgraph: Depsgraph | None, touched: Collection[int] = ()) -> bool:
        """Whether tiles have come, gone or moved, so that this object no longer describes them."""
        return not self.has_same_members() or any(
            self.objects[index].type != "MESH"
            or Upright.of(current(self.objects[index], depsgraph)) != self.transforms[index]
            or (index in touched and self._replaced(index))
            for index in {*self._leaders(), *touched}
        )

    def meeting(self, rects: Iterable[Rect]) -> set[int]:
        found = (
            (rects if isinstance(rects, Region) else Region.of(rects)).among(self.bounds).tolist()
        )
        return {index for index in found if self.bounds[index, 0] <= self.bounds[index, 2]}

    def take_hand_work(self, indices: Iterable[int], *, thorough: bool = False) -> list[Rect]:
        """Add the hand work on some tiles to the ground, and return where that changed.

        Without `thorough` only heights are compared, which is enough before overwriting them.
        """
        found: dict[int, Work] = {}
        queue = set(indices)
        seen = set(queue)
        while queue:
            index = queue.pop()
            obj = self.objects[index]
            require_out_of_hand(obj)
            if index in self.refused and not thorough:
                continue
            self.refused.pop(index, None)
            if thorough:
                self._take_colours(index)
            if obj.data.shape_keys:
                self.refuse(index, "has been given shape keys")
            elif (work := self._hand_work(index, thorough)) is not None:
                found[index] = work
                # Work on a shared border is on both tiles, and must count once.
                beside = self.meeting([Rect(*self.bounds[index])]) - seen
                queue, seen = queue | beside, seen | beside
        return self._take(found) if found else []

    def _take_colours(self, index: int) -> None:
        mesh = self.objects[index].data
        if not self._has_own_colours(index):
            hand_colour.take(mesh)
        if any(name not in mesh.attributes for name in meshes.owned_masks(mesh)):
            meshes.keep_masks(mesh, ())  # the user has deleted one, so all are written again
            self.unwritten.add(index)
        self._colours_taken.add(index)

    def _has_own_colours(self, index: int) -> bool:
        """Whether a tile is known to have the colours last written, which is quick to tell."""
        return False

    def refuse(self, index: int, cause: str) -> None:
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
        palette = self.root.earthworks_terrain.baked_paint
        return baked_paint.load(palette, self._anchor()) if palette else (None, [])

    @property
    def baked(self) -> Baked | None:
        """The paint that edits have left which were folded into the ground."""
        return self._bakes[0]

    @property
    def frozen(self) -> list[Frozen]:
        """The baked edits that could not be."""
        return self._bakes[1]

    def keep_baked(self, baked: Baked | None, frozen: Sequence[Frozen]) -> None:
        """Have those from now on. They lie in the frame as that is now."""
        baked_paint.store(self.root, baked, frozen, self._anchor())
        self.__dict__.pop("_bakes", None)

    def masks_for(self, stack: Stack) -> Masks:
        """Those that the tiles are to have as attributes."""
        settings = self.root.earthworks_terrain
        brush = Brush.suiting(self.grid) if settings.layers else None
        if brush and surfaces_of(self.root):
            brush = brush.no_wider_than(self.precision.brush)
        return Masks.of(stack, standard=settings.masks, brush=brush, baked=self.baked)

    @property
    def precision(self) -> Precision:
        return Precision.suiting(self.grid, round(self.root.earthworks_terrain.tolerance, 7))

    def sharp_ground(self, stack: Stack, masks: Masks) -> SharpGround | None:
        """A terrain with no surfaces stays a plain grid."""
        if not (surfaces := surfaces_of(self.root)):
            return None
        shown = (
            kind for kind, obj in surfaces.items() if not (obj.hide_render or obj.hide_viewport)
        )
        return SharpGround(Shown(stack, self.ground, self.precision), masks, frozenset(shown))

    def fingerprint(self, index: int, stack: Stack, masks: Masks) -> str:
        """What a tile's fingerprint is if it shows `stack`."""
        graded = stack.fingerprint(Rect(*self.bounds[index].tolist()).grown(masks.reach))
        edits: tuple[Any, ...] = (self._placement(index), graded, masks.brush) if graded else ()
        if masks.baked:
            edits = (*edits, masks.baked.identity, masks.brush)
        shading = meshes.LIVE_NORMALS, meshes.is_smooth(self.objects[index].data)
        return fingerprint(self._identity(index), shading, masks.names, *edits).hex()

    def shows(self, index: int, stack: Stack, masks: Masks) -> bool:
        return bool(
            self.objects[index].data.get(_FINGERPRINT) == self.fingerprint(index, stack, masks)
        )

    @property
    def stamps(self) -> list[str | None]:
        """The fingerprints that the tiles have."""
        return [obj.data.get(_FINGERPRINT) for obj in self.objects]

    def store_fingerprints(self, indices: Iterable[int], stack: Stack, masks: Masks) -> None:
        for index in set(indices) - self.refused.keys():
            self.objects[index].data[_FINGERPRINT] = self.fingerprint(index, stack, masks)

    def write(self, indices: Iterable[int], stack: Stack, dirty: Region, masks: Masks) -> None:
        """Bring some tiles up to date within `dirty`, and the `unwritten` ones whole."""
        indices = set(indices)
        unwritten, indices = self.unwritten - indices, indices - self.refused.keys()
        for index in indices - self._colours_taken:
            self._take_colours(index)
        for index in indices:  # a tile that a failure leaves half written has no fingerprint
            clear_fingerprint(self.objects[index].data)
            meshes.keep_masks(self.objects[index].data, masks.names)
        self._write(indices, stack, dirty, masks)
        self.unwritten = unwritten
        self.store_fingerprints(indices, stack, masks)

    def require_free(self, mask: str) -> None:
        """Refuse a mask's name that would overwrite another attribute."""
        if mask in meshes.RESERVED or mask.startswith(".") or is_paint(mask):
            raise EarthworksError(
                f"The mask's name, '{mask}', is in use by Blender or Earthworks. Choose another"
            )
        for obj in self.objects:
            taken = mask in obj.data.attributes or mask in obj.vertex_groups
            if taken and mask not in meshes.owned_masks(obj.data):
                raise EarthworksError(
                    f"The mask's name, '{mask}', is in use on '{obj.name}'. Choose another"
                )

    def unshaded(self) -> list[int]:
        """The tiles whose normals have yet to catch up. With `LIVE_NORMALS` there are none."""
        return [
            index
            for index, obj in enumerate(() if meshes.LIVE_NORMALS else self.objects)
            if UNSHADED in obj.data and index not in self.refused and obj.mode == "OBJECT"
        ]

    @property
    def has_levels(self) -> bool:
        """Whether the tiles show only part of the ground at full resolution."""
        return False

    def is_full_resolution(self, index: int) -> bool:
        return True

    def shown(
        self, rows: Indices, cols: Indices, painted: bool, behind: Collection[int]
    ) -> list[Heights] | None:
        """What was last written in some rising rows and columns, if tiles not `behind` have it.

        That is the heights and, if they are `painted`, the colours.
        """
        return None

    def show_detail(self, active: Rect, depsgraph: Depsgraph) -> list[Rect]:
        """Show the detail that the active edit's bounds call for. Return as `take_hand_work`."""
        return []

    def follow_focus(self, window: bpy.types.Window) -> bool:
        """Move the region of detail to the view, camera or selection. Return whether it moved."""
        return False

    @property
    @abstractmethod
    def extent(self) -> Rect:
        """The bounds of the ground."""

    @property
    @abstractmethod
    def version(self) -> bytes:
        """Equal for tiles with the same ground in the same place."""

    @abstractmethod
    def ground_on(self, grid: Grid) -> Ground:
        """The ground on another grid of the frame."""

    @abstractmethod
    def heights_at(self, points: Floats, stack: Stack) -> Floats:
        """The height of the graded terrain at (n, 2+) points of the frame; NaN off it."""

    @property
    @abstractmethod
    def layouts(self) -> Sequence[object]:
        """One for each tile, which is equal for as long as it has the same faces in one place."""

    @abstractmethod
    def finding_faces(
        self, index: int, ground: SharpGround, dirty: Region | None
    ) -> Steps[tuple[Flags, list[Faces]]]:
        """Flag a tile's faces that a change concerns, or all. Give those that may need cutting."""

    @abstractmethod
    def shade(self, index: int, stack: Stack) -> None:
        """Let an unshaded tile's normals catch up."""

    @abstractmethod
    def bake(self, stack: Stack) -> Steps[None]:
        """Make the ground what `stack`, which the tiles show, makes of it, in the last step."""

    @abstractmethod
    def resampled(self, grid: Grid) -> Steps[Palette]:
        """Store a copy of the ground on another grid of the frame, in the last step."""

    @abstractmethod
    def resample(self, palette: Palette, new: Sequence[Object]) -> list[str]:
        """Make what `resampled` gave the ground. Return notes.

        The `new` tiles show it, and get the materials and paintwork of these.
        """

    @abstractmethod
    def repair(self, index: int, stack: Stack) -> str:
        """Put a refused tile right, which ought to show `stack`. Return a note."""

    @abstractmethod
    def release(self, *, keep_result: bool) -> list[str]:
        """Make the tiles plain meshes. Return notes."""

    @abstractmethod
    def _anchor(self) -> Floats:
        """The 4 x 4 matrix to the frame from a space that goes along with the ground."""

    @abstractmethod
    def _leaders(self) -> Iterable[int]:
        """The tiles whose transforms say where the ground lies."""

    @abstractmethod
    def _replaced(self, index: int) -> bool:
        """Whether a change to a tile may be more than hand work. It must take no time."""

    @abstractmethod
    def _identity(self, index: int) -> Any:
        """Plain values that tell which ground a tile shows."""

    @abstractmethod
    def _placement(self, index: int) -> Any:
        """Plain values that tell where a tile lies under the edits."""

    @abstractmethod
    def _hand_work(self, index: int, thorough: bool) -> Work | None: ...

    @abstractmethod
    def _take(self, found: Mapping[int, Work]) -> list[Rect]: ...

    @abstractmethod
    def _write(self, indices: set[int], stack: Stack, dirty: Region, masks: Masks) -> None: ...

    @property
    def grid(self) -> Grid:
        return self.ground.grid


def _members(root: Object) -> list[int | None]:
    settings = root.earthworks_terrain
    listed = [settings.ground, settings.baked_paint, *(member.object for member in settings.tiles)]
    return [block and block.session_uid for block in listed]


def require_out_of_hand(obj: Object) -> None:
    if obj.mode in ("EDIT", "SCULPT") or obj.data.is_editmode:
        raise InHandError(f"'{obj.name}' is being edited. Go back to Object Mode")


def clear_fingerprint(mesh: Mesh) -> None:
    mesh[_FINGERPRINT] = ""


def with_hand_work(ground: Heights, written: Heights, now: Heights) -> Heights:
    """The ground plus the difference. Where no edit lies, that is the mesh's height to the bit."""
    added = (ground + (now.astype(np.float64) - written)).astype(np.float32)
    return np.where(ground == written, now, added)
