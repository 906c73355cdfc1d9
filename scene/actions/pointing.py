from .viewport.dots import Drag  # noqa: F401, E402, I001, E501  # moved
from .viewport.dots import Dots  # noqa: F401, E402, I001, E501  # moved
from .viewport.dots import MOST_DOTS  # noqa: F401, E402, I001, E501  # moved
from .viewport.dots import remove_point  # noqa: F401, E402, I001, E501  # moved
