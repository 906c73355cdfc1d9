"""Walls' meshes, judged against the triangles of the graded grid with Shapely."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.meshing import walls
from earthworks.core.resolve.stack import resolve_stack
from earthworks.core.steps import finished
from support import box, ground_from, positions
from support.levels import hillside, road

_turn = np.linspace(0, 2 * np.pi, 60, endpoint=False)
CIRCLE = 50 + 20 * np.column_stack([np.cos(_turn), np.sin(_turn)])
ELL = [(20.3, 18.2), (80.1, 25.4), (77.2, 50.6), (50.5, 47.3), (46.4, 80.2), (15.2, 76.1)]
SHAPES = {
    "corners": lambda **more: ew.Area(ELL, **more),
    "margin": lambda **more: ew.Area(ELL, margin=1.0, **more),
    "sharp": lambda **more: ew.Area([(10, 20), (90, 30), (20, 75)], **more),
    "hole": lambda **more: ew.Area(box(15, 15, 85, 85), holes=[CIRCLE], **more),
    "loop": lambda **more: ew.Corridor(CIRCLE, closed=True, width=7.0, **more),
    "bent": lambda **more: ew.Corridor(ELL[:5], width=6.0, ends="flat", **more),
    "crossing": lambda **more: ew.Corridor(
        [(10, 20), (80, 70), (85, 25), (15, 75)], width=6.0, **more
    ),
    "off the edge": lambda **more: ew.Corridor([(-300, 0), (60, 50), (70, 400)], width=9.0, **more),
}


def flat(cell=1.0):
    return ground_from(lambda x, y: 0 * x, 100, cell)


def mesh_of(ground, *edits, index=-1):
    resolved = resolve_stack(edits, ground)
    return finished(walls.meshing(resolved[index].grading, ground, resolved.stack)).mesh


def triangles_of(mesh):
    """Their corners, and their normals, whose length is their area."""
    corners = mesh.vertices[mesh.corners[mesh.triangles]]
    return corners, np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def tops_over(meshes, points):
    """The height of the highest face over each point, or -inf."""
    corners, normals = (
        np.concatenate(each) for each in zip(*map(triangles_of, meshes), strict=True)
    )
    corners, normals = corners[normals[:, 2] > 1e-9], normals[normals[:, 2] > 1e-9]
    tree = shapely.STRtree(shapely.polygons(corners[..., :2]))
    point, face = tree.query(shapely.points(points), "dwithin", 1e-6)
    run = ((points[point] - corners[face, 0, :2]) * normals[face, :2]).sum(axis=1)
    tops = np.full(len(points), -np.inf)
    np.maximum.at(tops, point, corners[face, 0, 2] - run / normals[face, 2])
    return tops


def on_steps(graded, rise):
    """Points on the grid's edges that climb by over `rise`, away from its border."""
    plan, z, found = np.dstack(positions(graded))[3:-3, 3:-3], graded.heights[3:-3, 3:-3], []
    for one, two in (
        (np.s_[:, :-1], np.s_[:, 1:]),
        (np.s_[:-1], np.s_[1:]),
        (np.s_[:-1, :-1], np.s_[1:, 1:]),
    ):
        steep = np.abs(z[one] - z[two]) > rise
        found += [plan[one][steep] * share + plan[two][steep] * (1 - share) for share in (0.1, 0.9)]
    return np.concatenate(found)


@pytest.mark.parametrize("height", [-8.0, 8.0], ids=["cut", "fill"])
@pytest.mark.parametrize("shape", SHAPES)
def test_it_hides_every_step_and_no_face_is_folded(shape, height):
    ground = ew.Heightfield(np.zeros((126, 101)), (1.0, 0.8)) if shape == "corners" else flat()
    edit = SHAPES[shape](height=height, cut_angle=35.0, wall_height=4.0)
    mesh, graded = mesh_of(ground, edit), ground.apply(edit)
    points = on_steps(graded, 3.0)
    assert len(points) > 500
    assert (graded.height_at(points) - tops_over([mesh], points)).max() < 0.1
    _, normals = triangles_of(mesh)
    assert normals[:, 2].min() > -1e-9
    assert np.linalg.norm(normals, axis=1).min() > 1e-3


