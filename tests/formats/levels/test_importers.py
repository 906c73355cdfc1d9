"""The engines' side: their scripts as far as they can be read here, and a level in Godot 3."""

import ast
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

import earthworks as ew
from support.engines import ENGINES, draw_heights
from support.sites import hillside_with_spur, site_edits
from support.sources import IMPORTERS

SCRIPTS = {path.suffix: path for path in IMPORTERS if path.suffix != ".txt"}
_PRESET = """
[preset.0]
name="any"
platform="Linux/X11"
runnable=false
export_filter="all_resources"
include_filter=""
exclude_filter=""
patch_list=PoolStringArray()
[preset.0.options]
"""
#: Casts the rays of rays.json at the level, and reads the heightmap's sample at the start of each.
_CAST = """
extends SceneTree
var frames = 0

func _initialize():
    root.add_child(load("res://surfaces.glb").instance())

func _iteration(_delta):
    frames += 1
    if frames != 2:
        return
    var file = File.new()
    file.open("res://rays.json", File.READ)
    var heights = Image.new()
    heights.load(OS.get_environment("HEIGHTS"))
    heights.lock()
    var found = []
    for ray in parse_json(file.get_as_text()):
        var start = Vector3(ray[0], ray[1], ray[2])
        var end = Vector3(ray[3], ray[4], ray[5])
        var hit = root.world.direct_space_state.intersect_ray(start, end)
        var sample = heights.get_pixel(int(start.x / 2), int(start.z / 2)).r
        found.append([hit.collider.get_parent().name, hit.position.y, sample] if hit else [""])
    file.open("res://hits.json", File.WRITE)
    file.store_string(to_json(found))
    file.close()
    quit()
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"It needs {program}")


def list_keys(content):
    if isinstance(content, dict):
        return {*content, *list_keys(list(content.values()))}
    return set().union(*map(list_keys, content)) if isinstance(content, list) else set()


@pytest.mark.parametrize(
    ("preset", "suffix", "pattern"),
    [
        ("unreal", ".py", r'\["(\w+)"\]'),
        ("godot", ".gd", r'\["(\w+)"\]'),
        ("unity", ".cs", r"(?m)^ +public [\w\[\]]+ ([\w, ]+);"),
    ],
)
def test_a_script_is_copied_as_it_is_and_finds_all_that_it_reads(tmp_path, preset, suffix, pattern):
    ew.write_level(hillside_with_spur(8.0), tmp_path, site_edits(), preset=preset)
    script = SCRIPTS[suffix].read_text("utf-8")
    assert (tmp_path / SCRIPTS[suffix].name).read_text("utf-8") == script
    keys = {key for found in re.findall(pattern, script) for key in found.split(", ")}
    assert len(keys) > 15 and keys <= list_keys(json.loads((tmp_path / "level.json").read_text()))
    named = script + (tmp_path / "settings.txt").read_text("utf-8")
    for name in set(re.findall(r"\b[a-z]\w*\.(?:png|exr|raw|glb|json)\b", named)):
        assert (tmp_path / name).is_file()


def test_unreals_script_is_python_3_11():
    assert ast.parse(SCRIPTS[".py"].read_bytes(), feature_version=(3, 11)).body


@needs("mcs")
def test_unitys_script_is_c_sharp():
    subprocess.run(["mcs", "--parse", SCRIPTS[".cs"]], check=True, timeout=60)


@needs("gdparse")
def test_godots_script_is_gdscript():
    subprocess.run(["gdparse", SCRIPTS[".gd"]], check=True, timeout=60)


@needs("godot3-server")
def test_godot_3_finds_the_road_just_over_the_heights_and_a_way_through_the_tunnel(tmp_path):
    folder, project = tmp_path / "level", tmp_path / "project"
    export = ew.write_level(hillside_with_spur(), folder, site_edits(), preset="godot")
    facts = json.loads((folder / "level.json").read_text())
    field, *_ = ENGINES["godot"](folder, export.settings, facts["layers"])
    line = np.array([[point[axis] for axis in "xyz"] for point in facts["roads"][0]["points"]])
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(15, 350, 300), 360, 440]
    on_road = np.column_stack([x, *(np.interp(x, line[:, 0], axis) for axis in line.T[1:])])
    on_road[:-2, 2] += rng.uniform(-3.5, 3.5, 300)
    down = np.hstack([np.add(on_road[:-2], (0, up, 0)) for up in (3, -3)])
    through, into_roof = (np.add(on_road[-2:], [(0, 2, 0), (0, up, 0)]).ravel() for up in (2, 20))

    project.mkdir()
    shutil.copy(folder / "surfaces.glb", project)
    rays = json.dumps([*down.tolist(), through.tolist(), into_roof.tolist()])
    texts = {
        "project.godot": "",
        "export_presets.cfg": _PRESET,
        "cast.gd": _CAST,
        "rays.json": rays,
    }
    for name, text in texts.items():
        (project / name).write_text(text)
    homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(tmp_path))
    environment = os.environ | homes | {"HEIGHTS": str(folder / "heights.exr")}
    # Godot 3 has no command that only imports, and an export imports first.
    for command in ["--export-pack", "any", "any.pck"], ["--script", "cast.gd"]:
        subprocess.run(["godot3-server", *command], cwd=project, env=environment, timeout=120)

    *hits, through, into_roof = json.loads((project / "hits.json").read_text())
    names, tops, samples = zip(*hits, strict=True)
    assert {name.split("_")[0] for name in (*names, into_roof[0])} == {"Roads"} and not through[0]
    np.testing.assert_allclose(tops, 24, atol=0.15)
    places = down[:, [0, 2]]
    above = tops - draw_heights(field, places)
    assert 0.04 < above.min() < 0.15 and above.max() < 4.2
    cols, rows = (places // 2).astype(int).T
    np.testing.assert_allclose(samples, field.heights[rows, cols], atol=0.02)  # in half floats
