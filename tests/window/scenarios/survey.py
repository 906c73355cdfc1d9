"""From a table of points to a terrain, with text as an edit, and its contours."""

from pathlib import Path

import bpy
import hands
import numpy as np

import earthworks as ew


def from_a_table_to_letters_and_contours():
    """A table whose order must be asked for; text that is typed into its ground; the contours."""
    hands.empty_scene()
    x, y = np.random.default_rng(0).uniform(0, 200, (2, 500))
    z = 14 * np.sin(x / 37) * np.cos(y / 45) + 0.1 * x
    np.savetxt("site.xyz", np.column_stack([np.arange(500), y, x, z]), "%.6g")
    path = str(Path("site.xyz").resolve())
    yield from hands.sidebar()
    yield from hands.move((500, 600))
    hands.call(bpy.ops.earthworks.import_heightmap, "INVOKE_DEFAULT", filepath=path)
    yield from hands.screenshot("asking")
    yield from hands.key("ESC")
    assert not bpy.data.objects
    hands.call(
        bpy.ops.earthworks.import_points,
        "INVOKE_DEFAULT",
        filepath=path,
        columns="PNEZ",
        cell_size=1.5,
    )
    yield from hands.screenshot("offering")
    yield from hands.key("RET")
    yield from hands.until(lambda: "site" in bpy.context.view_layer.objects)
    terrain = ew.Terrain.of(bpy.data.objects["site"])
    yield from hands.until(lambda: terrain.root.select_get())
    ground = terrain.heightfield()
    shift = np.subtract(ground.origin, ground.map_position.at(0, 0))
    np.testing.assert_allclose(terrain.height_at(np.column_stack([x, y]) + shift), z, atol=0.05)

    hands.call(bpy.ops.object.text_add, location=(-70, -20, 26), radius=90)
    text = bpy.context.view_layer.objects.active
    text.data.body = "H"
    hands.call(bpy.ops.earthworks.add_edit, blend_width=9.0, lift=False)
    yield from hands.move((500, 600))
    yield from hands.key("TAB")
    hands.call(bpy.ops.font.text_insert, text="I")

    def tiles_under_the_second_letter():
        bpy.context.view_layer.update()
        points = np.array(
            [tile.matrix_world @ v.co for tile in terrain.tiles for v in tile.data.vertices]
        )
        return np.count_nonzero((points[:, 0] > -3) & (np.abs(points[:, 2] - 26) < 1e-3)) > 50

    yield from hands.until(tiles_under_the_second_letter, 20)
    yield from hands.screenshot("typing")
    yield from hands.key("TAB")
    before = terrain.height_at([(-59, 10)])
    yield from hands.key("G")
    yield from hands.move((560, 560), steps=3)
    yield from hands.key("ESC")
    assert terrain.height_at([(-59, 10)]) == before

    hands.call(bpy.ops.earthworks.add_contours, "INVOKE_DEFAULT")
    yield from hands.until(lambda: "site Contours" in bpy.data.objects)
    yield from hands.screenshot("contours")
