"""Files to and from the core's types. Nothing here needs Blender."""
