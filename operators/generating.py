"""The operator that makes a terrain from nothing."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import Context

from ..core.landscape.generating import grid_of
from ..core.landscape.kinds import KINDS
from ..formats.writing.engines import ENGINES
from ..scene.actions import generating, viewing
from ..scene.data import units
from ..scene.slicing import Steps
from .base import Finished
from .jobs import JobOperator

_UNSAVED = {"SKIP_SAVE"}
_CUSTOM = "CUSTOM"
#: A gentle valley that opens to the south, with cells fine enough for a road or a house.
_KIND, _SEED, _SIZE, _CELLS = "HILLS", 3, 1024.0, 512
#: The usual numbers of samples along a side, and the engine that takes each as it is.
_SIDES = sorted(
    (side, engine.label)
    for engine in (ENGINES["unity"], ENGINES["unreal"])
    for side in engine.sides
    if side > 250
)


class NewTerrain(Finished, JobOperator):
    """Make a terrain of flat ground, hills or mountains"""

    bl_idname = "earthworks.new_terrain"
    bl_label = "New Terrain"

    kind: EnumProperty(
        name="Kind",
        description="What the ground is like",
        items=sorted(  # with flat ground last, where nobody takes it for the usual choice
            ((key.upper(), key.title(), KINDS[key], number) for number, key in enumerate(KINDS)),
            key=lambda item: item[0] == "FLAT",
        ),
        default=_KIND,
        options=_UNSAVED,
    )
    size: FloatProperty(
        name="Size",
        description="The length of each side",
        subtype="DISTANCE",
        default=_SIZE,
        soft_min=1,
        step=1000,
        options=_UNSAVED,
    )
    samples: EnumProperty(
        name="Samples",
        description="How many heights there are along each side. The landscape stays the same",
        items=[
            (_CUSTOM, "By Cell Size", "As many as the cell size gives", 0),
            *(
                (str(side), f"{side} ({label})", f"{label} takes this size as it is", side)
                for side, label in _SIDES
            ),
        ],
        default=str(_CELLS + 1),
        options=_UNSAVED,
    )
    cell_size: FloatProperty(
        name="Cell Size",
        description="The distance between two samples",
        subtype="DISTANCE",
        default=_SIZE / _CELLS,
        soft_min=0.01,
        options=_UNSAVED,
    )
    use_height: BoolProperty(
        name="Set Height",
        description="Without this, the height gives natural slopes",
        options=_UNSAVED,
    )
    height: FloatProperty(
        name="Height",
        description="From the lowest ground to the highest. Flat ground lies at this height",
        subtype="DISTANCE",
        soft_min=0,
        step=100,
        options=_UNSAVED,
    )
    seed: IntProperty(
        name="Seed",
        description="Each number gives another landscape",
        default=_SEED,
        min=0,
        options=_UNSAVED,
    )

    def _fill_in(self, context: Context) -> None:
        given = self.properties.is_property_set
        if not given("size"):
            self.size = _SIZE / units.metres_in(context.scene)
        if not given("samples"):
            self.samples = _CUSTOM if given("cell_size") else self.samples
        if not given("use_height"):
            self.use_height = given("height")

    def job(self, context: Context) -> Steps[list[str]]:
        self._fill_in(context)
        if self.samples == _CUSTOM:
            grid = grid_of(self.size, float(f"{self.cell_size:.7g}"))  # as typed, not as float32
        else:
            grid = grid_of(self.size, None, int(self.samples) - 1)
        height = self.height if self.use_height else None
        root, self.height, notes = yield from generating.new_terrain(
            context.scene, grid, self.kind, height, self.seed, painted=self.material
        )
        self.cell_size = grid.cell_size[0]
        self.hand_over(context, root)
        if context.screen:
            # A new seed leaves the view where the user has put it.
            viewing.bring_into_view(root, context.screen, unless_near=self.options.is_repeat)
            if self.options.is_invoke and context.area and context.area.type == "VIEW_3D":
                viewing.open_sidebar(context.area)
        return notes

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in ("kind", "size", "samples"):
            layout.prop(self, name)
        row = layout.row()
        row.enabled = self.samples == _CUSTOM
        row.prop(self, "cell_size")
        row = layout.row(heading="Height", align=True)
        row.prop(self, "use_height", text="")
        value = row.row()
        value.enabled = self.use_height
        value.prop(self, "height", text="")
        row = layout.row()
        row.active = self.kind != "FLAT"
        row.prop(self, "seed")
        layout.prop(self, "material")
        layout.prop(self, "surfaces")


CLASSES = (NewTerrain,)
