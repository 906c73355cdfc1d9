"""The seam by which tests count the work that the add-on does. They call it as `seams.watch`."""

import sys
from contextlib import ExitStack, contextmanager
from unittest import mock

from earthworks.core.apply import grading, stack
from earthworks.core.kernels import distance
from earthworks.core.meshing import cutter, true_terrain
from earthworks.core.resolve import stack as resolving
from earthworks.panels import overlay
from earthworks.scene.actions.edits import neighbours
from earthworks.scene.curves import outlines
from earthworks.scene.data import members, meshes
from earthworks.scene.outputs import surfaces
from earthworks.scene.update import (
    drafts,
)


def _functions_for(work):
    """The functions that do a kind of work, and what to note of each call's arguments."""
    match work:
        case "curves read":
            return [outlines.read_lines], lambda curve, *_: curve.name
        case "stacks listed":
            return [members.curves_of, members.roots_in], lambda *_: 1
        case "neighbours read":
            return [neighbours.StackCurve.__init__], lambda *_: 1
        case "neighbours traced":
            return [neighbours.read_current_lines], lambda curve, *_: curve.name
        case "edits resolved":
            return [resolving.resolve_edit], lambda *_: 1
        case "edits graded":
            return [grading.Grading.cover], lambda graded, *_: graded.bounds
        case "samples graded":
            return [stack.Stack.apply], lambda _stack, _samples, heights: heights.size
        case "batches measured":
            return [distance._measure], lambda *_: 1
        case "meshes read":
            return [meshes.read, meshes.position_bytes], lambda mesh, *_: mesh.name
        case "meshes written":
            return [meshes.prepare_write], lambda mesh, *_: mesh.name
        case "attributes read":
            return [meshes.read], lambda _mesh, name, *_: name
        case "edits compared":
            return [stack.compare_gradings], lambda *_: 1
        case "places sampled":
            return [true_terrain.TrueTerrain.probe], lambda _shown, places, *_: len(places)
        case "parents cut":
            return [cutter.Cutter.cut], lambda _cutter, base: base.points
        case "surfaces written":
            return [surfaces.write_surface], lambda obj, *_: obj
        case "followers allowed":
            return [drafts.Drafter.allow_follower], lambda *_: 1
        case "dots drawn":
            return [overlay.draw_dots], lambda *_: 1
        case "lines drawn":
            return [overlay.draw_lines], lambda ends, _colour, width: (ends, width)
    raise KeyError(work)


def _holders_of(function):
    """Each class or module through which the add-on may call a function, with its name there."""
    modules = {each for name, each in sys.modules.items() if name.startswith("earthworks.")}
    if "." in (path := getattr(function, "__qualname__", "")):
        owner, name = path.split(".")
        return [(getattr(sys.modules[function.__module__], owner), name)]
    return [(each, name) for each in modules for name, it in vars(each).items() if it is function]


@contextmanager
def watch(work, note=lambda noted: noted):
    """Yield a list that gets an entry each time some work, such as "curves read", is done.

    The real functions still run. `note` is called just before one does, and makes the entry from
    what `_functions_for` gives. It may raise, to make that work fail.
    """
    (functions, describe), entries = _functions_for(work), []

    def watched(function):
        def call(*arguments, **options):
            entries.append(note(describe(*arguments)))
            return function(*arguments, **options)

        return call

    with ExitStack() as patches:
        for function in functions:
            for holder, name in _holders_of(function):
                patches.enter_context(mock.patch.object(holder, name, watched(function)))
        yield entries
