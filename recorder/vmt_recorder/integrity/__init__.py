"""Verifying a run's two files, and repairing damaged ones."""