@pytest.mark.parametrize(("height", "out"), [(-8, -1), (8, 1)], ids=["cut", "fill"])
def test_its_face_is_upright_and_straight_with_uvs_in_metres(height, out):
    edit = ew.Area(ELL, height=height, cut_angle=35.0, wall_height=4.0)
    mesh = mesh_of(flat(0.5), edit)
    corners, normals = triangles_of(mesh)
    face = ~mesh.sides.repeat(2) & (np.abs(normals[:, 2]) < 1e-9)
    corners, normals, uvs = corners[face], normals[face], mesh.uvs[mesh.triangles][face]
    outline = shapely.Polygon(ELL).buffer(out * np.hypot(0.5, 0.5), join_style="mitre")
    assert shapely.distance(outline.boundary, shapely.points(corners[..., :2])).max() < 2e-3
    sizes = np.linalg.norm(normals, axis=1)
    ahead = corners.mean(axis=1) + 0.1 * normals / sizes[:, None]
    assert (shapely.contains_xy(outline, *ahead[:, :2].T) == (out < 0)).all()
    assert corners[..., 2].max() == pytest.approx(-4 if out < 0 else 8, abs=0.03)
    assert np.array_equal(uvs[..., 1], corners[..., 2])
    assert np.ptp(uvs[..., 0]) == pytest.approx(outline.length, rel=1e-3)


@pytest.mark.parametrize(("side", "north"), [("cut", True), ("fill", False)])
def test_its_top_follows_the_ground_on_its_own_side_only(side, north):
    ground = ground_from(lambda x, y: 0.1 * (y - 50), 100, 0.5)
    options = {"height": 0.0, "cut_angle": 45.0, "wall_height": 2.0, "wall_side": side}
    mesh = mesh_of(ground, ew.Area(box(30, 10, 70, 90), **options))
    y = np.arange(12.0, 89)
    tops = tops_over([mesh], np.column_stack([np.full(len(y), 29.9), y]))
    assert np.isinf(tops[(y < 50) == north]).all()
    own = ((y < 50) != north) & (np.abs(y - 50) > 1)
    np.testing.assert_allclose(tops[own], (0.1 * (y[own] - 50)).clip(0, 2), atol=0.12)


@pytest.mark.parametrize("height", [-6.0, 6.0], ids=["cut", "fill"])
def test_it_opens_for_a_side_road_and_runs_on_into_its_wall(height):
    options = {"target": "curve", "height": height, "wall_height": 4.0, "margin": 1.5}
    edits = road((0, 30), (100, 33), **options), road((50, 31), (62, 100), **options)
    meshes, graded = [mesh_of(flat(), *edits, index=at) for at in (0, 1)], flat().apply(edits)
    lanes = shapely.MultiLineString([e.points[:, :2] for e in edits]).buffer(4, cap_style="flat")
    assert not shapely.contains_xy(lanes, *np.vstack([m.vertices for m in meshes])[:, :2].T).any()
    points = on_steps(graded, 3.0)
    assert (graded.height_at(points) - tops_over(meshes, points)).max() < 0.15
    areas = [np.maximum(triangles_of(mesh)[1][:, 2], 0).sum() for mesh in meshes]
    corners = np.concatenate([triangles_of(mesh)[0] for mesh in meshes])
    plans = shapely.polygons(corners[..., :2])
    assert sum(areas) - shapely.union_all(plans[shapely.area(plans) > 1e-9]).area < 25


def test_there_is_none_where_there_is_no_step_or_no_ground():
    options = {"cut_angle": 45.0, "wall_height": 2.0}
    assert not mesh_of(flat(), ew.Area(ELL, height=0.01, **options))
    assert not mesh_of(flat(), ew.Area(np.add(ELL, 500), height=5.0, **options))
    assert not mesh_of(flat(), ew.Area(box(50, 50, 50.5, 50.5), height=5.0, **options))
    holed = hillside()
    holed.heights[:, 20:30] = np.nan
    mesh = mesh_of(holed, ew.Area(ELL, height=40.0, **options))
    assert np.isfinite(mesh.vertices).all() and not (np.abs(mesh.vertices[:, 0] - 49) < 8).any()
    assert len(mesh) > 100


@pytest.mark.parametrize("height", [-4.5, 4.5], ids=["cut", "fill"])
def test_the_backfill_runs_into_the_ground_with_no_lip(height):
    ground = ground_from(lambda x, y: 0.4 * np.sin(x / 2) * np.cos(y / 3), 100, 1.0)
    edit = ew.Area(CIRCLE, height=height, cut_angle=50.0, wall_height=4.0)
    corners, normals = triangles_of(mesh := mesh_of(ground, edit))
    rear = corners[mesh.sides.repeat(2) & (np.abs(normals[:, 2]) < 1e-9)].reshape(-1, 3)
    assert len(rear) > 500
    assert (rear[:, 2] - ground.apply(edit).height_at(rear[:, :2])).max() < 0.01


def test_no_face_lies_exactly_on_a_pad_where_its_wall_ends():
    """Two faces in one plane render black."""
    ground = ground_from(lambda x, y: 0.2 * (y - 50), 100, 2.0)
    mesh = mesh_of(ground, ew.Area(ELL, height=0.0, cut_angle=45.0, wall_height=3.0))
    corners, _ = triangles_of(mesh)
    assert np.abs(corners[..., 2]).max(axis=1).min() > 1e-3
