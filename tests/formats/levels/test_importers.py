"""The engines' scripts, as far as they can be read without their engines."""

import ast
import json
import re
import shutil
import subprocess

import pytest

import earthworks as ew
from support.sites import hillside_with_spur, site_edits
from support.sources import IMPORTERS

SCRIPTS = {path.suffix: path for path in IMPORTERS if path.suffix != ".txt"}


def list_keys(content):
    if isinstance(content, dict):
        return {*content, *list_keys(list(content.values()))}
    return set().union(*map(list_keys, content)) if isinstance(content, list) else set()


@pytest.mark.parametrize(
    ("preset", "suffix", "pattern"),
    [
        ("unreal", ".py", r'\["(\w+)"\]'),
        ("godot", ".gd", r'\["(\w+)"\]'),
        ("unity", ".cs", r"(?m)^ +public [\w\[\]]+ ([\w, ]+);"),
    ],
)
def test_a_script_is_copied_as_it_is_and_finds_all_that_it_reads(tmp_path, preset, suffix, pattern):
    ew.write_level(hillside_with_spur(8.0), tmp_path, site_edits(), preset=preset)
    script = SCRIPTS[suffix].read_text("utf-8")
    assert (tmp_path / SCRIPTS[suffix].name).read_text("utf-8") == script
    keys = {key for found in re.findall(pattern, script) for key in found.split(", ")}
    assert len(keys) > 15 and keys <= list_keys(json.loads((tmp_path / "level.json").read_text()))
    named = script + (tmp_path / "settings.txt").read_text("utf-8")
    for name in set(re.findall(r"\b[a-z]\w*\.(?:png|exr|raw|glb|json)\b", named)):
        assert (tmp_path / name).is_file()


def test_unreals_script_is_python_3_11():
    assert ast.parse(SCRIPTS[".py"].read_bytes(), feature_version=(3, 11)).body


@pytest.mark.skipif(not shutil.which("mcs"), reason="It needs mcs")
def test_unitys_script_is_c_sharp():
    subprocess.run(["mcs", "--parse", SCRIPTS[".cs"]], check=True, timeout=60)
