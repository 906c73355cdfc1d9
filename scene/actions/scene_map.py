from .terrain.scene_map import measure_stretch as take_scale  # noqa: F401, E402, I001, E501  # moved
