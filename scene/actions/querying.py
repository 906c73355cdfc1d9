from .queries import sample_ground as ground_on  # noqa: F401, E402, I001, E501  # moved
from .queries import read_heightfield as heightfield  # noqa: F401, E402, I001, E501  # moved
from .queries import read_heights as heights_at  # noqa: F401, E402, I001, E501  # moved
