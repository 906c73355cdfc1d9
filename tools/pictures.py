"""Make the manual's comparisons of options, and its screenshots. Needs bpy and Pillow.

python tools/pictures.py comparisons
BLENDER=blender python tools/pictures.py getting_started  # needs xvfb-run and ImageMagick too
BLENDER=blender python tools/pictures.py drag             # the same

task_pictures.py and landscape_pictures.py make most of the others. demo.jpg and eye-level.jpg
are from `python tools/run.py demo --pixels 1120`, and examples/mountain_road.py makes road.jpg.
"""

from pathlib import Path

import bpy
import numpy as np
from PIL import Image
from studio import IMAGES, ROOT, clear_scene, label, main, save, shoot

import earthworks as ew

# isort: split
from support.window import play  # of tests/, which `studio` puts on the path

PAD = [(35, 35), (85, 35), (85, 80), (35, 80)]
PIT = [(35, 30), (80, 30), (80, 60), (35, 60)]
_turn = np.linspace(-np.pi / 2, np.pi / 2, 25)
_bend = np.column_stack([85 + 10 * np.cos(_turn), 60 + 10 * np.sin(_turn), 12 + _turn / 2])
HAIRPIN = [(10, 50, 5), *_bend, (10, 70, 19)]
#: Plots one above the other on the hillside, and side by side.
STEPS = [np.add([(0, 0), (30, 0), (30, 16), (0, 16)], (45, 20 + 25 * n)) for n in range(3)]
ROW = [np.add([(0, 0), (17, 0), (17, 22), (0, 22)], (16 + 23 * n, 42 + 3 * n)) for n in range(4)]


def _pit(**finish):
    return ew.Area(PIT, target="mean", offset=-9.0, cut_angle=35.0, **finish)


#: The frames of each comparison: their captions and their edits.
COMPARISONS = {
    "banks": {
        "Blend Width": ew.Area(PAD, target="mean", blend_width=14.0),
        "Profile: Smooth": ew.Area(PAD, target="mean", blend_width=14.0, profile="smooth"),
        "Cut Angle and Fill Angle": ew.Area(PAD, target="mean", cut_angle=45.0, fill_angle=30.0),
    },
    "finishes": {
        "Plain": _pit(),
        "Rounding and Roughness": _pit(rounding=2.0, roughness=0.45),
        "Bank Shape: Benches": _pit(bank_shape="benches"),
    },
    "joins": {
        f"Joins: {joins.title()}": ew.Corridor(HAIRPIN, width=6.0, blend_width=16.0, joins=joins)
        for joins in ("nearest", "smooth")
    },
    "protect": {
        caption: [ew.Area(plot, target="mean", blend_width=16.0, protect=on) for plot in STEPS]
        for caption, on in (("Protect off", False), ("Protect on", True))
    },
    "infill": {
        caption: [ew.Area(plot, preset="pad", infill=gap) for plot in ROW]
        for caption, gap in (("No infill", 0.0), ("Infill: 8 m", 8.0))
    },
}


def _on_hillside(edits):
    """Render some edits on a bare hillside, where nothing hides their shape."""
    clear_scene()
    y, x = np.indices((481, 481)) / 4
    hillside = ew.Heightfield(0.2 * y + 1.5 * np.sin(x / 13) * np.cos(y / 17), 0.25)
    terrain = ew.Terrain.create(hillside.apply(edits))
    clay = bpy.data.materials.new("Clay")
    clay.diffuse_color = 0.24, 0.24, 0.25, 1
    for tile in terrain.tiles:
        tile.active_material = clay
    return shoot((12, -45, 90), (60, 52, 12), (440, 305), lens=46, sun_turn=-74, sun_height=28)


def comparisons():
    for name, frames in COMPARISONS.items():
        save(name, [label(_on_hillside(edits), caption) for caption, edits in frames.items()])


def getting_started():
    """Play the page in the window, and render the file that it leaves."""
    script = ROOT / "tests" / "window" / "scenarios" / "newcomer.py"
    play(script, "the_first_ten_minutes", Path.cwd())
    for step in "new", "mountain", "road", "picked":
        save(f"start-{step}", [Image.open(f"{step}.png")])
    # The scenario's own render is small and grainy, to be quick.
    bpy.ops.wm.open_mainfile(filepath=str(Path("valley.blend").resolve()))
    scene = bpy.context.scene
    scene.render.resolution_percentage = 60
    scene.cycles.samples, scene.cycles.use_denoising = 4, True
    scene.render.filepath = str(Path("valley.png").resolve())
    bpy.ops.render.render(write_still=True)
    save("start-render", [Image.open("valley.png")])


def drag():
    """The README's animation, and the same road's cut and fill."""
    play(ROOT / "tools" / "dragging.py", "drag_a_road", Path.cwd())
    shots = [Image.open(path).convert("RGB") for path in sorted(Path.cwd().glob("drag*.png"))]
    first, *rest = (shot.crop((130, 140, 1090, 680)).resize((720, 405)) for shot in shots)
    first.save(IMAGES / "drag.webp", save_all=True, append_images=rest, duration=130, quality=70)
    save("cut-and-fill", [Image.open("cut-and-fill.png").crop((0, 26, 1180, 810))])


if __name__ == "__main__":
    main(__doc__, [comparisons, getting_started, drag])
