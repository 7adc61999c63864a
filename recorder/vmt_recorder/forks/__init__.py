"""Forks: rerunning a recording with one change, once or with many random streams."""
