"""One step of a run: every agent decides, then every agent acts."""
