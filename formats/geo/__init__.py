"""Map coordinates: projections, z/x/y addresses, and bringing points onto the ground."""
