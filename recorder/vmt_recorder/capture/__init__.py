"""Observing a simulation's steps and passing copies of them to the file writers."""
