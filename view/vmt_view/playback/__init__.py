"""Runs that are open for playback: cached frames, background loading and comparison."""
