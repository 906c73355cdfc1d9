"""What follows a terrain's edits besides its tiles: sharp ground, and the surfaces' objects."""
