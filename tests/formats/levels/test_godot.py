"""A level in Godot itself. The projects that it is put in are among the fixtures."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import earthworks as ew
from support.engines import ENGINES, draw_heights, read_exr
from support.sites import PAD, hillside_with_spur, site_edits

FIXTURES = Path(__file__).parents[2] / "fixtures"


class Project:
    """A project with the site's level in it, and rays at its road, tunnel and tunnel's roof."""

    def __init__(self, name, home, edits):
        self.home, self.folder = home, shutil.copytree(FIXTURES / name, home / "project")
        self.level = self.folder / "level"
        export = ew.write_level(hillside_with_spur(), self.level, edits, preset="godot")
        facts = json.loads((self.level / "level.json").read_text())
        self.field, *_ = ENGINES["godot"](self.level, export.settings, facts["layers"])
        line = np.array([[point[axis] for axis in "xyz"] for point in facts["roads"][0]["points"]])
        rng = np.random.default_rng(0)
        x = np.r_[rng.uniform(15, 350, 300), 360, 440]
        on_road = np.column_stack([x, *(np.interp(x, line[:, 0], axis) for axis in line.T[1:])])
        on_road[:-2, 2] += rng.uniform(-3.5, 3.5, 300)
        down = np.hstack([np.add(on_road[:-2], (0, up, 0)) for up in (3, -3)])
        along = [np.add(on_road[-2:], [(0, 2, 0), (0, up, 0)]).ravel() for up in (2, 20)]
        (self.folder / "rays.json").write_text(json.dumps(np.vstack([down, *along]).tolist()))
        self.places = down[:, [0, 2]]

    def run(self, *command):
        names = "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"
        environment = os.environ | dict.fromkeys(names, str(self.home))
        subprocess.run(command, cwd=self.folder, env=environment, timeout=120)

    def assert_road_is_hit(self, hits):
        *hits, through, into_roof = hits
        assert {hit[0].split("_")[0] for hit in (*hits, into_roof)} == {"Roads"} and not through[0]
        tops = np.array([hit[1] for hit in hits])
        np.testing.assert_allclose(tops, 24, atol=0.15)
        above = tops - draw_heights(self.field, self.places)
        assert 0.04 < above.min() < 0.15 and above.max() < 4.2


@pytest.mark.skipif(not shutil.which("godot3-server"), reason="It needs godot3-server")
def test_godot_3_finds_the_road_just_over_the_heights_and_a_way_through_the_tunnel(tmp_path):
    project = Project("godot_3", tmp_path, site_edits())
    # Godot 3 has no command that only imports, and an export imports first.
    project.run("godot3-server", "--export-pack", "any", "any.pck")
    project.run("godot3-server", "--script", "cast.gd")

    hits = json.loads((project.folder / "hits.json").read_text())
    project.assert_road_is_hit(hits)
    cols, rows = (project.places // 2).astype(int).T
    samples = [hit[2] for hit in hits[:-2]]
    np.testing.assert_allclose(samples, project.field.heights[rows, cols], atol=0.02)  # half floats


@pytest.mark.skipif("GODOT" not in os.environ, reason="Set GODOT to the editor of Godot 4")
def test_the_importer_builds_the_level_in_godot_4_and_replaces_it_when_run_again(tmp_path):
    angles = np.linspace(0, 1.6 * np.pi, 60)
    turn = np.column_stack([510 + 28 * np.cos(angles), 122 + 28 * np.sin(angles), 45 + 3 * angles])
    ramp = ew.Corridor(turn, preset="road", target="curve", design_speed=60.0)
    project = Project("godot_4", tmp_path, [*site_edits(), ramp])
    for command in ["--import"], ["--editor", "--", "run_importer"], ["--script", "measure.gd"]:
        project.run(os.environ["GODOT"], "--headless", *command)

    found = json.loads((project.folder / "found.json").read_text())
    groups = [".", "Terrain3D", "Surfaces", "Roads", "Rivers", "Pads"]
    members = ["Roads/Road 1", "Roads/Road 2", "Rivers/River 1", "Pads/Pad 1"]
    assert sorted(found["nodes"]) == sorted(groups + members)
    project.assert_road_is_hit(found["hits"])
    for number, name in enumerate(["heights.exr", "control.exr"]):
        given = (project.level / f"terrain_data/{number}.r32").read_bytes()
        assert given == read_exr(project.level / name).tobytes()
    # A path's frame lies in the paving, also where the road climbs through a banked turn.
    on_path, on_paving = np.reshape(found["sides"], (-1, 2, 2)).T
    assert np.abs(on_paving[0] - on_paving[1]).max() > 0.1
    np.testing.assert_allclose(on_path, on_paving, atol=0.04)
    east, south = found["corner"]
    assert np.hypot(*(PAD - (east, 160 - south)).T).min() < 0.01
