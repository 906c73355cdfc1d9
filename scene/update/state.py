"""All that the add-on remembers while a file is open. None of it is saved.

Data-blocks go by their `session_uid`, which undo keeps.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from bpy.types import Object

from ...core.arrays import Floats
from ..data.duplicates import Copies
from ..data.shape_widget import Change
from ..data.undo_journal import UndoJournal
from .evaluation import Evaluation
from .outcome import Outcome
from .pause import Pause
from .ties import Ties


class Snap(NamedTuple):
    """Where in the world the pen would be put down."""

    point: Floats
    #: Whether that is a corner or an end, and not just a place along a line.
    corner: bool


@dataclass
class State:
    #: Each terrain's, by its root.
    evaluations: dict[int, Evaluation] = field(default_factory=dict)
    #: Those in each scene, until objects come or go.
    in_scene: dict[int, list[Evaluation]] = field(default_factory=dict)
    journal: UndoJournal = field(default_factory=UndoJournal)
    copies: Copies = field(default_factory=Copies)
    pause: Pause = field(default_factory=Pause)
    #: A render sets the terrain to its own frame, which the viewport must not undo.
    rendering: bool = False
    #: The scenes whose terrains have been set to the frame that is being rendered.
    posed_scenes: set[int] = field(default_factory=set)
    #: How many objects the file had at the last update, and which was active.
    object_count: int = 0
    active_object: int = 0
    #: At the last idle tick: each terrain's outcome, and the meshes that were in Sculpt Mode.
    idle_outcomes: dict[int, Outcome] = field(default_factory=dict)
    in_sculpt_mode: set[int] = field(default_factory=set)
    #: Whether the kernels were being compiled then.
    warming: bool = False
    #: Seconds until the next one.
    next_tick: float = 0.0
    #: The points that are being drawn, in the world, for the overlay to show.
    pen: list[Floats] = field(default_factory=list)
    snap: Snap | None = None
    #: Each terrain's lowest and highest ground, after the version of the ground that has them.
    ground_ranges: dict[int, tuple[bytes, tuple[float, float]]] = field(default_factory=dict)
    #: The curves that are draped while Blender moves them, with their splines' places before that.
    grabbed: dict[int, list[Floats]] = field(default_factory=dict)
    #: For each curve that Blender moves, the ends that go along with it.
    ties: dict[int, Ties] = field(default_factory=dict)
    done_before_grab: int = 0
    #: The last thing that the bank shape's widget did, since the last undo.
    reshaped: Change | None = None


@cache
def current() -> State:
    return State()


def drop() -> None:
    """Forget everything, when another file is opened or the add-on is disabled."""
    current.cache_clear()


def evaluation_of(root: Object) -> Evaluation:
    state = current()
    if root.session_uid not in state.evaluations:
        state.evaluations[root.session_uid] = Evaluation(root, state.journal, state.pause)
    evaluation = state.evaluations[root.session_uid]
    evaluation.root = root
    return evaluation


@contextmanager
def paused() -> Iterator[None]:
    """Hold the live update for the length of a block or a function."""
    with current().pause:
        yield
