"""The `.vmtplay` format, which stores every frame of a run in blocks of columns."""
