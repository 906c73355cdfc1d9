from .files.imports import import_heightmap  # noqa: F401, E402, I001, E501  # moved
from .files.imports import suggest_scale as suggested_scale  # noqa: F401, E402, I001, E501  # moved
from .files.exports import export_heightmap  # noqa: F401, E402, I001, E501  # moved
from .files.exports import export_report  # noqa: F401, E402, I001, E501  # moved
from .terrain.scene_map import find_map_position as map_position  # noqa: F401, E402, I001, E501  # moved
from .terrain.scene_map import locate_on_map as map_coordinates  # noqa: F401, E402, I001, E501  # moved
from .terrain.scene_map import find_mapped_grid as mapped_grid  # noqa: F401, E402, I001, E501  # moved
