"""Regions, lines, splines, meshes and transforms as plain arrays. Nothing here knows of terrain."""
