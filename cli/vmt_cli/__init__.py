"""The command-line programs and the pytest plugin."""
