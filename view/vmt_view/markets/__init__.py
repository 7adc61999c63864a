"""Supply, demand and equilibrium computed from a frame, and their diagrams."""
