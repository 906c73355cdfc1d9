"""A draft looks like the result, for a small share of the work."""

from dataclasses import replace

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.apply.layers import Brush
from earthworks.core.apply.masks import Masks
from earthworks.core.apply.scheme import Scheme, choose_colour
from earthworks.core.drafts import Drafter
from earthworks.core.edits.presets import PRESETS
from earthworks.core.resolve.stack import resolve_stack, stack_of
from earthworks.core.terrain.painting import bake_paint
from support import box, hills
from support.presets import preset_options
from support.shapes import ORIGIN, random_edit
from support.work import pairs_measured

BANKS = {"cut_angle": 45.0, "fill_angle": 33.0}
ROAD = {"target": "follow", "width": 10.0, "smoothing": 80.0, "max_grade": 0.1, **BANKS}


def winding(y, count=400):
    x = np.linspace(40, 980, count)
    return np.column_stack([x, y + 60 * np.sin(x / 80)])


def drafted(ground, edits, place, moved, vertices=300_000, **more):
    """The draft's (x, y, z), with one of some edits moved."""
    drafter = Drafter(ground, resolve_stack(edits, ground), [place], **more)
    drafter.allow_follower()
    drafter.mesh(drafter.resolve([(place, edits[place])]), [ground.grid.bounds], vertices)
    return drafter.mesh(drafter.resolve([(place, moved)]), [ground.grid.bounds], vertices)


def want_paint(ground, edits, baked=None):
    stack, brush = resolve_stack(edits, ground).stack, Brush.for_grid(ground.grid)
    scheme = Scheme.of((), ground.grid)
    return Masks.of(stack, standard=False, brush=brush, baked=baked, scheme=scheme)


def misfit(mesh, wanted, before):
    """How far a draft lies from the result, as a share of how far the terrain did before."""
    z, now = wanted.height_at(mesh.positions[:, :2]), mesh.positions[:, 2]
    return np.abs(now - z).sum() / np.abs(before.height_at(mesh.positions[:, :2]) - z).sum()


@pytest.mark.parametrize(
    "edit",
    [
        lambda by: ew.Corridor(winding(500 + by), **ROAD),
        lambda by: ew.Corridor(winding(500), offset=by / 4, **ROAD),
        lambda by: ew.Corridor(winding(500 + by), height=120.0, width=8.0, blend_width=30.0),
        lambda by: ew.Area(box(300 + by, 300, 500, 450), target="mean", **BANKS),
        lambda by: ew.Area(box(300 + by, 300, 500, 450), target="balanced", **BANKS),
        lambda by: ew.Area(box(300, 300, 500, 450), target="relative", offset=by / 4, **BANKS),
    ],
)
def test_a_draft_lies_near_the_result(edit):
    ground = hills((1025, 1025))
    mesh = drafted(ground, [edit(0)], 0, edit(60))
    assert misfit(mesh, ground.apply(edit(60)), ground.apply(edit(0))) < 0.1


def test_normals_follow_the_heights_from_step_to_step():
    ground = hills((257, 257))
    pad, moved = (ew.Area(box(x, 80, x + 50, 150), height=140.0, **BANKS) for x in (60, 110))
    mesh = drafted(ground, [pad], 0, moved)
    north, east = np.gradient(mesh.positions[:, 2].reshape(257, 257))
    wanted = np.stack([-east, -north, np.ones_like(east)], axis=-1).reshape(-1, 3)
    wanted /= np.linalg.norm(wanted, axis=1, keepdims=True)
    np.testing.assert_allclose(mesh.normals, wanted, atol=1e-4)


@pytest.mark.parametrize("start", [500, 100], ids=["crossed before", "crossed only now"])
def test_a_later_road_that_meets_the_dragged_one_follows_it(start):
    ground = hills((1025, 1025))
    main, moved = (
        ew.Corridor([(40, y), (980, y)], height=height, width=12.0, **BANKS)
        for y, height in ((start, 100.0), (560, 135.0))
    )
    side = ew.Corridor([(500, 300), (500, 800)], **ROAD | {"meet": True, "max_grade": 0.3})
    mesh = drafted(ground, [main, side], 0, moved)
    x, y, z = mesh.positions.T
    on_side = (x == 500) & (y > 300) & (y < 800)
    wanted = ground.apply([moved, side]).height_at(mesh.positions[on_side, :2])
    assert np.abs(z[on_side] - wanted).mean() < 0.5


def test_a_long_road_takes_a_share_of_the_exact_work():
    ground = hills((1025, 1025))
    road, moved = (ew.Corridor(winding(y, 2000), **ROAD) for y in (500, 520))
    drafter = Drafter(ground, resolve_stack([road], ground), [0])
    with pairs_measured() as draft:
        drafter.mesh(drafter.resolve([(0, moved)]), [ground.grid.bounds], 100_000)
    with pairs_measured() as exact:
        ground.apply(moved)
    assert 0 < sum(draft) < sum(exact) / 2


def test_a_town_is_copied_from_what_is_shown_and_not_graded_again():
    ground = hills((257, 257))
    corners = [(x, y) for x in range(10, 240, 16) for y in range(10, 240, 16)]
    town = [ew.Area(box(x, y, x + 8, y + 8), height=120.0, blend_width=3.0) for x, y in corners]
    moved, shown = replace(town[100], height=140.0), ground.apply(town)
    with pairs_measured() as copying:
        copied = drafted(
            ground, town, 100, moved, shown=lambda *at: [shown.heights[np.ix_(*at[:2])]]
        )
    with pairs_measured() as grading:
        graded = drafted(ground, town, 100, moved)
    assert np.array_equal(copied.positions, graded.positions)
    assert sum(copying) < sum(grading) / 10


