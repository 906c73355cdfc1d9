"""The only ways into the add-on that `tests/blender` and `tests/window` have, beyond its API.

A seam is for what neither a script nor Blender's data can tell: how much work was done, what the
viewport draws, and what happens between two events. Use the API, an operator or the stored data
wherever one of those will do. When the add-on is reshaped inside, only this module has to follow.
"""

import os
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from unittest import mock

import bpy
import numpy as np

from earthworks.core import frozen
from earthworks.core.apply import lowering, scheme, stack
from earthworks.core.kernels import compiling
from earthworks.core.resolve.stack import resolve_stack
from earthworks.formats.edits.options import Choices
from earthworks.panels import edit
from earthworks.scene import idle, slicing
from earthworks.scene.actions.edits import presets
from earthworks.scene.actions.files import exports, imports, mesh_export
from earthworks.scene.actions.terrain import bake, repair, scene_map
from earthworks.scene.actions.terrain import size as terrain_size
from earthworks.scene.actions.viewport import dots, pen, scenery
from earthworks.scene.curves import outlines, points
from earthworks.scene.data import settings
from earthworks.scene.update import (
    drafts,
    draping,
    guides,
    handlers,
    pacing,
    quantities,
    state,
    warming,
)
from support.work_seam import watch as watch


def _live(root):
    return state.live_terrain_of(root)


# The live update


def paused():
    """A context in which the tiles do not follow, as before the interface has run its handlers."""
    return state.paused()


def tick():
    """Run the idle timer once, as the interface does when the hand is still. Return its wait."""
    return idle.tick()


def remembered():
    """The objects that the add-on keeps between updates: its own, and then one for each terrain."""
    return [state.current(), *state.current().terrains.values()]


def bedding(terrain):
    """What paving adds to each sample of tiles that are not cut, worked out afresh; or zero."""
    live = _live(terrain.root)
    if not isinstance(live.outcome.tile_stack, lowering.LoweredStack):
        return 0
    tiles, outcome = live.placed(), live.outcome
    laid = replace(outcome.make_clearance(tiles), is_export=False).heights_on(tiles.ground)
    bare = stack.Graded(tiles.ground, outcome.stack).read(tiles.ground.grid.whole)
    return laid - bare


def count_frozen(terrain):
    """How many bakes have kept their edits beneath the stack."""
    return len(_live(terrain.root).placed().frozen)


def _resolve_over(ground, bakes, edits):
    settled = frozen.NONE_SETTLED.follow(bakes, ground.height_at, 1e-3)
    return settled, resolve_stack(edits, ground, settled=settled.results)


def freeze(ground, bakes, edits):
    """Bake edits on a heightfield as a terrain does that keeps them. Return all the bakes."""
    settled, resolved = _resolve_over(ground, bakes, edits)
    new = frozen.Frozen.of(resolved[len(settled.results) :], ground, settled.frozen)
    return *settled.frozen, new


def apply_over(ground, bakes, edits):
    """As `Heightfield.apply`, with some bakes from `freeze` beneath the edits."""
    graded = stack.Graded(ground, _resolve_over(ground, bakes, edits)[1].stack)
    return replace(ground, heights=graded.read(ground.grid.whole))


def set_pace(*, frame=None, slice=None, still=None, followers=False):
    """Set the seconds that a drag's step or a slice may take, and after which the hand is still.

    With `followers`, a draft takes along the roads that meet the dragged one, however slowly.
    Return the old seconds, as keywords for the call that puts them back.
    """
    old = {"frame": pacing.FRAME, "slice": pacing.SLICE, "still": pacing.STILL}
    for name, seconds in ("FRAME", frame), ("SLICE", slice), ("STILL", still):
        if seconds is not None:
            setattr(pacing, name, seconds)
    if followers:
        drafts.QUICK, drafts.STEADY = np.inf, 1
    return old


