"""Utility functions, and the rules that decide which trade two agents make."""
