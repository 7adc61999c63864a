"""The JSON data that the explorer and shared pages display, with its sentences ready-made."""
