"""The `.vmtrec` format, which stores every decision of a run in SQLite."""
