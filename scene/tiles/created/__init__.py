"""Tiles that Earthworks made from a heightmap. The ground is stored apart from them."""
