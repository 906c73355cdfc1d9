"""Read files into the core's types, and write those types to files. Nothing here needs Blender.

To add                                  Go to
a raster format that GDAL reads         `DRIVERS` in rasters/gdal.py
any other raster format                 `READERS` in rasters/readers.py
a vector format that GDAL reads         `FORMATS` in vectors/gdal.py
a format of points or survey lines      `READERS` in points/readers.py
an entity of DXF                        `READERS` in vectors/dxf_entities.py
a format to write heights in            `WRITERS` in exports/writers.py
a game engine                           `ENGINES` in exports/engines.py, and levels/conventions.py
a class of road on maps                 `HIGHWAYS` in edits/classes.py
a command                               batch/commands.py, and its flags in cli.py

heightmaps.py is the way in for ground of any format, and edits/reader.py for edits.

Load a new library with `import_library`. To ship it, name it in `_BUNDLED` of libraries.py, in
`FILE_LIBRARIES` and `OWNERS` of tools/release.py, and in the `files` extra of pyproject.toml.
"""
