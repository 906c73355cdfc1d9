"""The examples in docstrings run, and give what they show."""

import doctest
import importlib

import pytest

import earthworks as ew
from support.sources import MODULES

WITH_EXAMPLES = [name for name, path in MODULES.items() if b">>>" in path.read_bytes()]


def test_examples_are_found_inside_rooms():
    assert ew.Heightfield.__module__ in WITH_EXAMPLES


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples(name):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted and not failed
