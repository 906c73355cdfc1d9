"""Write heights, masks and previews, plain or as a game engine wants them."""
