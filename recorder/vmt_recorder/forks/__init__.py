"""Running a recording again with one thing changed, once or with many random streams."""
