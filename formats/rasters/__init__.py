"""Raster files as ground in metres. A format has a module here, and its entry in readers.py."""
