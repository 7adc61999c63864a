"""Measurements of cost, size and speed. `make perf` runs them all."""
