from .edits.neighbours import Neighbour  # noqa: F401, E402, I001, E501  # moved
