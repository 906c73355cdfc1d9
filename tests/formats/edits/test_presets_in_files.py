"""A file's features take presets as an Area and a Corridor do."""

import json

import pytest

import earthworks as ew
from support import hills

LINE = [(10, 40), (90, 40)]
#: What a map import adds to hide the grid.
BY_CELLS = "margin", "offset", "rounding"


def read(tmp_path, own, **given):
    geometry = {"type": "LineString", "coordinates": LINE}
    feature = {"type": "Feature", "properties": {"earthworks": own}, "geometry": geometry}
    path = tmp_path / "edits.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    (edit,) = ew.read_edits(path, hills(), **given)
    return edit


@pytest.mark.parametrize(
    ("own", "given"),
    [
        ({"preset": "road", "natural": True, "width": 5}, {"line_preset": "river"}),
        ({}, {"line_preset": "road", "natural": True, "width": 5}),
    ],
)
def test_a_feature_gets_the_options_of_a_corridor(tmp_path, own, given):
    found = read(tmp_path, own, **given).options
    wanted = ew.Corridor(LINE, preset="road", natural=True, width=5).options
    assert found | dict.fromkeys(BY_CELLS) == wanted | dict.fromkeys(BY_CELLS)
    assert found["roughness"] > 0


@pytest.mark.parametrize(
    ("own", "said"),
    [({"preset": "pad"}, "preset must be one of"), ({"natural": 1}, "natural must")],
)
def test_refusals(tmp_path, own, said):
    with pytest.raises(ew.EarthworksError, match=said):
        read(tmp_path, own)
