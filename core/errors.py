"""The one exception that Earthworks raises on purpose."""


class EarthworksError(ValueError):
    """A refusal. The message names the object, file or option at fault, and the way out."""
