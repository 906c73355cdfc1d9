"""Things that a user may do to a terrain, each beside its effect on a model kept without Blender.

An action takes the model and a random generator, does its work in Blender, and returns the new
model. Those in `ON_EDIT` also take an edit of the model, and its curve.
"""

from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from mathutils import Matrix

import earthworks as ew
from support import box, seams
from support.blender import (
    curve,
    editing,
    local,
    places,
    select,
    set_local,
    world,
)

MESHES = ["roads", "water", "walls"]
OPTIONS = [
    {"blend_width": 9.0},
    {"blend_width": 14.0, "target": "mean", "offset": 3.0},
    {"cut_angle": 50.0, "limit": 15.0},
    {"cut_angle": 50.0, "limit": 15.0, "surface": "road", "wall_height": 2.0},
    {"blend_width": 7.0, "surface": "water", "depth": 1.0},
    {"blend_width": 6.0, "target": "relative", "offset": -4.0, "mask": "sunk"},
]
_V, _U = np.mgrid[-1:1:17j, -1:1:17j]
#: A hill with a level border, and a slope whose border is high.
STAMPS = [np.maximum(1 - (2 * _U - 0.7) ** 2 - (2 * _V) ** 2, 0) ** 2, _U + 2 * _V**2]
_LAND = {"target": "relative", "protect": False}
#: A stamp and terraces, by whether the curve is closed; or a cliff and a natural river.
LANDFORMS = {
    True: [
        {"stamp": STAMPS[0], "offset": 6.0, "blend_width": 4.0, **_LAND},
        {"terrace_height": 1.5, "height": 0.0, "cut_angle": 60.0, "paint": "field"},
    ],
    False: [
        {"high_side": "left", "scree": 0.25, "offset": 5.0, "blend_width": 12.0, **_LAND},
        {"surface": "water", "target": "downhill", "section": "u", "depth": 1.0, "blend_width": 6.0}
        | {"meander": 0.7, "growth": 1.0, "freeboard": 0.4, "edge_roughness": 0.7},
    ],
}


@dataclass(frozen=True)
class Edit:
    name: str
    points: np.ndarray
    options: dict
    closed: bool
    mute: bool = False
    #: Whether a driver raises it by a metre a frame.
    rises: bool = False
    #: Its roughness and bends are tied to where its first point began, which moves with its object.
    anchor: np.ndarray | tuple = (0, 0, 0)


@dataclass(frozen=True)
class Model:
    """What the file should hold, kept without Blender."""

    ground: ew.Heightfield
    edits: tuple = ()
    frame: int = 1
    paint: tuple = ()
    #: Whether any edits have been baked. Their paint stays, which plain ground cannot model.
    is_baked: bool = False
    #: The bakes that have kept their edits. Later edits survey those between the samples too.
    frozen: tuple = ()
    #: The kinds of surface that follow the edits, and the vertices of those edited by hand.
    surfaces: frozenset = frozenset()
    remodelled: dict = field(default_factory=dict)

    def shapes(self):
        shapes = []
        for edit in (edit for edit in self.edits if not edit.mute):
            points = edit.points + np.array([0, 0, self.frame * edit.rises])
            options = {"anchor": (*edit.anchor[:2], 0.0), **edit.options}
            if edit.closed:
                shapes.append(ew.Area(points, **options))
            else:
                shapes.append(ew.Corridor(points, width=7.0, **options))
        return shapes

    def graded(self):
        return seams.apply_over(self.ground, self.frozen, self.shapes())

    def swapped(self, old, *new):
        edits = (each for edit in self.edits for each in (new if edit is old else [edit]))
        return replace(self, edits=tuple(edits))


def terrain():
    return ew.Terrain.of(bpy.data.objects["Root"])


def add(model, rng):
    return _add(model, rng, bool(rng.random() < 0.6), rng.choice(OPTIONS))


def add_landform(model, rng):
    closed = bool(rng.random() < 0.5)
    return _add(model, rng, closed, rng.choice(LANDFORMS[closed]))


