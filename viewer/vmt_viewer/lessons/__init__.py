"""Lessons: scenes of a run with captions, read from a TOML file, for a video or a live talk."""
