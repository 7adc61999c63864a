"""The commands: the only place that wires the other packages together."""
