"""The parts of `vmt sweep`: its arguments, its jobs and its report."""
