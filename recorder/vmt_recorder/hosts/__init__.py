"""Reading each kind of host (the user's simulation), and intercepting its steps."""
