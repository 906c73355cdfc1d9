"""Compile plain Python functions with numba, each when it is first called.

A *kernel* is a function that Python calls, and a *helper* one that only compiled code calls.

- A kernel's annotations are its one signature. An array of any other type is a TypeError.
- A kernel allocates nothing: its caller passes arrays for the results and for scratch. So no
  references are counted, and it compiles in about half the time.
- Arithmetic is strict IEEE, with nothing reordered or fused. So a loop gives the same bits in
  vector registers as one by one, and on any processor. Dividing by zero gives inf or NaN.
- A Python float is float64, and would widen a float32 sum. Write such constants as `F(0.5)`.
- An input that is not needed is an empty array, and a loop over it does nothing. A loop that is
  not wanted runs over `range(0)` in the same way. Tests inside a loop would slow it.
- Kernels let go of Python's lock, so several can run at once.

numba does not notice when a helper in another file changes. So the cache's folder is named by all
the files of this package, and compiled code may use no function or constant from outside them.
"""

import hashlib
import os
import pickle
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from importlib import import_module, metadata
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numpy as np
from numpy.typing import NDArray

F = np.float32

# The arrays that kernels take, with their number of axes. They are writable and contiguous.
Doubles = Annotated[NDArray[np.float64], 1]
DoubleTable = Annotated[NDArray[np.float64], 2]
DoubleStack = Annotated[NDArray[np.float64], 3]
Singles = Annotated[NDArray[np.float32], 1]
SingleTable = Annotated[NDArray[np.float32], 2]
SingleStack = Annotated[NDArray[np.float32], 3]
Ints = Annotated[NDArray[np.int64], 1]
IntTable = Annotated[NDArray[np.int64], 2]
Hashes = Annotated[NDArray[np.uint64], 1]
Bools = Annotated[NDArray[np.bool_], 1]
# These may be slices of others, or read-only. Loops over them do not run in vector registers.
DoubleView = Annotated[NDArray[np.float64], 1, "view"]
DoubleTableView = Annotated[NDArray[np.float64], 2, "view"]
SingleTableView = Annotated[NDArray[np.float32], 2, "view"]
#: An array of records is annotated as `Annotated[Records, DTYPE]`, with a dtype from `record`.
Records = NDArray[np.void]

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
#: The caches of other versions are deleted once they have not been used for so many seconds.
_KEPT = 30 * 24 * 3600

_kernels: list["Kernel"] = []
#: The helpers that numba has yet to be told of.
_new_helpers: list[Callable[..., Any]] = []
_compiling = Lock()


class Kernel:
    """A function that is replaced by its machine code when it is first called."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._compiled: Callable[..., Any] | None = None
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return (self._compiled or self.load())(*arguments)

    def load(self) -> Callable[..., Any]:
        """Take the machine code from the cache, or else compile it and put it there."""
        with _compiling:
            self._compiled = self._compiled or _compile(self.function)
        return self._compiled


def kernel(function: Function) -> Function:
    _kernels.append(Kernel(function))
    return cast(Function, _kernels[-1])


def helper(function: Function) -> Function:
    _new_helpers.append(function)
    return function


def record(**fields: Any) -> np.dtype[np.void]:
    """Make a dtype whose fields are attributes, also with the JIT off. One may be (type, length).

    Arrays within one record lie at fixed offsets, so the compiler knows that they do not overlap.
    """
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def list_kernels() -> list[Kernel]:
    """Import every module of this package, and return all their kernels."""
    for path in _list_sources():
        import_module(f"{__package__}.{path.stem}")
    return list(_kernels)


@cache
def cache_folder() -> Path:
    """Where the machine code is kept: in the user's cache, or if that is read-only, in scratch."""
    import platformdirs

    root = Path(os.environ.get("EARTHWORKS_CACHE") or platformdirs.user_cache_dir("earthworks"))
    folder = root / f"kernels-{_hash_inputs()}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "used").write_bytes(b"")
    except OSError:
        return Path(_make_temporary_folder().name, folder.name)
    for marker in root.glob("kernels-*/used"):
        with suppress(FileNotFoundError):  # another process may be deleting the same folder
            if marker.stat().st_mtime < time.time() - _KEPT:
                shutil.rmtree(marker.parent, ignore_errors=True)
    return folder


@cache  # which keeps the folder until the process ends
def _make_temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="earthworks-")


def _list_sources() -> list[Path]:
    return sorted(set(Path(__file__).parent.glob("*.py")) - {Path(__file__).parent / "__init__.py"})


#: Read at import: by the first call, an update may have replaced the files of the code in memory.
_LOADED = [(str(path), path.stat().st_mtime, path.read_bytes()) for path in _list_sources()]


def _hash_inputs() -> str:
    """Hash all that the machine code depends on, or that makes numba compile it again.

    So each file in a folder can only ever have one content, and processes may race to write it.
    """
    from llvmlite import binding

    libraries = [metadata.version(name) for name in ("numba", "llvmlite")]
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    settings = sorted(each for each in os.environ.items() if each[0].startswith("NUMBA_"))
    python = sys.implementation.cache_tag
    everything = __package__, _LOADED, python, np.__version__, libraries, processor, settings
    return hashlib.blake2b(repr(everything).encode(), digest_size=8).hexdigest()


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    import numba
    from numba.extending import register_jitable

    while _new_helpers:
        register_jitable(**_OPTIONS)(_new_helpers.pop())
    hints = get_type_hints(function, include_extras=True)
    signature = tuple(_convert_hint(hint) for name, hint in hints.items() if name != "return")
    jit: Callable[[Any], Callable[..., Any]]
    jit = numba.njit([signature], cache=True, nogil=True, **_OPTIONS)
    # The setting is shared with all other users of numba in this process.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        return jit(function)
    except (EOFError, pickle.UnpicklingError):  # a crash or a full disk has cut a file short
        for path in cache_folder().glob(f"*/*.{function.__name__}-*"):
            path.unlink(missing_ok=True)
        return jit(function)
    finally:
        numba.config.CACHE_DIR = theirs


def _convert_hint(hint: Any) -> Any:
    """Return numba's type for a number, one of the arrays above, or a named tuple of those."""
    import numba
    from numba import types

    if hasattr(hint, "__metadata__"):
        axes, *view = hint.__metadata__
        if isinstance(axes, np.dtype):
            return types.Array(numba.from_dtype(axes), 1, "C")
        scalar = hint
        while inner := getattr(scalar, "__args__", None):  # how deep depends on numpy's version
            scalar = inner[-1]
        dtype = numba.from_dtype(np.dtype(scalar))
        return types.Array(dtype, axes, "A" if view else "C", readonly=bool(view))
    if issubclass(hint, tuple):
        # numba recognises a named tuple by its class's name alone. When the add-on is updated in a
        # running Blender, it would take each new class for the old one. So make the names unique.
        # They show in such a tuple's `repr`, which therefore must not go into a fingerprint.
        hint.__name__ = f"{hint.__qualname__}_{id(hint):x}"
        members = get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([_convert_hint(each) for each in members], hint)
    return numba.from_dtype(np.dtype(np.int64 if hint is int else hint))
