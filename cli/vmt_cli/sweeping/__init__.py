"""The argument parsing, Dask connection and printed report of `vmt sweep`."""
