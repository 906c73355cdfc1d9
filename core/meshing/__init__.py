"""Sharp ground, and the surfaces of roads, water and walls, as plain arrays."""
