"""Do the add-on's work on Blender's main thread, at a time when it may change data.

F12, bakes and some exporters call handlers from a thread of their own. Such a handler leaves its
work as an errand, which a timer runs, and waits for it. Our own threads never call Blender.

Blender forbids changes while it draws a panel, by one switch for all threads. A render that starts
during a redraw can leave that switch on for good (`bpy_class_call` restores what it found). Blender
turns it off for the length of a property's callback, so that is where the work is done.
"""

import _thread
import inspect
from collections import deque
from collections.abc import Callable
from concurrent import futures

import bpy

from ..data import callbacks
from .live_terrain import log

#: Blender imports add-ons on its main thread.
_MAIN = _thread.get_ident()
#: Seconds between looks for errands.
_INTERVAL = 0.02
#: Seconds to wait for the main thread, which may itself be waiting for the other in order to quit.
_PATIENCE = 60.0
#: The window manager's property whose getter does the work.
_WORK = "earthworks_work"

_errands: deque[tuple[Callable[[], None], futures.Future[None]]] = deque()


def is_here() -> bool:
    """Without an interface there are no timers, and nothing else runs at the same time."""
    return bool(bpy.app.background or _thread.get_ident() == _MAIN)


def is_from_the_interface() -> bool:
    """Whether Blender's event loop called the function that asks, for a button, a key or a drag.

    Blender has no way to ask this. Its event loop, a timer's script and a start-up script can all
    have the same context, and a slider's drag runs no operator. But only the event loop calls with
    no Python frame beneath, and a script must never be mistaken for a hand and given a draft.
    """
    frame = inspect.currentframe()
    asker = frame and frame.f_back
    return asker is not None and asker.f_back is None and not bpy.app.background


def run(work: Callable[[], None], *, wait: bool = True) -> None:
    """Do work on the main thread, after all that was asked for before it."""
    if is_here():
        _run_errands()
        _run_with_write_access(work)
        return
    done: futures.Future[None] = futures.Future()
    _errands.append((work, done))
    if wait and futures.wait([done], _PATIENCE).not_done:
        if done.cancel():
            log.warning("Blender's interface did not answer, so the terrain was not updated")
        else:  # it has begun
            done.result()


def _run_errands() -> float:
    while _errands:
        work, done = _errands.popleft()
        if done.set_running_or_notify_cancel():
            try:
                _run_with_write_access(work)
            finally:
                done.set_result(None)
    return _INTERVAL


def _run_with_write_access(work: Callable[[], None]) -> None:
    """Blender prints what the work raises, as it does for a handler."""
    if bpy.app.background:
        work()
    else:
        callbacks.to_do.append(work)
        getattr(bpy.data.window_managers[0], _WORK)


def register() -> None:
    if not bpy.app.background:
        work = bpy.props.BoolProperty(get=callbacks.do_work, options={"HIDDEN"})
        setattr(bpy.types.WindowManager, _WORK, work)
        bpy.app.timers.register(_run_errands, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(_run_errands):
        bpy.app.timers.unregister(_run_errands)
        _run_errands()
        delattr(bpy.types.WindowManager, _WORK)
