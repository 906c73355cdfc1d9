"""Operators that make a terrain with no file: from nothing, or from objects in the scene."""

from bpy.types import Context, Object

from ..core.errors import EarthworksError
from ..core.field.grid import Grid
from ..core.landscape.ground import KINDS, make_new_grid
from ..formats.exports.engines import ENGINES
from ..scene.actions import selection
from ..scene.actions.edits import landscapes
from ..scene.actions.terrain import adopt, appearance, creation
from ..scene.actions.viewport import views
from ..scene.data import units
from ..scene.data.members import root_of
from ..scene.slicing import Steps
from . import props
from .base import BaseOperator, JobOperator

#: The defaults give a gentle valley that opens to the south, with cells that suit a road.
_KIND, _SEED, _METRES, _CELLS = "HILLS", 3, 1024.0, 512
#: Flat ground is listed last, where nobody takes it for the usual choice.
_KIND_ITEMS = sorted(
    ((key.upper(), key.title(), KINDS[key], number) for number, key in enumerate(KINDS)),
    key=lambda item: item[0] == "FLAT",
)
#: The usual numbers of samples along a side, and the engine that takes each as it is.
_SIDES = sorted(
    (side, engine.label)
    for engine in (ENGINES["unity"], ENGINES["unreal"])
    for side in engine.sides
    if side > 250
)
_SAMPLES_ITEMS = [
    ("CUSTOM", "By Cell Size", "As many as the cell size gives", 0),
    *((str(n), f"{n} ({engine})", f"{engine} takes this size as it is", n) for n, engine in _SIDES),
]


class CreateOperator(JobOperator):
    """An operator that makes a terrain, with its material and its surfaces unless told not to."""

    material: props.flag(
        "Material", "Show grass, rock and what the edits make of the ground", default=True
    )
    surfaces: props.flag(
        "Surfaces", "Give roads, water and walls meshes that follow their edits", default=True
    )

    def hand_over(self, context: Context, root: Object) -> None:
        """Give the new terrain its surfaces, if they are wanted, and select it."""
        if self.surfaces:
            appearance.create_surfaces(root)
        selection.select_only(context, [root])


def _describe_grid(context: Context, root: Object, grid: Grid) -> str:
    (rows, cols), apart = grid.shape, units.measure(context.scene, grid.cell_size[0])
    return f"'{root.name}' has {cols} x {rows} samples, {apart} apart"


class NewTerrain(CreateOperator):
    """Make a terrain of hills, mountains, an island or flat ground"""

    bl_idname = "earthworks.new_terrain"
    bl_label = "New Terrain"

    kind: props.choice("Kind", "What the ground is like", _KIND_ITEMS, default=_KIND)
    size: props.length("Size", "The length of each side", default=_METRES, soft_min=1, step=1000)
    samples: props.choice(
        "Samples",
        "How many heights there are along each side. The landscape stays the same",
        _SAMPLES_ITEMS,
        default=str(_CELLS + 1),
    )
    cell_size: props.length(
        "Cell Size", "The distance between two samples", default=_METRES / _CELLS, soft_min=0.01
    )
    use_height: props.flag("Set Height", "Without this, the height gives natural slopes")
    height: props.length(
        "Height",
        "From the lowest ground to the highest. Flat ground lies at this height",
        soft_min=0,
        step=100,
    )
    seed: props.count("Seed", "Each number gives another landscape", default=_SEED)

    def job(self, context: Context) -> Steps[list[str]]:
        self.fill_in(
            {
                "size": _METRES / units.metres_in(context.scene),
                "samples": "CUSTOM" if self.is_given("cell_size") else self.samples,
                "use_height": self.is_given("height"),
            }
        )
        if self.samples == "CUSTOM":
            grid = make_new_grid(self.size, props.read_typed(self.cell_size))
        else:
            grid = make_new_grid(self.size, None, int(self.samples) - 1)
        height = self.height if self.use_height else None
        root, self.height = yield from landscapes.generate_landscape(
            grid, self.kind, height, self.seed, painted=self.material, has_water=self.surfaces
        )
        self.cell_size = grid.cell_size[0]
        self.hand_over(context, root)
        if context.screen:
            # Trying another seed in the redo panel leaves the view where the user has put it.
            views.bring_into_view(root, context.screen, unless_near=self.options.is_repeat)
            if self.options.is_invoke and context.area and context.area.type == "VIEW_3D":
                views.open_sidebar(context.area)
        return [_describe_grid(context, root, grid)]

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        self.draw_properties("kind", "size", "samples")
        row = layout.row()
        row.enabled = self.samples == "CUSTOM"
        row.prop(self, "cell_size")
        row = layout.row(heading="Height", align=True)
        row.prop(self, "use_height", text="")
        value = row.row()
        value.enabled = self.use_height
        value.prop(self, "height", text="")
        row = layout.row()
        row.active = self.kind != "FLAT"
        row.prop(self, "seed")
        self.draw_properties("material", "surfaces")


class FitTerrain(CreateOperator):
    """Make a terrain that passes through the selected contour curves and mesh vertices"""

    bl_idname = "earthworks.fit_terrain"
    bl_label = "Terrain from Selection"

    cell_size: props.length(
        "Cell Size", "The distance between samples. Zero chooses one that suits", min=0
    )

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not _find_loose(context, creation.FITTED_TYPES):
            raise EarthworksError("Select curves at the heights of their contours, or a mesh")

    def job(self, context: Context) -> Steps[list[str]]:
        objects, cell_size = _find_loose(context, creation.FITTED_TYPES), self.cell_size
        root, grid = yield from creation.fit_terrain(
            objects, props.read_typed(cell_size) or None, "Terrain", painted=self.material
        )
        self.cell_size = grid.cell_size[0]
        self.hand_over(context, root)
        return [_describe_grid(context, root, grid)]


class Adopt(BaseOperator):
    """Make a terrain of the selected meshes, in place"""

    bl_idname = "earthworks.adopt"
    bl_label = "Adopt Meshes"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not _find_loose(context, ("MESH",)):
            raise EarthworksError("Select the meshes of your ground")

    def run(self, context: Context) -> list[str]:
        return adopt.adopt(_find_loose(context, ("MESH",)))[1]


def _find_loose(context: Context, types: tuple[str, ...]) -> list[Object]:
    """The selected objects of some types that are no part of a terrain."""
    return [obj for obj in context.selected_objects if obj.type in types and not root_of(obj)]


CLASSES = (NewTerrain, FitTerrain, Adopt)
