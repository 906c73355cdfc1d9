from .viewport.views import prepare_render as stage  # noqa: F401, E402, I001, E501  # moved
