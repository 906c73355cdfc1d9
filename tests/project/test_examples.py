"""The examples, each in a process of its own and at a small size."""

import json
import re
import sys

import numpy as np
import pytest
import rasterio

import earthworks as ew
from support import DATA, ROOT

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture
def example(run, tmp_path):
    def example(name, *arguments, **options):
        script = ROOT / "examples" / f"{name}.py"
        return run(sys.executable, script, *arguments, cwd=tmp_path, **options)

    return example


def colours(path):
    with rasterio.open(path) as image:
        return image.read((1, 2, 3)).astype(int)


@pytest.mark.parametrize("heightmap", [(), ("hills.png",)], ids=["generated", "from a file"])
@pytest.mark.slow
def test_the_demo_shows_a_lake_that_was_not_there(heightmap, example, tmp_path):
    ew.write_heightmap(ew.generate(size=512, cell_size=4), tmp_path / "hills.png")
    said = example("demo", *heightmap, "--samples", 193, "--pixels", 240)
    graded = re.findall(r"^([\w ]+): cut [1-9]", said, re.MULTILINE)
    assert {"Terraces", "Lake", "River", "Road", "Pad 1", "Pad 2", "Pad 3"} <= set(graded)
    assert re.findall(r"^Drive (\d): cut", said, re.MULTILINE) == ["1", "2", "3"]
    red, _, blue = colours(tmp_path / "output/demo.png")
    before, after = np.hsplit((blue > red + 20) & (red < 130), 2)
    assert after.sum() > before.sum() + 30
    red, _, blue = colours(tmp_path / "output/eye-level.png")
    assert (blue > red + 20)[0].any() and (blue < red).mean() > 0.2, "sky over land"
    assert (tmp_path / "output/demo.blend").stat().st_size > 100_000


def test_the_demo_names_a_file_that_it_cannot_read(example):
    assert "missing.png" in example("demo", "missing.png", statuses=[1])


@pytest.mark.slow
def test_the_forest_has_bare_pads_among_the_green(example, tmp_path):
    example("forest", "--pixels", 96)
    red, green, _ = colours(tmp_path / "output/forest.png")
    assert 0.1 < (red > green).mean() < 0.5


def generated_tile(folder):
    """An SRTM tile whose ground rises to the south by 1 in 7 where the example has its road."""
    south, east = np.indices((1201, 1201))
    heights = 1500 + 13 * np.clip(south - 500, -60, 60) + 15 * np.sin(east / 3) * np.cos(south / 4)
    heights.astype(">i2").tofile(folder / "N42E001.hgt")
    return folder / "N42E001.hgt"


@pytest.mark.slow
def test_the_mountain_road_renders(example, tmp_path):
    """It takes too long to run on both the real tile and a generated one."""
    real = DATA / "hgt/N42E001.hgt.zip"
    tile = real if real.exists() else generated_tile(tmp_path)
    example("mountain_road", tile, "--cell-size", 8, "--pixels", 64)
    picture = colours(tmp_path / "road.jpg")
    assert picture.shape == (3, 36, 64) and picture.std() > 10


@pytest.mark.slow
def test_a_seed_gives_the_same_scene_and_leaves_nothing_behind(example, tmp_path):
    said = example("scene_generator", "--samples", 129, "--count", 4, "--output", "all")
    example("scene_generator", "--samples", 129, "--count", 1, "--seed", 3, "--output", "one")

    def files(folder):
        return {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}

    assert files("all/0003") == files("one/0003") != files("all/0002")
    assert files("all/0000").keys() == files("all/0003").keys() >= {"rock.png", "fields.png"}
    counts = re.findall(r"(\d+) data-blocks", said)
    assert counts == counts[:1] * 5

    heights = ew.read_heightmap(tmp_path / "one/0003/heights.png")
    places = np.array([each["location"] for each in json.loads(files("one/0003")["objects.json"])])
    assert np.abs(heights.height_at(places) - places[:, 2]).max() < 0.01
