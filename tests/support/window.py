"""Start the real application on a virtual screen, and have it play a scenario."""

import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PLAYER = ROOT / "tests" / "window" / "player.py"


def play(script, scenario, folder, *arguments, timeout=600):
    """Run the generator `scenario` of `script`. Its screenshots become PNG files in `folder`."""
    folder = Path(folder)
    installed = folder / "user" / "extensions" / "user_default"
    installed.mkdir(parents=True, exist_ok=True)
    if not (installed / "earthworks").exists():
        (installed / "earthworks").symlink_to(ROOT)
    screen = ["xvfb-run", "-a", "-s", f"-screen 0 1440x900x24 -fbdir {folder}"]
    blender = [*shlex.split(os.environ["BLENDER"]), "--factory-startup", "--enable-event-simulate"]
    blender += ["--window-geometry", "0", "0", "1440", "900", "--python", PLAYER]
    done = subprocess.run(
        [*screen, "timeout", "-k", "5", str(timeout), *blender, "--", script, scenario, *arguments],
        cwd=folder,
        env={**os.environ, "BLENDER_USER_RESOURCES": str(folder / "user")},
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
