"""Sending a run to a collector while it is recorded, and the collector that receives it."""
