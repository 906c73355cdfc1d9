"""The command line, as scripts rely on it."""

import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import earthworks as ew
from earthworks import cli
from support import ROOT, box
from support.files import contents, feature, geojson, geotiff, pyramid, stored
from support.vectors import dxf, polyline

READING = (
    "--json --cell-size --height-range --encoding --height-unit --crs --raw-width --byte-order"
)
READING += " --columns --layer"
WRITING = (
    "-o --output --crop --downsample --preset --tile-size --output-range --workers --scheduler"
    " --tolerance --texture-size --paint-layer"
)
WRITING += " --output-cell-size"
GRADING = """--edits --picture --report
--margin --depth --target --height --offset --smoothing --blend-width
--profile --cut-angle --fill-angle --limit --joins --mode --strength --protect --no-protect --mask
--paint --bank-paint --stamp --stamp-fade --stamp-midlevel
--edits-layer --edits-crs --heights --outlines --no-outlines --line-preset --area-preset --natural
--width --section --ends --max-grade --pin --shore-width --independent --no-independent
--surface --meet --no-meet --clearance --infill --wall-height --wall-side
--bank-shape --rounding --roughness --feature-size --seed --detail --inward --no-inward
--crossing --bridge-height --tunnel-depth --design-speed --road-type --fall --fall-direction
--markings --no-markings --kerbs --no-kerbs --guard-rails --no-guard-rails
--edge-roughness --fans --high-side --scree --terrace-height
--meander --growth --freeboard --flood --no-flood --spill --no-spill"""
FLAGS = {"info": [READING], "convert": [READING, WRITING], "apply": [READING, WRITING, GRADING]}
FLAGS["route"] = [READING, "--point --max-grade --min-radius --width --edits -o --output"]
FLAGS["sections"] = [
    READING,
    GRADING.replace("--picture --report", "--edit --interval -o --output"),
]
FLAGS["level"] = [
    READING,
    GRADING.replace("--picture --report", "--preset -o --output"),
    "--crop --downsample --output-cell-size --paint-layer",
]
FLAGS["contours"] = [READING, "--interval -o --output"]
FLAGS["generate"] = [
    "--json --kind --size --cell-size --height --seed",
    "-o --output --preset --tile-size --output-range",
]
APPLY = "apply dem.tif --edits pads.json -o out.tif"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Level ground at 100 m, with a pad 3 m up on 10 × 10 samples, and one with no height."""
    monkeypatch.chdir(tmp_path)
    geotiff(tmp_path / "dem.tif", np.full((50, 60), 100, np.float32))
    geojson(
        tmp_path / "pads.json",
        feature(
            "Polygon", [box(500_020, 5_199_960, 500_040, 5_199_980)], earthworks={"height": 103}
        ),
        feature("Polygon", [box(500_080, 5_199_920, 500_100, 5_199_930)]),
        feature("Point", (500_000, 5_199_930)),
    )
    return lambda line: (cli.main(line.split()), *capfd.readouterr())


def test_a_drawings_layer_is_graded_with_a_preset(run, tmp_path):
    pad = box(500_020, 5_199_960, 500_040, 5_199_980)
    far = box(500_070, 5_199_920, 500_090, 5_199_940)
    outlines = (polyline(*each, closed=True, elevation=103) for each in (("A", pad), ("B", far)))
    dxf(tmp_path / "a.dxf", *outlines)
    line = "apply dem.tif --edits a.dxf -o out.tif --edits-layer a --area-preset pad --margin 0"
    assert run(line)[0] == 0
    heights = stored(tmp_path / "out.tif")
    assert (np.count_nonzero(heights == 103), heights[35, 40]) == (100, 100)
    assert heights[15, 20] == pytest.approx(103 - np.tan(np.radians(33)), abs=0.01)


@pytest.mark.parametrize("command", FLAGS)
def test_the_flags_are_these(run, command):
    status, out, _ = run(f"{command} --help")
    listed = " ".join(re.findall(r"^  (-\S.*?)(?:  |$)", out, re.MULTILINE))
    flags = set(re.findall(r"(?<!\S)--?[a-z-]+", listed))
    assert (status, flags) == (0, {"-h", "--help", *" ".join(FLAGS[command]).split()})
    manual = (ROOT / "docs/reference/command-line.md").read_text(encoding="utf-8")
    assert not [flag for flag in f"{READING} {WRITING}".split() if f"`{flag}" not in manual]


def test_apply_prints_cut_and_fill(run):
    assert run(f"{APPLY} --height 98") == (
        0,
        "Read 2 areas; left out 1 with no line or polygon\n"
        "Wrote out.tif: 60 x 50 samples, 2 x 2 m apart\n"
        "Cut 400.0 m3, fill 1,200.0 m3, net +800.0 m3, over 600.0 m2\n",
        "",
    )
    assert (stored("out.tif")[10:20, 10:20] == 103).all()


def test_apply_as_json(run):
    assert json.loads(run(f"{APPLY} --height 98 --mode cut --json")[1]) == {
        "cut": 400,
        "fill": 0,
        "net": -400,
        "area": 200,
        "files": ["out.tif"],
        "engine": {},
        "edits": 2,
        "skipped": {"with no line or polygon": 1},
        "messages": ["Wrote out.tif: 60 x 50 samples, 2 x 2 m apart"],
    }


def test_info(run):
    assert json.loads(run("info dem.tif --json")[1]) == {
        "columns": 60,
        "rows": 50,
        "cell_size": [2, 2],
        "min": 100,
        "max": 100,
        "in_metres": True,
        "no_data": 0,
        "crs": "EPSG:32632",
        "south_west": [500_001, 5_199_901],
        "north_east": [500_119, 5_199_999],
        "messages": [],
    }
    assert "Cells: 2 x 2 m, over 118 x 98 m\nHeights: 100 to 100 m" in run("info dem.tif")[1]


def test_convert_takes_what_a_raw_file_does_not_say(run):
    np.tile(np.array([0, 65535], ">u2"), (3, 2)).tofile("in.raw")
    hints = "--raw-width 4 --byte-order big --cell-size 2 5 --height-range -10 30"
    assert run(f"convert in.raw {hints} -o out.asc")[0] == 0
    assert stored("out.asc").tolist() == [[-10, 30, -10, 30]] * 3
    assert ew.read_heightmap("out.asc").cell_size == (2, 5)


def test_convert_prints_the_values_for_an_engine(run):
    _, out, _ = run(
        "convert dem.tif -o out.raw --preset unity --output-range 0 500 --crop 0 0 64 64"
    )
    assert "Resolution: 33\n" in out
    assert "Terrain Size X: 64\nTerrain Size Y: 500.0076295\n" in out
    assert set(np.fromfile("out.raw", "<u2")) == {65535 // 5}


def test_the_picture_shows_cut_in_red_and_fill_in_blue(run):
    run(f"{APPLY} --height 98 --picture look.png")
    before, after = np.array_split(np.asarray(Image.open("look.png"), int), 2, axis=1)
    assert not np.ptp(before, axis=2).any()
    warmth = after[..., 0] - after[..., 2]
    cut, fill = (np.argwhere(where).mean(axis=0) for where in (warmth > 40, warmth < -40))
    assert (fill < cut).all()  # the raised pad is north-west of the other


def test_long_work_shows_progress_apart_from_the_result(run, monkeypatch):
    clock = itertools.count(step=10)
    monkeypatch.setattr(cli.time, "monotonic", lambda: next(clock))
    _, out, err = run(f"{APPLY} --json")
    assert err.startswith("Reading 0%\n")
    assert err.endswith("Surveying 50%\nSurveying 100%\nGrading 100%\n")
    assert json.loads(out)["fill"] == 1200


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("", 2, "required: command"),
        ("apply dem.tif -o out.tif", 2, "required: --edits"),
        (f"{APPLY} --blend-width wide", 2, "--blend-width: invalid float"),
        (f"{APPLY} --blend-width -1", 1, "must not be negative"),
        (f"{APPLY} --blend-width 5 --cut-angle 30", 1, "not both"),
        (f"{APPLY} --picture look.jpg", 1, "needs a .png"),
        (f"{APPLY} --preset unity", 1, "Unity is written as .raw"),
        (f"{APPLY} --workers 0", 1, "workers must be"),
        ("apply dem.tif --edits dem.tif -o out.tif", 1, "dem.tif: .* .geojson"),
        ("info lost.tif", 1, "lost.tif: No such file"),
        ("info cut.tif", 1, "cut.tif: The file is damaged"),
        ("convert cut.png -o out.tif", 1, "cut.png: The file is damaged"),
        ("convert dem.tif -o nowhere/out.tif", 1, "no folder nowhere"),
        ("convert dem.tif -o out.tif --crop 900 900 999 999", 1, "Not one cell is left"),
        ("convert tiles -o out.tif", 1, "needs its encoding"),
        ("apply tiles --edits pads.json -o out --downsample 2", 1, "rewritten as they are"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run, tmp_path, line, status, cause):
    tile = pyramid(tmp_path / "tiles")[12, 2140, 1440]
    (tmp_path / "cut.png").write_bytes(tile.read_bytes()[:900])
    (tmp_path / "cut.tif").write_bytes((tmp_path / "dem.tif").read_bytes()[:5000])
    before = contents(tmp_path)
    result = run(line)
    assert result[:2] == (status, "")
    assert re.fullmatch(f"earthworks.*{cause}.*\n", result[2])
    assert contents(tmp_path) == before


def test_local_workers_in_a_process_with_no_blender(run, tmp_path):
    pytest.importorskip("distributed")
    code = (
        "import sys; sys.modules['bpy'] = None; from earthworks.cli import main; sys.exit(main())"
    )
    line = [sys.executable, "-c", code, *APPLY.split(), "--workers", "1"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    shared = (tmp_path / "out.tif").read_bytes()
    assert done.stdout == run(APPLY)[1]
    assert shared == (tmp_path / "out.tif").read_bytes()


@pytest.mark.parametrize("shape", ["benches", "0,0;0.3,0.6;1,1"])
def test_natural_banks_are_those_of_the_array_api(run, shape):
    options = {"height": 115.0, "blend_width": 24.0, "rounding": 4.0, "roughness": 0.7, "seed": 3}
    options |= {"feature_size": 20.0, "detail": 0.5, "bank_shape": shape}
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    assert run(f"{APPLY} {flags}")[0] == 0
    ground = ew.read_heightmap("dem.tif")
    wanted = ground.apply(ew.read_edits("pads.json", ground, **options))
    np.testing.assert_array_equal(ew.read_heightmap("out.tif").heights, wanted.heights)


def test_the_version(run):
    assert run("--version")[:2] == (0, f"earthworks {ew.__version__}\n")


def test_a_report_lists_each_edit(run, tmp_path):
    status, out, _ = run(f"{APPLY} --report cut.csv --json")
    raised, level = json.loads(out)["each"]
    assert (status, raised["fill"], level["area"]) == (0, 20 * 20 * 3, 0)
    assert (raised["steepest_grade"], raised["notes"]) == (None, [])
    rows = (tmp_path / "cut.csv").read_text("utf-8-sig").splitlines()
    assert (len(rows), rows[-1]) == (4, '"Total",0.0,1200.0,1200.0,400.0')
    assert "needs a .csv file" in run(f"{APPLY} --report pads.json")[2]


def test_a_job_whose_output_is_held_open_leaves_the_old_report(run, tmp_path, monkeypatch):
    def replace(path, target, replace=Path.replace):
        if target.name == "out.tif":
            raise PermissionError  # as on Windows, for a file that is open
        return replace(path, target)

    (tmp_path / "cut.csv").write_text("Old")
    monkeypatch.setattr(Path, "replace", replace)
    assert "nothing was written" in run(f"{APPLY} --report cut.csv")[2]
    assert (tmp_path / "cut.csv").read_text() == "Old"


def test_the_output_may_have_other_cells(run, tmp_path):
    assert run(f"{APPLY} --output-cell-size 0.5 --crop 10 50 50 90")[0] == 0
    fine = ew.read_heightmap(tmp_path / "out.tif")
    assert fine.heights.shape == (81, 81) and fine.cell_size == pytest.approx((0.5, 0.5))
    assert np.count_nonzero(fine.heights == 103) == pytest.approx(40 * 40, abs=81)


def test_a_cell_size_that_would_do_nothing_is_refused(run):
    status, _, said = run("convert dem.tif --cell-size 1 -o out.tif")
    assert status == 1 and "cells of 2 x 2 m" in said and "--output-cell-size" in said
    assert run("convert dem.tif --cell-size 2 -o out.tif")[0] == 0
    assert run("convert dem.tif --cell-size 1 -o out.png")[0] == 0


def test_a_crop_does_not_change_the_height_that_an_edit_takes(run, tmp_path):
    geotiff(tmp_path / "dem.tif", np.tile(np.arange(60, dtype=np.float32), (50, 1)))
    assert run(APPLY)[0] == run("apply dem.tif --edits pads.json -o part.tif --crop 0 0 84 98")[0]
    assert np.array_equal(stored(tmp_path / "part.tif"), stored(tmp_path / "out.tif")[:, :43])
