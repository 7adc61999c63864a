"""The engine that steps a simulation, and applies its scenario's scheduled changes."""
