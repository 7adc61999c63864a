"""The `.vmtplay` file: every frame of a run, in blocks of columns."""
