"""Generated ground, judged by a flood, by real mountains and by its bits."""

import hashlib
import threading
import tracemalloc
from functools import cache

import numpy as np
import pytest

import earthworks as ew
from earthworks.core import parallel
from earthworks.core.landscape.ground import (
    LANDSCAPES,
    Relief,
    generate_on,
    make_new_grid,
    make_relief,
)
from earthworks.core.landscape.valleys import Drainage
from earthworks.core.progress import watching
from support import real_file
from support.relief import flooded, slopes, spectrum

#: Of 8 km of real mountains: the slope in degrees at some percentiles, and the root mean square
#: of the heights in the octave round some wavelengths.
ANDORRA_SLOPES = {25: 16.8, 50: 23.9, 75: 30.6, 95: 37.9}
ANDORRA_SPECTRUM = {4000: 124.4, 2000: 108.3, 1000: 37.4, 500: 17.2, 250: 6.0}


@cache
def made(kind, seed=0, cells=128):
    return ew.generate(size=8000, cell_size=8000 / cells, kind=kind, seed=seed)


@pytest.mark.parametrize("seed", range(4))
def test_every_sample_drains_to_the_border_through_its_neighbours(seed):
    rng = np.random.default_rng(seed)
    heights = rng.integers(0, 10 ** (seed + 1), (20, 20)).astype(float)  # with ties, and pits
    drainage = Drainage(heights, np.ones((8, 20, 20), np.float32))
    counts, lengths = np.zeros(400), np.zeros(400)
    for start in range(400):
        path = [start]
        while (onward := drainage.onward[path[-1]]) != path[-1]:
            assert onward not in path
            path.append(onward)
        places = np.column_stack(np.divmod(path, 20))
        steps = np.diff(places, axis=0)
        assert np.abs(steps).max(initial=1) == 1 and {0, 19} & set(places[-1])
        counts[path] += 1
        lengths[start] = np.hypot(*steps.T).sum()
    assert np.array_equal(drainage.catchments, counts)
    np.testing.assert_allclose(drainage.sum_downstream(drainage.runs), lengths)


@pytest.mark.parametrize("kind", ["hills", "mountains"])
@pytest.mark.parametrize("seed", range(2))
def test_the_valleys_have_a_way_out(kind, seed):
    heights = made(kind, seed).heights
    assert (flooded(heights) - heights).max() < 0.02 * heights.max()


@pytest.mark.parametrize(("kind", "low", "high"), [("hills", 4, 14), ("mountains", 19, 33)])
def test_the_default_height_gives_slopes_of_its_kind(kind, low, high):
    # One seed in ten has a basin or a massif that takes it out of that range.
    assert low < np.median([slopes(made(kind, seed)) for seed in range(3)]) < high


@pytest.mark.parametrize("size", [1000, (1500, 600)])
@pytest.mark.parametrize("seed", range(3))
def test_an_island_lies_whole_in_its_sea_with_beaches_and_headlands(seed, size):
    island = ew.generate(size=size, cell_size=5, kind="island", seed=seed, height=60)
    heights = island.heights
    assert heights.max() == 60 and 0.3 < (heights > 0).mean() < 0.65
    assert max(heights[[0, -1]].max(), heights[:, [0, -1]].max()) < -3
    assert (flooded(heights) - heights)[heights > 0].max() < 0.03 * 60
    is_shore = (heights[1:] > 0) != (heights[:-1] > 0)
    steepness = np.hypot(*np.gradient(heights, 5))[1:][is_shore]
    assert (steepness < 0.1).mean() > 0.15 and (steepness > 0.2).mean() > 0.15


def test_mountains_have_the_slopes_and_the_spectrum_of_andorra():
    ours = [made("mountains", seed, 100) for seed in range(5)]
    steep = np.percentile([slopes(each) for each in ours], list(ANDORRA_SLOPES))
    assert np.abs(steep - list(ANDORRA_SLOPES.values())).max() < 5
    heights = np.mean([spectrum(each, list(ANDORRA_SPECTRUM)) for each in ours], axis=0)
    ratios = heights / list(ANDORRA_SPECTRUM.values())
    assert ratios.min() > 0.6 and ratios.max() < 1.6


