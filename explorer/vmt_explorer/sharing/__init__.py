"""A run and its player in one file that works offline."""
