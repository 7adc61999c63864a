"""The `.vmtrec` file: every decision of a run, in SQLite."""
