"""The operators' base classes. They report refusals, and show the progress of long work."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any

import bpy
from bpy.types import Context, Event, Header, Object, Operator

from ..core.errors import EarthworksError
from ..core.progress import Stage
from ..formats.files import make_printable
from ..scene.actions import selection
from ..scene.data.settings import require_editable
from ..scene.slicing import Steps, advance, finish
from ..scene.update import main_thread, state, warming

#: Seconds of work before any progress shows, and then between two looks at the keyboard.
_FIRST_SLICE, _SLICE = 0.5, 0.1
#: The handlers for what another window can do meanwhile, which must first stop the job.
_INTERRUPTIONS = "undo_pre", "redo_pre", "save_pre", "load_pre"


class BaseOperator(Operator):
    """A subclass overrides `run` and perhaps `require`, which refuse with an `EarthworksError`."""

    bl_options = {"REGISTER", "UNDO"}
    needs_object_mode = True

    @classmethod
    def require(cls, context: Context) -> None:
        """Refuse to start. The button is then grey, with the error's text in its tooltip."""
        if cls.needs_object_mode and context.mode != "OBJECT":
            raise EarthworksError("Go back to Object Mode first")

    def run(self, context: Context) -> Iterable[str] | None:
        """Do the work, and return any notes for the user."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            if main_thread.is_from_the_interface() and warming.is_busy():
                raise EarthworksError(warming.BUSY)
            cls.require(context)
        except EarthworksError as error:
            cls.poll_message_set(str(error))
            return False
        return True

    def execute(self, context: Context) -> set[str]:
        try:
            notes = self.run(context)
        except EarthworksError as error:
            return self.refuse(error)
        return self.succeed(notes)

    def refuse(self, error: EarthworksError) -> set[str]:
        self.report({"ERROR"}, make_printable(str(error)))
        return {"CANCELLED"}

    def succeed(self, notes: Iterable[str] | None) -> set[str]:
        if message := ". ".join(notes or ()):
            self.report({"INFO"}, make_printable(message))
        return {"FINISHED"}

    def is_given(self, name: str) -> bool:
        """Whether the caller has set a property. On a redo, so has the last run."""
        return bool(self.properties.is_property_set(name))

    def fill_in(self, values: Mapping[str, Any]) -> None:
        """Set the properties that are not given, so that a dialog or the redo panel shows them."""
        for name, value in values.items():
            if not self.is_given(name):
                setattr(self, name, value)

    def draw_properties(self, *names: str) -> None:
        for name in names:
            self.layout.prop(self, name)


class TerrainOperator(BaseOperator):
    """An operator on the terrain that the sidebar shows."""

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        require_editable(cls.root(context))

    @staticmethod
    def root(context: Context) -> Object:
        if (root := selection.find_root(context)) is None:
            raise EarthworksError(
                "The scene has no terrain. Press New Terrain, import a heightmap, or adopt a mesh"
            )
        return root


class EditOperator(TerrainOperator):
    """An operator on that terrain's active edit."""

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        cls.curve(context)

    @staticmethod
    def curve(context: Context) -> Object:
        if (curve := selection.find_curve(context)) is None:
            raise EarthworksError("No edit is active. Pick one in the stack")
        return curve


class _Job:
    """Steps that the user waits for. The live update is paused until they are over."""

    def __init__(self, steps: Steps[list[str]]) -> None:
        self._steps = self._follow(steps)
        self.stage, self.is_over = Stage(""), False
        #: The steps' result, once they have come to their end.
        self.notes: list[str] | None = None

    def _follow(self, steps: Steps[list[str]]) -> Steps[None]:
        with state.paused(), closing(steps):
            try:
                while True:
                    self.stage = next(steps) or self.stage
                    yield None
            except StopIteration as stop:
                self.notes = stop.value

    def advance(self, seconds: float) -> None:
        self.is_over = True  # which stands if a step raises
        self.is_over = advance(self._steps, seconds)

    def stop(self) -> None:
        """Cancel the steps or, if they have committed, take the rest of them now."""
        if self.stage.committed:
            finish(self._steps)
        self.is_over = True
        self._steps.close()

    def interrupt(self, *_: object) -> None:
        main_thread.run(self.stop)


class JobOperator(BaseOperator):
    """An operator whose work may take long. A subclass overrides `job` in place of `run`.

    In the interface it shows its progress, and Esc cancels. Scripts and redos run it all at once.
    """

    def job(self, context: Context) -> Steps[list[str]]:
        raise NotImplementedError

    def may_start_now(self) -> bool:
        """If not, the job's first step in the interface waits for Blender's next event."""
        return True

    def run(self, context: Context) -> list[str]:
        return finish(self.job(context))

    def execute(self, context: Context) -> set[str]:
        is_redo = self.options.is_repeat or self.options.is_repeat_last
        if bpy.app.background or not self.options.is_invoke or is_redo:
            return super().execute(context)
        if state.current().pause.is_on:
            return self.refuse(EarthworksError("Another window is busy. Wait, or press Esc there"))
        self._job = _Job(self.job(context))
        outcome = self._advance(_FIRST_SLICE) if self.may_start_now() else {"RUNNING_MODAL"}
        if not self._job.is_over:
            self._begin_waiting(context)
        return outcome

    def modal(self, context: Context, event: Event) -> set[str]:
        """All other input is swallowed, since the job relies on the data staying as it is."""
        job = self._job
        try:
            if event.type == "ESC" and event.value == "PRESS" and not job.stage.committed:
                job.stop()
            is_due = event.type == "TIMER" or job.is_over
            return self._advance(_SLICE) if is_due else {"RUNNING_MODAL"}
        finally:
            if job.is_over:
                self._end_waiting(context)
            else:
                self._show_progress(context)

    def cancel(self, context: Context) -> None:
        """Blender calls this when the window closes, and also when a dialog is dismissed."""
        if hasattr(self, "_job"):
            self._job.stop()
            self._end_waiting(context)

    def _advance(self, seconds: float) -> set[str]:
        try:
            self._job.advance(seconds)
        except EarthworksError as error:
            return self.refuse(error)
        if not self._job.is_over:
            return {"RUNNING_MODAL"}
        if self._job.notes is None:
            self.report({"INFO"}, f"{self.bl_label} was cancelled")
            return {"CANCELLED"}
        return self.succeed(self._job.notes)

    def _begin_waiting(self, context: Context) -> None:
        self._timer = context.window_manager.event_timer_add(0.001, window=context.window)
        for name in _INTERRUPTIONS:
            getattr(bpy.app.handlers, name).insert(0, self._job.interrupt)
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("WAIT")
        self._show_progress(context)

    def _show_progress(self, context: Context) -> None:
        stage = self._job.stage

        def draw(header: Header, context: Context) -> None:
            bar = header.layout.row()
            bar.ui_units_x = 16
            bar.progress(text=stage.name, factor=stage.share)
            if not stage.committed:
                header.layout.label(text="Esc: Cancel")

        context.workspace.status_text_set(draw)

    def _end_waiting(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        for name in _INTERRUPTIONS:
            if self._job.interrupt in (handlers := getattr(bpy.app.handlers, name)):
                handlers.remove(self._job.interrupt)
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)
        del self._job
