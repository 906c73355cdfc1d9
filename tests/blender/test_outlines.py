"""Text, meshes, curves as their modifiers leave them, and loose lines, as edits."""

import bpy  # isort: skip  # first, since bmesh comes with it
import bmesh
import numpy as np
import pytest
import shapely

import earthworks as ew
from support.blender import add_spline, curve, linked, live, mode, reopen, select, vertices

Y, X = np.indices((61, 81))
SHARP = {"blend_width": 0.0, "margin": 0.0}


@pytest.fixture
def terrain():
    return ew.Terrain.create(ew.Heightfield(np.zeros(X.shape)))


def box(west, south, east, north, z=5.0):
    return [(west, south, z), (east, south, z), (east, north, z), (west, north, z)]


def mesh(points, edges=(), faces=()):
    data = bpy.data.meshes.new("Mesh")
    data.from_pydata(points, edges, faces)
    return linked("Mesh", data)


def text(body):
    obj = linked("Text", bpy.data.curves.new("Text", "FONT"))
    obj.data.body, obj.data.size, obj.location = body, 40, (5.3, 10.3, 5)
    return obj


def slab():
    return mesh(box(10.5, 10.5, 30.5, 20.5), faces=[range(4)])


def shown(terrain):
    """The heights of the tiles' own vertices, after Blender's update."""
    live()
    points, heights = vertices(terrain.tiles), np.full(X.shape, np.nan)
    heights[tuple(np.rint(points[:, 1::-1]).astype(int).T)] = points[:, 2]
    return heights


def assert_graded(terrain, shape, height=5.0):
    wrong = np.abs(shown(terrain) - height * shapely.contains_xy(shape, X, Y)) > 1e-4
    assert shape.area > 50
    assert (
        not shapely.distance(shape.boundary, shapely.points(X[wrong], Y[wrong])).max(initial=0)
        > 0.02
    )


def faces_of(obj):
    """What Blender draws of an object, from above."""
    live()
    drawn = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    plan = np.array([obj.matrix_world @ vertex.co for vertex in drawn.vertices])[:, :2]
    faces = [shapely.Polygon(plan[list(each.vertices)]) for each in drawn.loop_triangles]
    return shapely.union_all([face for face in faces if face.area])


@pytest.mark.parametrize(
    "settings",
    [
        {"offset": 0.9},
        {"offset": -0.6},
        {"bevel_depth": 0.8},
        {"bevel_depth": 0.5, "offset": 0.4, "extrude": 2},
        {"bevel_mode": "OBJECT"},
    ],
)
def test_text_is_as_bold_as_its_offset_and_bevel_make_it(terrain, settings):
    obj = text("HD")
    obj.data.bevel_object = curve([(0, 0, 0), (0.9, 1, 0), (-0.3, 2, 0)], closed=False)
    obj.data.bevel_mode = "ROUND"
    terrain.add_edit(obj, **SHARP)
    for name, value in settings.items():
        setattr(obj.data, name, value)
    assert_graded(terrain, faces_of(obj))


def test_text_follows_what_is_typed_and_letters_that_overlap_stay_whole(terrain):
    obj = text("Ab")
    terrain.add_edit(obj, **SHARP)
    assert_graded(terrain, faces_of(obj))
    obj.data.body, obj.data.space_character = "HOB", 0.5
    assert_graded(terrain, faces_of(obj))
    mode(obj, "EDIT")
    bpy.ops.font.text_insert(text="X")
    typed = shown(terrain)
    mode(obj, "OBJECT")
    assert_graded(terrain, faces_of(obj))
    assert obj.data.body == "HOBX" and np.array_equal(typed, shown(terrain))


@pytest.mark.parametrize("seed", range(4))
def test_faces_count_once_however_they_overlap_and_face(terrain, seed):
    points = np.random.default_rng(seed).uniform((5, 5, 5), (75, 55, 5), (12, 3))
    faces = [
        np.random.default_rng(seed + k).choice(12, 3, replace=False).tolist() for k in range(7)
    ]
    obj = mesh(points.tolist(), faces=faces)
    terrain.add_edit(obj, **SHARP)
    assert_graded(terrain, shapely.union_all(shapely.polygons(points[faces, :2])))


