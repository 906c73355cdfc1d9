"""The one place where long work is cut into slices of time, so that the interface keeps drawing.

Work on the scene is written as `Steps`: a generator that yields wherever it may be paused or
dropped. A script runs the steps to their end with `finish`. The interface runs a slice of them at
a time with `advance`.

The functions of core/ and formats/ are plain, and call `checkpoint` instead. Steps call one
through `sliced`, which in the interface gives the function a thread to be paused on. That thread
and Blender's main thread take strict turns, so the two never run at once and need no locks.
"""

import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from contextlib import closing
from contextvars import ContextVar
from functools import partial
from queue import SimpleQueue
from typing import ParamSpec, TypeVar

from ..core.progress import Stage, estimated_shares, pause_with, watching

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
#: Steps yield the stage that they have reached, or None if they have nothing new to tell. Steps
#: that are closed halfway leave everything as it was, unless their last stage was `committed`.
Steps = Generator[Stage | None, None, Result]


class _Slice:
    """A stretch of time, in which steps are taken while another as long as the last would fit."""

    def __init__(self, seconds: float) -> None:
        self._last_step = time.perf_counter()
        self._end = self._last_step + seconds
        self._is_over = False

    def is_over_after_step(self) -> bool:
        now = time.perf_counter()
        self._is_over |= now + (now - self._last_step) > self._end
        self._last_step = now
        return self._is_over


#: The slice that `advance` is running, if any.
_slice: ContextVar[_Slice | None] = ContextVar("slice", default=None)


def advance(steps: Iterable[object], seconds: float) -> bool:
    """Take the steps that fit in `seconds`, and at least one. Return whether they are all done."""
    token = _slice.set(current := _Slice(seconds))
    try:
        return not any(current.is_over_after_step() for _ in steps)
    finally:
        _slice.reset(token)


def finish(steps: Steps[Result]) -> Result:
    """Take all the remaining steps, and return their result."""
    token = _slice.set(None)
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        result: Result = stop.value
        return result
    finally:
        _slice.reset(token)


def staged(steps: Steps[Result], stage: Stage, guess: int) -> Steps[Result]:
    """Steps of unknown number as one stage, which shows as half done after `guess` yields."""
    shares = estimated_shares(guess)
    with closing(steps):
        try:
            while True:
                next(steps)
                yield stage._replace(share=next(shares))
        except StopIteration as stop:
            result: Result = stop.value
            return result


def sliced(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Steps[Result]:
    """Call a plain function as steps, which pause at its first checkpoint past a slice's end.

    The function may read Blender's data but not change it, since it may be on another thread. It
    must not pause within a `cached_property`: in Python 3.11 that holds a lock for all instances.
    """
    if _slice.get() is None:
        return function(*args, **kwargs)
    result: Future[Result] = Future()
    with closing(_Paused(partial(function, *args, **kwargs), result)) as call:
        while True:
            call.resume(_slice.get())
            if result.done():
                return result.result()
            yield call.stage


class _Paused:
    """A call on a thread of its own, which runs only while `resume` waits for it."""

    def __init__(self, function: Callable[[], Result], result: Future[Result]) -> None:
        #: The last stage that the function reported.
        self.stage: Stage | None = None
        self._slice: _Slice | None = None
        self._is_cancelled = False
        self._resumed, self._paused = SimpleQueue[None](), SimpleQueue[None]()
        self._thread = threading.Thread(target=self._run, args=(function, result), daemon=True)
        self._thread.start()

    def resume(self, until: _Slice | None) -> None:
        """Let the function run until that slice is over, or to its end."""
        self._slice = until
        self._resumed.put(None)
        self._paused.get()

    def close(self) -> None:
        """Cancel the function where it is paused, and wait until it has cleaned up."""
        if not sys.is_finalizing():  # by then no other thread can run
            self._is_cancelled = True
            self._resumed.put(None)
            self._thread.join()

    def _run(self, function: Callable[[], Result], result: Future[Result]) -> None:
        try:
            self._wait_for_turn()
            pause_with(partial(self._at_checkpoint, None))
            with watching(self._at_checkpoint):
                result.set_result(function())
        except BaseException as error:  # `sliced` raises it, on the main thread
            result.set_exception(error)
        self._paused.put(None)

    def _at_checkpoint(self, stage: Stage | None) -> None:
        self.stage = stage or self.stage
        if self._slice and self._slice.is_over_after_step() and not self._is_cancelled:
            self._paused.put(None)
            self._wait_for_turn()

    def _wait_for_turn(self) -> None:
        self._resumed.get()
        if self._is_cancelled:
            raise GeneratorExit
