"""The web explorer, and the one-file page that shares a run."""
