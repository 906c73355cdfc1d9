"""What is stamped and clicked on New Terrain's island, for its scenario, pictures and timing."""

import bpy
import numpy as np

import earthworks as ew

SUMMIT = 60, 80
DRAWN = [
    ("CLIFF", [(75, -362), (125, -385), (180, -365), (235, -312), (300, -288), (360, -268)]),
    ("CLIFF", [(-45, -205), (0, -200), (40, -190), (90, -195)]),
    (
        "TERRACES",
        [(-270, -80), (-150, -60), (-99, -99), (-140, -190), (-240, -195), (-290, -140)],
    ),
    ("LAKE", [(-60, -262), (-20, -240), (25, -245), (25, -275), (-15, -290), (-55, -288)]),
    ("RIVER", [(22, -100), (15, -165), (10, -235), (-20, -268), (-170, -275), (-275, -360)]),
    ("RIVER", [(120, -100), (85, -125), (50, -150), (15, -165)]),
]


def write_peak(path):
    """Write a mountain, which is the dry part of another island."""
    heights = ew.generate(size=560, cell_size=1, kind="island", height=85, seed=5).heights
    ew.write_heightmap(ew.Heightfield(heights.clip(0), 1.0), path)


def build():
    """Make it all by the operators, with no mouse. It writes its stamp in the working folder."""
    bpy.ops.earthworks.new_terrain(kind="ISLAND")
    terrain = ew.Terrain.of(bpy.context.object)
    write_peak("peak.exr")
    bpy.ops.earthworks.add_stamp(filepath="peak.exr", location=SUMMIT)
    for preset, plan in DRAWN:
        places = np.column_stack([plan, terrain.height_at(plan)])
        clicks = [{"name": "", "position": place} for place in places]
        bpy.ops.earthworks.draw(preset=preset, points=clicks, natural=True)
    return terrain
