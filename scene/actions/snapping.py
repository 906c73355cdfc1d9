from .viewport.scenery import Sight  # noqa: F401, E402, I001, E501  # moved
from .viewport.scenery import Scenery  # noqa: F401, E402, I001, E501  # moved
