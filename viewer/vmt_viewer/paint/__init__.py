"""Smooth text, sprites, lines, plots and buttons. Nothing here knows about a run."""
