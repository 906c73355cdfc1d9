"""Have a render evaluate the animation of curves that it does not show.

Blender evaluates only what something visible depends on. So for as long as a render runs, the scene
has a driver that reads the curves.
"""

from collections.abc import Sequence

from bpy.types import Object, Scene

from ..curves.outlines import is_evaluated
from ..data.settings import OPTION_PROPERTIES

_PROPERTY = "earthworks_rendered"
_PATH = f'["{_PROPERTY}"]'


def depend_on(scene: Scene, curves: Sequence[Object]) -> None:
    if not curves or scene.library:
        return
    scene[_PROPERTY] = 0.0
    driver = scene.driver_add(_PATH).driver
    driver.type = "SUM"  # which, unlike an expression, needs no permission to run
    for curve in curves:
        place = driver.variables.new()
        place.type, place.targets[0].id = "TRANSFORMS", curve
        if is_evaluated(curve):  # reading anything of its data has its modifiers run
            shape = driver.variables.new().targets[0]
            shape.id, shape.data_path = curve, "data.users"
        for name in OPTION_PROPERTIES if curve.animation_data else ():
            setting = driver.variables.new().targets[0]
            setting.id, setting.data_path = curve, f"earthworks.{name}"


def let_go(scene: Scene) -> None:
    if _PROPERTY in scene:
        scene.driver_remove(_PATH)
        del scene[_PROPERTY]
        animation = scene.animation_data
        if animation and not (animation.action or animation.drivers or animation.nla_tracks):
            scene.animation_data_clear()
