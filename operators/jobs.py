"""Operators whose work may take long. In the interface they show progress, and Esc cancels."""

from collections.abc import Callable
from contextlib import closing

import bpy
from bpy.types import Context, Event, Header

from ..core.errors import EarthworksError
from ..core.progress import Stage
from ..scene.slicing import Steps, advance, finish
from ..scene.update import main_thread, state
from .base import BaseOperator

#: Seconds of work before anything shows, and then between two looks at the keyboard.
_UNSEEN, _SLICE = 0.5, 0.1
#: What another window can do meanwhile, and must not do to a job that is half done.
_INTERRUPTIONS = "undo_pre", "redo_pre", "save_pre", "load_pre"


class _Watched:
    """A job that the user waits for. The live update waits too."""

    def __init__(self, job: Steps[list[str]]) -> None:
        self._steps = self._follow(job)
        self.stage = Stage("")
        self.over = False
        #: What to tell the user, if it has come to its end.
        self.notes: list[str] | None = None

    def advance(self, seconds: float) -> None:
        self.over = True  # which stands if the job raises
        self.over = advance(self._steps, seconds)

    def _follow(self, job: Steps[list[str]]) -> Steps[None]:
        with state.paused(), closing(job):
            try:
                while True:
                    self.stage = next(job) or self.stage
                    yield None
            except StopIteration as stop:
                self.notes = stop.value

    def stop(self) -> None:
        """Leave things as they were or, if it is too late for that, as they were meant to be."""
        if self.stage.committed:
            finish(self._steps)
        self.over = True
        self._steps.close()

    def interrupt(self, *_: object) -> None:
        main_thread.run(self.stop)


def _status_bar(stage: Stage) -> Callable[[Header, Context], None]:
    def draw(header: Header, context: Context) -> None:
        bar = header.layout.row()
        bar.ui_units_x = 16
        bar.progress(text=stage.name, factor=stage.share)
        if not stage.committed:
            header.layout.label(text="Esc: Cancel")

    return draw


class JobOperator(BaseOperator):
    """`job` takes the place of `run`. A script, and the redo panel, run it all at once."""

    def job(self, context: Context) -> Steps[list[str]]:
        raise NotImplementedError

    def run(self, context: Context) -> list[str]:
        return finish(self.job(context))

    def execute(self, context: Context) -> set[str]:
        options = self.options
        if (
            bpy.app.background
            or not options.is_invoke
            or options.is_repeat
            or options.is_repeat_last
        ):
            return super().execute(context)
        if state.current().pause.is_on:
            return self.refuse(EarthworksError("Another window is busy. Wait, or press Esc there"))
        self._watched = _Watched(self.job(context))
        outcome = self._advance(_UNSEEN)
        if not self._watched.over:
            self._begin(context)
        return outcome

    def modal(self, context: Context, event: Event) -> set[str]:
        """All other input is swallowed, since the job relies on the data staying as it is."""
        watched = self._watched
        try:
            if event.type == "ESC" and event.value == "PRESS" and not watched.stage.committed:
                watched.stop()
            is_due = event.type == "TIMER" or watched.over
            return self._advance(_SLICE) if is_due else {"RUNNING_MODAL"}
        finally:
            if watched.over:
                self._end(context)
            else:
                self._show(context)

    def cancel(self, context: Context) -> None:
        """Blender calls this when the window closes, and also when a dialog is dismissed."""
        if hasattr(self, "_watched"):
            self._watched.stop()
            self._end(context)

    def _advance(self, seconds: float) -> set[str]:
        try:
            self._watched.advance(seconds)
        except EarthworksError as error:
            return self.refuse(error)
        if not self._watched.over:
            return {"RUNNING_MODAL"}
        if self._watched.notes is None:
            self.report({"INFO"}, f"{self.bl_label} was cancelled")
            return {"CANCELLED"}
        return self.tell(self._watched.notes)

    def _begin(self, context: Context) -> None:
        self._timer = context.window_manager.event_timer_add(0.001, window=context.window)
        self._interrupt = self._watched.interrupt
        for event in _INTERRUPTIONS:
            getattr(bpy.app.handlers, event).insert(0, self._interrupt)
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("WAIT")
        self._show(context)

    def _show(self, context: Context) -> None:
        context.workspace.status_text_set(_status_bar(self._watched.stage))

    def _end(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        for event in _INTERRUPTIONS:
            if self._interrupt in (listed := getattr(bpy.app.handlers, event)):
                listed.remove(self._interrupt)
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)
        del self._watched
