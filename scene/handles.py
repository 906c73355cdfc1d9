"""The handles that scripts hold. They look their objects up at each use, so undo does no harm."""

from typing import TYPE_CHECKING, Any, Literal

import bpy
from bpy.types import Object

from ..core.alignment import Alignment
from ..core.edits.keywords import OptionAttributes, OptionKeywords
from ..core.errors import EarthworksError
from ..core.sections import Sections
from ..core.terrain.figures import Volumes
from .actions.edits.options import change_options
from .actions.files.sections import measure_curve
from .actions.terrain.traces import add_centre_line
from .data.members import edit_root
from .data.options import CURVE_OPTIONS
from .data.settings import read_options
from .slicing import finish
from .update import quantities, state
from .update.live_terrain import LiveTerrain

Footprint = Literal["auto", "area", "corridor"]


class CurveKeywords(OptionKeywords, total=False):
    """The options of an edit in Blender, as keywords for a type checker."""

    footprint: Footprint
    evaluated: bool
    mute: bool


class Handle:
    """Stands for an object by its `session_uid`. Its name only makes the search quick."""

    __slots__ = ("_name", "_uid")

    def __init__(self, obj: Object) -> None:
        self._name: str = obj.name
        self._uid: int = obj.session_uid

    def _find_object(self) -> Object:
        obj = bpy.data.objects.get(self._name)
        if obj is None or obj.session_uid != self._uid:
            obj = next((obj for obj in bpy.data.objects if obj.session_uid == self._uid), None)
        if obj is None:
            raise EarthworksError(
                f"'{self._name}' has been deleted, or another file has been opened. "
                "Use Terrain.of to find a terrain again"
            )
        self._name = obj.name
        return obj

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._uid == self._uid

    def __hash__(self) -> int:
        return self._uid

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name!r}>"


class TerrainEdit(Handle, OptionAttributes):
    """An edit in a terrain's stack. Its options are attributes: `edit.blend_width = 30.0`.

    Setting one unsets those that it rules out, as `cut_angle` does `blend_width`.
    """

    footprint: Footprint
    evaluated: bool
    mute: bool

    @property
    def curve(self) -> Object:
        """The curve object, which holds the options."""
        return self._find_object()

    @property
    def error(self) -> str | None:
        """Why the edit is left out, if it is broken."""
        return self._update_terrain().outcome.error_of(self.curve)

    @property
    def notes(self) -> list[str]:
        """What is amiss with an edit that works, such as a mesh too coarse to show it."""
        terrain = self._update_terrain()
        quantities.of(terrain, self.curve)
        return quantities.notes(terrain, self.curve)

    @property
    def volumes(self) -> Volumes:
        """The edit's cut and fill, on the terrain that the edits before it leave."""
        return finish(quantities.measure_volumes(self._update_terrain(), self.curve))

    @property
    def steepest_grade(self) -> float | None:
        """A corridor's greatest rise over run on the finished terrain; None for an area."""
        return quantities.steepest_grade(self._update_terrain(), self.curve)

    @property
    def alignment(self) -> Alignment | None:
        """A corridor's solved line, in the world; None for an area, or if it is muted or broken."""
        return next(iter(self.alignments), None)

    @property
    def alignments(self) -> list[Alignment]:
        """The `alignment` of each spline, where the curve has several."""
        return quantities.list_alignments(self._update_terrain(), self.curve)

    def sections(self, *, interval: float | None = None) -> Sections:
        """A corridor's long section, and its cross-sections and volumes at every `interval`."""
        return finish(measure_curve(self._update_terrain(), self.curve, interval))[0]

    def centre_line(self) -> Object:
        """Make a curve of the resolved line before `offset`, with its radius and tilt."""
        return add_centre_line(self._update_terrain(), self.curve)

    def _update_terrain(self) -> LiveTerrain:
        if (root := edit_root(self.curve)) is None:
            raise EarthworksError(f"'{self._name}' is no longer an edit of a terrain")
        terrain = state.live_terrain_of(root)
        terrain.update_now(quick=True)
        return terrain

    if not TYPE_CHECKING:  # or a type checker would let any misspelt name pass

        def __getattr__(self, name: str) -> Any:
            if name not in CURVE_OPTIONS:
                raise AttributeError(f"An edit has no attribute or option {name!r}")
            return read_options(self.curve)[name]

        def __setattr__(self, name: str, value: Any) -> None:
            if name in Handle.__slots__:
                super().__setattr__(name, value)
            else:
                change_options(self.curve, {name: value})

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *CURVE_OPTIONS]
