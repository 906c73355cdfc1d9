"""Batch jobs: streamed, on a pyramid, and on Dask."""

import os
import shutil
import signal
import socket
import tracemalloc
from dataclasses import replace

import numpy as np
import pyproj
import pytest
import shapely
from PIL import Image

import earthworks as ew
from earthworks.core.progress import watching
from earthworks.formats.batch import workers
from earthworks.formats.batch.jobs import BatchJob, run_job
from earthworks.formats.batch.workers import Workers, hire_workers
from earthworks.formats.exports.heightmaps import ExportOptions
from earthworks.formats.rasters import gdal
from earthworks.formats.rasters.raster import Hints
from support import box, hills, same_bits
from support.files import (
    contents,
    decoded,
    feature,
    geojson,
    geotiff,
    pixel_centres,
    posix_only,
    pyramid,
    refused,
    stored,
    with_void,
)

MERCATOR = {"crs": {"type": "name", "properties": {"name": "EPSG:3857"}}}


@pytest.fixture
def job(tmp_path):
    """Three spans from north to south, with edits across their borders and off the terrain's."""
    dem = geotiff(tmp_path / "dem.tif", with_void(hills((1100, 90))).heights, tiled=True)
    edits = [
        ew.Area(box(-20, 1100, 90, 1250), target="balanced", cut_angle=40.0),
        ew.Corridor([(20, -9), (150, 900), (60, 2190)], width=9.0, target="follow", smoothing=60.0),
    ]
    ew.write_edits(edits, tmp_path / "edits.json", ew.read_heightmap(dem))
    return BatchJob(heightmap=[dem], edits=tmp_path / "edits.json", output=tmp_path / "out.tif")


def in_memory(job):
    ground = ew.read_heightmap(job.heightmap)
    return ground, ground.apply(ew.read_edits(job.edits, ground))


def test_a_stream_has_the_bits_and_volumes_of_the_whole(job):
    report, (ground, graded) = run_job(job, Workers()), in_memory(job)
    assert same_bits(stored(job.output)[::-1], graded.heights)
    whole = ew.volumes(ground, graded)
    assert min(whole.cut, whole.fill) > 1000
    assert vars(report.volumes) == pytest.approx(vars(whole), rel=1e-12)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.png", {"preset": "unreal"}), ("a.exr", {}), ("a.tif", {"tile_size": 400})],
)
def test_other_formats_have_the_bytes_that_the_api_writes(job, tmp_path, name, options):
    for folder in ("job", "api"):
        (tmp_path / folder).mkdir()
    run_job(
        replace(job, output=tmp_path / "job" / name, options=ExportOptions(**options)), Workers()
    )
    ew.write_heightmap(in_memory(job)[1], tmp_path / "api" / name, **options)
    assert contents(tmp_path / "job") == contents(tmp_path / "api") != {}


@pytest.mark.parametrize("suffix", [".tif", ".asc"])
def test_a_set_of_tiles_is_graded_as_one_terrain(job, tmp_path, suffix):
    (tmp_path / "set").mkdir()
    ground, graded = in_memory(job)
    ew.write_heightmap(ground, tmp_path / "set" / f"t{suffix}", tile_size=300)
    run_job(replace(job, heightmap=[tmp_path / "set"]), Workers())
    assert same_bits(ew.read_heightmap(job.output).heights, graded.heights)


@pytest.mark.parametrize("form", [ExportOptions(), ExportOptions(tile_size=513)])
def test_memory_does_not_grow_with_the_terrain(tmp_path, form):
    peaks = []
    for rows in (1536, 9216):
        dem = geotiff(tmp_path / "dem.tif", np.ones((rows, 512), np.float32), compress="deflate")
        tracemalloc.start()
        run_job(BatchJob(heightmap=[dem], output=tmp_path / "out.tif", options=form), Workers())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_a_stream_of_several_spans_has_the_bytes_of_one_write(tmp_path):
    dem = geotiff(tmp_path / "dem.tif", np.add.outer(np.arange(520), np.arange(8200)).astype("f4"))
    run_job(BatchJob(heightmap=[dem], output=tmp_path / "streamed.tif"), Workers())
    ew.write_heightmap(ew.read_heightmap(dem), tmp_path / "whole.tif")
    assert (tmp_path / "streamed.tif").read_bytes() == (tmp_path / "whole.tif").read_bytes()


def test_a_road_does_not_decode_the_ground_again_and_again(job, monkeypatch):
    decode, samples = gdal._read_pixels, []

    def counted(*given):
        pixels = decode(*given)
        samples.append(pixels.size)
        return pixels

    monkeypatch.setattr(gdal, "_read_pixels", counted)
    run_job(job, Workers())
    assert 1100 * 90 <= sum(samples) <= 3 * 1100 * 90


