"""Make things in Blender, and read back what its meshes hold."""

import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager

import bpy  # isort: skip  # first, since bmesh comes with it
import bmesh
import numpy as np

import earthworks as ew
from support import hills, seams

#: The built-in presets, and the kind of edit that each is for.
PRESETS = {
    **dict.fromkeys(["pad", "lake", "plateau", "mountain", "terraces", "stamp"], ew.Area),
    **dict.fromkeys(["road", "river", "ridge", "canyon", "cliff"], ew.Corridor),
}


def live():
    """Let Blender update, as it does after every action in the interface."""
    bpy.context.view_layer.update()


def linked(name, data=None):
    """A new object in the scene."""
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_spline(data, points, *, closed=True, kind="POLY"):
    spline = data.splines.new(kind)
    if kind == "BEZIER":
        spline.bezier_points.add(len(points) - 1)
        for point, co in zip(spline.bezier_points, points, strict=True):
            point.co = co
            point.handle_left_type = point.handle_right_type = "AUTO"
    else:
        spline.points.add(len(points) - 1)
        for point, co in zip(spline.points, points, strict=True):
            point.co = *co, 1
    spline.use_cyclic_u = closed
    return spline


def curve(points, *, closed=True, kind="POLY", name="Curve"):
    """A user's own 3D curve through some (x, y, z), which is no edit yet."""
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    add_spline(data, points, closed=closed, kind=kind)
    return linked(name, data)


def grid_mesh(field, name="Ground"):
    """A user's own smooth mesh of a heightfield."""
    rows, cols = np.indices(field.heights.shape)
    (x, y), (dx, dy) = field.origin, field.cell_size
    points = np.stack([x + cols * dx, y + rows * dy, field.heights], axis=-1).reshape(-1, 3)
    index = np.arange(rows.size).reshape(rows.shape)
    faces = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1)
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points.tolist(), [], faces.reshape(-1, 4).tolist(), shade_flat=False)
    return linked(name, mesh)


