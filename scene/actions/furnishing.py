"""Give a terrain what a new edit needs to look right: surfaces, and a material.

Only the first such edit does that, so that what the user has turned off stays off.
"""

from collections.abc import Sequence

from bpy.types import Object

from ...core.edits.shapes import is_finer_than
from ..data.members import curves_of
from ..data.settings import read_options
from ..slicing import finish
from ..update import state
from . import painting, stacking, surfacing


def provide_material(root: Object, curve: Object) -> None:
    surface = read_options(curve)["surface"]
    is_first = sum(read_options(each)["surface"] == surface for each in curves_of(root)) == 1
    if is_first and not (root.earthworks_terrain.layers or painting.users_materials(root)):
        finish(painting.add_material(root, replace=False))


def provide_surfaces(root: Object, new: Sequence[Object], *, exact_edges: bool = False) -> None:
    """With `exact_edges` any protected edit needs them, as where a house's walls stand on it."""
    if root.earthworks_terrain.surfaces:
        return
    added = set(new)
    needs = {_need_of(each, exact_edges) for each in added}
    tiles = state.evaluation_of(root).placed()
    edits = (it for curve in new for it in stacking.edits_of(tiles, curve, read_options(curve)))
    if any(is_finer_than(edit, max(tiles.grid.cell_size)) for edit in edits):
        needs.add("a narrow shape")
    older = {_need_of(each, False) for each in curves_of(root) if each not in added}
    if needs - older - {None}:
        surfacing.provide(root)


def _need_of(curve: Object, exact_edges: bool) -> str | None:
    """What a plain grid cannot show of an edit, if anything."""
    options = read_options(curve)
    if options["surface"] != "ground":
        return str(options["surface"])
    if options["wall_height"]:
        return "walls"
    is_crisp = exact_edges or options["cut_angle"] or options["fill_angle"]
    return "edges" if options["protect"] and is_crisp else None