def test_an_interrupted_job_leaves_everything_as_it_was(job, tmp_path):
    def interrupt(stage):
        if stage and stage.name == "Grading" and stage.share > 0.5:
            raise KeyboardInterrupt

    before = contents(tmp_path)
    for output in (job.heightmap[0], tmp_path / "out.png"):
        with pytest.raises(KeyboardInterrupt), watching(interrupt):
            run_job(replace(job, output=output, picture=tmp_path / "p.png"), Workers())
    assert contents(tmp_path) == before


def pad_on_pyramid(tmp_path, corner, encoding="terrarium"):
    """A job with a pad of 600 map metres, centred on the north-west corner of a deepest tile."""
    x, y = (axis[0, 0] for axis in pixel_centres(14, *corner, 10**3))
    ring = [*box(x - 300, y - 300, x + 300, y + 300), (x - 300, y - 300)]
    job = BatchJob(
        heightmap=[tmp_path / "tiles"],
        hints=Hints(encoding=encoding),
        edits=geojson(tmp_path / "pad.json", feature("Polygon", [ring]), **MERCATOR),
        defaults={"height": 700.0, "blend_width": 250.0},
        output=tmp_path / "out",
    )
    return job, shapely.Polygon(ring)


@pytest.mark.parametrize(("encoding", "step"), [("terrarium", 1 / 256), ("terrain-rgb", 0.1)])
def test_every_level_of_a_pyramid_is_graded_and_only_where_it_must(tmp_path, encoding, step):
    tiles = pyramid(tmp_path / "tiles", encoding)
    job, pad = pad_on_pyramid(tmp_path, (8561, 5761), encoding)
    report = run_job(job, Workers())
    middle = pixel_centres(12, 2140, 1440, 1)[1].item()
    to_metres = 1 / np.cosh(middle / 6378137)  # the cosine of the latitude
    fill = 0
    for (z, x, y), path in tiles.items():
        distance = shapely.distance(shapely.points(*pixel_centres(z, x, y, 32)), pad) * to_metres
        share, before = np.minimum(distance / 250, 1), decoded(path, encoding)
        written = job.output / f"{z}/{x}/{y}.png"
        assert written.exists() == (share < 1).any()
        if written.exists():
            after = decoded(written, encoding)
            assert np.abs(after - (700 * (1 - share) + before * share)).max() < step / 2 + 1e-3
            assert np.array_equal(after[share == 1], before[share == 1])
            cell = 2 * np.pi * 6378137 / 2**14 / 32 * to_metres
            fill += (z == 14) * (after - before).sum() * cell**2
    assert len(report.export.paths) == 4 + 1 + 1
    assert report.volumes.fill == pytest.approx(fill, rel=1e-4)


def test_tiles_that_no_edit_meets_are_not_even_read(tmp_path):
    tiles = pyramid(tmp_path / "tiles")
    tiles[14, 8562, 5763].write_bytes(b"never read")
    job, _ = pad_on_pyramid(tmp_path, (8561, 5761))
    before = contents(tmp_path / "tiles")
    run_job(replace(job, output=tmp_path / "tiles"), Workers())
    after = contents(tmp_path / "tiles")
    assert after.keys() == before.keys()
    assert sum(after[name] != before[name] for name in before) == 6


def test_moving_an_edit_gives_a_pyramids_ground_back(tmp_path):
    pyramid(tmp_path / "tiles")
    for corner in ((8561, 5761), (8563, 5763)):
        run_job(pad_on_pyramid(tmp_path, corner)[0], Workers())
    ground, out = contents(tmp_path / "tiles"), contents(tmp_path / "out")
    for name in ("14/8560/5760.png", "14/8561/5761.png", "13/4280/2880.png"):
        assert out[name] == ground[name]
    assert out["13/4281/2881.png"] != ground["13/4281/2881.png"]


def test_a_copy_of_the_pyramid_is_written_to_but_another_pyramid_is_not(tmp_path):
    pyramid(tmp_path / "tiles")
    pyramid(tmp_path / "other", "terrain-rgb")
    job, _ = pad_on_pyramid(tmp_path, (8561, 5761))
    shutil.copytree(tmp_path / "tiles", job.output)
    assert len(run_job(job, Workers()).export.paths) == 6
    with refused(tmp_path, r"1440\.png: The export would replace"):
        run_job(replace(job, output=tmp_path / "other"), Workers())


@posix_only
def test_a_pyramids_ground_is_not_lost_through_links(tmp_path):
    pyramid(tmp_path / "tiles")
    job, _ = pad_on_pyramid(tmp_path, (8561, 5761))
    shutil.copytree(tmp_path / "tiles", job.output, copy_function=os.symlink)
    with refused(tmp_path, "link to the ground's own tile"):
        run_job(job, Workers())


