"""Painting text, sprites, lines, charts and buttons with pygame. Nothing here reads a run."""
