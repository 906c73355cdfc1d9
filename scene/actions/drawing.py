from .viewport.pen import Drawing  # noqa: F401, E402, I001, E501  # moved
