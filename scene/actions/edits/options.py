"""Check, choose and change an edit's options, and give its terrain the surfaces that they need."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from bpy.types import Object

from ....core.checks import require_choice, require_flag
from ....core.edits.combinations import (
    asks_for_structures,
    check_overrides,
    choose_usual_flags,
    imply_preset,
    override_options,
    require_known,
)
from ....core.edits.presets import PRESETS, Recipe, resize_for_type
from ....core.edits.shapes import Area, Edit, is_finer_than
from ....core.errors import EarthworksError
from ....core.geometry.region import Rect
from ....core.resolve.cliffs import choose_side
from ....core.resolve.survey import Survey
from ....core.resolve.terraces import measure_slope
from ...curves import facets
from ...curves.edits import edits_from, is_area, join_area_lines
from ...data import units
from ...data.members import curves_of, edit_root, layer_of
from ...data.options import CURVE_OPTIONS
from ...data.settings import (
    edit_settings,
    read_options,
    require_editable,
    terrain_settings,
    write_options,
)
from ...data.transforms import transform_points, world_matrix
from ...tiles.base import Tiles
from ...update import state
from .. import queries
from ..terrain import appearance
from .neighbours import StackTable

DEFAULTS = {name: option.default for name, option in CURVE_OPTIONS.items()}


class EditRequest(NamedTuple):
    """What a user asks of a new edit. `choose_options` fills in the rest."""

    preset: str | None
    given: Mapping[str, Any]
    #: Whether its banks are rounded and rough, with a seed of its own.
    natural: bool = False


def check_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse unknown names and bad values, and return the values in their usual form."""
    require_known(options, CURVE_OPTIONS)
    return {name: CURVE_OPTIONS[name].check(name, value) for name, value in options.items()}


def require_consistent(options: Mapping[str, Any]) -> None:
    """Refuse options that rule each other out. A curve may store them, but no call may."""
    names = {"blend_width", "cut_angle", "fill_angle", "height", "target"} & options.keys()
    Area([(0, 0, 0), (1, 0, 0), (0, 1, 0)], **{name: options[name] for name in names})


def choose_options(tiles: Tiles, curve: Object, request: EditRequest) -> dict[str, Any]:
    """A new edit's options: those given, over its preset's at sizes that suit the curve."""
    preset, given, natural = request
    require_known(given, CURVE_OPTIONS)
    given = check_overrides(given, CURVE_OPTIONS)
    require_consistent(given)
    require_choice("preset", preset, PRESETS)
    require_flag("natural", natural)
    preset = imply_preset(preset, given)
    defaults = DEFAULTS | {"footprint": PRESETS[preset].footprint if preset else "auto"}
    if natural:
        defaults["seed"] = choose_seed(tiles.root, curve)
    recipe = replace(
        _make_recipe(tiles, curve, defaults | given),
        preset=preset,
        natural=bool(natural),
        width=given.get("width"),
        road_type=given.get("road_type"),
    )
    chosen = _suit_ground(tiles, curve, recipe)
    flags = choose_usual_flags(override_options(chosen, given))
    return override_options(defaults | flags | chosen, given)


def _suit_ground(tiles: Tiles, curve: Object, recipe: Recipe) -> dict[str, Any]:
    """A recipe's options, with those settled that depend on the terrain under the curve.

    A cliff's high side is settled once, so that it does not flip when the cliff is dragged.
    """
    options = recipe.options()
    if recipe.preset not in ("terraces", "cliff"):
        return options
    outcome = state.live_terrain_of(tiles.root).outcome
    survey = Survey(tiles.ground, outcome.stack.before(outcome.places_of(curve.session_uid).start))
    lines = queries.read_current_lines(curve, layer_of(tiles.root))
    points = transform_points(tiles.frame.from_world, queries.gather_world_points(curve, lines))
    if len(points) < 2:
        return options
    if recipe.preset == "cliff":
        return options | {"high_side": choose_side(points, options["offset"], survey)}
    slope = measure_slope(points, survey)
    return options if math.isnan(slope) else replace(recipe, slope=slope).options()


