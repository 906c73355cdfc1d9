"""Run the demo or the tests on Blender's Python module, which is installed in .venv/ at first use.

    python tools/run.py demo [HEIGHTMAP]
    python tools/run.py test [PYTEST ARGUMENTS]

Python 3.11 gets bpy 4.5, and Python 3.13 the newest. `--bpy 4.2` before the command, under
Python 3.11, takes the oldest Blender that Earthworks supports.
"""

# This file must still parse on the Pythons that it turns away.
import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

#: What to install for each Python, by Blender's version. The first is the default.
BLENDERS = {
    (3, 11): {
        "4.5": ["bpy==4.5.*", "numpy<2"],
        # The only bpy that does not bring OpenImageIO. It gets the numpy of Blender 4.2, and the
        # oldest wheels that any zip has.
        "4.2": [
            *("bpy==4.2.*", "numpy==1.24.*", "OpenImageIO"),
            *("numba==0.62.1", "pyproj==3.6.1", "rasterio==1.4.1", "shapely==2.1.2"),
        ],
    },
    (3, 13): {"newest": ["bpy"]},
}
#: What each command needs besides: the package's extras, and other packages.
NEEDS = {"demo": ("", ["pyproj", "rasterio"]), "test": ("[test]", [])}


def environment(name, requirements):
    """Return the Python of an environment in which `requirements` are installed."""
    folder = ROOT / ".venv" / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    record = folder / "installed.txt"
    # Another checkout, Python or list of dependencies calls for another environment.
    basis = f"{ROOT}\n{sys.base_prefix}\n{(ROOT / 'pyproject.toml').read_text('utf-8')}\n"
    done = record.read_text("utf-8") if record.exists() else ""
    if not done.startswith(basis):
        print(f"Making an environment in {folder}. Blender is a large download.", flush=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        done = basis
    line = " ".join(requirements)
    if line not in done.splitlines():
        install = [python, "-m", "pip", "install", "--quiet", "--no-compile", *requirements]
        subprocess.run(install, cwd=ROOT, check=True)
        record.write_text(f"{done}{line}\n", "utf-8")
    return python


def main():
    blenders = BLENDERS.get(sys.version_info[:2])
    if blenders is None:
        sys.exit(
            f"Blender's Python module needs Python 3.11 or 3.13, not {sys.version.split()[0]}. "
            "Run this with one of those, as in: python3.11 tools/run.py demo"
        )
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bpy", choices=blenders, default=next(iter(blenders)))
    parser.add_argument(
        "--install-only", action="store_true", help="make the environment, and stop"
    )
    parser.add_argument("command", choices=NEEDS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the command")
    given = parser.parse_args()

    extras, packages = NEEDS[given.command]
    requirements = [*blenders[given.bpy], *packages, "--editable", f".{extras}"]
    try:
        python = environment(f"bpy-{given.bpy}", requirements)
    except subprocess.CalledProcessError:
        sys.exit("The environment could not be made, for the reason above.")
    if given.install_only:
        return 0
    if given.command == "demo":
        return subprocess.call([python, ROOT / "examples" / "demo.py", *given.arguments])
    on_cores = "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"
    return subprocess.call([python, "-m", "pytest", *on_cores, *given.arguments], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