def update_by_hand(seconds=None, clock=None):
    """Update as the event loop does after a step of a drag, with all the tiles in view.

    The step seems to take so many `seconds`, if that is given. A draft times itself by `clock`.
    """
    real = handlers._after_update
    fakes = [
        (handlers, "_after_update", lambda *given, **_: real(*given, by_hand=True)),
        (drafts, "_views", lambda: [None]),
    ]
    if seconds is not None:
        fakes.append((handlers, "time", SimpleNamespace(perf_counter=lambda: -seconds)))
        fakes.append((pacing, "time", SimpleNamespace(perf_counter=float)))
    if clock:
        fakes.append((drafts, "time", SimpleNamespace(perf_counter=clock, monotonic=float)))
    with ExitStack() as patches:
        for fake in fakes:
            patches.enter_context(mock.patch.object(*fake))
        bpy.context.view_layer.update()


def slices(terrain):
    """Yield a function that does the next slice of the exact update, for as long as it drafts."""
    live = _live(terrain.root)
    while live.draft:
        yield partial(pacing.finish_slice, live, bpy.context.view_layer)


def forget_objects(terrain):
    """Leave the add-on only the stored fingerprints to go by, as an undo does."""
    _live(terrain.root).forget_objects()


def is_drafting():
    """Whether the tiles of any terrain have yet to catch up with a drag."""
    return any(each.draft for each in state.current().terrains.values())


def draft_vertices(terrain):
    """The (n, 3) vertices of the draft on screen, from the terrain's south-west corner."""
    return _live(terrain.root).draft.mesh.positions


def draft_colours(terrain):
    """The (n, 3) colours of those vertices."""
    return _live(terrain.root).draft.mesh.colours


def layer_colour(name):
    """The colour that a paint layer has in Solid view and in a draft."""
    return scheme.choose_colour(name)


# Jobs, which only the real window runs a step at a time


def level_export(terrain, folder, preset):
    """The job of Export Level, not yet begun. Closing it is what Esc does."""
    return exports.export_level(terrain.root, folder, preset, None)


def job(name, terrain, *given, **options):
    """The job of another long operator, such as "bake", not yet begun."""
    match name:
        case "import_heightmap":
            return imports.import_heightmap(given, bpy.context.scene, **options)
        case "import_edits":
            choices = Choices(defaults=options.pop("defaults", {}))
            return imports.import_edits(terrain.root, given, choices, **options)
    start = {
        "bake": bake.bake,
        "resample": terrain_size.resample,
        "export_heightmap": exports.export_heightmap,
        "export_report": exports.export_report,
        "export_edits": exports.export_edits,
        "export_mesh": mesh_export.export_mesh,
    }
    return start[name](terrain.root, *given, **options)


def finish(job):
    slicing.finish(job)


def stages_of(job):
    """Take a job's steps one at a time, as the interface would with no time to spare.

    Yields the stage that the job is in after each.
    """
    stages = []
    recorded = (stages.append(stage or (stages[-1] if stages else None)) for stage in job)
    while not slicing.advance(recorded, 0):
        yield stages[-1]


# Compiling


def compiled_share():
    """How much other processes have compiled, from 0 to 1, and whether they are still at it."""
    return warming.share_done(), warming.is_busy()


def forget_kernels(folder):
    """Go back to a first start, with an empty cache of machine code in `folder`."""
    os.environ["EARTHWORKS_CACHE"] = str(folder)
    compiling.cache_folder.cache_clear()
    for kernel in compiling.list_kernels():
        kernel._compiled = None
    warming.unregister()


def loaded_kernels():
    """For each kernel that this process has loaded, whether it came from the cache."""
    loaded = (kernel._compiled for kernel in compiling.list_kernels())
    return [not each.stats.cache_misses for each in loaded if each]


# What the panels and the overlay show


def guides_of(curve):
    """An edit's `outline`, `reach`, `middle`, `edge` and `outward`, once they have been traced."""
    return guides.known(_live(curve.earthworks.terrain), curve)


def guides_in_hand(curve):
    """An edit's guides as the overlay draws them during a drag."""
    return guides.carry_along(_live(curve.earthworks.terrain), curve)[0]


