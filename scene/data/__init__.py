"""What a .blend file stores, and how it is read and written in bulk."""
