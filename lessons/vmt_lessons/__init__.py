"""Loading lessons, which are captioned or narrated scenes of recorded runs, from TOML files."""
