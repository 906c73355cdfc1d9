"""Start the real application on a virtual screen, and have it play a scenario."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PLAYER = ROOT / "tests" / "window" / "player.py"


@cache
def libraries():
    """A folder with the package's dependencies for the application's Python, fetched once."""
    question = "import numpy, sys; print('Has', '%d.%d' % sys.version_info[:2], numpy.__version__)"
    blender = [*shlex.split(os.environ["BLENDER"]), "--factory-startup", "--background"]
    said = subprocess.check_output([*blender, "--python-expr", question], text=True, timeout=120)
    python, numpy = re.search(r"Has (\S+) (\S+)", said).groups()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = [f"--python-version={python}", f"numpy=={numpy}", *project["dependencies"]]
    folder = ROOT / ".venv" / f"application-{hashlib.sha256(repr(wanted).encode()).hexdigest()[:8]}"
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        # Moved into place when it is whole, so that an interrupted download is begun again.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
            pip += ["--only-binary=:all:", f"--target={scratch}/new"]
            subprocess.run([*pip, *wanted], check=True)
            Path(scratch, "new").rename(folder)
    return folder


def play(script, scenario, folder, *arguments, timeout=600):
    """Run the generator `scenario` of `script`. Its screenshots become PNG files in `folder`."""
    folder = Path(folder)
    # Always in one place, since machine code is cached for the path of its source.
    installed = libraries().with_name("extensions") / "user_default"
    installed.mkdir(parents=True, exist_ok=True)
    if not (installed / "earthworks").exists():
        (installed / "earthworks").symlink_to(ROOT)
    screen = ["xvfb-run", "-a", "-s", f"-screen 0 1440x900x24 -fbdir {folder}"]
    blender = [*shlex.split(os.environ["BLENDER"]), "--factory-startup", "--enable-event-simulate"]
    blender += ["--window-geometry", "0", "0", "1440", "900", "--python", PLAYER, "--", libraries()]
    done = subprocess.run(
        [*screen, "timeout", "-k", "5", str(timeout), *blender, script, scenario, *arguments],
        cwd=folder,
        env=os.environ
        | {"BLENDER_USER_RESOURCES": str(folder / "user")}
        | {"BLENDER_USER_EXTENSIONS": str(installed.parent)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    for shot in folder.glob("*.xwd"):
        subprocess.run(["convert", f"xwd:{shot}", shot.with_suffix(".png")], check=True)
        shot.unlink()
    # Blender prints what goes wrong in a handler or a panel, and carries on.
    if done.returncode or "PLAYED" not in done.stdout or "Traceback" in done.stdout:
        raise AssertionError(done.stdout)
    return done.stdout
