"""Fill the cache of machine code in other processes, so that an interface need not wait for it.

Threads would not do: numba compiles in Python, and holds Python's lock for most of the time.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from .compiling import cache_folder, list_kernels

#: More processes would gain little, since each has to import numba.
_MOST_PROCESSES = 4

#: Compiles one share of the kernels. The cache knows types by their full names, but an extension's
#: parent packages exist only inside Blender. So empty modules stand in for the parents.
_SCRIPT = """
import importlib, itertools, json, sys, types

package, folder, sys.path[:], share, shares = json.loads(sys.argv[1])
for name in itertools.accumulate(package.split("."), "{}.{}".format):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [folder]
for kernel in importlib.import_module(package + ".compiling").list_kernels()[share::shares]:
    kernel.load()
"""


class WarmUp:
    """Processes that compile all the kernels. They start at once, unless the cache is full."""

    def __init__(self, cores: int) -> None:
        self._unloaded = list_kernels()
        self._wanted = len(self._unloaded)
        shares = min(cores, _MOST_PROCESSES) if self.share_done() < 1 else 0
        self._processes = [_start_process(share, shares) for share in range(shares)]

    def share_done(self) -> float:
        return min(len(list(cache_folder().glob("*/*.nbc"))) / self._wanted, 1.0)

    def is_running(self) -> bool:
        """A process that fails says why on the console. Its kernels compile at first use."""
        return any(each.poll() is None for each in self._processes)

    def load_one(self) -> bool:
        """Load a kernel from the full cache into this process. Return whether one was left."""
        if not self._unloaded or self.share_done() < 1:
            return False
        self._unloaded.pop().load()
        return True

    def stop(self) -> None:
        for each in self._processes:
            each.kill()
            each.wait()


def _start_process(share: int, shares: int) -> "subprocess.Popen[bytes]":
    job = [__package__, str(Path(__file__).parent), list(map(str, sys.path)), share, shares]
    return subprocess.Popen(
        [sys.executable, "-I", "-c", _SCRIPT, json.dumps(job)],
        env=os.environ | {"EARTHWORKS_CACHE": str(cache_folder().parent)},
        stdin=subprocess.DEVNULL,
    )