def test_a_sheet_gives_its_heights_and_a_solid_its_base(terrain):
    ramp = [(10, 10, 1), (20, 10, 6), (30, 10, 1), (30, 20, 1), (20, 20, 6), (10, 20, 1)]
    terrain.add_edit(mesh(ramp, faces=[(0, 1, 4, 5), (1, 2, 3, 4)]), **SHARP)
    bpy.ops.mesh.primitive_torus_add(
        major_radius=12, minor_radius=4, location=(55, 35, 9), rotation=(np.pi, 0, 0)
    )
    terrain.add_edit(bpy.context.object, **SHARP)
    heights = shown(terrain)
    np.testing.assert_allclose(heights[10, [10, 15, 20, 30]], [1, 3.5, 6, 1], atol=1e-4)
    np.testing.assert_allclose(heights[35, [55, 62, 64, 70, 72]], [0, 0, 5, 5, 0], atol=1e-4)


def test_loose_edges_are_corridors_beside_the_faces(terrain):
    fork = [(40, 40, 5), (40, 50, 5), (60, 40, 5), (70, 20, 5), (20, 40, 5)]
    obj = mesh(box(10.5, 10.5, 30.5, 20.5) + fork, [(7, 6), (4, 5), (4, 6), (8, 4)], [range(4)])
    terrain.add_edit(obj, width=5.0, **SHARP)
    lines = shapely.MultiLineString([[fork[4], fork[0], fork[2], fork[3]], fork[:2]])
    assert_graded(terrain, lines.buffer(2.5) | shapely.box(10.5, 10.5, 30.5, 20.5))


def test_a_mesh_is_live_in_edit_mode_and_when_a_script_moves_its_vertices(terrain):
    obj = slab()
    terrain.add_edit(obj, **SHARP)
    live()
    obj.data.vertices.foreach_set("co", np.ravel(box(10.5, 10.5, 40.5, 20.5)))
    obj.data.update()
    assert_graded(terrain, shapely.box(10.5, 10.5, 40.5, 20.5))
    mode(obj, "EDIT")
    for vertex in bmesh.from_edit_mesh(obj.data).verts:
        vertex.co.y += 20
    bmesh.update_edit_mesh(obj.data)
    assert_graded(terrain, shapely.box(10.5, 30.5, 40.5, 40.5))
    with pytest.raises(RuntimeError, match="Only a curve's own points"):
        bpy.ops.earthworks.leave_out()
    mode(obj, "OBJECT")


def arrayed(obj):
    array = obj.modifiers.new("Array", "ARRAY")
    array.count, array.relative_offset_displace = 2, (1.5, 0, 0)
    return obj


