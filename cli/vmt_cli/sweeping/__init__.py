"""The parts of `vmt sweep`: its arguments and its report."""
