from .updates import update_fully as whole  # noqa: F401, E402, I001, E501  # moved
from .updates import update_fully_in_steps as making_whole  # noqa: F401, E402, I001, E501  # moved
from .updates import refresh  # noqa: F401, E402, I001, E501  # moved
from .terrain.bake import bake  # noqa: F401, E402, I001, E501  # moved
from .terrain.bake import release  # noqa: F401, E402, I001, E501  # moved
from .terrain.bake import delete  # noqa: F401, E402, I001, E501  # moved
from .terrain.size import resample  # noqa: F401, E402, I001, E501  # moved
from .terrain.size import resize  # noqa: F401, E402, I001, E501  # moved
