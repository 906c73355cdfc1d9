from .terrain.traces import add_contours as add  # noqa: F401, E402, I001, E501  # moved
from .files.exports import export_contours as export  # noqa: F401, E402, I001, E501  # moved
