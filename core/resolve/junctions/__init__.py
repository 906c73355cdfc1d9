"""Where an edit meets the protected footprints that were there before it: its *neighbours*.

`corridors.join_corridor` fits a road or a river to its neighbours, and hands each contact to a
`joiner`. They call the rest: `plan` for its ends and corners, `holds` for its heights, `bridges`
for water, `passes` for roads at other levels, and `notes` for what it could not meet. They all work
on its `course`. `ramps` has the infill between footprints, and the aprons of pads. What comes out
is applied by `core.apply`.
"""
