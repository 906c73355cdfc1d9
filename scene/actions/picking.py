from .viewport.scenery import find_curve_under as edit_under  # noqa: F401, E402, I001, E501  # moved
from .viewport.scenery import find_curves_under as edits_under  # noqa: F401, E402, I001, E501  # moved
from .viewport.scenery import interpret_click as meant  # noqa: F401, E402, I001, E501  # moved
