from .edits.new_edits import find_selected_terrain as terrain_among  # noqa: F401, E402, I001, E501  # moved
