"""The first half of the method: edits and ground in, gradings of plain numbers out.

Whatever depends on the terrain is worked out here. `stack` decides which edits a change touches,
and `edit.resolve_edit` takes each of those through these steps:

1. `targets` gives its lines their heights. A new target goes there.
2. `balance` raises or lowers a balanced edit until its cut equals its fill.
3. `footprints` lays its footprint, which `junctions` fits to the earlier footprints that it meets.
   That also settles its bridges and tunnels, by the rules in `structures`.
4. `banks` adds its bank, and walks out to the daylight line.
5. `spans` keeps the ground under its decks and over its bores.

Every step reads the terrain through a `survey`. `grade_line` tells how a road's heights are solved.
"""
