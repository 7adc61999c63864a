"""Parameter sweeps: running one simulation for many seeds and settings, on any executor."""
