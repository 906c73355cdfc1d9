"""The second half of the method: gradings turn (x, y, ground height) into a new height.

All of it is pure, so a sample gets the same bits in any tile. To follow a sample through, read
`Stack.apply`, then `Grading.cover`, and then `shape_bank` in `kernels.banks`.
"""
