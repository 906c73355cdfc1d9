"""Paint layers in edits files, on the command line, and in what is exported."""

import io
import json

import numpy as np
import pytest
from PIL import Image

import earthworks as ew
from earthworks import cli
from support import box, ground_from
from support.files import feature, geojson

#: Level at 0 m in the west and at 60 m in the east, with a face of 56° between.
STEP = ground_from(lambda x, y: 1.5 * np.clip(x - 44, 0, 40) + 0 * y, 128, 2.0)
SNOW = ew.Layer("snow", min_height=30, max_slope=20, colour="#ff0000")
PAD = ew.Area(box(4, 4, 10, 10), height=0.0)


def run(tmp_path, command, *more):
    ew.write_heightmap(STEP, tmp_path / "step.tif")
    ew.write_edits(PAD, tmp_path / "edits.json", STEP, paint=[SNOW, ew.Layer("rock", min_slope=80)])
    given = [command, tmp_path / "step.tif", "--edits", tmp_path / "edits.json", *more]
    return cli.main(list(map(str, given)))


def test_an_edits_file_gives_its_layers_back(tmp_path):
    for paint in [SNOW, ew.Layer("sand", automatic=False)], []:
        ew.write_edits(PAD, path := tmp_path / "edits.json", STEP, paint=paint)
        assert ew.read_paint(path) == paint and len(ew.read_edits(path, STEP)) == 1


def test_paint_that_is_typed_into_a_file_changes_nothing_else_in_it(tmp_path):
    path = geojson(tmp_path / "map.json", feature("LineString", [(9, 9), (9, 99)], highway="track"))
    (before,) = ew.read_edits(path, STEP)
    header = {"earthworks": {"paint": [{"name": "snow", "min_height": 250}]}}
    path.write_text(json.dumps(json.loads(path.read_text()) | header))
    assert ew.read_paint(path) == [ew.Layer("snow", min_height=250)]
    assert [each.options for each in ew.read_edits(path, STEP)] == [before.options]


@pytest.mark.parametrize("paint", [{"name": "snow"}, ["snow"], [{"name": "a", "above": 3}]])
def test_a_broken_header_is_refused(tmp_path, paint):
    content = {"type": "FeatureCollection", "earthworks": {"paint": paint}, "features": []}
    (path := tmp_path / "edits.json").write_text(json.dumps(content))
    with pytest.raises(ew.EarthworksError, match=r"edits\.json.*layer"):
        ew.read_paint(path)


def test_a_level_has_the_files_layers_and_those_of_the_flags_in_their_place(tmp_path):
    more = "--preset", "unreal", "-o", tmp_path / "level", "--paint-layer", "rock", "min-slope=45"
    assert run(tmp_path, "level", *more) == 0
    rock, snow = (
        np.array(Image.open(tmp_path / f"level/layer_{it}.png")) for it in ("rock", "snow")
    )
    east = np.linspace(0, 128, rock.shape[1])
    assert (rock[:, (east > 48) & (east < 80)] == 255).all() and (snow[:, east > 88] == 255).all()
    assert not rock[:, east < 40].any() and not snow[:, east < 80].any()


def test_a_meshs_texture_has_the_layers_colours(tmp_path):
    more = "--texture-size", 64, "--paint-layer", "rock", "colour=#0000ff"
    assert run(tmp_path, "apply", "-o", tmp_path / "step.glb", *more) == 0
    raw = (tmp_path / "step.glb").read_bytes()
    texture = np.array(Image.open(io.BytesIO(raw[raw.index(b"\x89PNG") :])))
    assert texture[20, 32, :3].tolist() == [0, 0, 255] and texture[20, 55, :3].tolist() == [
        255,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("snow max_slope=steep", "takes a number"),
        ("max_slope=4", "name comes first"),
        ("snow above=3", "It has name, colour"),
        ("snow", "A heightmap has no paint"),
    ],
)
def test_a_flag_that_cannot_be_used_is_refused(tmp_path, capsys, words, message):
    assert run(tmp_path, "apply", "-o", tmp_path / "a.tif", "--paint-layer", *words.split()) == 1
    assert message in capsys.readouterr().err
