"""Time the standard drag in the real window: `BLENDER=blender python benchmarks/window.py`.

It runs under Xvfb, where drawing is in software, so the update and the whole frame are timed apart.
"""

import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent


def drag():
    """A scenario, which runs inside Blender."""
    import bpy
    import hands
    import numpy as np

    y, x = np.indices((1025, 1025))
    hands.empty_scene()
    terrain = hands.ew.Terrain.create(hands.ew.Heightfield(100 + 30 * np.sin(x / 90 + y / 70)))
    turn = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    ring = 480 + (125 + 10 * np.sin(5 * turn))[:, None] * np.c_[np.cos(turn), np.sin(turn)]
    terrain.add_edit(hands.ew.Area(ring, height=120.0, blend_width=50.0))
    terrain.update()
    terrain.root.earthworks_terrain.picked = 0
    yield from hands.look((480, 480, 120), 900)
    yield from hands.move((600, 450))
    yield from hands.key("G")

    starts, ends, handlers = [], [], bpy.app.handlers
    handlers.depsgraph_update_pre.insert(0, lambda *_: starts.append(time.perf_counter()))
    handlers.depsgraph_update_post.append(lambda *_: ends.append((starts[-1], time.perf_counter())))
    frames = []
    for step in range(30):
        start = time.perf_counter()
        yield from hands.move((603 + 3 * step, 450))
        frames.append(time.perf_counter() - start)
    for name, times in {"update": [end - start for start, end in ends], "frame": frames}.items():
        median, slow = 1000 * np.percentile(times, [50, 95])
        print(f"Blender {bpy.app.version_string} {name}: {median:.1f} ms, 95th {slow:.1f}")
    yield from hands.key("ESC")


if __name__ == "__main__":
    sys.path.insert(0, str(HERE.parent / "tests"))
    from support.window import play

    with tempfile.TemporaryDirectory() as folder:
        lines = play(__file__, "drag", folder).splitlines()
    print(*(line for line in lines if "95th" in line), sep="\n")
