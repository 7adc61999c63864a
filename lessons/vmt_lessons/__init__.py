"""Lessons: from a TOML file to checked scenes, their speech, and the shipped course."""