def _add(model, rng, closed, options):
    x, y, z = rng.integers((0, 0, 85), (120, 100, 135)) + 0.25
    points = np.array(box(x, y, x + 24, y + 18, z))[: 3 + closed]
    obj, rises = curve(points, closed=closed), bool(rng.random() < 0.3)
    terrain().add_edit(obj, width=7.0, **options)
    # Water would go below the roads, and a tributary above its river.
    for each in (*(bpy.data.objects[edit.name] for edit in model.edits), obj):
        terrain().move_edit(each, -1)
    if rises:
        obj.driver_add("delta_location", 2).driver.expression = "frame"
    edit = Edit(obj.name, points, options, closed, rises=rises, anchor=points[0])
    return replace(model, edits=(*model.edits, edit))


def add_flood(model, rng):
    points = np.array(box(-10, -10, 160, 130, 0))
    options = {"flood": True, "height": float(rng.integers(85, 100)), "protect": False}
    terrain().add_edit(obj := curve(points), **options)
    terrain().move_edit(obj, 0)
    return replace(model, edits=(Edit(obj.name, points, options, True), *model.edits))


def set_paint(model, rng):
    snow = ew.Layer("snow", min_height=float(rng.integers(95, 110)), colour=(1, 1, 0.5))
    rock = ew.Layer("rock", min_slope=float(rng.integers(15, 50)))
    terrain().paint = paint = (snow, rock)[: rng.integers(3)]
    terrain().root.earthworks_terrain.layers = bool(paint)
    return replace(model, paint=paint)


def _is_fine(obj, cell):
    return not terrain().root.earthworks_terrain.ground or cell in np.diff(local(obj)[:2, 0])


def sculpt(model, rng):
    """Raise some vertices of a tile that is at full resolution, or none if there is none."""
    cell, heights = model.ground.cell_size[0], model.ground.heights.copy()
    fine = [obj for obj in terrain().tiles if _is_fine(obj, cell)]
    if fine:
        obj = fine[rng.integers(len(fine))]
        positions = local(obj)
        near = np.hypot(*(positions - rng.choice(positions))[:, :2].T) < 10.1
        positions[near, 2] += 2
        heights[places(world(obj)[near], model.ground)] += 2
        set_local(obj, positions)
    return replace(model, ground=replace(model.ground, heights=heights))


def bake(model, rng):
    terrain().bake()
    muted = tuple(edit for edit in model.edits if edit.mute)
    if seams.count_frozen(terrain()) > len(model.frozen):
        model = replace(model, frozen=seams.freeze(model.ground, model.frozen, model.shapes()))
    elif not model.frozen:
        model = replace(model, ground=model.graded())
    return replace(model, edits=muted, is_baked=True)


def any_tile(rng):
    tiles = [obj for obj in terrain().tiles if obj.data.polygons]
    return tiles[rng.integers(len(tiles))]


def tilt_and_back(model, rng):
    """Apply a tilt to one tile or all, and then the opposite. The terrain may be paused."""
    settings = terrain().root.earthworks_terrain
    tiles = [any_tile(rng)] if rng.random() < 0.5 else terrain().tiles
    settings.live, tilt = bool(rng.random() < 0.5), Matrix.Rotation(rng.uniform(0.3, 3), 4, "X")
    for turn in tilt, tilt.inverted():
        for obj in tiles:
            obj.rotation_euler = turn.to_euler()
        select(*tiles)
        bpy.ops.object.transform_apply(location=False, scale=False)
    settings.live = True
    return model


def set_origin(model, rng):
    select(any_tile(rng))
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    return model


def copy_tile(model, rng):
    select(any_tile(rng))
    bpy.ops.object.duplicate()
    return model


def add_shape_key_and_repair(model, rng):
    any_tile(rng).shape_key_add()
    select(terrain().root)
    bpy.ops.earthworks.repair()
    return model


def separate(model, rng):
    obj = any_tile(rng)
    centres = [face.center.y for face in obj.data.polygons]
    if np.ptp(centres) > 1:
        middle = (min(centres) + max(centres)) / 2 + 0.1
        with editing(obj, lambda x, y: y > middle):
            bpy.ops.mesh.separate()
    return model


def join(model, rng):
    if len(pair := list(dict.fromkeys([any_tile(rng), any_tile(rng)]))) > 1:
        select(*pair)
        bpy.ops.object.join()
    return model