def test_a_dragged_edit_takes_no_heights_from_a_later_one():
    ground = hills((257, 257))
    pad, moved = (ew.Area(box(x, 80, x + 60, 150), target="mean", **BANKS) for x in (20, 110))
    tower = ew.Area(box(120, 90, 150, 140), height=900.0)
    drafter = Drafter(ground, resolve_stack([pad, tower], ground), [0])
    (grading,) = drafter.resolve([(0, moved)]).gradings
    assert grading.footprint.level == pytest.approx(
        ground.heights[80:151, 110:171].mean(), abs=0.01
    )


def test_a_side_road_is_drafted_with_its_end_where_it_has_been_taken():
    ground = hills((513, 513))

    def roads(y):
        lines = [(40, y), (470, y)], [(250, y), (260, 60)]
        return [ew.Corridor(line, meet=True, offset=4.0, **ROAD) for line in lines]

    before, after = roads(250), roads(400)
    drafter = Drafter(ground, resolve_stack(before, ground), [0])
    drafter.allow_follower()
    stack = drafter.resolve([(0, after[0])], {1: after[1]})
    mesh = drafter.mesh(stack, [ground.grid.bounds], 300_000)
    assert misfit(mesh, ground.apply(after), ground.apply([after[0], before[1]])) < 0.3


@pytest.mark.parametrize("bake", [False, True])
def test_a_painted_draft_has_the_colours_of_the_result(bake):
    ground = hills((257, 257))
    lane = ew.Corridor([(20, 40), (240, 60)], surface="road", **ROAD)
    yard, moved = (
        ew.Area(box(x, 120, x + 70, 190), target="mean", paint="yard", **BANKS) for x in (30, 150)
    )
    if bake:
        baked = bake_paint(ground, stack_of(resolve_stack([lane], ground)), None)
        mesh = drafted(
            ground.apply(lane), [yard], 0, moved, masks=want_paint(ground, [yard], baked)
        )
    else:
        mesh = drafted(ground, [lane, yard], 1, moved, masks=want_paint(ground, [lane, yard]))
    layers = ground.layers([lane, moved])
    assert {name for name, each in layers.items() if (each.heights == 1).any()} >= {
        "ground", "cut", "fill", "road", "yard",
    }  # fmt: skip
    for name, layer in layers.items():
        own = mesh.colours[layer.heights.ravel() == 1]
        assert (np.abs(own - choose_colour(name)).max(axis=1) < 0.01).sum() >= 0.9 * len(own)


@pytest.mark.parametrize("preset", ["river", "road", "cliff"])
def test_a_new_edit_is_drafted_before_it_has_ever_been_resolved(preset):
    ground, new = hills((129, 129), 2.0), ew.Corridor([(30, 40), (220, 200)], preset=preset)
    drafter = Drafter(ground, resolve_stack([], ground), [])
    mesh = drafter.mesh(drafter.resolve([(0, new)]), [ground.grid.bounds], 300_000)
    assert misfit(mesh, ground.apply([new]), ground) < 0.3


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_drafted_beside_a_void(preset):
    ground = hills((257, 257))
    ground.heights[100:130, 100:130] = np.nan
    kind = ew.Area if PRESETS[preset].footprint == "area" else ew.Corridor
    options = preset_options(preset, extent=70.0)
    edit, moved = (kind(box(x, 70, x + 70, 150, 110), **options) for x in (40, 60))
    mesh = drafted(ground, [edit], 0, moved, masks=want_paint(ground, [edit]))
    assert np.array_equal(np.isnan(mesh.positions[:, 2]), np.isnan(ground.heights.ravel()))
    assert np.isfinite(mesh.normals).all() and np.isfinite(mesh.colours).all()


@pytest.mark.parametrize("seed", range(12))
def test_any_drag_has_a_draft_with_the_voids_of_the_ground_and_no_others(seed):
    rng, ground = np.random.default_rng(seed), hills(origin=ORIGIN)
    ground.heights[30:60, 20 : rng.choice([20, 45])] = np.nan

    def another():
        edit = random_edit(rng)
        more = {"roughness": rng.choice([0, 0, 0.7]), "infill": rng.choice([0, 12.0])}
        more |= {"wall_height": rng.choice([0, 0, 2.0]), "independent": rng.random() < 0.2}
        own = {"meet": rng.random() < 0.7} if edit.is_corridor else {"inward": rng.random() < 0.2}
        return replace(edit, surface=rng.choice(["ground", "road", "water"]), **more, **own)

    edits, place = [another() for _ in range(4)], int(rng.integers(4))
    masks = want_paint(ground, edits) if seed % 2 else Masks()
    drafter = Drafter(ground, resolve_stack(edits, ground), [place], masks=masks)
    edit, shape = edits[place], "line" if edits[place].is_corridor else "outline"
    for shift in 2, 30, 500, -10:  # one is far off the terrain
        moved = replace(edit, **{shape: edit.lines[0] + (shift, 0, 0)})
        mesh = drafter.mesh(drafter.resolve([(place, moved)]), [ground.grid.bounds], 1e5)
        assert np.array_equal(~np.isfinite(mesh.positions[:, 2]), np.isnan(ground.heights.ravel()))
        assert np.isfinite(mesh.normals).all()
        drafter.allow_follower()
