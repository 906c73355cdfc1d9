"""Blender's data to and from the core's types. Each room imports only from those before it:

data, materials, curves, tiles, outputs, update, actions. On top are the scripting API and the idle
work.
"""
