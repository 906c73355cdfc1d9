"""Write heights, masks, contours, meshes and whole levels, plain or as a game engine wants them."""
