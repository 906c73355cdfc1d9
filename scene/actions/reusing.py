from .edits.presets import list_saved_presets as saved_names  # noqa: F401, E402, I001, E501  # moved
