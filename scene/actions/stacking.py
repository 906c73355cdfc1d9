from .edits.options import DEFAULTS  # noqa: F401, E402, I001, E501  # moved