def test_the_recorded_figures_are_those_of_andorra():
    place = 46000, 56000, 54000, 64000
    real = ew.read_heightmap(real_file("hgt/N42E001.hgt.zip"), crop=place, fill_voids=True)
    steep = np.percentile(slopes(real), list(ANDORRA_SLOPES))
    assert steep == pytest.approx(list(ANDORRA_SLOPES.values()), abs=0.06)
    heights = spectrum(real, list(ANDORRA_SPECTRUM))
    assert heights == pytest.approx(list(ANDORRA_SPECTRUM.values()), abs=0.06)


def test_a_seed_gives_one_landscape_at_any_cell_size_height_and_size():
    coarse, fine = made("mountains"), made("mountains", 0, 256)
    assert (fine.heights[::2, ::2] - coarse.heights).std() < 0.02 * coarse.heights.std()
    small = ew.generate(size=32, cell_size=0.25, height=3)
    np.testing.assert_allclose(small.heights, coarse.heights * 3 / coarse.heights.max(), atol=1e-5)
    assert (small.heights.min(), small.heights.max()) == (0, 3)
    assert (made("mountains", 1).heights - coarse.heights).std() > coarse.heights.std() / 2


def test_an_oblong_is_the_middle_of_the_square():
    oblong = ew.generate(size=(8000, 4000), cell_size=62.5).heights
    assert np.ptp(made("mountains").heights[32:97] - oblong) < 1e-3


def test_a_place_gets_the_same_bits_in_any_tile():
    landscape, places = make_relief(LANDSCAPES["mountains"], 5), np.arange(90) / 4096 + 0.4
    whole = landscape.heights(places, places, 1 / 4096)
    assert np.array_equal(landscape.heights(places[7:], places[50:51], 1 / 4096), whole[50:51, 7:])


@pytest.mark.parametrize(
    ("kind", "digest"),
    [("hills", "a09dc91f101b"), ("mountains", "2cf8f6446b6e"), ("island", "6860171e7f49")],
)
def test_every_platform_gets_the_same_bits(kind, digest):
    heights = ew.generate(size=(2048, 64), kind=kind, seed=2**40).heights
    assert hashlib.sha256(heights.tobytes()).hexdigest()[:12] == digest


def test_any_number_of_cores_gives_the_same_bits(monkeypatch):
    def heights(cores):
        monkeypatch.setattr(parallel, "core_count", lambda: cores)
        return ew.generate(size=(700, 600), cell_size=1, height=50).heights

    alone = heights(1)
    assert np.array_equal(heights(5), alone) and (alone.min(), alone.max()) == (0, 50)


def test_a_cancelled_job_stops_within_a_few_pieces_and_leaves_no_thread(monkeypatch):
    carved, heights = [], Relief.heights
    monkeypatch.setattr(parallel, "core_count", lambda: 2)
    monkeypatch.setattr(Relief, "heights", lambda *given: carved.append(1) or heights(*given))
    threads = set(threading.enumerate())

    def cancel(stage):
        if stage and stage.name == "Carving gullies":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), watching(cancel):
        generate_on(make_new_grid(4096, 1), "hills", None, 0)
    assert 0 < len(carved) <= 5 and set(threading.enumerate()) <= threads


def test_memory_besides_the_result_does_not_grow(monkeypatch):
    monkeypatch.setattr(parallel, "core_count", lambda: 2)
    made("mountains")  # which loads the kernels

    def extra(size):
        tracemalloc.start()
        heights = ew.generate(size=size, cell_size=1).heights
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - heights.nbytes

    assert extra((8192, 130)) < extra(130) + 1e6 < 40e6


def test_flat_ground_and_the_least_ground():
    flat = ew.generate(size=(100, 51), cell_size=2.5, kind="FLAT", height=7)
    assert (flat.heights.shape, flat.cell_size) == ((21, 41), (2.5, 2.5))
    assert (flat.heights == 7).all() and not ew.generate(kind="flat").heights.any()
    assert ew.generate(size=1, cell_size=1, height=1).heights.max() == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": 0}, "size must be"),
        ({"size": (1, 2, 3)}, "size must be"),
        ({"size": np.nan}, "size must be"),
        ({"size": "large"}, "size must be"),
        ({"cell_size": 0}, "cell_size"),
        ({"cell_size": 5000}, "less than one cell"),
        ({"cell_size": 0.01}, "over the limit"),
        ({"kind": "dunes"}, "'flat', 'hills', 'mountains'"),
        ({"height": -1}, "height"),
        ({"height": np.inf}, "height"),
        ({"seed": 1.5}, "seed"),
        ({"seed": -1}, "seed"),
    ],
)
def test_refusals_name_the_cause(options, cause):
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.generate(**options)
