"""What tells hills from mountains. Lengths and areas are shares of the whole terrain's."""

from typing import NamedTuple


class Kind(NamedTuple):
    #: The usual height.
    height: float
    #: The catchment at which a slope turns into a stream. More gives fewer, larger valleys.
    stream: float
    #: How many times the crests are worn down.
    wear: int
    #: How deep the main valleys are filled, as a share of the height. It makes their floors.
    floor: float
    #: The spacing and the strength of the gullies, and how many sizes of them there are.
    gully_size: float
    gully_strength: float
    gully_octaves: int
    #: The slope of the bumps that run no way in particular, against the ground's own.
    bumps: float


# fmt: off
LANDSCAPES = {
    "hills": Kind(
        height=1 / 18, stream=6e-4, wear=14, floor=0.05,
        gully_size=0.04, gully_strength=0.3, gully_octaves=2, bumps=0.25,
    ),
    "mountains": Kind(
        height=1 / 5, stream=4e-3, wear=0, floor=0.05,
        gully_size=0.045, gully_strength=0.55, gully_octaves=5, bumps=0.5,
    ),
}
# fmt: on
KINDS = {
    "flat": "Level ground",
    "hills": "Rounded hills and gentle valleys",
    "mountains": "Ridges, gullies, and valleys with level floors",
}
