"""What scripts may rely on. `public_surface.txt` can gain lines, and must never lose one."""

import dataclasses
import inspect
from pathlib import Path

import bpy

import earthworks as ew
from support import box, hills

PINNED = Path(__file__).with_name("public_surface.txt")


def arguments(name, function):
    yield name
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        unplaced = {parameter.KEYWORD_ONLY: "keyword", parameter.VAR_KEYWORD: "any keyword"}
        where = unplaced.get(parameter.kind, place)
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name}({where}: {parameter.name}{default})"


def properties(name, rna):
    for each in rna.properties:
        if each.identifier not in ("rna_type", "name") and not each.is_hidden:
            yield f"{name}.{each.identifier}: {each.type}"
            for item in each.enum_items if each.type == "ENUM" else ():
                yield f"{name}.{each.identifier}={item.identifier} ({item.value})"


def classes():
    """The classes with public members, and those members. The edits' all serve the inside."""
    pad = ew.Area(box(1, 1, 5, 5, 0))
    handle, (figures,) = ew.Terrain.create(hills()).add_edit(pad), ew.resolve([pad], hills())
    yield "Heightfield", ew.Heightfield, ["apply", "height_at"]
    for name, cls in (
        ("Terrain", ew.Terrain),
        ("TerrainEdit", type(handle)),
        ("Figures", type(figures)),
    ):
        yield name, cls, [member for member in vars(cls) if not member.startswith("_")]


def surface():
    for name in ew.__all__:
        thing = getattr(ew, name)
        yield from (
            [name]
            if name in ("Terrain", "EarthworksError", "EarthworksWarning")
            else arguments(name, thing)
        )
    for owner, cls, names in classes():
        for name in names:
            member, label = getattr(cls, name), f"{owner}.{name}"
            yield from arguments(label, member) if callable(member) else [label]
    moved = ew.volumes(hills(), hills())
    yield from (f"Volumes.{field.name}" for field in dataclasses.fields(moved))
    for name in dir(bpy.ops.earthworks):
        if name not in ("slide", "drag_point", "pick"):  # the pointer's own
            yield f"ops.{name}"
            yield from properties(f"ops.{name}", getattr(bpy.ops.earthworks, name).get_rna_type())
    for name in ("earthworks", "earthworks_tile", "earthworks_terrain"):
        yield from properties(f"Object.{name}", bpy.types.Object.bl_rna.properties[name].fixed_type)


def test_nothing_public_is_lost_or_added_by_accident():
    pinned, found = set(PINNED.read_text(encoding="utf-8").splitlines()), set(surface())
    assert not pinned - found, "a released name has gone"
    assert not found - pinned, "if these are meant to be public for good, add them to the file"


def test_every_operator_and_its_properties_have_tooltips():
    for name in dir(bpy.ops.earthworks):
        rna = getattr(bpy.ops.earthworks, name).get_rna_type()
        shown = [each for each in rna.properties[1:] if not each.is_hidden]
        bare = [each.identifier for each in [rna, *shown] if not each.description]
        assert set(bare) <= {"filepath"}, name
