"""Edits to and from GeoJSON."""
