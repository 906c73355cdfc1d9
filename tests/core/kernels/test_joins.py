"""The heights that samples face, against Shapely, and against weighing every edge in float64."""

import numpy as np
import pytest
import shapely

from earthworks.core.arrays import to_directions
from earthworks.core.kernels.joins import Horizon, face_edges
from support.kernels import (
    against,
    blocks_at,
    blocks_over,
    edges_from,
    near_and_far,
    places_of,
    points_of,
    smoothstep,
    wandering,
    xy,
)

WIDE = Horizon(12.0, 1.0)


def face(edges, blocks, horizon, sections=False):
    wanted, half = np.zeros(places_of(blocks).shape, np.float32), edges.table["half"].max()
    return face_edges(edges, blocks, wanted, 99.0, horizon, half, sections=sections)


def weighed(places, runs, closed, horizon):
    """The four fields of `Faced` at some (n,) places."""
    starts, ends = np.vstack([it[:-1] for it in runs]), np.vstack([it[1:] for it in runs])
    run = np.repeat(range(len(runs)), [len(it) - 1 for it in runs])
    local, part, distance = against(places, starts[:, :2] @ (1, 1j), ends[:, :2] @ (1, 1j))
    z, half, fall, strength = starts.T[2:, None] + part * (ends - starts).T[2:, None]
    lengths, widest = np.hypot(*(ends - starts).T[:2]), np.vstack(runs)[:, 3].max()
    gap = distance - half
    least, nearest = gap.min(axis=1, keepdims=True), gap.argmin(axis=1)[:, None]
    outside = least.clip(0)
    scale = outside + widest

    wide = outside * (2 + 10 * outside / (scale + 5 * widest)) + 1.5 * widest
    slack = 1 / (1 / wide + 1 / (horizon.room + horizon.opening * outside).clip(0)) + 1e-4 * scale
    one, two = (((local.real - by) / (1.3 * scale)).clip(-1, 1) for by in (0, lengths))
    filled = (one - one**3 / 3) - (two - two**3 / 3)
    weight = filled * (slack + outside - gap).clip(0) ** 2 / (gap - least + scale)

    def mean(values):
        return np.average(values, axis=1, weights=weight)

    stations, lap = lengths.cumsum() - lengths, lengths.sum()
    apart = stations - stations[nearest]
    apart = (apart + lap / 2) % lap - lap / 2 if closed else apart
    along = np.take_along_axis(local.real, nearest, 1)
    shift = np.where(run == run[nearest], apart + local.real - along, np.inf)
    shift = shift.clip(-0.7 * scale, 0.7 * scale)
    scatter = (mean(shift**2) - mean(shift) ** 2) / (0.12 * scale[:, 0]) ** 2
    faced, there = (stations[nearest] + along)[:, 0] + mean(shift), np.empty(len(places))
    for number, points in enumerate(runs):
        own = stations[run == number][0] + np.append(0, lengths[run == number].cumsum())
        found = np.interp(faced % lap if closed else faced, own, points[:, 2])
        there = np.where(run[nearest[:, 0]] == number, found, there)
    height = there + (mean(z) - there) * smoothstep(scatter)
    tilt = mean(fall * local.imag.clip(-half, half))
    return height + tilt, mean(strength), mean(half), -least[:, 0]


@near_and_far
@pytest.mark.parametrize("kind", ["open", "closed", "two runs"])
@pytest.mark.parametrize("horizon", [WIDE, Horizon(25.0, -1.0)], ids=["slopes", "blend"])
def test_smooth_joins_are_a_weighted_mean_of_all_the_edges(origin, kind, horizon):
    rng = np.random.default_rng(len(kind))
    circle = rng.uniform(15, 17, 12) * to_directions(2 * np.pi * np.arange(12) / 12)
    line = origin + (circle if kind == "closed" else wandering(rng, 12, turn=0.7))
    points = points_of(line, *rng.uniform([0, 2, -0.1, 0], [5, 2.5, 0.1, 1], (12, 4)).T)
    runs = {"open": [points], "closed": [points[[*range(12), 0]]]}.get(kind, np.split(points, 2))
    blocks = blocks_over(origin, 40, (9, 35))
    found = face(edges_from(*runs, closed=kind == "closed"), blocks, horizon, sections=True)
    places = places_of(blocks).ravel()
    expected = np.array(weighed(places, runs, kind == "closed", horizon))
    # Round the outside of a corner two edges are the nearest, and rounding picks between them.
    gaps = [against(places, it[:-1, :2] @ (1, 1j), it[1:, :2] @ (1, 1j))[2] for it in runs]
    first, second = np.sort(np.hstack(gaps), axis=1).T[:2]
    errors = np.abs(np.reshape(found, (4, -1)) - expected)
    assert errors[:, second - first > 1e-4].max() < 2e-3 and errors[1:].max() < 2e-3


@near_and_far
def test_a_sample_gets_the_same_bits_in_a_block_of_any_size(origin):
    rng = np.random.default_rng(0)
    edges = edges_from(
        points_of(origin + np.linspace(-70, 70, 15), rng.uniform(0, 9, 15), 2.0, 0.1)
    )
    edges.table["strength"], places = rng.random((14, 2)), origin + np.array([1j, 4 - 30j, 55 + 8j])
    together = np.array(face(edges, blocks_at(places), Horizon(99.0, 1.0), sections=True))
    for lane, place in enumerate(places):
        alone = face(edges, blocks_at(place[None]), Horizon(99.0, 1.0), sections=True)
        assert np.array_equal(np.array(alone)[:, 0, 0], together[:, 0, lane])


@near_and_far
def test_with_no_horizon_a_sample_faces_the_nearest_point(origin):
    rng = np.random.default_rng(0)
    points = points_of(origin + wandering(rng, 10), rng.uniform(0, 9, 10), 2.0)
    line, blocks = shapely.LineString(points[:, :3]), blocks_over(origin, 50)
    nearest = line.interpolate(line.project(shapely.points(xy(places_of(blocks)))))
    found = face(edges_from(points), blocks, None)
    np.testing.assert_allclose(found.height, shapely.get_z(nearest), atol=1e-4)


@near_and_far
@pytest.mark.parametrize("start", [-100.0, -(2.0**17)], ids=["short", "stations wrap round"])
def test_beside_a_straight_line_every_change_of_grade_is_kept(origin, start):
    stations = np.array([start, -99, -9, -9, 0, 1e-6, 0.5, 12])
    z, heading = np.array([4, 4, 1, 1, 3, 3, 3.2, 0]), to_directions(2)
    blocks = blocks_over(origin, 30, (9, 20))
    found = face(edges_from(points_of(origin + heading * stations, z, 2.0)), blocks, WIDE)
    along = ((places_of(blocks) - origin) / heading).real
    np.testing.assert_allclose(found.height, np.interp(along, stations, z), atol=1e-3)


def test_samples_that_are_not_wanted_get_zeros():
    edges = edges_from(points_of(np.array([-50, 50]), 7.0, 2.0))
    blocks = blocks_over(0j, 9)
    distances = np.random.default_rng(0).choice(np.float32([3, np.inf]), places_of(blocks).shape)
    distances[2] = np.inf
    found = face_edges(edges, blocks, distances, 9.0, WIDE, 2.0, sections=False)
    assert np.array_equal(found.height, np.where(distances == 3, 7, 0)) and not len(found.depth)
    assert not len(face(edges, blocks_at(np.empty(0)), WIDE).height)
