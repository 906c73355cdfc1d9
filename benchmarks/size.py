"""Measure a large terrain's memory and .blend: `python benchmarks/size.py [SIDE]`. Not on Windows.

It has a process to itself, since the peak of memory only ever rises. The .blend is not kept.
"""

import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

import bpy
from shapes import hills
from timing import clocked

import earthworks as ew


def peak():
    """Gigabytes."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


bpy.ops.wm.read_factory_settings(use_empty=True)
ground = ew.Heightfield(hills(int(sys.argv[1]) if len(sys.argv) > 1 else 16385))
raw, before = ground.heights.nbytes / 1e9, peak()
print(f"Blender {bpy.app.version_string}, {len(ground.heights)} samples a side: {raw:.2f} GB")
seconds = clocked(ew.Terrain.create, ground) / 1000
print(f"Created in {seconds:.1f} s, with {peak() - before:.2f} GB beyond the input (aim: under 4)")

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "terrain.blend")
    for compress in (False, True):
        save = partial(bpy.ops.wm.save_as_mainfile, filepath=str(path), compress=compress)
        seconds, size = clocked(save) / 1000, path.stat().st_size / 1e9
        print(
            f"Saved {'compressed' if compress else 'plain'} in {seconds:.1f} s: {size:.2f} GB, "
            f"{size / raw:.2f} times the heights (aim: under 1.5)"
        )
        path.unlink()
