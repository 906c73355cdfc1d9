"""What is declared of an option, from which its check, its property and its flag all follow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from ..checks import LARGEST, as_choice, as_number, require_flag, require_text
from ..errors import EarthworksError
from .bank_shapes import as_bank_shape
from .stamps import as_stamp

Kind = Literal[
    "length", "angle", "ratio", "speed", "choice", "count", "flag", "text", "shape", "stamp"
]
Part = Literal["Footprint", "Target", "Bank", "Mode"]


@dataclass(frozen=True)
class Option:
    """What an option means and which values it takes."""

    label: str
    help: str
    kind: Kind
    #: The heading that it goes under, in the panel and the reference.
    part: Part
    default: Any = None
    #: The range of a number. For text, `high` is the most bytes.
    low: float = -LARGEST
    high: float = LARGEST
    #: Each choice's meaning. Files store a choice by its position: add new ones at the end.
    choices: Mapping[str, str] = field(default_factory=dict)
    #: What the interface offers when an option that may be None is switched on.
    suggested: float = 0.0
    #: Whether a length goes up and down. Any other lies on the plan.
    vertical: bool = False
    #: For a flag whose default depends on the edit's other options: that default.
    usual: Callable[[Mapping[str, Any]], bool] | None = None
    #: For text with a form of its own: what checks a value, and returns its plain form.
    parse: Callable[[Any, str], str] | None = None

    @property
    def optional(self) -> bool:
        return self.default is None

    def check(self, name: str, value: Any) -> Any:
        """Return `value` in its plain form, or refuse it. None stands for the default."""
        if value is None or (type(value) is type(self.default) and value == self.default):
            return self.default
        match self.kind:
            case "choice":
                return as_choice(value, name, self.choices)
            case "shape":
                return as_bank_shape(value, name)
            case "stamp":
                return None if isinstance(value, str) and not value else as_stamp(value, name)
            case "flag":
                require_flag(name, value)
                return bool(value)
            case "text" if self.parse:
                return self.parse(value, name)
            case "text":
                require_text(value, name)
                if len(value.encode()) > self.high or "\n" in value:
                    wanted = f"a name of up to {self.high} bytes"
                    raise EarthworksError(f"{name} must be {wanted}, not {value!r}")
                return value
        number = as_number(value, name, self.low, self.high)
        if self.kind == "count" and number % 1:
            raise EarthworksError(f"{name} must be a whole number, not {number:g}")
        return int(number) if self.kind == "count" else number


def declare(label: str, kind: Kind, part: Part, help: str, **more: Any) -> Any:
    """Return a dataclass's field for an option. The first of any `choices` is the default."""
    if kind == "choice":
        more["default"] = next(iter(more["choices"]))
    option = Option(label, help, kind, part, **more)
    return field(default=None if option.usual else option.default, metadata={"option": option})


def list_options(declaring: Any) -> dict[str, Option]:
    """Return the options that a dataclass declares, by name."""
    return {each.name: each.metadata["option"] for each in fields(declaring) if each.metadata}
