"""The user's own meshes as tiles. Each carries its ground as an attribute."""
