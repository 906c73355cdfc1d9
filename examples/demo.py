"""Cut a pad, a lake with an island and a mountain road. Write a .blend and a before/after picture.

    python tools/run.py demo [HEIGHTMAP] [--output FOLDER]

With no heightmap it generates mountains. Of a file it takes a square from the middle.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from forest import dress
from staging import render, set_stage

import earthworks as ew

#: The generated ground's side, in metres. On other ground the edits are scaled to match.
SIDE = 1200.0


def mountains(samples):
    """Ridged noise, which rises from a valley in the south-west."""
    rng = np.random.default_rng(5)
    waves = np.hypot(*np.meshgrid(np.fft.rfftfreq(samples), np.fft.fftfreq(samples))) * samples
    ridges, weight = 0.0, 1.0
    for count in 2.2 * 2.0 ** np.arange(6):
        phases = np.exp(2j * np.pi * rng.spawn(1)[0].random((256, 256)))
        band = np.exp(-(((waves - count) / count * 3) ** 2))
        rows, cols = np.fft.fftfreq(samples, 1 / samples).astype(int), np.arange(band.shape[1])
        noise = np.fft.irfft2(band * phases[np.ix_(rows % 256, cols % 256)], (samples, samples))
        ridge = np.exp(-np.hypot(noise / noise.std(), 0.15))
        ridges, weight = ridges + weight * ridge / count**1.15, 0.35 + 0.65 * ridge
    y, x = np.mgrid[0 : 1 : samples * 1j, 0 : 1 : samples * 1j]
    rise = np.clip(np.hypot(0.55 * (x - 0.3), y - 0.22) / 0.75, 0, 1)
    rise = rise**2 * (3 - 2 * rise)
    return ew.Heightfield(
        135 * rise + 230 * ridges * (0.16 + 0.5 * rise + 1.1 * y**5), SIDE / (samples - 1)
    )


def middle_of(path):
    """A square from the middle of a heightmap, 3 km across if it has the samples for that."""
    whole = ew.read_heightmap(path, fill_voids=True)
    cell, shape = np.array(whole.cell_size[::-1]), np.array(whole.heights.shape)
    side = min(max(3000, 48 * cell.max()), *((shape - 1) * cell))
    rows, cols = size = np.round(side / cell).astype(int) + 1
    top, left = (shape - size) // 2
    heights = whole.heights[top : top + rows, left : left + cols]
    relief = np.ptp(heights)
    if whole.map_position is None and relief and not 0.02 < relief / side < 0.4:
        print(f"{path} does not seem to be in metres: its heights are scaled to suit its width")
        heights = heights * (0.22 * side / relief)
    return ew.Heightfield(heights, whole.cell_size)


def blob(centre, radius, lobes):
    turn = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    radii = radius * (1 + 0.16 * np.sin(lobes * turn + 1) + 0.07 * np.sin(5 * turn))
    return centre + radii[:, None] * np.column_stack([1.25 * np.cos(turn), 0.85 * np.sin(turn)])


def sites(ground, metre):
    """A low place for the lake, and a high and fairly level one for the pad, well apart."""
    places = metre * np.mgrid[300:901:40, 300:901:40].reshape(2, -1).T
    around = np.array([ground.height_at(blob(place, 70 * metre, 2)) for place in places])
    lake = places[around.max(axis=1).argmin()]
    merit = around.mean(axis=1) - 6 * around.std(axis=1)
    apart = np.abs(np.hypot(*(places - lake).T) / metre - 450) < 40
    return lake, places[np.where(apart, merit, -np.inf).argmax()]


def add_lake(terrain, centre, metre):
    shore = blob(centre, 125 * metre, 3)
    island = blob(centre + metre * np.array([25, 5]), 42 * metre, 2)
    level = terrain.height_at([*shore, *island]).min() - 2 * metre
    bed = {"surface": "water", "depth": 10 * metre, "shore_width": 25 * metre}
    bank = {"blend_width": 28 * metre, "profile": "smooth", "bank_paint": "ground"}
    lake = ew.Area(shore, holes=[island], height=level, **bed, **bank)
    terrain.add_edit(lake).curve.name = "Lake"
    return lake


def add_pad_and_road(terrain, start, centre, lake, metre):
    banks = {"cut_angle": 50, "fill_angle": 40, "limit": 70 * metre}
    outline = centre + metre * np.array([(-50, -32), (50, -32), (50, 32), (-50, 32)])
    pad = ew.Area(outline, target="balanced", **banks)
    terrain.add_edit(pad).curve.name = "Pad"

    limits = {"max_grade": 0.14, "min_radius": 22 * metre, "width": 11 * metre}
    line = ew.find_route(
        terrain.heightfield(graded=False), [start, centre], avoid=[lake, pad], **limits
    )
    arrival = (np.abs(line[:, :2] - centre) < metre * np.array([47, 29])).all(axis=1).argmax()
    paving = {"surface": "road", "width": limits["width"], "margin": 2.2 * metre}
    road = ew.Corridor(line[: arrival + 1], **paving, **banks)
    terrain.add_edit(road).curve.name = "Road"


def side_by_side(paths, path):
    images = [bpy.data.images.load(str(each)) for each in paths]
    width, height = images[0].size
    pixels = np.hstack([np.reshape(image.pixels[:], (height, width, 4)) for image in images])
    both = bpy.data.images.new("Before and after", width * len(images), height)
    both.pixels = pixels.ravel()
    both.save(filepath=str(path))
    bpy.data.batch_remove([*images, both])


def main(heightmap, output, samples, pixels):
    ground = middle_of(heightmap) if heightmap else mountains(samples)
    side = min((np.array(ground.heights.shape[::-1]) - 1) * ground.cell_size)
    metre = side / SIDE
    bpy.ops.wm.read_factory_settings(use_empty=True)
    terrain = ew.Terrain.create(ground)
    if heightmap:
        terrain.resample(cell_size=side / (samples - 1))
    dress(terrain, metre)

    lake, pad = sites(ground, metre)
    toward = (pad - lake) / np.hypot(*(pad - lake))
    left = np.array([-toward[1], toward[0]])
    middle = (lake + pad) / 2
    target = np.array([*middle, terrain.height_at([lake, pad]).mean() + 20 * metre])
    eye = target + metre * np.array([*(-800 * toward + 60 * left), 380])
    set_stage(eye, target, lens=43)

    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before.png"), Path(folder, "after.png")
        render(before, pixels, pixels * 4 // 5, caption="Before")
        water = add_lake(terrain, lake, metre)
        landings = blob(lake, 150 * metre, 3)
        add_pad_and_road(terrain, landings[(landings @ toward).argmax()], pad, water, metre)
        terrain.update()
        render(after, pixels, pixels * 4 // 5, caption="After")
        side_by_side([before, after], output / "demo.png")
    bpy.ops.wm.save_as_mainfile(filepath=str(output / "demo.blend"), compress=True)

    for edit in terrain.edits:
        moved = edit.volumes
        print(f"{edit.curve.name}: cut {moved.cut:,.0f} m3, fill {moved.fill:,.0f} m3", *edit.notes)
    print(f"Wrote {output / 'demo.blend'} and {output / 'demo.png'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("heightmap", nargs="?", type=Path)
    parser.add_argument("--output", type=Path, default=Path("output"), metavar="FOLDER")
    parser.add_argument("--samples", type=int, default=769, help="along the terrain's side")
    parser.add_argument("--pixels", type=int, default=800, help="the width of each view")
    given = parser.parse_args()
    try:
        main(given.heightmap, given.output.resolve(), given.samples, given.pixels)
    except ew.EarthworksError as error:
        sys.exit(str(error))
