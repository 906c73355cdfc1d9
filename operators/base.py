"""What the operators share: reporting refusals, and saying why a button is grey."""

from collections.abc import Iterable
from typing import Any

from bpy.props import BoolProperty
from bpy.types import Context, Event, Object, Operator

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


class Natural:
    """For an operator that sets an edit up. Banks look natural in the interface, and to a script
    only if it asks.
    """

    natural: BoolProperty(
        name="Natural",
        description="Round and roughen the banks, and keep the ground's detail on them",
        default=True,
        options={"SKIP_SAVE"},
    )

    def is_natural(self: Any, *, invoked: bool = False) -> bool:
        """Settle it, so that the redo panel shows what was done and does the same again."""
        self.natural = self.natural and (invoked or self.properties.is_property_set("natural"))
        return bool(self.natural)

    def invoke(self: Any, context: Context, event: Event) -> set[str]:
        self.is_natural(invoked=True)
        return set(self.execute(context))


class Finished:
    """For an operator that makes a terrain. It gets the material and the surfaces in the
    interface, and from a script only if that asks.
    """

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

    def wants(self: Any, name: str) -> bool:
        """Settle one of the two, so that the redo panel does the same again."""
        if not (self.options.is_invoke or self.properties.is_property_set(name)):
            setattr(self, name, False)
        return bool(getattr(self, name))

    def hand_over(self, context: Context, root: Object) -> None:
        """Give the new terrain its surfaces, if they are wanted, and select it."""
        if self.wants("surfaces"):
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
