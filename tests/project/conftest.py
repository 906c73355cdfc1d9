import subprocess

import pytest


@pytest.fixture(scope="session")
def run():
    """Run a program to its end, which a hang in Blender's exit would prevent. Return its output."""

    def run(*command, cwd, env=None, statuses=(0,)):
        done = subprocess.run(
            [str(part) for part in command],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=240,
        )
        assert done.returncode in statuses, done.stdout
        # Blender prints what goes wrong in a handler, and carries on.
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    return run