def cut_and_fill(curve):
    """The (3n, 3) corners of the triangles that the overlay draws over an edit's cut and fill."""
    live = _live(curve.earthworks.terrain)
    slicing.finish(guides.work_out_cut_fill(live, curve))
    return guides.cut_fill(live, curve)


def lines_of(curve):
    """The (n, 3) points of each line that is read from a curve, which need not be an edit."""
    return [line.points[:, :3] for line in outlines.read_lines(curve, None)]


def edits_of(curve):
    """The areas and corridors that an edit's curve is read as, after an update."""
    live = _live(curve.earthworks.terrain)
    live.update_now()
    return [each.edit for each in live.outcome.of(curve)]


def marks_of(curve):
    """The (2n, 3) ends of the segments that mark what an edit's notes speak of, in the world."""
    return guides.find_noted_stretches(_live(curve.earthworks.terrain), curve)


def has_figures(curve):
    """Whether the panel has an edit's volumes yet."""
    return bool(quantities.known(_live(curve.earthworks.terrain), curve))


def options_shown(curve):
    """The names of all the options in an edit's panel, and of those outside its folds."""
    options = settings.read_options(curve)
    results = _live(curve.earthworks.terrain).outcome.of(curve)
    names = edit.list_effective_options(options, [each.edit for each in results])
    return names, edit.list_main_options(options, names)


def notes_shown(terrain):
    """What the terrain's panel tells of the last updates, as one text."""
    return " ".join(_live(terrain.root).notes)


def offers_repair(terrain):
    """Whether the terrain's panel has its Repair button."""
    return repair.is_damaged(terrain.root)


def map_coordinates(terrain, point):
    """What the terrain's panel gives for the 3D cursor at a point of the world."""
    tiles = _live(terrain.root).placed()
    position = scene_map.find_map_position(tiles, bpy.context.scene)
    return scene_map.locate_on_map(tiles, position, point)


def presets_listed():
    """The saved presets in the edit's menu."""
    return presets.list_saved_presets()


def snap_cue():
    """The `point` at which the overlay shows a snap, and whether it is a `corner`; or None."""
    return state.current().snap


# What modal operators do with the pointer. Only the real window can invoke them.


def sight(origin, direction, near, widening=0.0):
    """The pointer's ray. What lies within `near + widening * distance` of it is near it."""
    return scenery.Sight(origin, direction, near, widening)


def start_drawing(terrain, shape, preset):
    """A drawing in progress, which can `snap` a sight, `show` some points and `discard` them."""
    return pen.Drawing(terrain.root, shape, preset, {})


def picked(sight, clicked=None):
    """What a click along a sight selects, where Blender itself would select `clicked`."""
    edits = scenery.find_curves_under(bpy.context, sight)
    return scenery.interpret_click(clicked, edits) if edits else clicked


def dots_of(curve, view, size, spacing):
    """The points that a view offers to drag, or None if the curve's cannot be dragged."""
    return dots.Dots(curve, view, size, spacing=spacing) if points.are_plain(curve) else None


def dot_places(curve):
    """Where the first spline's dots are shown, as (n, 3) in the world."""
    line = dots.Dots(curve, np.eye(4), (1, 1), spacing=1).traces[0]
    return line[line[:, 3] % 1 == 0, :3]


def long_section(curve):
    """What the viewport's chart shows of a road now: its `section` and its `held` dots; or None."""
    live = _live(curve.earthworks.terrain)
    if not live.draft:
        slicing.finish(guides.work_out(live, curve))
    return guides_in_hand(curve).profile


def drag_point(curve, at):
    """Take hold of a point of the first spline, or between two, to go `to` a sight or `cancel`."""
    return dots.Drag(curve, 0, at)


def remove_point(curve, index):
    """Ctrl click a point of the first spline."""
    dots.remove_point(curve, 0, index)


def drape(curve):
    """Lay a curve on the ground, as at the end of a grab."""
    draping.drape(_live(curve.earthworks.terrain), curve)