def _make_recipe(tiles: Tiles, curve: Object, options: Mapping[str, Any]) -> Recipe:
    """A recipe with no preset, for a curve whose `options` say whether it is an area."""
    lines = queries.read_current_lines(curve, layer_of(tiles.root))
    extent = max(*Rect.around(queries.gather_world_points(curve, lines)).size, 0.0)
    return Recipe(
        preset=None,
        corridor=not any(is_area(line, options) for line in lines),
        extent=extent / tiles.frame.stretch,
        road_width=queries.choose_road_width(tiles),
        metre=1 / units.metres_of(tiles.root),
    )


def choose_seed(root: Object, curve: Object) -> int:
    """The seed that a curve has already, or else the first that no edit of the terrain has."""
    return edit_settings(curve).seed or StackTable(root).find_free_seed()


def read_edits(tiles: Tiles, curve: Object, options: Mapping[str, Any]) -> list[Edit]:
    """The edits that a curve would give with some options. A refusal names the curve."""
    lines = join_area_lines(queries.read_current_lines(curve, layer_of(tiles.root)), options)
    try:
        return edits_from(lines, tiles.frame.from_world @ world_matrix(curve), options)
    except EarthworksError as error:
        raise EarthworksError(f"'{curve.name}': {error}") from error


def change_options(curve: Object, given: Mapping[str, Any]) -> None:
    """Set some options, and unset those that they rule out. A road's type brings its sizes."""
    if root := edit_root(curve):
        require_editable(root)
    given = check_options(given)
    require_consistent(given)
    before = read_options(curve)
    if root and given.get("road_type"):
        recipe = _make_recipe(state.live_terrain_of(root).placed(), curve, before)
        recipe = replace(recipe, preset="road", natural=True)
        sizes = {} if "width" in given else resize_for_type(recipe, before, given["road_type"])
        given = {"surface": "road"} | sizes | given
    after = override_options(before, given)
    write_options(curve, {k: v for k, v in after.items() if v != before[k] or k in given})
    if root:
        provide_slots(root, after)


def refine_curve(root: Object, curve: Object) -> None:
    """Give a curve's splines the resolution at which its banks show no facets."""
    facets.refine(curve, max(state.live_terrain_of(root).placed().grid.cell_size))


def provide_surfaces(root: Object, new: Sequence[Object], *, exact_edges: bool = False) -> None:
    """Give a terrain its surfaces, if some new edits need them to look right.

    Only the first edit with each need does this, so surfaces that the user has deleted stay away.
    With `exact_edges`, any protected edit needs them, as a pad does that a house stands on.
    """
    if terrain_settings(root).surfaces:
        for curve in new:
            provide_slots(root, read_options(curve))
        return
    added, tiles = set(new), state.live_terrain_of(root).placed()
    needs = {_find_need(curve, exact_edges=exact_edges) for curve in added}
    edits = (edit for curve in new for edit in read_edits(tiles, curve, read_options(curve)))
    if any(is_finer_than(edit, max(tiles.grid.cell_size)) for edit in edits):
        needs.add("a narrow shape")
    older = {_find_need(curve) for curve in curves_of(root) if curve not in added}
    if needs - older - {None}:
        appearance.create_surfaces(root)


def provide_slots(root: Object, options: Mapping[str, Any]) -> None:
    """Give the roads of an older file the materials that an edit with some options may show."""
    if options["surface"] == "road" and asks_for_structures(options):
        appearance.complete_slots(root)


def _find_need(curve: Object, *, exact_edges: bool = False) -> str | None:
    """What a plain grid cannot show of an edit, if anything."""
    options = read_options(curve)
    if options["surface"] != "ground":
        return str(options["surface"])
    if options["wall_height"]:
        return "walls"
    if options["terrace_height"] or options["high_side"] != "both":
        return "steps"
    is_crisp = exact_edges or options["cut_angle"] or options["fill_angle"]
    return "edges" if options["protect"] and is_crisp else None
