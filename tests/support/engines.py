"""An exported level as each engine would load it, by that engine's own formulas.

Places are the engine's, in metres: two along the ground, and then up.
"""

import json
import struct

import numpy as np
from PIL import Image

import earthworks as ew


def read_exr(path):
    import OpenImageIO

    file = OpenImageIO.ImageInput.open(str(path))
    pixels = file.read_image("float")[..., 0].copy()
    file.close()
    return pixels


def read_pieces(path):
    """For each primitive: its mesh's name, its material's, and each attribute at its corners."""
    raw = path.read_bytes()
    (size,) = struct.unpack_from("<I", raw, 12)
    content, data = json.loads(raw[20 : 20 + size]), raw[28 + size :]

    def values(index):
        accessor = content["accessors"][index]
        view = content["bufferViews"][accessor["bufferView"]]
        dtype = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        found = np.frombuffer(data[view["byteOffset"] :][: view["byteLength"]], dtype)
        return found.reshape(accessor["count"], -1)

    return [
        (
            mesh["name"],
            content["materials"][part["material"]]["name"],
            {name: values(at)[order].astype(float) for name, at in part["attributes"].items()},
        )
        for mesh in content["meshes"]
        for part in mesh["primitives"]
        for order in [values(part["indices"]).reshape(-1, 3)]
    ]


def read_glb(path):
    """For each material's name: its triangles' corners, and their normals, in glTF's axes."""
    pieces = read_pieces(path)
    return {
        material: [
            np.concatenate([corners[name] for _, own, corners in pieces if own == material])
            for name in ("POSITION", "NORMAL")
        ]
        for _, material, _ in pieces
    }


def _splats(folder):
    return np.concatenate([Image.open(each) for each in sorted(folder.glob("splat_*"))], axis=2)


def unreal(folder, settings, names):
    """X and Y. The image's rows go along Y, and the location is the landscape's middle."""
    scale, middle = (
        np.array([float(settings[f"{k} {a}"]) for a in "XYZ"]) for k in ("Scale", "Location")
    )
    values = np.array(Image.open(folder / "heights.png"), dtype=float)
    corner = middle[:2] - scale[:2] * (np.array(values.shape[::-1]) - 1) / 2
    heights = (middle[2] + (values - 32768) * scale[2] / 128) / 100
    layers = np.dstack([Image.open(folder / f"layer_{name}.png") for name in names])
    return (
        ew.Heightfield(heights, scale[:2] / 100, corner / 100),
        layers,
        lambda p: p[..., [0, 2, 1]],
    )


def unity(folder, settings, names):
    """X and Z. A RAW file's first row, and an image's last, are at the least Z."""
    size, corner = (
        np.array([float(settings[f"{k} {a}"]) for a in "XZY"]) for k in ("Terrain Size", "Position")
    )
    side = int(settings["Resolution"])
    values = np.fromfile(folder / "heights.raw", "<u2").reshape(side, side)
    shares = np.rint(values / 65536 * 32766) / 32766
    field = ew.Heightfield(corner[2] + shares * size[2], size[:2] / (side - 1), corner[:2])
    layers = _splats(folder)[::-1]
    assert len(layers) == int(settings["Control Texture Resolution"]) == side - 1
    return field, layers, lambda p: p[..., [0, 2, 1]] * (-1, 1, 1)


def godot(folder, settings, names):
    """X and Z. The image's rows go along Z from the import position."""
    assert (settings["Import Position"], settings["Import Scale"]) == ("0, 0", "1")
    spacing = round(float(settings["Vertex Spacing"]) / 0.05) * 0.05  # as typing rounds it
    field = ew.Heightfield(read_exr(folder / "heights.exr"), spacing)
    assert not np.any(np.mod(field.heights.shape, int(settings["Region Size"])))
    bits = read_exr(folder / "control.exr").view(np.uint32)[..., None]
    base, overlay, blend = bits >> 27 & 31, bits >> 22 & 31, (bits >> 14 & 255).astype(int)
    texture = np.arange(len(names))
    layers = (base == texture) * (255 - blend) + (overlay == texture) * blend
    assert np.array_equal(base[..., 0], _splats(folder).argmax(axis=2))
    return field, layers, lambda p: p[..., [0, 2, 1]]


def draw_heights(field, places, stride=1, first=0, is_flipped=False):
    """The heights of the triangles between every `stride`th sample, from the `first`."""
    kept = np.pad(field.heights, stride, "edge")[first::stride, first::stride]
    cells = ((places[:, :2] - field.origin) / field.cell_size + stride - first) / stride
    (cols, rows), (u, v) = cells.astype(int).T, (cells % 1).T
    near, far = (cols + 1, cols) if is_flipped else (cols, cols + 1)
    u = 1 - u if is_flipped else u
    between = np.where(u > v, kept[rows, far], kept[rows + 1, near])
    low, high = np.minimum(u, v), np.maximum(u, v)
    return (1 - high) * kept[rows, near] + (high - low) * between + low * kept[rows + 1, far]


def read_holes(folder, preset):
    """Flag the cells that are not drawn whole, with the rows in the order of the heights'."""
    if preset == "godot":
        holes = read_exr(folder / "control.exr").view(np.uint32) >> 2 & 1 > 0
    else:
        holes = np.array(Image.open(folder / "holes.png")) > 127
    if preset == "unity":
        return holes[::-1]
    return holes[:-1, :-1] | holes[:-1, 1:] | holes[1:, :-1] | holes[1:, 1:]


#: Each gives the heights, the layers' bytes from corner to corner, and its importer's axes.
ENGINES = {"unreal": unreal, "unity": unity, "godot": godot}
