"""What the other packages share as data: themes, sprites and lessons, and how TOML is read."""
