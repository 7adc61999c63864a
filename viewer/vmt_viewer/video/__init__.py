"""Exporting pictures of a run as a video file, without a window."""
