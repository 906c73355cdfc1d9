"""Edits as users give them: a shape and its options, checked on the way in."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..checks import LARGEST, as_number, as_numbers, as_points, require_choice, require_flag
from ..errors import EarthworksError
from ..geometry.region import Rect
from .combinations import UNSTAMPED, check_overrides, imply_preset, in_effect, override_options
from .options import OPTIONS, AreaOptions, CorridorOptions, Options
from .presets import ROAD_WIDTH, AreaPreset, CorridorPreset, Recipe
from .shape_checks import (
    Anchor,
    Structure,
    as_anchor,
    as_distinct,
    as_per_point,
    as_rings,
    as_spot_heights,
    as_structures,
    count_places,
)

#: A plain grid needs about this many cells across an edit to show its shape.
_FEWEST_CELLS = 3


class _KeywordRecorder:
    """Keeps the keywords that an edit is made with, because a preset fills in only the others."""

    def __new__(cls, *_: Any, **keywords: Any) -> Self:
        edit = super().__new__(cls)
        vars(edit)["_keywords"] = keywords
        return edit


@dataclass(frozen=True, eq=False)
class Area(AreaOptions, _KeywordRecorder):
    """The ground inside an outline takes a target height.

    `outline` is a ring of (x, y) or (x, y, z) points, or a list of rings. Rings may wind either
    way, repeat points and cross: a place is inside if an odd number of rings, `holes` among them,
    enclose it. Points without z need a `height` or a `target`. A ring with under three points is
    dropped with a note, unless no outline would be left. The pattern of `roughness` is tied to the
    first point, or to an `anchor` of (x, y, degrees). Those degrees also turn a `stamp`, which is a
    heightfield, an array with row 0 in the south, or the path of a heightmap.

    A `preset` sets the options that are not given, at sizes that suit the outline. With `natural`,
    the bank is rounded and rough.

    >>> Area([(0, 0), (40, 0), (40, 30)], height=120.0, blend_width=20.0).rings[0].shape
    (3, 2)
    >>> Area([(0, 0), (40, 0), (40, 30)], preset="pad").target
    'balanced'
    """

    outline: ArrayLike | Sequence[ArrayLike] = field(repr=False)
    _: KW_ONLY
    preset: AreaPreset | None = None
    natural: bool = False
    holes: Sequence[ArrayLike] = field(default=(), repr=False)
    anchor: Anchor | None = field(default=None, repr=False)
    #: How many units of length make a metre, for what has a real size, such as a kerb.
    metre: float = field(default=1.0, repr=False)
    #: The outline's rings and then the holes, as read-only arrays.
    rings: tuple[Floats, ...] = field(init=False, repr=False)
    #: What the user should know of changes to the shape that was given.
    notes: tuple[str, ...] = field(init=False, repr=False)

    is_corridor: ClassVar[bool] = False
    closed: ClassVar[bool] = True
    high_side: ClassVar[str] = "both"
    gaps: ClassVar[tuple[tuple[float, float], ...]] = ()
    structures: ClassVar[tuple[Structure, ...]] = ()

    def __post_init__(self) -> None:
        given = as_rings(self.outline, "the outline"), as_rings(self.holes, "the holes")
        if not given[0]:
            raise EarthworksError("The outline has no points. An area needs at least three")
        outer, holes = (tuple(it for it in rings if count_places(it, 3) == 3) for rings in given)
        if not outer:
            as_distinct(given[0][0], 3, "the outline")
        _set(self, notes=note_dropped_rings(sum(map(len, given)) - len(outer + holes)))
        _apply_preset(self, outer)
        super().__post_init__()
        if self.flood:
            _set(self, surface="water", stamp=None, terrace_height=0.0)
        if self.stamp:
            _set(self, **{name: OPTIONS[name].default for name in UNSTAMPED})
        if self.terrace_height:  # the ground gives the heights, and `height` is that of one tread
            _set(self, target="curve", height=self.height or 0.0, depth=0.0, inward=False)
        for ring in outer + holes:
            _require_heights(ring, self)
            ring.flags.writeable = False
        _set(self, outline=outer, holes=holes, rings=outer + holes, anchor=as_anchor(self.anchor))

    @property
    def lines(self) -> tuple[Floats, ...]:
        """The rings, under the name that a corridor shares."""
        return self.rings

    @property
    def half_widths(self) -> Floats | float:
        """How far the footprint extends from each point of the lines, without its margin."""
        return 0.0

    @property
    def cross_falls(self) -> Floats | float:
        """At each point of the lines, the rise to the left for each metre."""
        return 0.0

    @property
    def breadth(self) -> float:
        """How wide the edit is the narrow way, which says how fine cells must be to show it."""
        return min(Rect.enclose(map(Rect.around, self.rings)).size) + 2 * self.margin


@dataclass(frozen=True, eq=False)
class Corridor(CorridorOptions, _KeywordRecorder):
    """The ground along a line takes the line's heights, level across its `width`.

    `line` has (x, y) or (x, y, z) points; points without z need a `height` or a `target`.
    `radius` scales the width and `tilt` raises the left side, in degrees: each is one number, or
    one for each point. The line passes through the `spot_heights`, of which there is one for each
    point, NaN where the point is free.

    `gaps` lists stretches to leave out, as (from, to) in metres along the line on the plan.
    `structures` lists stretches as (kind, from, to): each is a "bridge", a "tunnel", or "ground",
    on which neither is made. `anchor`, `preset` and `natural` are as an `Area`'s. A preset's sizes
    follow from the `width`, and a road is 8 m wide unless that is given.

    >>> Corridor([(0, 0, 10), (100, 0, 15)], width=8.0, gaps=[(40, 60)]).points.shape
    (2, 3)
    >>> Corridor([(0, 0), (100, 0)], preset="road", width=4.0).smoothing
    40.0
    """

    line: ArrayLike = field(repr=False)
    _: KW_ONLY
    preset: CorridorPreset | None = None
    natural: bool = False
    closed: bool = False
    radius: ArrayLike = field(default=1.0, repr=False)
    tilt: ArrayLike = field(default=0.0, repr=False)
    spot_heights: ArrayLike | None = field(default=None, repr=False)
    gaps: Sequence[tuple[float, float]] = ()
    structures: Sequence[tuple[str, float, float]] = ()
    anchor: Anchor | None = field(default=None, repr=False)
    #: How many units of length make a metre, for what has a real size, such as a kerb or headroom.
    metre: float = field(default=1.0, repr=False)
    #: The line, as a read-only array.
    points: Floats = field(init=False, repr=False)

    is_corridor: ClassVar[bool] = True
    flood: ClassVar[bool] = False
    stamp: ClassVar[None] = None
    notes: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        points = as_distinct(as_points(self.line, "the line"), 2, "the line")
        _apply_preset(self, [points])
        super().__post_init__()
        _require_heights(points, self)
        if not (self.width or self.margin or self.blend_width or self.sloped):
            raise EarthworksError("A corridor with no width and no bank does nothing. Give a width")
        gaps = as_numbers(self.gaps, "gaps")
        if gaps.size and (gaps.shape[1:] != (2,) or not (gaps[:, 0] < gaps[:, 1]).all()):
            raise EarthworksError(
                f"gaps must be (from, to) pairs with from < to, not {self.gaps!r}"
            )
        _set(
            self,
            line=points,
            points=points,
            closed=bool(self.closed),
            radius=as_per_point(self.radius, "radius", len(points), 0, LARGEST),
            tilt=as_per_point(self.tilt, "tilt", len(points), -85, 85),
            spot_heights=as_spot_heights(self.spot_heights, len(points)),
            structures=as_structures(self.structures),
            gaps=tuple(map(tuple, gaps.tolist())),
            anchor=as_anchor(self.anchor),
        )

    @property
    def lines(self) -> tuple[Floats, ...]:
        return (self.points,)

    @property
    def half_widths(self) -> Floats | float:
        return np.asarray(self.radius, dtype=np.float64) * (self.width / 2)

    @property
    def cross_falls(self) -> Floats | float:
        return np.asarray(np.tan(np.radians(self.tilt)))

    @property
    def breadth(self) -> float:
        return 2 * float(np.max(self.half_widths)) or self.blend_width


Edit = Area | Corridor


def has_wall(edit: Edit) -> bool:
    return bool(edit.wall_height) and in_effect("wall_height", edit.options)


def is_landform(edit: Edit) -> bool:
    """Whether an edit shapes the land itself, and is nothing that is built on the land."""
    return not (edit.protect or has_wall(edit) or edit.sloped) and edit.surface == "ground"


def measure_lift(edit: Edit) -> float:
    """How far an edit's offset raises its target. That of a stamp raises only the stamp's top."""
    return 0.0 if edit.stamp else edit.offset


def follows_ground(edit: Edit) -> bool:
    return edit.target in ("follow", "downhill")


def is_bedded(edit: Edit) -> bool:
    """Whether an edit is a river that lies in the ground, by its freeboard."""
    return isinstance(edit, Corridor) and edit.target == "downhill" and edit.freeboard is not None


def is_uneven(edit: Corridor) -> bool:
    """Whether a corridor's options make its width vary, and so its depth."""
    grows = edit.growth and edit.target == "downhill"
    return bool(edit.edge_roughness or is_bedded(edit) or grows)


