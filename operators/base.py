"""The operators' base classes, which report refusals and say why a button is grey."""

from collections.abc import Iterable, Mapping
from typing import Any

from bpy.types import Context, Object, Operator

from ..core.errors import EarthworksError
from ..formats.files import printable
from ..scene.actions import selection
from ..scene.data.settings import require_editable
from ..scene.update import main_thread, warming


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
        self.report({"ERROR"}, printable(str(error)))
        return {"CANCELLED"}

    def succeed(self, notes: Iterable[str] | None) -> set[str]:
        if message := ". ".join(notes or ()):
            self.report({"INFO"}, printable(message))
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
