"""The small shared functions, as Python runs them. The other files test them compiled."""

import numpy as np
import pytest

from earthworks.core.kernels.scalars import clamp, ease, split


def test_clamping_and_easing():
    assert [clamp(each, 2, 5) for each in (1, 3, 9)] == [2, 3, 5]
    assert ease(np.array([0, 0.25, 0.5, 1])).tolist() == [0, 5 / 32, 0.5, 1]


def test_a_split_number_keeps_twice_the_digits():
    high, rest = split(np.float64(5_432_109.876_543))
    assert high.dtype == rest.dtype == np.float32 and high == 5_432_110
    assert rest == pytest.approx(-0.123_457, abs=1e-8)
