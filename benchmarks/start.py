"""Time what compiling costs, each in a new process: `python benchmarks/start.py`."""

import os
import subprocess
import sys
import tempfile

_BEFORE = "import time, bpy, numpy as np"
_ENABLE = "import earthworks as ew; ew.register()"
JOBS = {
    "A plain edit on a terrain": """
terrain = ew.Terrain.create(ew.Heightfield(np.indices((200, 200))[0] * 0.3))
terrain.add_edit(ew.Area([(50, 50), (120, 50), (120, 90)], height=20.0, blend_width=25.0))
terrain.update()
""",
    "Every kernel, in one process": """
from earthworks.core.kernels.compiling import list_kernels
for kernel in list_kernels():
    kernel.load()
""",
    "Every kernel, in the background": """
from earthworks.core.kernels.warmup import WarmUp
from earthworks.core.parallel import core_count
warm_up = WarmUp(core_count())
while warm_up.is_running():
    time.sleep(0.01)
""",
}


def seconds(before, job, cache):
    lines = before, "start = time.perf_counter()", job, "print(time.perf_counter() - start)"
    env = os.environ | {"EARTHWORKS_CACHE": cache}
    said = subprocess.check_output([sys.executable, "-c", "\n".join(lines)], env=env, text=True)
    return next(float(line) for line in said.splitlines() if line.replace(".", "", 1).isdigit())


def main():
    with tempfile.TemporaryDirectory() as cache:
        print(f"{'Importing and enabling':32}{seconds(_BEFORE, _ENABLE, cache):6.2f} s")
    for name, job in JOBS.items():
        with tempfile.TemporaryDirectory() as cache:
            first, later = (seconds(f"{_BEFORE}\n{_ENABLE}", job, cache) for _ in range(2))
        print(f"{name:32}{first:6.2f} s from an empty cache, and later {later:.2f} s")


if __name__ == "__main__":
    main()
