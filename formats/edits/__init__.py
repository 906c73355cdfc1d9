"""Edits from the features of a vector file, and to GeoJSON."""
