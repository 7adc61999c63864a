"""Watching a simulation step, and handing what was seen to the writers."""