def grid_tiles(field):
    """A heightfield as four such meshes, which share their borders."""
    (rows, cols), (dx, dy) = field.heights.shape, field.cell_size
    return [
        grid_mesh(ew.Heightfield(field.heights[south:north, west:east], (dx, dy), origin))
        for south, north in ((0, rows // 2 + 1), (rows // 2, rows))
        for west, east in ((0, cols // 2 + 1), (cols // 2, cols))
        for origin in [np.add(field.origin, (west * dx, south * dy))]
    ]


def terrain_of(kind):
    """Hills, and a terrain of them in several tiles: "created", "adopted" or "levels"."""
    if kind == "adopted":
        ground = hills((41, 49), 3.0)
        return ground, ew.Terrain.adopt(grid_tiles(ground))
    if kind == "levels":
        ground = hills((161, 193), 0.75)
        return ground, ew.Terrain.create(ground, vertex_budget=10_000)
    ground = hills((41, 145), (1.0, 3.0))
    return ground, ew.Terrain.create(ground)


def with_own_material(terrain):
    """Give a terrain a user's material, so that drawing on it does not take time to make ours."""
    material = bpy.data.materials.new("Own")
    for tile in terrain.tiles:
        tile.data.materials[0] = material
    return terrain


def attribute(mesh, name):
    """An attribute of floats, vectors or colours, as a new array."""
    found = mesh.attributes[name]
    layouts = {"FLOAT2": ("vector", 2), "FLOAT_VECTOR": ("vector", 3), "FLOAT_COLOR": ("color", 4)}
    key, width = layouts.get(found.data_type, ("value", 1))
    values = np.empty(len(found.data) * width, np.float32)
    found.data.foreach_get(key, values)
    return values.reshape(-1, width) if width > 1 else values


def local(obj):
    """A mesh object's (n, 3) vertices as they are stored, in float32."""
    return attribute(obj.data, "position") if len(obj.data.vertices) else np.empty((0, 3), "f")


def world(obj):
    """A mesh object's (n, 3) vertices in the world, in float64."""
    matrix = np.array(obj.matrix_world, dtype=np.float64)
    return local(obj) @ matrix[:3, :3].T + matrix[:3, 3]


def vertices(objects):
    return np.concatenate([world(obj) for obj in objects])


def control_points(obj):
    """The points of a curve's first spline, in the world."""
    spline = obj.data.splines[0]
    return np.array([obj.matrix_world @ p.co.xyz for p in spline.bezier_points or spline.points])


def set_local(obj, positions):
    obj.data.attributes["position"].data.foreach_set("vector", positions.ravel())
    obj.data.update()


def raise_around(obj, centre, radius, by):
    """Move the vertices near a place up, as a user's script would."""
    positions = local(obj)
    near = np.hypot(*(world(obj)[:, :2] - centre).T) <= radius
    if near.any():
        positions[near, 2] += by
        set_local(obj, positions)


def places(points, field):
    """The rows and columns of a heightfield at which points lie."""
    place = (points[:, :2] - field.origin) / field.cell_size
    np.testing.assert_allclose(place, np.rint(place), atol=1e-2)
    return tuple(np.rint(place).astype(int).T[::-1])


def assert_shows(terrain, field, atol=1e-3):
    """Every vertex has the field's height, except where a tile meets a coarser neighbour.

    On a terrain with no surfaces, the bedding that keeps the grid under its paving is allowed for.
    """
    heights = field.heights + seams.bedding(terrain)
    shown = [world(obj) + np.array([*terrain.offset, 0]) for obj in terrain.tiles]
    shown = [points for points in shown if len(points)]
    if sum(map(len, shown)) < field.heights.size:
        shown = [points[~on_border(points)] for points in shown]
    points = np.concatenate(shown)
    wanted = heights[places(points, field)]
    known = ~np.isnan(wanted)
    np.testing.assert_allclose(points[known, 2], wanted[known], atol=atol, rtol=0)


def on_border(points):
    """Which of a tile's vertices lie on its outline."""
    plan = points[:, :2]
    return ((plan == plan.min(axis=0)) | (plan == plan.max(axis=0))).any(axis=1)


def corner_normals(obj):
    """For each face corner, where it is and its normal for shading, in the world."""
    mesh = obj.data
    normals, index = np.empty(len(mesh.loops) * 3, "f"), np.empty(len(mesh.loops), "i")
    mesh.corner_normals.foreach_get("vector", normals)
    mesh.loops.foreach_get("vertex_index", index)
    normals = normals.reshape(-1, 3) @ np.linalg.inv(np.array(obj.matrix_world)[:3, :3])
    return world(obj)[index], normals / np.linalg.norm(normals, axis=1, keepdims=True)


def corner_uvs(obj):
    """For each face corner, where it is in the world and its UV."""
    mesh = obj.data
    uvs, index = np.empty(len(mesh.loops) * 2, "f"), np.empty(len(mesh.loops), "i")
    mesh.uv_layers[0].uv.foreach_get("vector", uvs)
    mesh.loops.foreach_get("vertex_index", index)
    return world(obj)[index], uvs.reshape(-1, 2)


def assert_no_seam(objects):
    """Corners in one place on the plan have one height and one normal."""
    values = np.concatenate([np.hstack(corner_normals(obj)) for obj in objects])
    plan = np.round(values[:, 0], 2) + 1j * np.round(values[:, 1], 2)
    _, first, same = np.unique(plan, return_index=True, return_inverse=True)
    np.testing.assert_allclose(values[:, 2], values[first[same], 2], atol=1e-4)
    np.testing.assert_allclose(values[:, 3:], values[first[same], 3:], atol=0.02)


def select(*objects):
    """Select only these, and make the first the active one."""
    live()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def mode(obj, name):
    if bpy.context.mode == "OBJECT":
        select(obj)
    bpy.ops.object.mode_set(mode=name)


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)


def reopen(path):
    save(path)
    bpy.ops.wm.open_mainfile(filepath=str(path))


def in_new_process(script, *arguments):
    """Run a script in a Blender of its own, which must exit cleanly. Return what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=120,
        env={k: v for k, v in os.environ.items() if k != "OCIO"},  # which our own bpy has set
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def push_undo():
    """Record an undo step as the interface does: before the terrain has followed the change."""
    with seams.paused():
        bpy.ops.ed.undo_push(message="Step")
    bpy.context.scene.update_tag()


def push_idle_steps():
    """Blender restores what changed in the last step or two, which would hide a fault in undo."""
    for _ in range(2):
        live()
        push_undo()


def add_height_camera():
    """Set Cycles up to render the position of the point below a new camera. Return the camera."""
    scene = bpy.context.scene
    material = bpy.data.materials.new("Height")
    if material.node_tree is None:
        material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    position = nodes.new("ShaderNodeNewGeometry").outputs["Position"]
    links.new(position, nodes["Material Output"].inputs["Surface"])
    material.cycles.emission_sampling = "NONE"
    bpy.context.view_layer.material_override = material
    scene.camera = linked("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 0.01
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.render.image_settings.file_format = "OPEN_EXR"
    return scene.camera


def render(folder, place, frames):
    """Render an animation with Cycles, and return the height that it shows at a place, by frame."""
    scene = bpy.context.scene
    add_height_camera().location = *place, 500
    scene.render.filepath, scene.frame_end = f"{folder}/", frames
    bpy.ops.render.render(animation=True)
    return [bpy.data.images.load(str(path)).pixels[2] for path in sorted(folder.glob("*.exr"))]


def cut_with_cube(obj, centre, size, solver="EXACT"):
    """Apply a Boolean that takes a cube out of a mesh."""
    bpy.ops.mesh.primitive_cube_add(size=size, location=centre)
    cube, modifier = bpy.context.object, obj.modifiers.new("Pit", "BOOLEAN")
    renamed = solver == "FAST" and bpy.app.version >= (5, 0)
    modifier.object, modifier.solver = cube, "FLOAT" if renamed else solver
    select(obj)
    bpy.ops.object.modifier_apply(modifier="Pit")
    bpy.data.objects.remove(cube)
    live()


@contextmanager
def editing(obj, chosen=lambda x, y: True):
    """Edit Mode, with the faces selected whose centres are chosen."""
    mode(obj, "EDIT")
    bpy.ops.mesh.select_mode(type="FACE")
    bpy.ops.mesh.select_all(action="DESELECT")
    for face in bmesh.from_edit_mesh(obj.data).faces:
        if chosen(*face.calc_center_median()[:2]):
            face.select_set(True)
    yield
    mode(obj, "OBJECT")
    live()
