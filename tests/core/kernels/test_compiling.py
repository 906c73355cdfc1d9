"""The cache of machine code, in new processes, on a copy of `compiling` with one small kernel."""

import json
import os
import shutil
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest

from earthworks.core.kernels import compiling

HELPER = """
from .compiling import helper

@helper
def step():
    return 1
"""
KERNEL = """
from .compiling import Doubles, kernel
from .steps import step

@kernel
def add(values: Doubles, at: int) -> float:
    return values[at] + step()
"""
SCRIPT = """
import json
import numpy as np
from small.adding import add

def is_refused(*arguments):
    try:
        add(*arguments)
    except TypeError:
        return True
    return False

values, fixed = np.full(4, 10.0), np.frombuffer(bytes(32))
wrong = np.float32(values), values[::2], values.reshape(2, 2), fixed, [1.0], None
refused = [is_refused(each, 0) for each in wrong] + [is_refused(values, "0")]
print(json.dumps([add(values, 0), len(add.load().stats.cache_misses), refused]))
"""


TUPLE_KERNEL = """
from typing import NamedTuple
from .compiling import kernel

class Pair(NamedTuple):
    count: int
    size: float

@kernel
def total(pair: Pair) -> float:
    return pair.count + pair.size
"""
RELOADING = """
import importlib, json, sys

results = []
for _ in range(2):
    pairs = importlib.import_module("small.pairs")
    results.append([pairs.total(pairs.Pair(2, 3.0)), len(pairs.total.load().stats.cache_misses)])
    for name in "small", "small.compiling", "small.pairs":
        del sys.modules[name]
print(json.dumps(results))
"""


def package_in(folder):
    (folder / "small").mkdir()
    shutil.copy(compiling.__file__, folder / "small")
    for name, text in ("__init__", ""), ("steps", HELPER), ("adding", KERNEL):
        (folder / "small" / f"{name}.py").write_text(text)
    return folder


def start(folder, cache="cache", script=SCRIPT):
    env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    env |= {"EARTHWORKS_CACHE": str(folder / cache), "PYTHONPATH": str(folder)}
    return subprocess.Popen([sys.executable, "-B", "-c", script], env=env, stdout=subprocess.PIPE)


def result(process):
    """The sum, how many times the kernel was compiled, and which wrong arguments were refused."""
    output, _ = process.communicate(timeout=240)
    assert process.returncode == 0
    return json.loads(output)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A package, and the results of some processes that started together on an empty cache."""
    folder = package_in(tmp_path_factory.mktemp("first"))
    return folder, [result(each) for each in [start(folder) for _ in range(3)]]


def test_processes_that_start_together_all_work(first):
    sums, compiled, _ = zip(*first[1], strict=True)
    assert sums == (11, 11, 11) and max(compiled) == 1


def test_an_argument_of_another_type_is_refused(first):
    assert first[1][0][2] == [True] * 7


def test_a_later_process_compiles_nothing_until_a_helper_in_another_file_changes(first):
    folder, steps = first[0], first[0] / "small" / "steps.py"
    assert result(start(folder))[:2] == [11, 0]

    # The file keeps its size and its time, and an unused cache is there to be cleared away.
    before, unused = steps.stat(), folder / "cache" / "kernels-unused"
    steps.write_text(HELPER.replace("1", "2"))
    os.utime(steps, ns=(before.st_atime_ns, before.st_mtime_ns))
    unused.mkdir()
    (unused / "used").touch()
    os.utime(unused / "used", (1e9, 1e9))
    assert result(start(folder))[:2] == [12, 1]
    assert len(list(unused.parent.iterdir())) == 2 and not unused.exists()


@pytest.mark.parametrize(("suffix", "share"), [("nbi", 0.0), ("nbc", 0.5)])
def test_a_file_that_was_cut_short_is_made_again(first, suffix, share):
    for path in (first[0] / "cache").rglob(f"*.{suffix}"):
        os.truncate(path, int(share * path.stat().st_size))
    assert result(start(first[0]))[1] == 1


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (package_in(tmp_path) / "file").touch()
    before = set(tmp_path.rglob("*"))
    assert result(start(tmp_path, "file/cache"))[:2] == [11, 1]
    assert set(tmp_path.rglob("*")) == before


def test_a_named_tuple_is_taken_after_its_package_has_been_loaded_anew(first):
    """That happens when the add-on is updated in a running Blender."""
    (first[0] / "small" / "pairs.py").write_text(TUPLE_KERNEL)
    assert result(start(first[0], script=RELOADING)) == [[5, 1], [5, 0]]


def test_no_field_of_a_record_is_hidden_by_numpys_own_attributes():
    """A field such as `sum` compiles, but cannot be reached with the JIT off."""
    modules = {import_module(each.function.__module__) for each in compiling.list_kernels()}
    dtypes = [it for each in modules for it in vars(each).values() if isinstance(it, np.dtype)]
    fields = {name for each in dtypes for name in each.names or ()}
    assert "gap" in fields and not fields & set(dir(np.record))
