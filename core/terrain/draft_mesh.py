"""Moved."""

from ..drafts import DraftMesh as DraftMesh  # noqa: F401, E402, I001, E501  # moved
