"""The meshes that show a terrain. `base.Tiles` is all that the update knows of either kind."""
