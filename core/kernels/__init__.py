"""All the code that numba compiles: the loops over samples, edges and cross-sections.

Read `compiling` first. It says how a kernel is written.
"""
