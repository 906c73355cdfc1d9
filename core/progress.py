"""Let long work tell how far it has got, and be paused or cancelled there.

Long functions call `report`, or `checkpoint` where they have nothing new to tell. Both do nothing
unless a caller is `watching`. The command line watches to draw its progress bar. Blender's
interface watches to pause the work between redraws, and may raise an exception from a checkpoint
to cancel it. So whatever outlives a function, such as a cache, must be consistent at each one.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import count
from typing import NamedTuple


class Stage(NamedTuple):
    name: str
    #: How much of the stage is done, from 0 to 1.
    share: float = 0.0
    #: Whether the work has made its change to the scene, so that it must now be run to its end.
    committed: bool = False


#: Is called with a stage by `report`, and with None by `checkpoint`.
Watcher = Callable[[Stage | None], None]

_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda _: None)
_on_pause: ContextVar[Callable[[], None]] = ContextVar("on_pause", default=lambda: None)


def checkpoint() -> None:
    """Mark a place where the work may be paused or cancelled."""
    _watcher.get()(None)


def allow_pause() -> None:
    """A checkpoint for an inner loop. It comes too often to count as a step of any stage."""
    _on_pause.get()()


def report(name: str, share: float = 0.0) -> None:
    """A checkpoint that also names the current stage, and the share of it that is done."""
    _watcher.get()(Stage(name, share))


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Send this thread's checkpoints and reports to `watcher`, in place of any other."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def pause_with(function: Callable[[], None]) -> None:
    """Have `allow_pause` call a function, for as long as this thread lives."""
    _on_pause.set(function)


def estimated_shares(guess: int) -> Iterator[float]:
    """The shares to show for an unknown number of steps. They reach a half after `guess` steps."""
    return (done / (done + guess) for done in count(1))


def as_stage(name: str, guess: int) -> AbstractContextManager[None]:
    """Report the checkpoints inside as one stage, which is half done after `guess` of them."""
    outer, shares = _watcher.get(), estimated_shares(guess)
    return watching(lambda _: outer(Stage(name, next(shares))))


def as_part(name: str, index: int, parts: int) -> AbstractContextManager[None]:
    """Report the one stage inside as part `index` of the equal `parts` of a longer stage."""
    outer = _watcher.get()
    return watching(lambda stage: outer(stage and Stage(name, (index + stage.share) / parts)))
