"""With no machine code yet, the interface keeps going while other processes compile."""

from pathlib import Path

import bpy
import hands
import numpy as np

import earthworks as ew
from support import seams


def the_first_start_compiles_in_other_processes():
    terrain, ground = yield from hands.hills()
    pad = terrain.add_edit(ew.Area([(0, 0), (60, 0), (60, 40), (0, 40)], height=70.0)).curve
    terrain.update()
    yield from hands.sidebar()
    before = hands.shown(terrain, ground)

    seams.forget_kernels(Path("empty").resolve())
    pad.earthworks.height = 80.0
    yield from hands.click((30, 20, 70))
    yield from hands.screenshot("compiling")
    share, is_busy = seams.compiled_share()
    assert is_busy and share < 1
    assert bpy.ops.earthworks.update.poll(), "a script is never turned away"
    assert np.array_equal(hands.shown(terrain, ground), before), "the hand's change is put off"
    assert not seams.loaded_kernels()

    yield from hands.until(lambda: not seams.compiled_share()[1], seconds=300)
    assert seams.compiled_share()[0] == 1
    yield from hands.until(lambda: hands.shown(terrain, ground).max() == 80)
    from_cache = seams.loaded_kernels()
    assert len(from_cache) > 10 and all(from_cache)
