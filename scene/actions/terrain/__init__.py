"""Actions on a terrain as a whole, from making one to deleting it."""
