"""What the operators share: reporting refusals, and saying why a button is grey."""

from collections.abc import Iterable
from typing import Any

from bpy.props import BoolProperty
from bpy.types import Context, Object, Operator

from ..core.edits.presets import PRESETS
from ..core.errors import EarthworksError
from ..formats.files import printable
from ..scene.actions import selection, surfacing
from ..scene.data.settings import require_editable
from ..scene.update import main_thread, warming

PRESET_ITEMS = [(key.upper(), preset.label, preset.help) for key, preset in PRESETS.items()]
PLAIN = "PLAIN", "Plain", "The curve's own heights, blended into the ground"


def preset_of(item: str) -> str | None:
    return None if item == PLAIN[0] else item.lower()


class BaseOperator(Operator):
    """`run` does the work and returns what to tell the user; `require` refuses to start."""

    bl_options = {"REGISTER", "UNDO"}
    #: The modes in which it runs. Empty for any.
    modes: tuple[str, ...] = ("OBJECT",)

    @classmethod
    def require(cls, context: Context) -> None:
        if cls.modes and context.mode not in cls.modes:
            raise EarthworksError("Go back to Object Mode first")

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

    def run(self, context: Context) -> Iterable[str] | None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        try:
            notes = self.run(context)
        except EarthworksError as error:
            return self.refuse(error)
        return self.tell(notes)

    def refuse(self, error: EarthworksError) -> set[str]:
        self.report({"ERROR"}, printable(str(error)))
        return {"CANCELLED"}

    def tell(self, notes: Iterable[str] | None) -> set[str]:
        if told := ". ".join(notes or ()):
            self.report({"INFO"}, printable(told))
        return {"FINISHED"}


def natural_property() -> Any:
    return BoolProperty(
        name="Natural",
        description="Round and roughen the banks, and keep the ground's detail on them",
        options={"SKIP_SAVE"},
    )


class Finished:
    """For an operator that makes a terrain, with its material and its surfaces."""

    material: BoolProperty(
        name="Material",
        description="Show grass, rock and what the edits make of the ground",
        default=True,
        options={"SKIP_SAVE"},
    )
    surfaces: BoolProperty(
        name="Surfaces",
        description="Give roads, water and walls meshes that follow their edits",
        default=True,
        options={"SKIP_SAVE"},
    )

    def hand_over(self, context: Context, root: Object) -> None:
        """Give the new terrain its surfaces, if they are wanted, and select it."""
        if self.surfaces:
            surfacing.provide(root)
        selection.select_only(context, [root])


class TerrainOperator(BaseOperator):
    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        require_editable(cls.root(context))

    @staticmethod
    def root(context: Context) -> Object:
        if (root := selection.root(context)) is None:
            raise EarthworksError(
                "The scene has no terrain. Press New Terrain, import a heightmap, or adopt a mesh"
            )
        return root


class EditOperator(TerrainOperator):
    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        cls.curve(context)

    @staticmethod
    def curve(context: Context) -> Object:
        if (curve := selection.curve(context)) is None:
            raise EarthworksError("No edit is active. Pick one in the stack")
        return curve
