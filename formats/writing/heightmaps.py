"""Moved."""

from ..exports.heightmaps import Export as Export  # noqa: F401, E402, I001, E501  # moved
from ..exports.heightmaps import ExportOptions as Format  # noqa: F401, E402, I001, E501  # moved
from ..exports.heightmaps import write_heightmap as write_heightmap  # noqa: F401, E402, I001, E501  # moved
from ..exports.heightmaps import write_mask as write_mask  # noqa: F401, E402, I001, E501  # moved
from ..exports.heightmaps import write_with_masks as writing_with_masks  # noqa: F401, E402, I001, E501  # moved

from ..exports.writers import WRITTEN_SUFFIXES as WRITTEN_SUFFIXES  # noqa: F401, E402, I001, E501  # moved