def with_nodes(obj, kind):
    """Give an object Geometry Nodes of one node between input and output. Return the node."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    start, node, end = map(tree.nodes.new, ("NodeGroupInput", kind, "NodeGroupOutput"))
    if node.inputs[0].type == "GEOMETRY":
        tree.links.new(start.outputs[0], node.inputs[0])
    tree.links.new(next(each for each in node.outputs if each.type == "GEOMETRY"), end.inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return node


@pytest.mark.parametrize("make", [slab, lambda: curve(box(10.5, 10.5, 30.5, 20.5))])
def test_an_array_counts_once_it_is_evaluated_and_is_noted_until_then(terrain, make):
    obj, first = arrayed(make()), shapely.box(10.5, 10.5, 30.5, 20.5)
    edit = terrain.add_edit(obj, **SHARP)
    assert_graded(terrain, first)
    assert "'Array' is ignored" in edit.notes[0]
    edit.evaluated = True
    obj.hide_set(True)
    assert_graded(terrain, first | shapely.box(40.5, 10.5, 60.5, 20.5))
    assert edit.notes == []
    obj.modifiers[0].relative_offset_displace = 0, 2, 0
    assert_graded(terrain, first | shapely.box(10.5, 30.5, 30.5, 40.5))


@pytest.mark.parametrize("how", ["object", "collection", "exclude"])
def test_disabling_stops_modifiers_with_a_word_and_nothing_else(terrain, how):
    collection = bpy.data.collections.new("Guides")
    bpy.context.scene.collection.children.link(collection)
    objects = text("L"), arrayed(slab())
    objects[1].location.y = 35
    for obj in objects:
        bpy.context.scene.collection.objects.unlink(obj)
        collection.objects.link(obj)
    edits = [terrain.add_edit(obj, evaluated=True, **SHARP) for obj in objects]
    letter, both = faces_of(objects[0]), shown(terrain)
    layer = bpy.context.view_layer.layer_collection.children["Guides"]
    owners = {"object": objects, "collection": [collection], "exclude": [layer]}[how]
    switch = "exclude" if how == "exclude" else "hide_viewport"
    for owner in owners:
        setattr(owner, switch, True)
    assert_graded(terrain, letter)
    assert "its eye" in edits[1].error
    for owner in owners:
        setattr(owner, switch, False)
    np.testing.assert_array_equal(shown(terrain), both)


def test_a_render_grades_by_outlines_that_it_does_not_show(terrain):
    scene, seen = bpy.context.scene, []
    for obj in arrayed(slab()), arrayed(text("L")), text("  I"):
        obj.hide_render = True
        obj.keyframe_insert("location")
        terrain.add_edit(obj, evaluated=True, **SHARP)
    before = shown(terrain)
    scene.camera = linked("Camera", bpy.data.cameras.new("Camera"))
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    bpy.app.handlers.render_post.append(lambda *_: seen.append(vertices(terrain.tiles)[:, 2].sum()))
    bpy.ops.render.render()
    assert seen == [pytest.approx(before.sum())]


def test_half_an_outline_and_its_mirror_image_are_one_area(terrain):
    obj = curve([(0, 0, 0), (10.5, 0, 0), (10.5, 20, 0), (0, 20, 0)], closed=False)
    obj.location = 40, 10.5, 5
    obj.modifiers.new("Mirror", "MIRROR")
    select(obj)
    bpy.ops.earthworks.add_edit(evaluated=True, lift=False, **SHARP)
    assert_graded(terrain, shapely.box(29.5, 10.5, 50.5, 30.5))
    bpy.ops.earthworks.apply_preset(preset="PLATEAU")
    assert terrain.edits[0].evaluated


def test_geometry_nodes_may_make_the_whole_curve(terrain):
    obj = linked("Empty Curve", bpy.data.curves.new("Curve", "CURVE"))
    obj.location = 40, 30, 5
    circle = with_nodes(obj, "GeometryNodeCurvePrimitiveCircle")
    circle.inputs["Resolution"].default_value, circle.inputs["Radius"].default_value = 200, 9.5
    terrain.add_edit(obj, evaluated=True, **SHARP)
    circle.inputs["Radius"].default_value = 20.5
    assert_graded(terrain, shapely.Point(40, 30).buffer(20.5, 64))


@pytest.mark.parametrize("make", [slab, lambda: text("A"), lambda: curve(box(9, 9, 30, 20))])
def test_modifiers_that_read_the_terrain_are_caught_once_they_count(terrain, make):
    obj = make()
    edit = terrain.add_edit(obj)
    with_nodes(obj, "GeometryNodeObjectInfo").inputs[0].default_value = terrain.tiles[0]
    assert edit.error is None
    edit.evaluated = True
    assert "shape of its own terrain" in edit.error and not shown(terrain).any()


def test_text_on_a_curve_that_lies_on_the_terrain_is_caught(terrain):
    obj, path = text("A"), curve([(0, 0, 0), (50, 0, 0)], closed=False)
    edit = terrain.add_edit(obj)
    obj.data.follow_curve = path
    path.modifiers.new("Shrinkwrap", "SHRINKWRAP").target = terrain.tiles[0]
    assert "through 'Curve'" in edit.error


def loose(*lines):
    obj = curve(lines[0], closed=False)
    for line in lines[1:]:
        add_spline(obj.data, line, closed=False)
    return obj


def test_loose_lines_make_one_outline_with_its_hole_and_without_its_tail(terrain):
    a, b, c, d = box(10.5, 10.5, 60.5, 50.5)
    e, f, g, h = box(20.5, 20.5, 30.5, 30.5)
    tail = [c, (70, 55, 5), (75, 30, 5)]
    terrain.add_edit(loose([c, b], [e, f, g], [a, b], tail, [a, d, c], [h, g]), preset="pad")
    edit = terrain.edits[0]
    edit.target, edit.blend_width, edit.margin = "curve", 0.0, 0.0
    assert_graded(terrain, shapely.Polygon([a, b, c, d], [[e, f, g, h]]))


@pytest.mark.parametrize("kind", ["POLY", "BEZIER"])
def test_an_older_files_open_splines_stay_rings_of_their_own(terrain, kind, tmp_path):
    corners = [(10.5, 30), (10.5, 10.5), (40, 10.5), (60.5, 10.5), (60.5, 30), (40, 50), (10.5, 30)]
    parts = [[(*each, 5) for each in corners[start : start + 3]] for start in (0, 2, 4)]
    edit, name = terrain.add_edit(loose(*parts), footprint="area", **SHARP), terrain.root.name
    select(edit.curve)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    bpy.ops.curve.spline_type_set(type=kind)
    bpy.ops.object.mode_set(mode="OBJECT")
    for unknown in "added_as", "version":
        edit.curve.earthworks.property_unset(unknown)
    reopen(tmp_path / "old.blend")
    assert_graded(ew.Terrain.of(bpy.data.objects[name]), shapely.union_all(shapely.polygons(parts)))


@pytest.mark.parametrize("make", [slab, lambda: text("L")])
def test_every_action_on_an_edit_works(terrain, make, tmp_path):
    select(make())
    bpy.ops.earthworks.add_edit(lift=False, natural=True)
    (edit,) = terrain.edits
    name, graded = edit.curve.name, shown(terrain)
    assert graded.max() == pytest.approx(5, abs=0.3) and edit.volumes.fill > 100
    assert edit.centre_line().data.splines
    with pytest.raises(RuntimeError, match="no splines"):
        bpy.ops.earthworks.refine_curve()

    bpy.ops.ed.undo_push()
    bpy.ops.earthworks.duplicate_edit()
    bpy.context.object.location.x += 40
    assert shown(terrain)[:, 45:].max() == pytest.approx(5, abs=0.3)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    np.testing.assert_array_equal(shown(terrain), graded)

    reopen(tmp_path / "a.blend")
    terrain = ew.Terrain.of(bpy.data.objects[name])
    np.testing.assert_array_equal(terrain.heightfield().heights, graded)
    select(bpy.data.objects[name])
    bpy.ops.object.duplicate()
    assert len(terrain.edits) == 2
    bpy.ops.object.delete()
    terrain.bake()
    np.testing.assert_array_equal(shown(terrain), graded)
    assert not terrain.edits and bpy.data.objects[name].display_type == "TEXTURED"


def test_a_curve_that_is_converted_to_a_mesh_ceases_to_be_an_edit(terrain):
    select(terrain.add_edit(curve(box(9, 9, 30, 20))).curve)
    bpy.ops.object.convert(target="MESH")
    assert not terrain.edits and not shown(terrain).any()


def test_what_cannot_be_an_edit_is_refused(terrain):
    wall = mesh([(5, 5, 0), (9, 5, 0), (9, 5, 3)], faces=[range(3)])
    for obj, cause in (
        (terrain.tiles[0], "part of a terrain"),
        (wall, "no face"),
        (text(" "), "no letters"),
    ):
        with pytest.raises(ew.EarthworksError, match=f"'{obj.name}'.*{cause}"):
            terrain.add_edit(obj, evaluated=True)
        assert not obj.earthworks.evaluated


def leaves(count, size):
    """Loose triangles of about that size, strewn over the terrain."""
    rng = np.random.default_rng(0)
    points = rng.uniform(5, 55, (count, 1, 3)) + rng.normal(0, size, (count, 3, 3))
    return mesh(points.reshape(-1, 3), faces=np.arange(3 * count).reshape(-1, 3).tolist())


def dashes(count):
    points = np.random.default_rng(0).uniform(5, 55, (2 * count, 3))
    return mesh(points, edges=np.arange(2 * count).reshape(-1, 2).tolist())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: leaves(34_000, 0.01), "100,000 borders"),
        (lambda: leaves(900, 20), "100,000 borders"),
        (lambda: leaves(2_100, 0.01), "2,000 separate"),
        (lambda: dashes(100_001), "100,000 loose"),
        (lambda: dashes(2_001), "2,000 separate"),
    ],
)
def test_a_mesh_that_would_stall_is_refused(terrain, make, cause):
    with pytest.raises(ew.EarthworksError, match=f"over {cause}.*Decimate"):
        terrain.add_edit(make())
    assert not terrain.edits


def test_a_mesh_with_many_outlines_that_cross_is_graded(terrain):
    terrain.add_edit(obj := leaves(150, 3), height=5.0, **SHARP)
    assert_graded(terrain, faces_of(obj))
