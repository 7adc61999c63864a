"""Shared themes, sprites and lessons, and the validation of TOML files."""
