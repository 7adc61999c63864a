"""Argument parsing and the printed report of `vmt sweep`."""
