"""Compile a share of the kernels into the cache. `background` runs this file as a script."""

import json
import sys
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from types import ModuleType


def main(package: str, import_path: list[str], share: int, shares: int) -> None:
    # The cache knows types by their full names. An extension's parents exist only inside Blender,
    # and the kernels need nothing of theirs, so empty modules stand in for them.
    sys.path[:] = import_path
    for name in accumulate(package.split("."), "{}.{}".format):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [str(Path(__file__).parent)]
    for kernel in import_module(f"{package}.compiling").all_kernels()[share::shares]:
        kernel.load()


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
