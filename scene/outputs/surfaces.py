"""Keep a terrain's surfaces up to date, as the last part of its update.

There is one object of each kind, however many edits there are. Only an action makes or removes
one, never the update: a handler must not point the root at a new data-block.

Meshing a town takes long, so opening a file does not wait for it. A saved surface has a hash of
its *source*, the curves and the ground, and is left as it is until those change.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.edits.shapes import Corridor
from ...core.geometry.region import Region
from ...core.meshing.shown import Shown
from ...core.meshing.surfaces import Surfaces
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.survey import Survey
from ..curves.read import RADIUS, Line
from ..data.members import surfaces_of
from ..data.transforms import current, world_matrix
from ..slicing import Steps, sliced
from ..tiles.base import Tiles
from . import objects
from .lines import centre_lines

_BY_HAND = (
    "has been edited by hand, so it no longer follows the edits. Undo that, or press Surfaces to "
    "keep your work as a copy"
)


def _kinds_of(result: ResolvedEdit) -> Iterator[str]:
    """The surfaces that an edit has a part in."""
    yield from {"road": ("roads", "centre_lines"), "water": ("water",)}.get(result.edit.surface, ())
    if result.edit.wall_height:
        yield "walls"


class LiveSurfaces:
    """Objects go by their `session_uid`, and none is held."""

    def __init__(self) -> None:
        self.uids: set[int] = set()
        self._meshes: Surfaces | None = None
        self._shown: Shown | None = None
        self._resolved: Sequence[ResolvedEdit] = ()
        self._lines: dict[ResolvedEdit, list[Line]] = {}
        #: The source as the file was opened or saved. It is empty once that has changed.
        self._source: bytes | None = None
        self._preparing: Steps[None] | None = None
        #: Whether each has been edited by hand, if that has been looked into since it last changed.
        self._edited: dict[int, bool] = {}
        #: Each one's kind; and for those that are up to date, the matrix that they were written by.
        self._kinds: dict[int, str] = {}
        self._written: dict[int, bytes] = {}

    def distrust(self, uid: int | None = None) -> None:
        """Hear that one may have been changed, or any."""
        for known in self._edited, self._written:
            for each in [each for each in known if uid in (each, None)]:
                del known[each]
        self._preparing = None

    def follow(
        self, resolved: Sequence[ResolvedEdit], shown: Shown | None, changed: Region | None
    ) -> None:
        """Hear of a new outcome, and of where it differs from the last. None is anywhere."""
        is_same = list(resolved) == list(self._resolved)
        if self._source and (changed is None or len(changed.boxes) or not is_same):
            self._source = b""
        if shown and self._meshes and changed is not None:
            self._meshes.follow(shown, resolved, changed)
            near = changed.grown(2 * shown.precision.longest)
            edited = () if is_same else set(resolved) ^ set(self._resolved)
            stale = self._kinds_in(near, resolved).union(*map(_kinds_of, edited))
            self._written = {u: m for u, m in self._written.items() if self._kinds[u] not in stale}
        else:
            self._meshes, self._written = Surfaces(shown, resolved) if shown else None, {}
        self._shown, self._resolved, self._preparing = shown, resolved, None

    @staticmethod
    def _kinds_in(region: Region, resolved: Sequence[ResolvedEdit]) -> set[str]:
        built = [
            each for each in resolved if each.edit.surface != "ground" or each.edit.wall_height
        ]
        near = region.among(np.reshape([each.extent for each in built], (-1, 4))) if built else ()
        return {kind for at in near for kind in _kinds_of(built[at])}

    def meeting(self, region: Region) -> set[int]:
        """Those that may show something in a region."""
        kinds = self._kinds_in(region, self._resolved)
        return {uid for uid in self.uids if self._kinds[uid] in kinds}

    def updating(
        self, tiles: Tiles, depsgraph: Depsgraph, source: Callable[[], bytes]
    ) -> Steps[list[str]]:
        """Mesh and write what is behind the last outcome. Return what to tell."""
        surfaces, told = surfaces_of(tiles.root), []
        self._kinds |= {obj.session_uid: kind for kind, obj in surfaces.items()}
        self.uids = {obj.session_uid for obj in surfaces.values()}
        if self._source is None:
            self._source = source() if surfaces else b""
        for kind, obj in surfaces.items():
            cause = self._cause(obj, depsgraph)
            if not (cause or (self._source and objects.is_saved_from(obj, self._source))):
                cause = yield from self._writing(obj, kind, tiles, depsgraph)
            if cause:
                told.append(f"'{obj.name}' {cause}")
        return told

    def preparing(self) -> Iterator[object]:
        """Mesh what opening the file put off, so that the first change need not. For idle time."""
        if self._preparing is None and self._meshes:
            self._preparing = sliced(self._meshes.making)
        return self._preparing or iter(())

    def store_source(self, root: Object, source: Callable[[], bytes]) -> None:
        """Before saving, once they are up to date."""
        if following := [obj for obj in surfaces_of(root).values() if not self._cause(obj)]:
            self._source = source()
            for obj in following:
                objects.store_source(obj, self._source)

    def _cause(self, obj: Object, depsgraph: Depsgraph | None = None) -> str:
        """Why it does not follow the edits, if it does not."""
        if obj.library or obj.data.library or obj.data.override_library:
            return "is linked, so it does not follow the edits. Make it local"
        if obj.mode != "OBJECT" or obj.data.is_editmode:
            return "does not follow the edits until it is back in Object Mode"
        if not np.linalg.det(world_matrix(current(obj, depsgraph))):
            return "is scaled to nothing, so it does not follow the edits. Give it a scale"
        if obj.session_uid not in self._edited:
            self._edited[obj.session_uid] = objects.is_hand_edited(obj)
        return _BY_HAND * self._edited[obj.session_uid]

    def _writing(self, obj: Object, kind: str, tiles: Tiles, depsgraph: Depsgraph) -> Steps[str]:
        """Return as `_cause`."""
        uid = obj.session_uid
        matrix = np.linalg.inv(world_matrix(current(obj, depsgraph))) @ tiles.frame.to_world
        if self._meshes is None or self._written.get(uid) == matrix.tobytes():
            return ""
        if kind != "centre_lines":
            yield from sliced(self._meshes.making)
        shape = self._centre_lines() if kind == "centre_lines" else self._meshes.mesh(kind)
        if not objects.shows(obj, stamp := objects.stamp_of(shape, matrix)):
            yield None
            self._edited.pop(uid, None)  # Blender does not report all that a script changes
            if cause := self._cause(obj, depsgraph):
                return cause
            objects.write(obj, shape, matrix, stamp)
        self._written[uid] = matrix.tobytes()
        return ""

    def _centre_lines(self) -> list[Line]:
        """The roads'. They differ in width, so the radius is half of it, as a length."""
        known, self._lines = self._lines, {}
        for index, result in enumerate(self._resolved):
            if self._shown and isinstance(result.edit, Corridor) and result.edit.surface == "road":
                if (lines := known.get(result)) is None or result.edit.target == "relative":
                    survey = Survey(self._shown.ground, self._shown.stack.before(index))
                    for line in (lines := centre_lines(result, survey)):
                        line.points[:, RADIUS] *= result.edit.width / 2
                self._lines[result] = lines
        return [line for lines in self._lines.values() for line in lines]
