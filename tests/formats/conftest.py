"""A server on this machine, for files to point to."""

import os
import socket
from contextlib import suppress

import pytest


@pytest.fixture
def server(monkeypatch):
    """Its address, and a function that tells whether anything has called. It never answers."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "1")
    monkeypatch.setenv("GDAL_HTTP_MAX_RETRY", "0")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)

        def was_called():
            with suppress(BlockingIOError), listener.accept()[0]:
                return True
            return False

        yield f"http://127.0.0.1:{listener.getsockname()[1]}/a.tif", was_called
