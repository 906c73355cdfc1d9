"""One module for each file format, from its bytes to stored values and back.

A new format goes here, with its suffix in `reading.source` and `writing.heightmaps`.
"""
