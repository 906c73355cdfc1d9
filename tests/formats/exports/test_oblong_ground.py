"""An engine's values keep east and north apart on ground that is not square."""

import pytest

import earthworks as ew
from support.files import ramp

#: 128 m to the east and 96 m to the north.
GROUND = ramp((33, 65), (2.0, 3.0))


def test_unitys_x_is_east_and_its_z_is_north(tmp_path):
    settings = ew.write_heightmap(GROUND, tmp_path / "a.raw", preset="unity").settings
    assert [float(settings[f"Terrain Size {axis}"]) for axis in "XZ"] == pytest.approx([128, 96])


def test_unreals_scales_give_the_size_in_centimetres(tmp_path):
    settings = ew.write_heightmap(GROUND, tmp_path / "a.png", preset="unreal").settings
    cells = [int(side) - 1 for side in settings["Resolution"].split(" x ")]
    scales = [float(settings[f"Scale {axis}"]) for axis in "XY"]
    assert [cells[0] * scales[0], cells[1] * scales[1]] == pytest.approx([12800, 9600])
