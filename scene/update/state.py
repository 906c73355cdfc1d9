"""All that the add-on remembers while a file is open. None of it is saved.

Data-blocks go by their `session_uid`, which survives an undo, as Python's references do not.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from bpy.types import Object

from ...core.arrays import Floats
from ..data.shape_widget import ShapeChange
from ..recovery.duplicates import Copies
from ..recovery.undo_journal import UndoJournal
from ..slicing import Steps
from .holding import Holding
from .live_terrain import LiveTerrain, Pause
from .outcome import Outcome
from .ties import Ties


class Snap(NamedTuple):
    """Where in the world the pen would be put down."""

    point: Floats
    #: Whether that is a corner or an end, and not just a place along a line.
    corner: bool


class Chosen(NamedTuple):
    """The dot that has the handles, and the stretch that its menu acts on."""

    #: The curve's `session_uid`, and the number of its spline.
    curve: int
    spline: int
    #: The dot that was clicked last, and the first and last dots of the stretch.
    dot: int
    first: int
    last: int
    #: Whether the user has chosen that stretch with Shift, so that it outlasts a menu.
    is_by_hand: bool


@dataclass
class Grab:
    """A move by Blender's own transform tool, while it lasts. `draping` owns it."""

    #: For each curve that is moved, the ends of side roads that go along with it.
    ties: dict[int, Ties] = field(default_factory=dict)
    #: For each curve that is kept on the ground, its splines' points from before the move.
    points: dict[int, list[Floats]] = field(default_factory=dict)
    holds: dict[int, Holding] = field(default_factory=dict)
    #: The last operator that had been confirmed when the move began.
    last_operator: int = 0


@dataclass
class Idle:
    """What the idle timer remembers from one tick to the next. `idle` owns it."""

    #: Each terrain's outcome at the last tick. A terrain that has another now is being edited.
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    #: For each terrain, what is being measured, and the steps that are left of that.
    measuring: dict[int, tuple[object, Steps[None]]] = field(default_factory=dict)
    in_sculpt_mode: set[int] = field(default_factory=set)
    was_compiling: bool = False
    seconds_to_next_tick: float = 0.0
    #: The last change that was made in the bank shape's widget, since the last undo.
    widget_change: ShapeChange | None = None


@dataclass
class State:
    #: The terrains, by their roots; and those in each scene, until objects come or go.
    terrains: dict[int, LiveTerrain] = field(default_factory=dict)
    in_scene: dict[int, list[LiveTerrain]] = field(default_factory=dict)
    journal: UndoJournal = field(default_factory=UndoJournal)
    copies: Copies = field(default_factory=Copies)
    pause: Pause = field(default_factory=Pause)
    grab: Grab | None = None
    idle: Idle = field(default_factory=Idle)
    #: A render sets the terrain to its own frame, which the viewport must not undo.
    rendering: bool = False
    #: The scenes whose terrains have been set to the frame that is being rendered.
    posed_scenes: set[int] = field(default_factory=set)
    #: How many objects the file had at the last update, and which was active.
    object_count: int = 0
    active_object: int = 0
    #: The points that are being drawn, in the world, for the overlay to show.
    pen: list[Floats] = field(default_factory=list)
    snap: Snap | None = None
    chosen: Chosen | None = None
    #: For each terrain, a version of its ground, and that version's lowest and highest heights.
    ground_ranges: dict[int, tuple[bytes, tuple[float, float]]] = field(default_factory=dict)


@cache
def current() -> State:
    return State()


def drop() -> None:
    """Forget everything, when another file is opened or the add-on is disabled."""
    current.cache_clear()


def live_terrain_of(root: Object) -> LiveTerrain:
    state = current()
    if root.session_uid not in state.terrains:
        state.terrains[root.session_uid] = LiveTerrain(root, state.journal, state.pause)
    live = state.terrains[root.session_uid]
    live.root = root  # an undo may have replaced the object
    return live


@contextmanager
def paused() -> Iterator[None]:
    """Hold the live update for the length of a block or a function."""
    with current().pause:
        yield
