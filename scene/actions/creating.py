from .terrain.creation import create_root as new_root  # noqa: F401, E402, I001, E501  # moved
from .terrain.creation import create_terrain as create  # noqa: F401, E402, I001, E501  # moved
from .terrain.creation import remove_root  # noqa: F401, E402, I001, E501  # moved
