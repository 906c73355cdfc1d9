"""A user's script, for mypy to check and not to run.

Each mistake is marked with the error that it must get: strict mypy refuses a mark that is unused.
"""

from typing import assert_type

import earthworks as ew

ground = ew.generate(size=200)
road = ew.Corridor([(0, 0), (90, 40)], preset="road", natural=True, width=6, section="crown")
pad = ew.Area([(0, 0), (9, 0), (9, 9)], preset="pad", profile="smooth", limit=None)
assert_type(ground.apply([road, pad], cell_size=0.5, crop=(0, 0, 50, 50)), ew.Heightfield)
assert_type(ew.resolve([road, pad], ground)[0].volumes.cut, float)
assert_type(ew.resolve(road, ground)[0].notes, list[str])
assert_type(ew.__version__, str)

terrain = ew.Terrain.create(ground)
edit = terrain.add_edit(terrain.root, preset="lake", depth=3, mode="cut", footprint="area")
edit.blend_width, edit.max_grade, edit.mute = 30, None, True
assert_type(edit.height, float | None)
assert_type(edit.steepest_grade, float | None)

ew.Coridor([(0, 0), (90, 40)])  # type: ignore[attr-defined]
ew.Corridor([(0, 0), (90, 40)], widht=6)  # type: ignore[call-arg]
ew.Corridor([(0, 0), (90, 40)], section="round")  # type: ignore[arg-type]
ew.Area([(0, 0), (9, 0), (9, 9)], preset="road")  # type: ignore[arg-type]
ew.Area([(0, 0), (9, 0), (9, 9)], width=6)  # type: ignore[call-arg]
terrain.add_edit(pad, blend_widht=3)  # type: ignore[call-arg]
terrain.add_edit(pad, target="middle")  # type: ignore[arg-type]
edit.blend_widht = 3  # type: ignore[attr-defined]
edit.width = "wide"  # type: ignore[assignment]
print(edit.volume)  # type: ignore[attr-defined]
