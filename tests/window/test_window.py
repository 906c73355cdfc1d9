"""The real application, driven by simulated input. BLENDER is the command that starts it."""

import os
import re
from pathlib import Path

import pytest

from support.window import play

SCENARIOS = [
    pytest.param(script, name, id=name)
    for script in sorted((Path(__file__).parent / "scenarios").glob("*.py"))
    for name in re.findall(r"^def ([a-z]\w*)\(", script.read_text(encoding="utf-8"), re.MULTILINE)
]


@pytest.mark.skipif("BLENDER" not in os.environ, reason="BLENDER is not set")
@pytest.mark.parametrize(("script", "name"), SCENARIOS)
def test_scenario(script, name, tmp_path):
    assert "PLAYED" in play(script, name, tmp_path)
