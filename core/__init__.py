"""Geometry, edits and heightfields, in numpy alone."""
