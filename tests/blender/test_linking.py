"""A terrain that is linked in part is refused, and one that is made local works."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills
from support.blender import (
    assert_shows,
    curve,
    grid_tiles,
    live,
    reopen,
    save,
    select,
    vertices,
)

GROUND = hills((17, 21), 3.0)
RING = box(14, 10, 44, 32, 130)


@pytest.fixture(params=["created", "adopted"])
def library(request, tmp_path):
    """Link all of a terrain's objects into an empty file."""
    created, path = request.param == "created", tmp_path / "library.blend"
    terrain = ew.Terrain.create(GROUND) if created else ew.Terrain.adopt(grid_tiles(GROUND))
    terrain.add_edit(curve(RING, name="Pad"), blend_width=9.0)
    save(path)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(path), link=True) as (offered, wanted):
        wanted.objects = offered.objects
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)
    live()
    return path


def of_type(*types):
    return [obj for obj in bpy.context.scene.objects if obj.type in types]


def make_local(how, *types):
    select(*of_type(*types or ("EMPTY", "MESH", "CURVE")))
    bpy.ops.object.make_local(type=how)
    live()


def assert_alive():
    (pad,) = of_type("CURVE")
    pad.location.z += 5
    live()
    terrain = ew.Terrain.of(pad)
    wanted = GROUND.apply(ew.Area(RING, blend_width=9.0, offset=pad.location.z))
    assert set(terrain.tiles) == set(of_type("MESH"))
    assert_shows(terrain, wanted)
    np.testing.assert_allclose(terrain.heightfield().heights, wanted.heights, atol=1e-3)


def assert_refused(cause):
    (root,) = of_type("EMPTY")
    before = vertices(of_type("MESH"))
    for pad in of_type("CURVE"):
        pad.location.z += 5
    live()
    for call in (lambda t: t.height_at([(30, 21)]), ew.Terrain.update, ew.Terrain.bake):
        with pytest.raises(ew.EarthworksError, match=cause):
            call(ew.Terrain.of(root))
    assert np.array_equal(vertices(of_type("MESH")), before)


@pytest.mark.parametrize("how", ["SELECT_OBDATA", "SELECT_OBDATA_MATERIAL", "ALL"])
def test_a_terrain_that_is_made_local_needs_its_library_no_more(library, how, tmp_path):
    make_local(how)
    assert_alive()
    library.unlink()
    reopen(tmp_path / "shot.blend")
    assert_alive()


@pytest.mark.parametrize(
    ("how", "types"),
    [
        ("SELECT_OBJECT", ()),
        ("SELECT_OBDATA", ("EMPTY",)),
        ("SELECT_OBDATA", ("MESH",)),
        ("SELECT_OBDATA", ("CURVE",)),
    ],
)
def test_a_part_is_refused_and_the_advice_works(library, how, types, tmp_path):
    make_local(how, *types)
    assert_refused("linked")
    make_local("SELECT_OBDATA")
    assert_alive()
    reopen(tmp_path / "shot.blend")
    assert_alive()


@pytest.mark.parametrize("other", ["MESH", "CURVE"])
def test_the_root_with_only_its_tiles_or_only_its_curves_is_refused(library, other):
    make_local("SELECT_OBDATA", "EMPTY", other)
    assert_refused("linked")


def test_a_library_override_is_refused(library):
    for obj in of_type("EMPTY", "MESH", "CURVE"):
        obj.override_create(remap_local_usages=True)
    live()
    assert_refused("linked")


@pytest.mark.parametrize("types", [None, (), ("EMPTY",), ("MESH",), ("CURVE",)])
def test_a_missing_library_is_named_and_can_be_found_again(library, types, tmp_path):
    if types is not None:
        make_local("SELECT_OBJECT", *types)
    save(tmp_path / "shot.blend")
    hidden = library.rename(tmp_path / "elsewhere.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    for obj in bpy.context.scene.objects:
        with pytest.raises(ew.EarthworksError, match=r"library\.blend', which is missing"):
            ew.Terrain.of(obj).height_at([(30, 21)])
    save(tmp_path / "shot.blend")
    hidden.rename(library)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    make_local("SELECT_OBDATA")
    assert_alive()
