"""The command line's `generate`."""

import json

import numpy as np
import pytest
import rasterio

import earthworks as ew
from earthworks import cli


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_file_holds_what_a_script_gets():
    command = "generate --kind hills --size 600 400 --cell-size 5 --height 40 --seed 3 -o new.tif"
    assert cli.main(command.split()) == 0
    wanted = ew.generate(kind="hills", size=(600, 400), cell_size=5, height=40, seed=3)
    with rasterio.open("new.tif") as written:
        assert written.res == (5, 5)
        assert np.array_equal(written.read(1)[::-1], wanted.heights)


@pytest.mark.parametrize(("preset", "side"), [("unreal", "1009 x 1009"), ("unity", "1025")])
def test_an_engine_gets_a_size_that_it_takes_as_it_is(preset, side, capfd):
    assert cli.main(f"generate --kind flat --preset {preset} -o new.r16 --json".split()) == 0
    facts = json.loads(capfd.readouterr().out)
    assert facts["engine"]["Resolution"] == side and "Resampled" not in str(facts["messages"])


@pytest.mark.parametrize(
    ("flags", "cause"), [("-o new.doc", "suffix"), ("--size -5 -o new.tif", "size must be")]
)
def test_a_refusal_writes_nothing(flags, cause, tmp_path, capfd):
    assert cli.main(f"generate {flags}".split()) == 1
    assert cause in capfd.readouterr().err and not list(tmp_path.iterdir())
