"""The noise kernels, against the same formulas in Python's own integers and floats."""

import math

import numpy as np

from earthworks.core.kernels import gullies, noise

F = np.float32
#: Enough places to fill the vector registers, and to leave some over.
COUNT = 83
RNG = np.random.default_rng(0)
PLACES = RNG.integers(0, 2**32, (2, COUNT), dtype=np.uint32)
# The first place lies in the last square both ways, whose far corners are the first ones again.
PLACES[:, 0] = 0
LATTICE = noise.NoiseGrid(*np.array([29, 12, 2**32 - 4_000_000, 2**32 - 9_000_000], np.uint32))
VALUES = RNG.uniform(-1, 1, (6, COUNT)).astype(F)


def hashed(col, row, key):
    bits = (col * 0x9E3779B1 + row * 0x85EBCA77 + key) % 2**32
    for factor in 0x2C1B3C6D, 0x297A2D39:
        bits = (bits ^ bits >> 15) * factor % 2**32
    return bits


def signed(bits):
    return (bits / 2**31 + 1) % 2 - 1


def blended(x, y, ease, value):
    """The weighted mean of `value(hash, u, v)`, where u and v lead from a corner to the place."""
    a, b, u0, v0 = map(int, LATTICE)
    u, v = (a * x + b * y + u0) / 2**24, (a * y - b * x + v0) / 2**24
    return sum(
        ease(1 - abs(u - col))
        * ease(1 - abs(v - row))
        * value(hashed(col % 256, row % 256, 0x2C1B3C6D), u - col, v - row)
        for col in (math.floor(u), math.floor(u) + 1)
        for row in (math.floor(v), math.floor(v) + 1)
    )


def test_places_are_counted_in_steps_that_wrap_round():
    x, y = np.float64(VALUES[:2]) * [[10], [1e9]]
    places = np.empty_like(PLACES)
    noise.count_steps(x, y, 777.7, places)
    assert places.tolist() == [[int(each * 777.7) % 2**32 for each in axis] for axis in (x, y)]


def test_white_noise_is_the_hash_of_its_row_and_column():
    values = np.empty((3, COUNT), F)
    noise.fill_white_noise(np.uint32(4_000_000_000), -2, -40, values)
    rows, cols = range(-2, 1), range(-40, COUNT - 40)
    expected = [[signed(hashed(col, row, 4_000_000_000)) for col in cols] for row in rows]
    assert np.array_equal(values, F(expected))


def test_gradient_noise_blends_a_plane_from_each_corner():
    def plane(bits, u, v):
        return signed(bits) * u + signed(bits << 16) * v

    def ease(t):
        return 6 * t**5 - 15 * t**4 + 10 * t**3

    sums = VALUES[0].copy()
    noise.add_gradient_noise(PLACES, LATTICE, F(3), sums)
    expected = np.array([blended(x, y, ease, plane) for x, y in PLACES.T.tolist()])
    np.testing.assert_allclose(sums, VALUES[0] + 3 * expected, atol=1e-5)


def test_swells_are_creased_noise():
    values, patches, sums = VALUES[:3].copy()
    noise.add_swells(values, F(3), F(2), patches, sums)
    np.testing.assert_allclose(sums, VALUES[2] + 3 * (np.hypot(values, 0.06) - 0.06), atol=1e-6)
    assert np.array_equal(patches, VALUES[1] + 2 * values)


def test_crags_are_creased_noise_in_patches():
    values, patches, sums = VALUES[0], 3 * VALUES[1], VALUES[2].copy()
    noise.add_crags(values, F(3), patches, sums)
    crags = (np.hypot(values, 0.06) - 0.2) * patches.clip(0.15, 1.7)
    np.testing.assert_allclose(sums, VALUES[2] + 3 * crags, atol=1e-6)


def carved(x, y, east, north, depth, level, free, height):
    """One place of a `Carving`, after the octave of the test below."""
    contour = complex(north, -east) / math.hypot(east, north)
    stripes = contour * complex(0.75, -0.25)

    def sine(turns):
        return 4 * signed(turns * 2**32) * (1 - abs(signed(turns * 2**32)))

    def waves(bits, u, v):
        turns = bits / 2**32 + stripes.real * u + stripes.imag * v
        return complex(sine(turns), sine(turns - 0.25))

    wave = blended(x, y, lambda t: 3 * t**2 - 2 * t**3, waves)
    wave /= math.sqrt(abs(wave) ** 2 + 0.096)
    level += free * (math.sqrt(0.51 + wave.real / 2) - math.sqrt(0.51 - wave.real / 2) - level)
    side = free * wave.imag / math.sqrt(0.6 * wave.imag**2 + 0.4)
    down = complex(east, north) + contour * side * depth * 0.7
    return down.real, down.imag, depth, level, (2 - free) * abs(side), height + 0.2 * level


def test_gullies_blend_stripes_from_each_corner():
    state, octave = VALUES.copy(), F([0.75 * 2**28, 0.25 * 2**28, 0.7, 0.2, 0.01])
    gullies.carve_octave(PLACES, LATTICE, gullies.GullyOctave(*octave), gullies.Carving(*state))
    places = zip(PLACES.T.tolist(), VALUES.T.tolist(), strict=True)
    expected = [carved(*place, *before) for place, before in places]
    np.testing.assert_allclose(state.T, expected, atol=2e-5)
