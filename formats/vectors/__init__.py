"""Vector files as plain features: points, lines and polygons, with their properties."""
