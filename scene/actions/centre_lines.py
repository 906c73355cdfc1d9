from .terrain.traces import add_centre_line as make  # noqa: F401, E402, I001, E501  # moved
