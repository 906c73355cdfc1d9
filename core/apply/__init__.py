"""The second half of the method: gradings turn (x, y, ground height) into a new height.

All of it is pure, so a sample gets the same bits in any tile.
"""
