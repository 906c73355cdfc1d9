"""Damage files at random and read them, under a cap on memory and time.

    python tests/formats/rasters/fuzz.py FOLDER ROUNDS [SEED]

FOLDER has a folder for each case, with a file named `a` and its suffix, and any that go beside it.
Every outcome must be a result or an EarthworksError. A file that fails is left as it was read.
"""

import faulthandler
import json
import random
import re
import resource
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import earthworks as ew

MEMORY, SECONDS = 2 << 30, 20
NUMBERS = [
    b"0",
    b"-1",
    b"1e308",
    b"1e-320",
    b"NaN",
    b"-Infinity",
    b"99999",
    b"9" * 400,
    b"",
    b"0.5",
]
VALUES = [
    None,
    True,
    0,
    -1,
    1e300,
    10**400,
    "",
    "x",
    "\0",
    [],
    [[]],
    {},
    [1, 2],
    [[1, 2]],
    {"a": 1},
]


def damaged_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 6])):
        # Headers and directories lie at the ends.
        at = rng.choice([rng.randrange(400), -rng.randrange(400), rng.randrange(1 << 30)])
        at %= len(data) or 1
        match rng.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randrange(1, 20)]
            case 2:
                data[at : at + 4] = rng.choice([b"\xff" * 4, b"\0" * 4, b"\xff\xff\xff\x7f"])
            case 3 if found := list(re.finditer(rb"-?\d[\d.]*", data[:4000])):
                data[slice(*rng.choice(found).span())] = rng.choice(NUMBERS)
            case _:
                data[at : at + 1] = bytes([rng.randrange(rng.choice([20, 256]))])
    return bytes(data)


def damaged_json(value, rng):
    """Valid JSON still, with one member changed or dropped."""
    if not (isinstance(value, list | dict) and value) or rng.random() < 0.08:
        return rng.choice(VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.05:
        del value[key]
    else:
        value[key] = damaged_json(value[key], rng)
    return value


def read(path, ground):
    if path.suffix == ".geojson":
        ew.read_edits(path, ground, width=4.0)
    else:
        field = ew.read_heightmap(path, encoding="terrarium" if "rgb" in path.parent.name else None)
        assert not np.isnan(field.heights).all()
        if field.heights.size < 1e5:  # what was read must not trip the writer either
            ew.write_heightmap(field, path.parent.with_suffix(".tif"))


def fuzz(folder, rounds, seed=0):
    ground, outcomes = ew.read_heightmap(folder / "ground.tif"), Counter()
    ew.write_heightmap(ground, folder / "warm.exr")
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + MEMORY, mapped + MEMORY))
    warnings.simplefilter("error", RuntimeWarning)
    for case in sorted(filter(Path.is_dir, folder.iterdir())):
        files = {path: path.read_bytes() for path in sorted(case.iterdir())}
        main = next(iter(files))
        read(main, ground)
        rng = random.Random(f"{seed} {case.name}")
        for _ in range(rounds):
            path, data = rng.choice(list(files.items()))
            if path.suffix.endswith("json") and rng.random() < 0.7:
                path.write_text(json.dumps(damaged_json(json.loads(data), rng)))
            else:
                path.write_bytes(damaged_bytes(data, rng))
            faulthandler.dump_traceback_later(SECONDS, exit=True)
            try:
                read(main, ground)
                outcomes["read"] += 1
            except ew.EarthworksError:
                outcomes["refused"] += 1
            path.write_bytes(data)
    print(json.dumps(outcomes))


if __name__ == "__main__":
    fuzz(Path(sys.argv[1]), *map(int, sys.argv[2:]))
