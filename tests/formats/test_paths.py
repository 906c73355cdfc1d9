"""Any name and any folder gives a result or a refusal, which can be printed."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import earthworks as ew
from earthworks import cli
from earthworks.formats.exports.writers import WRITTEN_SUFFIXES
from support import box
from support.files import LATIN_1, posix_only, pyramid, ramp

PAD = ew.Area(box(1, 1, 5, 5), height=1.0)
NAMES = ["Łódź 地形 [1]", LATIN_1]


@pytest.mark.parametrize("suffix", WRITTEN_SUFFIXES)
@pytest.mark.parametrize("name", NAMES)
def test_a_name_in_any_alphabet_is_written_and_read(tmp_path, name, suffix):
    (tmp_path / name).mkdir()
    export = ew.write_heightmap(ramp(), tmp_path / name / f"{name}{suffix}", tile_size=30)
    assert str(export).encode().startswith(b"Wrote 2 tiles")
    assert np.allclose(ew.read_heightmap(tmp_path / name).heights, ramp().heights, atol=1e-3)


@pytest.mark.parametrize("suffix", [".png", ".exr", ".tif"])
@pytest.mark.parametrize("name", NAMES)
def test_a_refusal_under_such_a_name_can_be_printed(tmp_path, name, suffix):
    path = tmp_path / f"{name}{suffix}"
    ew.write_heightmap(ramp(), path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(ew.EarthworksError) as refusal:
        ew.read_heightmap(path)
    assert b"damaged" in str(refusal.value).encode()


def test_a_pipe_that_lacks_a_letter_gets_it_spelled_out(tmp_path):
    ew.write_heightmap(ramp(), tmp_path / "a.asc")
    code = "import sys; from earthworks.cli import main; sys.exit(main())"

    def printed(*arguments):
        # This is what a pipe has on Windows in the West.
        env = os.environ | {"PYTHONIOENCODING": "cp1252"}
        done = subprocess.run(
            [sys.executable, "-c", code, *arguments], cwd=tmp_path, env=env, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode("cp1252")

    convert = "convert", "a.asc", "-o", "Łódź.r16"
    assert printed(*convert).startswith(r"Wrote \u0141ód\u017a.r16")
    assert json.loads(printed(*convert, "--json"))["files"] == ["Łódź.r16"]


@pytest.mark.parametrize("name", ["data\0.tif", "x" * 300 + "/a.tif", "a.asc/b.tif"], ids=len)
def test_a_path_that_cannot_be_is_refused(tmp_path, name):
    (tmp_path / "a.asc").touch()
    with pytest.raises(ew.EarthworksError):
        ew.read_heightmap(tmp_path / name)
    with pytest.raises(ew.EarthworksError):
        ew.write_heightmap(ramp(), tmp_path / name)


@pytest.fixture
def site(monkeypatch):
    """A working folder that anyone may use, which those of pytest are not."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.chdir(folder)
        Path(folder).chmod(0o777)
        for each in (Path(), Path("shut")):
            pyramid(each / "tiles", side=4)
            ew.write_heightmap(ramp(), each / "a.asc")
            ew.write_edits(PAD, each / "a.json", ramp())
        # All that is imported when first needed, while it may still be read.
        line = "apply a.asc --edits a.json -o b.tif --picture b.png"
        assert cli.main(line.split()) == 0
        ew.read_heightmap("tiles", encoding="terrarium")
        yield


@contextmanager
def shut(folder):
    """Root may enter any folder, and so stands down for the while."""
    user = os.geteuid()
    Path(folder).chmod(0)
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)
        Path(folder).chmod(0o755)


@posix_only
@pytest.mark.parametrize(
    ("folder", "line"),
    [
        ("shut", "info shut/a.asc"),
        ("shut", "info shut"),
        ("shut", "info a.asc shut/a.asc"),
        ("shut", "convert a.asc -o shut/c.tif"),
        ("shut", "convert a.asc -o shut/c.r16 --tile-size 30"),
        ("shut", "apply a.asc --edits shut/a.json -o c.tif"),
        ("shut", "apply a.asc --edits a.json -o c.tif --picture shut/c.png"),
        ("shut", "apply shut/tiles --edits a.json -o out"),
        ("tiles/14/8561", "info tiles --encoding terrarium"),
        ("tiles/14", "info tiles --encoding terrarium"),
    ],
)
def test_a_folder_that_may_not_be_entered_is_named(site, capsys, folder, line):
    with shut(folder):
        assert cli.main(line.split()) == 1
    message = capsys.readouterr().err
    assert message.startswith(f"earthworks: {folder}")
    assert "Permission denied" in message
