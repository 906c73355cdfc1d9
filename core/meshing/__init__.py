"""Sharp ground, the surfaces of roads, water and walls, and the exported mesh, as plain arrays.

Start with `true_terrain`, which gives the height at any place. `outlines` and `breaklines` trace
where that height jumps or folds, and `cutter` cuts triangles along those lines. `sharp_ground`,
`surfaces` and `simplification` use the cutter for the tiles, for paving and water, and for Export
Mesh. Whatever is built along a line uses `sweeps`. For bridges and tunnels, start with
`structures`. The cutter opens the ground for them with `prisms`.
"""
