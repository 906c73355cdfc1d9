from .files.exports import export_level  # noqa: F401, E402, I001, E501  # moved
