"""All the code that numba compiles: the loops over samples, edges and cross-sections.

Read `compiling` first, which says how a kernel is written. A drag then runs these, in order:

    blocks      cuts the samples into blocks of 16 by 16
    distance    measures each sample's distance to the footprint's `edges`
    joins       finds the footprint's height at the place that the sample faces
    banks       leads that height back to the ground's. A new rule for banks goes here
"""
