"""Imports and exports. Files hold metres, so lengths are converted to and from Blender units."""
