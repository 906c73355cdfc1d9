"""Keep the live update from starting on data that is half changed."""


class Pause:
    """On within any `with` block over it. Blender may call the handlers in the middle of one."""

    def __init__(self) -> None:
        self._depth = 0

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

    @property
    def is_on(self) -> bool:
        return self._depth > 0
