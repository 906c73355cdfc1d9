from .files.imports import import_edits  # noqa: F401, E402, I001, E501  # moved
from .files.imports import MANY_CURVES  # noqa: F401, E402, I001, E501  # moved
from .files.exports import export_edits  # noqa: F401, E402, I001, E501  # moved
