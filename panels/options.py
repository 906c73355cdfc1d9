from .edit import list_effective_options as shown  # noqa: F401, E402, I001, E501  # moved
from .edit import list_main_options as main  # noqa: F401, E402, I001, E501  # moved
