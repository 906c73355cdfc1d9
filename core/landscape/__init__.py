"""Ground from nothing: hills and mountains whose valleys join up and drain."""
