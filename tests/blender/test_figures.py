"""Handles and the report tell what `resolve` does."""

import csv

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills
from support.blender import grid_mesh, select


def test_a_handle_has_the_figures_of_resolve():
    ground = hills((81, 121))
    edits = [
        ew.Corridor([(5, 40), (115, 40)], preset="road", protect=False),
        ew.Area(box(50, 20, 70, 60), height=125.0, blend_width=10.0),
        ew.Corridor([(5, 75), (115, 75)], width=2.0, target="follow"),
    ]
    terrain = ew.Terrain.create(ground)
    handles = [terrain.add_edit(edit) for edit in edits]
    for handle, wanted in zip(handles, ew.resolve(edits, ground), strict=True):
        assert handle.notes == wanted.notes
        assert vars(handle.volumes) == pytest.approx(vars(wanted.volumes), rel=1e-3, abs=0.01)
        assert (handle.steepest_grade or 0) == pytest.approx(wanted.steepest_grade or 0, rel=1e-4)
    assert handles[0].steepest_grade > 1 and handles[0].notes and handles[2].notes


@pytest.mark.parametrize("adopted", [False, True])
def test_the_report_adds_up_to_the_earth_between_the_ground_and_the_terrain(adopted, tmp_path):
    ground = ew.Heightfield(np.zeros((50, 50)))
    terrain = ew.Terrain.adopt(grid_mesh(ground)) if adopted else ew.Terrain.create(ground)
    terrain.add_edit(ew.Area(box(9.5, 9.5, 39.5, 29.5), height=3.0))
    terrain.add_edit(ew.Area(box(19.5, 14.5, 29.5, 24.5), height=-1.0))
    select(terrain.root)
    bpy.ops.earthworks.export_report(filepath=str(tmp_path / "report.csv"))
    _, *rows = csv.reader((tmp_path / "report.csv").read_text("utf-8-sig").splitlines())
    assert [row[0] for row in rows[2:]] == ["Less overlaps", "Total"]
    wanted = [
        (0, 1800, 1800, 600),
        (400, 0, -400, 100),
        (-300, -300, 0, -100),
        (100, 1500, 1400, 600),
    ]
    np.testing.assert_allclose(np.array(rows)[:, 1:].astype(float), wanted, atol=0.01)
