"""Questions asked of a recorded run."""
