"""Files to and from the core's types, with no Blender. Each room imports only from those before it:

geo, codecs, features, reading, writing, edits, batch.
"""
