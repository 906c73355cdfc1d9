"""Edits from the features of a vector file (reader.py), and to GeoJSON (writer.py)."""
