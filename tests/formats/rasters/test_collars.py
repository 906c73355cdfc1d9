"""Map sheets often overlap, each with a collar of no data over its neighbour's heights."""

import numpy as np

import earthworks as ew
from support import same_bits
from support.files import geotiff, ramp


def test_a_collar_of_no_data_does_not_hide_the_sheet_beside_it(tmp_path):
    whole, paths = ramp((30, 40)).heights, []
    for start, collar in (0, np.s_[:, -5:]), (15, np.s_[:, :5]):
        sheet = whole[::-1, start : start + 25].copy()
        sheet[collar] = -9999
        transform = (2, 0, 500_000 + 2 * start, 0, -2, 5_200_000)
        paths.append(geotiff(tmp_path / f"{start}.tif", sheet, transform=transform, nodata=-9999))
    assert same_bits(ew.read_heightmap(paths).heights, whole)