def find_pinned_ends(edit: Corridor) -> list[int]:
    """Return the indices of the ends that are pinned: 0, -1, both or neither. A loop has none."""
    return [] if edit.closed else {"start": [0], "end": [-1], "both": [0, -1]}.get(edit.pin, [])


def is_finer_than(edit: Edit, cell: float) -> bool:
    """Whether an edit is too narrow for a plain grid with such cells to show its shape."""
    return 0 < edit.breadth < 0.999 * _FEWEST_CELLS * cell


def as_edits(edits: Any) -> list[Edit]:
    """Check that `edits` is an edit or several, and return them as a list."""
    listed = list(edits) if np.iterable(edits) else [edits]
    for edit in listed:
        if not isinstance(edit, Area | Corridor):
            raise EarthworksError(f"An edit is an Area or a Corridor, not a {type(edit).__name__}")
    return listed


def anchor_of(edit: Edit) -> Anchor:
    """Return the place and turn that an edit's roughness is tied to."""
    x, y = edit.lines[0][0, :2].tolist()
    return edit.anchor or (x, y, 0.0)


def note_dropped_rings(count: int) -> tuple[str, ...]:
    return (f"Dropped {count} ring{'s' * (count > 1)} with under three points",) if count else ()


def add_note(edit: Area, note: str) -> Area:
    """Give an edit that has just been made one more note, and return it."""
    _set(edit, notes=(*edit.notes, note))
    return edit


