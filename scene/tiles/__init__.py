"""The meshes that show a terrain. Other rooms see both kinds through `base.Tiles`."""
