"""The layout of the world: where everything in it is drawn, as shapes for any painter."""
