"""Where heights lie: grids, windows on them, loose points, tiles and the place on a map."""