def _set(edit: Edit, **values: Any) -> None:
    for name, value in values.items():
        object.__setattr__(edit, name, value)


def _apply_preset(edit: Edit, lines: Sequence[Floats]) -> None:
    """Set the options that were not given, as the edit's preset, type and `natural` have them."""
    keywords, corridor = vars(edit).pop("_keywords"), edit.is_corridor
    require_choice("preset", edit.preset, get_args(CorridorPreset if corridor else AreaPreset))
    require_flag("natural", edit.natural)
    _set(edit, metre=as_number(edit.metre, "metre", 1 / LARGEST, LARGEST))
    is_typed = OPTIONS["road_type"].check("road_type", edit.road_type)
    if not (edit.preset or edit.natural or is_typed or edit.stamp is not None):
        return
    given = check_overrides({name: keywords[name] for name in keywords.keys() & OPTIONS.keys()})
    _set(edit, preset=imply_preset(edit.preset, given))
    extent = max(Rect.enclose(map(Rect.around, lines)).size)
    start = Recipe(
        preset=edit.preset,
        corridor=corridor,
        extent=extent,
        natural=edit.natural,
        width=given.get("width"),
        road_width=ROAD_WIDTH * edit.metre,
        metre=edit.metre,
        road_type=given.get("road_type"),
    ).options()
    if not edit.preset:  # then it gets no blend, and a width only from its type
        del start["blend_width"]
        if not given.get("road_type"):
            del start["width"]
    elif any(line.shape[1] == 2 for line in lines):
        start |= {"target": "curve", "height": 0.0} if start.get("flood") else {}
        start.setdefault("target", "follow" if corridor else "lowest")
    options = override_options(start, given)
    _set(edit, **{name: options[name] for name in options.keys() & edit.options.keys()})


def _require_heights(points: Floats, options: Options) -> None:
    if points.shape[1] == 2 and options.height is None and options.target == "curve":
        raise EarthworksError("The points have no z. Give (x, y, z) points, a height or a target")
