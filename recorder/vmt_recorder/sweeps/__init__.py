"""Many runs of one simulation, over seeds and settings, on any executor."""
