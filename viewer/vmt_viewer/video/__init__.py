"""From pictures of a run to a video file, with no window."""