def test_the_picture_does_not_take_the_grounds_place(job, tmp_path):
    tile = pyramid(tmp_path / "tiles")[12, 2140, 1440]
    (tmp_path / "set").mkdir()
    (png,) = ew.write_heightmap(ew.read_heightmap(job.heightmap), tmp_path / "set/dem.png").paths
    for wrong in (
        replace(job, heightmap=[png], picture=png),
        replace(job, heightmap=[png.parent], picture=png),
        replace(pad_on_pyramid(tmp_path, (8561, 5761))[0], picture=tile),
    ):
        with refused(tmp_path, "The picture needs a file of its own"):
            run_job(wrong, Workers())


def test_the_picture_and_the_output_take_their_places_together(job, tmp_path):
    def block(stage):
        if stage and stage.name == "Grading":
            for temporary in tmp_path.glob(".*.png"):
                temporary.unlink()

    with refused(tmp_path, r"p\.png: "), watching(block):
        run_job(replace(job, picture=tmp_path / "p.png"), Workers())


def test_a_tiles_transparent_pixels_stay_as_they_are(tmp_path):
    path = pyramid(tmp_path / "tiles")[14, 8561, 5761]
    pixels = np.array(Image.open(path).convert("RGBA"))
    pixels[:2, :, 3] = 0
    Image.fromarray(pixels).save(path)
    run_job(pad_on_pyramid(tmp_path, (8561, 5761))[0], Workers())
    after = np.array(Image.open(tmp_path / "out/14/8561/5761.png"))
    assert np.array_equal(after[:2], pixels[:2])
    assert np.array_equal(after[..., 3], pixels[..., 3])
    assert not np.array_equal(after[2], pixels[2])


def test_volumes_are_true_at_the_edits_where_a_maps_scale_varies(tmp_path):
    degrees = {"crs": "EPSG:4326", "transform": (0.1, 0, 5, 0, -0.1, 60)}
    dem = geotiff(tmp_path / "dem.tif", np.zeros((81, 97), np.float32), **degrees)
    ring = box(6, 58.5, 7, 59)
    edits = geojson(tmp_path / "a.json", feature("Polygon", [ring], earthworks={"height": 1}))
    true, _ = pyproj.Geod(ellps="WGS84").polygon_area_perimeter(*np.transpose(ring))
    for crop in None, (0, 500_000, 300_000, 900_000):
        job = BatchJob(heightmap=[dem], edits=edits, crop=crop, output=tmp_path / "o.tif")
        assert run_job(job, Workers()).volumes.fill == pytest.approx(true, rel=0.005)


@pytest.fixture(scope="module")
def cluster():
    pytest.importorskip("distributed")
    with workers.start_local_cluster(2) as local:
        yield local


def test_dask_writes_the_same_pyramid(tmp_path, cluster):
    pyramid(tmp_path / "tiles")
    job, _ = pad_on_pyramid(tmp_path, (8562, 5762))
    alone = run_job(job, Workers())
    with hire_workers(None, cluster.scheduler_address) as team:
        shared = run_job(replace(job, output=tmp_path / "shared"), team)
    assert contents(tmp_path / "shared") == contents(job.output)
    assert shared.volumes == alone.volumes


def test_a_workers_refusal_reaches_the_user(job, cluster):
    job.heightmap[0].write_bytes(job.heightmap[0].read_bytes()[:-200_000])
    with (
        hire_workers(None, cluster.scheduler_address) as team,
        pytest.raises(ew.EarthworksError, match=r"dem\.tif: The file is damaged"),
    ):
        run_job(replace(job, edits=None), team)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.slow
def test_dask_writes_the_same_bytes_when_its_workers_are_killed(job, tmp_path, cluster):
    dem = geotiff(tmp_path / "long.tif", hills((6000, 90)).heights)
    job, killed = replace(job, heightmap=[dem]), []

    def kill(stage):
        if stage and stage.name == "Grading" and len(killed) < 2:
            killed.append(list(cluster.workers.values())[len(killed)].pid)
            os.kill(killed[-1], signal.SIGKILL)

    alone = run_job(job, Workers())
    with hire_workers(None, cluster.scheduler_address) as team, watching(kill):
        shared = run_job(replace(job, output=tmp_path / "shared.tif"), team)
    assert len(set(killed)) == 2
    assert (tmp_path / "shared.tif").read_bytes() == job.output.read_bytes()
    assert shared.volumes == alone.volumes


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    distributed = pytest.importorskip("distributed")
    connect = distributed.Client
    monkeypatch.setattr(distributed, "Client", lambda at, timeout: connect(at, timeout=0.2))
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*silent.getsockname())
        with (
            pytest.raises(ew.EarthworksError, match=f"No Dask worker answers at {address}"),
            hire_workers(None, address),
        ):
            pass
