"""Blender's data to and from the core's types. Each room imports only from those before it:

data, curves, tiles, update, actions. On top are the scripting API and the idle work.
"""
