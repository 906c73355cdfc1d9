"""Every test here runs on the real Blender module, from an empty file."""

import logging
from importlib.util import find_spec

import pytest

import earthworks as ew

if find_spec("bpy"):
    import bpy  # first, since bmesh and mathutils come with it
else:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(autouse=True)
def empty_file():
    ew.register()  # does nothing the second time
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


class _Failures(logging.Handler):
    def __init__(self):
        super().__init__()
        self.tracebacks = []

    def emit(self, record):
        if record.exc_info:
            self.tracebacks.append(self.format(record))


@pytest.fixture(autouse=True)
def live_failures():
    """Handlers have no caller to raise to, so they log. A test that expects that clears this."""
    failures, log = _Failures(), logging.getLogger("earthworks")
    log.addHandler(failures)
    yield failures.tracebacks
    log.removeHandler(failures)
    assert not failures.tracebacks, failures.tracebacks[0]
