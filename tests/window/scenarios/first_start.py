import os
from pathlib import Path

import bpy
import hands
import numpy as np
from bl_ext.user_default.earthworks.core.kernels import compiling
from bl_ext.user_default.earthworks.scene.update import warming
from hands import ew


def _empty_the_cache():
    os.environ["EARTHWORKS_CACHE"] = str(Path("empty").resolve())
    compiling.cache_folder.cache_clear()
    for kernel in compiling.all_kernels():
        kernel._compiled = None
    warming.unregister()


def the_first_start_compiles_in_other_processes():
    terrain, ground = yield from hands.hills()
    pad = terrain.add_edit(ew.Area([(0, 0), (60, 0), (60, 40), (0, 40)], height=70.0)).curve
    terrain.update()
    yield from hands.sidebar()
    before = hands.shown(terrain, ground)

    _empty_the_cache()
    pad.earthworks.height = 80.0
    yield from hands.click((30, 20, 70))
    yield from hands.screenshot("compiling")
    assert warming.is_busy() and warming.share_done() < 1
    assert bpy.ops.earthworks.update.poll(), "a script is never turned away"
    assert np.array_equal(hands.shown(terrain, ground), before), "the hand's change is put off"
    assert not any(kernel._compiled for kernel in compiling.all_kernels())

    yield from hands.until(lambda: not warming.is_busy(), seconds=300)
    assert warming.share_done() == 1
    yield from hands.until(lambda: hands.shown(terrain, ground).max() == 80)
    loaded = [kernel._compiled for kernel in compiling.all_kernels() if kernel._compiled]
    assert len(loaded) > 10 and not any(each.stats.cache_misses for each in loaded)
