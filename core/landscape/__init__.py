"""Ground from nothing: hills, mountains and islands whose valleys join up and drain."""
