"""The surfaces of roads and water, as meshes in plain arrays."""
