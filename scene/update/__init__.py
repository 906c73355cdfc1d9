"""The live update: hear what changed, resolve it, and rewrite the tiles that differ."""
