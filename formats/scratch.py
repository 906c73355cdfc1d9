"""Keep what a job has worked out until it commits, without holding much of it in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO

from .files import label_errors

#: More bytes than this go to a temporary file.
_IN_MEMORY = 32 << 20


class Scratch:
    """Blocks of bytes, to be read back in order once all have been added."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._sizes: list[int] = []

    def add(self, block: bytes) -> None:
        with label_errors(gettempdir()):
            self._sizes.append(self._file.write(block))
            self._file.flush()  # a full disk must show now, and not halfway through the commit

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        return map(self._file.read, self._sizes)


@contextmanager
def open_scratch() -> Iterator[Scratch]:
    with SpooledTemporaryFile(_IN_MEMORY) as file:
        yield Scratch(file)
