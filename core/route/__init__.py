"""Find a line for a road: within a grade and a radius, near the ground, and round obstacles.

`road` turns what the user asks for into rules, and `site` reads the ground into rasters of costs.
`search` drives many roads across those to find a coarse path, and `curve` smooths that into
Béziers, which `trial` builds as a road to check them. `finder` runs those steps, tries again in
other ways, and explains a failure.
"""