def add_surfaces(model, rng):
    return replace(model, surfaces=frozenset(terrain().add_surfaces()), remodelled={})


def delete_surface(model, rng):
    kind = rng.choice(MESHES)
    if obj := terrain().surfaces.get(kind):
        select(obj)
        bpy.ops.object.delete() if rng.random() < 0.5 else bpy.data.objects.remove(obj)
    remodelled = {key: value for key, value in model.remodelled.items() if key != kind}
    return replace(model, surfaces=model.surfaces - {kind}, remodelled=remodelled)


def copy_surface(model, rng):
    if obj := terrain().surfaces.get(rng.choice(MESHES)):
        select(obj)
        bpy.ops.object.duplicate()
    return model


def remodel_surface(model, rng):
    kind = rng.choice(MESHES)
    if not (obj := terrain().surfaces.get(kind)) or not obj.data.vertices:
        return model
    set_local(obj, local(obj) + 1)
    remodelled = model.remodelled | {kind: local(obj)}
    return replace(model, surfaces=model.surfaces - {kind}, remodelled=remodelled)


def rebudget(model, rng):
    terrain().root.earthworks_terrain.vertex_budget = int(rng.choice([10_000, 12_000, 14_000]))
    return model


def idle(model, rng):
    return model


def change_frame(model, rng):
    bpy.context.scene.frame_set(frame := int(rng.integers(1, 9)))
    return replace(model, frame=frame)


def move(model, rng, edit, obj):
    shift = rng.integers(-20, 20, 3)
    obj.location = np.add(obj.location, shift)
    moved = replace(edit, points=edit.points + shift, anchor=edit.anchor + shift)
    return model.swapped(edit, moved)


def swap_stamp(model, rng, edit, obj):
    if "stamp" not in edit.options:
        return model
    stamp = STAMPS[rng.integers(2)]
    next(each for each in terrain().edits if each.curve == obj).stamp = stamp
    return model.swapped(edit, replace(edit, options=edit.options | {"stamp": stamp}))


def reshape(model, rng, edit, obj):
    points, shift = edit.points.copy(), rng.integers(-5, 5)
    points[0, 0] += shift
    obj.data.splines[0].points[0].co.x += shift
    return model.swapped(edit, replace(edit, points=points))


def apply_scale(model, rng, edit, obj):
    """The points end where they were, and Blender has multiplied their radii."""
    scale = rng.choice([0.5, 4.0])
    for point in obj.data.splines[0].points:
        point.co.xyz /= scale
    obj.scale = scale, scale, scale
    select(obj)
    bpy.ops.object.transform_apply(location=False, rotation=False)
    return model


def reorder(model, rng, edit, obj):
    index, edits = int(rng.integers(len(model.edits))), model.swapped(edit).edits
    terrain().move_edit(obj, index)
    return replace(model, edits=(*edits[:index], edit, *edits[index:]))


def mute(model, rng, edit, obj):
    obj.earthworks.mute = not edit.mute
    return model.swapped(edit, replace(edit, mute=not edit.mute))


def duplicate(model, rng, edit, obj):
    select(obj)
    bpy.ops.object.duplicate()
    return replace(model, edits=(*model.edits, replace(edit, name=bpy.context.object.name)))


def rename(model, rng, edit, obj):
    obj.name = f"Edit {rng.integers(10**9)}"
    return model.swapped(edit, replace(edit, name=obj.name))


def delete(model, rng, edit, obj):
    if rng.random() < 0.5:
        select(obj)
        bpy.ops.object.delete()
    else:
        bpy.data.objects.remove(obj)
    return model.swapped(edit)


ON_TERRAIN = [add, add, add, sculpt, sculpt, sculpt, bake, change_frame, rebudget, idle, idle]
ON_TERRAIN += [add_landform, add_landform, add_landform, add_flood, set_paint]
ON_TILES = [tilt_and_back, set_origin, copy_tile, add_shape_key_and_repair]
ON_SURFACES = [add_surfaces, add_surfaces, delete_surface, copy_surface, remodel_surface]
ON_ADOPTED = [separate, separate, join, join]
ON_EDIT = [move, move, swap_stamp, reshape, apply_scale, reorder, mute, duplicate, rename, delete]
