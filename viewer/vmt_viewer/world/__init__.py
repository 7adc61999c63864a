"""The picture of the world at one moment."""
