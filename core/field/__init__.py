"""Where heights lie: samples, grids and their windows, ground that can be read, and tiles."""
