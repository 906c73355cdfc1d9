"""The first half of the method: edits and ground in, gradings of plain numbers out.

Whatever depends on the terrain is found here. A new target goes in `targets`.
"""
