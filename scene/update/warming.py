"""In the interface, the first start compiles the kernels in the background.

Until that is done, the terrains do not follow what the user does. A script, a save or a render
cannot wait, so each compiles for itself whatever it needs.
"""

from functools import cache

import bpy

from ...core.kernels.warmup import WarmUp
from ...core.parallel import core_count

BUSY = "Earthworks is compiling, once for this version"


@cache
def _warm_up() -> WarmUp:
    return WarmUp(core_count())


def is_busy() -> bool:
    """Whether the kernels are being compiled. The first call starts that."""
    return not bpy.app.background and _warm_up().is_running()


def share_done() -> float:
    return _warm_up().share_done()


def load_one() -> bool:
    """Load one compiled kernel, if any is left, so that the first drag need not load them all."""
    return not bpy.app.background and _warm_up().load_one()


def unregister() -> None:
    if _warm_up.cache_info().currsize:
        _warm_up().stop()
        _warm_up.cache_clear()
