"""The examples in the core's docstrings run, and give what they show."""

import doctest
import importlib
from pathlib import Path

import pytest

from earthworks import core

SOURCES = sorted(Path(core.__file__).parent.glob("*.py"))


@pytest.mark.parametrize("name", [each.stem for each in SOURCES if b">>>" in each.read_bytes()])
def test_examples(name):
    failed, attempted = doctest.testmod(importlib.import_module(f"earthworks.core.{name}"))
    assert attempted and not failed
