"""Packing a run and its player into one HTML file that works offline."""
