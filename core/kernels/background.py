"""Fill the cache of machine code in other processes, so that an interface need not wait for it.

Threads would not do: numba compiles in Python, and holds Python's lock for most of the time.
"""

import json
import os
import subprocess
import sys

from . import precompile
from .compiling import all_kernels, cache_folder

#: More processes would gain little, since each has to import numba.
_MOST_PROCESSES = 4


class WarmUp:
    """It starts when it is made, unless the cache is full already."""

    def __init__(self, cores: int) -> None:
        self._unloaded = all_kernels()
        self._wanted = len(self._unloaded)
        shares = min(cores, _MOST_PROCESSES) if self.share_done() < 1 else 0
        self._processes = [_start(share, shares) for share in range(shares)]

    def share_done(self) -> float:
        return min(len(list(cache_folder().glob("*/*.nbc"))) / self._wanted, 1.0)

    def is_running(self) -> bool:
        """A process that fails says why on the console. Its kernels compile at first use."""
        return any(each.poll() is None for each in self._processes)

    def load_one(self) -> bool:
        """Take a kernel from the full cache into this process. Say whether there was one left."""
        if not self._unloaded or self.share_done() < 1:
            return False
        self._unloaded.pop().load()
        return True

    def stop(self) -> None:
        for each in self._processes:
            each.kill()
            each.wait()


def _start(share: int, shares: int) -> "subprocess.Popen[bytes]":
    job = json.dumps([__package__, list(map(str, sys.path)), share, shares])
    return subprocess.Popen(
        [sys.executable, "-I", precompile.__file__, job],
        env=os.environ | {"EARTHWORKS_CACHE": str(cache_folder().parent)},
        stdin=subprocess.DEVNULL,
    )
